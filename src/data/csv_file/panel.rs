//! A panel holds named series on common dates, oldest first, with NaN for a gap. `wide` and `long`
//! make panels, and `csv_file::read` joins them and turns the result into a table.

use std::path::Path;

use itertools::Itertools;
use jiff::civil::Date;
use ndarray::{Array1, Array2};

use super::CsvOptions;
use super::options::{is_same_name, no_such_column};
use crate::data::calendar::Calendar;
use crate::data::dates::RowTime;
use crate::data::{Table, ValueKind};
use crate::limits;

/// The most names that a summary lists. It counts the rest.
const MOST_NAMED: usize = 6;

#[derive(Default)]
pub struct SeriesPanel {
    pub rows: usize,
    pub times: Option<Vec<RowTime>>,
    /// The series. After `arrange`, the target is the last.
    pub series: Vec<Series>,
    pub left_out: Vec<String>,
    /// Notes for the summary on what was done about gaps, and about anything below the table.
    pub repairs: Vec<String>,
    pub warnings: Vec<String>,
    /// Whether some series was picked out of several fields.
    pub has_fields: bool,
    /// Each series that was held between values of its own, with the dates at which it was.
    pub filled: Vec<(String, Vec<RowTime>)>,
    /// The features that were held to the end, with the dates of their last own values.
    pub last_prices: Vec<(String, Option<RowTime>)>,
}

pub struct Series {
    pub name: String,
    pub values: Vec<f64>,
}

impl SeriesPanel {
    /// Joins panels on every date that any of them has.
    pub fn join(mut panels: Vec<(&Path, Self)>) -> Result<Self, String> {
        if panels.len() == 1 {
            return Ok(panels.remove(0).1);
        }
        if let Some((path, _)) = panels.iter().find(|(_, panel)| panel.times.is_none()) {
            return Err(format!("{} has no dates to be joined by", path.display()));
        }
        let all = panels
            .iter()
            .filter(|(_, panel)| !panel.series.is_empty())
            .flat_map(|(_, panel)| panel.times.iter().flatten().copied());
        let times = all.sorted_by(RowTime::compare).dedup().collect_vec();
        limits::check_cells(times.len(), panels.iter().map(|(_, panel)| panel.series.len()).sum())?;

        let mut joined = Self { rows: times.len(), ..Self::default() };
        for (_, panel) in panels {
            let rows = panel
                .times
                .iter()
                .flatten()
                .map(|own| times.partition_point(|time| time < own))
                .collect_vec();
            for series in panel.series {
                let mut values = vec![f64::NAN; times.len()];
                rows.iter().zip(series.values).for_each(|(&row, value)| values[row] = value);
                joined.series.push(Series { values, ..series });
            }
            joined.left_out.extend(panel.left_out);
            joined.repairs.extend(panel.repairs);
            joined.warnings.extend(panel.warnings);
            joined.has_fields |= panel.has_fields;
        }
        Ok(Self { times: Some(times), ..joined })
    }

    /// Checks the names that the options mention, and moves any target to the end.
    pub fn arrange(&mut self, options: &CsvOptions) -> Result<(), String> {
        let read = || self.series.iter().map(|series| series.name.as_str());
        let all = || read().chain(self.left_out.iter().map(String::as_str));
        if let Some(name) = read().duplicates().next() {
            return Err(format!(
                "two columns are named {name:?}; if each file is one ticker's, set field = \"its price's column\""
            ));
        }
        for listed in options.columns.iter().chain(&options.exclude) {
            if !all().any(|name| is_same_name(name, listed)) {
                return Err(no_such_column(listed, all()));
            }
        }
        let Some(wanted) = &options.target else { return Ok(()) };
        let exact = read().position(|name| name == wanted);
        let target = exact.or_else(|| read().position(|name| options.is_target(name)));
        let target = target.ok_or_else(|| no_such_column(wanted, all()))?;
        self.series[target..].rotate_left(1);
        Ok(())
    }

    /// Appends a nameless target that never moves, to a panel that has none.
    pub fn add_still_target(&mut self, values: ValueKind) {
        let still = if values == ValueKind::Prices { 1.0 } else { 0.0 };
        self.series.push(Series { name: String::new(), values: vec![still; self.rows] });
    }

