//! Builds the bar chart of each parameter's share of the variance of the ranked metrics.

use itertools::Itertools;

use crate::analysis::Importance;
use crate::report::plots::chart::{
    AxisScale, Chart, ChartAxis, ChartPoint, ChartSeries, SeriesStyle,
};
use crate::report::plots::source::PlotSource;
use crate::report::words;
use crate::spec::PlotSpec;

const MOST_NAMES: usize = 16;

pub fn chart(plot: &PlotSpec, source: PlotSource) -> Chart {
    let spec = &source.run.spec;
    let grids = plot.grid_numbers(spec).collect_vec();
    let mut shares = source.survey.importance(spec);
    shares.retain(|each| grids.binary_search(&each.grid).is_ok());
    let all = shares.iter().map(|each| (each.grid, each.parameter)).unique().collect_vec();
    // The y axis runs upwards, and the first name belongs at the top.
    let rows = all.iter().take(MOST_NAMES).rev().collect_vec();
    let name = |&&(grid, parameter): &&(usize, &str)| match grids.len() {
        1 => words::axis_label(parameter),
        _ => format!("{}: {}", spec.settings.grids()[grid].label, words::symbol(parameter)),
    };
    let bar = |&Importance { grid, metric, parameter, share }: &Importance| {
        let row = rows.iter().position(|&&row| row == (grid, parameter))?;
        let hint = format!("{parameter} explains {} of {metric}", words::percent(share));
        Some(ChartPoint { hint: Some(hint), ..[share, row as f64].into() })
    };
    let series =
        shares.iter().map(|each| each.metric).unique().enumerate().map(|(colour, metric)| {
            let bars = shares.iter().filter(|each| each.metric == metric).filter_map(bar);
            ChartSeries::new(words::metric_label(metric), SeriesStyle::Bars, Some(colour), bars)
        });
    let x = ChartAxis::new("share of the variance explained", AxisScale::Percent);
    let y = ChartAxis::new("", AxisScale::Names(rows.iter().map(name).collect()));
    let mut chart = Chart::new([ChartAxis { range: Some([0.0, 1.0]), ..x }, y], series);
    chart.size[1] = 1.0 + 0.35 * rows.len() as f64;
    if let [only] = grids[..] {
        chart.title.clone_from(&spec.settings.grids()[only].label);
    }
    chart.notes.push("What a learner's shares leave of 100% is interaction and noise.".into());
    let is_cut = rows.len() < all.len();
    chart.notes.extend(is_cut.then(|| format!("Shows {MOST_NAMES} of {} parameters.", all.len())));
    chart
}
