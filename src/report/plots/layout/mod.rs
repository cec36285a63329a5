//! Lays a chart out as a drawing, for `publish` and `commands::bench`. Text has the same size in a
//! chart of any size, so that a figure made to a paper's width needs no scaling.

mod cells;
mod legend;
mod marks;
mod ruler;
mod ticks;

use itertools::Itertools;

use self::cells::ColourKey;
use self::legend::Legend;
use self::ruler::Ruler;
use self::ticks::Ticks;
use super::chart::{AxisScale, Chart, SeriesStyle};
use crate::report::drawing::{Anchor, Area, Drawing, Pen, Point, Shape, Text, font};

const POINTS_PER_INCH: f64 = 72.0;
const TITLE_SIZE: f64 = 10.0;
const LABEL_SIZE: f64 = 9.0;
const TICK_SIZE: f64 = 8.0;
/// The distance between two lines of text, as a multiple of its size.
const LEADING: f64 = 1.25;
/// The length of a tick, and the usual space between two things.
const TICK: f64 = 3.0;
const GAP: f64 = 4.0;
/// A chart grows taller than it was asked to be, if its text would leave the frame less than this.
const LEAST_FRAME_HEIGHT: f64 = 60.0;
/// A title or an axis's label is cut off after so many lines.
const MOST_TEXT_LINES: usize = 3;
/// How near to a point a reader must point to get its hint.
const HINT_REACH: f64 = 5.0;
const AXIS_PEN: Pen = Pen::solid([0x33; 3], 0.6);
const GRID_PEN: Pen = Pen::solid([0xe4; 3], 0.5);

impl Chart {
    pub fn draw(&self) -> Drawing {
        let [width, height] = self.size.map(|inches| inches * POINTS_PER_INCH);
        let (span, room) = ([GAP, width - GAP], width - 2.0 * GAP);
        let title = lines(&self.title, TITLE_SIZE, room);
        let (legend, key) = (Legend::new(self, room), self.cells.as_ref().map(ColourKey::new));
        let [mut x, mut y] = [0, 1].map(|side| self.ruler(side));

        // The heights come first, as the ticks of y decide the left margin.
        let top = 2.0 * GAP + LEADING * TITLE_SIZE * title.len() as f64;
        let under = TICK + LEADING * (TICK_SIZE + LABEL_SIZE) + 1.5 * GAP;
        let bottom = (height - GAP - legend.height() - under).max(top + LEAST_FRAME_HEIGHT);
        let spacing =
            if matches!(y.scale, AxisScale::Names(_)) { LEADING * TICK_SIZE } else { 28.0 };
        let mut y_ticks = y.ticks(((bottom - top) / spacing) as usize);
        for (_, label) in &mut y_ticks.labelled {
            *label = font::fitted(label, TICK_SIZE, 0.3 * width);
        }
        let y_label = lines(&y.label(&y_ticks), LABEL_SIZE, bottom - top);
        let left =
            2.5 * GAP + LEADING * LABEL_SIZE * y_label.len() as f64 + widest(&y_ticks) + TICK;
        let right =
            (width - key.as_ref().map_or(3.5 * GAP, |key| key.width() + GAP)).max(left + GAP);
        let frame = Area { x: [left, right], y: [top, bottom] };
        (x.ends, y.ends) = (frame.x, [bottom, top]);
        let x_ticks = spaced_ticks(&x);

        let [middle, _] = frame.centre();
        let mut shapes = upright_text(&y_label, GAP + 0.8 * LABEL_SIZE, frame).collect_vec();
        shapes.extend((1..).zip(&title).map(|(line, content)| {
            let baseline = LEADING * TITLE_SIZE * f64::from(line);
            centred_text(content, TITLE_SIZE, [middle, baseline], span)
        }));
        let x_label = font::fitted(&x.label(&x_ticks), LABEL_SIZE, room);
        shapes.push(centred_text(&x_label, LABEL_SIZE, [middle, bottom + under - GAP], span));
        shapes.extend(legend.shapes(middle, span, bottom + under - GAP / 2.0));

        let (rulers, ticks) = ([x, y], [x_ticks, y_ticks]);
        shapes.extend(axes(&rulers, &ticks, frame, span));
        let mut clipped = vec![grid(&rulers, &ticks, frame)];
        if let Some(key) = key {
            clipped.extend(key.cells(&rulers));
            shapes.extend(key.bar(frame));
        }
        clipped.extend(marks::series_shapes(&self.series, &rulers));
        shapes.extend(marks::stars(&self.series, &rulers));
        let size = [width, bottom + under + legend.height() + GAP];
        Drawing { size, frame, clipped, shapes, hints: self.hints(&rulers) }
    }

