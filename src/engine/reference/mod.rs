//! The reference engine runs learners in float64, and is written to be read beside the papers.
//! `verify` checks the fast engines against it, and a sweep can also run on it.
//!
//! It projects by sorting and takes the prox by the APAS paper's Algorithm 2. The fast engines do
//! neither, so a mistake is unlikely to be shared.

pub mod book;
mod gradient;
mod hedge;
mod learner;
mod level;
pub mod loss;
mod penalty;
mod prox;
mod regret;
mod round;
mod rule;
pub mod scores;
mod set;
mod step;
mod threshold;
pub mod trades;
mod universe;

use std::num::NonZeroUsize;
use std::ops::Range;

use ndarray::{Array1, Array2};
use rayon::ThreadPool;
use rayon::prelude::*;

pub use self::learner::{Learner, RoundInput, RoundTrace};
use self::penalty::Regulariser;
use self::prox::{MAX_ITERATIONS, Prox};
pub use self::round::EpsilonTrial;
pub use self::rule::RuleWalk;
pub use self::set::project;
pub use self::threshold::ThresholdBranch;
pub use self::universe::admit;
use super::lone_prox::ProxQuery;
use super::{
    Backend, Batch, EngineInfo, EngineKind, Observers, Progress, Race, Tally, encode,
    state_mismatch, thread_pool, threads_of, windows,
};
use crate::data::Table;
use crate::data::uniform::learner_draw;
use crate::error::Result;
use crate::learner::{Structure, Vector};

/// The number of a stream's rounds that are held in memory at a time.
const WINDOW: u32 = 256;

pub struct ReferenceEngine {
    pool: ThreadPool,
}

impl ReferenceEngine {
    pub fn new(threads: Option<NonZeroUsize>) -> Result<Self> {
        Ok(Self { pool: thread_pool(threads)? })
    }
}

impl Backend for ReferenceEngine {
    fn describe(&self, _features: usize) -> EngineInfo {
        let device = format!("float64 × {}", threads_of(&self.pool));
        EngineInfo { engine: EngineKind::Reference, device, software: false, lanes: 1 }
    }

    fn batch_limit(&self, _features: usize, _structure: Structure, _observers: Observers) -> usize {
        64 * self.pool.current_num_threads()
    }

    fn start<'a>(&'a self, batch: &'a Batch) -> Result<Box<dyn Race + 'a>> {
        Ok(Box::new(ReferenceRace::new(&self.pool, batch)))
    }

    fn rows(&self, batch: &Batch, seed: u32, rounds: Range<u32>) -> Result<Table> {
        Ok(batch.feed.rows(seed, rounds))
    }
}

/// The prox after at most `iterations` of Algorithm 2.
pub fn solve_prox(query: &ProxQuery, iterations: u32) -> Array1<f64> {
    Prox::new(&regulariser(query), &query.v, query.x.view(), iterations.min(MAX_ITERATIONS)).point
}

/// The objective that the prox query minimises, evaluated at `u`.
pub fn objective(query: &ProxQuery, u: &Array1<f64>) -> f64 {
    prox::objective(&regulariser(query), &query.v, query.x.view(), u)
}

fn regulariser(query: &ProxQuery) -> Regulariser<'_> {
    let ProxQuery { structure, ref parameters, ref terms, ref held, .. } = *query;
    Regulariser { structure, parameters, terms, held: held.view() }
}

pub struct ReferenceRace<'a> {
    pool: &'a ThreadPool,
    batch: &'a Batch<'a>,
    /// The learners, indexed by seed and then by setting.
    streams: Vec<Vec<Learner>>,
}

impl<'a> ReferenceRace<'a> {
    pub fn new(pool: &'a ThreadPool, batch: &'a Batch) -> Self {
        let new = |parameters| Learner::new(batch, parameters);
        let streams = vec![batch.settings.iter().map(new).collect(); batch.seeds.len()];
        Self { pool, batch, streams }
    }

    pub fn learners(&self) -> impl Iterator<Item = &Learner> {
        (0..self.batch.settings.len())
            .flat_map(|setting| self.streams.iter().map(move |learners| &learners[setting]))
    }
}

impl Race for ReferenceRace<'_> {
    fn advance(&mut self, rounds: Range<u32>, progress: Progress) -> Result<()> {
        let streams = self.streams.par_iter_mut().zip(&self.batch.seeds);
        self.pool.install(|| {
            streams.for_each(|(learners, &seed)| {
                for window in windows(rounds.clone(), WINDOW) {
                    let rows = self.batch.feed.rows(seed, window.clone());
                    learners.par_iter_mut().for_each(|learner| {
                        for (round, (x, y)) in window.clone().zip(rows.iter()) {
                            let input = RoundInput { round, x, y, draw: learner_draw(seed, round) };
                            learner
                                .play_among(input, self.batch.feed.source.eligible_around(round));
                        }
                        progress(window.len() as u64);
                    });
                }
            });
        });
        Ok(())
    }

    fn tallies(&self) -> Result<Vec<Tally>> {
        Ok(self.learners().map(|learner| learner.tally.clone()).collect())
    }

    fn vectors(&self, vector: Vector) -> Result<Array2<f64>> {
        let mut weights = Array2::zeros((self.batch.learners(), self.batch.length(vector)));
        for (mut row, learner) in weights.outer_iter_mut().zip(self.learners()) {
            row.assign(learner.vector(vector));
        }
        Ok(weights)
    }

    fn save(&mut self) -> Result<Vec<u8>> {
        let state = |learner: &Learner| {
            let Learner { weights, declared, scalars, average, book, tally, .. } = learner;
            let held = book.iter().flat_map(|book| &book.weights);
            let others = declared.iter().flatten().chain(scalars).chain(held).copied().collect();
            ([weights.to_vec(), others, average.to_vec()], tally.clone())
        };
        Ok(encode(&self.streams.iter().flatten().map(state).collect::<Vec<_>>()))
    }

    fn restore(&mut self, _rounds: u32, state: &[u8]) -> Result<()> {
        let states: Vec<([Vec<f64>; 3], Tally)> =
            postcard::from_bytes(state).map_err(|_| state_mismatch())?;
        if states.len() != self.batch.learners() {
            return Err(state_mismatch());
        }
        for (learner, (saved, tally)) in self.streams.iter_mut().flatten().zip(states) {
            let Learner { weights, declared, scalars, average, book, .. } = learner;
            let held = book.iter_mut().flat_map(|book| &mut book.weights);
            let others = declared.iter_mut().flatten().chain(scalars).chain(held).collect();
            let own: [Vec<_>; 3] =
                [weights.iter_mut().collect(), others, average.iter_mut().collect()];
            // The first release saved a second vector even for learners that have none.
            for (own, saved) in own.into_iter().zip(saved) {
                let saved = saved.get(..own.len()).ok_or_else(state_mismatch)?;
                own.into_iter().zip(saved).for_each(|(number, &saved)| *number = saved);
            }
            learner.tally = tally;
        }
        Ok(())
    }
}
