//! Picks a few settings' rows out of a stored table of any size, for `StoredRun`.

use std::collections::{BTreeSet, HashMap};
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::Path;

use super::frames::as_given;
use super::parquet::ParquetTable;
use super::{ALTERED, ReadError};
use crate::error::{Error, Result};
use crate::report::ShownValue;
use crate::report::tables::{Column, is_text};

pub type BySetting = HashMap<u64, Vec<StoredRow>>;

/// One row of a table, by column. Empty cells are left out.
#[derive(Default)]
pub struct StoredRow {
    numbers: HashMap<String, f64>,
    texts: HashMap<String, String>,
}

impl StoredRow {
    pub(super) fn new(cells: HashMap<String, String>) -> Result<Self, String> {
        let filled = cells.into_iter().filter(|(_, cell)| !cell.is_empty());
        let (texts, numbers): (HashMap<_, _>, HashMap<_, _>) =
            filled.partition(|(name, _)| is_text(name));
        let parse = |(name, cell): (String, String)| match cell.parse::<f64>() {
            Ok(number) if number.is_finite() => Ok((name, number)),
            _ => Err(format!("it has {cell:?} for {name}, which is no number")),
        };
        let texts = texts.into_iter().map(|(name, cell)| (name, as_given(&cell).into())).collect();
        Ok(Self { numbers: numbers.into_iter().map(parse).collect::<Result<_, _>>()?, texts })
    }

    pub(super) fn of_columns(columns: &[(String, Column)], row: usize) -> Self {
        let mut own = Self::default();
        for (name, column) in columns {
            match column {
                Column::Counts(counts) => own.numbers.extend([(name.clone(), counts[row] as f64)]),
                Column::Numbers(numbers) => own
                    .numbers
                    .extend(numbers[row].is_finite().then(|| (name.clone(), numbers[row]))),
                Column::Texts(texts, codes) => {
                    own.texts.extend([(name.clone(), texts[codes[row] as usize].clone())])
                }
            }
        }
        own
    }

    pub fn number(&self, column: &str) -> Option<f64> {
        self.numbers.get(column).copied()
    }

    pub fn text(&self, column: &str) -> &str {
        self.texts.get(column).map_or("", String::as_str)
    }

    pub fn reading(&self, name: &str) -> Option<ShownValue> {
        let part = |part| self.number(&format!("{name}_{part}"));
        let value = part("mean").or(self.number(name))?;
        Some(ShownValue { value, interval: part("low").zip(part("high")).map(Into::into) })
    }
}

/// Reads the rows of `settings`. The table must have each of `columns`, plain or with `_mean`.
pub fn read(path: &Path, settings: &BTreeSet<u64>, columns: &[&str]) -> Result<BySetting> {
    let read = if ParquetTable::is_at(path) { from_parquet } else { from_csv };
    let (header, rows) = read(path, settings).map_err(|cause| Error::unreadable(path, cause))?;
    let is_there =
        |column: &str| header.iter().any(|name| name.trim_end_matches("_mean") == column);
    if let Some(column) = ["setting"].iter().chain(columns).find(|column| !is_there(column)) {
        return Err(Error::unreadable(path, format!("it has no column {column}, {ALTERED}")));
    }
    let by_setting = |row: StoredRow| (row.number("setting").unwrap_or_default() as u64, row);
    Ok(itertools::Itertools::into_group_map(rows.into_iter().map(by_setting)))
}

fn from_parquet(
    path: &Path,
    settings: &BTreeSet<u64>,
) -> Result<(Vec<String>, Vec<StoredRow>), ReadError> {
    let (table, mut rows) = (ParquetTable::open(path)?, Vec::new());
    for group in 0..table.groups() {
        let first = table.read(group..group + 1, 1)?;
        let [(_, Column::Counts(own))] = &first[..] else { break };
        let wanted: Vec<usize> =
            (0..own.len()).filter(|&row| settings.contains(&(own[row] as u64))).collect();
        if !wanted.is_empty() {
            let columns = table.read(group..group + 1, usize::MAX)?;
            rows.extend(wanted.into_iter().map(|row| StoredRow::of_columns(&columns, row)));
        }
    }
    Ok((table.read(0..0, usize::MAX)?.into_iter().map(|(name, _)| name).collect(), rows))
}

fn from_csv(
    path: &Path,
    settings: &BTreeSet<u64>,
) -> Result<(Vec<String>, Vec<StoredRow>), ReadError> {
    let lines = wanted_lines(path, settings)?;
    let mut reader = csv::Reader::from_reader(&lines[..]);
    let header = reader.headers()?.iter().map(String::from).collect();
    let rows = reader.deserialize().map(|cells| Ok(StoredRow::new(cells?)?));
    Ok((header, rows.collect::<Result<_, ReadError>>()?))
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
