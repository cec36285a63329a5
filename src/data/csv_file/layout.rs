//! Finds which of a file's columns hold its dates and its series. `reading` calls it, and passes
//! the layout to `wide` or `long`.

use csv::StringRecord;
use itertools::Itertools;

use super::CsvOptions;
use super::column_names::{DATE_NAMES, TICKER_NAMES, best_fields, field_rank, key, rank};
use super::file::{CsvFile, records, start};
use super::header::{FirstRows, filled, is_dated, is_note, starts_afresh, width};
use super::numbers::is_number;
use super::options::no_such_column;
use super::panel::some_of;
use crate::data::ValueKind;
use crate::data::dates::{is_compact_date, is_compact_month, is_date, is_timestamp};
use crate::error::Result;

/// Fewer rows could count up by chance.
const LEAST_COUNTED: usize = 5;

/// A file's role among the files that are read together.
#[derive(Clone, Copy, PartialEq)]
pub enum FileRole {
    Alone,
    Member,
    /// The file that holds the target, under whatever name.
    Target,
}

pub struct CsvLayout {
    pub separator: u8,
    /// How many rows come before the first row of data.
    pub rows_above: usize,
    pub header: StringRecord,
    /// The columns of dates. If there are several, each dates the series up to the next.
    pub dates: Vec<usize>,
    pub shape: TableShape,
    /// The names of the other columns.
    pub unused: Vec<String>,
    /// Whether the series were picked out of several fields of each.
    pub has_fields: bool,
}

pub enum TableShape {
    /// A row for each date, and these columns with their series' names.
    Wide(Vec<(usize, String)>),
    /// A row for each date and series. The target is one of them, or has a column of its own.
    Long { ticker: usize, value: usize, target: Option<usize> },
}

impl CsvLayout {
    pub fn find(file: &CsvFile, options: &CsvOptions, role: FileRole) -> Result<Self> {
        let top = FirstRows::find(file, options)?;
        let mut layout = match top.stacked(options).filter(|_| !top.is_invented) {
            Some([fields, tickers]) => top.stacked_layout(fields, tickers, options),
            None => top.flat_layout(file, options, role),
        }
        .map_err(|cause| file.fault(&top.rows[top.header], cause))?;
        if let (FileRole::Target, TableShape::Wide(columns)) = (role, &mut layout.shape)
            && let ([(_, name)], Some(target)) = (&mut columns[..], &options.target)
        {
            name.clone_from(target);
        }
        Ok(layout)
    }

    /// A row must reach every named column, and have nothing past the last.
    pub fn check_width(&self, row: &StringRecord) -> Result<(), String> {
        let width = width(&self.header).max(self.dates.last().map_or(0, |at| at + 1));
        if row.len() == 1 && width > 2 {
            Err("the row has a single cell; if it is a note or a footer, remove it and what follows".into())
        } else if row.len() < width {
            Err(format!("only {} cells under a header of {width}", row.len()))
        } else if self::width(row) > width {
            let cells = self::width(row);
            Err(format!(
                "{cells} cells under a header of {width}; does a number have a separator in it, or a column no name?"
            ))
        } else {
            Ok(())
        }
    }
}

impl FirstRows {
    /// The rows of fields, such as Close, and of tickers, if the header has one of each as
    /// yfinance's does. The file may have them in either order.
    fn stacked(&self, options: &CsvOptions) -> Option<[usize; 2]> {
        let has_fields =
            |row: &StringRecord| row.iter().skip(1).any(|name| field_rank(name, options).is_some());
        let is_header = |row: &StringRecord| {
            let has_numbers =
                row.iter().skip(1).any(|cell| cell.parse::<f64>().is_ok() && cell.contains('.'));
            width(row) == width(&self.rows[self.header])
                && filled(row) + 1 >= width(row)
                && !is_dated(row)
                && !has_numbers
        };
        let neighbours = [self.header.checked_sub(1), Some(self.header + 1)].into_iter().flatten();
        let other = neighbours.into_iter().find(|&at| self.rows.get(at).is_some_and(is_header))?;
        let is_above_dates =
            self.rows.get(self.header.max(other) + 1..)?.iter().take(2).any(is_dated);
        let mut orders = [[self.header, other], [other, self.header]].into_iter();
        orders.find(|&[fields, _]| is_above_dates && has_fields(&self.rows[fields]))
    }

