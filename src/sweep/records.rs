//! Encodes results as bytes, for `job`'s checkpoints and the driver's snapshots.
//! `docs/internals/formats.md` describes the format.

use super::{Sweep, Tile};
use crate::learner::{Metric, MetricColumns};
use crate::metrics::ResultBlock;
use crate::values::Values;

type RecordWord = [u8; size_of::<f64>()];

/// Converts between blocks and records. A learner's record is the round in which it diverged, and
/// then each metric at each stop. Every number is a little-endian float64, and NaN stands for none.
pub struct RecordCodec<'a> {
    pub sweep: &'a Sweep,
    pub metrics: Vec<Metric>,
}

impl<'a> RecordCodec<'a> {
    pub fn new(sweep: &'a Sweep) -> Self {
        Self { sweep, metrics: sweep.spec.metrics() }
    }

    /// The bytes in the record of a learner that has finished.
    pub fn size(&self) -> usize {
        size_of::<RecordWord>() * self.words(self.sweep.stops.all.len())
    }

    fn words(&self, stops: usize) -> usize {
        1 + stops * self.metrics.len()
    }

    pub fn encode(&self, block: &ResultBlock) -> Vec<u8> {
        let width = self.words(block.stops.len());
        let mut words = vec![RecordWord::default(); block.learners() * width];
        let metrics = block.stops.iter().flat_map(|stop| self.metrics.iter().map(|&it| &stop[it]));
        for (at, column) in std::iter::once(&block.diverged_in).chain(metrics).enumerate() {
            let values = column.expanded(block.learners());
            for (record, value) in words.chunks_exact_mut(width).zip(&*values) {
                record[at] = value.to_le_bytes();
            }
        }
        words.into_flattened()
    }

    /// The block of a tile whose learners have reached the sweep's first `stops` stops.
    pub fn decode(&self, bytes: &[u8], tile: &Tile, stops: usize) -> ResultBlock {
        let records = bytes.as_chunks().0.chunks_exact(self.words(stops));
        let column = |at: usize| {
            let values: Vec<f64> = records.clone().map(|it| f64::from_le_bytes(it[at])).collect();
            if values.iter().all(|it| it.is_nan()) { Values::MISSING } else { Values::Each(values) }
        };
        let stop = |stop: usize| {
            let mut columns = MetricColumns::default();
            for (at, &metric) in (self.words(stop)..).zip(&self.metrics) {
                columns[metric] = column(at);
            }
            columns
        };
        ResultBlock {
            diverged_in: column(0),
            stops: (0..stops).map(stop).collect(),
            ..self.sweep.block(tile)
        }
    }
}
