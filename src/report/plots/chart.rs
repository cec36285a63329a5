//! Describes a plot as plain data, in the units of its axes. The other modules of `plots` and
//! `commands::bench` build charts, and `layout` turns them into drawings.

use itertools::Itertools;

use crate::report::ShownValue;

/// The width and the height of a chart in inches, which suit the text block of most papers.
const USUAL_SIZE: [f64; 2] = [5.5, 3.6];
/// Positive values must span this ratio to get a logarithmic axis.
const LOG_SPAN: f64 = 15.0;

pub struct Chart {
    pub title: String,
    /// The x axis and the y axis.
    pub axes: [ChartAxis; 2],
    /// Coloured cells, which lie under the series.
    pub cells: Option<CellLayer>,
    pub series: Vec<ChartSeries>,
    /// The width and the height in inches.
    pub size: [f64; 2],
    /// Notes on what a reader needs to know and cannot see in the plot.
    pub notes: Vec<String>,
}

impl Chart {
    /// A chart of those of `series` that have points.
    pub fn new(axes: [ChartAxis; 2], series: impl IntoIterator<Item = ChartSeries>) -> Self {
        let series = series.into_iter().filter(|series| !series.points.is_empty()).collect();
        Self {
            title: String::new(),
            axes,
            cells: None,
            series,
            size: USUAL_SIZE,
            notes: Vec::new(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.series.is_empty() && self.cells.as_ref().is_none_or(|layer| layer.cells.is_empty())
    }

    pub fn with_note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    pub(super) fn points(&self) -> impl Iterator<Item = &ChartPoint> + Clone {
        self.series.iter().flat_map(|series| &series.points)
    }
}

#[derive(Clone)]
pub struct ChartAxis {
    pub label: String,
    /// What the values are measured in, if that needs saying.
    pub unit: Option<&'static str>,
    pub scale: AxisScale,
    /// The ends, if they are not to follow from the values.
    pub range: Option<[f64; 2]>,
}

impl ChartAxis {
    pub fn new(label: impl Into<String>, scale: AxisScale) -> Self {
        Self { label: label.into(), unit: None, scale, range: None }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum AxisScale {
    Linear,
    Log,
    /// Logarithmic if the values suit that, and otherwise linear.
    Fitting,
    /// Shares, which are shown in percent.
    Percent,
    /// Days since the start of 1970, which are shown as dates.
    Dates,
    /// The numbers from 0 up, each shown by its name.
    Names(Vec<String>),
}

impl AxisScale {
    /// Settles [`Self::Fitting`]. Values suit a logarithmic axis if they are positive, span a wide
    /// ratio, and would crowd into the low end of a linear one.
    pub(super) fn settled(&self, values: impl Iterator<Item = f64>) -> Self {
        if *self != Self::Fitting {
            return self.clone();
        }
        let sorted = values.sorted_unstable_by(f64::total_cmp).dedup().collect_vec();
        let [least, .., greatest] = sorted[..] else { return Self::Linear };
        let is_crowded = sorted[(sorted.len() - 1) / 2] - least < (greatest - least) / 4.0;
        let is_wide = least > 0.0 && greatest > LOG_SPAN * least;
        if is_wide && is_crowded { Self::Log } else { Self::Linear }
    }
}

pub struct ChartSeries {
    /// The series' entry in the legend, if it has one.
    pub label: Option<String>,
    pub style: SeriesStyle,
    /// An index into the palette, or `None` for grey.
    pub colour: Option<usize>,
    pub points: Vec<ChartPoint>,
}

impl ChartSeries {
    pub fn new(
        label: impl Into<String>,
        style: SeriesStyle,
        colour: Option<usize>,
        points: impl IntoIterator<Item = ChartPoint>,
    ) -> Self {
        Self { label: Some(label.into()), style, colour, points: points.into_iter().collect() }
    }
}

#[derive(Clone)]
pub struct ChartPoint {
    pub at: [ShownValue; 2],
    /// What the page tells a reader who points here.
    pub hint: Option<String>,
}

impl From<[f64; 2]> for ChartPoint {
    fn from(at: [f64; 2]) -> Self {
        Self { at: at.map(ShownValue::exactly), hint: None }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum SeriesStyle {
    /// A line, within a band if its points have intervals.
    Band,
    /// A line, with bars for its points' intervals.
    ErrorBars,
    Dashed,
    Dotted,
    /// Points without a line.
    Dots,
    /// A level bar from 0 to each point. Several series of bars are drawn side by side.
    Bars,
    /// A star on each point, for a setting that is singled out.
    Star,
}

pub struct CellLayer {
    /// The colour bar's label and scale.
    pub axis: ChartAxis,
    pub shading: Shading,
    pub cells: Vec<Cell>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Shading {
    /// From light grey to dark, under lines that must stay clear.
    Counts,
    /// From dark to light, or from light to dark, so that the best is the lightest.
    HigherIsLighter,
    LowerIsLighter,
}

pub struct Cell {
    /// The cell's ends along x and along y.
    pub ends: [[f64; 2]; 2],
    pub value: Option<f64>,
    /// Whether to mark the cell as holding a setting that diverged.
    pub has_diverged: bool,
    pub hint: Option<String>,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_values_that_crowd_the_low_end_of_a_wide_positive_span_get_a_log_axis() {
        let settle = |values: &[f64]| AxisScale::Fitting.settled(values.iter().copied());
        assert_eq!(settle(&[0.01, 0.1, 1.0]), AxisScale::Log);
        for values in [[1.0, 50.0, 100.0], [0.0, 0.1, 1.0], [1.0, 1.1, 9.0]] {
            assert_eq!(settle(&values), AxisScale::Linear, "{values:?}");
        }
    }
}
