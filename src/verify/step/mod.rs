//! This module checks a single step for `stepping`. The reference starts from the engine's own
//! state and row, so errors from earlier rounds do not build up.

mod gradient;
mod passive_aggressive;
mod trades;

use super::Verification;
use super::tolerance::{self, NOTABLE_ERROR, Tolerances, greatest};
use crate::engine::Tally;
use crate::engine::reference::{Learner, RoundInput};
use crate::learner::{Parameter, Set};

/// One learner's state on the engine before and after a round, with that round's input.
pub struct StepCheck<'a> {
    pub before: &'a Learner,
    pub input: RoundInput<'a>,
    pub after: &'a Learner,
}

/// A comparison's name, error and tolerance.
type ComparedValue = (&'static str, f64, f64);

impl StepCheck<'_> {
    pub fn check(&self, findings: &mut Verification, place: impl Fn() -> String) {
        let comparisons = match self.before.structure.is_gradient() {
            true => self.compare_gradient(findings),
            false => self.compare_passive_aggressive(findings),
        };
        for (name, error, tolerance) in comparisons.into_iter().chain(self.compare_trades()) {
            findings.record(name, error.abs(), tolerance, &place);
            let size =
                || greatest(self.before.weights.view()).max(greatest(self.after.weights.view()));
            if name == "weights" && error.abs() <= tolerance && error.abs() > NOTABLE_ERROR * size()
            {
                findings.doubt(
                    "a step so long that float32's rounding moves the weights by over 1%",
                    &place,
                );
            }
        }
    }

    fn compare_status(&self, diverged_in: Option<u32>) -> ComparedValue {
        ("status", (self.after.tally.diverged_in != diverged_in).into(), 0.0)
    }

    /// Compares the scores that all learners have, and checks that the weights stay in their set.
    fn compare_scores(&self, wanted: &Tally, allowed: &Tolerances) -> Vec<ComparedValue> {
        let (found, weights, RoundInput { x, y, .. }) =
            (&self.after.tally, self.after.weights.view(), self.input);
        let Learner { structure, observers, .. } = *self.before;
        let scored = self.before.vector(structure.predictor()).dot(&x);
        let mut comparisons = vec![
            ("prediction", found.prediction - wanted.prediction, allowed.prediction),
            (
                "squared error",
                found.squared_error - wanted.squared_error,
                allowed.squared_error(y - scored, wanted.squared_error),
            ),
        ];
        if structure.has_loss() {
            comparisons.push((
                "loss",
                found.loss - wanted.loss,
                allowed.own_loss(structure.loss, scored, y, wanted.loss),
            ));
        }
        if observers.mistakes {
            let is_tie = scored.abs() <= allowed.prediction
                && (&self.before.weights * &x).iter().any(|&term| term != 0.0);
            comparisons.push((
                "mistakes",
                found.mistakes.abs_diff(wanted.mistakes).into(),
                is_tie.into(),
            ));
        }
        if observers.excess_return {
            let tolerance = allowed.excess_return(scored, y, wanted.excess_return);
            comparisons.push((
                "excess return",
                found.excess_return - wanted.excess_return,
                tolerance,
            ));
        }
        if structure.set.sums_to_one() {
            comparisons.push((
                "sum of weights",
                weights.sum() - 1.0,
                tolerance::of_weight_sum(weights),
            ));
        }
        if let Some(excess) = self.excess_over_set() {
            comparisons.push(("bounds of the set", excess, tolerance::of_bound(x.len())));
        }
        comparisons
    }

    /// The share by which the weights' norm exceeds their ball's radius. On a simplex or a box, the
    /// result is 1 if any weight is out of bounds.
    fn excess_over_set(&self) -> Option<f64> {
        let Learner { structure, parameters, .. } = self.before;
        let ([lower, upper], weights) = (parameters.bounds(*structure), self.after.weights.view());
        let norm = match structure.set {
            Set::Free | Set::Budget => return None,
            Set::Simplex | Set::Box => {
                return Some(weights.iter().any(|w| !(lower..=upper).contains(w)).into());
            }
            Set::L1Ball => weights.abs().sum(),
            Set::L2Ball => weights.dot(&weights).sqrt(),
        };
        Some((norm / parameters[Parameter::Radius] - 1.0).max(0.0))
    }
}
