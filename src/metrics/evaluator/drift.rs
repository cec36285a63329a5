//! Sums the loss of each round's own true weights, against which the evaluator takes dynamic regret.
//! It does not depend on a learner's rule, so it is found once for all that share a stream and a loss.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use rayon::prelude::*;

use crate::data::Drift;
use crate::engine::reference::loss;
use crate::engine::{Batch, ShouldStop, windows};
use crate::learner::{Loss, Order};

/// Number of a stream's rounds that are in memory at a time.
const WINDOW: u32 = 512;
/// The most sums that are remembered.
const MOST_REMEMBERED: usize = 1 << 22;

/// A loss, and all that a stream depends on within a sweep: its order, its margin's bits and its seed.
type LossOnStream = (Loss, Order, u64, u32);

/// Remembers the sums from one batch to the next.
#[derive(Default)]
pub struct TruthLosses(Mutex<HashMap<LossOnStream, Arc<[f64]>>>);

impl TruthLosses {
    /// For each of a batch's streams, the sum over the scored rounds up to each stop. There are none
    /// without drift, and they cannot be trusted once `should_stop` has fired.
    pub fn of(&self, batch: &Batch, stops: &[u32], should_stop: ShouldStop) -> Vec<Arc<[f64]>> {
        let Some(drift) = batch.feed.source.drift() else { return Vec::new() };
        let known = || self.0.lock().expect("nothing panics under this lock");
        let of_stream = |&seed: &u32| {
            let key = (batch.structure.loss, batch.feed.order, batch.feed.margin.to_bits(), seed);
            let recalled = known().get(&key).cloned();
            let sums = recalled.unwrap_or_else(|| sum(batch, drift, seed, stops, should_stop));
            let mut known = known();
            if known.len() * stops.len() < MOST_REMEMBERED {
                known.insert(key, sums.clone());
            }
            sums
        };
        batch.seeds.par_iter().map(of_stream).collect()
    }
}

fn sum(
    batch: &Batch,
    drift: &Drift,
    seed: u32,
    stops: &[u32],
    should_stop: ShouldStop,
) -> Arc<[f64]> {
    let (feed, mut summed, mut total) = (batch.feed, batch.observers.warmup, 0.0);
    let up_to = |&stop: &u32| {
        let rounds = summed..stop.max(summed);
        summed = rounds.end;
        for window in windows(rounds, WINDOW).take_while(|_| !should_stop()) {
            for (round, (x, y)) in window.clone().zip(feed.rows(seed, window).iter()) {
                let truth = drift.truth(feed.position(seed, round));
                let prediction =
                    truth.iter().zip(x).map(|(&weight, x)| f64::from(weight) * x).sum();
                total += loss::value(batch.structure.loss, prediction, y);
            }
        }
        total
    };
    stops.iter().map(up_to).collect()
}
