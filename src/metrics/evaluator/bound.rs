//! Computes the textbook bounds on weight regret for the evaluator.
//! `docs/reference/regret.md` states them with their sources.

use crate::learner::{Algorithm, Parameter, Parameters, Schedule, Set, Structure};
use crate::metrics::hindsight::BestWeights;
use crate::metrics::own_bound::OwnBoundInputs;

/// The floor on δ in `rules/classic/adagrad.toml`.
const LEAST_DELTA: f64 = 1e-13;

/// What a bound may depend on.
pub struct RegretBoundInputs<'a> {
    pub structure: Structure,
    pub parameters: &'a Parameters,
    pub features: usize,
    pub rounds: u32,
    /// G, the observed bound on the gradients' norms.
    pub steepest: f64,
    /// AdaGrad's Σⱼ √(Σₜ g²ₜⱼ).
    pub root_sum: f64,
    pub best: BestWeights,
}

impl RegretBoundInputs<'_> {
    /// The bound on regret, or `None` where its assumptions do not hold.
    pub fn bound(&self) -> Option<f64> {
        let Self { structure, parameters, best, features, rounds, .. } = *self;
        structure.is_gradient().then_some(())?;
        if let Some(rule) = structure.own_rule {
            let diameter = self.squared_diameter().map_or(f64::INFINITY, f64::sqrt);
            let inputs = OwnBoundInputs {
                parameters,
                features,
                rounds,
                largest_gradient: self.steepest,
                diameter,
            };
            return inputs.bound(rule).filter(|_| !structure.is_averaged);
        }
        let [rate, l1, l2] =
            [Parameter::Rate, Parameter::L1, Parameter::L2].map(|each| parameters[each]);
        // The theorems allow no round to skip the regulariser's step or dual averaging's count.
        let skips =
            best.has_zero_row && (l1 + l2 > 0.0 || structure.algorithm == Algorithm::DualAveraging);
        if skips || structure.is_averaged || structure.has_momentum {
            return None;
        }
        let (t, n) = (f64::from(self.rounds), self.features as f64);
        let of_steps = rate * self.steepest.powi(2);
        let of_start = l1 * n * parameters.initial_weight(structure, self.features).abs();
        use Algorithm::{Adagrad, DualAveraging, Ogd, Sgd, TruncatedGradient};
        let bound = match (structure.algorithm, structure.schedule) {
            (Ogd | TruncatedGradient | Sgd, Schedule::Constant) => {
                best.squared_distance / (2.0 * rate) + of_steps * t / 2.0
            }
            (Ogd | TruncatedGradient | Sgd, Schedule::InverseSqrt) => {
                (self.squared_diameter()? / (2.0 * rate) + of_steps) * t.sqrt()
            }
            // Allow for a range's points being rounded to twelve digits.
            (Ogd | TruncatedGradient | Sgd, Schedule::Inverse) if rate * l2 >= 1.0 - 1e-11 => {
                of_steps * (1.0 + t.ln()) / 2.0
            }
            (DualAveraging, Schedule::Constant) => {
                best.squared_norm / (2.0 * rate) + of_steps * t / 2.0
            }
            (DualAveraging, Schedule::InverseSqrt) => {
                (best.squared_norm / (2.0 * rate) + of_steps) * t.sqrt()
            }
            (Adagrad, _) => {
                let divisors = self.root_sum + n * parameters[Parameter::Delta].max(LEAST_DELTA);
                self.squared_diameter()? / n * divisors / (2.0 * rate) + rate * self.root_sum
            }
            _ => return None,
        };
        Some(bound + of_start)
    }

    fn squared_diameter(&self) -> Option<f64> {
        let [lower, upper] = self.parameters.bounds(self.structure);
        match self.structure.set {
            Set::Free | Set::Budget => None,
            Set::Simplex => Some(2.0),
            Set::L1Ball | Set::L2Ball => Some(4.0 * self.parameters[Parameter::Radius].powi(2)),
            Set::Box => Some(self.features as f64 * (upper - lower).powi(2)),
        }
    }
}
