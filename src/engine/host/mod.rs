//! The baselines, which run in float64 on the host's cores whatever the engine. They hold a
//! portfolio that only changes when it is fitted anew, to a window of past rounds.

mod slait;

use std::collections::VecDeque;
use std::num::NonZeroUsize;
use std::ops::Range;

use ndarray::{Array1, Array2};
use rayon::ThreadPool;
use rayon::prelude::*;

use super::reference::scores;
use super::{
    Backend, Batch, Description, EngineKind, Observers, Progress, Race, Tally, thread_pool, windows,
};
use crate::data::{Source, Table};
use crate::error::Result;
use crate::learner::{Algorithm, Parameter, Parameters, rounds_of};

/// Rounds of a stream that are held at a time.
const WINDOW: u32 = 256;
/// Fits for each thread that are found together, so that none idles long at the end.
const FITS_PER_THREAD: usize = 8;

pub struct HostEngine {
    pool: ThreadPool,
}

impl HostEngine {
    pub fn new(threads: Option<NonZeroUsize>) -> Result<Self> {
        Ok(Self { pool: thread_pool(threads)? })
    }
}

impl Backend for HostEngine {
    fn describe(&self, _features: usize) -> Description {
        let device = format!("float64 × {} threads", self.pool.current_num_threads());
        Description { engine: EngineKind::Reference, device, software: false, lanes: 1 }
    }

    fn batch_limit(&self, _features: usize, _observers: Observers) -> usize {
        64 * self.pool.current_num_threads()
    }

    fn start<'a>(&'a self, batch: &'a Batch) -> Result<Box<dyn Race + 'a>> {
        let learners = itertools::iproduct!(&batch.settings, &batch.seeds);
        let holders = learners.map(|(parameters, &seed)| Holder::new(batch, parameters, seed));
        Ok(Box::new(HostRace { pool: &self.pool, batch, holders: holders.collect() }))
    }

    fn rows(&self, source: &Source, seed: u32, rounds: Range<u32>) -> Result<Table> {
        Ok(source.rows(seed, rounds))
    }
}

struct HostRace<'a> {
    pool: &'a ThreadPool,
    batch: &'a Batch<'a>,
    holders: Vec<Holder<'a>>,
}

impl Race for HostRace<'_> {
    fn advance(&mut self, rounds: Range<u32>, progress: Progress) -> Result<()> {
        let ahead =
            (FITS_PER_THREAD * self.pool.current_num_threads()).div_ceil(self.holders.len());
        let holders = self.holders.par_iter_mut().with_max_len(1);
        self.pool.install(|| {
            holders.for_each(|holder| {
                for window in windows(rounds.clone(), WINDOW) {
                    holder.play(window, ahead, progress);
                }
            });
        });
        Ok(())
    }

    fn tallies(&self) -> Result<Vec<Tally>> {
        Ok(self.holders.iter().map(|holder| holder.tally.clone()).collect())
    }

    fn weights(&self) -> Result<Array2<f64>> {
        let shape = (self.holders.len(), self.batch.source.features());
        Ok(Array2::from_shape_fn(shape, |(learner, at)| self.holders[learner].weights[at]))
    }
}

struct Holder<'a> {
    batch: &'a Batch<'a>,
    parameters: &'a Parameters,
    seed: u32,
    weights: Array1<f64>,
    tally: Tally,
    /// A fit does not depend on the one before, so a lone learner finds several at once.
    upcoming: VecDeque<Array1<f64>>,
}

impl<'a> Holder<'a> {
    fn new(batch: &'a Batch, parameters: &'a Parameters, seed: u32) -> Self {
        let features = batch.source.features();
        let weights = Array1::from_elem(features, 1.0 / features as f64);
        Self {
            batch,
            parameters,
            seed,
            weights,
            tally: Tally::default(),
            upcoming: VecDeque::new(),
        }
    }

    fn play(&mut self, rounds: Range<u32>, fits_ahead: usize, progress: Progress) {
        let rows = self.batch.source.rows(self.seed, rounds.clone());
        for (round, (x, y)) in rounds.zip(rows.iter()) {
            self.tally.prediction = self.weights.dot(&x);
            if !scores::observe(&mut self.tally, self.batch.observers, round, y) {
                self.tally.diverged_in.get_or_insert(round + 1);
            }
            if self.fits_after(round + 1).next() == Some(round + 1) {
                if self.upcoming.is_empty() {
                    let ends: Vec<u32> = self.fits_after(round + 1).take(fits_ahead).collect();
                    self.upcoming = ends.into_par_iter().map(|end| self.fit(end)).collect();
                }
                self.weights = self.upcoming.pop_front().expect("this fit was just found");
                self.tally.updates += 1;
            }
            progress(1);
        }
    }

    /// The numbers of rounds, from `played` on, after which the weights are fitted.
    fn fits_after(&self, played: u32) -> impl Iterator<Item = u32> + use<> {
        let (window, period) = (self.window(), self.parameters[Parameter::Rebalance] as u32);
        let first = window + played.saturating_sub(window).next_multiple_of(period);
        let is_fitted = self.batch.structure.algorithm == Algorithm::Slait;
        (first..=if is_fitted { self.batch.horizon } else { 0 }).step_by(period as usize)
    }

    fn window(&self) -> u32 {
        rounds_of(self.parameters[Parameter::Window], self.batch.horizon).max(1)
    }

    fn fit(&self, end: u32) -> Array1<f64> {
        let rows = self.batch.source.rows(self.seed, end - self.window()..end);
        let (cap, sparsity) =
            (self.parameters[Parameter::Cap], self.parameters[Parameter::Sparsity]);
        slait::fit(&rows, self.batch.structure.measure, cap, sparsity)
    }
}

#[cfg(test)]
mod tests;
