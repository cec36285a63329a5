//! This folder plays the rounds of the gradient family (the perceptron, gradient descent and their
//! kin), in packs that `PackGroup` runs. Its twin is `shaders/gradient/`.

mod adagrad;
mod carry;
mod cost;
mod plain;
mod projection;
mod rates;
mod rule;

use fearless_simd::prelude::*;
use ndarray::Array1;

use self::carry::{Carries, accrue, settle};
use self::cost::WeightRegretSums;
use self::projection::project;
use self::rates::RuleParameters;
use self::rule::{GradientStep, RoundSchedule};
use super::dot::{RowValue, dot};
use super::loss;
use super::pack::{LaneSettings, Pack, lane_of};
use super::rows::{Row, Rows};
use super::scores::ScoreSums;
use super::set::Regulariser;
use super::setting::LaneParameters;
use super::trades::BacktestSums;
use crate::engine::numerics::{DIVERGED, NEGLIGIBLE_NORM, ProxSolver};
use crate::engine::{Batch, Float32Parameters, TallyField};
use crate::learner::{Rule, Set, Vector};

/// The number of packs that play each round in turn, and so fill each other's waits.
const TURNS: usize = 2;

pub struct GradientPack<S: Simd> {
    setting: LaneParameters<S>,
    rates: RuleParameters<S>,
    weights: Vec<S::f32s>,
    /// The rule's velocity, sum of gradients or sum of their squares; empty for plain descent.
    memory: Vec<S::f32s>,
    /// The average less the weights, if it is taken. The average itself would stop moving once a
    /// round's share of it fell below its rounding.
    lag: Vec<S::f32s>,
    /// What rounding has lost of the vectors above. Only a long run keeps it.
    carries: Option<Box<Carries<S>>>,
    scores: ScoreSums<S>,
    cost: Option<WeightRegretSums<S>>,
    trades: Option<Box<BacktestSums<S>>>,
}

impl<S: Simd> Pack<S> for GradientPack<S> {
    #[inline(always)]
    fn new(
        lanes: &LaneSettings<S>,
        batch: &Batch,
        coefficients: &Float32Parameters,
        _seeds: &[u32],
    ) -> Self {
        let (simd, structure, features) = (lanes.simd, batch.structure, batch.feed.features());
        let zeros = |vector| {
            let length = if structure.vectors().contains(&vector) { features } else { 0 };
            vec![S::f32s::splat(simd, 0.0); length]
        };
        let weights = vec![lanes.load(&coefficients.initial_weight); features];
        Self {
            setting: LaneParameters::new(lanes, coefficients),
            rates: RuleParameters::new(lanes, coefficients),
            trades: BacktestSums::new(batch, &weights),
            weights,
            memory: zeros(Vector::Memory),
            lag: zeros(Vector::Average),
            carries: batch.observers.is_compensated.then(|| {
                let [weights, memory, lag] =
                    [Vector::Weights, Vector::Memory, Vector::Average].map(zeros);
                Box::new(Carries { weights, memory, lag })
            }),
            scores: ScoreSums::new(simd),
            cost: batch.observers.cost.then(|| WeightRegretSums::new(simd)),
        }
    }

    fn play<X: RowValue<S>>(
        simd: S,
        packs: &mut [Self],
        batch: &Batch,
        rows: &Rows<X>,
        first_round: u32,
    ) {
        let structure = batch.structure;
        let is_plain = structure.rule() == Rule::Descent
            && structure.set == Set::Free
            && !(structure.algorithm.has_l1() || structure.is_averaged)
            && !(batch.observers.cost || batch.observers.trades || batch.observers.is_compensated);
        let time = |round| RoundSchedule { round, factor: structure.schedule.factor(round) as f32 };
        let times: Vec<RoundSchedule> = (first_round..).take(rows.len()).map(time).collect();
        let (pairs, singles) = if is_plain { packs.as_chunks_mut() } else { (&mut [][..], packs) };
        for pair in pairs {
            simd.vectorize(
                #[inline(always)]
                || plain::play(simd, pair, batch, rows, &times),
            );
        }
        for packs in singles.chunks_mut(TURNS) {
            simd.vectorize(
                #[inline(always)]
                || Self::play_singles(simd, packs, batch, rows, &times),
            );
        }
    }

    fn visit_state(&mut self, visit: &mut impl FnMut(&mut S::f32s)) {
        self.scores.visit_state(visit);
        self.cost.iter_mut().for_each(|cost| cost.visit_state(visit));
        self.trades.iter_mut().for_each(|trades| trades.visit_state(visit));
        let carries =
            self.carries.iter_mut().flat_map(|it| [&mut it.weights, &mut it.memory, &mut it.lag]);
        let vectors = [&mut self.weights, &mut self.memory, &mut self.lag].into_iter();
        vectors.chain(carries).flatten().for_each(visit);
    }

