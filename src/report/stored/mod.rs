//! Reads a finished run back from its folder. `publish` draws from what it reads, and `job` and
//! `folder` use it to recognise an earlier run.

mod frames;
mod parquet;
mod rows;
mod survey;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;

pub use self::frames::read_tables;
pub use self::rows::StoredRow;
use super::output::{FORMAT_VERSION, curve_name};
use super::shown::{ShownSetting, ShownSettings};
use super::{Frame, OutputFile};
use crate::data::text_file;
use crate::engine::EngineInfo;
use crate::error::{Error, Result};
use crate::learner::{Metric, PerMetric};
use crate::limits;
use crate::named::Named;
use crate::spec::{Spec, to_toml};
use crate::sweep::spread;
use crate::values::sorted_by_number;

const ALTERED: &str = "so it is not as regretta wrote it";

/// Why a table cannot be read.
type ReadError = Box<dyn std::error::Error>;

/// The parts of `run.json` that a report shows.
#[derive(Deserialize)]
pub struct StoredManifest {
    pub program_version: String,
    spec: toml::Table,
    pub data: StoredData,
    #[serde(flatten)]
    pub description: EngineInfo,
    pub timings: StoredTimings,
    /// The leading settings by each ranked metric.
    pub best: BTreeMap<String, Vec<u64>>,
    pub selected: Option<u64>,
    /// How many settings have rows, if `keep` left some out.
    pub kept: Option<u64>,
    #[serde(default)]
    pub advice: Vec<String>,
    pub warnings: Vec<String>,
    /// The names of the run's files, which the first release did not record.
    files: Option<Vec<String>>,
}

#[derive(Deserialize)]
pub struct StoredData {
    pub rounds: u32,
    pub sha256: String,
    pub summary: Option<String>,
    /// The dates of the curves' rounds, if they have any.
    #[serde(default)]
    pub dates: BTreeMap<u32, String>,
}

#[derive(Deserialize)]
pub struct StoredTimings {
    pub steps_per_second: f64,
}

/// A finished run's manifest and spec. Its tables are read on demand.
pub struct StoredRun {
    /// The run's folder, which is empty for a run in memory.
    pub folder: PathBuf,
    pub manifest: StoredManifest,
    pub spec: Spec,
    /// The small tables of a run that has just finished, which need no reading.
    frames: Vec<(OutputFile, Frame)>,
}

impl StoredRun {
    /// Opens the run in `folder`. `overrides` may change the spec's figures, and nothing else.
    pub fn open(folder: &Path, overrides: &[String]) -> Result<Self> {
        if let Some(other) =
            overrides.iter().find(|assignment| !assignment.trim_start().starts_with("figure"))
        {
            return Err(Error::Input(format!(
                "a finished run can change only its figures, not {other}"
            )));
        }
        Self::from_manifest(&folder.join(OutputFile::Manifest.name()), overrides)
    }

    /// The run that has just committed `manifest` to `folder`, and still holds some `frames`.
    pub(super) fn just_finished(
        folder: &Path,
        manifest: &serde_json::Value,
        frames: Vec<(OutputFile, Frame)>,
    ) -> Result<Self> {
        let path = folder.join(OutputFile::Manifest.name());
        Ok(Self { frames, ..Self::from_json(&path, manifest, &[])? })
    }

    pub fn from_manifest(path: &Path, overrides: &[String]) -> Result<Self> {
        let text = text_file::read(path, 4 * limits::SPEC_FILE_BYTES)?;
        let json = serde_json::from_str(&text).map_err(|cause| Error::unreadable(path, cause))?;
        Self::from_json(path, &json, overrides)
    }

    fn from_json(path: &Path, json: &serde_json::Value, overrides: &[String]) -> Result<Self> {
        if let Some(version) =
            json["format_version"].as_u64().filter(|&version| version > FORMAT_VERSION.into())
        {
            return Err(Error::unreadable(
                path,
                format!("its format is version {version}; a newer regretta wrote it"),
            ));
        }
        let manifest =
            StoredManifest::deserialize(json).map_err(|cause| Error::unreadable(path, cause))?;
        let spec = Spec::with_overrides(
            &format!("the spec in {}", path.display()),
            &to_toml(&manifest.spec),
            overrides,
            Path::new(""),
        )?;
        Ok(Self {
            folder: path.parent().unwrap_or(path).into(),
            manifest,
            spec,
            frames: Vec::new(),
        })
    }

    pub fn spec_text(&self) -> String {
        to_toml(&self.manifest.spec)
    }

    /// The files that the run wrote, apart from its page.
    pub fn files(&self) -> Vec<OutputFile> {
        let Some(names) = &self.manifest.files else {
            let newer = [OutputFile::Importance, OutputFile::Best, OutputFile::Survey];
            return OutputFile::all_of(&self.spec)
                .into_iter()
                .filter(|it| !newer.contains(it))
                .collect();
        };
        names.iter().filter_map(|name| OutputFile::from_name(name)).collect()
    }

    fn path_of(&self, file: OutputFile) -> PathBuf {
        self.folder.join(file.in_format(self.spec.output.format).name())
    }

    /// The table that has one row for each setting.
    fn totals(&self) -> OutputFile {
        if self.spec.seeds().len() > 1 { OutputFile::Summary } else { OutputFile::Results }
    }

