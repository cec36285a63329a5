//! Formats results as text tables. `cli` and `commands::bench` print them, and `warnings` puts one
//! in the error of a failed check.

use itertools::Itertools;

use super::{SelectionResult, TextTable, words};
use crate::analysis::{
    BaselineDifference, ComparisonVerdict, LeadersAndCounts, MeanDifference, MeanEstimate,
    RegretVerdict, SettingSummary,
};
use crate::learner::Metric;
use crate::named::Named;
use crate::spec::SelectSpec;
use crate::sweep::Sweep;
use crate::verify::Verification;

/// Aligned columns under a header, with no rules.
pub fn table<R: Into<comfy_table::Row>>(
    header: impl Into<comfy_table::Row>,
    rows: impl IntoIterator<Item = R>,
) -> String {
    let mut table = comfy_table::Table::new();
    table.load_style(comfy_table::presets::NOTHING).set_header(header).add_rows(rows);
    table.trim_fmt()
}

pub fn text_table(TextTable { introduction, header, rows, .. }: &TextTable) -> String {
    format!("{introduction}\n{}", table(header, rows))
}

pub fn size(sweep: &Sweep) -> String {
    format!(
        "settings × seeds = {} × {} = {}, N = {}, T = {}",
        sweep.spec.settings.len(),
        sweep.spec.seeds().len(),
        sweep.spec.learners(),
        sweep.source.features(),
        sweep.rounds,
    )
}

/// A table of the best settings for each ranked metric.
pub fn rankings(sweep: &Sweep, highlights: &LeadersAndCounts) -> Vec<String> {
    let all = sweep.spec.leading_metrics().into_iter().zip(&highlights.rankings);
    let with_leaders = all.filter(|(_, leaders)| !leaders.is_empty());
    with_leaders.map(|(metric, leaders)| ranking(sweep, metric, leaders)).collect()
}

fn ranking(sweep: &Sweep, by: Metric, leaders: &[SettingSummary]) -> String {
    let metrics = sweep.spec.headline_metrics();
    let header = ["setting", "learner"]
        .map(String::from)
        .into_iter()
        .chain(metrics.iter().map(Metric::to_string));
    let rows = leaders.iter().map(|summary| {
        let learner = learner(sweep, summary);
        let cells = metrics
            .iter()
            .map(|&metric| summary.estimates[metric].map(estimate).unwrap_or_default());
        [summary.setting.to_string(), learner].into_iter().chain(cells).collect::<Vec<_>>()
    });
    let best = if by.is_higher_better() { "Highest" } else { "Lowest" };
    let over = if sweep.spec.seeds().len() > 1 { " (mean over seeds ± 95%)" } else { "" };
    format!("{best} {by}{over}:\n{}", table(header.collect::<Vec<_>>(), rows))
}

/// The chosen setting, and how choosing in that way did in the walk-forward test.
pub fn decision(sweep: &Sweep, select: &SelectSpec, decision: &SelectionResult) -> Vec<String> {
    let choice = decision.best.map(|best| {
        let learner = words::learner(sweep.spec.settings.grid(best.setting), best.setting, &[]);
        format!(
            "Sought: {}.\nChosen: setting {}, {learner}. Its weights are in weights.csv.",
            words::goal(select),
            best.setting
        )
    });
    let test = decision.strategy_metrics.as_ref().map(|strategy_metrics| {
        let (first, calendar) = (sweep.stops.choices[0], sweep.source.calendar());
        let span = words::span(
            [first + 1, sweep.rounds],
            [&calendar.text(first), &calendar.text(sweep.rounds - 1)],
        );
        let metrics = sweep.spec.backtest_metrics();
        let rows = strategy_metrics.iter().map(|each| {
            let cell =
                |&metric: &Metric| each.metrics[metric].map(words::number).unwrap_or_default();
            [each.strategy.to_string()].into_iter().chain(metrics.iter().map(cell)).collect_vec()
        });
        let header = [""].into_iter().chain(metrics.iter().map(|it| it.name())).collect_vec();
        format!(
            "After costs, on {span}:\n{}\n{}",
            table(header, rows),
            words::WALK_FORWARD.replace(". ", ".\n")
        )
    });
    let deflated = decision.strategy_metrics.iter().flatten().find_map(|it| it.deflated_ratio);
    let luck = deflated.map(|ratio| words::luck(&sweep.spec, ratio));
    choice.into_iter().chain(test).chain(luck).chain(decision.trades.clone()).collect()
}

/// The winner, and the advice about it.
pub fn advice(sweep: &Sweep, winner: u64, advice: &[String]) -> String {
    let heading = format!(
        "The winner is {}, and best.toml runs it alone.",
        words::setting(&sweep.spec, winner)
    );
    [&heading].into_iter().chain(advice).join("\n- ")
}

