//! Parses a column of dates for the CSV reader and `Table::with_dates`. One format must fit every
//! cell, and if a day-first and a month-first one both do, they must agree.

use std::cmp::Ordering;
use std::fmt;

use itertools::Itertools;
use jiff::SignedDuration;
use jiff::civil::{Date, DateTime, Time, date};

use self::DateFormat::{Iso, Month, Number, Pattern, Serial, Timestamp};
use self::DateOrder::{DayFirst, MonthFirst};
use crate::named::named_enum;

named_enum! {
    /// How to read a date such as 01/02/2024.
    pub enum DateOrder {
        DayFirst = "day-first",
        MonthFirst = "month-first",
    }
}

/// A row's position in time.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum RowTime {
    Calendar(DateTime),
    /// A finite count of rounds, or of anything else.
    Number(f64),
}

impl RowTime {
    pub fn compare(&self, other: &Self) -> Ordering {
        self.partial_cmp(other).expect("a number is finite")
    }

    pub fn date_time(self) -> Option<DateTime> {
        if let Self::Calendar(moment) = self { Some(moment) } else { None }
    }
}

impl fmt::Display for RowTime {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Calendar(moment) if moment.time() == Time::MIN => moment.date().fmt(formatter),
            Self::Calendar(moment) => moment.fmt(formatter),
            Self::Number(number) => number.fmt(formatter),
        }
    }
}

