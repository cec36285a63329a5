//! Converts the library's results and errors into Python's.

use std::collections::BTreeMap;

use numpy::IntoPyArray;
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{
    PyKeyboardInterrupt, PyMemoryError, PyOSError, PyRuntimeError, PyValueError,
};
use pyo3::prelude::*;
use regretta::{Check, Column, Error, Frame, VerifiedEngine};

pub type Columns<'py> = Vec<(String, Bound<'py, PyAny>)>;

/// Hands a frame's columns over to NumPy, without copying them.
pub fn columns(py: Python<'_>, frame: Frame) -> PyResult<Columns<'_>> {
    let convert = |(name, column)| {
        let cells = match column {
            Column::Counts(counts) => counts.into_pyarray(py).into_any(),
            Column::Numbers(numbers) => numbers.into_pyarray(py).into_any(),
            Column::Texts(texts, codes) => (texts, codes.into_pyarray(py)).into_bound_py_any(py)?,
        };
        Ok((name, cells))
    };
    frame.columns.into_iter().map(convert).collect()
}

/// A verification, which Python gets as a dict.
#[derive(IntoPyObject)]
pub struct Verified {
    holds: bool,
    engine: String,
    learners: usize,
    chaotic: usize,
    /// Each check's name, comparisons, error, tolerance and worst place.
    checks: Vec<(&'static str, u64, f64, f64, String)>,
    doubts: BTreeMap<&'static str, String>,
    text: String,
}

impl From<VerifiedEngine> for Verified {
    fn from(verified: VerifiedEngine) -> Self {
        let (text, VerifiedEngine { engine, verification, .. }) = (verified.to_string(), verified);
        let row = |it: Check| (it.name, it.comparisons, it.error, it.tolerance, it.worst_at);
        Self {
            holds: verification.holds(),
            engine,
            learners: verification.learners,
            chaotic: verification.chaotic,
            checks: verification.checks.into_iter().map(row).collect(),
            doubts: verification.doubts,
            text,
        }
    }
}

pub fn raise(error: Error) -> PyErr {
    let message = error.to_string();
    match error {
        Error::Input(_) => PyValueError::new_err(message),
        Error::Output { .. } => PyOSError::new_err(message),
        Error::Memory(_) => PyMemoryError::new_err(message),
        Error::Interrupted => PyKeyboardInterrupt::new_err(message),
        _ => PyRuntimeError::new_err(message),
    }
}
