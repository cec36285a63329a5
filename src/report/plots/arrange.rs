//! Turns a plot's selected settings and their values into a chart. `publish` calls it for each
//! plot.

use itertools::Itertools;

use super::chart::{Chart, ChartBody, ChartSeries, HeatCell, SeriesStyle};
use super::select::{PlotLine, PlotSettings};
use crate::analysis::RegretVerdict;
use crate::learner::Metric;
use crate::report::words::{self, metric_label, parameter_label, quantity_label};
use crate::report::{ShownSettings, ShownValue, StoredRun};
use crate::spec::{CompareSpec, PlotKind, PlotQuantity, PlotSpec};

/// Positive values that span this ratio get a logarithmic axis.
const LOG_SPAN: f64 = 15.0;
/// An error this many times the median is that of a learner on its way to diverging.
const BLOWN_UP: f64 = 1000.0;

/// Builds the chart of `plot`, or returns `None` if there is nothing to draw.
pub fn arrange(
    plot: &PlotSpec,
    selection: &PlotSettings,
    run: &StoredRun,
    shown_settings: &ShownSettings,
) -> Option<Chart> {
    let mut chart = match plot.kind {
        PlotKind::Curves { value } => {
            let label = if value == Metric::FinalEpsilon { "ε" } else { metric_label(value) };
            let mut series = curves(selection, shown_settings, value);
            let passes =
                run.spec.data.as_ref().and_then(|data| data.passes).filter(|&passes| passes > 1);
            if let Some(passes) = passes {
                let rounds_a_pass = f64::from(run.manifest.data.rounds / passes);
                series
                    .iter_mut()
                    .flat_map(|series| &mut series.points)
                    .for_each(|[round, _]| round.value /= rounds_a_pass);
            }
            lines(if passes.is_some() { "pass" } else { "round" }, label, series)
        }
        PlotKind::Regret => regret(selection, shown_settings),
        PlotKind::Profile { value, x } => {
            let along = |style, value| {
                series(selection, style, |at, setting| {
                    Some([exactly(at), shown_settings.reading(setting, value)?])
                })
            };
            let mut series = along(SeriesStyle::Band, value);
            if value == PlotQuantity::Metric(Metric::Mistakes) {
                series.extend(as_bounds(along(
                    SeriesStyle::Dashed,
                    PlotQuantity::Metric(Metric::MistakeBound),
                )));
            }
            let note = leave_out_blow_ups(&mut series, value);
            let chart = lines(parameter_label(x), quantity_label(value), series);
            chart.map(|chart| Chart { notes: note.into_iter().collect(), ..chart })
        }
        PlotKind::TradeOff { x, y } => {
            let point = |_, setting| {
                Some([shown_settings.reading(setting, x)?, shown_settings.reading(setting, y)?])
            };
            lines(
                quantity_label(x),
                quantity_label(y),
                series(selection, SeriesStyle::ErrorBars, point),
            )
        }
        PlotKind::HeatMap { value, x, y } => {
            let title = format!("{}: {}", quantity_label(value), selection.subject.as_deref()?);
            heat_map(selection, shown_settings, value).map(|body| Chart {
                title,
                x_label: parameter_label(x).into(),
                y_label: parameter_label(y).into(),
                body,
                notes: Vec::new(),
            })
        }
    }?;

    let shows_difference = matches!(
        plot.kind,
        PlotKind::Profile { value: PlotQuantity::Difference, .. }
            | PlotKind::TradeOff { y: PlotQuantity::Difference, .. }
    );
    if let Some(compare) = run.spec.compare.as_ref().filter(|_| shows_difference) {
        mark_baseline(&mut chart, compare);
    }
    chart.title = plot.title.clone().unwrap_or(chart.title);
    let (shown, seeds) = (selection.found_in(shown_settings).count(), run.spec.seeds().len());
    let diverged =
        selection.settings().filter(|&setting| shown_settings.has_diverged(setting)).count();
    let is_map = matches!(chart.body, ChartBody::HeatMap { .. });
    let notes = [
        (seeds > 1).then(|| {
            format!("Means over {seeds} seeds{}.", if is_map { "" } else { ", with 95% intervals" })
        }),
        ((shown as u64) < selection.available)
            .then(|| format!("Shows {shown} of {} settings.", selection.available)),
        (diverged > 0).then(|| {
            format!("Settings that diverged{}: {diverged}.", if is_map { ", marked ×" } else { "" })
        }),
    ];
    chart.notes.splice(0..0, notes.into_iter().flatten());
    Some(chart)
}

