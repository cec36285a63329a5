//! One file's text, read into a panel.

use std::cell::Cell;
use std::fmt::Display;
use std::path::Path;

use csv::StringRecord;
use itertools::Itertools;

use super::cells::CellReader;
use super::dates::{self, Moment};
use super::header::{is_note, starts_afresh};
use super::layout::{Layout, Role, Shape};
use super::panel::Panel;
use super::{Decimal, Options};
use crate::data::Labels;
use crate::error::{Error, Result};
use crate::limits;

pub struct File<'a> {
    pub path: &'a Path,
    text: &'a str,
    /// The byte at which the first table was found to end, if anything follows it.
    end: Cell<Option<u64>>,
}

/// A cell's text, and the byte at which its row starts.
pub type Placed = (String, u64);

impl<'a> File<'a> {
    pub fn new(path: &'a Path, text: &'a str) -> Self {
        Self { path, text, end: Cell::new(None) }
    }

    pub fn read(
        &self,
        options: &Options,
        role: Role,
        labels: Option<&mut Labels>,
    ) -> Result<Panel> {
        let mut layout = Layout::find(self, options, role)?;
        let mut left_out = std::mem::take(&mut layout.unused);
        let numeric = match &mut layout.shape {
            Shape::Long { value, target, .. } => [*value].into_iter().chain(*target).collect_vec(),
            Shape::Wide(columns) => {
                let is_unwanted = |(_, name): &mut (usize, String)| {
                    !options.wants(name) || (role == Role::Target && !options.is_target(name))
                };
                left_out.extend(columns.extract_if(.., is_unwanted).map(|(_, name)| name));
                limits::check_cells(self.count_lines().saturating_sub(1), columns.len())
                    .map_err(|cause| self.fault_in_file(cause))?;
                columns.iter().map(|&(at, _)| at).collect()
            }
        };
        let reader = CellReader::new(
            options,
            options.decimal.map_or_else(|| self.find_decimal(&layout, &numeric), Ok)?,
        );
        if self.rows(&layout).next().is_none() {
            return Err(self.fault_in_file("it has a header and no rows"));
        }
        let mut panel = match layout.shape {
            Shape::Wide(ref columns) => self.read_wide(&layout, columns, role, &reader, labels)?,
            Shape::Long { ticker, value, target } => {
                self.read_long(&layout, [ticker, value], target, &reader)?
            }
        };
        panel.left_out.extend(left_out);
        panel.has_fields = layout.has_fields;
        panel.repairs.extend(self.end.get().map(|byte| {
            let name = self.path.file_name().unwrap_or_default().display();
            format!(
                "left out all of {name} from line {} on, where its first table ends",
                self.line_at(byte)
            )
        }));
        Ok(panel)
    }

    /// The rows of data. A dated table ends at a note that no more of its rows follow.
    pub fn rows(&self, layout: &Layout) -> impl Iterator<Item = StringRecord> {
        let ends = |row: &StringRecord| {
            let later = || records(&self.text[start(row) as usize..], layout.separator);
            let ends = !layout.dates.is_empty() && is_note(row) && starts_afresh(later());
            self.end.set(ends.then(|| start(row)));
            ends
        };
        self.records(layout.separator).skip(layout.rows_above).take_while(move |row| !ends(row))
    }

    pub fn read_dates(&self, days: &[Placed], options: &Options) -> Result<Vec<Moment>> {
        let cells = days.iter().map(|(cell, _)| cell.as_str()).collect_vec();
        dates::read(&cells, options.dates).map_err(|(at, cause)| self.fault_at(days[at].1, cause))
    }

    /// The rows that have something in them.
    pub fn records(&self, separator: u8) -> impl Iterator<Item = StringRecord> {
        records(self.text, separator)
    }

    fn count_lines(&self) -> usize {
        self.text.lines().flat_map(|line| line.split('\r')).filter(|line| !line.is_empty()).count()
    }

    /// The first cell that reads in only one way settles the decimal mark.
    fn find_decimal(&self, layout: &Layout, numeric: &[usize]) -> Result<Decimal> {
        let mut doubt = None;
        for row in self.rows(layout) {
            for cell in numeric.iter().filter_map(|&at| row.get(at)) {
                match [Decimal::Point, Decimal::Comma].map(|decimal| decimal.read(cell)) {
                    [Some(_), None] => return Ok(Decimal::Point),
                    [None, Some(_)] => return Ok(Decimal::Comma),
                    // Nobody who separates cells by commas writes a thousand as 1.000.
                    _ if layout.separator == b',' && !cell.contains(',') => {}
                    [Some(a), Some(b)] if a != b && doubt.is_none() => {
                        let cause =
                            format!("{cell:?} could be {a} or {b}; set decimal = \".\" or \",\"");
                        doubt = Some(self.fault(&row, cause));
                    }
                    _ => {}
                }
            }
        }
        doubt.map_or(Ok(Decimal::Point), Err)
    }

    pub fn fault(&self, record: &StringRecord, cause: impl Display) -> Error {
        self.fault_at(start(record), cause)
    }

    pub fn fault_at(&self, byte: u64, cause: impl Display) -> Error {
        Error::Input(format!("{}:{}: {cause}", self.path.display(), self.line_at(byte)))
    }

    fn line_at(&self, byte: u64) -> usize {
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

fn records(text: &str, separator: u8) -> impl Iterator<Item = StringRecord> {
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(separator).has_headers(false).flexible(true).trim(csv::Trim::All);
    let records = builder.from_reader(text.as_bytes()).into_records();
    let records = records.map(|record| record.expect("text in memory, cut at ASCII, is readable"));
    records.filter(|record| record.iter().any(|cell| !cell.is_empty()))
}
