//! This module has `Sweep::run_into`, by which Rust programs and the Python binding run a sweep
//! into a folder, and the options that it shares with the command line.

use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use super::Job;
use crate::engine::EngineOptions;
use crate::error::Result;
use crate::sweep::Sweep;

/// Options for [`Sweep::run_into`]. The defaults are those of `regretta run`.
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
        }
    }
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
    /// [`Error::Input`](crate::Error::Input) if the folder holds another run or a damaged
    /// checkpoint, [`Error::Interrupted`](crate::Error::Interrupted) after `stop`, and any other if
    /// the engine or the disk fails. After an interruption or a failure, the run can be resumed.
    pub fn run_into(
        &self,
        folder: &Path,
        options: &RunOptions,
        stop: &AtomicBool,
    ) -> Result<Vec<String>> {
        let job = Job {
            sweep: self,
            started: Instant::now(),
            out: folder,
            options,
            progress: &|_| {},
            warn: &|_| {},
            stop,
        };
        if job.is_finished()? {
            return Ok(Vec::new());
        }
        let finished = job.run(Default::default())?;
        Ok([finished.provenance.warnings, finished.warnings].concat())
    }
}