/// Draws the baseline as the line at 0, and says what is measured from it.
fn mark_baseline(chart: &mut Chart, compare: &CompareSpec) {
    let ChartBody::Lines { series, is_log } = &mut chart.body else { return };
    let along = series.iter().flat_map(|series| &series.points).map(|[x, _]| x.value);
    let (first, last) = along.minmax().into_option().unwrap_or_default();
    let points = vec![[first, 0.0].map(exactly), [last, 0.0].map(exactly)];
    series.push(ChartSeries {
        label: Some(compare.baseline.clone()),
        style: SeriesStyle::Dashed,
        colour: None,
        points,
    });
    is_log[1] = false;
    chart.y_label = format!("difference in {}", metric_label(compare.value));
    chart.notes.push(format!("{}.", words::comparison(compare)));
}

pub(super) fn exactly(value: f64) -> ShownValue {
    ShownValue { value, interval: None }
}

fn suits_log_scale(values: impl Iterator<Item = f64>) -> bool {
    values
        .minmax()
        .into_option()
        .is_some_and(|(least, greatest)| least > 0.0 && greatest > LOG_SPAN * least)
}

pub(super) fn lines(x_label: &str, y_label: &str, mut series: Vec<ChartSeries>) -> Option<Chart> {
    series.retain(|series| !series.points.is_empty());
    let is_log = [0, 1].map(|axis| {
        suits_log_scale(
            series.iter().flat_map(|series| &series.points).map(|point| point[axis].value),
        )
    });
    let has_points = !series.is_empty();
    let body = ChartBody::Lines { series, is_log };
    has_points.then(|| Chart {
        title: String::new(),
        x_label: x_label.into(),
        y_label: y_label.into(),
        body,
        notes: Vec::new(),
    })
}

fn each_line(
    selection: &PlotSettings,
    style: SeriesStyle,
    points: impl Fn(&PlotLine) -> Vec<[ShownValue; 2]>,
) -> Vec<ChartSeries> {
    let series = |(colour, line): (_, &PlotLine)| ChartSeries {
        label: Some(line.label.clone()),
        style,
        colour: Some(colour),
        points: points(line),
    };
    selection.lines.iter().enumerate().map(series).collect()
}

fn series(
    selection: &PlotSettings,
    style: SeriesStyle,
    point: impl Fn(f64, u64) -> Option<[ShownValue; 2]>,
) -> Vec<ChartSeries> {
    each_line(selection, style, |line| {
        line.points.iter().filter_map(|&(at, setting)| point(at, setting?)).collect()
    })
}

fn curves(
    selection: &PlotSettings,
    shown_settings: &ShownSettings,
    metric: Metric,
) -> Vec<ChartSeries> {
    each_line(selection, SeriesStyle::Band, |line| {
        let curve = line.points[0].1.map_or(&[][..], |setting| shown_settings.curve(setting));
        curve
            .iter()
            .filter_map(|&(round, point)| Some([exactly(round.into()), point[metric]?]))
            .collect()
    })
}

/// Drops the points with errors so large that they would flatten all the others. Returns a note if
/// there were any.
fn leave_out_blow_ups(series: &mut [ChartSeries], value: PlotQuantity) -> Option<String> {
    use Metric::{MeanLoss, Objective, Rmse, TestRmse};
    let values = || series.iter().flat_map(|series| &series.points).map(|[_, y]| y.value.abs());
    let ceiling =
        BLOWN_UP * values().sorted_unstable_by(f64::total_cmp).nth(values().count() / 2)?;
    let is_error = matches!(value, PlotQuantity::Metric(Rmse | MeanLoss | Objective | TestRmse));
    (is_error && ceiling > 0.0 && values().any(|value| value > ceiling)).then(|| {
        series.iter_mut().for_each(|series| series.points.retain(|[_, y]| y.value <= ceiling));
        format!("Values above {} are left out.", words::number(ceiling))
    })
}

