//! Converts the arguments that Python passes into the library's types.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use numpy::ndarray::{Array1, Array2};
use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use regretta::{EngineKind, EngineOptions, Error, RunOptions, Spec, Sweep, Table, TrackOptions};

/// A spec, as JSON text or as a `pathlib.Path`.
#[derive(FromPyObject)]
pub enum SpecArgument {
    Json(String),
    File(PathBuf),
}

impl SpecArgument {
    pub fn read(&self) -> regretta::Result<Spec> {
        match self {
            Self::Json(text) => Spec::from_json(text),
            Self::File(path) => Spec::load(path, &[]),
        }
    }

    /// Joins the spec to the `table`, or else to the data that it names.
    pub fn with_data(&self, table: Option<TableArgument>) -> regretta::Result<Sweep> {
        let spec = self.read()?;
        match table {
            None => Sweep::new(spec),
            Some(TableArgument { targets: None, .. }) if spec.has_target() => Err(Error::Input(
                "data and target are given together, unless the task is \"portfolio\"".into(),
            )),
            Some(table) => Sweep::with_table(spec, table.into_table()?),
        }
    }
}

/// A `regretta._data.Rounds`. The arrays are copied, as other threads may write to them during a run.
#[derive(FromPyObject)]
pub struct TableArgument {
    #[pyo3(from_py_with = copy_rows)]
    features: Array2<f64>,
    #[pyo3(from_py_with = copy_column)]
    targets: Option<Array1<f64>>,
    names: Option<Vec<String>>,
    dates: Option<Vec<String>>,
}

fn copy_rows(rows: &Bound<PyAny>) -> PyResult<Array2<f64>> {
    Ok(rows.extract::<PyReadonlyArray2<f64>>()?.as_array().as_standard_layout().into_owned())
}

fn copy_column(column: &Bound<PyAny>) -> PyResult<Option<Array1<f64>>> {
    let column: Option<PyReadonlyArray1<f64>> = column.extract()?;
    Ok(column.map(|column| column.as_array().as_standard_layout().into_owned()))
}

impl TableArgument {
    fn into_table(self) -> regretta::Result<Table> {
        let targets = self.targets.unwrap_or_else(|| Array1::zeros(self.features.nrows()));
        let mut table = Table::new(self.features, targets)?;
        if let Some(names) = self.names {
            table = table.with_names(names)?;
        }
        match self.dates {
            Some(dates) => table.with_dates(dates),
            None => Ok(table),
        }
    }
}

/// The data of `track`: a `[data]` section in JSON, or returns.
#[derive(FromPyObject)]
pub enum TrackData {
    Files(String),
    Returns(TableArgument),
}

impl TrackData {
    pub fn sweep(self, options: &TrackOptions) -> regretta::Result<Sweep> {
        match self {
            Self::Files(section) => options.sweep_of_files(&section),
            Self::Returns(table) => options.sweep_of_table(table.into_table()?),
        }
    }
}

/// A `regretta._options.Engine`.
pub struct EngineArguments(pub EngineOptions);

impl FromPyObject<'_, '_> for EngineArguments {
    type Error = PyErr;

    fn extract(engine: Borrowed<PyAny>) -> PyResult<Self> {
        let kinds = [EngineKind::Auto, EngineKind::Gpu, EngineKind::Cpu, EngineKind::Reference];
        let name = engine.getattr("kind")?.to_string();
        let kind = (kinds.into_iter().find(|kind| kind.to_string() == name))
            .ok_or_else(|| PyValueError::new_err("engine must be auto, gpu, cpu or reference"))?;
        let mut options = EngineOptions::from(kind);
        options.threads = engine.getattr("threads")?.extract::<Option<NonZeroUsize>>()?;
        options.device = engine.getattr("device")?.extract()?;
        Ok(Self(options))
    }
}

/// A `regretta._options.RunOptions`.
pub struct RunArguments {
    pub run: RunOptions,
    pub out: Option<PathBuf>,
}

impl FromPyObject<'_, '_> for RunArguments {
    type Error = PyErr;

    fn extract(options: Borrowed<PyAny>) -> PyResult<Self> {
        let flag = |name| options.getattr(name)?.is_truthy();
        let mut run = RunOptions::default();
        run.engine = options.getattr("engine")?.extract::<EngineArguments>()?.0;
        (run.force, run.resume, run.check) = (flag("force")?, flag("resume")?, flag("check")?);
        Ok(Self { run, out: options.getattr("out")?.extract()? })
    }
}
