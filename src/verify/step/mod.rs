//! This module checks a single step for `stepping`. The reference starts from the engine's own
//! state and row, so errors from earlier rounds do not build up.

mod gradient;
mod passive_aggressive;
mod rule;
mod trades;

use super::Verification;
use super::tolerance::{self, NOTABLE_ERROR, Tolerances, greatest};
use crate::engine::Tally;
use crate::engine::reference::{Learner, RoundInput};
use crate::learner::{Parameter, Set};
use crate::rule::Variable;

/// One learner's state on the engine before and after a round, with that round's input.
pub struct StepCheck<'a> {
    pub before: &'a Learner,
    pub input: RoundInput<'a>,
    pub after: &'a Learner,
}

/// A comparison's name, error and tolerance.
type ComparedValue = (&'static str, f64, f64);

/// Stands for the comparisons of a step in which float32 may give anything.
const LOST_STEP: ComparedValue = ("", 0.0, f64::INFINITY);

impl StepCheck<'_> {
    pub fn check(&self, findings: &mut Verification, place: impl Fn() -> String) {
        let comparisons = match self.before.structure.is_gradient() {
            true => self.compare_gradient(findings),
            false => self.compare_passive_aggressive(findings),
        };
        let of_weights = self.name_of(Variable::WEIGHTS);
        if self.has_left_its_set() {
            findings.doubt("a rule with projected = false, whose weights leave their set", &place);
        }
        for (name, error, tolerance) in
            comparisons.into_iter().chain(self.compare_trades()).chain(self.compare_book())
        {
            if tolerance == f64::INFINITY {
                findings.doubt(
                    "a step in which a rule overflows float32, or divides by a rounding error",
                    &place,
                );
                continue;
            }
            findings.record(name, error.abs(), tolerance, &place);
            let size =
                || greatest(self.before.weights.view()).max(greatest(self.after.weights.view()));
            if [of_weights, "weights"].contains(&name)
                && error.abs() <= tolerance
                && error.abs() > NOTABLE_ERROR * size()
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
        let (found, RoundInput { x, y, .. }) = (&self.after.tally, self.input);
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
        // Whether a rule that is not projected keeps to its set is no matter of the engine's.
        if !structure.is_gradient() || structure.is_projected() {
            comparisons.extend(self.compare_with_set());
        }
        comparisons
    }

    fn has_left_its_set(&self) -> bool {
        let structure = self.before.structure;
        let is_own_duty = structure.is_gradient() && !structure.is_projected();
        is_own_duty
            && self.after.tally.diverged_in.is_none()
            && self.compare_with_set().iter().any(|(_, error, tolerance)| error.abs() > *tolerance)
    }

    fn compare_with_set(&self) -> Vec<ComparedValue> {
        let (weights, mut comparisons) = (self.after.weights.view(), Vec::new());
        if self.before.structure.set.sums_to_one() {
            comparisons.push((
                "sum of weights",
                weights.sum() - 1.0,
                tolerance::of_weight_sum(weights),
            ));
        }
        if let Some(excess) = self.excess_over_set() {
            comparisons.push(("bounds of the set", excess, tolerance::of_bound(weights.len())));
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
