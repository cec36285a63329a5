//! This folder plays the rounds of the gradient family, whose updates are rules, in packs that
//! `PackGroup` runs. It is the frame around a rule: scores, the projection and the observers. Its
//! twin is `shaders/gradient/`.

mod average;
mod carry;
mod cost;
mod descent;
mod projection;

use std::sync::Arc;

use fearless_simd::prelude::*;
use ndarray::Array1;

use self::average::Average;
use self::carry::settle;
use self::cost::WeightRegretSums;
use self::projection::project;
use super::dot::{RowCells, RowValue, dot};
use super::loss;
use super::pack::{BatchSetup, LaneSettings, Pack, lane_of};
use super::rows::{Row, Rows};
use super::rule::{Bytecode, Machine, RoundTable};
use super::scores::ScoreSums;
use super::set::Regulariser;
use super::setting::LaneParameters;
use super::trades::BacktestSums;
use crate::engine::numerics::{DIVERGED, NEGLIGIBLE_NORM, ProxSolver};
use crate::engine::{Batch, TallyField};
use crate::learner::Vector;
use crate::rule::{Input, Variable};

pub struct GradientPack<S: Simd> {
    setting: LaneParameters<S>,
    code: Arc<Bytecode>,
    /// The weights and the rest of the rule's state.
    machine: Machine<S>,
    average: Option<Box<Average<S>>>,
    scores: ScoreSums<S>,
    cost: Option<WeightRegretSums<S>>,
    trades: Option<Box<BacktestSums<S>>>,
}

/// The rounds that a call of [`Pack::play`] covers.
struct Window<'a, S: Simd, X> {
    simd: S,
    batch: &'a Batch<'a>,
    code: &'a Bytecode,
    rows: &'a Rows<X>,
    cells: RowCells<'a, S>,
    first_round: u32,
    table: RoundTable,
}

/// What is known of a round once its prediction has been scored.
#[derive(Clone, Copy)]
struct ScoredRound<S: Simd> {
    /// φ′, or 0 for a row of zeros.
    slope: S::f32s,
    /// The lanes in which the rule runs.
    is_taken: S::mask32s,
    is_sound: S::mask32s,
}

impl<S: Simd> Pack<S> for GradientPack<S> {
    #[inline(always)]
    fn new(lanes: &LaneSettings<S>, batch: &Batch, setup: &BatchSetup, _seeds: &[u32]) -> Self {
        let code = setup.code.clone().expect("every gradient learner has a rule");
        let machine = Machine::new(&code, lanes, &setup.parameters);
        let weights = machine.get(&code, Variable::WEIGHTS);
        Self {
            setting: LaneParameters::new(lanes, &setup.parameters),
            trades: BacktestSums::new(batch, weights, lanes.load(&setup.parameters.upper)),
            average: Average::new(lanes.simd, batch),
            scores: ScoreSums::new(lanes.simd),
            cost: WeightRegretSums::new(lanes, batch, &setup.parameters),
            machine,
            code,
        }
    }

    fn play<X: RowValue<S>>(
        simd: S,
        packs: &mut [Self],
        batch: &Batch,
        rows: &Rows<X>,
        cells: RowCells<S>,
        first_round: u32,
    ) {
        let code = &*packs[0].code.clone();
        let table = RoundTable::new(code, first_round..first_round + rows.len() as u32);
        let window = &Window { simd, batch, code, rows, cells, first_round, table };
        let (pairs, singles) = if descent::is_plain(batch, code) {
            packs.as_chunks_mut()
        } else {
            (&mut [][..], packs)
        };
        for pair in pairs {
            simd.vectorize(
                #[inline(always)]
                || descent::play_pair(pair, window),
            );
        }
        for pack in singles {
            simd.vectorize(
                #[inline(always)]
                || pack.play_alone(window),
            );
        }
    }

    fn visit_state(&mut self, visit: &mut impl FnMut(&mut S::f32s)) {
        self.scores.visit_state(visit);
        self.cost.iter_mut().for_each(|cost| cost.visit_state(visit));
        self.trades.iter_mut().for_each(|trades| trades.visit_state(visit));
        self.machine.memory[self.code.vectors()].iter_mut().for_each(&mut *visit);
        self.average.iter_mut().for_each(|average| average.visit_state(visit));
        self.machine.memory[self.code.scalars()].iter_mut().for_each(visit);
    }

    #[inline(always)]
    fn read(&self, field: TallyField, into: &mut [f64]) {
        self.scores.read(field, into);
        self.cost.iter().for_each(|cost| cost.read(field, into));
        self.trades.iter().for_each(|trades| trades.read(field, into));
    }

    fn vector(&self, vector: Vector, lane: usize) -> Array1<f64> {
        let of_state = |at| lane_of::<S>(self.machine.get(&self.code, Variable::Vector(at)), lane);
        match vector {
            Vector::Weights => of_state(0),
            Vector::Declared(at) => of_state(1 + at),
            Vector::Average => of_state(0) + lane_of::<S>(Average::lag(&self.average), lane),
            Vector::Book => {
                lane_of::<S>(&self.trades.as_ref().expect("a book is back-tested").held, lane)
            }
            Vector::Scalars => lane_of::<S>(&self.machine.memory[self.code.scalars()], lane),
        }
    }
}

impl<S: Simd> GradientPack<S> {
    #[inline(always)]
    fn play_alone<X: RowValue<S>>(&mut self, window: &Window<S, X>) {
        let (mut known, mut scratch) = (None, Vec::new());
        for index in 0..window.rows.len() {
            let row = window.rows.row(window.simd, index);
            let prediction = match known {
                Some(prediction) => prediction,
                None => self.predict(window, index),
            };
            known = self.play_round(window, index, &row, prediction, &mut scratch);
        }
    }

