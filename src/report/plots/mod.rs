//! Plots, in four steps: choose what suits a sweep, select a readable share of its settings,
//! arrange their readings as a chart, and draw that.

mod arrange;
mod chart;
mod choose;
pub mod decision;
mod draw;
mod select;

pub use arrange::arrange;
pub use chart::{Chart, ChartBody, ChartSeries, SeriesStyle};
pub use choose::plots_for;
pub use draw::{png, svg};
pub use select::PlotSettings;
