//! Measures text in DejaVu Sans, which is built into the program, so that a figure is the same on
//! every machine. The layout and the writers of PNG and PDF call it.

use std::sync::LazyLock;

use ttf_parser::{Face, GlyphId};

pub(super) static FACE: LazyLock<Face<'static>> =
    LazyLock::new(|| Face::parse(dejavu::sans::regular(), 0).expect("the built-in font is sound"));

pub(super) fn has(character: char) -> bool {
    FACE.glyph_index(character).is_some()
}

/// A character's glyph, or the box that stands for any that the font lacks.
pub(super) fn glyph(character: char) -> GlyphId {
    FACE.glyph_index(character).unwrap_or_default()
}

/// A length in the font's own units, as a share of its size.
pub(super) fn in_ems(units: impl Into<f64>) -> f64 {
    units.into() / f64::from(FACE.units_per_em())
}

/// How far a character moves the pen, as a share of the font's size. One that the font lacks gets a
/// full square, which leaves a browser room to draw it in another font.
pub(super) fn advance(character: char) -> f64 {
    FACE.glyph_index(character).and_then(|glyph| FACE.glyph_hor_advance(glyph)).map_or(1.0, in_ems)
}

pub fn width(text: &str, size: f64) -> f64 {
    size * text.chars().map(advance).sum::<f64>()
}

/// The text, cut short with an ellipsis if it is wider than `room`.
pub fn fitted(text: &str, size: f64, room: f64) -> String {
    if width(text, size) <= room {
        return text.into();
    }
    let mut left = room / size - advance('…');
    let fits = |&character: &char| {
        left -= advance(character);
        left >= 0.0
    };
    text.chars().take_while(fits).chain(['…']).collect()
}

/// The text as lines no wider than `room`, broken at spaces.
pub fn wrapped(text: &str, size: f64, room: f64) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        match lines.last_mut() {
            Some(line) if width(&format!("{line} {word}"), size) <= room => {
                line.extend([" ", word])
            }
            _ => lines.push(fitted(word, size, room)),
        }
    }
    lines
}
