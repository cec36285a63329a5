//! Draws a chart's coloured cells, and the colour bar that explains them.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::ruler::Ruler;
use super::ticks::Ticks;
use super::{AXIS_PEN, GAP, LABEL_SIZE, TICK, TICK_SIZE, marks, text, upright_text, widest};
use crate::report::drawing::{Anchor, Area, Colour, Shape};
use crate::report::plots::chart::{Cell, CellLayer, Shading};

/// The number of distinct colours. Cells of one colour are one shape, which keeps a file small.
const SHADES: u8 = 96;
const BAR_WIDTH: f64 = 8.0;
const WITHOUT_VALUE: Colour = [0xee; 3];

pub struct ColourKey<'a> {
    layer: &'a CellLayer,
    ruler: Ruler<'a>,
    ticks: Ticks,
}

impl<'a> ColourKey<'a> {
    pub fn new(layer: &'a CellLayer) -> Self {
        let values = layer.cells.iter().filter_map(|cell| cell.value).collect_vec();
        let ruler = Ruler::new(&layer.axis, &[], &values);
        Self { layer, ticks: ruler.ticks(5), ruler }
    }

    /// The room that the colour bar needs to the right of the frame.
    pub fn width(&self) -> f64 {
        2.0 * GAP + BAR_WIDTH + TICK + widest(&self.ticks) + 1.5 * GAP + LABEL_SIZE
    }

    fn colour(&self, shade: u8) -> Colour {
        let share = f64::from(shade) / f64::from(SHADES - 1);
        match self.layer.shading {
            Shading::Counts => [(232.0 - 130.0 * share) as u8; 3],
            Shading::HigherIsLighter => colorous::VIRIDIS.eval_continuous(share).as_array(),
            Shading::LowerIsLighter => colorous::VIRIDIS.eval_continuous(1.0 - share).as_array(),
        }
    }

    pub fn cells(&self, rulers: &[Ruler; 2]) -> Vec<Shape> {
        let shade = |value| ((self.ruler.share(value) * f64::from(SHADES)) as u8).min(SHADES - 1);
        let mut by_shade = BTreeMap::<_, Vec<Area>>::new();
        for cell in &self.layer.cells {
            by_shade.entry(cell.value.map(shade)).or_default().push(area(cell, rulers));
        }
        let tiles = by_shade.into_iter().map(|(shade, areas): (Option<u8>, _)| Shape::Tiles {
            areas,
            colour: shade.map_or(WITHOUT_VALUE, |shade| self.colour(shade)),
        });
        let diverged = self.layer.cells.iter().filter(|cell| cell.has_diverged);
        tiles.chain([marks::crosses(diverged.map(|cell| area(cell, rulers)))]).collect()
    }

    pub fn bar(mut self, frame: Area) -> Vec<Shape> {
        let x @ [_, right] = [0.0, BAR_WIDTH].map(|offset| frame.x[1] + 2.0 * GAP + offset);
        let [top, bottom] = frame.y;
        self.ruler.ends = [bottom, top];
        let level = |shade: u8| bottom + (top - bottom) * f64::from(shade) / f64::from(SHADES);
        let stripe = |shade| Shape::Tiles {
            areas: vec![Area { x, y: [level(shade + 1), level(shade)] }],
            colour: self.colour(shade),
        };
        let mut shapes = (0..SHADES).map(stripe).collect_vec();
        let mut lines = Vec::new();
        for (value, label) in &self.ticks.labelled {
            let y = self.ruler.place(*value);
            lines.push(vec![[right, y], [right + TICK, y]]);
            let at = [right + TICK + GAP / 2.0, y + 0.36 * TICK_SIZE];
            shapes.push(text(label, TICK_SIZE, at, Anchor::Start));
        }
        shapes.push(Shape::Stroke { lines, pen: AXIS_PEN });
        let x = frame.x[1] + self.width() - 0.25 * LABEL_SIZE;
        shapes.extend(upright_text(&[self.ruler.label(&self.ticks)], x, frame));
        shapes
    }
}

pub fn area(cell: &Cell, [x, y]: &[Ruler; 2]) -> Area {
    let [across, [low, high]] = cell.ends;
    Area { x: across.map(|end| x.place(end)), y: [y.place(high), y.place(low)] }
}
