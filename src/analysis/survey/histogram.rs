//! This module counts settings in a table over two columns of levels. The survey keeps one for each
//! density plot and each trade-off.

use itertools::iproduct;
use serde::{Deserialize, Serialize};

use super::levels::{LevelBins, Levels};

/// The most bins along each side. At least half as many are in use.
const CAPACITY: u32 = 128;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Histogram {
    /// The bins along x and along y.
    pub bins: [LevelBins; 2],
    /// The counts, row after row.
    counts: Vec<u32>,
}

impl Histogram {
    pub(super) fn of([x, y]: [&Levels; 2]) -> Self {
        let mut histogram = Self::empty([x.bins(CAPACITY), y.bins(CAPACITY)]);
        x.each.iter().zip(&y.each).for_each(|(&x, &y)| histogram.add([x, y], 1));
        histogram
    }

    fn empty(bins: [LevelBins; 2]) -> Self {
        Self { bins, counts: vec![0; bins[0].count * bins[1].count] }
    }

    #[inline]
    fn add(&mut self, [x, y]: [i64; 2], count: u32) {
        let [columns, rows] = &self.bins;
        if let Some((column, row)) = columns.of_level(x).zip(rows.of_level(y)) {
            self.counts[row * columns.count + column] += count;
        }
    }

    pub(super) fn merge(&mut self, other: Self) {
        let bins = [0, 1].map(|side| self.bins[side].union(&other.bins[side]));
        let finer = (bins != self.bins).then(|| std::mem::replace(self, Self::empty(bins)));
        for part in finer.into_iter().chain([other]) {
            for ([column, row], count) in part.cells() {
                self.add([part.bins[0].start(column), part.bins[1].start(row)], count);
            }
        }
    }

    /// The column, the row and the count of each cell that has a setting.
    pub fn cells(&self) -> impl Iterator<Item = ([usize; 2], u32)> {
        let places = iproduct!(0..self.bins[1].count, 0..self.bins[0].count);
        let cells = places.zip(&self.counts).filter(|&(_, &count)| count > 0);
        cells.map(|((row, column), &count)| ([column, row], count))
    }
}
