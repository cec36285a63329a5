//! Formats numbers and names for people, so that the terminal, the page and the plots agree. The
//! rest of `report`, `commands` and `cli` call it.

use std::fmt::Display;

use itertools::Itertools;
use jiff::SignedDuration;
use jiff::civil::{Date, DateTime, date};

use crate::analysis::ConfirmedSetting;
use crate::learner::{Metric, Parameter, ParameterKey};
use crate::named::Named;
use crate::spec::{CompareSpec, Goal, Grid, PlotQuantity, SelectSpec, Spec};

pub const WALK_FORWARD: &str = "Only walk-forward could have been followed: it chooses before each fold on the past alone, and pays to switch. The in-sample best was chosen knowing these rounds.";

/// The moment from which an axis of dates counts its days.
const EPOCH: DateTime = date(1970, 1, 1).at(0, 0, 0, 0);
const DAY: SignedDuration = SignedDuration::from_hours(24);

/// Formats a number to three significant digits.
pub fn number(value: f64) -> String {
    with_digits(value, 3)
}

/// Formats a count with commas between its thousands.
pub fn count(count: u64) -> String {
    match count {
        ..1000 => count.to_string(),
        _ => format!("{},{:03}", self::count(count / 1000), count % 1000),
    }
}

pub fn percent(share: f64) -> String {
    format!("{:.0}%", 100.0 * share)
}

/// Joins items as in "a, b and c".
pub fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    match &items.into_iter().collect_vec()[..] {
        [most @ .., last] if !most.is_empty() => format!("{} and {last}", most.iter().format(", ")),
        few => few.iter().join(""),
    }
}

/// The day of each of some dates, if all are dates and they span enough days to fill an axis.
pub fn days<'a>(dates: impl Iterator<Item = &'a str>) -> Option<Vec<f64>> {
    let days: Vec<f64> =
        dates.map(|date| date.parse().ok().map(day_of_date)).collect::<Option<_>>()?;
    days.iter()
        .minmax()
        .into_option()
        .is_some_and(|(first, last)| last - first >= 3.0)
        .then_some(days)
}

pub fn day_of_date(date: DateTime) -> f64 {
    date.duration_since(EPOCH).div_duration_f64(DAY)
}

pub fn date_of_day(day: f64) -> Option<Date> {
    Some(EPOCH.checked_add(DAY.checked_mul(day.floor() as i32)?).ok()?.date())
}

pub fn with_digits(value: f64, digits: usize) -> String {
    let rounded: f64 = format!("{value:.*e}", digits - 1).parse().unwrap_or(value);
    // Adding zero turns −0 into 0.
    if rounded == 0.0 || (1e-3..1e4).contains(&rounded.abs()) {
        format!("{}", rounded + 0.0)
    } else {
        format!("{rounded:e}")
    }
}

/// Formats a mean, with the margin of its interval if it has one.
pub fn estimate(mean: f64, margin: Option<f64>) -> String {
    [Some(with_digits(mean, 4)), margin.map(|margin| with_digits(margin, 2))]
        .into_iter()
        .flatten()
        .join(" ± ")
}

/// Formats the exponent of a regret's growth, with its interval if it has one.
pub fn exponent(exponent: f64, interval: Option<[f64; 2]>) -> String {
    let text = interval.map_or(format!("{exponent:.2}"), |[low, high]| {
        format!("{exponent:.2} ({low:.2} to {high:.2})")
    });
    text.replace("-0.00", "0.00")
}

/// A setting by its number, its name and its values.
pub fn setting(spec: &Spec, setting: u64) -> String {
    format!("setting {setting}, {}", learner(spec.settings.grid(setting), setting, &[]))
}

/// A setting's name, and the values that tell it from others, apart from those in `unsaid`. Each
/// value has the spec's key, so that it can be typed back.
pub fn learner(grid: &Grid, setting: u64, unsaid: &[ParameterKey]) -> String {
    described(grid, setting, unsaid, |key| key)
}

/// As [`learner`], but with the parameters' symbols, for a figure.
pub fn legend(grid: &Grid, setting: u64, unsaid: &[ParameterKey]) -> String {
    described(grid, setting, unsaid, symbol)
}

fn described(grid: &Grid, setting: u64, unsaid: &[ParameterKey], name: fn(&str) -> &str) -> String {
    let parameters = grid.parameters(setting);
    let tells = |&parameter: &ParameterKey| {
        let is_unusual = !grid.is_named && parameters[parameter] != grid.defaults[parameter];
        !unsaid.iter().any(|&unsaid| grid.are_tied(unsaid, parameter))
            && (grid.varies(parameter) || is_unusual)
    };
    let values = grid.axes().map(|axis| axis.parameter).filter(tells);
    let values = values.map(|parameter| {
        format!("{}={}", name(parameter.name()), with_digits(parameters[parameter], 4))
    });
    std::iter::once(grid.label.clone()).chain(values).join(" ")
}

/// A phrase for what a selection seeks, with its limit if it has one.
pub fn goal(select: &SelectSpec) -> String {
    let limit = select.limit.map(|(goal, bound)| {
        let side = if goal.is_higher_better { "least" } else { "most" };
        format!(" with {} at {side} {bound}", goal.metric)
    });
    format!("the {}{}", superlative(select.goal), limit.unwrap_or_default())
}

/// A phrase such as "lowest rmse".
pub fn superlative(goal: Goal) -> String {
    format!("{} {}", if goal.is_higher_better { "highest" } else { "lowest" }, goal.metric)
}

/// A phrase for which rows the tables have, when `keep` has left only `settings` settings.
pub fn kept(spec: &Spec, settings: u64) -> String {
    format!(
        "the rows of {settings} of the {} settings: the best {} by {}{}; the others were left out",
        spec.settings.len(),
        spec.keep().unwrap_or_default(),
        spec.leading_metrics().iter().join(" and by "),
        if spec.select.is_some() { ", and the selected" } else { "" },
    )
}

