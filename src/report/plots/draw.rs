//! Draws a chart as SVG or PNG, for `publish` and `commands::bench`. This is the only module that
//! uses the plotting crate kuva.

use std::sync::Arc;

use itertools::Itertools;
use kuva::backend::png::PngBackend;
use kuva::backend::svg::SvgBackend;
use kuva::plot::{BandPlot, ColorMap, Heatmap, LinePlot, LineStyle, MarkerShape, ScatterPlot};
use kuva::render::layout::{Layout, TickFormat};
use kuva::render::plots::Plot;
use kuva::render::render::{Scene, render_multiple};

use super::chart::{Chart, ChartBody, ChartSeries, HeatCell, SeriesStyle};
use super::select::MOST_LINES;
use crate::report::{ShownValue, words};

/// Okabe and Ito's colours, which stay distinct under colour blindness; their yellow is darkened.
const PALETTE: [&str; MOST_LINES] =
    ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#8c8322"];
const GREY: &str = "#777777";
const EMPTY_CELL: &str = "#e8e8e8";
/// Pixels of PNG for each unit of SVG.
const PNG_SCALE: f32 = 2.0;
/// The most labels along one side of a heat map.
const MOST_LABELS: usize = 8;
/// A line with at most this many points marks each with a dot.
const MOST_DOTS: usize = 12;
const LONGEST_TEXT: usize = 80;

/// Draws a chart as SVG. Call it on one thread at a time: kuva numbers the clip paths of all a
/// process's scenes in turn, so parallel calls would give different bytes from run to run.
pub fn svg(chart: &Chart) -> String {
    SvgBackend::new().render_scene(&scene(chart, 1.0))
}

pub fn png(chart: &Chart) -> Result<Vec<u8>, String> {
    PngBackend::new().with_scale(PNG_SCALE).render_scene(&scene(chart, PNG_SCALE))
}

/// Lays out a chart. kuva scales everything in a PNG but the dashes, so they take `dash_scale`.
fn scene(chart: &Chart, dash_scale: f32) -> Scene {
    let (plots, layout) = match &chart.body {
        ChartBody::Lines { series, is_log } => lines(series, *is_log, dash_scale),
        ChartBody::HeatMap { columns, rows, cells, is_log } => {
            heat_map(columns, rows, cells, *is_log)
        }
    };
    let layout = layout.with_x_label(&chart.x_label).with_y_label(&chart.y_label);
    let layout = if chart.title.is_empty() {
        layout
    } else {
        layout.with_title(literal(&chart.title)).with_title_size(15).with_title_wrap(64)
    };
    render_multiple(plots, layout)
}

/// Shortens a text and makes it safe to draw. kuva escapes markup, but reads TeX between dollar
/// signs, and XML forbids U+FFFE and U+FFFF.
fn literal(text: &str) -> String {
    let is_xml = |c: &char| !matches!(c, '\u{fffe}' | '\u{ffff}');
    let mut shown: String = text.chars().filter(is_xml).take(LONGEST_TEXT).collect();
    shown.extend((text.chars().count() > LONGEST_TEXT).then_some('…'));
    shown.replace('$', "\\$")
}

fn ticks() -> TickFormat {
    TickFormat::Custom(Arc::new(words::tick))
}

fn lines(all: &[ChartSeries], is_log: [bool; 2], dash_scale: f32) -> (Vec<Plot>, Layout) {
    let [x_range, y_range] = [0, 1].map(|axis| range(all, axis, is_log[axis]));
    let ranges = [x_range, y_range];
    let banded = all.iter().filter(|series| series.style == SeriesStyle::Band);
    let opacity = (0.5 / banded.clone().count() as f64).min(0.16);
    // Bands go first, so that no line is hidden under one.
    let bands = banded.filter_map(|series| band(series, y_range[0], opacity));
    let plots: Vec<Plot> =
        bands.chain(all.iter().flat_map(|series| marks(series, ranges, dash_scale))).collect();
    let mut layout = Layout::auto_from_plots(&plots)
        .with_tick_format(ticks())
        .with_legend_box(false)
        .with_legend_wrap(34);
    layout = layout
        .with_x_axis_min(x_range[0])
        .with_x_axis_max(x_range[1])
        .with_y_axis_min(y_range[0])
        .with_y_axis_max(y_range[1]);
    // kuva sizes the left margin for the ticks of this range.
    layout.y_range = y_range.into();
    (layout.log_x, layout.log_y) = is_log.into();
    (plots, layout)
}

/// An axis's ends. On a logarithmic axis, an interval that reaches towards 0 is cut off.
fn range(all: &[ChartSeries], axis: usize, is_log: bool) -> [f64; 2] {
    let values = all.iter().flat_map(|series| &series.points).map(|point| point[axis]);
    let ends = values.flat_map(|ShownValue { value, interval }| {
        let [low, high] = interval.unwrap_or([value; 2]);
        if is_log { [low.max(value / 2.0).ln(), high.ln()] } else { [low, high] }
    });
    let (low, high) = ends.minmax().into_option().unwrap_or_default();
    let margin = (0.04 * (high - low)).max(1e-3 * high.abs());
    let margin = if margin > 0.0 { margin } else { 1.0 };
    [low - margin, high + margin].map(|end| if is_log { end.exp() } else { end })
}

