//! What a verification found.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::metrics::Outcome;

/// The worst case of one kind of comparison: that with the highest ratio of error to tolerance.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Check {
    /// What was compared.
    pub name: &'static str,
    /// How many times.
    pub comparisons: u64,
    /// The error in the worst case.
    pub error: f64,
    /// The tolerance in that case.
    pub tolerance: f64,
    /// Where that case is.
    pub worst_at: String,
}

impl Check {
    /// Whether every comparison was within its tolerance.
    pub fn holds(&self) -> bool {
        self.error <= self.tolerance
    }
}

/// How an engine's numbers compare with the float64 reference's.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Verification {
    /// The learners sampled.
    pub learners: usize,
    /// Those among them that amplify any rounding, and so were checked by single steps alone.
    pub chaotic: usize,
    /// What could not be judged, each with the first place where that was so. If there is any,
    /// checks that hold do not show that the numbers are right.
    pub doubts: BTreeMap<&'static str, String>,
    /// One for each kind of comparison.
    pub checks: Vec<Check>,
    /// How many of the checked steps took each branch. A branch at 0 went unchecked.
    pub branches: BTreeMap<&'static str, u64>,
}

impl Verification {
    /// Whether every check holds.
    pub fn holds(&self) -> bool {
        self.checks.iter().all(Check::holds)
    }

    pub(super) fn record(
        &mut self,
        name: &'static str,
        error: f64,
        tolerance: f64,
        place: impl FnOnce() -> String,
    ) {
        // An error that is no number must count as the worst.
        let error = if error.is_nan() { f64::INFINITY } else { error };
        let severity = |error: f64, tolerance: f64| error / tolerance.max(1e-300);
        let Some(check) = self.checks.iter_mut().find(|check| check.name == name) else {
            return self.checks.push(Check {
                name,
                comparisons: 1,
                error,
                tolerance,
                worst_at: place(),
            });
        };
        check.comparisons += 1;
        if severity(error, tolerance) > severity(check.error, check.tolerance) {
            (check.error, check.tolerance, check.worst_at) = (error, tolerance, place());
        }
    }

    pub(super) fn doubt(&mut self, cause: &'static str, place: impl FnOnce() -> String) {
        self.doubts.entry(cause).or_insert_with(place);
    }

    /// The doubts, as sentences.
    pub(crate) fn warnings(&self) -> Vec<String> {
        let warning = |(cause, place)| {
            format!(
                "the check could not judge {cause} ({place}); --engine reference runs in float64"
            )
        };
        self.doubts.iter().map(warning).collect()
    }

    pub(super) fn count_branch(&mut self, name: &'static str, is_taken: bool) {
        *self.branches.entry(name).or_default() += u64::from(is_taken);
    }

    /// The same learners, in another batch and with their rounds cut otherwise, must not differ.
    pub(super) fn record_replay(&mut self, stepped: &[Outcome], swept: &[Outcome]) {
        self.learners += stepped.len();
        for (position, outcome) in stepped.iter().enumerate() {
            let differs = swept.get(position) != Some(outcome);
            let place = || format!("setting {}, seed {}", outcome.setting, outcome.seed);
            self.record("replay, bit for bit", differs.into(), 0.0, place);
        }
    }
}