    fn stacked_layout(
        &self,
        fields: usize,
        tickers: usize,
        options: &CsvOptions,
    ) -> Result<CsvLayout, String> {
        let mut rows_above = fields.max(tickers) + 1;
        // The dates' name has a row of its own.
        rows_above += usize::from(!is_dated(&self.rows[rows_above]));
        let (fields, tickers) = (&self.rows[fields], &self.rows[tickers]);
        let (columns, unused) = best_fields(
            &(1..width(tickers)).map(|at| (at, &tickers[at], &fields[at])).collect_vec(),
            options,
        );
        Ok(CsvLayout {
            separator: self.separator,
            rows_above,
            header: tickers.clone(),
            dates: vec![0],
            has_fields: true,
            shape: TableShape::Wide(columns),
            unused,
        })
    }

    fn flat_layout(
        &self,
        file: &CsvFile,
        options: &CsvOptions,
        role: FileRole,
    ) -> Result<CsvLayout, String> {
        let header = &self.rows[self.header];
        let (date, names_target) =
            (self.date_column(options), header.iter().any(|name| options.is_target(name)));
        let counter = self.counter_column(options).filter(|&at| Some(at) != date);
        let others = || (0..width(header)).filter(|&at| ![date, counter].contains(&Some(at)));
        let layout = |shape, dates, mut unused: Vec<String>, has_fields| {
            unused.extend(counter.map(|at| header[at].into()));
            Ok(CsvLayout {
                separator: self.separator,
                rows_above: self.header + usize::from(!self.is_invented),
                header: header.clone(),
                dates,
                shape,
                unused,
                has_fields,
            })
        };
        // R's quantmod names its columns like AAPL.Close.
        let dotted: Option<Vec<_>> = others()
            .map(|at| header[at].rsplit_once('.').map(|(ticker, field)| (at, ticker, field)))
            .map(|parts| parts.filter(|(.., field)| !field.starts_with(' ')))
            .collect();
        if let Some((columns, unused)) = dotted
            .map(|dotted| best_fields(&dotted, options))
            .filter(|(columns, _)| !columns.is_empty())
        {
            return layout(TableShape::Wide(columns), Vec::from_iter(date), unused, true);
        }

        let ticker = others()
            .filter_map(|at| Some((rank(&header[at], &TICKER_NAMES)?, at)))
            .min()
            .map(|(_, at)| at);
        let field = others()
            .filter_map(|at| Some((field_rank(&header[at], options)?, at)))
            .min()
            .map(|(_, at)| at);
        let only_other = others().filter(|&at| Some(at) != ticker).exactly_one().ok();

        let shape = match (date, ticker, field) {
            (Some(_), Some(ticker), Some(value))
                if names_target && self.holds_tickers(ticker, options) =>
            {
                let target = others().find(|&at| options.is_target(&header[at]));
                target.filter(|&at| at != value).map(|_| TableShape::Long { ticker, value, target })
            }
            _ if names_target => None,
            (Some(_), Some(ticker), _) => {
                let value = field
                    .or(only_other)
                    .ok_or("no column is named like Close; set field = \"its name\"")?;
                Some(TableShape::Long { ticker, value, target: None })
            }
            (Some(_), None, Some(at)) if role != FileRole::Alone => {
                let stem = file.path.file_stem().unwrap_or_default().to_string_lossy();
                Some(TableShape::Wide(vec![(at, stem.into())]))
            }
            _ if role == FileRole::Target && others().count() > 1 => {
                let names = others().map(|at| &header[at]).collect_vec();
                return Err(format!(
                    "which of {} is the target? set field = \"its name\"",
                    some_of(&names)
                ));
            }
            _ if let (FileRole::Alone, Some(target)) = (role, &options.target) => {
                return Err(no_such_column(target, header.iter()));
            }
            _ => None,
        };
        if let (None, Some(wanted), false) = (field, &options.field, names_target) {
            return Err(no_such_column(wanted, header.iter()));
        }
        let has_fields = shape.is_some();
        let dates = date.map_or(Vec::new(), |first| match has_fields {
            true => vec![first],
            false => self.dates_of_each_series(first, options),
        });
        let others = || others().filter(|at| dates.binary_search(at).is_err());
        let shape = shape.unwrap_or_else(|| {
            TableShape::Wide(others().map(|at| (at, header[at].into())).collect())
        });
        let is_read = |at: &usize| match &shape {
            TableShape::Wide(columns) => columns.binary_search_by_key(at, |&(at, _)| at).is_ok(),
            TableShape::Long { ticker, value, target } => {
                [ticker, value].contains(&at) || *target == Some(*at)
            }
        };
        let unused = others().filter(|at| !is_read(at)).map(|at| header[at].into()).collect();
        layout(shape, dates.clone(), unused, has_fields)
    }

