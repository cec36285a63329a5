//! Builds the charts of a selection from its stored tables, for `publish`: the walk-forward test
//! and the Pareto front.

use super::arrange::{exactly, lines};
use super::chart::{Chart, ChartBody, ChartSeries, SeriesStyle};
use crate::analysis::WalkForwardStrategy;
use crate::error::Result;
use crate::learner::Metric;
use crate::named::Named;
use crate::report::OutputFile;
use crate::report::stored::{StoredRow, StoredRun};
use crate::report::words::{self, metric_label};

const MOST_POINTS: u64 = 400;

/// The selection's charts, each with the stem of its files' names.
pub fn charts(run: &StoredRun) -> Result<Vec<(&'static str, Chart)>> {
    let Some(select) = &run.spec.select else { return Ok(Vec::new()) };
    let series = |rows: &[StoredRow], [x, y]: [&str; 2], label: &str, style, colour| {
        let points =
            rows.iter().filter_map(|row| Some([row.number(x)?, row.number(y)?].map(exactly)));
        ChartSeries {
            label: Some(label.into()),
            style,
            colour: Some(colour),
            points: points.collect(),
        }
    };
    let mut charts = Vec::new();
    if select.folds > 0 {
        let rows = run.table(OutputFile::Paths, MOST_POINTS)?;
        let path = |(colour, name)| series(&rows, ["round", name], name, SeriesStyle::Band, colour);
        let paths = WalkForwardStrategy::names().into_iter().enumerate().map(path).collect();
        let chart = lines("round", metric_label(Metric::NetExcessReturn), paths);
        charts.extend(chart.map(|chart| {
            ("walk-forward", Chart { notes: vec![words::WALK_FORWARD.into()], ..linear(chart) })
        }));
    }
    if let Some(against) = select.against {
        let [x, y] = [against.metric, select.goal.metric];
        let front = series(
            &run.table(OutputFile::Front, MOST_POINTS)?,
            [x.name(), y.name()],
            "Pareto front",
            SeriesStyle::ErrorBars,
            0,
        );
        let notes = vec![
            "No setting beats these on both metrics. They are in-sample, and so flattering.".into(),
        ];
        charts.extend(
            lines(metric_label(x), metric_label(y), vec![front])
                .map(|chart| ("pareto", Chart { notes, ..chart })),
        );
    }
    Ok(charts)
}

fn linear(mut chart: Chart) -> Chart {
    if let ChartBody::Lines { is_log, .. } = &mut chart.body {
        *is_log = [false; 2];
    }
    chart
}
