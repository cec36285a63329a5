//! Does the work of `regretta verify`, for `cli::verify` and the Python package: it opens an engine,
//! checks it against the float64 reference, and words what that showed.

use std::fmt;

use crate::engine::{EngineKind, EngineOptions};
use crate::error::{Error, Result};
use crate::report::terminal;
use crate::sweep::{DriveOptions, Monitor, Sweep};
use crate::verify::{self, Verification};

/// What [`Sweep::verify_engine`] found. It displays as the text that `regretta verify` prints.
#[derive(Debug)]
#[non_exhaustive]
pub struct VerifiedEngine {
    /// The engine and its device, in words.
    pub engine: String,
    /// How the engine's numbers compare with the reference's.
    pub verification: Verification,
    /// The sweep's size, in words.
    size: String,
}

impl Sweep {
    /// Opens an engine and calls [`Self::verify`]. The `monitor` gets the progress and the warnings.
    ///
    /// # Errors
    ///
    /// [`Error::Input`] if nothing would run in float32, and otherwise as [`Self::verify`].
    pub fn verify_engine(
        &self,
        options: EngineOptions,
        monitor: &dyn Monitor,
    ) -> Result<VerifiedEngine> {
        if options.kind == EngineKind::Reference {
            return Err(Error::Input(
                "the reference is what verify checks against; choose --engine gpu or cpu".into(),
            ));
        }
        if self.spec.settings.grids().iter().all(|grid| self.spec.runs_on_host(grid.structure)) {
            return Err(Error::Input(
                "these learners all run in float64, so there is nothing to verify".into(),
            ));
        }
        let engine = self.engine(options)?;
        monitor.warn(engine.warnings());
        monitor.begin(self.steps());
        let (progress, stop) = (&|steps| monitor.advance(steps), monitor.stop_flag());
        let watched = DriveOptions { progress, stop, ..DriveOptions::default() };
        let verification = verify::thoroughly_with(self, &*engine.backend, watched)?;
        monitor.warn(&verification.warnings());
        let engine = engine.backend.describe(self.source.features()).to_string();
        Ok(VerifiedEngine { engine, verification, size: terminal::size(self) })
    }
}

impl fmt::Display for VerifiedEngine {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { engine, verification, size } = self;
        let Verification { learners, chaotic, doubts, .. } = verification;
        write!(
            formatter,
            "Engine: {engine}\nSweep:  {size}\n\
             Sample: {learners} (too chaotic to compare as whole runs: {chaotic})\n\n{}",
            terminal::verification(verification)
        )?;
        formatter.write_str(match (verification.holds(), doubts.is_empty()) {
            (false, _) => "",
            (true, true) => "\n\nThe engine matches the float64 reference.",
            (true, false) => "\n\nNo mismatch was found, but the check could not judge everything.",
        })
    }
}
