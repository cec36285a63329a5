//! The host engine runs the baselines of index tracking as rebalancers. A rebalancer's portfolio
//! changes only when it is fitted anew to a window of past rounds; equal weights are never fitted.

use std::collections::VecDeque;

use ndarray::{Array1, ArrayView1};
use rayon::prelude::*;

use super::{HostLearner, slait};
use crate::engine::reference::admit;
use crate::engine::{Batch, ShouldStop, Tally};
use crate::learner::{Algorithm, Parameter, Parameters, rounds_of};

/// The number of fits per thread to compute together, so that no thread idles long at the end.
const FITS_PER_THREAD: usize = 8;

pub struct Rebalancer<'a> {
    batch: &'a Batch<'a>,
    parameters: Parameters,
    seed: u32,
    should_stop: ShouldStop<'a>,
    weights: Array1<f64>,
    /// Fits computed ahead. None depends on the one before, so they are found in parallel.
    upcoming: VecDeque<Array1<f64>>,
}

impl<'a> HostLearner<'a> for Rebalancer<'a> {
    fn new(
        batch: &'a Batch,
        parameters: Parameters,
        seed: u32,
        should_stop: ShouldStop<'a>,
    ) -> Self {
        let weights = batch.feed.source.eligible(0).equal_weights(batch.feed.features());
        Self { batch, parameters, seed, should_stop, weights, upcoming: VecDeque::new() }
    }

    fn learn(&mut self, round: u32, _x: ArrayView1<f64>, _y: f64, tally: &mut Tally) {
        let Batch { feed, structure, .. } = *self.batch;
        let eligible @ [_, next] = feed.source.eligible_around(round);
        match structure.algorithm {
            Algorithm::Slait => {
                admit(&mut self.weights, eligible, 0.0, structure, &self.parameters)
            }
            _ => self.weights = next.equal_weights(feed.features()),
        }
        if self.fits_after(round + 1).next() != Some(round + 1) || (self.should_stop)() {
            return;
        }
        if self.upcoming.is_empty() {
            let ahead =
                (FITS_PER_THREAD * rayon::current_num_threads()).div_ceil(self.batch.learners());
            let ends: Vec<u32> = self.fits_after(round + 1).take(ahead).collect();
            self.upcoming = ends.into_par_iter().map(|end| self.fit(end)).collect();
        }
        self.weights = self.upcoming.pop_front().expect("this fit was just found");
        tally.updates += 1;
    }

    fn numbers(&mut self) -> impl Iterator<Item = &mut f64> {
        self.weights.iter_mut()
    }

    fn weights(&self) -> &Array1<f64> {
        &self.weights
    }
}

impl Rebalancer<'_> {
    /// The numbers of rounds, from `played` on, after which the weights are fitted.
    fn fits_after(&self, played: u32) -> impl Iterator<Item = u32> + use<> {
        let (window, period) = (self.window(), self.parameters[Parameter::Rebalance] as u32);
        let first = window + played.saturating_sub(window).next_multiple_of(period);
        let is_fitted = self.batch.structure.algorithm == Algorithm::Slait;
        (first..=if is_fitted { self.batch.feed.split.horizon() } else { 0 })
            .step_by(period as usize)
    }

    fn window(&self) -> u32 {
        rounds_of(self.parameters[Parameter::Window], self.batch.feed.split.horizon()).max(1)
    }

    fn fit(&self, end: u32) -> Array1<f64> {
        if (self.should_stop)() {
            return self.weights.clone();
        }
        let rows = self.batch.feed.rows(self.seed, end - self.window()..end);
        let (cap, sparsity) =
            (self.parameters[Parameter::Cap], self.parameters[Parameter::Sparsity]);
        let (eligible, measure) =
            (self.batch.feed.source.eligible(end), self.batch.structure.measure);
        eligible.widen(slait::fit(
            &eligible.narrow_rows(&rows),
            measure,
            cap,
            sparsity,
            self.should_stop,
        ))
    }
}
