//! Computes and rounds the points of a range for `axis`. Without these shortcuts, a sweep of tiny
//! learners would spend a fifth of its time here.

use std::ops::Range;

/// A range's points are rounded to this many digits, so that 0.3 is not 0.30000000000000004.
const DIGITS: i32 = 12;
/// How many consecutive points of a logarithmic range share one call of `powf`.
const RUNGS: usize = 128;

/// Rounds to [`DIGITS`] digits. It remembers the last decade, as a logarithm for each of a million
/// neighbouring values would cost as much as the values do.
#[derive(Default)]
pub struct Rounding {
    /// Magnitudes that are surely in the last decade, however their logarithm is rounded.
    decade: Range<f64>,
    scale: f64,
}

impl Rounding {
    /// Rounds `value`. Digits are counted from no less than the range's `smaller_end`, so that a
    /// range through 0 can hit 0.
    #[inline(always)]
    pub fn apply(&mut self, value: f64, smaller_end: f64) -> f64 {
        let size = value.abs().max(smaller_end);
        if !self.decade.contains(&size) {
            let exponent = size.log10().floor().max(-100.0) as i32;
            let least = 10_f64.powi(exponent);
            *self = Self {
                decade: 1.000_001 * least..9.999_99 * least,
                scale: 10_f64.powi(DIGITS - 1 - exponent),
            };
        }
        (value * self.scale).round() / self.scale + 0.0
    }

    /// The result of [`Self::apply`] for every number within a relative `error` of a positive
    /// `estimate`, if they are all in the last decade and round alike.
    #[inline(always)]
    fn if_sure(&self, estimate: f64, error: f64) -> Option<f64> {
        let scaled = estimate * self.scale;
        let whole = (scaled + 0.5) as i64 as f64;
        let is_sure =
            self.decade.contains(&estimate) && (scaled - whole).abs() < 0.5 - error * scaled;
        is_sure.then(|| whole / self.scale)
    }
}

/// Finds the points of a logarithmic range with one power for every [`RUNGS`] of them, and a
/// product for each. The product is a few bits off, which nearly always rounds away.
pub struct LogSpacing {
    first: f64,
    ratio: f64,
    steps: u32,
    /// `rungs[k]` is the ratio of a point to the one k places before it.
    rungs: [f64; RUNGS],
    /// The index and the value of the last point that was found by a power.
    foot: (u32, f64),
    /// The greatest relative difference between a point found by a product and by its own power.
    error: f64,
}

impl LogSpacing {
    /// For fewer points than this, the rungs cost more than they save.
    pub const PAYS_FROM: usize = 4 * RUNGS;

    pub fn new([first, last]: [f64; 2], count: u32) -> Self {
        let (ratio, steps) = (last / first, count - 1);
        let rungs = std::array::from_fn(|rung| ratio.powf(rung as f64 / f64::from(steps)));
        // The two ways to a point take three powers in all. Each is off by its exponent's rounding
        // times ln(ratio), and by an ulp of its own; and there are five products.
        let error = (1.5 * ratio.ln().abs() + 6.0) * f64::EPSILON;
        Self { first, ratio, steps, rungs, foot: (0, first), error }
    }

    /// The rounded point, or `None` if it is an end or the product is too close to a rounding tie.
    #[inline(always)]
    pub fn point(&mut self, index: u32, rounding: &Rounding) -> Option<f64> {
        if index.wrapping_sub(self.foot.0) >= RUNGS as u32 {
            let share = f64::from(index) / f64::from(self.steps);
            self.foot = (index, self.first * self.ratio.powf(share));
        }
        let estimate = self.foot.1 * self.rungs[(index - self.foot.0) as usize];
        rounding.if_sure(estimate, self.error).filter(|_| 0 < index && index < self.steps)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use crate::Spec;
    use crate::learner::Parameter;

    proptest! {
        #[test]
        fn a_column_of_a_range_has_the_bits_of_its_points_one_by_one(
            ends in [-11.9..11.9_f64, -11.9..11.9_f64],
            count in prop_oneof![3000..4000_u32, 4000..1_000_000_000_u32],
            start in prop_oneof![Just(0.0), Just(1.0), 0.0..1.0],
        ) {
            let [first, last] = ends.map(|exponent| 10_f64.powf(exponent));
            let lambda = format!("{{ log = [{first:e}, {last:e}], count = {count} }}");
            let spec = Spec::parse(&format!("learner = [{{ algorithm = 'pas', lambda = {lambda} }}]"));
            let spec = spec.unwrap();
            let axis = spec.settings.grid(0).axis(Parameter::Lambda).unwrap();
            let start = (start * f64::from(count - 3000)) as u32;
            let one_by_one: Vec<f64> = (start..start + 3000).map(|index| axis.get(index)).collect();
            prop_assert!(axis.values(start..start + 3000) == one_by_one);
        }
    }
}
