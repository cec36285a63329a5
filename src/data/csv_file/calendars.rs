//! Checks that the target and the assets share one calendar. `csv_file::read` asks before it
//! repairs gaps, which would only be a symptom of a mismatch.

use std::collections::HashSet;

use itertools::Itertools;
use jiff::ToSpan;
use jiff::civil::DateTime;

use super::panel::{Series, SeriesPanel};

/// So few dates could fit a day apart by chance.
const LEAST_DATES: usize = 6;

pub enum CalendarMismatch {
    /// The target and the assets share no date, so no remedy for gaps can join them.
    NoCommonDate(String),
    /// The dates would fit far better a day apart, as stamps in another time zone do.
    DayOut(String),
}

/// Compares the target's dates with the assets'. The target must be the panel's last series.
pub fn mismatch(panel: &SeriesPanel) -> Option<CalendarMismatch> {
    let (times, (target, assets)) = (panel.times.as_ref()?, panel.series.split_last()?);
    let dates_of = |some: &[Series]| -> Vec<DateTime> {
        let has_value = |&(row, _): &(usize, _)| some.iter().any(|it| !it.values[row].is_nan());
        times.iter().enumerate().filter(has_value).filter_map(|(_, it)| it.date_time()).collect()
    };
    let (own, theirs) = (dates_of(std::slice::from_ref(target)), dates_of(assets));
    // Only the stretch that both cover can tell, with a day to spare at each end.
    let (first, last) =
        (theirs.first()?.saturating_sub(1.day()), theirs.last()?.saturating_add(1.day()));
    let own = own.into_iter().filter(|date| (first..=last).contains(date)).collect_vec();
    let known: HashSet<DateTime> = theirs.iter().copied().collect();
    let misses = |days: i64| {
        own.iter().filter(|it| !known.contains(&it.saturating_add(days.days()))).count()
    };

    let (name, [early, unshifted, late]) = (&target.name, [1, 0, -1].map(misses));
    let example = own.iter().find(|date| !known.contains(date))?;
    let text = |date: &DateTime| crate::data::dates::RowTime::Calendar(*date);
    if unshifted == own.len() && own.len() > 1 {
        let nearest = theirs[theirs.partition_point(|date| date < example).saturating_sub(1)];
        return Some(CalendarMismatch::NoCommonDate(format!(
            "{name:?} and the assets have different calendars, with no date in common: it has {} \
             where they have {}; date each period alike in all files, as in 2024-01 for a month",
            text(example),
            text(&nearest)
        )));
    }
    let is_day_out =
        own.len() >= LEAST_DATES && 10 * unshifted > own.len() && 4 * early.min(late) < unshifted;
    is_day_out.then(|| {
        CalendarMismatch::DayOut(format!(
            "{name:?} looks a day out: it has {} and the assets do not, and all its dates fit theirs \
             a day {}; if they are stamps in another time zone, such as UTC, correct them to the \
             exchange's own dates",
            text(example),
            if early < late { "later" } else { "earlier" }
        ))
    })
}
