//! Reads a CSV file of prices, returns or features, with a header and an optional date column.

use std::collections::HashSet;
use std::fmt::Display;
use std::path::Path;

use csv::StringRecord;
use jiff::civil::DateTime;
use ndarray::{Array2, Axis, s};

use super::table::{Table, is_within_limits};
use crate::error::{Error, Result};
use crate::named::named_enum;
use crate::{limits, text_file};

named_enum! {
    /// What a file's numbers are.
    pub enum Values {
        /// Positive levels. Each pair of consecutive rows gives one round of simple returns.
        Prices = "prices",
        /// Simple returns as fractions, so above −1.
        Returns = "returns",
        /// Any numbers, taken as they are.
        Features = "features",
    }
}

/// Headers that mark the date column, in lower case.
const DATE_HEADERS: [&str; 4] = ["date", "datetime", "time", "timestamp"];

/// Reads `path`, taking the column named `target` as the target and the rest as features.
pub fn read(path: &Path, target: &str, values: Values) -> Result<Table> {
    let text = &text_file::read(path, limits::DATA_FILE_BYTES)?;
    Reader { path, text, target, values }.read()
}

struct Reader<'a> {
    path: &'a Path,
    text: &'a str,
    target: &'a str,
    values: Values,
}

/// Which column is which.
struct Columns {
    names: StringRecord,
    date: Option<usize>,
    /// The features in the file's order, then the target.
    numeric: Vec<usize>,
}

impl Reader<'_> {
    fn read(&self) -> Result<Table> {
        let mut records = csv::ReaderBuilder::new()
            .has_headers(false)
            .flexible(true)
            .trim(csv::Trim::All)
            .from_reader(self.text.as_bytes())
            .into_records()
            .map(|record| record.map_err(|cause| Error::unreadable(self.path, cause)))
            .filter(|record| !record.as_ref().is_ok_and(|cells| cells.iter().all(str::is_empty)))
            .peekable();

        let header = records.next().ok_or_else(|| self.fault_in_file("it is empty"))??;
        let first_row = records.peek().and_then(|record| record.as_ref().ok());
        let columns = self.columns(header, first_row)?;
        let mut cells = Vec::new();
        let mut dates = Vec::new();
        for record in records {
            self.read_row(&record?, &columns, &mut cells, &mut dates)?;
        }

        let width = columns.numeric.len();
        let mut cells = Array2::from_shape_vec((cells.len() / width, width), cells)
            .expect("every row has a cell for each column");
        if matches!(dates[..], [first, second, ..] if first > second) {
            cells.invert_axis(Axis(0));
        }
        self.table(cells)
    }

    fn columns(&self, names: StringRecord, first_row: Option<&StringRecord>) -> Result<Columns> {
        let starts_with_date = first_row.is_some_and(|row| is_dashed_date(&row[0]));
        let date = names.iter().position(|name| DATE_HEADERS.contains(&&*name.to_lowercase()));
        let date = date.or(starts_with_date.then_some(0));
        let mut numeric: Vec<usize> = (0..names.len()).filter(|&at| Some(at) != date).collect();

        let fault = |cause: String| Err(self.fault(&names, cause));
        if names.len() == 1 {
            return fault("the header has one column; the file must start with the names of a target and its features, separated by commas".into());
        }
        if numeric.len() > limits::FEATURES + 1 {
            let features = numeric.len() - 1;
            return fault(format!(
                "{features} features are more than the limit of {}",
                limits::FEATURES
            ));
        }
        let mut seen = HashSet::new();
        for &at in &numeric {
            if names[at].is_empty() {
                return fault(format!(
                    "column {} has no name; name it, or remove it if it holds row numbers or nothing",
                    at + 1
                ));
            }
            if !seen.insert(&names[at]) {
                return fault(format!("two columns are named {:?}", &names[at]));
            }
        }
        let Some(target) = numeric.iter().position(|&at| &names[at] == self.target) else {
            let likeness = |name: &&str| {
                strsim::jaro_winkler(&name.to_lowercase(), &self.target.to_lowercase())
            };
            let names = numeric.iter().map(|&at| &names[at]);
            let nearest =
                names.max_by(|a, b| likeness(a).total_cmp(&likeness(b))).unwrap_or_default();
            return fault(format!(
                "no column of numbers is named {:?}; the nearest name is {nearest:?}",
                self.target
            ));
        };
        if numeric.len() == 1 {
            return fault("there is no feature beside the target".into());
        }
        numeric[target..].rotate_left(1);
        Ok(Columns { names, date, numeric })
    }

    fn read_row(
        &self,
        row: &StringRecord,
        columns: &Columns,
        cells: &mut Vec<f64>,
        dates: &mut Vec<DateTime>,
    ) -> Result<()> {
        let (found, expected) = (row.len(), columns.names.len());
        if found != expected {
            let advice = if found > expected { "; does a number have a comma in it?" } else { "" };
            return Err(
                self.fault(row, format!("{found} cells under a header of {expected}{advice}"))
            );
        }
        if cells.len() + columns.numeric.len() > limits::TABLE_CELLS {
            return Err(
                self.fault(row, format!("the limit of {} cells is passed", limits::TABLE_CELLS))
            );
        }
        if let Some(at) = columns.date {
            dates.push(next_date(&row[at], dates).map_err(|cause| self.fault(row, cause))?);
        }
        for &at in &columns.numeric {
            let in_column = |cause| format!("column {:?}: {cause}", &columns.names[at]);
            cells.push(
                number(&row[at], self.values).map_err(|cause| self.fault(row, in_column(cause)))?,
            );
        }
        Ok(())
    }

    fn table(&self, mut cells: Array2<f64>) -> Result<Table> {
        if self.values == Values::Prices {
            if cells.nrows() < 2 {
                return Err(self.fault_in_file("a return needs two rows of prices"));
            }
            cells = &cells.slice(s![1.., ..]) / &cells.slice(s![..-1, ..]) - 1.0;
        } else if cells.is_empty() {
            return Err(self.fault_in_file("it has a header and no rows"));
        }
        let features = cells.slice(s![.., ..-1]).as_standard_layout().into_owned();
        let targets = cells.slice(s![.., -1]).iter().copied().collect();
        Table::new(features, targets).map_err(|cause| self.fault_in_file(cause))
    }

    fn fault(&self, record: &StringRecord, cause: impl Display) -> Error {
        // csv's own line is where its search began: before blank lines, and inside a CRLF.
        let searched = &self.text[record.position().map_or(0, csv::Position::byte) as usize..];
        let before =
            &self.text[..self.text.len() - searched.trim_start_matches(['\r', '\n']).len()];
        let line = 1 + before.matches(['\r', '\n']).count() - before.matches("\r\n").count();
        Error::Input(format!("{}:{line}: {cause}", self.path.display()))
    }

    fn fault_in_file(&self, cause: impl Display) -> Error {
        Error::Input(format!("{}: {cause}", self.path.display()))
    }
}

