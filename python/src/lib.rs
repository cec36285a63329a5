//! This is the native half of the Python package, whose modules in `regretta/` are its only callers.
//! They check and convert what the user gives, and `regretta/_native.pyi` has the types.

mod input;
mod output;
mod run;
mod watch;

use std::ffi::OsString;
use std::path::PathBuf;

use pyo3::prelude::*;
use regretta::{SearchBudget, TrackOptions};

use self::input::{EngineArguments, RunArguments, SpecArgument, TableArgument};
use self::output::Columns;
use self::run::Run;
use self::watch::watched;

/// The command's allocator, for the reason that its `main.rs` gives. It serves Rust alone.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Runs a sweep. Returns its tables, and what is needed to draw its report and find its weights.
#[pyfunction(name = "run")]
fn run_sweep<'py>(
    spec: SpecArgument,
    table: Option<TableArgument>,
    options: RunArguments,
    watcher: &Bound<'py, PyAny>,
) -> PyResult<(run::Tables<'py>, Run)> {
    Run::start(options, watcher, || spec.with_data(table))
}

/// Chooses an index tracker, on a table or on the files of a `[data]` section in JSON.
#[pyfunction]
fn track<'py>(
    data: input::TrackData,
    tracker: &str,
    mut options: RunArguments,
    watcher: &Bound<'py, PyAny>,
) -> PyResult<(run::Tables<'py>, Run)> {
    // As in the command, the spec is left for `regretta run`, which alone can resume.
    (options.run.spec_file, options.run.checkpoint_every) = (true, None);
    Run::start(options, watcher, || data.sweep(&TrackOptions::from_json(tracker)?))
}

/// The table of the worst cycles, the specs that replay them, and the findings in words.
type Falsified<'py> = (Columns<'py>, Vec<(u64, String)>, String);

#[pyfunction]
fn falsify<'py>(
    spec: SpecArgument,
    budget: (u32, u32, u32),
    engine: EngineArguments,
    out: Option<PathBuf>,
    force: bool,
    watcher: &Bound<'py, PyAny>,
) -> PyResult<Falsified<'py>> {
    let (cycles, rounds, seed) = budget;
    let found = watched(watcher, |monitor| {
        let budget = SearchBudget { cycles, rounds, seed };
        spec.read()?.falsify(budget, engine.0, out.as_deref(), force, monitor)
    })?;
    Ok((output::columns(watcher.py(), found.worst)?, found.replays, found.text))
}

/// Checks an engine against the reference. Returns the fields of `regretta.Verification`.
#[pyfunction]
fn verify<'py>(
    spec: SpecArgument,
    table: Option<TableArgument>,
    engine: EngineArguments,
    watcher: &Bound<'py, PyAny>,
) -> PyResult<output::Verified> {
    let verified = watched(watcher, |monitor| {
        let sweep = spec.with_data(table)?;
        monitor.warn(sweep.warnings());
        sweep.verify_engine(engine.0, monitor)
    });
    verified.map(Into::into)
}

#[pyfunction]
fn shipped_rules() -> Vec<(&'static str, &'static str)> {
    regretta::shipped_rules().collect()
}

/// Runs a command line, and returns its exit code. It takes over the process's signals, and may end it.
#[pyfunction]
fn execute(py: Python, words: Vec<OsString>) -> u8 {
    py.detach(|| regretta::cli::execute(&words))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    #[expect(non_upper_case_globals, reason = "Python gives it this name")]
    const __version__: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_export]
    use super::{Run, execute, falsify, run_sweep, shipped_rules, track, verify};
}
