//! This module turns a metric's values into *levels*: fixed-point numbers, whose sums and bins are
//! exact, and so the same in any order. The survey's statistics are all built on them.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2};

use fearless_simd::{Level, Simd};
use serde::{Deserialize, Serialize};

use crate::learner::Metric;
use crate::vector_math::with_simd;

/// The number of levels from 0 to 1.
pub const LEVELS_PER_UNIT: f64 = (1_u64 << 30) as f64;
/// The level of a value that is missing or too large, or of an error that is not positive.
pub const NO_LEVEL: i64 = i64::MIN;
/// The size from which a value has no level.
const LIMIT: f64 = (1_u64 << 32) as f64;
/// The bins of an error span at most 2 to this power of levels, which is a ratio of e¹⁶. The errors
/// of learners that have all but diverged would otherwise squeeze the others into one bin.
const WINDOW_BITS: u32 = 34;

/// Whether a metric is an error, whose levels are those of its logarithm.
pub fn is_error(metric: Metric) -> bool {
    matches!(metric, Metric::Rmse | Metric::TrackingError | Metric::MeanLoss | Metric::TestRmse)
}

/// The levels of some settings.
pub struct Levels {
    pub each: Vec<i64>,
    /// The least and the greatest level. If there is none, the least is the greater.
    extremes: [i64; 2],
    is_log: bool,
}

impl Levels {
    pub fn of_metric(metric: Metric, values: &[f64]) -> Self {
        let level = |value: f64| {
            if value.abs() < LIMIT { (value * LEVELS_PER_UNIT) as i64 } else { NO_LEVEL }
        };
        match is_error(metric) {
            true => with_simd!(Level::new(), simd => Self::of_errors(simd, values)),
            false => Self::new(values.iter().copied().map(level).collect(), false),
        }
    }

    #[inline(always)]
    fn of_errors(simd: impl Simd, errors: &[f64]) -> Self {
        let mut each = vec![0; errors.len()];
        simd.vectorize(
            #[inline(always)]
            || {
                each.iter_mut().zip(errors).for_each(|(level, &error)| *level = level_of_ln(error));
                Self::new(each, true)
            },
        )
    }

    /// Levels that are the numbers of an axis's bins.
    pub fn of_bins(bins: &[u8]) -> Self {
        Self::new(bins.iter().map(|&bin| bin.into()).collect(), false)
    }

    #[inline(always)]
    fn new(each: Vec<i64>, is_log: bool) -> Self {
        let extremes = each.iter().fold([i64::MAX, NO_LEVEL], |[low, high], &level| {
            [low.min(if level == NO_LEVEL { i64::MAX } else { level }), high.max(level)]
        });
        Self { each, extremes, is_log }
    }

    /// At most `capacity` bins for these levels, which must be a power of two.
    pub fn bins(&self, capacity: u32) -> LevelBins {
        LevelBins::new(self.extremes, capacity, self.is_log)
    }
}

/// The level of an error's logarithm. It calls no library and has no branch, so that a loop of it is
/// vectorised, and gives the same levels on every machine.
#[inline(always)]
fn level_of_ln(error: f64) -> i64 {
    /// Adding this leaves the nearest whole number in a float's lowest bits.
    const ROUNDER: f64 = 1.5 * (1_u64 << 52) as f64;
    let octave = (error.to_bits() as i64).wrapping_sub(FRAC_1_SQRT_2.to_bits() as i64) >> 52;
    let near_one = f64::from_bits(error.to_bits().wrapping_sub((octave << 52) as u64));
    // ln x = 2·artanh s, whose series is within a level after six terms.
    let s = (near_one - 1.0) / (near_one + 1.0);
    let series =
        [9.0, 7.0, 5.0, 3.0, 1.0].iter().fold(1.0 / 11.0, |sum, odd| sum * (s * s) + 1.0 / odd);
    let ln = f64::from(octave as i32) * LN_2 + 2.0 * s * series;
    let level =
        ((ln * LEVELS_PER_UNIT + ROUNDER).to_bits() as i64).wrapping_sub(ROUNDER.to_bits() as i64);
    if (f64::MIN_POSITIVE..=f64::MAX).contains(&error) { level } else { NO_LEVEL }
}

/// Equal bins over a range of levels. Their width is the least power of two that keeps their number
/// within a capacity. So each bin of a part lies within one bin of the whole, and the whole's bins
/// follow from its extremes alone.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct LevelBins {
    extremes: [i64; 2],
    capacity: u32,
    is_log: bool,
    /// The binary logarithm of a bin's width.
    shift: u32,
    pub count: usize,
}

impl LevelBins {
    fn new(extremes @ [low, high]: [i64; 2], capacity: u32, is_log: bool) -> Self {
        let steps = |shift: u32| (high >> shift).abs_diff(low >> shift);
        let widest = if is_log { WINDOW_BITS - capacity.ilog2() } else { i64::BITS - 1 };
        let shift = (0..widest).find(|&shift| steps(shift) < capacity.into()).unwrap_or(widest);
        let count = if low > high { 0 } else { (steps(shift) + 1).min(capacity.into()) as usize };
        Self { extremes, capacity, is_log, shift, count }
    }

    pub fn union(&self, other: &Self) -> Self {
        let ([a, b], [c, d]) = (self.extremes, other.extremes);
        Self::new([a.min(c), b.max(d)], self.capacity, self.is_log)
    }

    /// The bin of a level, unless there is no level or it lies past the last bin.
    #[inline]
    pub fn of_level(&self, level: i64) -> Option<usize> {
        let bin = (level >> self.shift).wrapping_sub(self.extremes[0] >> self.shift) as u64;
        (level != NO_LEVEL && bin < self.count as u64).then_some(bin as usize)
    }

    /// The bin that holds each bin of a `part` of these levels, unless it lies past the last.
    pub fn of_bins(&self, part: &Self) -> impl Iterator<Item = Option<usize>> {
        (0..part.count).map(|bin| self.of_level(part.start(bin)))
    }

    /// The least level of a bin.
    pub fn start(&self, bin: usize) -> i64 {
        ((self.extremes[0] >> self.shift) + bin as i64) << self.shift
    }

    /// The value of the metric at which a bin starts.
    pub fn edge(&self, bin: usize) -> f64 {
        let scaled = self.start(bin) as f64 / LEVELS_PER_UNIT;
        if self.is_log { scaled.exp() } else { scaled }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_errors_level_is_that_of_its_logarithm_if_it_has_one() {
        for error in (-9000..9000).map(|step| (f64::from(step) * 0.0777).exp()) {
            assert!(
                (level_of_ln(error) as f64 - error.ln() * LEVELS_PER_UNIT).abs() < 0.6,
                "{error}"
            );
        }
        assert_eq!([0.0, -1.0, f64::NAN, f64::INFINITY].map(level_of_ln), [NO_LEVEL; 4]);
    }
}
