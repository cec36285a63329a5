//! The charts of a selection, which come from its own tables.

use super::arrange::{exactly, lines};
use super::chart::{Body, Chart, Series, Style};
use crate::analysis::Strategy;
use crate::error::Result;
use crate::learner::Figure;
use crate::named::Named;
use crate::report::Output;
use crate::report::stored::{Row, StoredRun};
use crate::report::words::{self, figure_label};

const MOST_POINTS: u64 = 400;

/// Each with the stem of its files' names.
pub fn charts(run: &StoredRun) -> Result<Vec<(&'static str, Chart)>> {
    let Some(select) = &run.spec.select else { return Ok(Vec::new()) };
    let series = |rows: &[Row], [x, y]: [&str; 2], label: &str, style, colour| {
        let points =
            rows.iter().filter_map(|row| Some([row.number(x)?, row.number(y)?].map(exactly)));
        Series { label: Some(label.into()), style, colour: Some(colour), points: points.collect() }
    };
    let mut charts = Vec::new();
    if select.folds > 0 {
        let rows = run.table(Output::Paths, MOST_POINTS)?;
        let path = |(colour, name)| series(&rows, ["round", name], name, Style::Band, colour);
        let paths = Strategy::names().into_iter().enumerate().map(path).collect();
        let chart = lines("round", figure_label(Figure::NetExcessReturn), paths);
        charts.extend(chart.map(|chart| {
            ("walk-forward", Chart { notes: vec![words::WALK_FORWARD.into()], ..linear(chart) })
        }));
    }
    if let Some(against) = select.against {
        let [x, y] = [against.figure, select.aim.figure];
        let front = series(
            &run.table(Output::Front, MOST_POINTS)?,
            [x.name(), y.name()],
            "Pareto front",
            Style::ErrorBars,
            0,
        );
        let notes = vec![
            "No setting beats these on both figures. They are in-sample, and so flattering.".into(),
        ];
        charts.extend(
            lines(figure_label(x), figure_label(y), vec![front])
                .map(|chart| ("pareto", Chart { notes, ..chart })),
        );
    }
    Ok(charts)
}

fn linear(mut chart: Chart) -> Chart {
    if let Body::Lines { is_log, .. } = &mut chart.body {
        *is_log = [false; 2];
    }
    chart
}
