//! Chooses round ticks for an axis, and words them. `ruler` calls it.

use itertools::Itertools;
use jiff::civil::Date;
use jiff::{Span, ToSpan};

use crate::report::plots::chart::AxisScale;
use crate::report::words;

/// The ticks of one axis.
#[derive(Default)]
pub struct Ticks {
    pub labelled: Vec<(f64, String)>,
    /// The short ticks between the powers of a logarithmic axis.
    pub minor: Vec<f64>,
    /// The power of ten that the labels leave out, for the axis's label to state.
    pub factor: Option<String>,
}

impl Ticks {
    /// About `wanted` ticks within `range`, and never many more.
    pub fn new(scale: &AxisScale, range @ [low, high]: [f64; 2], wanted: usize) -> Self {
        let labelled = match scale {
            AxisScale::Linear | AxisScale::Fitting => return Self::linear(range, wanted),
            AxisScale::Log => return Self::logarithmic(range, wanted),
            AxisScale::Percent => {
                let (values, power) = round_values(range, wanted);
                values.map(|it| (it, format!("{}%", decimal(100.0 * it, power + 2)))).collect()
            }
            AxisScale::Dates => dates(range, wanted),
            AxisScale::Names(names) => {
                let places = (0..).map(f64::from).zip(names.iter().cloned());
                let thinned = places.step_by(names.len().div_ceil(wanted).max(1));
                thinned.filter(|(at, _)| (low..=high).contains(at)).collect()
            }
        };
        Self { labelled, ..Self::default() }
    }

    fn linear(range @ [low, high]: [f64; 2], wanted: usize) -> Self {
        let (values, power) = round_values(range, wanted);
        let size = low.abs().max(high.abs()).log10().floor() as i32;
        let left_out = if (-2..=4).contains(&size) { 0 } else { size };
        let label = |value: f64| (value, decimal(value / 10_f64.powi(left_out), power - left_out));
        let factor = (left_out != 0).then(|| format!("×{}", power_of_ten(left_out)));
        Self { labelled: values.map(label).collect(), minor: Vec::new(), factor }
    }

    fn logarithmic(range @ [low, high]: [f64; 2], wanted: usize) -> Self {
        let powers = low.log10().floor() as i32..=high.log10().ceil() as i32;
        let multiples = |digits: &[u8], stride: i32| {
            let powers = powers.clone().filter(|power| power % stride == 0);
            let all = powers.cartesian_product(digits.iter().copied());
            let valued =
                all.map(|(power, digit)| (f64::from(digit) * 10_f64.powi(power), digit, power));
            valued.filter(|(value, ..)| (low..=high).contains(value)).collect_vec()
        };
        let decades = multiples(&[1], 1).len();
        let stride = decades.div_ceil(wanted + 1).max(1) as i32;
        let finer = multiples(&[1, 2, 5], 1);
        let has_room = decades < 2 || (decades < 3 && finer.len() <= wanted + 1);
        let chosen = if has_room { finer } else { multiples(&[1], stride) };
        if chosen.len() < 3 && decades < 2 {
            return Self::linear(range, wanted);
        }
        let is_plain = chosen.iter().all(|(_, _, power)| (-3..=3).contains(power));
        let label = |(value, digit, power)| match digit {
            _ if is_plain => (value, decimal(value, power)),
            1 => (value, power_of_ten(power)),
            _ => (value, format!("{digit}×{}", power_of_ten(power))),
        };
        let minor = multiples(if stride > 1 { &[1] } else { &[2, 3, 4, 5, 6, 7, 8, 9] }, 1);
        let minor = minor.into_iter().map(|(value, ..)| value).collect();
        Self { labelled: chosen.into_iter().map(label).collect(), minor, factor: None }
    }
}

/// The multiples within a range of a step that is 1, 2 or 5 times a power of ten, and that power.
fn round_values([low, high]: [f64; 2], wanted: usize) -> (impl Iterator<Item = f64>, i32) {
    let rough = (high - low) / wanted as f64;
    let below = rough.log10().floor() as i32;
    let (digit, power) = match rough / 10_f64.powi(below) {
        ..1.3 => (1.0, below),
        ..2.8 => (2.0, below),
        ..6.5 => (5.0, below),
        _ => (1.0, below + 1),
    };
    let step = digit * 10_f64.powi(power);
    let multiples = (low / step).ceil() as i64..=(high / step).floor() as i64;
    (multiples.take(2 * wanted).map(move |multiple| multiple as f64 * step), power)
}

/// A number written down to the digit of a power of ten, with a true minus sign.
fn decimal(value: f64, power: i32) -> String {
    format!("{value:.*}", (-power).max(0) as usize).replace('-', "−")
}

fn power_of_ten(power: i32) -> String {
    const RAISED: [char; 10] = ['⁰', '¹', '²', '³', '⁴', '⁵', '⁶', '⁷', '⁸', '⁹'];
    let raise = |sign: char| sign.to_digit(10).map_or('⁻', |digit| RAISED[digit as usize]);
    format!("10{}", power.to_string().chars().map(raise).collect::<String>())
}

/// Ticks on the first days of years or of months, or else on days, whichever are few enough.
fn dates([low, high]: [f64; 2], wanted: usize) -> Vec<(f64, String)> {
    let Some(first) = words::date_of_day(low) else { return Vec::new() };
    let days = (high - low) / wanted as f64;
    let (start, step, format): (Date, Span, _) = match days {
        ..20.0 => (first, (days.ceil() as i64).days(), "%Y-%m-%d"),
        ..200.0 => {
            let months = [1, 2, 3].into_iter().find(|&it| f64::from(it) * 31.0 > days).unwrap_or(6);
            (first.first_of_year(), months.months(), "%Y-%m")
        }
        _ => (first.first_of_year(), ((days / 366.0).ceil().min(1e4) as i64).years(), "%Y"),
    };
    let ticks = start.series(step).map(|date| (words::day_of_date(date.into()), date));
    let within = ticks.skip_while(|&(day, _)| day < low).take_while(|&(day, _)| day <= high);
    within.map(|(day, date)| (day, date.strftime(format).to_string())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(scale: &AxisScale, range: [f64; 2]) -> String {
        let ticks = Ticks::new(scale, range, 5);
        ticks.labelled.into_iter().map(|(_, label)| label).chain(ticks.factor).join(" ")
    }

    #[test]
    fn ticks_are_round_and_short() {
        assert_eq!(labels(&AxisScale::Linear, [-0.11, 0.33]), "−0.1 0.0 0.1 0.2 0.3");
        assert_eq!(labels(&AxisScale::Linear, [1.4e-4, 3.4e-4]), "1.5 2.0 2.5 3.0 ×10⁻⁴");
        assert_eq!(labels(&AxisScale::Percent, [0.0, 0.021]), "0.0% 0.5% 1.0% 1.5% 2.0%");
        assert_eq!(labels(&AxisScale::Log, [0.015, 0.6]), "0.02 0.05 0.1 0.2 0.5");
        assert_eq!(labels(&AxisScale::Log, [0.5, 2e9]), "10⁰ 10² 10⁴ 10⁶ 10⁸");
        assert_eq!(labels(&AxisScale::Dates, [18_200.0, 19_400.0]), "2020 2021 2022 2023");
        assert_eq!(labels(&AxisScale::Dates, [18_270.0, 18_500.0]), "2020-03 2020-05 2020-07");
    }
}