    /// The chosen setting, or else the best by the first ranked metric.
    pub fn winner(&self) -> Option<u64> {
        let winner = match self.spec.select {
            Some(_) => self.manifest.selected?,
            None => *self.manifest.best.get(self.spec.aim().metric.name())?.first()?,
        };
        (winner < self.spec.settings.len()).then_some(winner)
    }

    /// The setting that a row of one of the run's tables is about.
    pub fn setting_of(&self, row: &StoredRow) -> Option<u64> {
        Some(row.number("setting")? as u64).filter(|&setting| setting < self.spec.settings.len())
    }

    /// The chosen setting's weights that are not 0, by name, the largest first.
    pub fn holdings(&self) -> Result<Vec<(String, f64)>> {
        let rows = self.table(OutputFile::Weights, u64::MAX)?;
        let own = rows.iter().filter(|row| self.setting_of(row) == self.winner());
        let weights = own.filter_map(|row| Some((row.text("asset").into(), row.number("weight")?)));
        Ok(sorted_by_number(weights.filter(|it| it.1 != 0.0), |it| -it.1.abs()).collect())
    }

    /// Reads the rows of one of a selection's tables: all of them, or `most` evenly spread.
    pub fn table(&self, output: OutputFile, most: u64) -> Result<Vec<StoredRow>> {
        if let Some((_, frame)) = self.frames.iter().find(|&&(table, _)| table == output) {
            let rows = spread(frame.rows() as u64, most);
            return Ok(rows.map(|at| StoredRow::of_columns(&frame.columns, at as usize)).collect());
        }
        let path = self.folder.join(output.name());
        let open =
            || csv::Reader::from_path(&path).map_err(|cause| Error::unreadable(&path, cause));
        let wanted: BTreeSet<u64> =
            spread(open()?.into_byte_records().count() as u64, most).collect();
        let rows = (0..).zip(open()?.into_deserialize()).filter(|(at, _)| wanted.contains(at));
        let parse = |(_, cells): (_, csv::Result<_>)| {
            StoredRow::new(cells.map_err(|cause| cause.to_string())?)
        };
        rows.map(parse).collect::<Result<_, _>>().map_err(|cause| Error::unreadable(&path, cause))
    }

    /// Reads the rows of `settings` alone, so that memory does not grow with the sweep's size. Only
    /// under `keep` or halving may some be missing.
    pub fn shown(&self, settings: &BTreeSet<u64>) -> Result<ShownSettings> {
        let spec = &self.spec;
        let path = |table| self.path_of(table);
        let read = |table, columns: &[&str]| rows::read(&path(table), settings, columns);
        let read_all = |table, columns: &[&str]| {
            let rows = read(table, columns)?;
            let missing = settings.iter().find(|setting| !rows.contains_key(setting));
            let Some(setting) = missing.filter(|_| !spec.leaves_out_rows()) else {
                return Ok(rows);
            };
            let cause = format!("it has no row that starts with setting {setting}, {ALTERED}");
            Err(Error::unreadable(&path(table), cause))
        };
        let metrics = spec.metrics();
        let columns = |name: fn(Metric) -> &'static str, other| {
            metrics.iter().map(|&metric| name(metric)).chain([other]).collect::<Vec<_>>()
        };
        let shown = |row: &StoredRow, name: fn(Metric) -> &'static str| {
            PerMetric::from_fn(|metric| {
                metrics.contains(&metric).then(|| row.reading(name(metric)))?
            })
        };

        let mut all =
            if spec.keep().is_some() { self.plotted()? } else { ShownSettings::default() };
        for (setting, rows) in read_all(self.totals(), &columns(Metric::name, "status"))? {
            let own = all.0.entry(setting).or_default();
            own.has_diverged = rows[0].text("status") == "diverged";
            own.metrics = shown(&rows[0], Metric::name);
        }
        let mut fill = |table: rows::BySetting, fill: &dyn Fn(&mut ShownSetting, &[StoredRow])| {
            for (setting, rows) in table {
                all.0.get_mut(&setting).into_iter().for_each(|own| fill(own, &rows));
            }
        };
        if spec.evaluate.curve_points.is_some() {
            let point =
                |row: &StoredRow| Some((row.number("round")? as u32, shown(row, curve_name)));
            fill(read_all(OutputFile::Curves, &columns(curve_name, "round"))?, &|own, rows| {
                own.curve = rows.iter().filter_map(point).collect()
            });
        }
        if spec.evaluate.takes_regret() {
            // A learner without a regret has no row here.
            fill(read(OutputFile::Regret, &["bound", "exponent", "verdict"])?, &|own, rows| {
                (own.exponent, own.bound) = (rows[0].reading("exponent"), rows[0].number("bound"));
                own.verdict = Named::from_name(rows[0].text("verdict"));
            });
        }
        if spec.compare.is_some() {
            // The baseline has no row here.
            fill(read(OutputFile::Comparison, &["difference", "verdict"])?, &|own, rows| {
                own.difference = rows[0].reading("difference");
                own.standing = Named::from_name(rows[0].text("verdict"));
            });
        }
        Ok(all)
    }

    fn plotted(&self) -> Result<ShownSettings> {
        let path = self.folder.join(OutputFile::Plotted.name());
        let bytes = fs::read(&path).map_err(|cause| Error::unreadable(&path, cause))?;
        serde_json::from_slice(&bytes).map_err(|cause| Error::unreadable(&path, cause))
    }
}
