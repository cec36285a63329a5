//! Turns a plot into a chart, for `publish`. It draws the selected settings one by one itself, and
//! leaves the plots of all settings to `overview`.

use itertools::Itertools;

use super::chart::{AxisScale, Chart, ChartAxis, ChartPoint, ChartSeries, SeriesStyle};
use super::select::{PlotLine, PlotSettings};
use super::source::{PlotSource, parameter_axis};
use super::{overview, regret};
use crate::learner::Metric;
use crate::named::Named;
use crate::report::{ShownValue, words};
use crate::spec::{CompareSpec, PlotKind, PlotQuantity, PlotScale, PlotSpec};

/// An error this many times the median is that of a learner on its way to diverging.
const BLOWN_UP: f64 = 1000.0;

/// Builds the chart of `plot`, or returns `None` if there is nothing to draw.
pub fn arrange(plot: &PlotSpec, selection: &PlotSettings, source: PlotSource) -> Option<Chart> {
    let sample = Sample { plot, selection, source };
    let mut chart = overview::chart(plot, source).or_else(|| sample.chart())?;
    if plot.style.hides_intervals {
        let points = chart.series.iter_mut().flat_map(|series| &mut series.points);
        points.for_each(|point| point.at = point.at.map(ShownValue::alone));
    }
    let seeds = source.run.spec.seeds().len();
    if seeds > 1 {
        let has_intervals = chart.points().any(|it| it.at.iter().any(|it| it.interval.is_some()));
        let intervals = if has_intervals { ", with 95% intervals" } else { "" };
        chart.notes.insert(0, format!("Means over {seeds} seeds{intervals}."));
    }
    apply_style(&mut chart, plot);
    (!chart.is_empty()).then_some(chart)
}

/// Applies the keys of a `[[figure]]` that change how it looks.
fn apply_style(chart: &mut Chart, plot: &PlotSpec) {
    chart.title = plot.title.clone().unwrap_or(std::mem::take(&mut chart.title));
    chart.size = plot.style.size.unwrap_or(chart.size);
    let bar = chart.cells.iter_mut().map(|layer| &mut layer.axis);
    for (axis, style) in chart.axes.iter_mut().chain(bar).zip(&plot.style.axes) {
        if let Some(label) = &style.label {
            (axis.label, axis.unit) = (label.clone(), None);
        }
        if matches!(axis.scale, AxisScale::Names(_) | AxisScale::Dates) {
            continue;
        }
        axis.range = style.range.or(axis.range);
        match style.scale {
            Some(PlotScale::Log) => axis.scale = AxisScale::Log,
            Some(PlotScale::Linear) if axis.scale != AxisScale::Percent => {
                axis.scale = AxisScale::Linear
            }
            _ => {}
        }
    }
    for side in (0..2).filter(|&side| chart.axes[side].scale == AxisScale::Log) {
        if chart.points().any(|point| point.at[side].value <= 0.0) {
            chart.notes.push("Values that are not positive are left out.".into());
            chart.series.iter_mut().for_each(|it| it.points.retain(|it| it.at[side].value > 0.0));
        }
    }
}

/// A plot of selected settings.
pub(super) struct Sample<'a> {
    pub plot: &'a PlotSpec,
    pub selection: &'a PlotSettings,
    pub source: PlotSource<'a>,
}

