//! Paints a drawing as a PNG image, with tiny-skia.

use std::io;

use tiny_skia::{
    Color, FillRule, LineJoin, Mask, Paint, Path, PathBuilder, Pixmap, Stroke, StrokeDash,
    Transform,
};

use super::{Area, Colour, Drawing, Point, Shape, Text, font};

/// Pixels to a point, which makes 216 to an inch.
const SCALE: f32 = 3.0;

impl Drawing {
    pub fn png(&self) -> io::Result<Vec<u8>> {
        let [width, height] = self.size.map(|length| (length as f32 * SCALE).round() as u32);
        let (mut image, mut frame) = (Pixmap::new(width, height).zip(Mask::new(width, height)))
            .ok_or_else(|| io::Error::other("the image has no area"))?;
        image.fill(Color::WHITE);
        if let Some(outline) = path(&[self.frame.corners()]) {
            frame.fill_path(&outline, FillRule::Winding, false, to_pixels());
        }
        self.clipped.iter().for_each(|shape| paint(&mut image, shape, Some(&frame)));
        self.shapes.iter().for_each(|shape| paint(&mut image, shape, None));
        image.encode_png().map_err(io::Error::other)
    }
}

fn to_pixels() -> Transform {
    Transform::from_scale(SCALE, SCALE)
}

fn paint(image: &mut Pixmap, shape: &Shape, mask: Option<&Mask>) {
    let mut fill = |path: Option<Path>, ink: Paint| {
        path.inspect(|path| image.fill_path(path, &ink, FillRule::Winding, to_pixels(), mask));
    };
    match shape {
        Shape::Fill { polygons, colour, opacity } => fill(path(polygons), ink(*colour, *opacity)),
        Shape::Tiles { areas, colour } => {
            let outlines: Vec<_> = areas.iter().map(Area::corners).collect();
            fill(path(&outlines), Paint { anti_alias: false, ..ink(*colour, 1.0) });
        }
        Shape::Text(text) => glyphs(text).for_each(|glyph| fill(Some(glyph), ink([0; 3], 1.0))),
        Shape::Stroke { lines, pen } => {
            let stroke = Stroke {
                width: pen.width as f32,
                line_join: LineJoin::Round,
                dash: pen.dashes.and_then(|it| StrokeDash::new(it.map(|l| l as f32).into(), 0.0)),
                ..Stroke::default()
            };
            if let Some(path) = path(lines) {
                image.stroke_path(&path, &ink(pen.colour, 1.0), &stroke, to_pixels(), mask);
            }
        }
    }
}

fn ink([red, green, blue]: Colour, opacity: f64) -> Paint<'static> {
    let mut paint = Paint::default();
    paint.set_color_rgba8(red, green, blue, (opacity * 255.0).round() as u8);
    paint
}

fn path(lines: &[Vec<Point>]) -> Option<Path> {
    let mut path = PathBuilder::new();
    for (step, &[x, y]) in lines.iter().flat_map(|line| line.iter().enumerate()) {
        let go = if step == 0 { PathBuilder::move_to } else { PathBuilder::line_to };
        go(&mut path, x as f32, y as f32);
    }
    path.finish()
}

/// The outline of each of a text's characters, in its place.
fn glyphs(text: &Text) -> impl Iterator<Item = Path> {
    let ([mut x, mut y], [dx, dy]) = text.baseline();
    let unit = text.size * font::in_ems(1);
    text.content.chars().filter_map(move |character| {
        // A font's y runs upwards.
        let [a, b, c, d, e, f] =
            [unit * dx, unit * dy, unit * dy, -unit * dx, x, y].map(|entry| entry as f32);
        let advance = text.size * font::advance(character);
        (x, y) = (x + advance * dx, y + advance * dy);
        let mut outline = GlyphOutline(PathBuilder::new());
        font::FACE.outline_glyph(font::glyph(character), &mut outline)?;
        outline.0.finish()?.transform(Transform::from_row(a, b, c, d, e, f))
    })
}

struct GlyphOutline(PathBuilder);

impl ttf_parser::OutlineBuilder for GlyphOutline {
    fn move_to(&mut self, x: f32, y: f32) {
        self.0.move_to(x, y);
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.0.line_to(x, y);
    }

    fn quad_to(&mut self, x1: f32, y1: f32, x: f32, y: f32) {
        self.0.quad_to(x1, y1, x, y);
    }

    fn curve_to(&mut self, x1: f32, y1: f32, x2: f32, y2: f32, x: f32, y: f32) {
        self.0.cubic_to(x1, y1, x2, y2, x, y);
    }

    fn close(&mut self) {
        self.0.close();
    }
}
