//! This module has the calls by which Rust programs and the Python package make a whole run, as
//! `regretta run` does: into a folder, into memory, or both.

use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::time::Instant;

use super::{FinishedRun, RunOptions, with_job};
use crate::engine::{EngineKind, EngineOptions};
use crate::error::{Error, Result};
use crate::report::{Frame, Report, StoredRun, read_tables};
use crate::sweep::{Monitor, Shard, Sweep};

/// What [`Sweep::run_tables`] returns.
#[derive(Debug)]
#[non_exhaustive]
pub struct RunResults {
    /// The tables that `regretta run` writes, `results` first.
    pub tables: Vec<Frame>,
    /// The setting that `[select]` chose, or else the best by the first ranked metric. There is
    /// none if all diverged.
    pub winner: Option<u64>,
    /// The options that open the run's engine again, for [`Sweep::weights`].
    pub engine: EngineOptions,
    /// The report, if [`RunOptions::report`] asked for one.
    pub report: Option<Report>,
}

impl Sweep {
    /// Writes the files of `regretta run` into `folder`, and returns the warnings that the engine
    /// and the results give rise to. Setting `stop` from another thread ends it early.
    ///
    /// ```
    /// use std::sync::atomic::AtomicBool;
    ///
    /// use regretta::{Column, RunOptions, Spec, Sweep, read_tables};
    ///
    /// let spec = Spec::parse("data.rounds = 50\nlearner = [{ algorithm = ['pa', 'apas'] }]")?;
    /// let folder = tempfile::tempdir()?;
    /// Sweep::new(spec)?.run_into(folder.path(), &RunOptions::default(), &AtomicBool::new(false))?;
    ///
    /// let tables = read_tables(folder.path())?;
    /// assert_eq!(tables[0].name, "results");
    /// assert_eq!(tables[0].columns[0], ("setting".into(), Column::Counts(vec![0, 1])));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::Input`] if the folder holds another run or a damaged checkpoint,
    /// [`Error::Interrupted`] after `stop`, and any other if the engine or the disk fails. After an
    /// interruption or a failure, the run can be resumed.
    pub fn run_into(
        &self,
        folder: &Path,
        options: &RunOptions,
        stop: &AtomicBool,
    ) -> Result<Vec<String>> {
        with_job(self, Instant::now(), Some(folder), options, Shard::WHOLE, stop, |job| {
            if job.is_finished()? {
                return Ok(Vec::new());
            }
            let finished = job.run(Default::default())?;
            Ok([finished.provenance.warnings, finished.warnings].concat())
        })
    }

    /// Runs as [`Self::run_into`] does, and returns the tables. Without a `folder`, it touches no
    /// file. The `monitor` gets the progress and the warnings.
    ///
    /// ```
    /// use std::sync::atomic::AtomicBool;
    ///
    /// use regretta::{Column, RunOptions, Spec, Sweep};
    ///
    /// let spec = Spec::parse("data.rounds = 50\nlearner = [{ algorithm = ['pa', 'apas'] }]")?;
    /// let run = Sweep::new(spec)?.run_tables(None, &RunOptions::default(), &AtomicBool::new(false))?;
    /// assert_eq!(run.tables[0].columns[0], ("setting".into(), Column::Counts(vec![0, 1])));
    /// # Ok::<(), regretta::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`Self::run_into`], and [`Error::Input`] if the tables cannot fit in memory.
    pub fn run_tables(
        &self,
        folder: Option<&Path>,
        options: &RunOptions,
        monitor: &dyn Monitor,
    ) -> Result<RunResults> {
        if folder.is_none() && (options.force || options.resume) {
            return Err(Error::Input("force and resume need out, the run's folder".into()));
        }
        with_job(self, Instant::now(), folder, options, Shard::WHOLE, monitor, |mut job| {
            job.returns_tables = true;
            if let Some(folder) = folder
                && job.is_finished()?
            {
                return RunResults::read(folder, options);
            }
            let FinishedRun { tables, winner, report, provenance, warnings, .. } =
                job.run(Default::default())?;
            monitor.warn(&warnings);
            let engine = same_engine(&options.engine, provenance.description.engine);
            Ok(RunResults { tables, winner, engine, report })
        })
    }
}

impl RunResults {
    /// The results of a run that finished earlier.
    fn read(folder: &Path, options: &RunOptions) -> Result<Self> {
        let run = StoredRun::open(folder, &[])?;
        Ok(Self {
            tables: read_tables(folder)?,
            winner: run.winner(),
            engine: same_engine(&options.engine, run.manifest.description.engine),
            report: options.report.then(|| Report::read(run)).transpose()?,
        })
    }
}

/// The options that were `asked` for, with the `kind` of engine that ran in the place of `auto`.
fn same_engine(asked: &EngineOptions, kind: EngineKind) -> EngineOptions {
    match kind {
        EngineKind::Gpu => EngineOptions { kind, ..asked.clone() },
        _ => EngineOptions { threads: asked.threads, ..kind.into() },
    }
}
