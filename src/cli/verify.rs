//! Implements `regretta verify`, which checks an engine against the float64 reference on a sample
//! of a sweep's learners. `cli::main` calls it.

use super::arguments::SweepArguments;
use super::console;
use super::monitor::TerminalMonitor;
use crate::error::{Error, Result};

pub fn run(arguments: &SweepArguments) -> Result<()> {
    let sweep = arguments.sweep()?;
    let verified = sweep.verify_engine(arguments.engine.options(), &TerminalMonitor::new())?;
    console::print(&verified);
    if !verified.verification.holds() {
        return Err(Error::Mismatch(
            "the engine does not match the float64 reference; if only whole runs differ, float32 may be \
             too coarse for these data, and --engine reference runs in float64".into()));
    }
    Ok(())
}
