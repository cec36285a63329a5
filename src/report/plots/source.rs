//! Holds what a run's charts are made from, and words the axes and the points that they share.

use itertools::Itertools;

use super::chart::{AxisScale, ChartAxis, ChartPoint, ChartSeries, SeriesStyle};
use crate::analysis::Survey;
use crate::learner::Metric;
use crate::report::{ShownSettings, ShownValue, StoredRun, words};
use crate::spec::{Grid, PlotQuantity, PlotSpec, Task};

#[derive(Clone, Copy)]
pub struct PlotSource<'a> {
    pub run: &'a StoredRun,
    pub shown: &'a ShownSettings,
    pub survey: &'a Survey,
}

impl PlotSource<'_> {
    /// The axis of a metric, with its unit and the scale that suits it.
    pub(super) fn metric_axis(&self, metric: Metric) -> ChartAxis {
        use Metric::*;
        let scale = match metric {
            AnnualTrackingError | MaxDrawdown | Turnover | ZeroShare | TestError => {
                AxisScale::Percent
            }
            // These have no natural zero, so a ratio between two values means nothing.
            ExcessReturn | NetExcessReturn | InformationRatio => AxisScale::Linear,
            LogWealth | NetLogWealth | SharpeRatio => AxisScale::Linear,
            _ => AxisScale::Fitting,
        };
        let unit = match metric {
            Rmse | TrackingError | FinalEpsilon if self.run.spec.task == Task::Tracking => {
                Some("return per round")
            }
            ExcessReturn | NetExcessReturn => Some("log return"),
            Turnover => Some("per round"),
            Mistakes | Updates => Some("rounds"),
            Holdings => Some("assets"),
            _ => None,
        };
        ChartAxis { unit, ..ChartAxis::new(words::metric_label(metric), scale) }
    }

    /// The axis of a quantity in `plot`, which names the kind of any regret.
    pub(super) fn axis(&self, plot: &PlotSpec, quantity: PlotQuantity) -> ChartAxis {
        let spec = &self.run.spec;
        match (quantity, &spec.compare) {
            (PlotQuantity::Metric(Metric::Regret), _) => {
                let is_of_weights =
                    plot.grids(spec).any(|grid| spec.evaluate.takes_weight_regret(grid.structure));
                let kind = if is_of_weights { "weight" } else { "threshold" };
                ChartAxis::new(format!("{kind} regret"), AxisScale::Fitting)
            }
            (PlotQuantity::Metric(metric), _) => self.metric_axis(metric),
            (PlotQuantity::Difference, Some(compare)) => {
                let own = self.metric_axis(compare.value);
                let scale =
                    if own.scale == AxisScale::Percent { own.scale } else { AxisScale::Linear };
                let label = format!("{} less that of {}", own.label, compare.baseline);
                ChartAxis::new(label, scale)
            }
            _ => ChartAxis::new(words::quantity_label(quantity), AxisScale::Linear),
        }
    }

    /// A hint that names a setting, and gives some of its values.
    pub(super) fn hint(&self, setting: u64, values: &[(&str, f64)]) -> String {
        let values =
            values.iter().map(|(name, value)| format!("{name} {}", words::with_digits(*value, 4)));
        [words::setting(&self.run.spec, setting)].into_iter().chain(values).join("; ")
    }

    /// The point of a setting at `x` along a parameter.
    pub(super) fn point_along(&self, x: f64, setting: u64, y: PlotQuantity) -> Option<ChartPoint> {
        let own = self.shown.reading(setting, y)?;
        let hint = Some(self.hint(setting, &[(y.name(), own.value)]));
        Some(ChartPoint { at: [ShownValue::exactly(x), own], hint })
    }

    /// The point of a setting between two quantities.
    pub(super) fn point_between(
        &self,
        setting: u64,
        [x, y]: [PlotQuantity; 2],
    ) -> Option<ChartPoint> {
        let at = [self.shown.reading(setting, x)?, self.shown.reading(setting, y)?];
        let hint = self.hint(setting, &[(x.name(), at[0].value), (y.name(), at[1].value)]);
        Some(ChartPoint { at, hint: Some(hint) })
    }

    /// The run's winner and its grid, if `plot` covers that.
    pub(super) fn winner_in(&self, plot: &PlotSpec) -> Option<(u64, &Grid)> {
        let (winner, spec) = (self.run.winner()?, &self.run.spec);
        Some((winner, plot.grids(spec).find(|grid| grid.settings().contains(&winner))?))
    }

    /// The star that marks the winner, which has no points if `point` is `None`.
    pub(super) fn star(&self, point: Option<ChartPoint>) -> ChartSeries {
        let label = match &self.run.spec.select {
            Some(_) => "chosen".into(),
            None => words::superlative(self.run.spec.aim()),
        };
        let exact = |point: ChartPoint| ChartPoint { at: point.at.map(ShownValue::alone), ..point };
        ChartSeries::new(label, SeriesStyle::Star, None, point.map(exact))
    }
}

/// The axis of a parameter, by its key and its symbol.
pub(super) fn parameter_axis(name: &str, scale: AxisScale) -> ChartAxis {
    ChartAxis::new(words::axis_label(name), scale)
}
