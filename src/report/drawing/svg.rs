//! Writes a drawing as SVG, for a file or for the page. It uses no ids, so any number of drawings
//! can share a page.

use std::fmt::{self, Display};

use itertools::Itertools;

use super::{Anchor, Area, Colour, Drawing, Pen, Point, Shape, Text};

const FONTS: &str = "'DejaVu Sans', Verdana, sans-serif";

impl Drawing {
    pub fn svg(&self) -> String {
        self.svg_with(&[])
    }

    /// The SVG with an unseen rectangle for each hint, which a browser shows as a tooltip.
    pub fn svg_with_hints(&self) -> String {
        self.svg_with(&self.hints)
    }

    fn svg_with(&self, hints: &[(Area, String)]) -> String {
        let [width, height] = self.size.map(short);
        let [clipped, shapes] =
            [&self.clipped, &self.shapes].map(|it| it.iter().map(shape).join("\n"));
        let hints = hints.iter().format_with("", |(area, hint), write| {
            write(&format_args!("<rect {}><title>{}</title></rect>", placed(area), escaped(hint)))
        });
        let (frame, [frame_width, frame_height]) =
            (placed(&self.frame), self.frame.size().map(short));
        let [left, top] = [self.frame.x[0], self.frame.y[0]].map(short);
        format!(
            r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}pt" height="{height}pt" viewBox="0 0 {width} {height}" font-family="{FONTS}" stroke-linejoin="round">
<rect width="{width}" height="{height}" fill="#fff"/>
<svg {frame} viewBox="{left} {top} {frame_width} {frame_height}" preserveAspectRatio="none">
{clipped}
</svg>
{shapes}
<g class="hints" fill-opacity="0">{hints}</g>
</svg>
"##
        )
    }
}

fn shape(shape: &Shape) -> String {
    match shape {
        Shape::Fill { polygons, colour, opacity } => {
            let (path, fill) = (path(polygons, "z"), hex(*colour));
            format!(r#"<path d="{path}" fill="{fill}" opacity="{}"/>"#, short(*opacity))
        }
        Shape::Tiles { areas, colour } => {
            let path = areas.iter().format_with("", |area, write| {
                let ([left, right], [top, bottom]) = (area.x.map(short), area.y.map(short));
                write(&format_args!("M{left} {top}H{right}V{bottom}H{left}z"))
            });
            format!(r#"<path d="{path}" fill="{}" shape-rendering="crispEdges"/>"#, hex(*colour))
        }
        Shape::Stroke { lines, pen: Pen { colour, width, dashes } } => {
            let dashes = dashes.map(|[on, off]| format!(r#" stroke-dasharray="{on} {off}""#));
            format!(
                r#"<path d="{}" fill="none" stroke="{}" stroke-width="{}"{}/>"#,
                path(lines, ""),
                hex(*colour),
                short(*width),
                dashes.unwrap_or_default()
            )
        }
        Shape::Text(Text { content, size, at, anchor, is_upright }) => {
            let [x, y] = at.map(short);
            let anchor = match anchor {
                Anchor::Start => "start",
                Anchor::Middle => "middle",
                Anchor::End => "end",
            };
            let turn = is_upright.then(|| format!(r#" transform="rotate(-90 {x} {y})""#));
            format!(
                r#"<text x="{x}" y="{y}" font-size="{size}" text-anchor="{anchor}"{}>{}</text>"#,
                turn.unwrap_or_default(),
                escaped(content)
            )
        }
    }
}

fn path(lines: &[Vec<Point>], ending: &str) -> String {
    let line = |line: &Vec<Point>| {
        format!("M{}{ending}", line.iter().flatten().map(|&length| short(length)).format(" "))
    };
    lines.iter().map(line).collect()
}

fn placed(area: &Area) -> String {
    let [width, height] = area.size().map(short);
    let [x, y] = [area.x[0], area.y[0]].map(short);
    format!(r#"x="{x}" y="{y}" width="{width}" height="{height}""#)
}

/// A number rounded to hundredths, which is finer than any printer.
fn short(number: f64) -> f64 {
    (number * 100.0).round() / 100.0
}

fn hex([red, green, blue]: Colour) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}

/// Text that stays text in XML and in HTML.
fn escaped(text: &str) -> impl Display {
    fmt::from_fn(move |out| {
        text.chars().try_for_each(|character| match character {
            '&' => out.write_str("&amp;"),
            '<' => out.write_str("&lt;"),
            '>' => out.write_str("&gt;"),
            // XML has no way to write these.
            '\0'..' ' | '\u{fffe}' | '\u{ffff}' => char::REPLACEMENT_CHARACTER.fmt(out),
            _ => character.fmt(out),
        })
    })
}
