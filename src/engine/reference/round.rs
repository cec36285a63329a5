//! This module works out a Passive-Aggressive round's update and loss for any ε. The reference
//! `Learner` tries its own ε, and each ε of the regret grid.

use ndarray::{Array1, ArrayView1};

use super::penalty::Regulariser;
use super::prox::{MAX_ITERATIONS, Prox, objective};
use super::step::PaStep;
use crate::learner::Parameter;

pub struct PaRound<'a> {
    /// The set and the penalty. Its `held` field is the learner's weights.
    pub regulariser: Regulariser<'a>,
    pub x: ArrayView1<'a, f64>,
    pub y: f64,
}

/// What one ε would do in a round.
#[derive(Clone, Debug)]
pub struct EpsilonTrial {
    pub step: PaStep,
    pub weights: Array1<f64>,
    /// θ, where the new weights are the regulariser's prox at `v + θx`.
    pub multiplier: f64,
    /// The Moreau envelope f(ε).
    pub loss: f64,
    /// The penalty's part of `loss`.
    pub penalty: f64,
    /// f′(ε) below |r|; from there on, the left derivative at |r|.
    pub derivative: f64,
}

impl PaRound<'_> {
    pub fn try_threshold(&self, epsilon: f64) -> EpsilonTrial {
        let Self { ref regulariser, x, y } = *self;
        let Regulariser { structure, parameters, held, .. } = regulariser;
        let (lambda, c) = (parameters[Parameter::Lambda], parameters[Parameter::C]);
        let residual = y - held.dot(&x);
        // A prediction beyond its label has no hinge loss.
        let residual = if structure.has_epsilon() { residual } else { y * (y * residual).max(0.0) };
        let step = PaStep::new(structure.variant, c, residual, epsilon, x.dot(&x));
        let v = held + &(step.size * &x);
        let Prox { point, multiplier } = Prox::new(regulariser, &v, x, MAX_ITERATIONS);

        let (loss, penalty) = (objective(regulariser, &v, x, &point), regulariser.value(&point));
        let pull = x.dot(&(&point - &v));
        let derivative = step.divisor.map_or(0.0, |q| step.residual.signum() * pull / (lambda * q));
        EpsilonTrial { step, weights: point, multiplier, loss, penalty, derivative }
    }

    /// A trial for each ε of an ascending grid. All ε at or above |r| share one.
    pub fn try_grid(&self, grid: &[f64]) -> Vec<EpsilonTrial> {
        let mut trials: Vec<EpsilonTrial> = Vec::with_capacity(grid.len());
        for &epsilon in grid {
            let passive = trials.last().filter(|trial| trial.step.size == 0.0).cloned();
            trials.push(passive.unwrap_or_else(|| self.try_threshold(epsilon)));
        }
        trials
    }
}
