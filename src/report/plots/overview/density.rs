//! Builds the charts that show the best settings over the density of all: along a parameter, and
//! between two metrics.

use std::collections::BTreeMap;

use super::BinnedAxis;
use crate::analysis::{BestCells, FrontOutline, Histogram, is_error};
use crate::learner::Metric;
use crate::named::Named;
use crate::report::plots::chart::{
    AxisScale, Cell, CellLayer, Chart, ChartAxis, ChartPoint, ChartSeries, SeriesStyle, Shading,
};
use crate::report::plots::select::MOST_LINES;
use crate::report::plots::source::PlotSource;
use crate::report::words;
use crate::spec::{PlotQuantity, PlotSpec};

/// The bins of an error have equal ratios, which a linear axis shows well only up to this one.
const LINEAR_SPAN: f64 = 4.0;

pub fn along_parameter(
    plot: &PlotSpec,
    source: PlotSource,
    metric: Metric,
    along: &BinnedAxis,
    counts: &Histogram,
    best: &BestCells,
) -> Chart {
    let (goal, quantity) = (source.run.spec.goal_of(metric), PlotQuantity::Metric(metric));
    let point = |(setting, cost)| ChartPoint {
        hint: Some(source.hint(setting, &[(metric.name(), goal.cost(cost))])),
        ..[along.place(setting), goal.cost(cost)].into()
    };
    let points = best.0.iter().filter_map(|cell| cell.best()).map(point);
    let line = ChartSeries::new("best at each value", SeriesStyle::Band, Some(0), points);
    let winner = source.winner_in(plot).filter(|&(_, grid)| std::ptr::eq(grid, along.grid));
    let star = winner.and_then(|(it, _)| source.point_along(along.place(it), it, quantity));

    let axes = [along.chart_axis(), binned_axis(plot, source, metric, counts, 1)];
    let mut chart = Chart::new(axes, [line, source.star(star)]);
    chart.title.clone_from(&along.grid.label);
    let across = |column| along.ends(counts.bins[0].start(column) as usize);
    with_density(chart, counts, across, along.grid.len())
}

pub fn trade_off(
    plot: &PlotSpec,
    source: PlotSource,
    metrics: [Metric; 2],
    counts: &Histogram,
    front: &FrontOutline,
) -> Chart {
    let (spec, mut line) = (&source.run.spec, Vec::new());
    let mut by_grid = BTreeMap::<usize, Vec<ChartPoint>>::new();
    for point in front.points() {
        let at @ [x, y] = [0, 1].map(|side| spec.goal_of(metrics[side]).cost(point.costs[side]));
        let hint = source.hint(point.setting, &[(metrics[0].name(), x), (metrics[1].name(), y)]);
        let own = by_grid.entry(spec.settings.grid_number(point.setting)).or_default();
        own.push(ChartPoint { hint: Some(hint), ..at.into() });
        line.push(at.into());
    }
    let mut series = vec![ChartSeries::new("Pareto front", SeriesStyle::Dashed, None, line)];
    let has_colours = by_grid.len() <= MOST_LINES;
    series.extend(by_grid.into_iter().enumerate().map(|(colour, (grid, points))| ChartSeries {
        label: has_colours.then(|| spec.settings.grids()[grid].label.clone()),
        style: SeriesStyle::Dots,
        colour: Some(if has_colours { colour } else { 0 }),
        points,
    }));
    let winner = source.winner_in(plot).map(|(winner, _)| winner);
    let quantities = metrics.map(PlotQuantity::Metric);
    series.push(source.star(winner.and_then(|it| source.point_between(it, quantities))));

    let axes = [0, 1].map(|side| binned_axis(plot, source, metrics[side], counts, side));
    let chart =
        Chart::new(axes, series).with_note("No setting beats one on the front by both metrics.");
    let across = |column| [column, column + 1].map(|bin| counts.bins[0].edge(bin));
    with_density(chart, counts, across, plot.grids(spec).map(|grid| grid.len()).sum())
}

/// The axis of the metric on one side of a histogram, with the scale that suits its bins.
fn binned_axis(
    plot: &PlotSpec,
    source: PlotSource,
    metric: Metric,
    counts: &Histogram,
    side: usize,
) -> ChartAxis {
    let (mut axis, bins) = (source.axis(plot, PlotQuantity::Metric(metric)), counts.bins[side]);
    if axis.scale == AxisScale::Fitting {
        let is_log = is_error(metric) && bins.edge(bins.count) > LINEAR_SPAN * bins.edge(0);
        axis.scale = if is_log { AxisScale::Log } else { AxisScale::Linear };
    }
    axis
}

/// Puts the counts under a chart of so many `settings`. `across` gives the ends of a column.
fn with_density(
    mut chart: Chart,
    counts: &Histogram,
    across: impl Fn(usize) -> [f64; 2],
    settings: u64,
) -> Chart {
    let cell = |([column, row], count): ([usize; 2], u32)| Cell {
        ends: [across(column), [row, row + 1].map(|bin| counts.bins[1].edge(bin))],
        value: Some(count.into()),
        has_diverged: false,
        hint: None,
    };
    let most = counts.cells().map(|(_, count)| count).max().unwrap_or(1);
    let range = Some([1.0, f64::from(most).max(10.0)]);
    let axis = ChartAxis { range, ..ChartAxis::new("settings in the cell", AxisScale::Log) };
    let cells = counts.cells().map(cell).collect();
    chart.cells = Some(CellLayer { axis, shading: Shading::Counts, cells });
    let left_out = settings - counts.cells().map(|(_, count)| u64::from(count)).sum::<u64>();
    let all = words::count(settings);
    chart.with_note(match left_out {
        0 => format!("The grey cells count all {all} settings."),
        _ => format!(
            "The grey cells count all {all} settings but {}, which diverged or lie off the scale.",
            words::count(left_out)
        ),
    })
}
