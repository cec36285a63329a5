//! Holds all that a benchmark has found so far. `suite` adds to it, and `tables` and `page` show
//! it.

use super::plot::SpeedPlot;
use super::stopwatch::SweepTiming;
use super::whole_run::WholeRunTiming;
use crate::engine::EngineInfo;
use crate::verify::Verification;

#[derive(Default)]
pub struct BenchResults {
    pub engines: Vec<EngineInfo>,
    pub verified: Vec<VerifiedEngine>,
    pub timings: Vec<SweepTiming>,
    pub runs: Vec<WholeRunTiming>,
    pub plots: Vec<SpeedPlot>,
    /// Sentences that sum up the timings.
    pub conclusions: Vec<String>,
    /// The warnings, including one for each step that failed.
    pub warnings: Vec<String>,
    pub is_finished: bool,
}

/// An engine's thorough comparison with the float64 reference.
pub struct VerifiedEngine {
    pub description: EngineInfo,
    /// The learners in the sweep from which the sample was drawn.
    pub learners: u64,
    pub verification: Verification,
}
