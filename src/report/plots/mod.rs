//! Makes plots in four steps: choose those that suit a sweep, gather what each shows, arrange that
//! as a chart, and lay the chart out as a drawing. `publish` takes all four steps, and
//! `commands::bench` only the last.
//!
//! A plot shows either a readable sample of the settings, one by one (`select` and `arrange`), or
//! all of them, through the run's survey (`overview`).

mod arrange;
mod chart;
mod choose;
pub mod decision;
mod layout;
mod overview;
mod regret;
mod select;
mod source;

pub use arrange::arrange;
pub use chart::{AxisScale, Chart, ChartAxis, ChartSeries, SeriesStyle};
pub use choose::plots_for;
pub use overview::subjects;
pub use regret::guides as regret_guides;
pub use select::{MOST_LINES, PlotSettings};
pub use source::PlotSource;
