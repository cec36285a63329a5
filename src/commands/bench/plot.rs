//! Plots the engines' rates against the number of learners. `suite` draws one plot for each ladder
//! of growing cases.

use super::stopwatch::{SweepTiming, engine_label};
use crate::engine::EngineKind;
use crate::report::plots::{AxisScale, Chart, ChartAxis, ChartSeries, SeriesStyle};

pub struct SpeedPlot {
    /// The name of the plot's files, without the extension.
    pub name: String,
    pub title: String,
    pub svg: String,
    pub png: Vec<u8>,
}

impl SpeedPlot {
    /// Draws the plot. `spacing` must have each engine's measurements together, fewest learners
    /// first.
    pub fn draw(name: String, title: String, spacing: &[SweepTiming]) -> Result<Self, String> {
        let engines = spacing.chunk_by(|a, b| a.engine == b.engine);
        let axes =
            ["learners", "learner-steps a second"].map(|it| ChartAxis::new(it, AxisScale::Log));
        let drawing =
            Chart { title: title.clone(), ..Chart::new(axes, engines.flat_map(lines)) }.draw();
        Ok(Self {
            name,
            title,
            svg: drawing.svg(),
            png: drawing.png().map_err(|it| it.to_string())?,
        })
    }
}

/// One engine's rate end to end, and that of its kernels alone if it has a clock.
fn lines(rows: &[SweepTiming]) -> impl Iterator<Item = ChartSeries> {
    let SweepTiming { engine, software, .. } = rows[0];
    let line = |suffix: &str, style, rate: fn(&SweepTiming) -> Option<f64>| {
        let point = |row: &SweepTiming| Some([row.learners as f64, rate(row)?].into());
        let colour = [EngineKind::Cpu, EngineKind::Gpu].iter().position(|&kind| kind == engine);
        ChartSeries::new(
            engine_label(engine, software) + suffix,
            style,
            colour,
            rows.iter().filter_map(point),
        )
    };
    let end_to_end = line("", SeriesStyle::Band, |row| Some(row.steps_per_second));
    let kernels = line(", kernels alone", SeriesStyle::Dashed, SweepTiming::kernel_rate);
    [end_to_end, kernels].into_iter()
}
