//! This module plays a round of the gradient family, as `docs/learners.md` writes it.
//! `Learner::play` calls it after the prediction is scored.

use ndarray::{Array1, ArrayView1};

use super::set::project;
use super::{Learner, RoundInput, loss};
use crate::engine::numerics::{self, DIVERGED, NEGLIGIBLE_NORM};
use crate::learner::{Parameter, Rule};

impl Learner {
    /// Learns from the prediction in the tally. Returns false if the gradient has diverged.
    pub fn descend(&mut self, RoundInput { round, x, y, .. }: RoundInput) -> bool {
        let slope = loss::slope(self.structure.loss, self.tally.prediction, y);
        let steepness = slope.abs() * x.dot(&x).sqrt();
        if steepness >= f64::from(DIVERGED) {
            return false;
        }
        self.observe_cost(x, y, steepness);
        if x.dot(&x) > f64::from(NEGLIGIBLE_NORM) {
            let unconstrained = self.step(round, &(slope * &x));
            self.weights = project(self.structure, &self.parameters, unconstrained);
            self.tally.updates += u32::from(slope != 0.0);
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
        let decay = if self.structure.rule() == Rule::DualAveraging { 0.0 } else { l2 };
        cost.total += loss::value(self.structure.loss, w.dot(&x), y)
            + l1 * w.abs().sum()
            + l2 * w.dot(w) / 2.0;
        cost.steepest = cost.steepest.max(steepness + decay * w.dot(w).sqrt());
        self.tally.cost = Some(cost);
    }

    /// The new weights before their projection, given φ′·x.
    fn step(&mut self, round: u32, of_loss: &Array1<f64>) -> Array1<f64> {
        let Self { structure, parameters, ref weights, ref mut memory, .. } = *self;
        let [l1, l2] = [Parameter::L1, Parameter::L2].map(|weight| parameters[weight]);
        let rate = parameters.rate(structure) * structure.schedule.factor(round);
        let gradient = of_loss + l2 * weights;
        match structure.rule() {
            Rule::Descent => soft(weights - rate * gradient, |_| rate * l1),
            Rule::Nesterov => {
                let momentum = parameters[Parameter::Momentum];
                *memory = momentum * &*memory + &gradient;
                weights - rate * (gradient + momentum * &*memory)
            }
            Rule::DualAveraging => {
                let t = f64::from(round + 1);
                *memory += of_loss;
                soft(-rate * &*memory, |_| t * rate * l1) / (1.0 + t * rate * l2)
            }
            Rule::Adagrad => {
                *memory += &gradient.pow2();
                let rates = rate / (memory.sqrt() + numerics::delta(&parameters));
                soft(weights - &rates * gradient, |at| rates[at] * l1)
            }
        }
    }
}

/// Moves each value towards 0 by its threshold, and no further.
fn soft(mut values: Array1<f64>, threshold: impl Fn(usize) -> f64) -> Array1<f64> {
    for (at, value) in values.iter_mut().enumerate() {
        *value = value.signum() * (value.abs() - threshold(at)).max(0.0);
    }
    values
}
