//! A cycle is a few rows that repeat for ever, and is the form that the known counter-examples to
//! regret bounds take. `Feed` plays cycles, `family` draws them, and `shaders/cycle.wgsl` repeats
//! their rows on the GPU.

mod family;

use std::borrow::Cow;
use std::ops::Range;

use ndarray::{Array1, Array2, s};

pub use self::family::CycleFamily;
use super::Table;

/// A row is its features and then its target.
#[derive(Clone, Debug, PartialEq)]
pub struct Cycle {
    width: usize,
    /// The number of rows, 0 or 1, that are played once before the repeated ones.
    lead_in: u32,
    period: u32,
    cells: Vec<f64>,
}

impl Cycle {
    /// There must be a repeated row, and all rows must be equally long.
    pub fn new<'a>(
        lead_in: Option<&'a [f64]>,
        repeated: impl IntoIterator<Item = &'a [f64]>,
    ) -> Self {
        let rows: Vec<&[f64]> = lead_in.into_iter().chain(repeated).collect();
        let lead_in = u32::from(lead_in.is_some());
        Self {
            width: rows[0].len(),
            lead_in,
            period: rows.len() as u32 - lead_in,
            cells: rows.concat(),
        }
    }

    pub fn period(&self) -> u32 {
        self.period
    }

    pub fn lead_in(&self) -> Option<&[f64]> {
        (self.lead_in > 0).then(|| &self.cells[..self.width])
    }

    pub fn repeated(&self) -> impl Iterator<Item = &[f64]> + Clone {
        self.cells.chunks(self.width).skip(self.lead_in as usize)
    }

    /// The numbers of all rows, those of the lead-in first.
    pub fn cells(&self) -> &[f64] {
        &self.cells
    }

    /// This cycle with other numbers. `change` is given each one's place among [`Self::cells`].
    pub fn map(&self, change: impl Fn(usize, f64) -> f64) -> Self {
        let cells = self.cells.iter().enumerate().map(|(at, &cell)| change(at, cell)).collect();
        Self { cells, ..*self }
    }

    /// The row that is played at a position of the sequence.
    #[inline(always)]
    pub fn row(&self, position: u32) -> &[f64] {
        &self.cells[self.first_cell(position)..][..self.width]
    }

    #[inline(always)]
    fn first_cell(&self, position: u32) -> usize {
        let row =
            position.checked_sub(self.lead_in).map_or(0, |it| self.lead_in + it % self.period);
        row as usize * self.width
    }

    /// The endless numbers of one column, from a position on.
    #[inline(always)]
    pub(super) fn column(&self, column: usize, position: u32) -> impl Iterator<Item = f64> {
        let (cells, width) = (&self.cells[column..], self.width);
        let (mut at, restart) = (self.first_cell(position), self.first_cell(self.lead_in));
        std::iter::repeat_with(move || {
            let cell = cells[at];
            at = std::hint::select_unpredictable(at + width < cells.len(), at + width, restart);
            cell
        })
    }

    /// The rows at some positions, each with any `intercept` after its features.
    pub(super) fn table(&self, positions: &[u32], has_intercept: bool) -> Table {
        let drawn = self.width - 1;
        let mut features = Array2::ones((positions.len(), drawn + usize::from(has_intercept)));
        features.slice_mut(s![.., ..drawn]).indexed_iter_mut().for_each(|((row, at), cell)| {
            *cell = self.row(positions[row])[at];
        });
        Table::unchecked(features, positions.iter().map(|&at| self.row(at)[drawn]).collect())
    }

    /// The first position of each row that some `positions` have, and how often they have it.
    pub(super) fn counts(&self, positions: Range<u32>) -> (Vec<u32>, Array1<f64>) {
        let start = positions.start.max(self.lead_in);
        let once = (positions.start..start.min(positions.end)).map(|first| (first, 1.0));
        let firsts = (start..positions.end).take(self.period as usize);
        let repeated =
            firsts.map(|first| (first, (positions.end - first).div_ceil(self.period).into()));
        let (firsts, counts): (Vec<u32>, Vec<f64>) = once.chain(repeated).unzip();
        (firsts, counts.into())
    }
}

/// A cycle for each seed.
#[derive(Debug)]
pub enum Cycles {
    Drawn(CycleFamily),
    /// The seeds take these in turn.
    Listed(Vec<Cycle>),
}

impl Cycles {
    pub fn features(&self) -> usize {
        match self {
            Self::Drawn(family) => family.features as usize,
            Self::Listed(cycles) => cycles[0].width - 1,
        }
    }

    pub fn get(&self, seed: u32) -> Cow<'_, Cycle> {
        match self {
            Self::Drawn(family) => Cow::Owned(family.draw(seed)),
            Self::Listed(cycles) => Cow::Borrowed(&cycles[seed as usize % cycles.len()]),
        }
    }

    pub(super) fn constants(&self) -> Vec<f64> {
        match self {
            Self::Drawn(CycleFamily { longest, x, y, has_labels, .. }) => {
                [[f64::from(*longest), f64::from(*has_labels)], *x, *y].concat()
            }
            Self::Listed(cycles) => cycles
                .iter()
                .flat_map(|it| it.cells.iter().copied().chain([it.period.into()]))
                .collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    #[test]
    fn the_counts_of_a_stretch_are_those_of_its_rows_one_by_one() {
        let rows = [[1.0, 0.0], [2.0, 0.0], [3.0, 0.0]];
        for lead_in in [None, Some(&[9.0, 0.0][..])] {
            let cycle = Cycle::new(lead_in, rows.iter().map(|row| &row[..]));
            assert_eq!(cycle.row(4)[0], if lead_in.is_some() { 1.0 } else { 2.0 });
            for positions in [0..0, 0..1, 0..2, 0..11, 1..3, 5..18] {
                let (firsts, counts) = cycle.counts(positions.clone());
                let name = |position| cycle.row(position)[0] as u32;
                let found = firsts.into_iter().map(name).zip(counts.mapv(|count| count as usize));
                assert_eq!(positions.map(name).counts(), found.collect());
            }
        }
    }
}
