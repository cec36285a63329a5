//! Decides which plots a sweep gets. `publish` asks before a run, to know which settings to watch,
//! and again to draw.

use itertools::Itertools;

use crate::learner::{Metric, ParameterKey, Threshold};
use crate::spec::{Grid, PlotKind, PlotQuantity, PlotSpec, Spec, Task};
use crate::values::sorted_by_number;

/// The plots that the spec declares, or else defaults that suit what it measures and varies.
pub fn plots_for(spec: &Spec) -> Vec<PlotSpec> {
    if !spec.plots.is_empty() {
        return spec.plots.clone();
    }
    let grids = spec.settings.grids();
    let (is_tracking, takes_regret) = (spec.task == Task::Tracking, spec.evaluate.takes_regret());
    let leading = spec.leading_metrics();
    let values =
        [Some(PlotQuantity::Metric(leading[0])), takes_regret.then_some(PlotQuantity::Exponent)];
    let values = || values.into_iter().flatten();
    let mut kinds = Vec::new();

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
    kinds.into_iter().map(PlotSpec::from).unique_by(|plot| plot.name.clone()).collect()
}

/// The parameters that a grid varies, the one with the most values first.
pub fn varied_axes(grid: &Grid) -> Vec<ParameterKey> {
    let varied = grid.varied().into_iter();
    sorted_by_number(varied, |axis| -f64::from(axis.len())).map(|axis| axis.parameter).collect()
}
