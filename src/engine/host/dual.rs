//! The host engine's dual coordinate descent minimises `mean φ(w·xᵢ, yᵢ) + l2·‖w‖²/2`, in the form
//! of Shalev-Shwartz and Zhang (JMLR 2013, section 6). Row i has a dual variable αᵢ, and
//! `w = Σ αᵢxᵢ / (l2·n)`.

use ndarray::{Array1, ArrayView1};

use super::HostLearner;
use crate::engine::{Batch, ShouldStop, Tally};
use crate::learner::{Loss, Parameter, Parameters};

pub struct DualAscent<'a> {
    batch: &'a Batch<'a>,
    l2: f64,
    seed: u32,
    weights: Array1<f64>,
    duals: Vec<f64>,
    /// The sum of the rows' [`Self::dual_term`]s.
    dual_terms: f64,
}

impl<'a> HostLearner<'a> for DualAscent<'a> {
    fn new(batch: &'a Batch, parameters: Parameters, seed: u32, _: ShouldStop<'a>) -> Self {
        Self {
            batch,
            l2: parameters[Parameter::L2],
            seed,
            weights: Array1::zeros(batch.feed.features()),
            duals: vec![0.0; batch.feed.split.training as usize],
            dual_terms: 0.0,
        }
    }

    fn learn(&mut self, round: u32, x: ArrayView1<f64>, y: f64, tally: &mut Tally) {
        let (feed, reach) = (self.batch.feed, 1.0 / (self.l2 * self.duals.len() as f64));
        let slot = feed.split.slot(feed.order, self.seed, round) as usize;
        let old = self.duals[slot];
        let new = self.best_dual(old, tally.prediction, y, reach * x.dot(&x));
        self.duals[slot] = new;
        self.dual_terms += self.dual_term(new, y) - self.dual_term(old, y);
        self.weights.scaled_add((new - old) * reach, &x);
        tally.updates += u32::from(new != old);
    }

    fn dual(&self) -> Option<f64> {
        let regulariser = self.l2 * self.weights.dot(&self.weights) / 2.0;
        Some(self.dual_terms / self.duals.len() as f64 - regulariser)
    }

    fn numbers(&mut self) -> impl Iterator<Item = &mut f64> {
        self.weights.iter_mut().chain(&mut self.duals).chain([&mut self.dual_terms])
    }

    fn weights(&self) -> &Array1<f64> {
        &self.weights
    }
}

impl DualAscent<'_> {
    /// The α that maximises the dual, where a unit of it moves the prediction by `response`.
    fn best_dual(&self, dual: f64, prediction: f64, y: f64, response: f64) -> f64 {
        match self.batch.structure.loss {
            // For a row of zeros the quotient is +∞, and α rightly goes to its bound.
            Loss::Hinge => y * (dual * y + (1.0 - y * prediction) / response).clamp(0.0, 1.0),
            _ => dual + (y - prediction - dual / 2.0) / (0.5 + response),
        }
    }

    /// One row's term of the dual objective, −φ*(−α).
    fn dual_term(&self, dual: f64, y: f64) -> f64 {
        match self.batch.structure.loss {
            Loss::Hinge => dual * y,
            _ => dual * y - dual * dual / 4.0,
        }
    }
}