/// A table of each setting's regret and verdict, or of the first few and a count of all verdicts.
pub fn regrets(sweep: &Sweep, highlights: &LeadersAndCounts) -> Option<String> {
    let row = |summary: &SettingSummary| {
        let finding = summary.regret.as_ref()?;
        let optional = |value: Option<f64>| {
            value.map(|value| words::with_digits(value, 5)).unwrap_or_default()
        };
        let [low, high] = finding.interval;
        let exponent = finding
            .exponent
            .map(|exponent| words::exponent(exponent, low.zip(high).map(Into::into)));
        let crossing =
            finding.crossing_round.map(|round| format!("; would cross at T = {round:.1e}"));
        Some([
            summary.setting.to_string(),
            learner(sweep, summary),
            optional(Some(finding.regret)),
            optional(finding.bound),
            finding.largest_ratio.map(words::number).unwrap_or_default(),
            exponent.unwrap_or_default(),
            finding.shape.map_or("", Named::name).into(),
            finding.observed_gradient.map(words::number).unwrap_or_default(),
            format!("{}{}", finding.verdict, crossing.unwrap_or_default()),
        ])
    };
    let header = [
        "setting",
        "learner",
        "regret",
        "bound",
        "largest ratio",
        "exponent",
        "growth",
        "observed G",
        "verdict",
    ];
    let mut text = format!("Regret:\n{}", table(header, highlights.regrets.iter().filter_map(row)));
    if highlights.verdicts.iter().sum::<u64>() > highlights.regrets.len() as u64 {
        let counts =
            RegretVerdict::ALL.iter().zip(highlights.verdicts).filter(|&(_, count)| count > 0);
        text += &format!(
            "\n In all settings: {}",
            counts.map(|(verdict, count)| format!("{count} {verdict}")).join(", ")
        );
    }
    if highlights.verdicts[RegretVerdict::WithinSqrt as usize] > 0 {
        text += "\n within-sqrt speaks of these rounds alone. A constant step can look settled long before it fails.";
    }
    text += match sweep.spec.seeds().len() {
        1 => "\n Each exponent and verdict is of this one sequence alone.",
        2..5 => "\n An interval, and so a verdict on growth, needs 5 seeds.",
        _ => "",
    };
    (!highlights.regrets.is_empty()).then_some(text)
}

/// A table of each setting's difference from the baseline, or of the first few and a count of all
/// verdicts.
pub fn comparison(sweep: &Sweep, differences: &[BaselineDifference]) -> Option<String> {
    const MOST_LISTED: usize = 40;
    let compare = sweep.spec.compare.as_ref()?;
    let estimate = |MeanDifference { mean, margin }| words::estimate(mean, margin);
    let row = |difference: &BaselineDifference| {
        let BaselineDifference { setting, at, gap, beyond, .. } = *difference;
        let beyond = beyond.map(|beyond| format!(" by {}", estimate(beyond))).unwrap_or_default();
        [
            setting.to_string(),
            words::learner(sweep.spec.settings.grid(setting), setting, &[]),
            at.map(|at| words::with_digits(at, 4)).unwrap_or_default(),
            gap.map(estimate).unwrap_or_default(),
            format!("{}{beyond}", difference.standing().map_or("", Named::name)),
        ]
    };
    let header =
        ["setting", "learner", compare.at.map_or("", Named::name), "difference", "verdict"];
    let rows = differences.iter().take(MOST_LISTED).map(row);
    let mut text = format!("{}:\n{}", words::comparison(compare), table(header, rows));
    if differences.len() > MOST_LISTED {
        let counts = differences.iter().filter_map(BaselineDifference::standing).counts();
        let count = |standing| Some(format!("{} {standing}", counts.get(standing)?));
        text += &format!(
            "\n In all of comparison.csv: {}",
            ComparisonVerdict::ALL.iter().filter_map(count).join(", ")
        );
    }
    Some(text)
}

fn learner(sweep: &Sweep, summary: &SettingSummary) -> String {
    words::learner(sweep.spec.settings.grid(summary.setting), summary.setting, &[])
}

fn estimate(estimate: MeanEstimate) -> String {
    words::estimate(estimate.mean, estimate.margin)
}

pub fn verification(verification: &Verification) -> String {
    let rows = verification.checks.iter().map(|check| {
        [
            check.name.to_owned(),
            check.comparisons.to_string(),
            format!("{:.1e}", check.error),
            format!("{:.1e}", check.tolerance),
            if check.holds() { "ok".into() } else { format!("MISMATCH at {}", check.worst_at) },
        ]
    });
    let checks = table(["check", "comparisons", "worst error", "its tolerance", ""], rows);
    let branches: Vec<String> =
        verification.branches.iter().map(|(name, count)| format!("{name}: {count}")).collect();
    format!("{checks}\n\nBranches among the checked steps: {}", branches.join("; "))
}
