//! The float32 SIMD engine: one learner a lane, on all cores.
//!
//! The instruction set is chosen at run time. Everything below `Crew::play` is inlined into
//! functions that are compiled for each set, which is what `#[inline(always)]` is for here.

mod crew;
mod dot;
mod hedge;
mod pack;
mod prox;
mod question;
mod regret;
mod round;
mod rows;
mod scores;
mod set;
mod side;
mod step;
mod sum;
mod threshold;

use std::num::NonZeroUsize;
use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};
use ndarray::{Array1, Array2};
use rayon::ThreadPool;
use rayon::prelude::*;

use self::crew::Crew;
use super::question::Question;
use super::{
    Backend, Batch, Description, EngineKind, Observers, Progress, Race, Tally, thread_pool,
};
use crate::data::{Source, Table};
use crate::error::Result;

/// Weights in a batch, for each thread: 2 MiB.
const WEIGHTS_PER_THREAD: usize = 1 << 19;

pub struct CpuEngine {
    pool: ThreadPool,
    level: Level,
}

impl CpuEngine {
    pub fn new(threads: Option<NonZeroUsize>, level: Level) -> Result<Self> {
        Ok(Self { pool: thread_pool(threads)?, level })
    }
}

/// See [`question::answer`].
pub fn answer(level: Level, asked: &Question, passes: u32, repeats: u32) -> (Array1<f64>, usize) {
    dispatch!(level, simd => question::answer(simd, asked, passes, repeats))
}

impl Backend for CpuEngine {
    fn describe(&self, _features: usize) -> Description {
        let instructions = format!("{:?}", self.level).to_uppercase();
        let instructions = instructions.split('(').next().unwrap_or_default();
        let device = format!("{instructions} × {} threads", self.pool.current_num_threads());
        Description { engine: EngineKind::Cpu, device, software: false, lanes: 1 }
    }

    fn batch_limit(&self, features: usize, _observers: Observers) -> usize {
        let per_thread = (WEIGHTS_PER_THREAD / features.next_power_of_two()).clamp(256, 4096);
        per_thread * self.pool.current_num_threads()
    }

    fn start<'a>(&'a self, batch: &'a Batch) -> Result<Box<dyn Race + 'a>> {
        Ok(dispatch!(self.level, simd => CpuRace::start(simd, &self.pool, batch)))
    }

    fn rows(&self, source: &Source, seed: u32, rounds: Range<u32>) -> Result<Table> {
        Ok(source.rows(seed, rounds).rounded_to_f32())
    }
}

struct CpuRace<'a, S: Simd> {
    pool: &'a ThreadPool,
    batch: &'a Batch<'a>,
    crews: Vec<Crew<S>>,
}

impl<'a, S: Simd> CpuRace<'a, S> {
    fn start(simd: S, pool: &'a ThreadPool, batch: &'a Batch) -> Box<dyn Race + 'a> {
        Box::new(Self { pool, batch, crews: pool.install(|| Crew::muster(simd, batch)) })
    }

    /// Each learner's position in the batch, its pack and its lane.
    fn learners(&self) -> impl Iterator<Item = (usize, &pack::Pack<S>, usize)> {
        self.crews.iter().flat_map(|crew| crew.learners(self.batch))
    }
}

impl<S: Simd> Race for CpuRace<'_, S> {
    fn advance(&mut self, rounds: Range<u32>, progress: Progress) -> Result<()> {
        let crews = self.crews.par_iter_mut().with_max_len(1);
        self.pool
            .install(|| crews.for_each(|crew| crew.advance(self.batch, rounds.clone(), progress)));
        Ok(())
    }

    fn tallies(&self) -> Result<Vec<Tally>> {
        let mut tallies = vec![Tally::default(); self.batch.learners()];
        for (position, pack, lane) in self.learners() {
            tallies[position] = pack.tally(lane);
        }
        Ok(tallies)
    }

    fn weights(&self) -> Result<Array2<f64>> {
        let mut weights = Array2::zeros((self.batch.learners(), self.batch.source.features()));
        for (position, pack, lane) in self.learners() {
            weights.row_mut(position).assign(&pack.weights(lane));
        }
        Ok(weights)
    }
}
