//! Results as bytes, for checkpoints. `docs/formats.md` describes them.

use super::{Sweep, Tile};
use crate::learner::{Figure, FigureColumns};
use crate::metrics::Block;
use crate::values::Values;

type Word = [u8; size_of::<f64>()];

/// A learner's record is the round in which it diverged, and then each figure at each stop. Every
/// number is a little-endian float64, and NaN stands for none.
pub struct Records<'a> {
    pub sweep: &'a Sweep,
    pub figures: Vec<Figure>,
}

impl<'a> Records<'a> {
    pub fn new(sweep: &'a Sweep) -> Self {
        Self { sweep, figures: sweep.spec.figures() }
    }

    /// The bytes in the record of a learner that has finished.
    pub fn size(&self) -> usize {
        size_of::<Word>() * self.words(self.sweep.stops.all.len())
    }

    fn words(&self, stops: usize) -> usize {
        1 + stops * self.figures.len()
    }

    pub fn encode(&self, block: &Block) -> Vec<u8> {
        let width = self.words(block.stops.len());
        let mut words = vec![Word::default(); block.learners() * width];
        let figures = block.stops.iter().flat_map(|stop| self.figures.iter().map(|&it| &stop[it]));
        for (at, column) in std::iter::once(&block.diverged_in).chain(figures).enumerate() {
            let values = column.expanded(block.learners());
            for (record, value) in words.chunks_exact_mut(width).zip(&*values) {
                record[at] = value.to_le_bytes();
            }
        }
        words.into_flattened()
    }

    /// The block of a tile whose learners have reached the sweep's first `stops` stops.
    pub fn decode(&self, bytes: &[u8], tile: &Tile, stops: usize) -> Block {
        let records = bytes.as_chunks().0.chunks_exact(self.words(stops));
        let column = |at: usize| {
            let values: Vec<f64> = records.clone().map(|it| f64::from_le_bytes(it[at])).collect();
            if values.iter().all(|it| it.is_nan()) { Values::MISSING } else { Values::Each(values) }
        };
        let stop = |stop: usize| {
            let mut columns = FigureColumns::default();
            for (at, &figure) in (self.words(stop)..).zip(&self.figures) {
                columns[figure] = column(at);
            }
            columns
        };
        Block {
            diverged_in: column(0),
            stops: (0..stops).map(stop).collect(),
            ..self.sweep.block(tile)
        }
    }
}
