//! Formats numbers and names for people, so that the terminal, the page and the plots agree. The
//! rest of `report`, `commands` and `cli` call it.

use itertools::Itertools;

use crate::learner::{Metric, Parameter, ParameterKey};
use crate::named::Named;
use crate::spec::{CompareSpec, Grid, PlotQuantity, SelectSpec, Spec};

pub const WALK_FORWARD: &str = "Only walk-forward could have been followed: it chooses before each fold on the past alone, and pays to switch. The in-sample best was chosen knowing these rounds.";

/// Formats a number to three significant digits.
pub fn number(value: f64) -> String {
    with_digits(value, 3)
}

/// Formats an axis's tick, with enough digits to tell ticks apart and too few to show rounding.
pub fn tick(value: f64) -> String {
    with_digits(value, 6).replacen('-', "−", usize::from(value < 0.0))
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

/// A setting's name, and the values that tell it from others, apart from those in `unsaid`.
pub fn learner(grid: &Grid, setting: u64, unsaid: &[ParameterKey]) -> String {
    let parameters = grid.parameters(setting);
    let tells = |&parameter: &ParameterKey| {
        let is_unusual = !grid.is_named && parameters[parameter] != grid.defaults[parameter];
        !unsaid.iter().any(|&unsaid| grid.are_tied(unsaid, parameter))
            && (grid.varies(parameter) || is_unusual)
    };
    let values = grid.axes().map(|axis| axis.parameter).filter(tells);
    let values = values.map(|parameter| {
        format!("{}={}", parameter_label(parameter), with_digits(parameters[parameter], 4))
    });
    std::iter::once(grid.label.clone()).chain(values).join(" ")
}

/// A phrase for what a selection seeks, with its limit if it has one.
pub fn goal(select: &SelectSpec) -> String {
    let limit = select.limit.map(|(goal, bound)| {
        let side = if goal.is_higher_better { "least" } else { "most" };
        format!(" with {} at {side} {bound}", metric_label(goal.metric))
    });
    let side = if select.goal.is_higher_better { "highest" } else { "lowest" };
    format!("the {side} {}{}", metric_label(select.goal.metric), limit.unwrap_or_default())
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

/// Formats a span of rounds, counted from 1, with their dates if they have any.
pub fn span([first, last]: [u32; 2], [first_date, last_date]: [&str; 2]) -> String {
    let dates = if first_date.is_empty() {
        String::new()
    } else {
        format!(" ({first_date} to {last_date})")
    };
    format!("rounds {first} to {last}{dates}")
}

/// A sentence that says what a comparison's differences measure.
pub fn comparison(compare: &CompareSpec) -> String {
    let matched = compare.at.map(|at| format!(" at the same {at}")).unwrap_or_default();
    format!(
        "Each setting's {} less that of {}{matched}, paired by seed",
        compare.value, compare.baseline
    )
}

pub fn parameter_label(key: ParameterKey) -> &'static str {
    let ParameterKey::Common(parameter) = key else { return key.name() };
    match parameter {
        Parameter::Epsilon => "ε",
        Parameter::Lambda => "λ",
        Parameter::C => "C",
        Parameter::EpsilonMin => "ν",
        Parameter::EpsilonMax => "D",
        Parameter::GradientBound => "G",
        Parameter::PenaltyWeight => "κ",
        Parameter::Rate => "η",
        Parameter::Delta => "δ",
        Parameter::Momentum => "μ",
        Parameter::Margin => "γ",
        _ => parameter.name(),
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
        assert_eq!([0.1 + 0.2, -0.0, -2.5e-4, 1e5].map(tick), ["0.3", "0", "−2.5e-4", "1e5"]);
        assert_eq!(estimate(460.0812, Some(0.012_34)), "460.1 ± 0.012");
    }
}
