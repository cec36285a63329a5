//! This module plays a round of the gradient family, which is the frame around a rule's update.
//! `Learner::play` calls it after the prediction is scored.

use ndarray::ArrayView1;

use super::set::project;
use super::{Learner, RoundInput, loss};
use crate::engine::numerics::{DIVERGED, NEGLIGIBLE_NORM};
use crate::learner::Parameter;

impl Learner {
    /// Learns from the prediction in the tally. Returns false if the learner has diverged.
    pub fn descend(&mut self, input @ RoundInput { round, x, y, .. }: RoundInput) -> bool {
        let slope = loss::slope(self.structure.loss, self.tally.prediction, y);
        let steepness = slope.abs() * x.dot(&x).sqrt();
        if steepness >= f64::from(DIVERGED) {
            return false;
        }
        self.observe_cost(x, y, steepness);
        let has_direction = x.dot(&x) > f64::from(NEGLIGIBLE_NORM);
        self.tally.updates += u32::from(has_direction && slope != 0.0);
        if has_direction || !self.structure.skips_rows_of_zeros() {
            if !self.adopt(&self.walk_update(input)) {
                return false;
            }
            if self.structure.is_projected() {
                self.weights =
                    project(self.structure, &self.parameters, std::mem::take(&mut self.weights));
            }
        }
        if self.structure.is_averaged {
            self.average += &((&self.weights - &self.average) / f64::from(round + 1));
        }
        true
    }

    fn observe_cost(&mut self, x: ArrayView1<f64>, y: f64, steepness: f64) {
        let Some(mut cost) = self.tally.cost else { return };
        let [l1, l2] = [Parameter::L1, Parameter::L2].map(|weight| self.parameters[weight]);
        let w = self.vector(self.structure.predictor());
        let decay = if self.structure.has_l2_in_gradient() { l2 } else { 0.0 };
        cost.total += loss::value(self.structure.loss, w.dot(&x), y)
            + l1 * w.abs().sum()
            + l2 * w.dot(w) / 2.0;
        cost.steepest = cost.steepest.max(steepness + decay * w.dot(w).sqrt());
        self.tally.cost = Some(cost);
    }
}
