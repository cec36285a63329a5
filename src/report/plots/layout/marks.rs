//! Draws a chart's series within its frame, and their samples in the legend.

use std::f64::consts::TAU;

use itertools::Itertools;

use super::ruler::Ruler;
use crate::report::drawing::{Area, Colour, Pen, Point, Shape};
use crate::report::plots::chart::{ChartPoint, ChartSeries, SeriesStyle};
use crate::report::plots::select::MOST_LINES;
use crate::sweep::spread;

/// Okabe and Ito's colours, which stay distinct under colour blindness; their yellow is darkened.
const PALETTE: [Colour; MOST_LINES] = [
    [0x00, 0x72, 0xb2],
    [0xd5, 0x5e, 0x00],
    [0x00, 0x9e, 0x73],
    [0xcc, 0x79, 0xa7],
    [0xe6, 0x9f, 0x00],
    [0x56, 0xb4, 0xe9],
    [0x00, 0x00, 0x00],
    [0x8c, 0x83, 0x22],
];
/// Each colour has its own polygon, so that series can be told apart in grey too. These are the
/// polygon's number of corners, the turn to its first one, and its radius.
const MARKERS: [(u8, f64, f64); MOST_LINES] = [
    (12, 0.0, 2.1),
    (4, 0.125, 2.6),
    (3, 0.0, 3.0),
    (4, 0.0, 2.7),
    (3, 0.5, 3.0),
    (5, 0.0, 2.5),
    (3, 0.25, 3.0),
    (3, 0.75, 3.0),
];
const GREY: Colour = [0x66; 3];
const STAR_RADIUS: f64 = 6.0;
/// A line has a marker and error bars on at most this many of its points.
const MOST_MARKERS: u64 = 12;
/// The share of the room between two names that their bars fill.
const BAR_FILL: f64 = 0.72;

pub fn place([x, y]: &[Ruler; 2], point: &ChartPoint) -> Point {
    [x.place(point.at[0].value), y.place(point.at[1].value)]
}

/// The shapes of all series. Intervals come first, so that none hides a line.
pub fn series_shapes(all: &[ChartSeries], rulers: &[Ruler; 2]) -> Vec<Shape> {
    let with_style = |style| all.iter().filter(move |series| series.style == style);
    let opacity = (0.6 / with_style(SeriesStyle::Band).count() as f64).min(0.18);
    let mut shapes =
        with_style(SeriesStyle::Band).map(|it| band(it, rulers, opacity)).collect_vec();
    shapes.extend(with_style(SeriesStyle::ErrorBars).map(|series| error_bars(series, rulers)));
    let side_by_side = with_style(SeriesStyle::Bars).count();
    let numbered = with_style(SeriesStyle::Bars).enumerate();
    shapes.extend(numbered.map(|(rank, series)| bars(series, rulers, rank, side_by_side)));
    for series in all.iter().filter(|it| !matches!(it.style, SeriesStyle::Bars | SeriesStyle::Star))
    {
        let line = series.points.iter().map(|point| place(rulers, point)).collect_vec();
        let marked = match series.style {
            SeriesStyle::Dots => line.clone(),
            _ => marked(series).map(|point| place(rulers, point)).collect(),
        };
        shapes.extend(line_with_markers(series, line, &marked));
    }
    shapes
}

/// The stars that lie within the frame. They may overlap its edge, where a winner often is.
pub fn stars(all: &[ChartSeries], rulers: &[Ruler; 2]) -> Vec<Shape> {
    let starred = all.iter().filter(|series| series.style == SeriesStyle::Star);
    let points = starred.flat_map(|series| &series.points).filter(|it| is_within(rulers, it));
    points.flat_map(|point| star(place(rulers, point))).collect()
}

pub fn is_within(rulers: &[Ruler; 2], point: &ChartPoint) -> bool {
    rulers.iter().zip(point.at).all(|(ruler, it)| (0.0..=1.0).contains(&ruler.share(it.value)))
}

/// A series as the legend shows it, in an area of its own.
pub fn sample(series: &ChartSeries, area: Area) -> Vec<Shape> {
    let centre @ [_, y] = area.centre();
    match series.style {
        SeriesStyle::Star => star(centre).into(),
        SeriesStyle::Bars => vec![Shape::Tiles { areas: vec![area], colour: colour(series) }],
        _ => line_with_markers(series, area.x.map(|x| [x, y]).into(), &[centre]).collect(),
    }
}

/// The crosses that mark cells as diverged.
pub fn crosses(cells: impl Iterator<Item = Area>) -> Shape {
    let cross = |cell: Area| {
        let [width, height] = cell.size();
        let corners = Area::around(cell.centre(), (0.3 * width.min(height)).min(3.0)).corners();
        [vec![corners[0], corners[2]], vec![corners[1], corners[3]]]
    };
    Shape::Stroke { lines: cells.flat_map(cross).collect(), pen: Pen::solid(PALETTE[1], 0.6) }
}

