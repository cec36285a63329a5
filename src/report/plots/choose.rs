//! Decides which plots a sweep gets. `publish` asks before a run, to know which settings to watch,
//! and again to draw.

use itertools::Itertools;

use super::select::fits_in_lines;
use crate::learner::{Metric, ParameterKey, Threshold};
use crate::spec::{Grid, PlotKind, PlotQuantity, PlotSpec, RegretKind, Spec, Task};
use crate::values::sorted_by_number;

/// At most this many grids get plots of their own by default, and each this many density plots.
const MOST_LARGE_GRIDS: usize = 3;
const MOST_DENSITIES: usize = 4;

/// The plots that the spec declares, or else defaults that suit what it measures and varies.
pub fn plots_for(spec: &Spec) -> Vec<PlotSpec> {
    // The defaults survey all settings, and halving leaves only its finalists.
    let has_defaults = spec.plots.is_empty() && spec.halving.is_none();
    let plots = if has_defaults { defaults(spec) } else { spec.plots.clone() };
    let split = plots.into_iter().flat_map(|plot| by_kind_of_regret(plot, spec));
    split.unique_by(|plot| plot.name.to_lowercase()).collect()
}

fn defaults(spec: &Spec) -> Vec<PlotSpec> {
    let grids = spec.settings.grids();
    let (is_tracking, takes_regret) = (spec.task == Task::Tracking, spec.evaluate.takes_regret());
    let leading = spec.leading_metrics();
    let values =
        [Some(PlotQuantity::Metric(leading[0])), takes_regret.then_some(PlotQuantity::Exponent)];
    let values = || values.into_iter().flatten();
    let mut kinds = Vec::new();

    if grids.iter().any(|grid| grid.has_rival_axes()) {
        kinds.push(PlotKind::Importance);
    }
    if is_tracking && spec.settings.len() > 1 {
        let axes = if spec.backtest.is_some() {
            [Metric::AnnualTrackingError, Metric::NetExcessReturn]
        } else {
            [Metric::TrackingError, Metric::ExcessReturn]
        };
        let [x, y] = axes.map(PlotQuantity::Metric);
        kinds.push(PlotKind::TradeOff { x, y });
    }
    if let Some(at) = spec.compare.as_ref().and_then(|compare| compare.at) {
        kinds.push(PlotKind::TradeOff { x: PlotQuantity::Metric(at), y: PlotQuantity::Difference });
    }
    if spec.evaluate.curve_points.is_some() {
        let learns_epsilon = grids.iter().any(|grid| grid.structure.threshold != Threshold::Fixed);
        let of_weights = [Metric::Objective, Metric::DualityGap, Metric::ZeroShare]
            .into_iter()
            .filter(|&metric| spec.measures(metric));
        let metrics = leading
            .into_iter()
            .chain(of_weights)
            .chain(learns_epsilon.then_some(Metric::FinalEpsilon));
        kinds.extend(takes_regret.then_some(PlotKind::Regret));
        kinds.extend(metrics.map(|value| PlotKind::Curves { value }));
    }
    for axes in grids.iter().map(varied_axes) {
        kinds.extend(
            axes.first()
                .into_iter()
                .flat_map(|&x| values().map(move |value| PlotKind::Profile { value, x })),
        );
        if let [x, y, ..] = axes[..] {
            kinds.extend(values().map(|value| PlotKind::HeatMap { value, x, y }));
        }
    }
    let mut plots = kinds.into_iter().map(PlotSpec::from).unique_by(|it| it.name.clone()).collect();
    let large = grids.iter().positions(|grid| grid.has_rival_axes() && !fits_in_lines([grid]));
    large.take(MOST_LARGE_GRIDS).for_each(|number| add_overviews(&mut plots, spec, number));
    plots
}

/// Adds the plots that show all settings of a grid that has too many for lines.
fn add_overviews(plots: &mut Vec<PlotSpec>, spec: &Spec, number: usize) {
    let (grid, value) = (&spec.settings.grids()[number], spec.aim().metric);
    let axes = grid.axes().filter(|axis| axis.len() > 1);
    let axes =
        sorted_by_number(axes, |axis| -f64::from(axis.len())).map(|it| it.parameter).collect_vec();
    let pairs = axes.iter().copied().array_combinations();
    let map = pairs.map(|[x, y]| PlotKind::HeatMap { value: PlotQuantity::Metric(value), x, y });
    let map = map.filter(|kind| kind.suits(grid)).take(1);
    let densities = axes.iter().take(MOST_DENSITIES).map(|&x| PlotKind::Density { value, x });
    for kind in map.chain(densities) {
        let mut plot = PlotSpec { only: Some(vec![number]), ..kind.into() };
        match plots.iter().find(|earlier| earlier.name == plot.name) {
            Some(earlier) if earlier.grid_numbers(spec).next() == Some(number) => continue,
            Some(_) => plot.name += &format!("-from-setting-{}", grid.settings().start),
            None => {}
        }
        plots.push(plot);
    }
}

/// Threshold regret and weight regret answer different questions, and never share an axis. A plot
/// that would show both shows the first, and is followed by a plot of the second.
fn by_kind_of_regret(plot: PlotSpec, spec: &Spec) -> Vec<PlotSpec> {
    let kind = |number: &usize| spec.evaluate.regret_of(spec.settings.grids()[*number].structure);
    let (of_weights, of_thresholds): (Vec<_>, Vec<_>) = (plot.grid_numbers(spec))
        .filter(|number| kind(number).is_some())
        .partition(|number| kind(number) == Some(RegretKind::Weight));
    if !plot.kind.shows_regret() || of_weights.is_empty() || of_thresholds.is_empty() {
        return vec![plot];
    }
    let name = format!("{}-of-weights", plot.name);
    let second = PlotSpec { name, only: Some(of_weights), ..plot.clone() };
    vec![PlotSpec { only: Some(of_thresholds), ..plot }, second]
}

/// The parameters that a grid varies, the one with the most values first.
pub fn varied_axes(grid: &Grid) -> Vec<ParameterKey> {
    let varied = grid.varied().into_iter();
    sorted_by_number(varied, |axis| -f64::from(axis.len())).map(|axis| axis.parameter).collect()
}
