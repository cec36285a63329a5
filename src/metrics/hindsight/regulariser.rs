//! The regulariser is `R(w) = l1·‖w‖₁ + l2·‖w‖²/2` on a set, summed over the rounds. `solver`
//! minimises it together with the loss.

use itertools::Itertools;
use ndarray::Array1;

use crate::engine::reference::project;
use crate::learner::{Parameter, Parameters, Set, Structure};
use crate::values::sorted_by_number;

pub struct Regulariser<'a> {
    structure: Structure,
    parameters: &'a Parameters,
    pub l1: f64,
    pub l2: f64,
}

impl<'a> Regulariser<'a> {
    pub fn new(structure: Structure, parameters: &'a Parameters, rounds: u32) -> Self {
        let [l1, l2] =
            [Parameter::L1, Parameter::L2].map(|each| parameters[each] * f64::from(rounds));
        Self { structure, parameters, l1, l2 }
    }

    pub fn set(&self) -> Set {
        self.structure.set
    }

    pub fn value(&self, w: &Array1<f64>) -> f64 {
        self.l1 * w.abs().sum() + self.l2 * w.dot(w) / 2.0
    }

    pub fn project(&self, v: Array1<f64>) -> Array1<f64> {
        project(self.structure, self.parameters, v)
    }

    /// The minimiser of `step·R(w) + ‖w − v‖²/2`. Shrinking and then projecting is exact on every
    /// set that takes an l1 term.
    pub fn prox(&self, v: &Array1<f64>, step: f64) -> Array1<f64> {
        self.project(soft(v, step * self.l1) / (1.0 + step * self.l2))
    }

    /// The maximiser of `pull·w − R(w)`. Where the set is unbounded and l2 is 0, it is sought
    /// within `‖w‖₁ ≤ reach`.
    pub fn maximiser(&self, pull: &Array1<f64>, reach: f64) -> Array1<f64> {
        let (net, [lower, upper]) = (soft(pull, self.l1), self.parameters.bounds(self.structure));
        let radius = if self.set().is_ball() { self.parameters[Parameter::Radius] } else { reach };
        let mut best = Array1::zeros(net.len());
        match self.set() {
            _ if self.l2 > 0.0 => return self.project(net / self.l2),
            Set::L2Ball => return &net * (radius / net.dot(&net).sqrt().max(1e-150)),
            Set::Box => {
                let end = |net: f64| if net == 0.0 { 0.0 } else { net * f64::INFINITY };
                return net.mapv(|net| end(net).clamp(lower, upper));
            }
            Set::Simplex => {
                let mut left = 1.0;
                for at in sorted_by_number(0..net.len(), |&at| -net[at]) {
                    best[at] = upper.min(left);
                    left -= best[at];
                }
            }
            Set::L1Ball | Set::Free | Set::Budget => {
                let strongest = net.iter().position_max_by(|a, b| a.abs().total_cmp(&b.abs()));
                if let Some(at) = strongest.filter(|&at| net[at] != 0.0) {
                    best[at] = radius.copysign(net[at]);
                }
            }
        }
        best
    }
}

fn soft(values: &Array1<f64>, threshold: f64) -> Array1<f64> {
    values - values.clamp(-threshold, threshold)
}
