//! Finding a file's header, its separator, and where its dates and series are.

use csv::StringRecord;
use itertools::Itertools;

use super::column_names::{DATE_NAMES, TICKER_NAMES, best_fields, field_rank, key, rank};
use super::dates::{is_compact_date, is_compact_month, is_date};
use super::file::File;
use super::options::no_such_column;
use super::panel::some_of;
use super::{Options, Values};
use crate::error::Result;

const SEPARATORS: [u8; 4] = *b",;\t|";
/// How far down the header may be, under titles and notes.
const MOST_ROWS_ABOVE: usize = 30;
/// Fewer rows could count up by chance.
const LEAST_COUNTED: usize = 5;

/// What a file is among those that are read together.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Alone,
    Member,
    /// It holds the target, under whatever name.
    Target,
}

pub struct Layout {
    pub separator: u8,
    /// Before the first row of data.
    rows_above: usize,
    pub header: StringRecord,
    pub date: Option<usize>,
    pub shape: Shape,
    /// The names of the other columns.
    pub unused: Vec<String>,
}

pub enum Shape {
    /// A row for each date, and these columns with their series' names.
    Wide(Vec<(usize, String)>),
    /// A row for each date and series.
    Long { ticker: usize, value: usize },
}

/// A file's first rows under one separator, and which of them is the header.
struct Top {
    separator: u8,
    rows: Vec<StringRecord>,
    header: usize,
}

impl Layout {
    pub fn find(file: &File, options: &Options, role: Role) -> Result<Self> {
        let top = Top::find(file, options)?;
        let mut layout = match top.stacked(options) {
            Some([fields, tickers]) => top.stacked_layout(fields, tickers, options),
            None => top.flat_layout(file, options, role),
        }
        .map_err(|cause| file.fault(&top.rows[top.header], cause))?;
        if let (Role::Target, Shape::Wide(columns)) = (role, &mut layout.shape)
            && let [(_, name)] = &mut columns[..]
        {
            name.clone_from(&options.target);
        }
        Ok(layout)
    }

