//! Finds the best constant-rebalanced portfolio at each stop, for `hindsight`. No running sums give
//! its loss, so all the rounds are held in memory.

use ndarray::{Array1, s};
use rayon::prelude::*;

use super::{BestByStop, BestWeights};
use crate::engine::host::LogWealthProblem;
use crate::engine::numerics::NEGLIGIBLE_NORM;
use crate::engine::{Batch, ShouldStop};
use crate::learner::{Parameter, Parameters};

/// The best portfolio at each stop, for each of `settings`.
pub fn solve(
    batch: &Batch,
    settings: &[&Parameters],
    seed: u32,
    stops: &[u32],
    should_stop: ShouldStop,
) -> Vec<BestByStop> {
    let rows = batch.feed.rows(seed, 0..stops[stops.len() - 1]);
    let first_zero_row = rows.iter().position(|(x, _)| x.dot(&x) <= NEGLIGIBLE_NORM.into());
    let even = 1.0 / batch.feed.features() as f64;
    let curve = |parameters: &&Parameters| {
        let mut weights = Array1::from_elem(batch.feed.features(), even);
        let best = |&rounds: &u32| {
            let problem = LogWealthProblem {
                returns: rows.features().slice_move(s![..rounds as usize, ..]),
                cap: parameters.cap(batch.structure),
                l2: parameters[Parameter::L2] * f64::from(rounds),
            };
            BestWeights {
                gap: problem.minimise(&mut weights, should_stop),
                value: problem.value(&weights),
                squared_norm: weights.dot(&weights),
                squared_distance: (&weights - even).pow2().sum(),
                has_zero_row: first_zero_row.is_some_and(|row| row < rounds as usize),
            }
        };
        stops.iter().map(best).collect()
    };
    settings.par_iter().map(curve).collect()
}
