//! Repairs or refuses the gaps where a series has no value, once `csv_file::read` has joined the
//! files. Nothing is ever filled from a later row.

use std::collections::HashSet;

use itertools::Itertools;

use super::panel::{Series, SeriesPanel, some_of};
use super::{CsvOptions, GapPolicy};
use crate::data::audit::listed;
use crate::data::dates::RowTime;
use crate::data::{Universe, ValueKind};

fn has_gap(series: &Series) -> bool {
    series.values.iter().any(|value| value.is_nan())
}

/// The series that must have a value in every row: all of them, or in a universe only the target.
fn gapless<'a>(panel: &'a SeriesPanel, options: &CsvOptions) -> &'a [Series] {
    &panel.series[if options.has_universe() { panel.series.len() - 1 } else { 0 }..]
}

impl GapPolicy {
    /// Applies this remedy to a panel whose target is last, and records what it changed.
    pub(super) fn apply(self, panel: &mut SeriesPanel, options: &CsvOptions) {
        let values = options.values;
        let repair = match self {
            Self::DropAsset => {
                let features = ..panel.series.len() - 1;
                let dropped = panel.series.extract_if(features, |series| has_gap(series));
                let names = dropped.map(|series| series.name).collect_vec();
                (!names.is_empty()).then(|| format!("dropped for gaps: {}", some_of(&names)))
            }
            Self::DropRound => {
                let is_whole = |row: usize| {
                    gapless(panel, options).iter().all(|series| !series.values[row].is_nan())
                };
                let (before, is_kept) = (panel.rows, (0..panel.rows).map(is_whole).collect_vec());
                let first =
                    is_kept.iter().position(|&is_kept| !is_kept).map(|row| when(panel, row));
                // Rows before every series has begun, or after one has ended, are no hole.
                let within = is_kept
                    .iter()
                    .positions(|&it| it)
                    .minmax()
                    .into_option()
                    .map_or(0, |(a, b)| b - a + 1);
                panel.keep_rows(&is_kept);
                let is_holed = values != ValueKind::Prices
                    && values != ValueKind::Features
                    && is_much(within - panel.rows, within);
                panel.warnings.extend(first.filter(|_| is_holed).map(|first| {
                    format!(
                        "the series' calendars differ: {} of {before} rows of returns were dropped, the first \
                         {first}, so the rest may span different periods; read prices, and set values = \"prices\"",
                        before - panel.rows
                    )
                }));
                (panel.rows < before)
                    .then(|| format!("rows dropped for gaps: {}", before - panel.rows))
            }
            Self::Hold => hold_all(panel, values),
            // The gaps stay, for `universe` to read.
            Self::Universe => None,
        };
        panel.repairs.extend(repair);
    }
}

/// Fills the gaps of every series, and describes the repair. The target is held only between values
/// of its own: past its last there is nothing to track.
fn hold_all(panel: &mut SeriesPanel, values: ValueKind) -> Option<String> {
    let target = panel.series.len() - 1;
    let mut counts = Vec::new();
    for (at, series) in panel.series.iter_mut().enumerate() {
        let own =
            series.values.iter().rposition(|value| !value.is_nan()).map_or(0, |last| last + 1);
        let first = series.values.iter().position(|value| !value.is_nan()).unwrap_or(own);
        let inner = panel.times.iter().flat_map(|times| {
            (first..own).filter(|&row| series.values[row].is_nan()).map(|row| times[row])
        });
        panel.filled.push((series.name.clone(), inner.collect()));
        let held = hold(&mut series.values[..if at == target { own } else { panel.rows }], values);
        if at != target && (1..panel.rows).contains(&own) {
            panel
                .last_prices
                .push((series.name.clone(), panel.times.as_ref().map(|times| times[own - 1])));
        }
        counts.extend((held > 0).then(|| format!("{} × {held}", series.name)));
    }
    (!counts.is_empty()).then(|| {
        // The target's, which is last, matters most.
        counts.reverse();
        format!("prices held: {}", some_of(&counts))
    })
}

/// Whether `part` is too many rows to be holidays. Holidays that differ between markets make a few
/// per cent of the rows, and not a fifth.
fn is_much(part: usize, whole: usize) -> bool {
    part > 2 && 5 * part > whole
}