fn colour(series: &ChartSeries) -> &'static str {
    series.colour.map_or(GREY, |number| PALETTE[number])
}

fn band(series: &ChartSeries, floor: f64, opacity: f64) -> Option<Plot> {
    let with_interval = series
        .points
        .iter()
        .filter_map(|[x, y]| y.interval.map(|[low, high]| (x.value, low.max(floor), high)));
    let (x, low, high): (Vec<f64>, Vec<f64>, Vec<f64>) = with_interval.multiunzip();
    (x.len() > 1).then(|| {
        Plot::Band(BandPlot::new(x, low, high).with_color(colour(series)).with_opacity(opacity))
    })
}

fn marks(series: &ChartSeries, ranges: [[f64; 2]; 2], dash_scale: f32) -> Vec<Plot> {
    let centres = || series.points.iter().map(|[x, y]| (x.value, y.value));
    let mut line =
        LinePlot::new().with_data(centres()).with_color(colour(series)).with_stroke_width(1.8);
    line.legend_label = series.label.as_deref().map(literal);
    let dashes =
        |on: f32, off: f32| LineStyle::Custom(format!("{} {}", on * dash_scale, off * dash_scale));
    let line = match series.style {
        SeriesStyle::Dashed => line.with_line_style(dashes(6.0, 4.0)).with_stroke_width(1.3),
        SeriesStyle::Dotted => line.with_line_style(dashes(1.5, 3.5)),
        SeriesStyle::Band | SeriesStyle::ErrorBars => line,
    };

    let dots = ScatterPlot::new().with_data(centres()).with_color(colour(series)).with_size(3.5);
    match series.style {
        SeriesStyle::Band if series.points.len() <= MOST_DOTS => {
            return vec![Plot::Line(line), Plot::Scatter(dots)];
        }
        SeriesStyle::Band | SeriesStyle::Dashed | SeriesStyle::Dotted => {
            return vec![Plot::Line(line)];
        }
        SeriesStyle::ErrorBars => {}
    }
    // kuva's own bars are as strong as the lines, and bury them.
    let bars = series.points.iter().flat_map(|&[x, y]| {
        let across = x.interval.map(|ends| ends.map(|end| (end.max(ranges[0][0]), y.value)));
        let upright = y.interval.map(|ends| ends.map(|end| (x.value, end.max(ranges[1][0]))));
        [across, upright].into_iter().flatten()
    });
    let bars = bars.map(|ends| {
        Plot::Line(
            LinePlot::new().with_data(ends).with_color(colour(series)).with_stroke_width(0.4),
        )
    });
    bars.chain([Plot::Line(line), Plot::Scatter(dots)]).collect()
}

fn heat_map(
    columns: &[String],
    rows: &[String],
    cells: &[Vec<HeatCell>],
    is_log: bool,
) -> (Vec<Plot>, Layout) {
    let value = |cell: &HeatCell| {
        cell.value().map_or(f64::NAN, |value| if is_log { value.log10() } else { value })
    };
    let scale = if is_log {
        TickFormat::Custom(Arc::new(|power| words::number(10_f64.powf(power))))
    } else {
        ticks()
    };
    // kuva would paint NaN black, like a low value.
    let colours = ColorMap::Custom(Arc::new(|share| {
        if share.is_nan() { EMPTY_CELL.into() } else { ColorMap::Viridis.map(share) }
    }));
    let map = Heatmap::new()
        .with_data(cells.iter().map(|row| row.iter().map(value).collect_vec()))
        .with_color_map(colours)
        .with_cell_size(1.0);

    let places = (1_u32..)
        .zip(cells)
        .flat_map(|(y, row)| (1_u32..).zip(row).map(move |(x, cell)| (x, y, *cell)));
    let diverged = places
        .filter(|&(.., cell)| cell == HeatCell::Diverged)
        .map(|(x, y, _)| (x, y))
        .collect_vec();
    let size = (130.0 / columns.len().max(rows.len()) as f64).min(7.0);
    let crosses = (!diverged.is_empty()).then(|| {
        ScatterPlot::new()
            .with_data(diverged)
            .with_marker(MarkerShape::Cross)
            .with_color(PALETTE[1])
            .with_size(size)
    });

    let plots: Vec<Plot> =
        [Plot::Heatmap(map)].into_iter().chain(crosses.map(Plot::Scatter)).collect();
    let sparse = |labels: &[String]| {
        let stride = labels.len().div_ceil(MOST_LABELS);
        labels
            .iter()
            .enumerate()
            .map(|(at, label)| if at % stride == 0 { label.clone() } else { String::new() })
            .collect()
    };
    let layout = Layout::auto_from_plots(&plots)
        .with_x_categories(sparse(columns))
        .with_y_categories(sparse(rows));
    (plots, layout.with_show_grid(false).with_colorbar_tick_format(scale))
}
