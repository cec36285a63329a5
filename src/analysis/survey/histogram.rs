//! This module counts settings in a table over two columns of levels. The survey keeps one for each
//! density plot and each trade-off.

use itertools::{Itertools, iproduct};
use serde::{Deserialize, Serialize};

use super::levels::{LevelBins, Levels};

/// The most bins along each side. At least half as many are in use.
const CAPACITY: u32 = 128;
const CHUNK: usize = 16;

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
        let [columns, rows] = histogram.bins;
        for (&x, &y) in x.each.iter().zip(&y.each) {
            if let Some((column, row)) = columns.of_level(x).zip(rows.of_level(y)) {
                histogram.counts[row * columns.count + column] += 1;
            }
        }
        histogram
    }

    fn empty(bins: [LevelBins; 2]) -> Self {
        Self { bins, counts: vec![0; bins[0].count * bins[1].count] }
    }

    pub(super) fn merge(&mut self, other: Self) {
        let bins = [0, 1].map(|side| self.bins[side].union(&other.bins[side]));
        let finer = (bins != self.bins).then(|| std::mem::replace(self, Self::empty(bins)));
        for part in finer.into_iter().chain([other]) {
            let [columns, rows] = [0, 1]
                .map(|side| bins[side].of_bins(&part.bins[side]).map_while(|it| it).collect_vec());
            for (row, counts) in rows.iter().zip(part.counts.chunks(part.bins[0].count.max(1))) {
                let own = &mut self.counts[row * bins[0].count..];
                // Most of a block's table is empty, and a test without branches is vectorised.
                for (columns, counts) in columns.chunks(CHUNK).zip(counts.chunks(CHUNK)) {
                    if counts.iter().fold(0, |any, count| any | count) > 0 {
                        columns
                            .iter()
                            .zip(counts)
                            .for_each(|(&column, count)| own[column] += count);
                    }
                }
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
