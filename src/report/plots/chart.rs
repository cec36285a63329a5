//! A plot as plain data, ready for any drawing library.

use crate::report::Reading;

pub struct Chart {
    pub title: String,
    pub x_label: String,
    pub y_label: String,
    pub body: Body,
    /// What a reader needs to know and cannot see.
    pub notes: Vec<String>,
}

pub enum Body {
    Lines { series: Vec<Series>, is_log: [bool; 2] },
    HeatMap { columns: Vec<String>, rows: Vec<String>, cells: Vec<Vec<Cell>>, is_log: bool },
}

pub struct Series {
    pub label: Option<String>,
    pub style: Style,
    /// A number into the palette, or `None` for grey.
    pub colour: Option<usize>,
    pub points: Vec<[Reading; 2]>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Band,
    ErrorBars,
    Dashed,
    Dotted,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Cell {
    Value(f64),
    Diverged,
    /// An invalid setting, or one without this quantity.
    Empty,
}

impl Cell {
    pub fn value(self) -> Option<f64> {
        if let Self::Value(value) = self { Some(value) } else { None }
    }
}