#[derive(Clone, Copy)]
enum DateFormat {
    /// ISO 8601, with or without hyphens and a time.
    Iso,
    /// A `strptime` pattern for a date, which a time may follow. It has a `DateOrder` if the
    /// opposite order is common too.
    Pattern(&'static str, Option<DateOrder>),
    Month(&'static str),
    /// A spreadsheet's count of days.
    Serial,
    /// Time since 1970, in seconds or in thousandths, millionths or billionths of one. Each cell's
    /// size tells which, as an exchange may change its unit within a file.
    Timestamp,
    Number,
}

/// Fama and French's 202401.
const COMPACT_MONTH: DateFormat = Month("%d %Y%m");

/// The known formats. The first that fits is taken.
const DATE_FORMATS: [DateFormat; 23] = [
    Iso,
    Pattern("%Y/%m/%d", None),
    Pattern("%Y-%m-%d", None),
    Pattern("%Y.%m.%d", None),
    Pattern("%d/%m/%Y", Some(DayFirst)),
    Pattern("%m/%d/%Y", Some(MonthFirst)),
    Pattern("%d/%m/%y", Some(DayFirst)),
    Pattern("%m/%d/%y", Some(MonthFirst)),
    Pattern("%d-%m-%Y", Some(DayFirst)),
    Pattern("%m-%d-%Y", Some(MonthFirst)),
    Pattern("%d.%m.%Y", None),
    Pattern("%d.%m.%y", None),
    Pattern("%d %b %Y", None),
    Pattern("%d %B %Y", None),
    Pattern("%d-%b-%Y", None),
    Pattern("%d-%b-%y", None),
    Pattern("%b %d, %Y", None),
    Pattern("%B %d, %Y", None),
    Month("%d %Y-%m"),
    COMPACT_MONTH,
    Serial,
    Timestamp,
    Number,
];

impl DateFormat {
    fn read(self, cell: &str) -> Option<RowTime> {
        let number = || cell.parse().ok().filter(|number: &f64| number.is_finite());
        let since = |start: Date, seconds: f64| {
            start.at(0, 0, 0, 0) + SignedDuration::from_secs(seconds.round() as i64)
        };
        let moment = match self {
            Iso => cell.trim_end_matches('Z').parse().ok()?,
            Pattern(pattern, _) => {
                let (day, time) = split_time(cell)?;
                Date::strptime(pattern, day).ok()?.to_datetime(time)
            }
            Month(_) if cell.len() < 6 => return None,
            Month(pattern) => Date::strptime(pattern, format!("1 {cell}")).ok()?.into(),
            Serial => since(
                date(1899, 12, 30),
                number().filter(|days| (2e4..8e4).contains(days))? * 86_400.0,
            ),
            Timestamp => {
                let count: f64 = number()?;
                let mut shown = [1.0, 1e3, 1e6, 1e9].into_iter().map(|ticks| count / ticks);
                since(date(1970, 1, 1), shown.find(|seconds| (1e8..5e9).contains(seconds))?)
            }
            Number => return number().map(RowTime::Number),
        };
        // %Y would take the 24 of 1/2/24 for the year 24.
        (1600..2400).contains(&moment.year()).then_some(RowTime::Calendar(moment))
    }

    fn order(self) -> Option<DateOrder> {
        if let Pattern(_, order) = self { order } else { None }
    }
}

fn split_time(cell: &str) -> Option<(&str, Time)> {
    let Some((before, _)) = cell.split_once(':') else { return Some((cell, Time::MIN)) };
    let (day, time) = cell.split_at(before.rfind(' ')?);
    let patterns = ["%H:%M:%S", "%H:%M", "%I:%M:%S %p", "%I:%M %p"];
    Some((day, patterns.iter().find_map(|pattern| Time::strptime(pattern, time.trim()).ok())?))
}

/// Whether a cell is a date and could not be a number.
pub fn is_date(cell: &str) -> bool {
    Number.read(cell).is_none() && DATE_FORMATS.iter().any(|spelling| spelling.read(cell).is_some())
}

/// Whether a cell is a date like 20240131.
pub fn is_compact_date(cell: &str) -> bool {
    cell.len() == 8 && Iso.read(cell).is_some()
}

pub fn is_timestamp(cell: &str) -> bool {
    Timestamp.read(cell).is_some()
}

pub fn is_compact_month(cell: &str) -> bool {
    COMPACT_MONTH.read(cell).is_some()
}

/// Reads a column, or says which of its cells is at fault, and why.
pub fn read(cells: &[&str], order: Option<DateOrder>) -> Result<Vec<RowTime>, (usize, String)> {
    let is_allowed =
        |spelling: &DateFormat| order.zip(spelling.order()).is_none_or(|(a, b)| a == b);
    let mut fitting = DATE_FORMATS.into_iter().filter(is_allowed).collect_vec();
    for (at, cell) in cells.iter().enumerate() {
        fitting.retain(|spelling| spelling.read(cell).is_some());
        if fitting.is_empty() {
            return Err((
                at,
                format!("{cell:?} is not a date like those above it, or like 2024-01-31"),
            ));
        }
    }
    let read_all =
        |spelling: &DateFormat| cells.iter().filter_map(|cell| spelling.read(cell)).collect_vec();
    let moments = read_all(&fitting[0]);
    if let Some(rival) = fitting[1..].iter().find(|spelling| spelling.order().is_some())
        && let Some((at, (a, b))) =
            moments.iter().zip(read_all(rival)).find_position(|(a, b)| *a != b)
    {
        let advice = "set dates = \"day-first\" or \"month-first\"";
        return Err((at, format!("{:?} could be {a} or {b}; {advice}", cells[at])));
    }
    Ok(without_idle_times(moments))
}

/// Drops the time of day if no two times share a date. The hour of the close would then only keep
/// files from being joined.
fn without_idle_times(moments: Vec<RowTime>) -> Vec<RowTime> {
    let distinct = moments.iter().filter_map(|moment| moment.date_time()).unique();
    if !distinct.map(DateTime::date).all_unique() {
        return moments;
    }
    let day = |moment: RowTime| {
        moment.date_time().map_or(moment, |it| RowTime::Calendar(it.start_of_day()))
    };
    moments.into_iter().map(day).collect()
}

/// Whether the rows run from newest to oldest. The error gives the first row that is repeated or
/// out of order.
pub fn are_newest_first(moments: &[RowTime]) -> Result<bool, (usize, &'static str)> {
    let steps = || moments.array_windows().map(|[a, b]| b.compare(a));
    let first = steps().next();
    match steps().find_position(|&step| step.is_eq() || Some(step) != first) {
        Some((at, Ordering::Equal)) => Err((at + 1, "is repeated")),
        Some((at, _)) => Err((at + 1, "is out of order; sort the rows by date")),
        None => Ok(first == Some(Ordering::Less)),
    }
}

/// Reads dates that do not come from a CSV file, in any format that such a file may have.
pub fn read_dates(cells: &[&str]) -> Result<Vec<DateTime>, String> {
    let moments = read(cells, None).map_err(|(at, _)| at);
    let date = |(at, moment): (usize, &RowTime)| moment.date_time().ok_or(at);
    let dates = moments.and_then(|moments| moments.iter().enumerate().map(date).collect());
    dates.map_err(|at| format!("{:?} is not a date like 2024-01-31", cells[at]))
}