/// Styles series as bounds: dashed, with one entry in the legend for all.
fn as_bounds(bounds: Vec<ChartSeries>) -> impl Iterator<Item = ChartSeries> {
    let mut label = Some("bound, in the same colour".to_owned());
    bounds.into_iter().filter(|bound| !bound.points.is_empty()).map(move |mut bound| {
        bound.points.retain(|[_, bound]| bound.value > 0.0);
        ChartSeries { label: label.take(), style: SeriesStyle::Dashed, ..bound }
    })
}

fn regret(selection: &PlotSettings, shown_settings: &ShownSettings) -> Option<Chart> {
    let mut series = curves(selection, shown_settings, Metric::Regret);
    let mut notes = Vec::new();
    if series.iter().flat_map(|series| &series.points).any(|[_, regret]| regret.value <= 0.0) {
        notes.push("Regret that is not positive is left out.".into());
        series.iter_mut().for_each(|series| series.points.retain(|[_, regret]| regret.value > 0.0));
    }
    // The √T guide line is placed below every curve.
    let points = || series.iter().flat_map(|series| &series.points);
    let horizon = points().map(|[round, _]| round.value).max_by(f64::total_cmp)?;
    let lowest =
        points().map(|[round, regret]| regret.value / round.value.sqrt()).min_by(f64::total_cmp)?;
    let square_root = |[round, value]: [f64; 2]| {
        vec![[1.0, value / round.sqrt()].map(exactly), [round, value].map(exactly)]
    };

    let mut bounds = curves(selection, shown_settings, Metric::RegretBound);
    // The APAS paper's bound has no curve stored, as its value in the last round determines it.
    for ((bound, line), setting) in
        bounds.iter_mut().zip(&selection.lines).zip(selection.settings())
    {
        let Some(own) = shown_settings.get(setting).filter(|_| bound.points.is_empty()) else {
            continue;
        };
        let last_round = own.curve.last().map(|&(round, _)| f64::from(round));
        if own.verdict == Some(RegretVerdict::AssumptionBroken) {
            notes.push(format!("No bound is drawn for {}, as |f′| exceeded G.", line.label));
        } else if let Some(end) = last_round.zip(own.bound) {
            bound.points = square_root(end.into());
        }
    }
    series.extend(as_bounds(bounds));
    series.push(ChartSeries {
        label: Some("slope of √T".into()),
        style: SeriesStyle::Dotted,
        colour: None,
        points: square_root([horizon, lowest / 2.0 * horizon.sqrt()]),
    });

    let body = ChartBody::Lines {
        series: series.into_iter().filter(|series| !series.points.is_empty()).collect(),
        is_log: [true; 2],
    };
    let y_label = metric_label(Metric::Regret).into();
    Some(Chart { title: String::new(), x_label: "round".into(), y_label, body, notes })
}

fn heat_map(
    selection: &PlotSettings,
    shown_settings: &ShownSettings,
    value: PlotQuantity,
) -> Option<ChartBody> {
    let cell = |&(_, setting): &(f64, Option<u64>)| match setting {
        Some(setting) if shown_settings.has_diverged(setting) => HeatCell::Diverged,
        _ => setting
            .and_then(|setting| shown_settings.reading(setting, value))
            .map_or(HeatCell::Empty, |reading| HeatCell::Value(reading.value)),
    };
    let cells: Vec<Vec<HeatCell>> =
        selection.lines.iter().map(|line| line.points.iter().map(cell).collect()).collect();
    let columns =
        selection.lines.first()?.points.iter().map(|&(at, _)| words::number(at)).collect();
    let labels = selection.lines.iter().map(|line| line.label.clone()).collect();
    let values = || cells.iter().flatten().filter_map(|cell| cell.value());
    // An exponent is a logarithm already.
    let is_log = value != PlotQuantity::Exponent && suits_log_scale(values());
    let has_values = values().next().is_some();
    has_values.then_some(ChartBody::HeatMap { columns, rows: labels, cells, is_log })
}
