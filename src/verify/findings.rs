//! This module holds the result of a verification. The checks record their comparisons in it, and
//! `report` prints it and stores it in the manifest.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::metrics::Outcome;

/// The worst case of one kind of comparison: the case with the highest ratio of error to tolerance.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Check {
    /// What was compared.
    pub name: &'static str,
    /// The number of comparisons of this kind.
    pub comparisons: u64,
    /// The error in the worst case.
    pub error: f64,
    /// The tolerance in the worst case.
    pub tolerance: f64,
    /// Where the worst case arose, such as its setting, seed and round.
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
    /// The number of learners sampled.
    pub learners: usize,
    /// The number of sampled learners that amplify any rounding, and so were checked by single
    /// steps alone.
    pub chaotic: usize,
    /// What could not be checked, each with the first place where that was so. Unless this map is
    /// empty, checks that hold do not show that the numbers are right.
    pub doubts: BTreeMap<&'static str, String>,
    /// The worst case of each kind of comparison.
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
        // A NaN error must count as the worst.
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

    /// Records whether the stepped learners equal the swept ones bit for bit. Neither the batch nor
    /// the way the rounds are split may change a result.
    pub(super) fn record_replay(&mut self, stepped: &[Outcome], swept: &[Outcome]) {
        self.learners += stepped.len();
        for (position, outcome) in stepped.iter().enumerate() {
            let differs = swept.get(position) != Some(outcome);
            let place = || format!("setting {}, seed {}", outcome.setting, outcome.seed);
            self.record("replay, bit for bit", differs.into(), 0.0, place);
        }
    }
}
