//! A plot as plain data, ready for any drawing library.

use crate::report::ShownValue;

pub struct Chart {
    pub title: String,
    pub x_label: String,
    pub y_label: String,
    pub body: ChartBody,
    /// What a reader needs to know and cannot see.
    pub notes: Vec<String>,
}

pub enum ChartBody {
    Lines { series: Vec<ChartSeries>, is_log: [bool; 2] },
    HeatMap { columns: Vec<String>, rows: Vec<String>, cells: Vec<Vec<HeatCell>>, is_log: bool },
}

pub struct ChartSeries {
    pub label: Option<String>,
    pub style: SeriesStyle,
    /// A number into the palette, or `None` for grey.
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