    /// Whether a column that is named like a ticker is one, and is no asset of that name.
    fn holds_tickers(&self, at: usize, options: &CsvOptions) -> bool {
        let cell = self.rows.get(self.header + 1).and_then(|row| row.get(at)).unwrap_or_default();
        options.values != ValueKind::Features
            && (key(&self.rows[self.header][at]) == "permno"
                || !(cell.is_empty() || is_number(cell)))
    }

    /// The date columns, from `first` on. A market-data terminal exports each series with its own
    /// dates to the left of it.
    fn dates_of_each_series(&self, first: usize, options: &CsvOptions) -> Vec<usize> {
        let (header, first_row) = (&self.rows[self.header], self.rows.get(self.header + 1));
        let cell = |at: usize| first_row.and_then(|row| row.get(at)).unwrap_or_default();
        let is_named = |at: usize| {
            // pandas tells repeated names apart by a number.
            rank(header[at].trim_end_matches(char::is_numeric), &DATE_NAMES).is_some()
        };
        let is_dates = |&at: &usize| {
            let is_named_alike = header[at] == header[first] && !cell(at).is_empty();
            (is_date(cell(at)) || is_named_alike || (is_named(at) && is_named(first)))
                && !options.is_target(&header[at])
                && !options.excludes(&header[at])
        };
        let later = (first + 1..width(header)).filter(is_dates);
        let all = [first].into_iter().chain(later).collect_vec();
        let ends = all[1..].iter().copied().chain([width(header)]);
        let each_has_series = all.iter().zip(ends).all(|(&start, end)| {
            (start + 1..end)
                .any(|at| is_number(cell(at)) || (cell(at).is_empty() && !header[at].is_empty()))
        });
        if each_has_series && options.values != ValueKind::Features { all } else { vec![first] }
    }

    /// The column that numbers the rows from 0 or 1, if any. Among features, it counts only if
    /// pandas has left it unnamed.
    fn counter_column(&self, options: &CsvOptions) -> Option<usize> {
        let (header, rows) = (&self.rows[self.header], &self.rows[self.header + 1..]);
        let counts = |at: usize, first: usize| {
            (first..).zip(rows).all(|(count, row)| row.get(at) == Some(&count.to_string()))
        };
        let could_count = |name: &str| {
            options.values != ValueKind::Features || name.is_empty() || name.starts_with("Unnamed:")
        };
        let is_counter = |&at: &usize| {
            could_count(&header[at])
                && !options.is_target(&header[at])
                && (counts(at, 0) || counts(at, 1))
        };
        (0..header.len().min(2)).find(is_counter).filter(|_| rows.len() >= LEAST_COUNTED)
    }

    /// The column of dates, found by its name or else by the first row's cell.
    fn date_column(&self, options: &CsvOptions) -> Option<usize> {
        let (header, first_row) = (&self.rows[self.header], self.rows.get(self.header + 1));
        let named = header
            .iter()
            .enumerate()
            .filter_map(|(at, name)| Some((rank(name, &DATE_NAMES)?, at)))
            .min();
        let is_compact = |at, cell| {
            let is_month = header[0].is_empty() && is_compact_month(cell);
            let is_stamp = is_timestamp(cell)
                && (cell.len() >= 13
                    || ["time", "date"].iter().any(|it| key(&header[0]).contains(it)));
            at == 0
                && options.values != ValueKind::Features
                && (is_compact_date(cell) || is_month || is_stamp)
        };
        // A feature may well be called time.
        let is_feature = |at| {
            let cell = first_row.and_then(|row| row.get(at)).unwrap_or_default();
            options.values == ValueKind::Features && key(&header[at]) == "time" && !is_date(cell)
        };
        let dated = || {
            first_row?
                .iter()
                .enumerate()
                .position(|(at, cell)| is_date(cell) || is_compact(at, cell))
        };
        let found = named.map(|(_, at)| at).filter(|&at| !is_feature(at)).or_else(dated);
        let is_free = |name| !options.is_target(name) && !options.excludes(name);
        found.filter(|&at| header.get(at).is_some_and(is_free))
    }
}

impl CsvFile<'_> {
    /// The rows of data. A dated table ends at a note that no more of its rows follow.
    pub fn rows(&self, layout: &CsvLayout) -> impl Iterator<Item = StringRecord> {
        let ends = |row: &StringRecord| {
            let later = || records(&self.text[start(row) as usize..], layout.separator);
            let ends = !layout.dates.is_empty() && is_note(row) && starts_afresh(later());
            self.end.set(ends.then(|| start(row)));
            ends
        };
        self.records(layout.separator).skip(layout.rows_above).take_while(move |row| !ends(row))
    }
}
