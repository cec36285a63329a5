//! One learner, one round at a time.

use ndarray::{Array1, ArrayView1};

use super::prox::prox;
use super::set::project;
use super::step::Step;
use super::{scores, threshold};
use crate::engine::numerics::DIVERGED;
use crate::engine::{Observers, Tally};
use crate::learner::{Parameter, Parameters, Structure, Threshold};

#[derive(Clone, Debug)]
pub struct Learner {
    pub structure: Structure,
    pub parameters: Parameters,
    pub observers: Observers,
    pub weights: Array1<f64>,
    pub tally: Tally,
}

/// How a round went. Verification scales its tolerances by these, and counts the branches.
#[derive(Clone, Copy, Debug)]
pub struct Trace {
    pub step: Step,
    /// θ, where the prox is the projection of `v + θx`.
    pub multiplier: f64,
    pub threshold: Option<threshold::Update>,
}

impl Learner {
    pub fn new(
        structure: Structure,
        parameters: Parameters,
        observers: Observers,
        features: usize,
    ) -> Self {
        let weights = project(structure.set, Array1::zeros(features));
        let epsilon = parameters.initial_epsilon(structure.threshold);
        Self {
            structure,
            parameters,
            observers,
            weights,
            tally: Tally { epsilon, ..Tally::default() },
        }
    }

    /// Predicts, is scored, and only then learns. `round` counts from 0. Returns `None` once the
    /// learner has diverged.
    pub fn play(&mut self, round: u32, x: ArrayView1<f64>, y: f64) -> Option<Trace> {
        if self.tally.diverged_in.is_some() {
            return None;
        }
        let prediction = self.weights.dot(&x);
        self.tally.prediction = prediction;
        let is_scorable = scores::observe(&mut self.tally, self.observers, round, prediction, y);
        if !(is_scorable && prediction.abs() < f64::from(DIVERGED)) {
            self.tally.diverged_in = Some(round + 1);
            return None;
        }

        let Structure { variant, set, side, .. } = self.structure;
        let (lambda, c) = (self.parameters[Parameter::Lambda], self.parameters[Parameter::C]);
        let step = Step::new(variant, c, y - prediction, self.tally.epsilon, x.dot(&x));
        let v = &self.weights + &(step.size * &x);
        let next = prox(set, side, lambda, &v, x);

        let threshold = (self.structure.threshold == Threshold::Gradient).then(|| {
            let pull = x.dot(&(&next.point - &v));
            threshold::descend(&self.parameters, self.tally.epsilon, round, &step, pull)
        });
        if let Some(update) = threshold {
            self.tally.epsilon = update.epsilon;
        }
        self.tally.updates += u32::from(step.size != 0.0);
        self.weights = next.point;
        Some(Trace { step, multiplier: next.multiplier, threshold })
    }
}
