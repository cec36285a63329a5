//! As many learners as a vector has lanes, playing rounds in step. Twin of `shaders/race.wgsl`.

use fearless_simd::prelude::*;
use ndarray::Array1;

use super::dot::dot;
use super::hedge::Hedge;
use super::prox::Prox;
use super::regret::Regret;
use super::round::{Round, Setting, Solution, deal};
use super::rows::{Cell, Row, Rows};
use super::scores::Scores;
use super::set::{Regulariser, free};
use super::threshold;
use crate::data::uniform::learner_draws;
use crate::engine::numerics::{DIVERGED, Solver};
use crate::engine::{Batch, Tally};
use crate::learner::{Parameters, Threshold};

pub struct Pack<S: Simd> {
    simd: S,
    setting: Setting<S>,
    seed: S::u32s,
    weights: Vec<S::f32s>,
    epsilon: S::f32s,
    prediction: S::f32s,
    updates: S::u32s,
    /// Counted from 1, with 0 for never.
    diverged_in: S::u32s,
    scores: Scores<S>,
    /// With no points, if it is not taken.
    regret: Regret<S>,
}

impl<S: Simd> Pack<S> {
    /// Deals `settings` and `seeds` to the lanes, starting each again when it runs out.
    pub fn new(simd: S, batch: &Batch, settings: &[Parameters], seeds: &[u32]) -> Self {
        let points = batch.observers.regret_grid;
        let grids: Vec<f64> =
            settings.iter().flat_map(|values| values.threshold_grid(points)).collect();
        let grid = (0..points as usize).map(|point| {
            S::f32s::from_fn(simd, |lane| {
                grids[lane % settings.len() * points as usize + point] as f32
            })
        });
        let features = batch.source.features();
        let weight =
            deal(simd, settings, |values| values.initial_weight(batch.structure, features));
        Self {
            simd,
            setting: Setting::new(simd, batch.structure, settings),
            seed: S::u32s::from_fn(simd, |lane| seeds[lane % seeds.len()]),
            weights: vec![weight; features],
            epsilon: deal(simd, settings, |values| {
                values.initial_epsilon(batch.structure.threshold)
            }),
            prediction: S::f32s::splat(simd, 0.0),
            updates: S::u32s::splat(simd, 0),
            diverged_in: S::u32s::splat(simd, 0),
            scores: Scores::new(simd),
            regret: Regret::new(simd, grid),
        }
    }

    pub fn tally(&self, lane: usize) -> Tally {
        Tally {
            epsilon: self.epsilon[lane].into(),
            prediction: self.prediction[lane].into(),
            updates: self.updates[lane],
            diverged_in: Some(self.diverged_in[lane]).filter(|&round| round > 0),
            squared_error: self.scores.squared_error.total(lane),
            excess_return: self.scores.excess_return.total(lane),
            regret: (!self.regret.points.is_empty()).then(|| self.regret.export(lane)),
        }
    }

    pub fn weights(&self, lane: usize) -> Array1<f64> {
        self.weights.iter().map(|lanes| lanes[lane].into()).collect()
    }

    #[inline(always)]
    pub fn play<X: Cell<S>, const TAKES_REGRET: bool>(
        &mut self,
        batch: &Batch,
        solver: Solver,
        rows: &Rows<X>,
        first_round: u32,
    ) {
        let mut prediction = dot(self.simd, &self.weights, rows.row(self.simd, 0).features);
        for (round, index) in (first_round..).zip(0..rows.len()) {
            let row = rows.row(self.simd, index);
            let prox = self.decide::<X, TAKES_REGRET>(batch, solver, &row, round, prediction);
            prediction = regulariser(batch, solver, &self.setting).adopt(
                &mut self.weights,
                &row,
                &prox,
                round,
            );
        }
    }

    /// As [`Self::play`], on the free set. Its rounds are so short that it pays for two packs to
    /// share their loads of the row, and to fill each other's waits.
    #[inline(always)]
    pub fn play_free_pair<X: Cell<S>>(
        [a, b]: &mut [Self; 2],
        batch: &Batch,
        rows: &Rows<X>,
        first_round: u32,
    ) {
        let (simd, first_row) = (a.simd, rows.row(a.simd, 0).features);
        let mut predictions = [dot(simd, &a.weights, first_row), dot(simd, &b.weights, first_row)];
        for (round, index) in (first_round..).zip(0..rows.len()) {
            let row = rows.row(simd, index);
            let proxes = [
                a.decide::<X, false>(batch, Solver::Free, &row, round, predictions[0]),
                b.decide::<X, false>(batch, Solver::Free, &row, round, predictions[1]),
            ];
            predictions = free::adopt([&mut a.weights, &mut b.weights], &row, &proxes);
        }
    }

    /// All of a round but the change to the weights.
    #[inline(always)]
    fn decide<X: Cell<S>, const TAKES_REGRET: bool>(
        &mut self,
        batch: &Batch,
        solver: Solver,
        row: &Row<S, X>,
        round: u32,
        prediction: S::f32s,
    ) -> Prox<S> {
        let (simd, structure, target) = (self.simd, batch.structure, row.summary.target);
        let is_scorable = self.scores.observe(batch.observers, round, prediction, target);
        let was_sound = self.diverged_in.simd_eq(0);
        let is_sound = was_sound & is_scorable & prediction.abs().simd_lt(DIVERGED);

        let hedge = if TAKES_REGRET && structure.threshold == Threshold::Hedge {
            let hedge = Hedge::new(&self.regret);
            self.epsilon = hedge.pick(&self.regret.points, learner_draws::<S>(self.seed, round));
            Some(hedge)
        } else {
            None
        };
        let choices = Round {
            regulariser: regulariser(batch, solver, &self.setting),
            weights: &self.weights,
            row,
            prediction,
        };
        let taken = choices.solve(self.epsilon, is_sound);
        let Solution { step, prox, .. } = taken;

        let mut is_solved = prox.is_solved;
        if TAKES_REGRET {
            let own_loss = choices.trial(&taken).loss;
            is_solved &= self.regret.compare(
                own_loss,
                is_sound,
                #[inline(always)]
                |epsilon, is_wanted| choices.trial(&choices.solve(epsilon, is_wanted)),
            );
            if let Some(hedge) = hedge {
                self.regret.mixability_gap.add(hedge.mixability_gap(&self.regret.points));
            }
            self.regret.settle(round);
        }
        if structure.threshold == Threshold::Gradient {
            self.epsilon = threshold::descend(&self.setting, self.epsilon, round, &step, prox.pull);
        }
        self.prediction = prediction;
        self.updates = step.size.simd_eq(0.0).select(self.updates, self.updates + 1);
        let diverges = was_sound & !(is_sound & is_solved);
        self.diverged_in = diverges.select(S::u32s::splat(simd, round + 1), self.diverged_in);
        prox
    }
}

#[inline(always)]
fn regulariser<'a, S: Simd>(
    batch: &'a Batch,
    solver: Solver,
    setting: &'a Setting<S>,
) -> Regulariser<'a, S> {
    Regulariser { solver, structure: &batch.structure, setting, terms: &batch.terms, held: None }
}
