//! Reading a finished run back from its folder.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::description::is_text;
use super::folder::Output;
use super::manifest::FORMAT_VERSION;
use super::tables::curve_name;
use crate::engine::Description;
use crate::error::{Error, Result};
use crate::named::Named;
use crate::spec::{Quantity, Spec, to_toml};
use crate::sweep::spread;
use crate::{limits, text_file};

const ALTERED: &str = "so it is not as regretta wrote it";

/// The parts of `run.json` that a report shows.
#[derive(Deserialize)]
pub struct StoredManifest {
    pub program_version: String,
    spec: toml::Table,
    pub data: StoredData,
    #[serde(flatten)]
    pub description: Description,
    pub timings: StoredTimings,
    /// The leading settings by each ranked figure.
    pub best: BTreeMap<String, Vec<u64>>,
    pub selected: Option<u64>,
    pub warnings: Vec<String>,
}

#[derive(Deserialize)]
pub struct StoredData {
    pub rounds: u32,
    pub sha256: String,
    pub summary: Option<String>,
}

#[derive(Deserialize)]
pub struct StoredTimings {
    pub steps_per_second: f64,
}

pub struct StoredRun {
    pub folder: PathBuf,
    pub manifest: StoredManifest,
    pub spec: Spec,
}

impl StoredRun {
    /// `overrides` may change the spec's figures, and nothing else.
    pub fn open(folder: &Path, overrides: &[String]) -> Result<Self> {
        if let Some(other) =
            overrides.iter().find(|assignment| !assignment.trim_start().starts_with("figure"))
        {
            return Err(Error::Input(format!(
                "a finished run can change only its figures, not {other}"
            )));
        }
        let path = folder.join(Output::Manifest.name());
        let damaged = |cause: &dyn std::error::Error| Error::unreadable(&path, cause);
        let json: serde_json::Value =
            serde_json::from_str(&text_file::read(&path, 4 * limits::SPEC_FILE_BYTES)?)
                .map_err(|cause| damaged(&cause))?;
        if let Some(version) =
            json["format_version"].as_u64().filter(|&version| version > FORMAT_VERSION.into())
        {
            return Err(Error::unreadable(
                &path,
                format!("its format is version {version}; a newer regretta wrote it"),
            ));
        }
        let manifest = StoredManifest::deserialize(&json).map_err(|cause| damaged(&cause))?;
        let spec = Spec::with_overrides(
            &format!("the spec in {}", path.display()),
            &to_toml(&manifest.spec),
            overrides,
            Path::new(""),
        )?;
        Ok(Self { folder: folder.into(), manifest, spec })
    }

    pub fn spec_text(&self) -> String {
        to_toml(&self.manifest.spec)
    }

    /// The rows of a table that is not by setting; of a long one, `most` that are evenly spread.
    pub fn table(&self, output: Output, most: u64) -> Result<Vec<Row>> {
        let path = self.folder.join(output.name());
        let open =
            || csv::Reader::from_path(&path).map_err(|cause| Error::unreadable(&path, cause));
        let wanted: BTreeSet<u64> =
            spread(open()?.into_byte_records().count() as u64, most).collect();
        let rows = (0..).zip(open()?.into_deserialize()).filter(|(at, _)| wanted.contains(at));
        let parse =
            |(_, cells): (_, csv::Result<_>)| Row::new(cells.map_err(|cause| cause.to_string())?);
        rows.map(parse).collect::<Result<_, _>>().map_err(|cause| Error::unreadable(&path, cause))
    }

    /// Reads the rows of `settings` alone, so that memory does not follow the sweep's size.
    pub fn rows(&self, settings: &BTreeSet<u64>) -> Result<Rows> {
        let evaluate = &self.spec.evaluate;
        let read = |output: Output, columns: &[&str]| {
            read_rows(&self.folder.join(output.name()), settings, columns)
        };
        let read_all = |output: Output, columns: &[&str]| {
            let rows = read(output, columns)?;
            let Some(setting) = settings.iter().find(|setting| !rows.contains_key(setting)) else {
                return Ok(rows);
            };
            let cause = format!("it has no row that starts with setting {setting}, {ALTERED}");
            Err(Error::unreadable(&self.folder.join(output.name()), cause))
        };
        let totals = if self.spec.seeds().len() > 1 { Output::Summary } else { Output::Results };
        let figures = self.spec.figures();
        let names: Vec<&str> =
            figures.iter().map(|figure| figure.name()).chain(["status"]).collect();
        let curve_names: Vec<&str> = figures.into_iter().map(curve_name).chain(["round"]).collect();
        let mut rows = Rows { totals: read_all(totals, &names)?, ..Rows::default() };
        if evaluate.curve_points.is_some() {
            rows.curves = read_all(Output::Curves, &curve_names)?;
        }
        if evaluate.takes_regret() {
            // A learner without a regret has no row here.
            rows.regrets = read(Output::Regret, &["bound", "exponent", "verdict"])?;
        }
        if self.spec.compare.is_some() {
            // The baseline has no row here.
            rows.differences = read(Output::Comparison, &["difference", "verdict"])?;
        }
        Ok(rows)
    }
}

