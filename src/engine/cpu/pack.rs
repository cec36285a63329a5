//! As many learners as a vector has lanes, playing rounds in step. Twin of `shaders/race.wgsl`.

use fearless_simd::prelude::*;
use ndarray::Array1;

use super::dot::dot;
use super::prox::{Problem, Prox};
use super::rows::{Cell, Row, Rows};
use super::scores::Scores;
use super::step::Step;
use super::{set, threshold};
use crate::engine::numerics::DIVERGED;
use crate::engine::{Batch, Tally};
use crate::learner::{Parameter, Parameters, Set, Threshold};

/// The learners' parameters, a lane each.
pub struct Setting<S: Simd> {
    pub lambda: S::f32s,
    pub c: S::f32s,
    /// 1/(2C)
    pub damping: S::f32s,
    pub epsilon_min: S::f32s,
    pub epsilon_max: S::f32s,
    pub threshold_rate: S::f32s,
}

pub struct Pack<S: Simd> {
    simd: S,
    setting: Setting<S>,
    weights: Vec<S::f32s>,
    epsilon: S::f32s,
    prediction: S::f32s,
    updates: S::u32s,
    /// Counted from 1, with 0 for never.
    diverged_in: S::u32s,
    scores: Scores<S>,
}

impl<S: Simd> Pack<S> {
    pub fn new<'a>(simd: S, batch: &Batch, parameters: impl Fn(usize) -> &'a Parameters) -> Self {
        let gather = |pick: &dyn Fn(&Parameters) -> f64| {
            S::f32s::from_fn(simd, |lane| pick(parameters(lane)) as f32)
        };
        let features = batch.source.features();
        let weight = set::initial_weight(batch.structure.set, features);
        Self {
            simd,
            setting: Setting {
                lambda: gather(&|values| values[Parameter::Lambda]),
                c: gather(&|values| values[Parameter::C]),
                damping: gather(&|values| 0.5 / values[Parameter::C]),
                epsilon_min: gather(&|values| values[Parameter::EpsilonMin]),
                epsilon_max: gather(&|values| values[Parameter::EpsilonMax]),
                threshold_rate: gather(&Parameters::threshold_rate),
            },
            weights: vec![S::f32s::splat(simd, weight); features],
            epsilon: gather(&|values| values.initial_epsilon(batch.structure.threshold)),
            prediction: S::f32s::splat(simd, 0.0),
            updates: S::u32s::splat(simd, 0),
            diverged_in: S::u32s::splat(simd, 0),
            scores: Scores::new(simd),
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
        }
    }

    pub fn weights(&self, lane: usize) -> Array1<f64> {
        self.weights.iter().map(|lanes| lanes[lane].into()).collect()
    }

    #[inline(always)]
    pub fn play<X: Cell<S>>(&mut self, batch: &Batch, rows: &Rows<X>, first_round: u32) {
        let mut prediction = dot(self.simd, &self.weights, rows.row(self.simd, 0).features);
        for (round, index) in (first_round..).zip(0..rows.len()) {
            let row = rows.row(self.simd, index);
            let prox = self.decide(batch, batch.structure.set, &row, round, prediction);
            prediction = set::adopt(batch.structure.set, &mut self.weights, &row, &prox, round);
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
                a.decide(batch, Set::Free, &row, round, predictions[0]),
                b.decide(batch, Set::Free, &row, round, predictions[1]),
            ];
            predictions = set::free::adopt([&mut a.weights, &mut b.weights], &row, &proxes);
        }
    }

    /// All of a round but the change to the weights.
    #[inline(always)]
    fn decide<X: Cell<S>>(
        &mut self,
        batch: &Batch,
        set: Set,
        row: &Row<S, X>,
        round: u32,
        prediction: S::f32s,
    ) -> Prox<S> {
        let (simd, structure, target) = (self.simd, batch.structure, row.summary.target);
        let is_scorable = self.scores.observe(batch.observers, round, prediction, target);
        let was_sound = self.diverged_in.simd_eq(0);
        let is_sound = was_sound & is_scorable & prediction.abs().simd_lt(DIVERGED);

        let norm = row.summary.squared_norm;
        let step =
            Step::new(structure.variant, &self.setting, target - prediction, self.epsilon, norm);
        let problem = Problem {
            side: structure.side,
            lambda: self.setting.lambda,
            prediction,
            step: step.size,
            is_wanted: is_sound,
        };
        let prox = set::prox(set, &self.weights, row, &problem);

        if structure.threshold == Threshold::Gradient {
            self.epsilon = threshold::descend(&self.setting, self.epsilon, round, &step, prox.pull);
        }
        self.prediction = prediction;
        self.updates = step.size.simd_eq(0.0).select(self.updates, self.updates + 1);
        let diverges = was_sound & !(is_sound & prox.is_solved);
        self.diverged_in = diverges.select(S::u32s::splat(simd, round + 1), self.diverged_in);
        prox
    }
}
