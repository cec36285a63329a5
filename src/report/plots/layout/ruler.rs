//! A ruler places an axis's values along a length of the drawing. `layout` makes one for each axis
//! and one for the colour bar.

use itertools::Itertools;

use super::ticks::Ticks;
use crate::report::ShownValue;
use crate::report::plots::chart::{AxisScale, ChartAxis};

/// The room that is left beyond the outermost point, as a share of the range.
const MARGIN: f64 = 0.04;
/// How many lengths of the axis outside it a place may lie. Renderers fail on vast coordinates.
const FARTHEST: f64 = 50.0;

pub struct Ruler<'a> {
    axis: &'a ChartAxis,
    pub scale: AxisScale,
    range: [f64; 2],
    /// Where in the drawing the range's ends lie.
    pub ends: [f64; 2],
}

impl<'a> Ruler<'a> {
    /// A ruler that shows `points` with some room around them, and reaches to all of `edges`.
    pub fn new(axis: &'a ChartAxis, points: &[ShownValue], edges: &[f64]) -> Self {
        let values = || points.iter().map(|point| point.value).chain(edges.iter().copied());
        let scale = match axis.scale.settled(values()) {
            AxisScale::Log if axis.range.is_some_and(|[low, _]| low <= 0.0) => AxisScale::Linear,
            AxisScale::Log if axis.range.is_none() && !values().any(|it| it > 0.0) => {
                AxisScale::Linear
            }
            scale => scale,
        };
        let mut ruler = Self { axis, scale, range: [0.0; 2], ends: [0.0, 1.0] };
        ruler.range = axis.range.unwrap_or_else(|| ruler.fitted_range(points, edges));
        ruler
    }

    fn fitted_range(&self, points: &[ShownValue], edges: &[f64]) -> [f64; 2] {
        let is_log = self.scale == AxisScale::Log;
        let extent = |values: &mut dyn Iterator<Item = f64>| {
            values.map(|it| self.scaled(it)).filter(|it| it.is_finite()).minmax().into_option()
        };
        // On a logarithmic axis, an interval that reaches towards 0 is cut off.
        let mut reaches = points.iter().flat_map(|&ShownValue { value, interval }| {
            let [low, high] = interval.unwrap_or([value; 2]);
            [if is_log { low.max(value / 2.0) } else { low }, high]
        });
        let [of_points, of_edges] = [extent(&mut reaches), extent(&mut edges.iter().copied())];
        let ends = of_points.into_iter().chain(of_edges).flat_map(<[f64; 2]>::from);
        let (low, high) = ends.minmax().into_option().unwrap_or_default();
        let margin = MARGIN * (high - low);
        let (low, high) = of_points.map_or((low, high), |(first, last)| {
            (low.min(first - margin), high.max(last + margin))
        });
        let slack = match high.abs() {
            size if high - low > 1e-9 * size => 0.0,
            size if size > 0.0 && !is_log => 0.1 * size,
            _ => 1.0,
        };
        [low - slack, high + slack].map(|end| if is_log { end.exp() } else { end })
    }

    fn scaled(&self, value: f64) -> f64 {
        if self.scale == AxisScale::Log { value.max(0.0).ln() } else { value }
    }

    /// How far along the range a value lies, from 0 to 1 if it is within it.
    pub fn share(&self, value: f64) -> f64 {
        let [low, high] = self.range.map(|end| self.scaled(end));
        ((self.scaled(value) - low) / (high - low)).clamp(-FARTHEST, FARTHEST)
    }

    pub fn place(&self, value: f64) -> f64 {
        self.ends[0] + self.share(value) * (self.ends[1] - self.ends[0])
    }

    pub fn ticks(&self, wanted: usize) -> Ticks {
        Ticks::new(&self.scale, self.range, wanted.max(2))
    }

    /// The axis's label, with its unit and any factor that the `ticks` leave out.
    pub fn label(&self, ticks: &Ticks) -> String {
        match ticks.factor.as_deref().into_iter().chain(self.axis.unit).join(", ") {
            aside if aside.is_empty() => self.axis.label.clone(),
            aside => format!("{} ({aside})", self.axis.label),
        }
    }
}
