//! This module sums a metric within each bin of a parameter, from which follows the parameter's
//! *share* of the metric's variance: Var(E[metric | parameter]) / Var(metric).

use itertools::izip;
use serde::{Deserialize, Serialize};

use super::levels::{LEVELS_PER_UNIT, NO_LEVEL};

/// A share is conditioned on at most this many groups of a parameter's values.
pub const GROUPS: usize = 32;
/// Below this standard deviation, a share would mostly measure the rounding to levels.
const LEAST_DEVIATION: f64 = 1e-7 * LEVELS_PER_UNIT;
/// Below this ratio of variance to mean square, a share would mostly measure cancellation.
const LEAST_RELATIVE_VARIANCE: f64 = 1e-12;

/// The number and the sum of a metric's levels in each bin of an axis.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct BinSums(Vec<(u64, i128)>);

impl BinSums {
    pub(super) fn of(count: usize, bins: &[u8], levels: &[i64]) -> Self {
        let mut sums = vec![(0, 0); count];
        // Neighbours mostly share a bin, so each run of them is summed apart from the table.
        let mut rest = levels;
        for run in bins.chunk_by(u8::eq) {
            let own;
            (own, rest) = rest.split_at(run.len());
            let known = own.iter().filter(|&&level| level != NO_LEVEL);
            let sum = &mut sums[usize::from(run[0])];
            *sum = known.fold(*sum, |sum, &level| add(sum, (1, level.into())));
        }
        Self(sums)
    }

    pub(super) fn merge(&mut self, other: Self) {
        for (own, other) in self.0.iter_mut().zip(other.0) {
            *own = add(*own, other);
        }
    }

    /// The number of settings, and the sample variance of the metric over them.
    pub(super) fn spread(&self, squares: &SquareSum) -> Option<(u64, f64)> {
        let (count, sum) = self.0.iter().copied().fold((0, 0), add);
        let deviations = (squares.total() - (sum as f64).powi(2) / count as f64).max(0.0);
        let variance = deviations / (count as f64 - 1.0).max(1.0) / LEVELS_PER_UNIT.powi(2);
        (count > 0 && !squares.lacks_some).then_some((count, variance))
    }

    /// The parameter's share, unless the metric hardly varies or some value had no level.
    pub(super) fn share(&self, squares: &SquareSum) -> Option<f64> {
        let mut groups = [(0, 0); GROUPS];
        for (bin, &sums) in self.0.iter().enumerate() {
            let group = &mut groups[bin * GROUPS / self.0.len()];
            *group = add(*group, sums);
        }
        let mean_of = |(count, sum): (u64, i128)| sum as f64 / count as f64;
        let all = groups.into_iter().fold((0, 0), add);
        let (count, mean) = (all.0 as f64, mean_of(all));
        let mean_square = squares.total() / count;
        let variance = mean_square - mean * mean;
        let filled = groups.into_iter().filter(|&(count, _)| count > 0);
        let between: f64 = filled.map(|it| it.0 as f64 * (mean_of(it) - mean).powi(2)).sum();
        let least = LEAST_DEVIATION.powi(2).max(LEAST_RELATIVE_VARIANCE * mean_square);
        (!squares.lacks_some && variance > least).then(|| (between / count / variance).min(1.0))
    }
}

fn add(a: (u64, i128), b: (u64, i128)) -> (u64, i128) {
    (a.0 + b.0, a.1 + b.1)
}

/// The sum of the squares of a metric's levels. Each square is added in two halves of 64 bits, so
/// that the sum cannot overflow.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SquareSum {
    high: u128,
    low: u128,
    /// Whether some setting had a value but no level.
    lacks_some: bool,
}

impl SquareSum {
    pub(super) fn of(values: &[f64], levels: &[i64]) -> Self {
        let mut sum = Self::default();
        for (value, &level) in izip!(values, levels) {
            if level == NO_LEVEL {
                sum.lacks_some |= !value.is_nan();
                continue;
            }
            let square = u128::from(level.unsigned_abs()).pow(2);
            sum.high += square >> 64;
            sum.low += u128::from(square as u64);
        }
        sum
    }

    fn total(&self) -> f64 {
        self.high as f64 * 2_f64.powi(64) + self.low as f64
    }

    pub(super) fn merge(&mut self, other: Self) {
        self.high += other.high;
        self.low += other.low;
        self.lacks_some |= other.lacks_some;
    }
}
