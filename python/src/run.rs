//! A finished run, which `regretta.Results` keeps beside its tables.

use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;
use regretta::{EngineOptions, Report, RunResults, Sweep};

use crate::input::RunArguments;
use crate::output::{self, Columns, raise};
use crate::watch::watched;

pub type Tables<'py> = Vec<(&'static str, Columns<'py>)>;

#[pyclass(frozen, module = "regretta._native")]
pub struct Run {
    sweep: Sweep,
    /// The engine is opened again when it is needed, so that a result does not hold on to a GPU.
    engine: EngineOptions,
    report: Report,
    #[pyo3(get)]
    winner: Option<u64>,
}

impl Run {
    /// Runs the sweep that `load` makes.
    pub fn start<'py>(
        RunArguments { run: options, out }: RunArguments,
        watcher: &Bound<'py, PyAny>,
        load: impl FnOnce() -> regretta::Result<Sweep> + Send,
    ) -> PyResult<(Tables<'py>, Self)> {
        let (RunResults { tables, winner, engine, report, .. }, sweep) =
            watched(watcher, |monitor| {
                let sweep = load()?;
                monitor.warn(sweep.warnings());
                Ok((sweep.run_tables(out.as_deref(), &options, monitor)?, sweep))
            })?;
        let tables = tables.into_iter().map(|it| Ok((it.name, output::columns(watcher.py(), it)?)));
        let report = report.expect("the options ask for a report");
        Ok((tables.collect::<PyResult<_>>()?, Self { sweep, engine, report, winner }))
    }
}

#[pymethods]
impl Run {
    fn html(&self, py: Python) -> PyResult<String> {
        py.detach(|| self.report.html()).map_err(raise)
    }

    fn feature_names(&self) -> Vec<String> {
        self.sweep.feature_names()
    }

    fn spec_of(&self, setting: u64) -> PyResult<String> {
        self.sweep.spec_of(setting).map_err(raise)
    }

    fn weights<'py>(
        &self,
        setting: u64,
        seed: Option<u32>,
        watcher: &Bound<'py, PyAny>,
    ) -> PyResult<Option<Bound<'py, PyArray1<f64>>>> {
        let weights = watched(watcher, |monitor| {
            let engine = self.sweep.engine(self.engine.clone())?;
            self.sweep.weights(&engine, setting, seed, monitor.stop_flag())
        })?;
        Ok(weights.map(|weights| weights.into_pyarray(watcher.py())))
    }
}