fn colour(series: &ChartSeries) -> Colour {
    series.colour.map_or(GREY, |number| PALETTE[number % MOST_LINES])
}

/// The points of a line that have markers: all of a short one, and a few of a long one.
fn marked(series: &ChartSeries) -> impl Iterator<Item = &ChartPoint> {
    let count = series.points.len() as u64;
    let wanted = if count > MOST_MARKERS { MOST_MARKERS / 2 } else { count };
    spread(count, wanted).map(|at| &series.points[at as usize])
}

fn line_with_markers(
    series: &ChartSeries,
    line: Vec<Point>,
    marked: &[Point],
) -> impl Iterator<Item = Shape> + use<> {
    let (colour, solid) = (colour(series), Pen::solid(colour(series), 1.3));
    let (pen, has_markers) = match series.style {
        SeriesStyle::Dashed => (Some(Pen { width: 1.0, dashes: Some([4.0, 2.5]), ..solid }), false),
        SeriesStyle::Dotted => (Some(Pen { dashes: Some([1.2, 2.2]), ..solid }), false),
        SeriesStyle::Dots => (None, true),
        _ => (Some(solid), true),
    };
    let (corners, turn, radius) = MARKERS[series.colour.unwrap_or(0) % MOST_LINES];
    let radius = if series.style == SeriesStyle::Dots { 0.75 * radius } else { radius };
    let polygons = marked.iter().map(|&at| polygon(at, corners, turn, |_| radius)).collect();
    let markers = has_markers.then_some(Shape::Fill { polygons, colour, opacity: 1.0 });
    pen.map(|pen| Shape::Stroke { lines: vec![line], pen }).into_iter().chain(markers)
}

fn polygon([x, y]: Point, corners: u8, turn: f64, radius: impl Fn(u8) -> f64) -> Vec<Point> {
    let corner = |corner: u8| {
        let (sine, cosine) = (TAU * (turn + f64::from(corner) / f64::from(corners))).sin_cos();
        [x + radius(corner) * sine, y - radius(corner) * cosine]
    };
    (0..corners).map(corner).collect()
}

/// A white star with a black edge, which shows on any colour.
fn star(at: Point) -> [Shape; 2] {
    let points = polygon(at, 10, 0.0, |it| STAR_RADIUS * if it % 2 == 0 { 1.0 } else { 0.42 });
    let edge = [&points[..], &points[..2]].concat();
    [
        Shape::Fill { polygons: vec![points], colour: [0xff; 3], opacity: 1.0 },
        Shape::Stroke { lines: vec![edge], pen: Pen::solid([0; 3], 0.9) },
    ]
}

fn band(series: &ChartSeries, [x, y]: &[Ruler; 2], opacity: f64) -> Shape {
    let side = |end: usize| {
        series.points.iter().filter_map(move |ChartPoint { at: [along, own], .. }| {
            Some([x.place(along.value), y.place(own.interval?[end])])
        })
    };
    let outline = side(0).chain(side(1).rev()).collect_vec();
    let polygons = (outline.len() > 2).then_some(outline).into_iter().collect();
    Shape::Fill { polygons, colour: colour(series), opacity }
}

fn error_bars(series: &ChartSeries, rulers: &[Ruler; 2]) -> Shape {
    let bars = |point: &ChartPoint| {
        let ([x, y], [across, upright]) = (place(rulers, point), point.at.map(|it| it.interval));
        [
            across.map(|ends| ends.map(|end| [rulers[0].place(end), y]).to_vec()),
            upright.map(|ends| ends.map(|end| [x, rulers[1].place(end)]).to_vec()),
        ]
    };
    let lines = marked(series).flat_map(bars).flatten().collect();
    Shape::Stroke { lines, pen: Pen::solid(colour(series), 0.6) }
}

/// The bars of the series that comes `rank` from the top, of `count` that lie side by side.
fn bars(series: &ChartSeries, [x, y]: &[Ruler; 2], rank: usize, count: usize) -> Shape {
    let offsets = [rank, rank + 1].map(|it| BAR_FILL * (0.5 - it as f64 / count as f64));
    let bar = |ChartPoint { at: [length, name], .. }: &ChartPoint| Area {
        x: [length.value.min(0.0), length.value.max(0.0)].map(|end| x.place(end)),
        y: offsets.map(|offset| y.place(name.value + offset)),
    };
    Shape::Tiles { areas: series.points.iter().map(bar).collect(), colour: colour(series) }
}