/// A sentence on what became of the chosen setting, the first of `confirmed`, on fresh seeds.
pub fn confirmation(spec: &Spec, confirmed: &[ConfirmedSetting]) -> Option<String> {
    let (SelectSpec { goal, confirm, .. }, chosen) = (spec.select.as_ref()?, confirmed.first()?);
    let Some(fresh) = chosen.fresh else {
        return Some(format!("On {confirm} fresh seeds, the winner diverged at least once."));
    };
    let is_ahead = |other: &&ConfirmedSetting| {
        other.difference.is_some_and(|it| goal.cost(it.mean) < -it.margin.unwrap_or_default())
    };
    let ahead = confirmed.iter().filter(is_ahead).map(|other| other.setting).collect_vec();
    let rivals = match ahead[..] {
        [] => "No other leader does clearly better there".into(),
        [only] => format!("Setting {only} does clearly better there"),
        _ => format!("Settings {} do clearly better there", list(ahead)),
    };
    Some(format!(
        "The winner's {} was {} in the sweep that chose it. On {confirm} fresh seeds it is {}, which is \
         the value to expect. {rivals}.",
        goal.metric,
        number(chosen.in_sweep),
        estimate(fresh.mean, fresh.margin)
    ))
}

/// Formats a span of rounds, counted from 1, with their dates if they have any.
pub fn span([first, last]: [u32; 2], [first_date, last_date]: [&str; 2]) -> String {
    let dates = if first_date.is_empty() {
        String::new()
    } else {
        format!(" ({first_date} to {last_date})")
    };
    format!("rounds {first} to {last}{dates}")
}

/// A sentence on whether the in-sample best, with this deflated ratio, is more than luck.
pub fn luck(spec: &Spec, deflated_ratio: f64) -> String {
    const CONFIDENT: f64 = 0.95;
    let (extent, side) =
        if deflated_ratio > CONFIDENT { ("more", "above") } else { ("no more", "not above") };
    format!(
        "The in-sample best's edge is {extent} than luck among {} settings would explain: its deflated \
         ratio, {deflated_ratio:.3}, is {side} {CONFIDENT}.",
        count(spec.settings.len())
    )
}

/// A sentence that says what a comparison's differences measure.
pub fn comparison(compare: &CompareSpec) -> String {
    let matched = compare.at.map(|at| format!(" at the same {at}")).unwrap_or_default();
    format!(
        "Each setting's {} less that of {}{matched}, paired by seed",
        compare.value, compare.baseline
    )
}

/// The symbol that the literature has for the parameter with this key, or else the key.
pub fn symbol(key: &str) -> &str {
    match Parameter::from_name(key) {
        Some(Parameter::Epsilon) => "ε",
        Some(Parameter::Lambda) => "λ",
        Some(Parameter::C) => "C",
        Some(Parameter::EpsilonMin) => "ν",
        Some(Parameter::EpsilonMax) => "D",
        Some(Parameter::GradientBound) => "G",
        Some(Parameter::PenaltyWeight) => "κ",
        Some(Parameter::Rate) => "η",
        Some(Parameter::Delta) => "δ",
        Some(Parameter::Momentum) => "μ",
        Some(Parameter::Margin) => "γ",
        _ => key,
    }
}

/// A parameter's symbol, after its key unless that only spells the symbol out.
pub fn axis_label(key: &str) -> String {
    match symbol(key) {
        symbol if symbol == key || "ελCδ".contains(symbol) => symbol.into(),
        symbol => format!("{key} {symbol}"),
    }
}

pub fn quantity_label(quantity: PlotQuantity) -> &'static str {
    match quantity {
        PlotQuantity::Metric(metric) => metric_label(metric),
        PlotQuantity::Exponent => "regret's exponent",
        PlotQuantity::Difference => "difference from the baseline",
    }
}

pub fn metric_label(metric: Metric) -> &'static str {
    match metric {
        Metric::Rmse => "RMSE",
        Metric::TrackingError => "tracking error",
        Metric::ExcessReturn => "excess return",
        Metric::MistakeBound => "bound on mistakes",
        Metric::MeanLoss => "mean loss",
        Metric::DynamicRegret => "dynamic regret",
        Metric::FinalEpsilon => "final ε",
        Metric::ZeroShare => "share of zero weights",
        Metric::Objective => "training objective",
        Metric::DualityGap => "duality gap",
        Metric::TestError => "held-out error",
        Metric::TestRmse => "held-out RMSE",
        Metric::RegretBound => "bound on regret",
        Metric::BoundRatio => "greatest regret ÷ bound",
        Metric::ObservedGradient => "observed gradient",
        Metric::HindsightGap => "gap in hindsight",
        Metric::NetExcessReturn => "net excess return",
        Metric::AnnualTrackingError => "annual tracking error",
        Metric::InformationRatio => "information ratio",
        Metric::MaxDrawdown => "maximum drawdown",
        Metric::LogWealth => "log wealth",
        Metric::NetLogWealth => "net log wealth",
        Metric::SharpeRatio => "Sharpe ratio",
        Metric::Turnover
        | Metric::Holdings
        | Metric::Mistakes
        | Metric::Updates
        | Metric::Regret => metric.name(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_short_and_free_of_rounding_noise() {
        assert_eq!([0.1 + 0.2, -0.0, -2.5e-4, 1e5].map(number), ["0.3", "0", "-2.5e-4", "1e5"]);
        assert_eq!([999, 1_048_576].map(count), ["999", "1,048,576"]);
        assert_eq!(estimate(460.0812, Some(0.012_34)), "460.1 ± 0.012");
    }
}
