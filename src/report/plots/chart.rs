//! Describes a plot as plain data, free of any drawing library. `arrange`, `decision` and
//! `commands::bench` build charts, and `draw` renders them.

use crate::report::ShownValue;

pub struct Chart {
    pub title: String,
    pub x_label: String,
    pub y_label: String,
    pub body: ChartBody,
    /// Notes on what a reader needs to know and cannot see in the plot.
    pub notes: Vec<String>,
}

pub enum ChartBody {
    Lines { series: Vec<ChartSeries>, is_log: [bool; 2] },
    HeatMap { columns: Vec<String>, rows: Vec<String>, cells: Vec<Vec<HeatCell>>, is_log: bool },
}

pub struct ChartSeries {
    pub label: Option<String>,
    pub style: SeriesStyle,
    /// An index into the palette, or `None` for grey.
    pub colour: Option<usize>,
    pub points: Vec<[ShownValue; 2]>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum SeriesStyle {
    Band,
    ErrorBars,
    Dashed,
    Dotted,
}

#[derive(Clone, Copy, PartialEq)]
pub enum HeatCell {
    Value(f64),
    Diverged,
    /// An invalid setting, or one without this quantity.
    Empty,
}

impl HeatCell {
    pub fn value(self) -> Option<f64> {
        if let Self::Value(value) = self { Some(value) } else { None }
    }
}
