//! Makes plots in four steps: choose those that suit a sweep, select a readable share of its
//! settings, arrange their values as a chart, and draw that. `publish` takes all four steps, and
//! `commands::bench` only draws.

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
