//! Finding a file's header, and which column is which.
//!
//! The header is the first row that names the target, which also tells the separator.

use csv::StringRecord;
use itertools::Itertools;

use super::File;
use super::dates::is_date;
use crate::error::Result;
use crate::limits;

const SEPARATORS: [u8; 4] = *b",;\t|";
/// How far down the header may be, under titles and notes.
const MOST_ROWS_ABOVE: usize = 30;
/// Names that mark the date column, in any case.
const DATE_NAMES: [&str; 4] = ["date", "datetime", "time", "timestamp"];

pub struct Header {
    pub separator: u8,
    rows_above: usize,
    pub names: StringRecord,
    pub date: Option<usize>,
    /// The features in the file's order, then the target.
    pub numeric: Vec<usize>,
}

impl Header {
    pub fn find(file: &File, target: &str) -> Result<Self> {
        let first_rows = |separator| {
            file.records(separator)
                .take(MOST_ROWS_ABOVE)
                .enumerate()
                .map(move |(at, row)| (separator, at, row))
        };
        let candidates = || {
            SEPARATORS
                .into_iter()
                .flat_map(first_rows)
                .filter(|(.., row)| row.len() > 1 && !is_date(&row[0]))
        };
        let is_target = |name: &str| name.to_lowercase() == target.to_lowercase();
        let Some((separator, rows_above, names)) =
            candidates().find(|(.., row)| row.iter().any(is_target))
        else {
            return Err(
                match candidates().min_by_key(|(.., row)| std::cmp::Reverse(filled(row))) {
                    Some((.., row)) => file.fault(
                        &row,
                        format!(
                            "no column is named {target:?}; the nearest name is {:?}",
                            nearest(&row, target)
                        ),
                    ),
                    None => file.fault_in_file(
                        "it has no header with the names of a target and its features",
                    ),
                },
            );
        };

        let mut header = Self { separator, rows_above, names, date: None, numeric: Vec::new() };
        let first_row = header.rows(file).next().unwrap_or_default();
        let names = &header.names;
        let target = names
            .iter()
            .position(|name| name == target)
            .or_else(|| names.iter().position(is_target));
        let date = names.iter().position(|name| DATE_NAMES.contains(&&*name.to_lowercase()));
        let date = date
            .or(first_row.get(0).is_some_and(is_date).then_some(0))
            .filter(|&at| Some(at) != target);
        // A separator at the end of each line makes a column with no name and nothing in it.
        let is_blank =
            |at: usize| names[at].is_empty() && first_row.get(at).is_none_or(str::is_empty);
        let features =
            (0..names.len()).filter(|&at| ![date, target].contains(&Some(at)) && !is_blank(at));
        (header.date, header.numeric) = (date, features.chain(target).collect());
        header.check_names().map_err(|cause| file.fault(&header.names, cause))?;
        Ok(header)
    }

    pub fn rows<'a>(&self, file: &'a File) -> impl Iterator<Item = StringRecord> + use<'a> {
        file.records(self.separator).skip(self.rows_above + 1)
    }

    fn check_names(&self) -> Result<(), String> {
        let features = self.numeric.len() - 1;
        if !(1..=limits::FEATURES).contains(&features) {
            return Err(format!(
                "there are {features} features beside the target; 1 to {} are allowed",
                limits::FEATURES
            ));
        }
        if let Some(at) = self.numeric.iter().find(|&&at| self.names[at].is_empty()) {
            return Err(format!(
                "column {} has no name; name it, or remove it if it holds row numbers",
                at + 1
            ));
        }
        let repeated = self.numeric.iter().map(|&at| &self.names[at]).duplicates().next();
        repeated.map_or(Ok(()), |name| Err(format!("two columns are named {name:?}")))
    }

    /// A row must reach every column that is read, and have nothing outside them.
    pub fn check_shape(&self, row: &StringRecord) -> Result<(), String> {
        let read = || self.numeric.iter().chain(&self.date);
        if read().any(|&at| at >= row.len()) {
            Err(format!("only {} cells under a header of {}", row.len(), read().count()))
        } else if filled(row) > read().filter(|&&at| !row[at].is_empty()).count() {
            Err(format!(
                "{} cells under a header of {}; does a number have a separator in it?",
                filled(row),
                read().count()
            ))
        } else {
            Ok(())
        }
    }
}

fn filled(row: &StringRecord) -> usize {
    row.iter().filter(|cell| !cell.is_empty()).count()
}

fn nearest<'a>(names: &'a StringRecord, target: &str) -> &'a str {
    let likeness = |name: &&str| strsim::jaro_winkler(&name.to_lowercase(), &target.to_lowercase());
    names.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))).unwrap_or_default()
}
