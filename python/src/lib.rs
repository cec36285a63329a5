//! This is the native half of the Python package: it runs a sweep and returns its tables as NumPy
//! arrays. `regretta/__init__.py` is its only caller.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use numpy::{IntoPyArray, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{
    PyKeyboardInterrupt, PyMemoryError, PyOSError, PyRuntimeError, PyValueError,
};
use pyo3::prelude::*;
use regretta::{Column, EngineKind, Error, RunOptions, Spec, Sweep, Table, read_tables};

/// How often to look for a signal.
const POLL: Duration = Duration::from_millis(50);

type Texts = Option<Vec<String>>;
/// Features, targets, names and dates.
type Arrays<'py> = (PyReadonlyArray2<'py, f64>, PyReadonlyArray1<'py, f64>, Texts, Texts);
type Frame<'py> = (&'static str, Vec<(String, Bound<'py, PyAny>)>);

/// Runs a sweep into `folder`, and returns its tables and warnings. `engine` is (kind, threads,
/// device), and `keeping` is (whether the folder is kept, force, resume).
#[pyfunction]
fn run<'py>(
    py: Python<'py>,
    spec_json: Option<String>,
    spec_path: Option<PathBuf>,
    table: Option<Arrays<'py>>,
    engine: (String, Option<usize>, Option<String>),
    folder: PathBuf,
    keeping: (bool, bool, bool),
) -> PyResult<(Vec<Frame<'py>>, Vec<String>)> {
    let (table, options) =
        (table.map(to_table).transpose().map_err(raise)?, options(engine, keeping)?);
    let (frames, warnings) = interruptibly(py, |stop| {
        let spec = match spec_path {
            Some(path) => Spec::load(path, &[])?,
            None => Spec::from_json(&spec_json.unwrap_or_default())?,
        };
        let sweep = match table {
            Some(table) => Sweep::with_table(spec, table)?,
            None => Sweep::new(spec)?,
        };
        let later = sweep.run_into(&folder, &options, stop)?;
        Ok((read_tables(&folder)?, [sweep.warnings(), &later].concat()))
    })?;

    let column = |(name, column)| {
        let cells = match column {
            Column::Counts(counts) => counts.into_pyarray(py).into_any(),
            Column::Numbers(numbers) => numbers.into_pyarray(py).into_any(),
            Column::Texts(texts, codes) => (texts, codes.into_pyarray(py)).into_bound_py_any(py)?,
        };
        Ok((name, cells))
    };
    let frame = |frame: regretta::Frame| {
        Ok((frame.name, frame.columns.into_iter().map(column).collect::<PyResult<_>>()?))
    };
    Ok((frames.into_iter().map(frame).collect::<PyResult<_>>()?, warnings))
}

/// Copies the arrays into a table, as other threads may write to them while the sweep runs.
fn to_table((features, targets, names, dates): Arrays) -> regretta::Result<Table> {
    let mut table = Table::new(
        features.as_array().as_standard_layout().into_owned(),
        targets.as_array().to_owned(),
    )?;
    if let Some(names) = names {
        table = table.with_names(names)?;
    }
    match dates {
        Some(dates) => table.with_dates(dates),
        None => Ok(table),
    }
}

fn options(
    (kind, threads, device): (String, Option<usize>, Option<String>),
    (is_kept, force, resume): (bool, bool, bool),
) -> PyResult<RunOptions> {
    let kinds = [EngineKind::Auto, EngineKind::Gpu, EngineKind::Cpu, EngineKind::Reference];
    let mut options = RunOptions::default();
    options.engine.kind = (kinds.into_iter().find(|known| known.to_string() == kind))
        .ok_or_else(|| PyValueError::new_err("engine must be auto, gpu, cpu or reference"))?;
    let positive = |threads| {
        NonZeroUsize::new(threads)
            .ok_or_else(|| PyValueError::new_err("threads must be at least 1"))
    };
    (options.engine.threads, options.engine.device) = (threads.map(positive).transpose()?, device);
    (options.force, options.resume, options.report) = (force, resume, is_kept);
    options.checkpoint_every = options.checkpoint_every.filter(|_| is_kept);
    Ok(options)
}

/// Does `work` on another thread, without the GIL. The calling thread waits, and sets the stop flag
/// of `work` on a signal such as Ctrl-C.
fn interruptibly<T: Send>(
    py: Python,
    work: impl FnOnce(&AtomicBool) -> regretta::Result<T> + Send,
) -> PyResult<T> {
    let (stop, is_done, caller) =
        (AtomicBool::new(false), AtomicBool::new(false), thread::current());
    thread::scope(|scope| {
        let worker = scope.spawn(|| {
            let outcome = work(&stop);
            is_done.store(true, Ordering::Relaxed);
            caller.unpark();
            outcome
        });
        let mut signal = Ok(());
        while signal.is_ok() && !is_done.load(Ordering::Relaxed) && !worker.is_finished() {
            py.detach(|| thread::park_timeout(POLL));
            signal = py.check_signals();
        }
        stop.store(true, Ordering::Relaxed);
        let outcome =
            py.detach(|| worker.join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        signal.and(outcome.map_err(raise))
    })
}

fn raise(error: Error) -> PyErr {
    let message = error.to_string();
    match error {
        Error::Input(_) => PyValueError::new_err(message),
        Error::Output { .. } => PyOSError::new_err(message),
        Error::Memory(_) => PyMemoryError::new_err(message),
        Error::Interrupted => PyKeyboardInterrupt::new_err(message),
        _ => PyRuntimeError::new_err(message),
    }
}

#[pymodule]
fn _native(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(run, module)?)
}
