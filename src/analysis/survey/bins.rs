//! This module cuts a parameter's axis into bins, by which the survey groups settings. `report`
//! draws the same bins as the columns of a plot.

use itertools::Itertools;

use crate::spec::{Axis, Grid};

/// The most bins along an axis.
const MOST_BINS: usize = 64;
/// A random search of at most this many samples has a bin for each.
const MOST_LISTED_DRAWS: u32 = 32;
/// The bins of at most this many positions are worked out ahead.
const MOST_TABULATED: u32 = 1 << 12;

/// The bins of one axis, in ascending order of its values.
pub struct AxisBins<'a> {
    pub axis: &'a Axis,
    pub count: usize,
    pub spacing: BinSpacing,
    /// The bin of each of the axis's first positions.
    table: Vec<u8>,
    /// Whether the axis starts at its least value.
    ascends: bool,
}

pub enum BinSpacing {
    /// Distinct values in ascending order, which the bins share evenly.
    Listed(Vec<f64>),
    /// Evenly spaced points, which the bins share evenly, or random ones, whose range they do.
    Range { is_log: bool },
}

impl<'a> AxisBins<'a> {
    pub fn new(axis: &'a Axis) -> Self {
        let is_few_draws = axis.is_drawn() && axis.len() <= MOST_LISTED_DRAWS;
        let (spacing, values) = match axis.is_log_range().filter(|_| !is_few_draws) {
            Some(is_log) if axis.is_drawn() => (BinSpacing::Range { is_log }, MOST_BINS),
            Some(is_log) => (BinSpacing::Range { is_log }, axis.len() as usize),
            None => {
                let all = axis.values(0..axis.len()).into_iter();
                let distinct = all.sorted_unstable_by(f64::total_cmp).dedup().collect_vec();
                let count = distinct.len();
                (BinSpacing::Listed(distinct), count)
            }
        };
        let (count, ascends) = (values.min(MOST_BINS), axis.get(0) == axis.extremes()[0]);
        let mut bins = Self { axis, count, spacing, table: Vec::new(), ascends };
        bins.table = (0..axis.len().min(MOST_TABULATED)).map(|at| bins.work_out(at)).collect();
        bins
    }

    /// The bin of each of some of `grid`'s settings.
    pub fn of_settings(&self, grid: &Grid, settings: &[u64]) -> Vec<u8> {
        let (_, positions) =
            grid.positions(self.axis.parameter, settings).expect("the axis is the grid's");
        positions.map(|position| self.of_position(position)).collect()
    }

    pub fn of_position(&self, position: u32) -> u8 {
        self.table.get(position as usize).copied().unwrap_or_else(|| self.work_out(position))
    }

    /// One position on the axis for each bin that has any.
    pub fn representatives(&self) -> Vec<u32> {
        let stride = self.axis.len().div_ceil(MOST_TABULATED) as usize;
        (0..self.axis.len()).step_by(stride).unique_by(|&at| self.of_position(at)).collect()
    }

    /// Where a bin starts and the one before it ends: for a range as a value of the parameter, and
    /// for a list on a scale that has bin n at n.
    pub fn edge(&self, bin: usize) -> f64 {
        let BinSpacing::Range { is_log } = self.spacing else { return bin as f64 - 0.5 };
        let points = u64::from(self.axis.len());
        let share = match self.axis.is_drawn() {
            true => bin as f64 / self.count as f64,
            false => {
                let first_rank = (bin as u64 * points).div_ceil(self.count as u64);
                (first_rank as f64 - 0.5) / (points - 1) as f64
            }
        };
        let [low, high] = self.axis.extremes();
        if is_log { low * (high / low).powf(share) } else { low + (high - low) * share }
    }

    fn work_out(&self, position: u32) -> u8 {
        let (axis, count) = (self.axis, self.count as u64);
        let bin = match self.spacing {
            BinSpacing::Listed(ref values) => {
                let value = axis.get(position);
                values.partition_point(|&each| each < value) as u64 * count / values.len() as u64
            }
            BinSpacing::Range { is_log } if axis.is_drawn() => {
                let scaled = |value: f64| if is_log { value.abs().ln() } else { value };
                let [low, high] = axis.extremes().map(scaled);
                ((scaled(axis.get(position)) - low) / (high - low) * count as f64) as u64
            }
            BinSpacing::Range { .. } => {
                let rank = if self.ascends { position } else { axis.len() - 1 - position };
                u64::from(rank) * count / u64::from(axis.len())
            }
        };
        bin.min(count - 1) as u8
    }
}
