//! Times all that `regretta run` does, from reading the spec to writing the page. `suite` calls it
//! for each output mode.

use std::fs;
use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::cases::BenchCase;
use crate::engine::{EngineInfo, EngineKind, EngineOptions};
use crate::error::{Error, Result};
use crate::job::RunOptions;
use crate::named::{Named, named_enum};
use crate::report::OutputFile;
use crate::spec::Spec;
use crate::sweep::Sweep;

/// The length of a whole run, in multiples of `patience`: long enough that opening a GPU does not
/// decide its rate.
const LENGTH_IN_PATIENCES: f64 = 24.0;
/// The fewest learners: more than are kept, so that a run with `keep` leaves rows out.
const FEWEST_LEARNERS: u32 = 1 << 10;
const MOST_LEARNERS: u32 = 1 << 29;
/// The most rows to write. At about 150 bytes a row, `results.csv` stays under a gigabyte.
const MOST_ROWS: u32 = 1 << 22;

named_enum! {
    /// What a run writes of its results.
    pub enum OutputMode {
        Keep = "keep",
        Parquet = "parquet",
        Csv = "csv",
    }
}

impl OutputMode {
    /// This mode as a `--set` override, which replaces the whole of a spec's own `[output]`.
    pub fn as_override(self) -> String {
        match self {
            Self::Keep => "output={ keep = 1000 }".into(),
            format => format!("output={{ format = '{format}' }}"),
        }
    }

    /// The standard job at the size for a whole run on an engine that does `steps_per_second`.
    pub fn standard_case(self, steps_per_second: f64, patience: Duration) -> BenchCase {
        let steps = steps_per_second * patience.as_secs_f64() * LENGTH_IN_PATIENCES;
        let most = if self == Self::Keep { MOST_LEARNERS } else { MOST_ROWS };
        let learners = ((steps / f64::from(BenchCase::ROUNDS)) as u32).clamp(FEWEST_LEARNERS, most);
        BenchCase::standard(learners.next_multiple_of(FEWEST_LEARNERS))
    }
}

/// A row of `runs.csv`.
#[derive(Serialize)]
pub struct WholeRunTiming {
    pub output: OutputMode,
    pub features: usize,
    pub learners: u64,
    pub rounds: u32,
    pub engine: EngineKind,
    pub device: String,
    pub software: bool,
    pub lanes: u32,
    pub bytes: u64,
    pub kernel_seconds: Option<f64>,
    /// The time from the first batch to the last row, without the set-up before or the page after.
    pub sweep_seconds: f64,
    pub seconds: f64,
    pub steps_per_second: f64,
    /// The whole run's rate as a share of its kernels' rate.
    pub kernel_share: Option<f64>,
}

/// The part of `run.json` that is of use here.
#[derive(Deserialize)]
struct TimedManifest {
    #[serde(flatten)]
    description: EngineInfo,
    timings: ManifestTimings,
}

#[derive(Deserialize)]
struct ManifestTimings {
    sweep_seconds: f64,
    kernel_seconds: Option<f64>,
}

impl WholeRunTiming {
    /// Times one run, with the defaults of `regretta run`, into `folder`, which it then removes.
    pub fn time(
        output: OutputMode,
        read_spec: impl FnOnce() -> Result<Spec>,
        engine: EngineOptions,
        folder: &Path,
        stop: &AtomicBool,
    ) -> Result<Self> {
        let started = Instant::now();
        let run = || {
            let sweep = Sweep::new(read_spec()?)?;
            sweep.run_into(folder, &RunOptions { engine, ..RunOptions::default() }, stop)?;
            Self::read(output, &sweep, folder, started.elapsed().as_secs_f64())
        };
        let (run, removed) = (run(), fs::remove_dir_all(folder));
        run.and_then(|run| removed.map(|()| run).map_err(|cause| Error::unwritable(folder, cause)))
    }

    fn read(output: OutputMode, sweep: &Sweep, folder: &Path, seconds: f64) -> Result<Self> {
        let path = folder.join(OutputFile::Manifest.name());
        let text = fs::read(&path).map_err(|cause| Error::unreadable(&path, cause))?;
        let TimedManifest { description, timings } =
            serde_json::from_slice(&text).map_err(|cause| Error::unreadable(&path, cause))?;
        let entries = fs::read_dir(folder).map_err(|cause| Error::unreadable(folder, cause))?;
        let files = entries.filter_map(|entry| entry.ok()?.metadata().ok());
        Ok(Self {
            output,
            features: sweep.source.features(),
            learners: sweep.spec.learners(),
            rounds: sweep.rounds,
            engine: description.engine,
            device: description.device,
            software: description.software,
            lanes: description.lanes,
            bytes: files.filter(fs::Metadata::is_file).map(|file| file.len()).sum(),
            kernel_seconds: timings.kernel_seconds,
            sweep_seconds: timings.sweep_seconds,
            seconds,
            steps_per_second: sweep.steps() as f64 / seconds,
            kernel_share: timings.kernel_seconds.map(|kernel| kernel / seconds),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_run_with_keep_grows_past_a_gigabyte_of_rows() {
        let learners =
            |form: OutputMode, rate| form.standard_case(rate, Duration::from_millis(500)).learners;
        assert_eq!(learners(OutputMode::Keep, 5e9) / 1_000_000, 300);
        assert_eq!(
            [OutputMode::Csv, OutputMode::Parquet].map(|form| learners(form, 5e9)),
            [MOST_ROWS; 2]
        );
        assert_eq!(learners(OutputMode::Csv, 1e6), learners(OutputMode::Keep, 1e6));
        assert!(OutputMode::Keep.standard_case(1e15, Duration::MAX).spec(&[]).is_ok());
    }
}