/// Warns of series in which `hold` filled many rows, as it does for a weekly series beside daily
/// ones.
pub fn mostly_filled(panel: &SeriesPanel) -> Option<String> {
    let times = panel.times.as_ref()?;
    let read: HashSet<&str> = panel.series.iter().map(|series| series.name.as_str()).collect();
    let finding = |(name, filled): &(String, Vec<RowTime>)| {
        let is_left = |time: &&RowTime| times.binary_search_by(|it| it.compare(time)).is_ok();
        let left = filled.iter().filter(is_left).collect_vec();
        (read.contains(name.as_str()) && is_much(left.len(), panel.rows)).then(|| {
            format!("{name:?} in {} of {} rows, from {} on", left.len(), panel.rows, left[0])
        })
    };
    // The target, which is last, matters most.
    Some(format!(
        "the calendars differ, so `hold` has invented the prices of {}; to take only the rows that \
         all series have, such as weekly ones, set missing = \"drop-round\"",
        listed(panel.filled.iter().rev().filter_map(finding))?
    ))
}

/// The positions of the assets whose last price was held to the end.
pub fn delisted(panel: &SeriesPanel) -> Vec<usize> {
    let end = panel.times.as_ref().and_then(|times| times.last().copied());
    let ended = panel.last_prices.iter().filter(|(_, last)| end.is_none() || *last < end);
    let names: HashSet<&String> = ended.map(|(name, _)| name).collect();
    panel.series.iter().positions(|series| names.contains(&series.name)).collect()
}

pub fn warn_of_delisted(panel: &SeriesPanel, delisted: &[usize]) -> Option<String> {
    let names = delisted.iter().map(|&at| &panel.series[at].name).collect_vec();
    (!names.is_empty()).then(|| {
        format!(
            "there is no price in the last row for {}, so weight there counts as cash, and the weights \
             to trade have none of it; to leave it out altogether, set exclude = the names",
            some_of(&names)
        )
    })
}

/// Fills each gap with the last price, or a return of 0, and returns how many it filled. Gaps
/// before the first value stay.
fn hold(series: &mut [f64], values: ValueKind) -> usize {
    let mut held = 0;
    for row in 1..series.len() {
        if series[row].is_nan() && !series[row - 1].is_nan() {
            series[row] = if values == ValueKind::Prices { series[row - 1] } else { 0.0 };
            held += 1;
        }
    }
    held
}

/// Fails if any gap is left, naming the earliest and the remedies for it.
pub fn refuse(panel: &SeriesPanel, options: &CsvOptions) -> Result<(), String> {
    let first_gap = |series: &Series| series.values.iter().position(|value| value.is_nan());
    let gapped = gapless(panel, options)
        .iter()
        .filter_map(|series| Some((first_gap(series)?, series)))
        .collect_vec();
    let Some(&(row, series)) = gapped.iter().min_by_key(|(row, _)| *row) else { return Ok(()) };

    let others = match gapped.len() - 1 {
        0 => String::new(),
        count => format!(" (others with gaps: {count})"),
    };
    let has_ended = options.is_target(&series.name)
        && row > 0
        && series.values[row..].iter().all(|value| value.is_nan());
    let advice = match options.values {
        _ if has_ended && panel.times.is_some() => {
            "the target ends there, so set to = the date before, or set missing = \"drop-round\""
        }
        _ if options.missing.contains(&GapPolicy::Hold) => {
            "there is no earlier one to hold, so add \"drop-asset\" or \"drop-round\" to the remedies"
        }
        _ if options.missing.contains(&GapPolicy::DropAsset) || options.has_universe() => {
            "the target cannot be dropped, so add \"drop-round\" to the remedies"
        }
        ValueKind::Features => {
            "set missing = \"drop-asset\" to drop such columns, or \"drop-round\" to drop such rows"
        }
        _ => {
            "set missing = \"drop-asset\", \"drop-round\" or \"hold\", which holds the last price; or \"universe\", if assets are listed and delisted"
        }
    };
    Err(format!("{:?} has no value {}{others}; {advice}", series.name, when(panel, row)))
}

/// The assets that are eligible in each round: those with a price at the close before it. A return
/// shows that there was a price at both its ends.
pub fn universe(panel: &SeriesPanel, values: ValueKind) -> Result<Universe, String> {
    let assets = &panel.series[..panel.series.len() - 1];
    let lead = usize::from(values != ValueKind::Prices);
    let members = |close: usize| {
        let rows = close.saturating_sub(lead)..panel.rows.min(close + 1);
        assets
            .iter()
            .positions(|it| it.values[rows.clone()].iter().any(|value| !value.is_nan()))
            .collect_vec()
    };
    let closes = 0..panel.rows + lead;
    match closes.clone().find(|&close| members(close).is_empty()) {
        Some(close) => Err(format!(
            "no asset has a value {}, so nothing could be held then; remove that row, or choose dates \
             without it",
            when(panel, close.saturating_sub(lead))
        )),
        None => Ok(Universe::new(closes.map(members))),
    }
}

fn when(panel: &SeriesPanel, row: usize) -> String {
    match &panel.times {
        Some(times) => format!("on {}", times[row]),
        None => format!("in row {} of the data", row + 1),
    }
}
