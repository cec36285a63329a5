//! The host engine's recursive least squares keeps the weights that minimise
//! `Σₛ fᵗ⁻ˢ·(yₛ − w·xₛ)² + fᵗ·δ·‖w‖²`, for a forgetting factor f. It is the full-matrix baseline
//! beside the rules, which know each weight only by itself.

use ndarray::{Array1, Array2, ArrayView1};

use super::HostLearner;
use crate::engine::{Batch, ShouldStop, Tally};
use crate::learner::{Parameter, Parameters};

pub struct RecursiveLeastSquares {
    forgetting: f64,
    weights: Array1<f64>,
    /// P, the inverse of the weighted Σxxᵀ + δ·I.
    inverse: Array2<f64>,
}

impl HostLearner<'_> for RecursiveLeastSquares {
    fn new(batch: &Batch, parameters: Parameters, _seed: u32, _: ShouldStop) -> Self {
        let features = batch.feed.features();
        Self {
            forgetting: parameters[Parameter::Forgetting],
            weights: Array1::zeros(features),
            inverse: Array2::eye(features) / parameters[Parameter::Delta],
        }
    }

    fn learn(&mut self, _round: u32, x: ArrayView1<f64>, y: f64, tally: &mut Tally) {
        let (direction, residual) = (self.inverse.dot(&x), y - tally.prediction);
        let (gain, growth) = (1.0 / (self.forgetting + x.dot(&direction)), 1.0 / self.forgetting);
        self.weights.scaled_add(gain * residual, &direction);
        // Both halves of P round alike, as the method is unstable once P is not symmetric.
        for (mut row, &a) in self.inverse.outer_iter_mut().zip(&direction) {
            row.zip_mut_with(&direction, |entry, &b| *entry = (*entry - a * b * gain) * growth);
        }
        tally.updates += u32::from(residual != 0.0);
    }

    fn weights(&self) -> &Array1<f64> {
        &self.weights
    }

    fn numbers(&mut self) -> impl Iterator<Item = &mut f64> {
        self.weights.iter_mut().chain(&mut self.inverse)
    }
}
