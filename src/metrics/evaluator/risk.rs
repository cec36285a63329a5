//! Scores fixed weights on many rows. The evaluator calls this for the objective and for the
//! metrics on held-out rows.

use std::ops::Range;

use itertools::iproduct;
use ndarray::{Array1, Array2, s};
use rayon::prelude::*;

use crate::engine::{Batch, windows};

/// Predictions are made for this many rows and settings at a time, as one product of matrices.
const ROWS: u32 = 256;
const SETTINGS: usize = 256;

/// Each learner's mean of `score(prediction, target)` over the rows at `slots` of its stream.
pub fn means(
    batch: &Batch,
    weights: &Array2<f64>,
    slots: Range<u32>,
    score: impl Fn(f64, f64) -> f64 + Sync,
) -> Vec<f64> {
    let (settings, streams) = (batch.settings.len(), batch.seeds.len());
    let tasks: Vec<_> = iproduct!((0..settings).step_by(SETTINGS), 0..streams).collect();
    let sum = |&(first, stream): &(usize, usize)| {
        let last = settings.min(first + SETTINGS) - 1;
        let learners = batch.position(first, stream)..=batch.position(last, stream);
        let weights = weights.slice(s![learners;streams, ..]);
        let mut sums = Array1::<f64>::zeros(weights.nrows());
        for window in windows(slots.clone(), ROWS) {
            let rows = batch.feed.slots(batch.seeds[stream], window);
            // A column for each learner, so that their sums do not wait for one another.
            let predictions = rows.features().dot(&weights.t());
            let mut of_window = Array1::<f64>::zeros(sums.len());
            for (predictions, &y) in predictions.outer_iter().zip(rows.targets()) {
                of_window.zip_mut_with(&predictions, |sum, &p| *sum += score(p, y));
            }
            sums += &of_window;
        }
        sums
    };
    let sums: Vec<Array1<f64>> = tasks.par_iter().map(sum).collect();
    let mean = |(setting, stream): (usize, usize)| {
        sums[setting / SETTINGS * streams + stream][setting % SETTINGS] / slots.len() as f64
    };
    iproduct!(0..settings, 0..streams).map(mean).collect()
}
