//! One file's text, read into a panel.

use std::collections::HashMap;
use std::fmt::Display;
use std::path::Path;

use csv::StringRecord;
use itertools::Itertools;

use super::cells::{CellReader, Fault};
use super::dates::{self, Moment};
use super::layout::{Layout, Role, Shape};
use super::panel::{Panel, Series};
use super::{Decimal, Options};
use crate::data::Labels;
use crate::error::{Error, Result};
use crate::limits;

pub struct File<'a> {
    pub path: &'a Path,
    pub text: &'a str,
}

/// A cell's text, and the byte at which its row starts.
type Placed = (String, u64);

/// A column so far. One without a single number is text, and is left out.
#[derive(Default)]
struct Column {
    values: Vec<f64>,
    has_number: bool,
    first_fault: Option<(u64, String)>,
}

impl File<'_> {
    pub fn read(
        &self,
        options: &Options,
        role: Role,
        labels: Option<&mut Labels>,
    ) -> Result<Panel> {
        let mut layout = Layout::find(self, options, role)?;
        let mut left_out = std::mem::take(&mut layout.unused);
        let numeric = match &mut layout.shape {
            Shape::Long { value, .. } => vec![*value],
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
        let mut panel = match layout.shape {
            Shape::Wide(ref columns) => {
                self.read_wide(&layout, columns, options, &reader, labels)?
            }
            Shape::Long { ticker, value } => {
                self.read_long(&layout, [ticker, value], options, &reader)?
            }
        };
        if layout.rows(self).next().is_none() {
            return Err(self.fault_in_file("it has a header and no rows"));
        }
        panel.left_out.extend(left_out);
        Ok(panel)
    }

    fn read_wide(
        &self,
        layout: &Layout,
        named: &[(usize, String)],
        options: &Options,
        reader: &CellReader,
        mut labels: Option<&mut Labels>,
    ) -> Result<Panel> {
        let mut columns = named.iter().map(|_| Column::default()).collect_vec();
        let target = named.iter().position(|(_, name)| options.is_target(name));
        let (mut days, mut rows) = (Vec::new(), 0);
        for row in layout.rows(self) {
            layout.check_width(&row).map_err(|cause| self.fault(&row, cause))?;
            days.extend(layout.date.map(|at| (row[at].to_owned(), start(&row))));
            rows += 1;
            for (number, ((at, name), column)) in named.iter().zip(&mut columns).enumerate() {
                let (cell, is_target) = (&row[*at], Some(number) == target);
                let read = match &mut labels {
                    Some(labels) if is_target && (cell == "-" || !reader.is_gap(cell)) => labels
                        .encode(cell, reader.decimal.read(cell))
                        .map_err(|cause| Fault { cause, is_number: true }),
                    _ => reader.read(cell),
                };
                column.has_number |=
                    read.as_ref().map_or_else(|fault| fault.is_number, |value| !value.is_nan());
                column.values.push(read.unwrap_or_else(|fault| {
                    column.first_fault.get_or_insert((start(&row), fault.cause));
                    f64::NAN
                }));
                if let Some((byte, cause)) =
                    column.first_fault.as_ref().filter(|_| column.has_number || is_target)
                {
                    return Err(self.fault_at(*byte, format!("column {name:?}: {cause}")));
                }
            }
        }

        let mut panel = Panel { rows, ..Panel::default() };
        for ((at, name), Column { values, has_number, .. }) in named.iter().zip(columns) {
            if has_number && name.is_empty() {
                let cause = format!(
                    "column {} has no name; name it, or remove it if it holds row numbers",
                    at + 1
                );
                return Err(self.fault(&layout.header, cause));
            } else if has_number || options.is_target(name) {
                panel.series.push(Series { name: name.clone(), values });
            } else {
                panel.left_out.push(name.clone());
            }
        }
        if layout.date.is_some() {
            let mut moments = self.read_dates(&days, options)?;
            let fault = |(at, cause): (usize, _)| {
                self.fault_at(days[at].1, format!("the date {} {cause}", days[at].0))
            };
            if dates::are_newest_first(&moments).map_err(fault)? {
                moments.reverse();
                panel.series.iter_mut().for_each(|series| series.values.reverse());
            }
            panel.moments = Some(moments);
        }
        Ok(panel)
    }

    fn read_long(
        &self,
        layout: &Layout,
        [ticker, value]: [usize; 2],
        options: &Options,
        reader: &CellReader,
    ) -> Result<Panel> {
        let date = layout.date.expect("the long form has dates");
        let [mut days, mut tickers, mut unwanted] = [(); 3].map(|()| Numbering::default());
        let mut entries = Vec::new();
        for row in layout.rows(self) {
            let fault = |cause| self.fault(&row, cause);
            layout.check_width(&row).map_err(fault)?;
            if row[ticker].is_empty() {
                return Err(fault("the row has no ticker".into()));
            } else if !options.wants(&row[ticker]) {
                unwanted.number(&row, ticker);
                continue;
            }
            let read = reader
                .read(&row[value])
                .map_err(|bad| fault(format!("{:?}: {}", &row[ticker], bad.cause)))?;
            entries.push((
                days.number(&row, date),
                tickers.number(&row, ticker),
                read,
                start(&row),
            ));
            limits::check_cells(days.met.len(), tickers.met.len()).map_err(fault)?;
        }

        let of_days = self.read_dates(&days.met, options)?;
        let moments = of_days.iter().copied().sorted_by(Moment::compare).dedup().collect_vec();
        let rows_of_days =
            of_days.iter().map(|day| moments.partition_point(|moment| moment < day)).collect_vec();
        let mut series = tickers
            .met
            .into_iter()
            .map(|(name, _)| Series { name, values: vec![f64::NAN; moments.len()] })
            .collect_vec();
        for (day, ticker, read, byte) in entries {
            let (Series { name, values }, row) =
                (&mut series[ticker as usize], rows_of_days[day as usize]);
            if !std::mem::replace(&mut values[row], read).is_nan() {
                return Err(self.fault_at(
                    byte,
                    format!("the date {} is repeated for {name:?}", moments[row]),
                ));
            }
        }
        let left_out = unwanted.met.into_iter().map(|(name, _)| name).collect();
        Ok(Panel {
            rows: moments.len(),
            moments: Some(moments),
            series,
            left_out,
            ..Panel::default()
        })
    }

    fn read_dates(&self, days: &[Placed], options: &Options) -> Result<Vec<Moment>> {
        let cells = days.iter().map(|(cell, _)| cell.as_str()).collect_vec();
        dates::read(&cells, options.dates).map_err(|(at, cause)| self.fault_at(days[at].1, cause))
    }

    /// The rows that have something in them.
    pub fn records(&self, separator: u8) -> impl Iterator<Item = StringRecord> {
        let mut builder = csv::ReaderBuilder::new();
        builder.delimiter(separator).has_headers(false).flexible(true).trim(csv::Trim::All);
        let records = builder.from_reader(self.text.as_bytes()).into_records();
        let records =
            records.map(|record| record.expect("text in memory, cut at ASCII, is readable"));
        records.filter(|record| record.iter().any(|cell| !cell.is_empty()))
    }

    fn count_lines(&self) -> usize {
        self.text.lines().flat_map(|line| line.split('\r')).filter(|line| !line.is_empty()).count()
    }

    /// The first cell that reads in only one way settles the decimal mark.
    fn find_decimal(&self, layout: &Layout, numeric: &[usize]) -> Result<Decimal> {
        let mut doubt = None;
        for row in layout.rows(self) {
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

    fn fault_at(&self, byte: u64, cause: impl Display) -> Error {
        // csv's own line is where its search began: before blank lines, and inside a CRLF.
        let searched = &self.text[byte as usize..];
        let before =
            &self.text[..self.text.len() - searched.trim_start_matches(['\r', '\n']).len()];
        let line = 1 + before.matches(['\r', '\n']).count() - before.matches("\r\n").count();
        Error::Input(format!("{}:{line}: {cause}", self.path.display()))
    }

    pub fn fault_in_file(&self, cause: impl Display) -> Error {
        Error::Input(format!("{}: {cause}", self.path.display()))
    }
}

fn start(record: &StringRecord) -> u64 {
    record.position().map_or(0, csv::Position::byte)
}

/// Numbers a column's distinct cells in the order in which they are met.
#[derive(Default)]
struct Numbering {
    numbers: HashMap<String, u32>,
    met: Vec<Placed>,
}

impl Numbering {
    fn number(&mut self, row: &StringRecord, at: usize) -> u32 {
        self.numbers.get(&row[at]).copied().unwrap_or_else(|| {
            let number = self.met.len() as u32;
            self.numbers.insert(row[at].into(), number);
            self.met.push((row[at].into(), start(row)));
            number
        })
    }
}
