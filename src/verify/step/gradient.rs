//! This module checks a gradient learner's step for `StepCheck`. The reference steps from the
//! engine's prediction, which is checked separately, so both are on the same side of any kink.

use ndarray::{Array1, aview1};

use super::rule::worst_entry;
use super::{ComparedValue, LOST_STEP, StepCheck};
use crate::data::Eligible;
use crate::engine::numerics::NEGLIGIBLE_NORM;
use crate::engine::reference::{Learner, RoundInput, loss};
use crate::learner::{Loss, Set, Vector};
use crate::rule::{Input, Variable};
use crate::verify::Verification;
use crate::verify::rule_error::{RuleErrors, rounding};
use crate::verify::tolerance::{ROUNDING, Tolerances, UNDERFLOW, greatest, one_sided_accumulation};

impl StepCheck<'_> {
    pub(super) fn compare_gradient(&self, findings: &mut Verification) -> Vec<ComparedValue> {
        let (found, input @ RoundInput { round, x, y, .. }) = (&self.after.tally, self.input);
        let mut expected = self.before.clone();
        let is_scorable = expected.predict(input);
        let scores = expected.tally.clone();
        expected.tally.prediction = found.prediction;
        let is_zero_row = x.dot(&x) <= NEGLIGIBLE_NORM.into();
        let is_skipped = is_zero_row && expected.structure.skips_rows_of_zeros();
        let walk = (is_scorable && !is_skipped).then(|| expected.walk_update(input));
        let errors = walk
            .as_ref()
            .map(|it| RuleErrors::new(it, |input, value| self.error_of_input(input, value)));
        let is_sound = is_scorable
            && expected.descend(input)
            && expected.trade(self.before.portfolio(), input, Eligible::All);
        let diverged_in = self.before.tally.diverged_in.or((!is_sound).then_some(round + 1));
        if self.is_status_open(errors.as_ref(), diverged_in) {
            return vec![LOST_STEP];
        }
        let mut comparisons = vec![self.compare_status(diverged_in)];
        if diverged_in.is_some() {
            return comparisons;
        }

        let (structure, allowed) = (expected.structure, Tolerances::new(self.before, x, y));
        comparisons.extend(self.compare_scores(&scores, &allowed));
        if let Some(errors) = &errors {
            comparisons.extend(self.compare_state(&expected, errors, allowed.unit));
        } else {
            let still = Array1::zeros(x.len());
            comparisons.push(self.compare_vector(
                "weights",
                Vector::Weights,
                &expected,
                still.clone(),
            ));
            comparisons.extend(self.compare_average(&expected, still, allowed.unit));
        }
        if let (Some(found), Some(wanted), Some(before)) =
            (found.cost, expected.tally.cost, self.before.tally.cost)
        {
            let scored = self.before.vector(structure.predictor()).dot(&x);
            let penalty = wanted.total - before.total - loss::value(structure.loss, scored, y);
            let tolerance = allowed.own_loss(structure.loss, scored, y, wanted.total)
                + allowed.unit * penalty.abs();
            comparisons.push(("cost", found.total - wanted.total, tolerance));
            comparisons.push((
                "observed gradient",
                found.steepest - wanted.steepest,
                allowed.unit * wanted.steepest + UNDERFLOW.sqrt(),
            ));
        }
        if structure.loss.can_be_passive() {
            comparisons.push(("updates", (found.updates != expected.tally.updates).into(), 0.0));
            findings.count_branch("passive", expected.tally.updates == self.before.tally.updates);
        }
        findings.count_branch("row of zeros", is_zero_row);
        findings.count_branch("gradient step", expected.weights != self.before.weights);
        comparisons
    }

    /// The error in the engine's own value of something that an update reads.
    fn error_of_input(&self, variable: Variable, value: f64) -> f64 {
        match variable {
            Variable::Input(Input::Slope) if self.before.structure.loss == Loss::Logistic => {
                // An exponential errs by the rounding of its argument.
                ROUNDING * value.abs() * (1.0 + self.after.tally.prediction.abs())
                    + UNDERFLOW.sqrt()
            }
            Variable::Input(Input::Slope) if self.before.structure.loss == Loss::Squared => {
                rounding(value)
            }
            // A sum and a quotient.
            Variable::Input(Input::Slope) if self.before.structure.loss == Loss::LogWealth => {
                2.0 * rounding(value)
            }
            _ => self.error_of_state(variable, value),
        }
    }

    /// Compares everything that the rule's step changes.
    fn compare_state(
        &self,
        expected: &Learner,
        errors: &RuleErrors,
        unit: f64,
    ) -> Vec<ComparedValue> {
        let (Learner { structure, weights, .. }, mut results) = (self.before, errors.results());
        let (_, moved, of_moved) = results.next().expect("the weights are the first result");
        let (sizes, of_moved) = (weights.abs() + aview1(moved).abs(), aview1(of_moved));
        let evenly = |error: f64| Array1::from_elem(weights.len(), error);
        let of_weights = match structure.set {
            Set::L2Ball if structure.is_projected() => {
                evenly(of_moved.dot(&of_moved).sqrt() + unit * greatest(sizes.view()))
            }
            // The rounding of a sum may fall on a single weight.
            Set::Simplex | Set::Budget | Set::L1Ball if structure.is_projected() => {
                let own = unit * (sizes.sum() + expected.weights.abs().sum());
                evenly(of_moved.sum() + own * one_sided_accumulation(weights.len()))
            }
            _ => of_moved.to_owned(),
        };
        let name = self.name_of(Variable::WEIGHTS);
        let mut comparisons =
            vec![self.compare_vector(name, Vector::Weights, expected, of_weights.clone())];
        comparisons.extend(self.compare_declared(errors));
        comparisons.extend(self.compare_average(expected, of_weights, unit));
        comparisons
    }

    fn compare_average(
        &self,
        expected: &Learner,
        of_weights: Array1<f64>,
        unit: f64,
    ) -> Option<ComparedValue> {
        let Learner { structure, weights, average, .. } = self.before;
        structure.is_averaged.then(|| {
            let own = unit * ((average - weights).abs() + (&expected.weights - weights).abs());
            let tolerances = of_weights / f64::from(self.input.round + 1) + own;
            self.compare_vector("average", Vector::Average, expected, tolerances)
        })
    }

    fn compare_vector(
        &self,
        name: &'static str,
        vector: Vector,
        expected: &Learner,
        tolerances: Array1<f64>,
    ) -> ComparedValue {
        worst_entry(name, self.after.vector(vector), expected.vector(vector), &tolerances)
    }
}
