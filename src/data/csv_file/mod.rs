//! Reads a CSV file of prices, returns or features, with a header and an optional date column.

mod dates;
mod header;
mod numbers;

use std::fmt::Display;
use std::path::Path;

use csv::StringRecord;
use ndarray::{Array2, Axis, s};

use self::dates::Dates;
use self::header::Header;
pub use self::numbers::Decimal;
use super::Labels;
use super::table::{Table, is_within_limits};
use crate::error::{Error, Result};
use crate::named::{Named, named_enum};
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

/// Reads `path`, taking the column named `target` as the target and the rest as features. The
/// decimal mark is found from the numbers, unless it is given. With `labels`, the targets are
/// its codes.
pub fn read(
    path: &Path,
    target: &str,
    values: Values,
    decimal: Option<Decimal>,
    labels: Option<&mut Labels>,
) -> Result<Table> {
    let text = &text_file::read(path, limits::DATA_FILE_BYTES)?;
    File { path, text }.read(target, values, decimal, labels)
}

struct File<'a> {
    path: &'a Path,
    text: &'a str,
}

impl File<'_> {
    fn read(
        &self,
        target: &str,
        values: Values,
        decimal: Option<Decimal>,
        mut labels: Option<&mut Labels>,
    ) -> Result<Table> {
        let header = Header::find(self, target)?;
        let decimal = decimal.map_or_else(|| self.find_decimal(&header), Ok)?;
        let (mut cells, mut dates) = (Vec::new(), Dates::default());
        for row in header.rows(self) {
            header.check_shape(&row).map_err(|cause| self.fault(&row, cause))?;
            if cells.len() + header.numeric.len() > limits::TABLE_CELLS {
                return Err(self
                    .fault(&row, format!("the limit of {} cells is passed", limits::TABLE_CELLS)));
            }
            if let Some(at) = header.date {
                dates.add(&row[at]).map_err(|cause| self.fault(&row, cause))?;
            }
            for &at in &header.numeric {
                let fault =
                    |cause| self.fault(&row, format!("column {:?}: {cause}", &header.names[at]));
                let (cell, is_target) = (&row[at], header.numeric.last() == Some(&at));
                let read = match &mut labels {
                    _ if cell.is_empty() => Err("the cell is empty".into()),
                    Some(labels) if is_target => labels.encode(cell, decimal.read(cell)),
                    _ => value(cell, values, decimal),
                };
                cells.push(read.map_err(fault)?);
            }
        }

        let width = header.numeric.len();
        let mut cells = Array2::from_shape_vec((cells.len() / width, width), cells)
            .expect("every row has a cell for each column");
        if dates.are_newest_first().map_err(|cause| self.fault_in_file(cause))? {
            cells.invert_axis(Axis(0));
        }
        let names = header.numeric[..width - 1].iter().map(|&at| &header.names[at]);
        self.table(cells, values)?.with_names(names)
    }

    /// The rows that have something in them.
    fn records(&self, separator: u8) -> impl Iterator<Item = StringRecord> {
        let mut builder = csv::ReaderBuilder::new();
        builder.delimiter(separator).has_headers(false).flexible(true).trim(csv::Trim::All);
        let records = builder.from_reader(self.text.as_bytes()).into_records();
        let records =
            records.map(|record| record.expect("text in memory, cut at ASCII, is readable"));
        records.filter(|record| record.iter().any(|cell| !cell.is_empty()))
    }

    /// The first cell that reads in only one way settles the decimal mark.
    fn find_decimal(&self, header: &Header) -> Result<Decimal> {
        let mut doubt = None;
        for row in header.rows(self) {
            for cell in header.numeric.iter().filter_map(|&at| row.get(at)) {
                match [Decimal::Point, Decimal::Comma].map(|decimal| decimal.read(cell)) {
                    [Some(_), None] => return Ok(Decimal::Point),
                    [None, Some(_)] => return Ok(Decimal::Comma),
                    // Nobody who separates cells by commas writes a thousand as 1.000.
                    _ if header.separator == b',' && !cell.contains(',') => {}
                    [Some(a), Some(b)] if a != b && doubt.is_none() => {
                        let cause = format!(
                            "{cell:?} could be {a} or {b}; set decimal = \".\" or \",\" in [data]"
                        );
                        doubt = Some(self.fault(&row, cause));
                    }
                    _ => {}
                }
            }
        }
        doubt.map_or(Ok(Decimal::Point), Err)
    }

    fn table(&self, mut cells: Array2<f64>, values: Values) -> Result<Table> {
        if cells.is_empty() {
            return Err(self.fault_in_file("it has a header and no rows"));
        }
        if values == Values::Prices {
            if cells.nrows() < 2 {
                return Err(self.fault_in_file("a return needs two rows of prices"));
            }
            cells = &cells.slice(s![1.., ..]) / &cells.slice(s![..-1, ..]) - 1.0;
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

fn value(cell: &str, values: Values, decimal: Decimal) -> Result<f64, String> {
    let value = decimal.read(cell).ok_or_else(|| {
        match Decimal::ALL.iter().find_map(|other| other.read(cell)) {
            Some(_) => format!("{cell:?} does not have the file's decimal mark, \"{decimal}\""),
            None => format!("{cell:?} is not a finite number"),
        }
    })?;
    match values {
        _ if !is_within_limits(value) => Err(format!("{cell} is beyond ±{:e}", limits::MAGNITUDE)),
        Values::Prices if value <= 0.0 || cell.ends_with('%') => Err(format!(
            "{cell} is not a positive price; if these are returns, set values = \"returns\""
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
