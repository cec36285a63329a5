//! The host engine's online Newton step, with the constants of Agarwal, Hazan, Kale and Schapire
//! (2006): β = 1 and δ = 1/8. With h = (1 + x)/(1 + p) in each round so far, it holds the portfolio
//! that minimises `uᵀ(I + Σhhᵀ)u/2 − (Σh)·u/4`.

use ndarray::{Array1, Array2, ArrayView1};

use super::{HostLearner, quadratic};
use crate::engine::{Batch, ShouldStop, Tally};
use crate::learner::Parameters;

const TOLERANCE: f64 = 1e-13;

pub struct OnlineNewtonStep {
    cap: f64,
    weights: Array1<f64>,
    /// I + Σhhᵀ
    hessian: Array2<f64>,
    /// Σh/4
    pull: Array1<f64>,
}

impl HostLearner<'_> for OnlineNewtonStep {
    fn new(batch: &Batch, parameters: Parameters, _seed: u32, _: ShouldStop) -> Self {
        let assets = batch.feed.features();
        Self {
            cap: parameters.cap(batch.structure),
            weights: Array1::from_elem(assets, 1.0 / assets as f64),
            hessian: Array2::eye(assets),
            pull: Array1::zeros(assets),
        }
    }

    fn learn(&mut self, _round: u32, x: ArrayView1<f64>, _y: f64, tally: &mut Tally) {
        let h = (&x + 1.0) / (1.0 + tally.prediction);
        for (mut row, &factor) in self.hessian.outer_iter_mut().zip(&h) {
            row.scaled_add(factor, &h);
        }
        self.pull.scaled_add(0.25, &h);
        let gradient = self.hessian.dot(&self.weights) - &self.pull;
        quadratic::minimise(self.hessian.view(), gradient, self.cap, TOLERANCE, &mut self.weights);
    }

    fn weights(&self) -> &Array1<f64> {
        &self.weights
    }

    fn numbers(&mut self) -> impl Iterator<Item = &mut f64> {
        self.weights.iter_mut().chain(&mut self.hessian).chain(&mut self.pull)
    }
}
