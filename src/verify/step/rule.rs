//! This module compares the variables of a rule for `StepCheck`, each under its own name, so that a
//! mismatch says where in the rule's text to look.

use std::collections::BTreeSet;
use std::sync::Mutex;

use itertools::izip;

use super::{ComparedValue, StepCheck};
use crate::learner::Vector;
use crate::rule::Variable;
use crate::verify::rule_error::{RuleErrors, rounding};
use crate::verify::tolerance::UNDERFLOW;

impl StepCheck<'_> {
    /// Compares the vectors and scalars that the rule declares.
    pub(super) fn compare_declared(&self, errors: &RuleErrors) -> Vec<ComparedValue> {
        let compare = |(variable, values, errors): (Variable, &[f64], &[f64])| {
            let found = match variable {
                Variable::Vector(at @ 1..) => self.after.vector(Vector::Declared(at - 1)).to_vec(),
                Variable::Scalar(at) => vec![self.after.scalars[at]],
                _ => return None,
            };
            Some(worst_entry(self.name_of(variable), &found, values, errors))
        };
        errors.results().filter_map(compare).collect()
    }

    /// The error in the state that an engine reports. It leaves out any carry.
    pub(super) fn error_of_state(&self, variable: Variable, value: f64) -> f64 {
        let is_state = matches!(variable, Variable::Vector(_) | Variable::Scalar(_));
        let is_subnormal = value != 0.0 && value.abs() < UNDERFLOW;
        f64::from(is_state && self.before.observers.is_compensated) * rounding(value)
            + f64::from(is_subnormal) * UNDERFLOW
    }

    /// Whether the engine's status differs from the `expected` one in a step where either is right.
    pub(super) fn is_status_open(
        &self,
        errors: Option<&RuleErrors>,
        expected: Option<u32>,
    ) -> bool {
        self.after.tally.diverged_in != expected
            && self.before.structure.watches_state()
            && self.before.tally.diverged_in.is_none()
            && errors.is_some_and(RuleErrors::is_status_open)
    }

    /// The name of a variable's check.
    pub(super) fn name_of(&self, variable: Variable) -> &'static str {
        // A check's name is static, and there are only as many as the rules' texts have names.
        static NAMES: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
        let Some(rule) = self.before.structure.own_rule else {
            return if variable == Variable::WEIGHTS { "weights" } else { "memory" };
        };
        let name = format!("{} of {}", rule.name_of(variable), rule.name);
        let mut names = NAMES.lock().expect("nothing panics with the lock");
        names.get(&*name).copied().unwrap_or_else(|| {
            let name = &*name.leak();
            names.insert(name);
            name
        })
    }
}

/// The entry whose error is the greatest share of its tolerance.
pub fn worst_entry<'a>(
    name: &'static str,
    found: impl IntoIterator<Item = &'a f64>,
    expected: impl IntoIterator<Item = &'a f64>,
    tolerances: impl IntoIterator<Item = &'a f64>,
) -> ComparedValue {
    let entries = izip!(found, expected, tolerances)
        .map(|(found, expected, tolerance)| (name, found - expected, tolerance + UNDERFLOW));
    let share = |(_, error, tolerance): &ComparedValue| (error / tolerance).abs();
    entries.max_by(|a, b| share(a).total_cmp(&share(b))).expect("a vector has an entry")
}
