//! Finds the best fixed weights in hindsight at each stop, against which `evaluator` takes regret.
//! They do not depend on a learner's rule or rate, so they are found once for all learners that
//! share a stream, a loss and a regulariser.

mod cholesky;
mod regulariser;
mod solver;
mod wealth;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use itertools::Itertools;
use ndarray::Array1;
use rayon::prelude::*;

use self::regulariser::Regulariser;
use self::solver::LossSums;
use crate::engine::{Batch, ShouldStop};
use crate::learner::{Loss, Order, Parameter, Parameters, Set};

/// The most results that the cache holds, at 40 bytes each.
const MOST_REMEMBERED: usize = 1 << 21;

/// What regret and its bounds need to know of the best weights u.
#[derive(Clone, Copy, Debug)]
pub struct BestWeights {
    /// The total loss of u, with the l1 and l2 terms.
    pub value: f64,
    /// No weights have a total below `value − gap`.
    pub gap: f64,
    pub squared_norm: f64,
    /// The squared distance of u from the learners' first weights.
    pub squared_distance: f64,
    /// Whether some row so far was all but zero, so that its round took no step.
    pub has_zero_row: bool,
}

/// The best weights at each stop.
type BestByStop = Arc<[BestWeights]>;

/// Everything but the seed that the best weights depend on within a sweep.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct HindsightProblem {
    loss: Loss,
    set: Set,
    order: Order,
    has_intercept: bool,
    number_bits: [u64; 7],
}

impl HindsightProblem {
    fn new(batch: &Batch, parameters: &Parameters) -> Self {
        use Parameter::*;
        let number_bits =
            [L1, L2, Cap, Radius, Lower, Upper, Margin].map(|each| parameters[each].to_bits());
        let Batch { structure, feed, .. } = batch;
        Self {
            loss: structure.loss,
            set: structure.set,
            order: feed.order,
            has_intercept: feed.has_intercept,
            number_bits,
        }
    }
}

/// Remembers the best weights from one batch to the next.
#[derive(Default)]
pub struct HindsightCache {
    known: Mutex<HashMap<(HindsightProblem, u32), BestByStop>>,
}

/// The best weights for every learner of one batch.
pub struct BatchBestWeights {
    /// The problem of each setting.
    problems: Vec<HindsightProblem>,
    /// The solved problems of each stream.
    curves: Vec<HashMap<HindsightProblem, BestByStop>>,
}

impl BatchBestWeights {
    pub fn get(&self, setting: usize, stream: usize, stop: usize) -> BestWeights {
        self.curves[stream][&self.problems[setting]][stop]
    }
}

impl HindsightCache {
    /// Finds or recalls a batch's best weights. Once `should_stop` has fired, neither the result
    /// nor the cache can be trusted.
    pub fn comparators(
        &self,
        batch: &Batch,
        stops: &[u32],
        should_stop: ShouldStop,
    ) -> BatchBestWeights {
        let settings = batch.settings.iter().collect_vec();
        let problems = settings
            .iter()
            .map(|parameters| HindsightProblem::new(batch, parameters))
            .collect_vec();
        let distinct = problems
            .iter()
            .copied()
            .zip(&settings)
            .unique_by(|&(problem, _)| problem)
            .collect_vec();
        let curves = batch
            .seeds
            .par_iter()
            .map(|&seed| self.of_stream(batch, &distinct, seed, stops, should_stop));
        BatchBestWeights { curves: curves.collect(), problems }
    }

    fn of_stream(
        &self,
        batch: &Batch,
        problems: &[(HindsightProblem, &Parameters)],
        seed: u32,
        stops: &[u32],
        should_stop: ShouldStop,
    ) -> HashMap<HindsightProblem, BestByStop> {
        let known = || self.known.lock().expect("nothing panics under this lock");
        let recall = |&(problem, _): &(HindsightProblem, _)| {
            Some((problem, known().get(&(problem, seed))?.clone()))
        };
        let mut curves: HashMap<_, _> = problems.iter().filter_map(recall).collect();
        let (missing, settings): (Vec<_>, Vec<_>) =
            problems.iter().copied().filter(|(problem, _)| !curves.contains_key(problem)).unzip();
        if missing.is_empty() {
            return curves;
        }

        let solve = if batch.structure.loss == Loss::LogWealth { wealth::solve } else { solve };
        let found = solve(batch, &settings, seed, stops, should_stop);
        let mut known = known();
        for (problem, curve) in missing.into_iter().zip(found) {
            if known.len() * stops.len() < MOST_REMEMBERED {
                known.insert((problem, seed), curve.clone());
            }
            curves.insert(problem, curve);
        }
        curves
    }
}

/// The best weights at each stop for each of `settings`, from one pass over the stream.
fn solve(
    batch: &Batch,
    settings: &[&Parameters],
    seed: u32,
    stops: &[u32],
    should_stop: ShouldStop,
) -> Vec<BestByStop> {
    let (structure, features) = (batch.structure, batch.feed.features());
    let mut sums = LossSums::new(structure.loss, features);
    let start = |parameters: &Parameters| {
        Array1::from_elem(features, parameters.initial_weight(structure, features))
    };
    let mut states = settings
        .iter()
        .map(|&parameters| (parameters, start(parameters), Vec::new()))
        .collect_vec();
    for (&played, &rounds) in [0].iter().chain(stops).zip(stops) {
        for (rows, counts) in
            batch.feed.counted_rows(seed, played..rounds).take_while(|_| !should_stop())
        {
            sums.add(rows, counts);
        }
        states.par_iter_mut().filter(|_| !should_stop()).for_each(
            |(parameters, weights, curve)| {
                let regulariser = Regulariser::new(structure, parameters, rounds);
                let gap = sums.minimise(&regulariser, weights, should_stop);
                curve.push(BestWeights {
                    value: sums.value(weights) + regulariser.value(weights),
                    gap,
                    squared_norm: weights.dot(weights),
                    squared_distance: (&*weights - start(parameters)).pow2().sum(),
                    has_zero_row: sums.has_zero_row,
                });
            },
        );
    }
    states.into_iter().map(|(.., curve)| curve.into()).collect()
}