    /// Keeps the rows dated from `from` to `to`, both included.
    pub fn keep_dates(&mut self, from: Option<Date>, to: Option<Date>) -> Result<(), String> {
        if from.or(to).is_none() {
            return Ok(());
        }
        let days = self
            .times
            .as_ref()
            .and_then(|times| times.iter().map(|time| Some(time.date_time()?.date())).collect());
        let days: Vec<Date> = days.ok_or("a choice of dates needs a column of them")?;
        let wanted = from.unwrap_or(Date::MIN)..=to.unwrap_or(Date::MAX);
        if !days.iter().any(|day| wanted.contains(day)) {
            let span = days.first().into_iter().chain(days.last()).join(" to ");
            return Err(format!("no row has one of the chosen dates; the rows run from {span}"));
        }
        self.keep_rows(&days.iter().map(|day| wanted.contains(day)).collect_vec());
        Ok(())
    }

    /// Drops the dates on which no series has a value.
    pub fn skip_holidays(&mut self) {
        let is_open = |row: usize| self.series.iter().any(|series| !series.values[row].is_nan());
        let (before, is_kept) = (self.rows, (0..self.rows).map(is_open).collect_vec());
        self.keep_rows(&is_kept);
        self.repairs.extend(
            (self.rows < before)
                .then(|| format!("dates without any value: {}", before - self.rows)),
        );
    }

    pub fn keep_rows(&mut self, is_kept: &[bool]) {
        fn keep<T>(items: &mut Vec<T>, is_kept: &[bool]) {
            let mut flags = is_kept.iter();
            items.retain(|_| flags.next() == Some(&true));
        }
        self.series.iter_mut().for_each(|series| keep(&mut series.values, is_kept));
        self.times.iter_mut().for_each(|times| keep(times, is_kept));
        self.rows = is_kept.iter().filter(|&&is_kept| is_kept).count();
    }

    pub fn summary(&self, values: ValueKind) -> String {
        let (target, features) = self.series.split_last().expect("the panel is arranged");
        let kind = if values == ValueKind::Features { "features" } else { "assets" };
        let ends = self.times.as_ref().and_then(|times| times.first().zip(times.last()));
        let span = ends.map(|(first, last)| format!(", {first} to {last}")).unwrap_or_default();
        let of =
            if values == ValueKind::Features { String::new() } else { format!(" of {values}") };
        let and = if target.name.is_empty() { "" } else { " and " };
        let read = format!(
            "{} rows{of}, {} {kind}{and}{}{span}",
            self.rows,
            features.len(),
            target.name.escape_debug()
        );
        let left_out = self.left_out.iter().filter(|name| !name.is_empty()).unique().collect_vec();
        let left_out = (!left_out.is_empty()).then(|| format!("left out {}", some_of(&left_out)));
        [read].into_iter().chain(left_out).chain(self.repairs.iter().cloned()).join("; ")
    }

    /// Makes the table, turning prices into returns. The panel must be arranged. An asset returns 0
    /// where it has a gap, as only those of a universe may.
    pub fn into_table(self, values: ValueKind) -> Result<Table, String> {
        let (target, features) = self.series.split_last().expect("the panel is arranged");
        if !(1..=limits::FEATURES).contains(&features.len()) {
            return Err(format!(
                "there are {} features beside the target; 1 to {} are allowed",
                features.len(),
                limits::FEATURES
            ));
        }
        let lead = usize::from(values == ValueKind::Prices);
        if self.rows <= lead {
            return Err(["no row is left", "a return needs two rows of prices"][lead].into());
        }
        let value = |series: &Series, round: usize| match values {
            ValueKind::Prices => series.values[round + 1] / series.values[round] - 1.0,
            _ => series.values[round],
        };
        let value =
            |series, round| Some(value(series, round)).filter(|it| !it.is_nan()).unwrap_or(0.0);
        let rounds = self.rows - lead;
        let cells = Array2::from_shape_fn((rounds, features.len()), |(round, at)| {
            value(&features[at], round)
        });
        let table = Table::new(cells, Array1::from_shape_fn(rounds, |round| value(target, round)));
        let table =
            table.and_then(|table| table.with_names(features.iter().map(|series| &series.name)));
        let dates = self.times.iter().flatten().skip(lead).filter_map(|time| time.date_time());
        Ok(table.map_err(|error| error.to_string())?.with_calendar(Calendar(dates.collect())))
    }
}

pub fn some_of(names: &[impl AsRef<str>]) -> String {
    let named = names.iter().take(MOST_NAMED).map(|name| name.as_ref().escape_debug()).join(", ");
    match names.len().saturating_sub(MOST_NAMED) {
        0 => named,
        rest => format!("{named} and {rest} more"),
    }
}