    pub fn rows<'a>(&self, file: &'a File) -> impl Iterator<Item = StringRecord> + use<'a> {
        file.records(self.separator).skip(self.rows_above)
    }

    /// A row must reach every named column, and have nothing past the last.
    pub fn check_width(&self, row: &StringRecord) -> Result<(), String> {
        let width = width(&self.header).max(self.date.map_or(0, |at| at + 1));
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

impl Top {
    /// The header is the first row that names the target, or else the last above the dates.
    fn find(file: &File, options: &Options) -> Result<Self> {
        let tops = SEPARATORS.map(|separator| {
            (separator, file.records(separator).take(MOST_ROWS_ABOVE).collect_vec())
        });
        let search = |find: &dyn Fn(&[StringRecord]) -> Option<usize>| {
            let found =
                tops.iter().filter_map(|(separator, rows)| Some((*separator, rows, find(rows)?)));
            let (separator, rows, header) =
                found.min_by_key(|&(_, rows, header)| std::cmp::Reverse(filled(&rows[header])))?;
            Some(Self { separator, rows: rows.clone(), header })
        };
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
        search(&|rows| widest(rows, &|row| row.iter().any(|name| options.is_target(name))))
            .or_else(|| search(&above_dates))
            .or_else(|| search(&|rows| widest(rows, &|_| true)))
            .ok_or_else(|| {
                file.fault_in_file("it has no header with the names of a target and its features")
            })
    }

    /// yfinance's header has a row of fields, such as Close, and one of tickers, in either order.
    fn stacked(&self, options: &Options) -> Option<[usize; 2]> {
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
        options: &Options,
    ) -> Result<Layout, String> {
        let mut rows_above = fields.max(tickers) + 1;
        // The dates' name has a row of its own.
        rows_above += usize::from(!is_dated(&self.rows[rows_above]));
        let (fields, tickers) = (&self.rows[fields], &self.rows[tickers]);
        let (columns, unused) = best_fields(
            &(1..width(tickers)).map(|at| (at, &tickers[at], &fields[at])).collect_vec(),
            options,
        );
        Ok(Layout {
            separator: self.separator,
            rows_above,
            header: tickers.clone(),
            date: Some(0),
            shape: Shape::Wide(columns),
            unused,
        })
    }

    fn flat_layout(&self, file: &File, options: &Options, role: Role) -> Result<Layout, String> {
        let header = &self.rows[self.header];
        let (date, names_target) =
            (self.date_column(options), header.iter().any(|name| options.is_target(name)));
        let counter = self.counter_column(options).filter(|&at| Some(at) != date);
        let others = || (0..width(header)).filter(|&at| ![date, counter].contains(&Some(at)));
        let layout = |shape, mut unused: Vec<String>| {
            unused.extend(counter.map(|at| header[at].into()));
            Ok(Layout {
                separator: self.separator,
                rows_above: self.header + 1,
                header: header.clone(),
                date,
                shape,
                unused,
            })
        };
        // R's quantmod names its columns like AAPL.Close.
        let dotted: Option<Vec<_>> = others()
            .map(|at| header[at].rsplit_once('.').map(|(ticker, field)| (at, ticker, field)))
            .collect();
        if let Some((columns, unused)) = dotted
            .map(|dotted| best_fields(&dotted, options))
            .filter(|(columns, _)| !columns.is_empty())
        {
            return layout(Shape::Wide(columns), unused);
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
            _ if names_target => None,
            (Some(_), Some(ticker), _) => {
                let value = field
                    .or(only_other)
                    .ok_or("no column is named like Close; set field = \"its name\"")?;
                Some(Shape::Long { ticker, value })
            }
            (Some(_), None, Some(at)) if role != Role::Alone => {
                let stem = file.path.file_stem().unwrap_or_default().to_string_lossy();
                Some(Shape::Wide(vec![(at, stem.into())]))
            }
            _ if role == Role::Target && others().count() > 1 => {
                let names = others().map(|at| &header[at]).collect_vec();
                return Err(format!(
                    "which of {} is the target? set field = \"its name\"",
                    some_of(&names)
                ));
            }
            _ if role == Role::Alone => return Err(no_such_column(&options.target, header.iter())),
            _ => None,
        };
        if let (None, Some(wanted), false) = (field, &options.field, names_target) {
            return Err(no_such_column(wanted, header.iter()));
        }
        let shape = shape
            .unwrap_or_else(|| Shape::Wide(others().map(|at| (at, header[at].into())).collect()));
        let is_read = |at: &usize| match &shape {
            Shape::Wide(columns) => columns.binary_search_by_key(at, |&(at, _)| at).is_ok(),
            Shape::Long { ticker, value } => [ticker, value].contains(&at),
        };
        let unused = others().filter(|at| !is_read(at)).map(|at| header[at].into()).collect();
        layout(shape, unused)
    }

    /// One that numbers the rows from 0 or 1. Among features, only if pandas has left it unnamed.
    fn counter_column(&self, options: &Options) -> Option<usize> {
        let (header, rows) = (&self.rows[self.header], &self.rows[self.header + 1..]);
        let counts = |at: usize, first: usize| {
            (first..).zip(rows).all(|(count, row)| row.get(at) == Some(&count.to_string()))
        };
        let could_count = |name: &str| {
            options.values != Values::Features || name.is_empty() || name.starts_with("Unnamed:")
        };
        let is_counter = |&at: &usize| {
            could_count(&header[at])
                && !options.is_target(&header[at])
                && (counts(at, 0) || counts(at, 1))
        };
        (0..header.len().min(2)).find(is_counter).filter(|_| rows.len() >= LEAST_COUNTED)
    }

    /// By its name, or else by the first row's cell.
    fn date_column(&self, options: &Options) -> Option<usize> {
        let (header, first_row) = (&self.rows[self.header], self.rows.get(self.header + 1));
        let named = header
            .iter()
            .enumerate()
            .filter_map(|(at, name)| Some((rank(name, &DATE_NAMES)?, at)))
            .min();
        let is_compact = |at, cell| {
            let is_month = header[0].is_empty() && is_compact_month(cell);
            at == 0 && options.values != Values::Features && (is_compact_date(cell) || is_month)
        };
        // A feature may well be called time.
        let is_feature = |at| {
            let cell = first_row.and_then(|row| row.get(at)).unwrap_or_default();
            options.values == Values::Features && key(&header[at]) == "time" && !is_date(cell)
        };
        let dated = || {
            first_row?
                .iter()
                .enumerate()
                .position(|(at, cell)| is_date(cell) || is_compact(at, cell))
        };
        let found = named.map(|(_, at)| at).filter(|&at| !is_feature(at)).or_else(dated);
        found.filter(|&at| header.get(at).is_some_and(|name| !options.is_target(name)))
    }
}

/// A date stands among a row's first cells, after at most a ticker and its like.
fn is_dated(row: &StringRecord) -> bool {
    row.iter().take(4).any(|cell| is_date(cell) || is_compact_date(cell))
}

fn filled(row: &StringRecord) -> usize {
    row.iter().filter(|cell| !cell.is_empty()).count()
}

/// Up to its last cell that is not empty, as a separator may end each line.
fn width(row: &StringRecord) -> usize {
    row.len() - row.iter().rev().take_while(|cell| cell.is_empty()).count()
}
