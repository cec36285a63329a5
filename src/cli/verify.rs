//! Implements `regretta verify`, which checks an engine against the float64 reference on a sample
//! of a sweep's learners. `cli::main` calls it.

use super::arguments::SweepArguments;
use super::console;
use crate::engine::EngineKind;
use crate::error::{Error, Result};
use crate::report::terminal;
use crate::verify;

pub fn run(arguments: &SweepArguments) -> Result<()> {
    let options = arguments.engine.options();
    if options.kind == EngineKind::Reference {
        return Err(Error::Input(
            "the reference is what verify checks against; choose --engine gpu or cpu".into(),
        ));
    }
    let sweep = arguments.sweep()?;
    if sweep.spec.settings.grids().iter().all(|grid| sweep.spec.runs_on_host(grid.structure)) {
        return Err(Error::Input(
            "these learners all run in float64, so there is nothing to verify".into(),
        ));
    }
    let engine = sweep.engine(options)?;
    console::warn(engine.warnings());
    let description = engine.backend.describe(sweep.source.features());

    let bar = console::progress_bar(sweep.steps());
    let verification = verify::thoroughly(&sweep, &*engine.backend, &|steps| bar.inc(steps))?;
    drop(bar);

    console::print(format_args!("Engine: {description}\nSweep:  {}", terminal::size(&sweep)));
    console::print(format_args!(
        "Sample: {} (too chaotic to compare as whole runs: {})\n",
        verification.learners, verification.chaotic
    ));
    console::print(terminal::verification(&verification));
    console::warn(&verification.warnings());
    if !verification.holds() {
        return Err(Error::Mismatch(
            "the engine does not match the float64 reference; if only whole runs differ, float32 may be \
             too coarse for these data, and --engine reference runs in float64".into()));
    }
    console::print(match verification.doubts.is_empty() {
        true => "\nThe engine matches the float64 reference.",
        false => "\nNo mismatch was found, but the check could not judge everything.",
    });
    Ok(())
}
