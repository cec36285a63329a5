//! Builds the charts of a selection from its stored tables, for `publish`: the chosen setting's
//! holdings, the walk-forward test and the Pareto front.

use itertools::Itertools;

use super::chart::{AxisScale, Chart, ChartAxis, ChartPoint, ChartSeries, SeriesStyle};
use super::source::PlotSource;
use crate::analysis::WalkForwardStrategy;
use crate::error::Result;
use crate::learner::Metric;
use crate::named::Named;
use crate::report::stored::StoredRow;
use crate::report::{OutputFile, words};
use crate::spec::PlotQuantity;

const MOST_POINTS: u64 = 400;
const MOST_BARS: usize = 20;

/// The selection's charts, each with the stem of its files' names.
pub fn charts(source: PlotSource) -> Result<Vec<(&'static str, Chart)>> {
    let Some(select) = &source.run.spec.select else { return Ok(Vec::new()) };
    let mut charts = Vec::new();
    // A spec from before this chart may have a figure of the same name.
    if !source.run.spec.plots.iter().any(|plot| plot.name.eq_ignore_ascii_case("holdings")) {
        charts.push(("holdings", holdings(source)?));
    }
    if select.folds > 0 {
        charts.push(("walk-forward", walk_forward(source)?));
    }
    if let Some(against) = select.against {
        charts.push(("pareto", front(source, [against.metric, select.goal.metric])?));
    }
    charts.retain(|(_, chart)| !chart.is_empty());
    Ok(charts)
}

fn holdings(source: PlotSource) -> Result<Chart> {
    let all = source.run.holdings()?;
    let shown = all.iter().take(MOST_BARS).rev();
    let bars = (0..).zip(shown.clone()).map(|(row, (asset, weight))| ChartPoint {
        hint: Some(format!("{asset}: {}", words::with_digits(*weight, 4))),
        ..[*weight, f64::from(row)].into()
    });
    let bars = ChartSeries {
        label: None,
        style: SeriesStyle::Bars,
        colour: Some(0),
        points: bars.collect(),
    };
    let scale =
        if source.run.spec.task.holds_assets() { AxisScale::Percent } else { AxisScale::Linear };
    let names = AxisScale::Names(shown.map(|(asset, _)| asset.clone()).collect());
    let (count, axes) =
        (bars.points.len(), [ChartAxis::new("weight", scale), ChartAxis::new("", names)]);
    let mut chart = Chart::new(axes, [bars]);
    chart.size[1] = 0.8 + 0.16 * count as f64;
    Ok(chart.with_note(format!(
        "The largest {count} of the chosen setting's {} weights that are not 0.",
        all.len()
    )))
}

fn walk_forward(source: PlotSource) -> Result<Chart> {
    let rows = source.run.table(OutputFile::Paths, MOST_POINTS)?;
    let (x, along) = match words::days(rows.iter().map(|row| row.text("date"))) {
        Some(days) => (ChartAxis::new("date", AxisScale::Dates), days),
        None => {
            let rounds = rows.iter().map(|row| row.number("round").unwrap_or_default());
            (ChartAxis::new("round", AxisScale::Linear), rounds.collect())
        }
    };
    let path = |(colour, name): (usize, &str)| {
        let points =
            rows.iter().zip(&along).filter_map(|(row, &x)| Some([x, row.number(name)?].into()));
        ChartSeries::new(name, SeriesStyle::Band, Some(colour), points)
    };
    let paths = WalkForwardStrategy::names().into_iter().enumerate().map(path).collect_vec();
    Ok(Chart::new([x, source.metric_axis(source.run.spec.backtest_metrics()[0])], paths)
        .with_note(words::WALK_FORWARD))
}

fn front(source: PlotSource, metrics @ [x, y]: [Metric; 2]) -> Result<Chart> {
    let point = |row: &StoredRow| {
        let at = [row.number(x.name())?, row.number(y.name())?];
        let setting = source.run.setting_of(row)?;
        let hint = source.hint(setting, &[(x.name(), at[0]), (y.name(), at[1])]);
        Some(ChartPoint { hint: Some(hint), ..at.into() })
    };
    let rows = source.run.table(OutputFile::Front, MOST_POINTS)?;
    let front =
        ChartSeries::new("Pareto front", SeriesStyle::Band, Some(0), rows.iter().filter_map(point));
    let chosen = source
        .run
        .winner()
        .and_then(|it| source.point_between(it, metrics.map(PlotQuantity::Metric)));
    let chart =
        Chart::new(metrics.map(|metric| source.metric_axis(metric)), [front, source.star(chosen)]);
    Ok(chart.with_note(
        "No setting beats these on both metrics. They are in-sample, and so flattering.",
    ))
}