    #[inline(always)]
    fn read(&self, field: TallyField, into: &mut [f64]) {
        self.scores.read(field, into);
        self.cost.iter().for_each(|cost| cost.read(field, into));
        self.trades.iter().for_each(|trades| trades.read(field, into));
    }

    fn vector(&self, vector: Vector, lane: usize) -> Array1<f64> {
        match vector {
            Vector::Weights => lane_of::<S>(&self.weights, lane),
            Vector::Memory => lane_of::<S>(&self.memory, lane),
            Vector::Average => lane_of::<S>(&self.weights, lane) + lane_of::<S>(&self.lag, lane),
        }
    }
}

impl<S: Simd> GradientPack<S> {
    #[inline(always)]
    fn play_singles<X: RowValue<S>>(
        simd: S,
        packs: &mut [Self],
        batch: &Batch,
        rows: &Rows<X>,
        times: &[RoundSchedule],
    ) {
        let (mut predictions, mut scratch) =
            ([None; TURNS], [(); 2].map(|()| packs[0].weights.clone()));
        for (index, &time) in times.iter().enumerate() {
            let row = rows.row(simd, index);
            for (pack, known) in packs.iter_mut().zip(&mut predictions) {
                let prediction = match *known {
                    Some(prediction) => prediction,
                    None => dot(simd, &pack.weights, row.features),
                };
                *known = pack.play_round(batch, &row, time, prediction, &mut scratch);
            }
        }
    }

    /// Plays one round. Returns the next round's prediction, if it was found on the way.
    #[inline(always)]
    fn play_round<X: RowValue<S>>(
        &mut self,
        batch: &Batch,
        row: &Row<S, X>,
        time: RoundSchedule,
        prediction: S::f32s,
        [before, unprojected]: &mut [Vec<S::f32s>; 2],
    ) -> Option<S::f32s> {
        let (structure, mut scored) = (batch.structure, prediction);
        if structure.is_averaged {
            scored += dot(prediction.token(), &self.lag, row.features);
            before.copy_from_slice(&self.weights);
        }
        let (step, mut is_sound) = self.decide(batch, row, time, prediction, scored);
        if let Some(cost) = &mut self.cost {
            cost.observe(
                structure,
                &self.rates,
                [&self.weights, &self.lag],
                &row.summary,
                scored,
                step.slope,
            );
        }
        let mut next = None;
        if let Some(carries) = &mut self.carries {
            let vectors = [&mut self.weights[..], &mut self.memory];
            step.apply_with_carries(structure.rule(), vectors, carries, row.features);
        } else {
            next = step.apply(structure, &mut self.weights, &mut self.memory, row);
        }
        if structure.set != Set::Free {
            let set = Regulariser::new(batch, ProxSolver::of(structure), &self.setting);
            if self.carries.is_some() {
                unprojected.copy_from_slice(&self.weights);
            }
            let (pull, is_solved) = project(set, &mut self.weights, row, step.is_taken & is_sound);
            if let Some(carries) = &mut self.carries {
                let weights = [&unprojected[..], &self.weights];
                settle(structure.set, &self.setting, pull, weights, &mut carries.weights);
            }
            is_sound &= is_solved;
            next = None;
        }
        if structure.is_averaged {
            self.update_lag(before, time.round);
        }
        if let Some(trades) = &mut self.trades {
            is_sound &= trades.observe(batch, time.round, row, [&self.weights, &self.lag]);
        }
        self.scores.close(time.round, prediction, step.slope, is_sound);
        next
    }

    /// Scores the prediction `scored`, and finds the step and whether the learner is still sound.
    #[inline(always)]
    fn decide<X>(
        &mut self,
        batch: &Batch,
        row: &Row<S, X>,
        time: RoundSchedule,
        prediction: S::f32s,
        scored: S::f32s,
    ) -> (GradientStep<S>, S::mask32s) {
        let (structure, y, squared_norm) =
            (batch.structure, row.summary.target, row.summary.squared_norm);
        let value = loss::value::<S>(structure.loss, scored, y);
        let slope = loss::slope::<S>(structure.loss, prediction, y);
        let is_sound = self.scores.observe(batch.observers, time.round, scored, y, Some(value))
            & prediction.abs().simd_lt(DIVERGED)
            & (slope * squared_norm * slope).simd_lt(DIVERGED * DIVERGED);
        let is_taken = squared_norm.simd_gt(NEGLIGIBLE_NORM);
        (self.rates.step(time, slope, is_taken), is_sound)
    }

    #[inline(always)]
    fn update_lag(&mut self, before: &[S::f32s], round: u32) {
        let share = 1.0 / (round + 1) as f32;
        for (at, ((lag, &w), &before)) in
            self.lag.iter_mut().zip(&self.weights).zip(before).enumerate()
        {
            let behind = *lag - (w - before);
            if let Some(carries) = &mut self.carries {
                accrue::<S>(lag, &mut carries.lag[at], before - w);
                accrue::<S>(lag, &mut carries.lag[at], behind * -share);
            } else {
                *lag = behind.mul_add(-share, behind);
            }
        }
    }
}
