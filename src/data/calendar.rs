//! A calendar holds the dates on which a table's rounds ended. `spec::backtest` infers the rounds
//! in a year from it, and `report` prints its dates.

use itertools::Itertools;
use jiff::civil::{DateTime, Time, Weekday};

/// A date for each round, or none at all.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Calendar(pub Vec<DateTime>);

impl Calendar {
    /// The date of a round counted from 0, or an empty string if it has none.
    pub fn text(&self, round: u32) -> String {
        match self.0.get(round as usize) {
            Some(moment) if moment.time() == Time::MIN => moment.date().to_string(),
            Some(moment) => moment.to_string(),
            None => String::new(),
        }
    }

    /// The number of rounds in a year, if rounds are days, weeks, months, quarters or years.
    pub fn periods(&self) -> Option<f64> {
        let hours = self.0.array_windows().map(|[a, b]| b.duration_since(*a).as_hours());
        let usual = hours.sorted_unstable().nth(self.0.len().checked_sub(2)? / 2)?;
        let is_weekend =
            |moment: &&DateTime| matches!(moment.weekday(), Weekday::Saturday | Weekday::Sunday);
        Some(match usual / 24 {
            1..=3 if 4 * self.0.iter().filter(is_weekend).count() > self.0.len() => 365.0,
            1..=3 => 252.0,
            6..=8 => 52.0,
            27..=33 => 12.0,
            88..=94 => 4.0,
            362..=368 => 1.0,
            _ => return None,
        })
    }
}

#[cfg(test)]
mod tests {
    use jiff::ToSpan;
    use jiff::civil::date;

    use super::*;

    #[test]
    fn the_rounds_in_a_year_follow_from_the_dates() {
        let every = |span| date(2024, 1, 1).at(0, 0, 0, 0).series(span).take(28);
        let periods = [1.day(), 1.week(), 1.month(), 1.hour()]
            .map(|span| Calendar(every(span).collect()).periods());
        assert_eq!(periods, [Some(365.0), Some(52.0), Some(12.0), None]);
        let weekdays = every(1.day()).filter(|day| day.weekday().to_monday_zero_offset() < 5);
        assert_eq!(Calendar(weekdays.collect()).periods(), Some(252.0));
        assert_eq!(Calendar::default().periods(), None);
    }
}
