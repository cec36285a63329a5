//! The host engine's greedy tracker picks its assets one at a time, each for the most that it can
//! lower the tracking error over a window of past rounds, and refits their weights after every pick.
//! This is the fully corrective Frank-Wolfe method (Shalev-Shwartz, Srebro and Zhang, 2010).

use ndarray::{Array1, Array2, ArrayView1, Axis, s};

use super::{HostLearner, quadratic};
use crate::data::Table;
use crate::engine::reference::admit;
use crate::engine::{Batch, ShouldStop, Tally};
use crate::learner::{Parameter, Parameters, rounds_of};

/// The tolerance of the fits that only guide the next pick, and that of the last.
const PICKING_TOLERANCE: f64 = 1e-5;
const FINAL_TOLERANCE: f64 = 1e-9;

pub struct GreedyTracker<'a> {
    batch: &'a Batch<'a>,
    parameters: Parameters,
    seed: u32,
    should_stop: ShouldStop<'a>,
    weights: Array1<f64>,
}

impl<'a> HostLearner<'a> for GreedyTracker<'a> {
    fn new(
        batch: &'a Batch,
        parameters: Parameters,
        seed: u32,
        should_stop: ShouldStop<'a>,
    ) -> Self {
        let weights = batch.feed.source.eligible(0).equal_weights(batch.feed.features());
        Self { batch, parameters, seed, should_stop, weights }
    }

    /// Fits are counted from the end of the warm-up, as a book's trades are.
    fn learn(&mut self, round: u32, _x: ArrayView1<f64>, _y: f64, tally: &mut Tally) {
        let (Batch { feed, structure, observers, .. }, played) = (self.batch, round + 1);
        let eligible @ [_, next] = feed.source.eligible_around(round);
        admit(&mut self.weights, eligible, 0.0, *structure, &self.parameters);
        let period = self.parameters[Parameter::Rebalance] as u32;
        if played.checked_sub(observers.warmup).is_some_and(|it| it.is_multiple_of(period)) {
            let window = rounds_of(self.parameters[Parameter::Window], feed.split.horizon()).max(1);
            let rows = feed.rows(self.seed, played.saturating_sub(window)..played);
            self.weights =
                next.widen(self.fit(&next.narrow_rows(&rows), &next.narrow(&self.weights)));
            tally.updates += 1;
        }
    }

    fn weights(&self) -> &Array1<f64> {
        &self.weights
    }

    fn numbers(&mut self) -> impl Iterator<Item = &mut f64> {
        self.weights.iter_mut()
    }
}

impl GreedyTracker<'_> {
    /// With A the assets' returns less the index's, the error of a portfolio w is `wᵀAᵀAw`.
    fn fit(&self, rows: &Table, held: &Array1<f64>) -> Array1<f64> {
        let active = (&rows.features().t() - &rows.targets()).as_standard_layout().into_owned();
        let own_errors = active.pow2().sum_axis(Axis(1));
        let limit = self.batch.observers.book.and_then(|book| book.max_holdings);
        let count = limit.map_or(held.len(), |limit| held.len().min(limit as usize));
        let favour = held.mapv(|w| 1.0 + f64::from(w > 0.0) * self.parameters[Parameter::Loyalty]);

        // The rows of AᵀA for the assets picked so far, and those assets' weights.
        let (mut gram, mut weights) = (Array2::zeros((count, held.len())), Array1::zeros(0));
        let mut picked: Vec<usize> = Vec::with_capacity(count);
        let mut is_left = vec![true; held.len()];
        while picked.len() < count && !(self.should_stop)() {
            let overlaps = weights.dot(&gram.slice(s![..picked.len(), ..]));
            let error = weights.dot(&overlaps.select(Axis(0), &picked));
            // What the best mixture of the portfolio with one more asset takes off its error.
            let gain = |at: usize| match error - overlaps[at] {
                _ if picked.is_empty() => 1.0 / own_errors[at],
                slope if slope > 0.0 => slope * slope / (own_errors[at] - overlaps[at] + slope),
                _ => 0.0,
            };
            let scores =
                (0..held.len()).filter(|&at| is_left[at]).map(|at| (at, gain(at) * favour[at]));
            let Some((next, _)) = scores.min_by(|a, b| b.1.total_cmp(&a.1)) else { break };
            gram.row_mut(picked.len()).assign(&active.dot(&active.row(next)));
            weights = weights.into_iter().chain([f64::from(picked.is_empty())]).collect();
            picked.push(next);
            is_left[next] = false;
            refit(&gram, &picked, 1.0, PICKING_TOLERANCE, &mut weights);
        }

        weights.fill(1.0 / picked.len() as f64);
        refit(
            &gram,
            &picked,
            self.parameters.cap(self.batch.structure),
            FINAL_TOLERANCE,
            &mut weights,
        );
        let mut portfolio = Array1::zeros(held.len());
        picked.into_iter().zip(weights).for_each(|(at, weight)| portfolio[at] = weight);
        portfolio
    }
}

fn refit(
    gram: &Array2<f64>,
    picked: &[usize],
    cap: f64,
    tolerance: f64,
    weights: &mut Array1<f64>,
) {
    let hessian = Array2::from_shape_fn([picked.len(); 2], |(row, at)| gram[[row, picked[at]]]);
    quadratic::minimise(hessian.view(), hessian.dot(weights), cap, tolerance, weights);
}
