//! All that a benchmark has found so far.

use super::plot::Plot;
use super::stopwatch::Measurement;
use super::whole_run::WholeRun;
use crate::engine::Description;
use crate::verify::Verification;

#[derive(Default)]
pub struct Findings {
    pub engines: Vec<Description>,
    pub verified: Vec<Verified>,
    pub timings: Vec<Measurement>,
    pub runs: Vec<WholeRun>,
    pub plots: Vec<Plot>,
    /// Sentences that sum up the timings.
    pub conclusions: Vec<String>,
    /// These include each step that failed.
    pub warnings: Vec<String>,
    pub is_finished: bool,
}

/// An engine's thorough comparison with the float64 reference.
pub struct Verified {
    pub description: Description,
    /// The learners in the sweep from which the sample was drawn.
    pub learners: u64,
    pub verification: Verification,
}
