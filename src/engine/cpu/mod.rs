//! The CPU engine runs learners in float32, one in each SIMD lane, on all cores. `Engine::cpu`
//! opens it. A file's "twin" is the shader that does the same work on the GPU.
//!
//! The instruction set is chosen at run time. Everything below `Pack::play` is inlined into
//! functions that are compiled for each set, which is what `#[inline(always)]` is for here.

mod book;
mod dot;
mod gradient;
mod hedge;
mod lone_prox;
mod loss;
mod pack;
mod pack_group;
mod passive_aggressive;
mod prox;
mod regret;
mod round;
mod rows;
mod rule;
mod scores;
mod set;
mod setting;
mod side;
mod step;
mod sum;
mod threshold;
mod trades;

use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::Arc;

use fearless_simd::Level;
use fearless_simd::prelude::*;
use ndarray::{Array1, Array2};
use rayon::ThreadPool;
use rayon::prelude::*;

use self::gradient::GradientPack;
use self::pack::BatchSetup;
use self::pack_group::{GroupMembers, PackGroup};
use self::passive_aggressive::PaPack;
use self::rule::Bytecode;
use super::lone_prox::ProxQuery;
use super::{
    Backend, Batch, EngineInfo, EngineKind, Observers, Progress, Race, Tallies, Tally, TallyField,
    state_mismatch, thread_pool, threads_of,
};
use crate::data::Table;
use crate::error::Result;
use crate::learner::{Structure, Vector};
use crate::vector_math::with_simd;

/// The number of weights in a batch for each thread, which take 2 MiB.
const WEIGHTS_PER_THREAD: usize = 1 << 19;
const THREADS_PER_BATCH: usize = 4;
const MOST_IN_FLIGHT: usize = 8;

pub struct CpuEngine {
    pool: ThreadPool,
    level: Level,
    /// Whether tests have planted a fault in the interpreter.
    #[cfg(test)]
    pub is_skewed: bool,
}

impl CpuEngine {
    pub fn new(threads: Option<NonZeroUsize>, level: Level) -> Result<Self> {
        Ok(Self {
            pool: thread_pool(threads)?,
            level,
            #[cfg(test)]
            is_skewed: false,
        })
    }
}

/// Answers a prox query with the instruction set `level`. See [`lone_prox::solve_prox`].
#[inline] // So that it is compiled only into the benchmarks and the tests.
pub fn solve_prox(
    level: Level,
    query: &ProxQuery,
    passes: u32,
    repeats: u32,
) -> (Array1<f64>, usize) {
    with_simd!(level, simd => lone_prox::solve_prox(simd, query, passes, repeats))
}

impl Backend for CpuEngine {
    fn describe(&self, _features: usize) -> EngineInfo {
        let instructions = format!("{:?}", self.level).to_uppercase();
        let instructions = instructions.split('(').next().unwrap_or_default();
        let device = format!("{instructions} × {}", threads_of(&self.pool));
        EngineInfo { engine: EngineKind::Cpu, device, software: false, lanes: 1 }
    }

    fn batch_limit(&self, features: usize, structure: Structure, observers: Observers) -> usize {
        let numbers = features * observers.stored_vectors(structure);
        let per_thread = (WEIGHTS_PER_THREAD / numbers.next_power_of_two()).clamp(256, 4096);
        per_thread * self.pool.current_num_threads()
    }

    /// A batch's results are folded on one thread, so many cores need more than two under way.
    fn batches_in_flight(&self) -> usize {
        (self.pool.current_num_threads() / THREADS_PER_BATCH).clamp(2, MOST_IN_FLIGHT)
    }

    fn start<'a>(&'a self, batch: &'a Batch) -> Result<Box<dyn Race + 'a>> {
        let (Self { pool, level, .. }, code) = (self, Bytecode::of(batch));
        #[cfg(test)]
        let code = if self.is_skewed { code.map(Bytecode::skewed) } else { code };
        let setup = &BatchSetup { parameters: batch.coefficients(), code: code.map(Arc::new) };
        let lanes = with_simd!(*level, simd => lanes(simd));
        let members = GroupMembers::cover(batch, lanes, pool.current_num_threads()).into_par_iter();
        let start = |it| with_simd!(*level, simd => start_group(simd, batch, setup, it));
        Ok(Box::new(CpuRace { pool, batch, groups: pool.install(|| members.map(start).collect()) }))
    }

    fn rows(&self, batch: &Batch, seed: u32, rounds: Range<u32>) -> Result<Table> {
        Ok(batch.feed.rows(seed, rounds).rounded_to_f32())
    }
}

struct CpuRace<'a> {
    pool: &'a ThreadPool,
    batch: &'a Batch<'a>,
    groups: Vec<Box<dyn PackGroup>>,
}

fn lanes<S: Simd>(_: S) -> usize {
    S::f32s::LEN
}

fn start_group<S: Simd>(
    simd: S,
    batch: &Batch,
    setup: &BatchSetup,
    members: GroupMembers,
) -> Box<dyn PackGroup> {
    match batch.structure.is_gradient() {
        true => pack_group::start::<S, GradientPack<S>>(simd, batch, setup, members),
        false => pack_group::start::<S, PaPack<S>>(simd, batch, setup, members),
    }
}

impl Race for CpuRace<'_> {
    fn advance(&mut self, rounds: Range<u32>, progress: Progress) -> Result<()> {
        let groups = self.groups.par_iter_mut().with_max_len(1);
        self.pool.install(|| {
            groups.for_each(|group| group.advance(self.batch, rounds.clone(), progress))
        });
        Ok(())
    }

    fn tallies(&self) -> Result<Vec<Tally>> {
        Ok(self.read(&TallyField::all(self.batch))?.to_rows(self.batch.learners()))
    }

    fn read(&self, fields: &[TallyField]) -> Result<Tallies> {
        let mut columns: Vec<_> = fields.iter().map(|_| vec![0.0; self.batch.learners()]).collect();
        self.groups.iter().for_each(|group| group.read(self.batch, fields, &mut columns));
        Ok(Tallies::new(fields, columns))
    }

    fn vectors(&self, vector: Vector) -> Result<Array2<f64>> {
        let mut weights = Array2::zeros((self.batch.learners(), self.batch.length(vector)));
        self.groups.iter().for_each(|group| group.read_vectors(self.batch, vector, &mut weights));
        Ok(weights)
    }

    /// Saves learner by learner, as the packs depend on the number of threads.
    fn save(&mut self) -> Result<Vec<u8>> {
        let mut states = vec![Vec::new(); self.batch.learners()];
        for group in &mut self.groups {
            group.visit_state(self.batch, &mut |learner, number| {
                states[learner].extend(number.to_le_bytes())
            });
        }
        Ok(states.concat())
    }

    fn restore(&mut self, _rounds: u32, state: &[u8]) -> Result<()> {
        if state.len() != self.save()?.len() {
            return Err(state_mismatch());
        }
        let (words, _) = state.as_chunks();
        let mut states: Vec<_> =
            words.chunks(words.len() / self.batch.learners()).map(<[_]>::iter).collect();
        for group in &mut self.groups {
            group.visit_state(self.batch, &mut |learner, number| {
                *number =
                    f32::from_le_bytes(*states[learner].next().expect("the lengths are equal"));
            });
        }
        Ok(())
    }
}