    #[inline(always)]
    fn predict<X: RowValue<S>>(&mut self, window: &Window<S, X>, index: usize) -> S::f32s {
        let (&Window { simd, code, rows, .. }, [span, _]) = (window, window.rows.spans(index));
        match self.machine.predict(simd, code, window.cells.slice(span.clone())) {
            Some(prediction) => prediction,
            None => dot(simd, self.machine.get(code, Variable::WEIGHTS), &rows.features()[span]),
        }
    }

    /// Plays one round. Returns the next round's prediction, if it was found on the way.
    #[inline(always)]
    fn play_round<X: RowValue<S>>(
        &mut self,
        window: &Window<S, X>,
        index: usize,
        row: &Row<S, X>,
        prediction: S::f32s,
        scratch: &mut Vec<S::f32s>,
    ) -> Option<S::f32s> {
        let (&Window { simd, batch, code, .. }, mut scored) = (window, prediction);
        let round = window.first_round + index as u32;
        if let Some(average) = &mut self.average {
            scored += average.begin(self.machine.get(code, Variable::WEIGHTS), row.features);
        }
        let scores = self.score(window, index, row, prediction, scored);
        if let Some(cost) = &mut self.cost {
            let vectors = [self.machine.get(code, Variable::WEIGHTS), Average::lag(&self.average)];
            cost.observe(batch.structure, vectors, &row.summary, scored, scores.slope);
        }

        let (mut next, is_within) =
            match descent::step(&mut self.machine, simd, code, row, scores.is_taken) {
                Some((next, is_within)) => (Some(next), is_within),
                None => self.run_rule(window, index, scores.is_taken, scratch),
            };
        let mut is_sound = scores.is_sound & is_within;
        if batch.structure.is_projected() {
            is_sound &= self.project(window, row, scores.is_taken & is_sound, scratch);
            next = None;
        }

        let weights = self.machine.get(code, Variable::WEIGHTS);
        if let Some(average) = &mut self.average {
            average.end(weights, round);
        }
        if let Some(trades) = &mut self.trades {
            is_sound &= trades.observe(batch, round, row, [weights, Average::lag(&self.average)]);
        }
        self.scores.close(round, prediction, scores.slope, is_sound);
        next
    }

    /// Scores the prediction `scored`, and gives the rule its inputs.
    #[inline(always)]
    fn score<X>(
        &mut self,
        window: &Window<S, X>,
        index: usize,
        row: &Row<S, X>,
        prediction: S::f32s,
        scored: S::f32s,
    ) -> ScoredRound<S> {
        let Window { simd, batch: &Batch { structure, observers, .. }, .. } = *window;
        let (y, squared_norm) = (row.summary.target, row.summary.squared_norm);
        let value = loss::value::<S>(structure.loss, scored, y);
        let slope = loss::slope::<S>(structure.loss, prediction, y);
        let round = window.first_round + index as u32;
        let is_sound = self.scores.observe(observers, round, scored, y, Some(value))
            & prediction.abs().simd_lt(DIVERGED)
            & (slope * squared_norm * slope).simd_lt(DIVERGED * DIVERGED);

        self.machine.enter(simd, &window.table, index);
        self.machine.set(Input::Target, y);
        self.machine.set(Input::Prediction, prediction);
        self.machine.set(Input::Slope, slope);
        self.machine.set(Input::SquaredNorm, squared_norm);
        let has_direction = squared_norm.simd_gt(NEGLIGIBLE_NORM);
        ScoredRound {
            slope: has_direction.select(slope, S::f32s::splat(simd, 0.0)),
            is_taken: has_direction | S::mask32s::splat(simd, !structure.skips_rows_of_zeros()),
            is_sound,
        }
    }

    /// Interprets the rule in the lanes that take a step. Returns the next prediction if it was
    /// found, and false where the state is beyond the limit.
    #[inline(always)]
    fn run_rule<X>(
        &mut self,
        window: &Window<S, X>,
        index: usize,
        is_taken: S::mask32s,
        earlier: &mut Vec<S::f32s>,
    ) -> (Option<S::f32s>, S::mask32s) {
        let (&Window { simd, code, cells, .. }, [own, next]) = (window, window.rows.spans(index));
        let rows = &[cells.slice(own), cells.slice(next)];
        if is_taken.all_true() {
            let is_within = self.machine.run(simd, code, rows);
            return (self.machine.next_prediction(code), is_within);
        }
        earlier.clone_from(&self.machine.memory);
        let is_within = self.machine.run(simd, code, rows);
        for (now, &earlier) in self.machine.memory.iter_mut().zip(&*earlier) {
            *now = is_taken.select(*now, earlier);
        }
        (None, is_within)
    }

    /// Projects the lanes that have moved. Returns false where float32 could not.
    #[inline(always)]
    fn project<X: RowValue<S>>(
        &mut self,
        &Window { batch, code, .. }: &Window<S, X>,
        row: &Row<S, X>,
        has_moved: S::mask32s,
        unprojected: &mut Vec<S::f32s>,
    ) -> S::mask32s {
        let set = Regulariser::new(batch, ProxSolver::of(batch.structure), &self.setting);
        let carry = code.program.carry_of_weights.map(|at| code.span(Variable::Vector(at)));
        let own = code.span(Variable::WEIGHTS);
        let (weights, rest) = self.machine.memory[own.start..].split_at_mut(own.len());
        if carry.is_some() {
            (*weights).clone_into(unprojected);
        }
        let (pull, is_solved) = project(set, weights, row, has_moved);
        if let Some(carry) = carry {
            let carries = &mut rest[carry.start - own.end..];
            settle(batch.structure.set, &self.setting, pull, [unprojected, weights], carries);
        }
        is_solved
    }
}
