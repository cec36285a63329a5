//! Builds the table of a run's leading settings, for the page and for `regretta report --table`.

use std::ops::Range;

use itertools::Itertools;

use crate::learner::Metric;
use crate::named::Named;
use crate::report::text_table::TextTable;
use crate::report::{ShownSettings, StoredRun, words};
use crate::spec::{PlotQuantity, Spec};
use crate::values::sorted_by_number;

/// Up to this many settings are listed in full.
const MOST_ROWS: u64 = 40;

/// All of a sweep's settings if the table has room for them, and otherwise none.
pub fn all_if_few(spec: &Spec) -> Range<u64> {
    let has_room = |&count: &u64| count <= MOST_ROWS && spec.halving.is_none();
    0..Some(spec.settings.len()).filter(has_room).unwrap_or(0)
}

/// The settings in the table, in ascending order.
pub fn listed_settings(run: &StoredRun) -> Vec<u64> {
    let best = run.manifest.best.values().flatten().copied().chain(run.manifest.selected);
    let known = best.filter(|&setting| setting < run.spec.settings.len());
    all_if_few(&run.spec).chain(known).sorted_unstable().dedup().collect()
}

/// The table, with the winner first and the others in the order of the spec's aim.
pub fn leaders_table(run: &StoredRun, shown: &ShownSettings) -> TextTable {
    let (spec, aim) = (&run.spec, run.spec.aim());
    let regret = spec.evaluate.takes_regret().then_some(Metric::Regret);
    let metrics = spec
        .headline_metrics()
        .into_iter()
        .chain([aim.metric])
        .chain(regret)
        .unique()
        .collect_vec();
    let mut header = vec!["setting", "learner"];
    header.extend(metrics.iter().map(|metric| metric.name()));
    header.extend(regret.iter().flat_map(|_| ["exponent", "verdict"]));
    header.extend(spec.compare.iter().flat_map(|_| ["difference", "beside the baseline"]));

    let rank = |&setting: &u64| match shown.reading(setting, PlotQuantity::Metric(aim.metric)) {
        _ if run.winner() == Some(setting) => f64::NEG_INFINITY,
        _ if spec.settings.grid(setting).structure.algorithm.has_hindsight() => f64::INFINITY,
        reading => reading.map_or(f64::INFINITY, |it| aim.cost(it.value)),
    };
    let settings = sorted_by_number(listed_settings(run), rank);
    let scope = match all_if_few(spec).is_empty() {
        false => "Every setting.",
        true => "The best settings by each ranked metric.",
    };
    let margins =
        (spec.seeds().len() > 1).then_some(" ± is the 95% margin of the mean over seeds.");
    let alone = regret.map(|_| " Each exponent and verdict is of this one sequence alone.");
    TextTable {
        heading: "Leading settings",
        introduction: format!("{scope}{}", margins.or(alone).unwrap_or_default()),
        header,
        rows: settings.map(|setting| row(spec, shown, setting, &metrics)).collect(),
    }
}

fn row(spec: &Spec, shown: &ShownSettings, setting: u64, metrics: &[Metric]) -> Vec<String> {
    let own = shown.get(setting);
    let missing = if shown.has_diverged(setting) { "diverged" } else { "" };
    let mut cells =
        vec![setting.to_string(), words::learner(spec.settings.grid(setting), setting, &[])];
    cells.extend(metrics.iter().map(|&metric| {
        own.and_then(|own| own.metrics[metric]).map_or(missing.into(), |it| it.to_string())
    }));
    if spec.evaluate.takes_regret() {
        let exponent = own.and_then(|own| own.exponent);
        cells.push(exponent.map(|it| words::exponent(it.value, it.interval)).unwrap_or_default());
        cells.push(own.and_then(|own| own.verdict).map_or("", Named::name).into());
    }
    if spec.compare.is_some() {
        cells.push(own.and_then(|own| own.difference).map(|it| it.to_string()).unwrap_or_default());
        cells.push(own.and_then(|own| own.standing).map_or("", Named::name).into());
    }
    cells
}