impl Sample<'_> {
    fn chart(&self) -> Option<Chart> {
        let Self { plot, selection, source } = *self;
        let mut chart = match plot.kind {
            PlotKind::Curves { value } => self.curves_chart(value),
            PlotKind::Regret => regret::chart(self)?,
            PlotKind::Profile { value, x } => self.profile(value, x.name()),
            PlotKind::TradeOff { x, y } => self.trade_off([x, y]),
            PlotKind::HeatMap { .. } => overview::slice(plot, selection, source)?,
            PlotKind::Density { .. } | PlotKind::Importance => return None,
        };
        let shown = selection.found_in(source.shown).count() as u64;
        let diverged = selection.settings().filter(|&it| source.shown.has_diverged(it)).count();
        let notes = [
            (shown < selection.available)
                .then(|| format!("Shows {shown} of {} settings.", selection.available)),
            (diverged > 0).then(|| format!("Settings that diverged: {diverged}.")),
        ];
        chart.notes.splice(0..0, notes.into_iter().flatten());
        Some(chart)
    }

    fn each_line(
        &self,
        style: SeriesStyle,
        points: impl Fn(&PlotLine) -> Vec<ChartPoint>,
    ) -> Vec<ChartSeries> {
        let lines = self.selection.lines.iter().enumerate();
        lines
            .map(|(colour, it)| ChartSeries::new(&it.label, style, Some(colour), points(it)))
            .collect()
    }

    fn series(
        &self,
        style: SeriesStyle,
        point: impl Fn(f64, u64) -> Option<ChartPoint>,
    ) -> Vec<ChartSeries> {
        self.each_line(style, |line| {
            line.points.iter().filter_map(|&(at, setting)| point(at, setting?)).collect()
        })
    }

    /// Each line's metric by round.
    pub(super) fn curves(&self, metric: Metric) -> Vec<ChartSeries> {
        self.each_line(SeriesStyle::Band, |line| {
            let Some(setting) = line.points[0].1 else { return Vec::new() };
            let points = self.source.shown.curve(setting).iter().filter_map(|&(round, point)| {
                let (round, own) = (f64::from(round), point[metric]?);
                let hint =
                    self.source.hint(setting, &[("round", round), (metric.name(), own.value)]);
                Some(ChartPoint { at: [ShownValue::exactly(round), own], hint: Some(hint) })
            });
            points.collect()
        })
    }

    /// A metric by round, or by pass if there are several, or by date if the rounds have dates.
    fn curves_chart(&self, metric: Metric) -> Chart {
        let (run, mut series) = (self.source.run, self.curves(metric));
        let mut y = self.source.axis(self.plot, PlotQuantity::Metric(metric));
        if metric == Metric::FinalEpsilon {
            y.label = "ε".into();
        }
        let mut rounds = series
            .iter_mut()
            .flat_map(|it| &mut it.points)
            .map(|it| &mut it.at[0].value)
            .collect_vec();
        let passes = run.spec.data.as_ref().and_then(|data| data.passes).filter(|&it| it > 1);
        let dates = rounds.iter().map(|round| run.manifest.data.dates.get(&(**round as u32)));
        let days = words::days(dates.map(|date| date.map_or("", String::as_str)));
        let [style, ..] = &self.plot.style.axes;
        let x = if let Some(passes) = passes {
            rounds.into_iter().for_each(|it| *it /= f64::from(run.manifest.data.rounds / passes));
            ChartAxis::new("pass", AxisScale::Fitting)
        } else if let Some(days) = days.filter(|_| style.scale.is_none() && style.range.is_none()) {
            rounds.iter_mut().zip(days).for_each(|(round, day)| **round = day);
            ChartAxis::new("date", AxisScale::Dates)
        } else {
            ChartAxis::new("round", AxisScale::Fitting)
        };
        let mut chart = Chart::new([x, y], []);
        if let Some(compare) = self.comparison().filter(|it| it.at.is_none() && it.value == metric)
        {
            self.pair_last_points(&mut series);
            chart.notes.push(paired_bars(compare));
        }
        chart.series.extend(series.into_iter().filter(|series| !series.points.is_empty()));
        chart
    }

    /// Replaces each curve's band with one bar at its end, for its difference from the baseline.
    fn pair_last_points(&self, series: &mut [ChartSeries]) {
        for (series, setting) in series.iter_mut().zip(self.selection.settings()) {
            series.style = SeriesStyle::ErrorBars;
            series.points.iter_mut().for_each(|point| point.at[1] = point.at[1].alone());
            if let Some(ChartPoint { at: [_, last], .. }) = series.points.last_mut() {
                *last = self.paired(setting, *last);
            }
        }
    }

    /// A setting's value, with the interval of its difference from the baseline in place of its own.
    /// All learners meet the same seeds, so most of its own is common to them.
    fn paired(&self, setting: u64, own: ShownValue) -> ShownValue {
        let difference = self.source.shown.reading(setting, PlotQuantity::Difference);
        difference.map_or(own.alone(), |difference| difference.moved_to(own.value))
    }

    fn profile(&self, value: PlotQuantity, parameter: &str) -> Chart {
        let Self { plot, source, .. } = *self;
        let along = |style, value| self.series(style, |at, it| source.point_along(at, it, value));
        let mut series = along(SeriesStyle::Band, value);
        if value == PlotQuantity::Metric(Metric::Mistakes) {
            let bound = PlotQuantity::Metric(Metric::MistakeBound);
            series.extend(regret::as_bounds(along(SeriesStyle::Dashed, bound)));
        }
        let note = leave_out_blow_ups(&mut series, value);
        let axes = [parameter_axis(parameter, AxisScale::Fitting), source.axis(plot, value)];
        let mut chart = Chart { notes: note.into_iter().collect(), ..Chart::new(axes, series) };
        if let Some(compare) = self.comparison().filter(|_| value == PlotQuantity::Difference) {
            mark_baseline(&mut chart, compare);
        }
        chart
    }

    fn trade_off(&self, quantities @ [x, y]: [PlotQuantity; 2]) -> Chart {
        let Self { plot, source, .. } = *self;
        let paired = self.comparison().filter(|compare| {
            compare.at.map(PlotQuantity::Metric) == Some(x)
                && [PlotQuantity::Metric(compare.value), PlotQuantity::Difference].contains(&y)
        });
        let mut series = self.series(SeriesStyle::ErrorBars, |_, setting| {
            let mut point = source.point_between(setting, quantities)?;
            if paired.is_some() {
                point.at = [point.at[0].alone(), self.paired(setting, point.at[1])];
            }
            Some(point)
        });
        // With a baseline, the question is how the others stand beside it, and not which one won.
        let winner = source.winner_in(plot).filter(|_| paired.is_none());
        series.push(source.star(winner.and_then(|(it, _)| source.point_between(it, quantities))));
        let mut chart = Chart::new(quantities.map(|it| source.axis(plot, it)), series);
        match self.comparison() {
            Some(compare) if y == PlotQuantity::Difference => mark_baseline(&mut chart, compare),
            Some(compare) if paired.is_some() => chart.notes.push(paired_bars(compare)),
            _ => {}
        }
        chart
    }

    fn comparison(&self) -> Option<&CompareSpec> {
        self.source.run.spec.compare.as_ref()
    }
}

