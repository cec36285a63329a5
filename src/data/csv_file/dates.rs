//! A column of dates. Only their order matters, so every spelling that fits them all is kept, and
//! 01/02/2024 is in doubt only if its two readings would order the rows differently.

use std::cmp::Ordering;

use itertools::Itertools;
use jiff::civil::{Date, DateTime};

const PATTERNS: [&str; 11] = [
    "%Y/%m/%d",
    "%Y-%m-%d",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%d.%m.%Y",
    "%d-%m-%Y",
    "%m-%d-%Y",
    "%d %b %Y",
    "%d-%b-%Y",
    "%b %d, %Y",
    "%B %d, %Y",
];

#[derive(Clone, Copy)]
enum Spelling {
    /// With or without a time.
    Iso,
    Pattern(&'static str),
    /// A spreadsheet's serial number, a timestamp, or a count of rounds.
    Number,
}

impl Spelling {
    fn all() -> impl Iterator<Item = Self> {
        [Self::Iso].into_iter().chain(PATTERNS.map(Self::Pattern)).chain([Self::Number])
    }

    /// A number that rises with the date.
    fn read(self, cell: &str) -> Option<f64> {
        let moment: DateTime = match self {
            Self::Iso => cell.trim_end_matches('Z').parse().ok()?,
            Self::Pattern(pattern) => Date::strptime(pattern, cell).ok()?.into(),
            Self::Number => return cell.parse().ok().filter(|number: &f64| number.is_finite()),
        };
        Some(moment.duration_since(DateTime::default()).as_secs_f64())
    }
}

/// Whether a cell is a date and could not be a number.
pub fn is_date(cell: &str) -> bool {
    Spelling::Number.read(cell).is_none()
        && Spelling::all().any(|spelling| spelling.read(cell).is_some())
}

/// The dates so far, under one spelling.
#[derive(Clone, Copy)]
struct Reading {
    spelling: Spelling,
    last: Option<f64>,
    direction: Option<Ordering>,
}

impl Reading {
    /// `None` if the cell is not in this spelling, and an error if it is and does not fit.
    fn then(self, cell: &str) -> Option<Result<Self, &'static str>> {
        let date = self.spelling.read(cell)?;
        let direction = self.last.map(|last| date.total_cmp(&last));
        Some(match direction {
            Some(Ordering::Equal) => Err("is repeated"),
            _ if self.direction.is_some() && direction != self.direction => {
                Err("is out of order; sort the rows by date")
            }
            _ => Ok(Self { last: Some(date), direction, ..self }),
        })
    }
}

pub struct Dates {
    readings: Vec<Reading>,
}

impl Default for Dates {
    fn default() -> Self {
        Self {
            readings: Spelling::all()
                .map(|spelling| Reading { spelling, last: None, direction: None })
                .collect(),
        }
    }
}

impl Dates {
    pub fn add(&mut self, cell: &str) -> Result<(), String> {
        let (fitting, faults): (Vec<_>, Vec<_>) =
            self.readings.iter().filter_map(|reading| reading.then(cell)).partition_result();
        self.readings = fitting;
        match faults.first() {
            _ if !self.readings.is_empty() => Ok(()),
            Some(fault) => Err(format!("the date {cell} {fault}")),
            None => Err(format!("{cell:?} is not a date like those above it, or like 2024-01-31")),
        }
    }

    pub fn are_newest_first(&self) -> Result<bool, &'static str> {
        let directions =
            self.readings.iter().map(|reading| reading.direction == Some(Ordering::Less));
        directions.dedup().exactly_one().map_err(|_| {
            "the rows' order depends on whether the dates have the day or the month first; write them like 2024-01-31"
        })
    }
}