/// Without dashes, as in 20240131, a date cannot be told from a number.
fn is_dashed_date(cell: &str) -> bool {
    cell.contains('-') && cell.parse::<DateTime>().is_ok()
}

/// Reads a date, which must carry on in the direction that the earlier ones took.
fn next_date(cell: &str, earlier: &[DateTime]) -> Result<DateTime, String> {
    let date = cell.trim_end_matches('Z').parse::<DateTime>();
    let date = date.map_err(|_| format!("{cell:?} is not a date of the form 2024-01-31"))?;
    match *earlier {
        [.., last] if last == date => Err(format!("the date {cell} is repeated")),
        [.., before, last] if (before < last) != (last < date) => {
            Err(format!("the date {cell} is out of order; sort the rows by date"))
        }
        _ => Ok(date),
    }
}

fn number(cell: &str, values: Values) -> Result<f64, String> {
    if cell.is_empty() {
        return Err("the cell is empty".into());
    }
    let value = cell.parse().ok().filter(|value: &f64| value.is_finite());
    let value = value.ok_or_else(|| format!("{cell:?} is not a finite number"))?;
    match values {
        _ if !is_within_limits(value) => Err(format!("{cell} is beyond ±{:e}", limits::MAGNITUDE)),
        Values::Prices if value <= 0.0 => Err(format!(
            "the price {cell} is not positive; if these are returns, set values = \"returns\""
        )),
        Values::Returns if value <= -1.0 => Err(format!(
            "the return {cell} is a loss of 100% or more; if the file is in percent, divide it \
             by 100, or give prices and set values = \"prices\""
        )),
        _ => Ok(value),
    }
}

#[cfg(test)]
mod tests;