fn paired_bars(CompareSpec { baseline, .. }: &CompareSpec) -> String {
    format!(
        "Each bar is that of the difference from {baseline}, paired by seed, so one that misses the \
         line of {baseline} shows a clear difference."
    )
}

/// Draws the baseline as the line at 0, and says what is measured from it.
fn mark_baseline(chart: &mut Chart, compare: &CompareSpec) {
    let along = chart.points().map(|point| point.at[0].value);
    if let Some((first, last)) = along.minmax().into_option() {
        let points = [[first, 0.0], [last, 0.0]].map(ChartPoint::from);
        chart
            .series
            .insert(0, ChartSeries::new(&compare.baseline, SeriesStyle::Dashed, None, points));
        chart.notes.push(format!("{}.", words::comparison(compare)));
    }
}

/// Drops the points with errors so large that they would flatten all the others. Returns a note if
/// there were any.
fn leave_out_blow_ups(series: &mut [ChartSeries], value: PlotQuantity) -> Option<String> {
    let points = series.iter().flat_map(|series| &series.points);
    let ceiling = blow_up_ceiling(value, points.map(|point| point.at[1].value))?;
    series.iter_mut().for_each(|series| series.points.retain(|it| it.at[1].value <= ceiling));
    Some(format!("Values above {} are left out.", words::number(ceiling)))
}

/// The value above which an error has blown up, if any of `values` has.
pub(super) fn blow_up_ceiling(of: PlotQuantity, values: impl Iterator<Item = f64>) -> Option<f64> {
    use Metric::{MeanLoss, Objective, Rmse, TestRmse};
    let sizes = values.map(f64::abs).sorted_unstable_by(f64::total_cmp).collect_vec();
    let ceiling = BLOWN_UP * sizes.get(sizes.len() / 2)?;
    let is_error = matches!(of, PlotQuantity::Metric(Rmse | MeanLoss | Objective | TestRmse));
    (is_error && ceiling > 0.0 && *sizes.last()? > ceiling).then_some(ceiling)
}
