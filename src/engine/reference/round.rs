//! One round's update and its loss, for any ε.

use ndarray::{Array1, ArrayView1};

use super::prox::prox;
use super::step::Step;
use crate::learner::{Parameter, Parameters, Side, Structure};

pub struct Round<'a> {
    pub structure: Structure,
    pub parameters: &'a Parameters,
    pub weights: ArrayView1<'a, f64>,
    pub x: ArrayView1<'a, f64>,
    pub y: f64,
}

/// What one ε would do in a round.
#[derive(Clone, Debug)]
pub struct Trial {
    pub step: Step,
    pub weights: Array1<f64>,
    /// θ, where the new weights are the projection of `v + θx`.
    pub multiplier: f64,
    /// The Moreau envelope f(ε).
    pub loss: f64,
    /// f′(ε) below |r|; from there on, the left derivative at |r|.
    pub derivative: f64,
}

impl Round<'_> {
    pub fn try_threshold(&self, epsilon: f64) -> Trial {
        let Self { structure: Structure { variant, set, side, .. }, x, .. } = *self;
        let (lambda, c) = (self.parameters[Parameter::Lambda], self.parameters[Parameter::C]);
        let step = Step::new(variant, c, self.y - self.weights.dot(&x), epsilon, x.dot(&x));
        let v = &self.weights + &(step.size * &x);
        let next = prox(set, side, lambda, &v, x);

        let side_loss = match side {
            Side::None => 0.0,
            Side::LogReturn => -x.dot(&next.point).ln_1p(),
            Side::LinearReturn => -x.dot(&next.point),
        };
        let moved = &next.point - &v;
        let loss = side_loss + moved.dot(&moved) / (2.0 * lambda);
        let derivative =
            step.divisor.map_or(0.0, |q| step.residual.signum() * x.dot(&moved) / (lambda * q));
        Trial { step, weights: next.point, multiplier: next.multiplier, loss, derivative }
    }

    /// A trial for each ε of an ascending grid. Those at or above |r| share one.
    pub fn try_grid(&self, grid: &[f64]) -> Vec<Trial> {
        let mut trials: Vec<Trial> = Vec::with_capacity(grid.len());
        for &epsilon in grid {
            let passive = trials.last().filter(|trial| trial.step.size == 0.0).cloned();
            trials.push(passive.unwrap_or_else(|| self.try_threshold(epsilon)));
        }
        trials
    }
}
