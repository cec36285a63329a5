//! A drawing is a list of plain shapes, which this module writes as SVG, PNG or PDF. `plots` lays a
//! chart out as one, so that all three files show the same.
//!
//! Lengths are in points, of which an inch has 72, from the top left corner.

pub mod font;
mod pdf;
mod png;
mod svg;

pub type Point = [f64; 2];
/// Red, green and blue.
pub type Colour = [u8; 3];

pub struct Drawing {
    pub size: Point,
    /// The area to which `clipped` is confined.
    pub frame: Area,
    pub clipped: Vec<Shape>,
    /// The shapes that are drawn over `clipped`, wherever they lie.
    pub shapes: Vec<Shape>,
    /// What to tell a reader who points at an area. Only the page shows these.
    pub hints: Vec<(Area, String)>,
}

/// A rectangle, by its least and greatest coordinates.
#[derive(Clone, Copy)]
pub struct Area {
    pub x: [f64; 2],
    pub y: [f64; 2],
}

impl Area {
    pub fn around([x, y]: Point, reach: f64) -> Self {
        Self { x: [x - reach, x + reach], y: [y - reach, y + reach] }
    }

    pub fn size(&self) -> Point {
        [self.x[1] - self.x[0], self.y[1] - self.y[0]]
    }

    pub fn centre(&self) -> Point {
        [self.x[0].midpoint(self.x[1]), self.y[0].midpoint(self.y[1])]
    }

    pub fn corners(&self) -> Vec<Point> {
        let Self { x: [left, right], y: [top, bottom] } = *self;
        vec![[left, top], [right, top], [right, bottom], [left, bottom]]
    }
}

pub enum Shape {
    Fill {
        polygons: Vec<Vec<Point>>,
        colour: Colour,
        opacity: f64,
    },
    /// Rectangles that abut others, and must show no seams.
    Tiles {
        areas: Vec<Area>,
        colour: Colour,
    },
    Stroke {
        lines: Vec<Vec<Point>>,
        pen: Pen,
    },
    Text(Text),
}

#[derive(Clone, Copy)]
pub struct Pen {
    pub colour: Colour,
    pub width: f64,
    /// The lengths of a dash and of a gap, or `None` for a solid line.
    pub dashes: Option<[f64; 2]>,
}

impl Pen {
    pub const fn solid(colour: Colour, width: f64) -> Self {
        Self { colour, width, dashes: None }
    }
}

/// One line of black text.
pub struct Text {
    pub content: String,
    pub size: f64,
    /// A point on the baseline, which `anchor` places along the text.
    pub at: Point,
    pub anchor: Anchor,
    /// Whether the text reads from bottom to top.
    pub is_upright: bool,
}

#[derive(Clone, Copy)]
pub enum Anchor {
    Start,
    Middle,
    End,
}

impl Text {
    /// The point at which the baseline starts, and the direction in which it runs.
    fn baseline(&self) -> (Point, Point) {
        let share = match self.anchor {
            Anchor::Start => 0.0,
            Anchor::Middle => 0.5,
            Anchor::End => 1.0,
        };
        let back = share * font::width(&self.content, self.size);
        let [dx, dy] = if self.is_upright { [0.0, -1.0] } else { [1.0, 0.0] };
        ([self.at[0] - back * dx, self.at[1] - back * dy], [dx, dy])
    }
}

impl Drawing {
    fn characters(&self) -> impl Iterator<Item = char> {
        let texts = self.clipped.iter().chain(&self.shapes).filter_map(|shape| match shape {
            Shape::Text(text) => Some(text.content.chars()),
            _ => None,
        });
        texts.flatten()
    }

    /// The characters that the font lacks, which the PNG and the PDF show as boxes.
    pub fn missing_characters(&self) -> impl Iterator<Item = char> {
        self.characters().filter(|&character| !font::has(character))
    }
}
