//! Finds a file's separator, its header, and the end of its first table. `layout` calls it.

use csv::StringRecord;
use itertools::Itertools;

use super::CsvOptions;
use super::file::CsvFile;
use super::numbers::is_number;
use crate::data::dates::{is_compact_date, is_date};
use crate::error::Result;

pub const SEPARATORS: [u8; 4] = *b",;\t|";
/// The number of rows searched for the header, which may lie under titles and notes.
pub const MOST_ROWS_ABOVE: usize = 30;
const HEADERLESS: &str = "set header = false, which names the columns 1, 2 and so on";

/// A file's first rows under one separator, and which of them is the header.
pub struct FirstRows {
    pub separator: u8,
    pub rows: Vec<StringRecord>,
    pub header: usize,
    /// Whether the file has no header, so that one of column numbers was inserted into `rows`.
    pub is_invented: bool,
}

impl FirstRows {
    /// The header is the first row that names the target, or else the last above the dates.
    pub fn find(file: &CsvFile, options: &CsvOptions) -> Result<Self> {
        let tops = SEPARATORS.map(|separator| {
            (separator, file.records(separator).take(MOST_ROWS_ABOVE).collect_vec())
        });
        let search = |find: &dyn Fn(&[StringRecord]) -> Option<usize>| {
            let found =
                tops.iter().filter_map(|(separator, rows)| Some((*separator, rows, find(rows)?)));
            let (separator, rows, header) =
                found.min_by_key(|&(_, rows, header)| std::cmp::Reverse(filled(&rows[header])))?;
            Some(Self { separator, rows: rows.clone(), header, is_invented: false })
        };
        if options.header == Some(false) {
            let first_data = |rows: &[StringRecord]| {
                rows.iter().position(|row| row.len() > 1 && row.iter().skip(1).any(is_number))
            };
            let top = search(&first_data)
                .ok_or_else(|| file.fault_in_file("it has no row of numbers"))?;
            return Ok(top.with_invented_header());
        }
        let could_be_header = |row: &StringRecord| row.len() > 1 && !is_dated(row);
        // A note such as "Index, SP500" names the target too, but is narrower than the header.
        let widest = |rows: &[StringRecord], is_wanted: &dyn Fn(&StringRecord) -> bool| {
            let candidates = rows.iter().positions(|row| could_be_header(row) && is_wanted(row));
            candidates.min_by_key(|&at| std::cmp::Reverse(filled(&rows[at])))
        };
        let above_dates = |rows: &[StringRecord]| {
            let starts_data =
                |at: &usize| is_dated(&rows[*at]) && rows.get(at + 1).is_none_or(is_dated);
            let first = (1..rows.len()).find(starts_data)?;
            rows[..first].iter().rposition(|row| {
                could_be_header(row) && row.iter().skip(1).any(|cell| !cell.is_empty())
            })
        };
        let top = search(&|rows| widest(rows, &|row| row.iter().any(|name| options.is_target(name))))
            .or_else(|| search(&above_dates))
            // A row of numbers with decimal commas would pass for a wider header.
            .or_else(|| search(&|rows| widest(rows, &|row| options.target.is_none() && !row.iter().any(is_number))))
            .or_else(|| search(&|rows| widest(rows, &|_| true)))
            .ok_or_else(|| {
                file.fault_in_file(format!("it has no header with the names of a target and its features; if it has none, {HEADERLESS}"))
            })?;
        if options.header.is_none() && top.has_data_for_header(options) {
            let cause = format!(
                "this row looks like data, and not like a header; {HEADERLESS}, or else header = true"
            );
            return Err(file.fault(&top.rows[top.header], cause));
        }
        Ok(top)
    }

    fn with_invented_header(mut self) -> Self {
        let numbers = (1..=width(&self.rows[self.header])).map(|number| number.to_string());
        self.rows.insert(self.header, numbers.collect());
        Self { is_invented: true, ..self }
    }

    /// Whether the supposed header looks like a row of data. Real names may be numbers, as pandas'
    /// 0, 1, 2 and Tokyo's tickers are. But then they count up, or include a word that does not
    /// come again in its column.
    fn has_data_for_header(&self, options: &CsvOptions) -> bool {
        let (header, below) = (&self.rows[self.header], &self.rows[self.header + 1..]);
        let names = || header.iter().filter(|name| !name.is_empty());
        let counts_from =
            |first: usize| names().zip(first..).all(|(name, it)| name == it.to_string());
        let comes_again = |(at, name): (usize, &str)| {
            options.is_target(name) && below.iter().any(|row| row.get(at) == Some(name))
        };
        let words = names().filter(|name| !is_number(name)).count();
        !(counts_from(0) || counts_from(1))
            && (words == 0 || (words == 1 && header.iter().enumerate().any(comes_again)))
    }
}

/// Whether a row is a title or a note: a single cell of words.
pub fn is_note(row: &StringRecord) -> bool {
    filled(row) == 1
        && row
            .iter()
            .all(|cell| cell.is_empty() || (cell.contains(char::is_alphabetic) && !is_date(cell)))
}

/// Whether the rows that follow a note are the end of the file or another table, and not more data.
pub fn starts_afresh(mut later: impl Iterator<Item = StringRecord>) -> bool {
    let is_data = |row: &StringRecord| is_dated(row) || row.iter().any(is_number);
    later.find(|row| !is_note(row)).is_none_or(|row| !is_data(&row))
}

/// Whether a date stands among a row's first cells, after at most a ticker and its like.
pub fn is_dated(row: &StringRecord) -> bool {
    row.iter().take(4).any(|cell| is_date(cell) || is_compact_date(cell))
}

pub fn filled(row: &StringRecord) -> usize {
    row.iter().filter(|cell| !cell.is_empty()).count()
}

/// A row's length up to its last non-empty cell, as a separator may end each line.
pub fn width(row: &StringRecord) -> usize {
    row.len() - row.iter().rev().take_while(|cell| cell.is_empty()).count()
}
