//! The host engine runs the learners that keep a matrix or are fitted to many rounds at once, in
//! float64 on the CPU. `sweep` sends their batches here whichever engine was chosen. In a universe it
//! sends all batches, and the other learners then run as on the reference engine.

mod best_portfolio;
mod dual;
mod greedy;
mod ons;
mod quadratic;
mod rebalancer;
mod rls;
pub mod slait;

use std::num::NonZeroUsize;
use std::ops::Range;

use ndarray::{Array1, Array2, ArrayView1};
use rayon::ThreadPool;
use rayon::prelude::*;

use self::best_portfolio::BestPortfolio;
pub use self::best_portfolio::LogWealthProblem;
use self::dual::DualAscent;
use self::greedy::GreedyTracker;
use self::ons::OnlineNewtonStep;
use self::rebalancer::Rebalancer;
use self::rls::RecursiveLeastSquares;
use super::numerics::DIVERGED;
use super::reference::book::HeldBook;
use super::reference::{ReferenceRace, loss, scores, trades};
use super::{
    Backend, Batch, EngineInfo, EngineKind, Observers, Progress, Race, ShouldStop, Tally, encode,
    state_mismatch, thread_pool, threads_of, windows,
};
use crate::data::Table;
use crate::error::{Error, Result};
use crate::learner::{Algorithm, Parameters, Structure, Vector};

/// The number of a stream's rounds that are held in memory at a time.
const WINDOW: u32 = 256;

/// One learner on one stream.
trait HostLearner<'a>: Send {
    fn new(
        batch: &'a Batch,
        parameters: Parameters,
        seed: u32,
        should_stop: ShouldStop<'a>,
    ) -> Self;

    /// Learns from a round that has been scored.
    fn learn(&mut self, round: u32, x: ArrayView1<f64>, y: f64, tally: &mut Tally);

    /// The dual objective, if the learner has one.
    fn dual(&self) -> Option<f64> {
        None
    }

    fn weights(&self) -> &Array1<f64>;

    /// Every number of the learner's state, always in the same order, for saving and restoring.
    fn numbers(&mut self) -> impl Iterator<Item = &mut f64>;
}

pub struct HostEngine<'a> {
    pool: ThreadPool,
    /// The stop signal, polled within a round because one fit can take minutes.
    should_stop: ShouldStop<'a>,
}

impl<'a> HostEngine<'a> {
    pub fn new(threads: Option<NonZeroUsize>, should_stop: ShouldStop<'a>) -> Result<Self> {
        Ok(Self { pool: thread_pool(threads)?, should_stop })
    }
}

impl Backend for HostEngine<'_> {
    fn describe(&self, _features: usize) -> EngineInfo {
        let device = format!("float64 × {}", threads_of(&self.pool));
        EngineInfo { engine: EngineKind::Reference, device, software: false, lanes: 1 }
    }

    fn batch_limit(&self, _features: usize, structure: Structure, _observers: Observers) -> usize {
        // Dual variables take memory for every row, and second-order methods for every pair of features.
        let is_large =
            matches!(structure.algorithm, Algorithm::DualCoordinateDescent | Algorithm::Rls)
                || structure.algorithm.seeks_wealth();
        let per_thread = if is_large { 2 } else { 64 };
        per_thread * self.pool.current_num_threads()
    }

    fn start<'a>(&'a self, batch: &'a Batch) -> Result<Box<dyn Race + 'a>> {
        Ok(match batch.structure.algorithm {
            Algorithm::DualCoordinateDescent => Box::new(HostRace::<DualAscent>::new(self, batch)),
            Algorithm::Rls => Box::new(HostRace::<RecursiveLeastSquares>::new(self, batch)),
            Algorithm::Greedy => Box::new(HostRace::<GreedyTracker>::new(self, batch)),
            Algorithm::Ons => Box::new(HostRace::<OnlineNewtonStep>::new(self, batch)),
            Algorithm::BestAsset | Algorithm::BestConstant => {
                Box::new(HostRace::<BestPortfolio>::new(self, batch))
            }
            Algorithm::Slait | Algorithm::EqualWeight => {
                Box::new(HostRace::<Rebalancer>::new(self, batch))
            }
            _ => Box::new(ReferenceRace::new(&self.pool, batch)),
        })
    }

    fn rows(&self, batch: &Batch, seed: u32, rounds: Range<u32>) -> Result<Table> {
        Ok(batch.feed.rows(seed, rounds))
    }
}

struct HostRace<'a, J> {
    engine: &'a HostEngine<'a>,
    batch: &'a Batch<'a>,
    runners: Vec<Runner<J>>,
}

/// A learner, with its seed and what is observed of it.
struct Runner<J> {
    learner: J,
    seed: u32,
    book: Option<HeldBook>,
    tally: Tally,
}

