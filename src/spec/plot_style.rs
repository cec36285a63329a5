//! Reads the keys of a `[[figure]]` that change how it looks, and not what it shows. `plot` calls
//! it, and `report::plots` applies them.

use serde::ser::{Serialize, SerializeMap, Serializer};

use super::document::TomlNode;
use super::fields::TomlSection;
use crate::error::Result;
use crate::limits;
use crate::named::named_enum;

/// The keys of the label, the scale and the range, for x, for y and for the colour bar.
const AXIS_KEYS: [[&str; 3]; 3] = [
    ["x_label", "x_scale", "x_range"],
    ["y_label", "y_scale", "y_range"],
    ["colour_label", "colour_scale", "colour_range"],
];
/// The least and the greatest width or height, in inches.
const SIDES: std::ops::RangeInclusive<f64> = 2.0..=20.0;

named_enum! {
    pub enum PlotScale {
        Linear = "linear",
        Log = "log",
    }
}

#[derive(Clone, Debug, Default)]
pub struct PlotStyle {
    /// The styles of x, of y and of the colour bar.
    pub axes: [AxisStyle; 3],
    /// The width and the height in inches.
    pub size: Option<[f64; 2]>,
    pub hides_intervals: bool,
}

#[derive(Clone, Debug, Default)]
pub struct AxisStyle {
    pub label: Option<String>,
    pub scale: Option<PlotScale>,
    pub range: Option<[f64; 2]>,
}

impl PlotStyle {
    pub(super) fn keys() -> impl Iterator<Item = &'static str> {
        AXIS_KEYS.into_iter().flatten().chain(["size", "intervals"])
    }

    /// Reads the keys, and leaves those of the colour bar unless the figure `may_have_colours`.
    pub(super) fn read(section: &mut TomlSection, may_have_colours: bool) -> Result<Self> {
        let mut style = Self::default();
        let axes = style.axes.iter_mut().zip(AXIS_KEYS).take(2 + usize::from(may_have_colours));
        for (axis, [label, scale, range]) in axes {
            axis.label = section.read_if_any(label, TomlNode::label)?;
            axis.scale = section.read_if_any(scale, TomlNode::choice)?;
            axis.range = section.read_if_any(range, |node| read_range(node, axis.scale))?;
        }
        style.size = section.read_if_any("size", |node| {
            let sides = node.one_or_more(|side| side.number("a side in inches", SIDES))?;
            let fault = "expected a width and a height in inches, as in [3.25, 2.5]";
            sides.try_into().map_err(|_| node.origin.fault(fault))
        })?;
        style.hides_intervals = !section.read_or("intervals", true, TomlNode::flag)?;
        Ok(style)
    }
}

fn read_range(node: &TomlNode, scale: Option<PlotScale>) -> Result<[f64; 2]> {
    let domain = -limits::MAGNITUDE..=limits::MAGNITUDE;
    match node.one_or_more(|end| end.number("an end of the range", domain.clone()))?[..] {
        [low, _] if low <= 0.0 && scale == Some(PlotScale::Log) => {
            Err(node.origin.fault("a log scale cannot reach 0"))
        }
        [low, high] if high - low > 1e-9 * high.abs().max(1.0 / limits::MAGNITUDE) => {
            Ok([low, high])
        }
        _ => Err(node.origin.fault("expected a lower end and a higher one, as in [0, 0.02]")),
    }
}

/// Writes the keys that were given.
impl Serialize for PlotStyle {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        for (axis, [label, scale, range]) in self.axes.iter().zip(AXIS_KEYS) {
            axis.label.iter().try_for_each(|it| map.serialize_entry(label, it))?;
            axis.scale.iter().try_for_each(|it| map.serialize_entry(scale, it))?;
            axis.range.iter().try_for_each(|it| map.serialize_entry(range, it))?;
        }
        self.size.iter().try_for_each(|size| map.serialize_entry("size", size))?;
        if self.hides_intervals {
            map.serialize_entry("intervals", &false)?;
        }
        map.end()
    }
}
