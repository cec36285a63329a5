//! Lays out a chart's legend in columns under its x axis, where it hides no data.

use itertools::Itertools;

use super::{GAP, TICK_SIZE, marks, text};
use crate::report::drawing::{Anchor, Area, Shape, font};
use crate::report::plots::chart::{Chart, ChartSeries};

const SAMPLE_WIDTH: f64 = 16.0;
const ROW_HEIGHT: f64 = 12.0;
/// The room that an entry takes besides its text.
const PADDING: f64 = SAMPLE_WIDTH + 4.0 * GAP;

/// An entry's text, and its series. The mark of a diverged cell has no series.
type Entry<'a> = (String, Option<&'a ChartSeries>);

pub struct Legend<'a> {
    columns: Vec<Vec<Entry<'a>>>,
}

impl<'a> Legend<'a> {
    /// The legend with the fewest rows that is no wider than `room`.
    pub fn new(chart: &'a Chart, room: f64) -> Self {
        let of_series = chart.series.iter().filter_map(|it| Some((it.label.as_deref()?, Some(it))));
        let has_diverged = chart.cells.iter().flat_map(|it| &it.cells).any(|it| it.has_diverged);
        let entries = of_series.chain(has_diverged.then_some(("diverged", None)));
        let fitted = |(label, series)| (font::fitted(label, TICK_SIZE, room - PADDING), series);
        let entries = entries.map(fitted).collect_vec();
        let with_rows = |rows| Self { columns: entries.chunks(rows).map(Vec::from).collect() };
        let fitting = (1..entries.len()).map(with_rows).find(|legend| legend.width() <= room);
        fitting.unwrap_or_else(|| with_rows(entries.len().max(1)))
    }

    fn width(&self) -> f64 {
        self.columns.iter().map(|column| column_width(column)).sum::<f64>() - 3.0 * GAP
    }

    pub fn height(&self) -> f64 {
        self.columns.first().map_or(0.0, |column| GAP + ROW_HEIGHT * column.len() as f64)
    }

    /// The legend's shapes, centred on `middle` as far as `span` allows.
    pub fn shapes(&self, middle: f64, span: [f64; 2], top: f64) -> Vec<Shape> {
        let mut left = (middle - self.width() / 2.0).min(span[1] - self.width()).max(span[0]);
        let mut shapes = Vec::new();
        for column in &self.columns {
            for (row, (label, series)) in (0..).zip(column) {
                let y = top + GAP + ROW_HEIGHT * (f64::from(row) + 0.5);
                let area = Area { x: [left, left + SAMPLE_WIDTH], y: [y - 4.0, y + 4.0] };
                match series {
                    Some(series) => shapes.extend(marks::sample(series, area)),
                    None => shapes.push(marks::crosses([area].into_iter())),
                }
                let at = [area.x[1] + GAP, y + 0.36 * TICK_SIZE];
                shapes.push(text(label, TICK_SIZE, at, Anchor::Start));
            }
            left += column_width(column);
        }
        shapes
    }
}

fn column_width(column: &[Entry]) -> f64 {
    PADDING + column.iter().map(|(label, _)| font::width(label, TICK_SIZE)).fold(0.0, f64::max)
}
