//! Splits one file's text into rows, and makes errors that name a line of it. The other modules of
//! `csv_file` read the text through it.

use std::cell::Cell;
use std::fmt::Display;
use std::path::Path;

use csv::StringRecord;
use itertools::Itertools;

use super::CsvOptions;
use crate::data::dates::{self, RowTime};
use crate::error::{Error, Result};

pub struct CsvFile<'a> {
    pub path: &'a Path,
    pub text: &'a str,
    /// The byte at which the first table was found to end, if anything follows it.
    pub end: Cell<Option<u64>>,
}

/// A cell's text, and the byte at which its row starts.
pub type LocatedCell = (String, u64);

impl<'a> CsvFile<'a> {
    pub fn new(path: &'a Path, text: &'a str) -> Self {
        Self { path, text, end: Cell::new(None) }
    }

    pub fn read_dates(&self, days: &[LocatedCell], options: &CsvOptions) -> Result<Vec<RowTime>> {
        let cells = days.iter().map(|(cell, _)| cell.as_str()).collect_vec();
        dates::read(&cells, options.dates).map_err(|(at, cause)| self.fault_at(days[at].1, cause))
    }

    /// The rows that have something in them.
    pub fn records(&self, separator: u8) -> impl Iterator<Item = StringRecord> {
        records(self.text, separator)
    }

    pub fn fault(&self, record: &StringRecord, cause: impl Display) -> Error {
        self.fault_at(start(record), cause)
    }

    pub fn fault_at(&self, byte: u64, cause: impl Display) -> Error {
        Error::Input(format!("{}:{}: {cause}", self.path.display(), self.line_at(byte)))
    }

    pub fn line_at(&self, byte: u64) -> usize {
        // csv's own line is where its search began: before blank lines, and inside a CRLF.
        let searched = &self.text[byte as usize..];
        let before =
            &self.text[..self.text.len() - searched.trim_start_matches(['\r', '\n']).len()];
        1 + before.matches(['\r', '\n']).count() - before.matches("\r\n").count()
    }

    pub fn fault_in_file(&self, cause: impl Display) -> Error {
        Error::Input(format!("{}: {cause}", self.path.display()))
    }
}

pub fn start(record: &StringRecord) -> u64 {
    record.position().map_or(0, csv::Position::byte)
}

pub fn records(text: &str, separator: u8) -> impl Iterator<Item = StringRecord> {
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(separator).has_headers(false).flexible(true).trim(csv::Trim::All);
    let records = builder.from_reader(text.as_bytes()).into_records();
    let records = records.map(|record| record.expect("text in memory, cut at ASCII, is readable"));
    records.filter(|record| record.iter().any(|cell| !cell.is_empty()))
}