/// A value, with its 95% interval if it has one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reading {
    pub value: f64,
    pub interval: Option<[f64; 2]>,
}

/// One row of a table, by column. Empty cells are left out.
pub struct Row {
    numbers: HashMap<String, f64>,
    texts: HashMap<String, String>,
}

impl Row {
    fn new(cells: HashMap<String, String>) -> Result<Self, String> {
        let filled = cells.into_iter().filter(|(_, cell)| !cell.is_empty());
        let (texts, numbers): (HashMap<_, _>, HashMap<_, _>) =
            filled.partition(|(name, _)| is_text(name));
        let parse = |(name, cell): (String, String)| match cell.parse::<f64>() {
            Ok(number) if number.is_finite() => Ok((name, number)),
            _ => Err(format!("it has {cell:?} for {name}, which is no number")),
        };
        Ok(Self { numbers: numbers.into_iter().map(parse).collect::<Result<_, _>>()?, texts })
    }

    pub fn number(&self, column: &str) -> Option<f64> {
        self.numbers.get(column).copied()
    }

    pub fn text(&self, column: &str) -> &str {
        self.texts.get(column).map_or("", String::as_str)
    }

    pub fn reading(&self, name: &str) -> Option<Reading> {
        let part = |part| self.number(&format!("{name}_{part}"));
        let value = part("mean").or(self.number(name))?;
        Some(Reading { value, interval: part("low").zip(part("high")).map(Into::into) })
    }
}

/// Some settings' rows in each table.
#[derive(Default)]
pub struct Rows {
    totals: HashMap<u64, Vec<Row>>,
    curves: HashMap<u64, Vec<Row>>,
    regrets: HashMap<u64, Vec<Row>>,
    differences: HashMap<u64, Vec<Row>>,
}

impl Rows {
    pub fn has_diverged(&self, setting: u64) -> bool {
        self.totals.get(&setting).is_some_and(|rows| rows[0].text("status") == "diverged")
    }

    pub fn reading(&self, setting: u64, quantity: Quantity) -> Option<Reading> {
        let table = match quantity {
            Quantity::Figure(_) => &self.totals,
            Quantity::Exponent => &self.regrets,
            Quantity::Difference => &self.differences,
        };
        table.get(&setting)?[0].reading(quantity.name())
    }

    pub fn regret(&self, setting: u64) -> Option<&Row> {
        self.regrets.get(&setting)?.first()
    }

    pub fn difference(&self, setting: u64) -> Option<&Row> {
        self.differences.get(&setting)?.first()
    }

    pub fn curve(&self, setting: u64) -> &[Row] {
        self.curves.get(&setting).map_or(&[], Vec::as_slice)
    }
}

/// Each of `columns` must be there, as it is or as a mean.
fn read_rows(
    path: &Path,
    settings: &BTreeSet<u64>,
    columns: &[&str],
) -> Result<HashMap<u64, Vec<Row>>> {
    let lines = wanted_lines(path, settings).map_err(|cause| Error::unreadable(path, cause))?;
    let mut rows: HashMap<u64, Vec<Row>> = HashMap::new();
    let mut reader = csv::Reader::from_reader(&lines[..]);
    let header = reader.headers().map_err(|cause| Error::unreadable(path, cause))?;
    let is_there =
        |column: &str| header.iter().any(|name| name.trim_end_matches("_mean") == column);
    if let Some(column) = ["setting"].iter().chain(columns).find(|column| !is_there(column)) {
        return Err(Error::unreadable(path, format!("it has no column {column}, {ALTERED}")));
    }
    for cells in reader.deserialize() {
        let row = Row::new(cells.map_err(|cause| Error::unreadable(path, cause))?)
            .map_err(|cause| Error::unreadable(path, cause))?;
        rows.entry(row.number("setting").unwrap_or_default() as u64).or_default().push(row);
    }
    Ok(rows)
}

/// The header, and the rows of `settings`. A name cannot hold a line break, so a line is a row,
/// and the millions that are not wanted need no parsing.
fn wanted_lines(path: &Path, settings: &BTreeSet<u64>) -> io::Result<Vec<u8>> {
    let mut file = BufReader::with_capacity(1 << 18, File::open(path)?);
    let (mut wanted, mut line) = (Vec::new(), Vec::new());
    file.read_until(b'\n', &mut wanted)?;
    while file.read_until(b'\n', &mut line)? > 0 {
        let first_cell =
            line.split(|&byte| byte == b',').next().and_then(|cell| str::from_utf8(cell).ok());
        if first_cell
            .and_then(|cell| cell.parse().ok())
            .is_some_and(|setting| settings.contains(&setting))
        {
            wanted.extend(&line);
        }
        line.clear();
    }
    Ok(wanted)
}