impl<'a, J: HostLearner<'a>> HostRace<'a, J> {
    fn new(engine: &'a HostEngine<'a>, batch: &'a Batch) -> Self {
        let observers @ Observers { cost, trades, .. } = batch.observers;
        let tally = Tally {
            cost: cost.then(Default::default),
            trades: trades.then(Box::default),
            ..Tally::default()
        };
        let runners =
            itertools::iproduct!(batch.settings.iter(), &batch.seeds).map(|(parameters, &seed)| {
                let learner = J::new(batch, parameters, seed, engine.should_stop);
                let book = HeldBook::open(
                    observers,
                    parameters.cap(batch.structure),
                    learner.weights(),
                    batch.feed.source.eligible(0),
                );
                Runner { learner, seed, book, tally: tally.clone() }
            });
        Self { engine, batch, runners: runners.collect() }
    }
}

impl<'a, J: HostLearner<'a>> Race for HostRace<'a, J> {
    fn advance(&mut self, rounds: Range<u32>, progress: Progress) -> Result<()> {
        let (runners, batch) = (self.runners.par_iter_mut().with_max_len(1), self.batch);
        let HostEngine { pool, should_stop } = self.engine;
        pool.install(|| {
            runners.for_each(|runner| {
                for window in windows(rounds.clone(), WINDOW) {
                    let rows = batch.feed.rows(runner.seed, window.clone());
                    for (round, (x, y)) in window.clone().zip(rows.iter()) {
                        runner.play(batch, round, x, y);
                    }
                    progress(window.len() as u64);
                }
            });
        });
        if should_stop() { Err(Error::Interrupted) } else { Ok(()) }
    }

    fn tallies(&self) -> Result<Vec<Tally>> {
        let tally = |it: &Runner<J>| Tally { dual: it.learner.dual(), ..it.tally.clone() };
        Ok(self.runners.iter().map(tally).collect())
    }

    fn vectors(&self, vector: Vector) -> Result<Array2<f64>> {
        let shape = (self.runners.len(), self.batch.feed.features());
        Ok(Array2::from_shape_fn(shape, |(runner, at)| match vector {
            Vector::Book => self.runners[runner].portfolio()[at],
            _ => self.runners[runner].learner.weights()[at],
        }))
    }

    fn save(&mut self) -> Result<Vec<u8>> {
        let state =
            |it: &mut Runner<J>| (it.numbers().map(|number| *number).collect(), it.tally.clone());
        Ok(encode(&self.runners.iter_mut().map(state).collect::<Vec<(Vec<f64>, _)>>()))
    }

    fn restore(&mut self, _rounds: u32, state: &[u8]) -> Result<()> {
        let states: Vec<(Vec<f64>, Tally)> =
            postcard::from_bytes(state).map_err(|_| state_mismatch())?;
        if states.len() != self.runners.len() {
            return Err(state_mismatch());
        }
        for (runner, (numbers, tally)) in self.runners.iter_mut().zip(states) {
            if runner.numbers().count() != numbers.len() {
                return Err(state_mismatch());
            }
            runner.numbers().zip(numbers).for_each(|(number, saved)| *number = saved);
            runner.tally = tally;
        }
        Ok(())
    }
}

impl<'a, J: HostLearner<'a>> Runner<J> {
    /// What the back-test holds.
    fn portfolio(&self) -> &Array1<f64> {
        self.book.as_ref().map_or(self.learner.weights(), |book| &book.weights)
    }

    fn numbers(&mut self) -> impl Iterator<Item = &mut f64> {
        self.learner.numbers().chain(self.book.iter_mut().flat_map(|book| &mut book.weights))
    }

    fn play(&mut self, batch: &Batch, round: u32, x: ArrayView1<f64>, y: f64) {
        let Batch { structure, observers, trading, .. } = *batch;
        let held =
            (observers.trades && round >= observers.warmup).then(|| self.portfolio().clone());
        let Self { learner, book, tally, .. } = self;
        let prediction = learner.weights().dot(&x);
        tally.prediction = prediction;
        let mut is_sound = scores::observe(tally, structure, observers, round, prediction, y)
            && prediction.abs() < f64::from(DIVERGED);
        if let Some(cost) = &mut tally.cost {
            let slope = loss::slope(structure.loss, prediction, y);
            cost.total += loss::value(structure.loss, prediction, y);
            cost.steepest = cost.steepest.max(slope.abs() * x.dot(&x).sqrt());
        }
        learner.learn(round, x, y, tally);
        book.iter_mut().for_each(|book| {
            book.advance(round, x, learner.weights(), batch.feed.source.eligible(round + 1))
        });
        if let Some((sums, held)) = tally.trades.as_mut().zip(held) {
            let next = book.as_ref().map_or(learner.weights(), |book| &book.weights);
            is_sound &= trades::observe(sums, trading.fee, [held.view(), next.view()], x.view(), y);
        }
        if !is_sound {
            tally.diverged_in.get_or_insert(round + 1);
        }
    }
}

#[cfg(test)]
mod tests;