    fn ruler(&self, side: usize) -> Ruler<'_> {
        let points = self.points().map(|point| point.at[side]).collect_vec();
        let cells = self.cells.iter().flat_map(|layer| &layer.cells);
        let mut edges = cells.flat_map(|cell| cell.ends[side]).collect_vec();
        if let AxisScale::Names(names) = &self.axes[side].scale {
            edges.extend([-0.5, names.len() as f64 - 0.5]);
        } else if self.series.iter().any(|series| series.style == SeriesStyle::Bars) {
            edges.push(0.0);
        }
        Ruler::new(&self.axes[side], &points, &edges)
    }

    /// The cells' hints, and over them those of the points.
    fn hints(&self, rulers: &[Ruler; 2]) -> Vec<(Area, String)> {
        let cells = self.cells.iter().flat_map(|layer| &layer.cells);
        let of_cells = cells.filter_map(|it| Some((cells::area(it, rulers), it.hint.clone()?)));
        let of_points = self.points().filter(|it| marks::is_within(rulers, it)).filter_map(|it| {
            Some((Area::around(marks::place(rulers, it), HINT_REACH), it.hint.clone()?))
        });
        of_cells.chain(of_points).collect()
    }
}

/// As many ticks along x as have room for their labels.
fn spaced_ticks(x: &Ruler) -> Ticks {
    let has_room = |ticks: &Ticks| {
        let places = ticks.labelled.iter().map(|&(value, _)| x.place(value));
        places.tuple_windows().all(|(a, b)| b - a >= widest(ticks) + 2.0 * GAP)
    };
    let most = ((x.ends[1] - x.ends[0]) / 44.0) as usize;
    (3..=most).rev().map(|wanted| x.ticks(wanted)).find(has_room).unwrap_or_else(|| x.ticks(2))
}

fn grid([x, y]: &[Ruler; 2], [x_ticks, y_ticks]: &[Ticks; 2], frame: Area) -> Shape {
    let places = |ruler: &Ruler, ticks: &Ticks| match ruler.scale {
        AxisScale::Names(_) => Vec::new(),
        _ => ticks.labelled.iter().map(|&(value, _)| ruler.place(value)).collect(),
    };
    let upright = places(x, x_ticks).into_iter().map(|x| frame.y.map(|y| [x, y]).to_vec());
    let level = places(y, y_ticks).into_iter().map(|y| frame.x.map(|x| [x, y]).to_vec());
    Shape::Stroke { lines: upright.chain(level).collect(), pen: GRID_PEN }
}

/// The two axes' lines, their ticks, and the ticks' labels.
fn axes([x, y]: &[Ruler; 2], ticks: &[Ticks; 2], frame: Area, span: [f64; 2]) -> Vec<Shape> {
    let Area { x: [left, right], y: [top, bottom] } = frame;
    let marks = |ticks: &Ticks| {
        let major = ticks.labelled.iter().map(|&(value, _)| (value, TICK));
        major.chain(ticks.minor.iter().map(|&value| (value, TICK / 2.0))).collect_vec()
    };
    let mut lines = vec![vec![[left, top], [left, bottom], [right, bottom]]];
    for (value, length) in marks(&ticks[0]) {
        lines.push(vec![[x.place(value), bottom], [x.place(value), bottom + length]]);
    }
    for (value, length) in marks(&ticks[1]) {
        lines.push(vec![[left, y.place(value)], [left - length, y.place(value)]]);
    }
    let under = ticks[0].labelled.iter().map(|(value, label)| {
        centred_text(label, TICK_SIZE, [x.place(*value), bottom + TICK + 1.1 * TICK_SIZE], span)
    });
    let beside = ticks[1].labelled.iter().map(|(value, label)| {
        let at = [left - TICK - GAP / 2.0, y.place(*value) + 0.36 * TICK_SIZE];
        text(label, TICK_SIZE, at, Anchor::End)
    });
    under.chain(beside).chain([Shape::Stroke { lines, pen: AXIS_PEN }]).collect()
}

fn lines(content: &str, size: f64, room: f64) -> Vec<String> {
    let mut lines = font::wrapped(content, size, room);
    if lines.len() > MOST_TEXT_LINES {
        let rest = lines.split_off(MOST_TEXT_LINES - 1).join(" ");
        lines.push(font::fitted(&rest, size, room));
    }
    lines
}

fn widest(ticks: &Ticks) -> f64 {
    ticks.labelled.iter().map(|(_, label)| font::width(label, TICK_SIZE)).fold(0.0, f64::max)
}

fn text(content: &str, size: f64, at: Point, anchor: Anchor) -> Shape {
    Shape::Text(Text { content: content.into(), size, at, anchor, is_upright: false })
}

/// Text that is centred on a point, as far as it can be without leaving `span`.
fn centred_text(content: &str, size: f64, [x, y]: Point, span: [f64; 2]) -> Shape {
    let half = font::width(content, size) / 2.0;
    text(content, size, [x.min(span[1] - half).max(span[0] + half), y], Anchor::Middle)
}

/// The lines of a label that runs up beside the frame, with the first baseline at `x`.
fn upright_text(lines: &[String], x: f64, frame: Area) -> impl Iterator<Item = Shape> {
    (0..).zip(lines).map(move |(line, content)| {
        let at = [x + LEADING * LABEL_SIZE * f64::from(line), frame.centre()[1]];
        let content = font::fitted(content, LABEL_SIZE, frame.size()[1] + 4.0 * GAP);
        Shape::Text(Text {
            content,
            size: LABEL_SIZE,
            at,
            anchor: Anchor::Middle,
            is_upright: true,
        })
    })
}
