//! This module has the options of a run, which the command line shares with the library.

use std::time::Duration;

use crate::engine::EngineOptions;

/// Options for [`Sweep::run_into`](crate::Sweep::run_into) and
/// [`Sweep::run_tables`](crate::Sweep::run_tables). The defaults are those of `regretta run`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RunOptions {
    /// Which engine to run on, and how to set it up.
    pub engine: EngineOptions,
    /// Replace whatever run the folder holds.
    pub force: bool,
    /// Go on from the folder's checkpoint, if it has one. With `force`, another run's checkpoint is
    /// replaced.
    pub resume: bool,
    /// How often to save the work so far; `None` for never.
    pub checkpoint_every: Option<Duration>,
    /// Compare a few learners with the float64 reference first, and the leading ones afterwards.
    pub check: bool,
    /// Draw the figures and the report page.
    pub report: bool,
    /// Leave the spec beside the results as `spec.toml`, with its defaults filled in.
    pub spec_file: bool,
}

impl RunOptions {
    pub(crate) const CHECKPOINT_SECONDS: f64 = 20.0;
}

impl Default for RunOptions {
    fn default() -> Self {
        let checkpoint_every = Some(Duration::from_secs_f64(Self::CHECKPOINT_SECONDS));
        Self {
            engine: EngineOptions::default(),
            force: false,
            resume: false,
            checkpoint_every,
            check: true,
            report: true,
            spec_file: false,
        }
    }
}
