//! The host engine runs the learners that keep a matrix or are fitted to many rounds at once, in
//! float64 on the CPU. `sweep` sends their batches here whichever engine was chosen.

mod best_portfolio;
mod dual;
mod ons;
mod quadratic;
mod rebalancer;
mod rls;
mod slait;

use std::num::NonZeroUsize;
use std::ops::Range;

use ndarray::{Array1, Array2, ArrayView1};
use rayon::ThreadPool;
use rayon::prelude::*;

use self::best_portfolio::BestPortfolio;
pub use self::best_portfolio::LogWealthProblem;
use self::dual::DualAscent;
use self::ons::OnlineNewtonStep;
use self::rebalancer::Rebalancer;
use self::rls::RecursiveLeastSquares;
use super::numerics::DIVERGED;
use super::reference::{loss, scores, trades};
use super::{
    Backend, Batch, EngineInfo, EngineKind, Observers, Progress, Race, ShouldStop, Tally, encode,
    state_mismatch, thread_pool, windows,
};
use crate::data::{Feed, Table};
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
        let device = format!("float64 × {} threads", self.pool.current_num_threads());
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
            Algorithm::Ons => Box::new(HostRace::<OnlineNewtonStep>::new(self, batch)),
            Algorithm::BestAsset | Algorithm::BestConstant => {
                Box::new(HostRace::<BestPortfolio>::new(self, batch))
            }
            _ => Box::new(HostRace::<Rebalancer>::new(self, batch)),
        })
    }

    fn rows(&self, feed: Feed, seed: u32, rounds: Range<u32>) -> Result<Table> {
        Ok(feed.rows(seed, rounds))
    }
}

struct HostRace<'a, J> {
    engine: &'a HostEngine<'a>,
    batch: &'a Batch<'a>,
    /// The learners, each with its seed and its tally.
    learners: Vec<(J, u32, Tally)>,
}

impl<'a, J: HostLearner<'a>> HostRace<'a, J> {
    fn new(engine: &'a HostEngine<'a>, batch: &'a Batch) -> Self {
        let learners = itertools::iproduct!(batch.settings.iter(), &batch.seeds);
        let Observers { cost, trades, .. } = batch.observers;
        let tally = Tally {
            cost: cost.then(Default::default),
            trades: trades.then(Box::default),
            ..Tally::default()
        };
        let learners = learners.map(|(parameters, &seed)| {
            (J::new(batch, parameters, seed, engine.should_stop), seed, tally.clone())
        });
        Self { engine, batch, learners: learners.collect() }
    }
}

impl<'a, J: HostLearner<'a>> Race for HostRace<'a, J> {
    fn advance(&mut self, rounds: Range<u32>, progress: Progress) -> Result<()> {
        let (learners, batch) = (self.learners.par_iter_mut().with_max_len(1), self.batch);
        let HostEngine { pool, should_stop } = self.engine;
        pool.install(|| {
            learners.for_each(|(learner, seed, tally)| {
                for window in windows(rounds.clone(), WINDOW) {
                    for (round, (x, y)) in
                        window.clone().zip(batch.feed.rows(*seed, window.clone()).iter())
                    {
                        play(learner, batch, round, x, y, tally);
                    }
                    progress(window.len() as u64);
                }
            });
        });
        if should_stop() { Err(Error::Interrupted) } else { Ok(()) }
    }

    fn tallies(&self) -> Result<Vec<Tally>> {
        Ok(self
            .learners
            .iter()
            .map(|(learner, _, tally)| Tally { dual: learner.dual(), ..tally.clone() })
            .collect())
    }

    fn vectors(&self, _only_weights: Vector) -> Result<Array2<f64>> {
        let shape = (self.learners.len(), self.batch.feed.features());
        Ok(Array2::from_shape_fn(shape, |(learner, at)| self.learners[learner].0.weights()[at]))
    }

    fn save(&mut self) -> Result<Vec<u8>> {
        let state = |(learner, _, tally): &mut (J, _, Tally)| {
            (learner.numbers().map(|number| *number).collect(), tally.clone())
        };
        Ok(encode(&self.learners.iter_mut().map(state).collect::<Vec<(Vec<f64>, _)>>()))
    }

    fn restore(&mut self, _rounds: u32, state: &[u8]) -> Result<()> {
        let states: Vec<(Vec<f64>, Tally)> =
            postcard::from_bytes(state).map_err(|_| state_mismatch())?;
        if states.len() != self.learners.len() {
            return Err(state_mismatch());
        }
        for ((learner, _, tally), (numbers, saved)) in self.learners.iter_mut().zip(states) {
            if learner.numbers().count() != numbers.len() {
                return Err(state_mismatch());
            }
            learner.numbers().zip(numbers).for_each(|(number, saved)| *number = saved);
            *tally = saved;
        }
        Ok(())
    }
}

fn play<'a>(
    learner: &mut impl HostLearner<'a>,
    batch: &Batch,
    round: u32,
    x: ArrayView1<f64>,
    y: f64,
    tally: &mut Tally,
) {
    let Batch { structure, observers, trading, .. } = *batch;
    let prediction = learner.weights().dot(&x);
    tally.prediction = prediction;
    let mut is_sound = scores::observe(tally, structure, observers, round, prediction, y)
        && prediction.abs() < f64::from(DIVERGED);
    if let Some(cost) = &mut tally.cost {
        let slope = loss::slope(structure.loss, prediction, y);
        cost.total += loss::value(structure.loss, prediction, y);
        cost.steepest = cost.steepest.max(slope.abs() * x.dot(&x).sqrt());
    }
    let held = (observers.trades && round >= observers.warmup).then(|| learner.weights().clone());
    learner.learn(round, x, y, tally);
    if let Some((sums, held)) = tally.trades.as_mut().zip(held) {
        is_sound &= trades::observe(
            sums,
            trading.fee,
            [held.view(), learner.weights().view()],
            x.view(),
            y,
        );
    }
    if !is_sound {
        tally.diverged_in.get_or_insert(round + 1);
    }
}

#[cfg(test)]
mod tests;
