//! The engines advance batches of learners over rounds, for `sweep` and `verify`. They touch no
//! file and print nothing.
//!
//! `cpu` and `gpu`, the fast engines, run the same float32 algorithms, and the files of `cpu` are
//! named like the shaders. `reference` reaches the same answers in float64 by other algorithms, so
//! that it can check them. `host` runs the few learners that no other engine implements.

mod batch;
mod coefficients;
pub mod cpu;
pub mod gpu;
pub mod host;
mod kind;
pub mod lone_prox;
pub mod numerics;
mod open;
pub mod reference;
mod tallies;
mod tally;

use std::num::NonZeroUsize;
use std::ops::Range;
use std::time::Duration;

use ndarray::Array2;

pub use self::batch::{Batch, Book, Observers, TradingTerms};
pub use self::coefficients::Float32Parameters;
pub use self::kind::{EngineInfo, EngineKind, EngineOptions};
pub use self::open::Engine;
pub use self::tallies::{Tallies, TallyField};
pub use self::tally::{BacktestSums, Tally, ThresholdRegret, WeightRegretSums};
use crate::data::Table;
use crate::error::{Error, Result};
use crate::learner::{Structure, Vector};
use crate::limits;

/// A callback that is given each count of completed learner-steps, from any thread.
pub type Progress<'a> = &'a (dyn Fn(u64) + Sync);

/// A callback polled by work that cannot be saved halfway. Once it returns true it always does, and
/// the work soon ends with [`Error::Interrupted`].
pub type ShouldStop<'a> = &'a (dyn Fn() -> bool + Sync);

/// The interface that each engine implements.
///
/// A learner's numbers must not depend, by a single bit, on its neighbours in the batch or on
/// how its rounds are cut into calls.
pub trait Backend: Send + Sync {
    fn describe(&self, features: usize) -> EngineInfo;

    /// The most learners to put in one batch.
    fn batch_limit(&self, features: usize, structure: Structure, observers: Observers) -> usize;

    /// The number of batches to run at once. While one is set up or read back, another keeps the
    /// engine busy.
    fn batches_in_flight(&self) -> usize {
        2
    }

    /// Starts a race of `batch`, at round 0.
    fn start<'a>(&'a self, batch: &'a Batch) -> Result<Box<dyn Race + 'a>>;

    /// Rounds of a stream, exactly as the batch's learners see them on this engine.
    fn rows(&self, batch: &Batch, seed: u32, rounds: Range<u32>) -> Result<Table>;

    /// The time that the device spent in kernels since the last call, if it keeps a clock.
    fn take_kernel_time(&self) -> Option<Duration> {
        None
    }
}

/// A batch under way. Learners are in the order of [`Batch::position`].
pub trait Race {
    /// Plays `rounds`, which start where the last call ended. A device may still be busy with the
    /// last of them on return; whatever reads the race waits for it.
    fn advance(&mut self, rounds: Range<u32>, progress: Progress) -> Result<()>;

    /// Every learner's whole tally, for checks and replays.
    fn tallies(&self) -> Result<Vec<Tally>>;

    /// Reads some fields of the tallies, as columns. The fast engines fetch only those fields.
    fn read(&self, fields: &[TallyField]) -> Result<Tallies> {
        Ok(Tallies::from_rows(fields, &self.tallies()?))
    }

    /// One of [`Structure::vectors`] or the book, with a row for each learner.
    fn vectors(&self, vector: Vector) -> Result<Array2<f64>>;

    /// Serialises the learners' whole state, in the layout that [`state_layout`] identifies.
    fn save(&mut self) -> Result<Vec<u8>>;

    /// Loads into a new race the state that a race of the same batch saved after `rounds` rounds.
    fn restore(&mut self, rounds: u32, state: &[u8]) -> Result<()>;
}

/// The version number of a saved state's layout: 1 without carries, and 3 with them. Any change
/// needs a new number, as state of another layout is not restored.
pub fn state_layout(observers: Observers) -> u32 {
    if observers.is_compensated { 3 } else { 1 }
}

/// The error for a saved state that does not match its batch.
fn state_mismatch() -> Error {
    Error::Input("the checkpoint is damaged: a saved state does not fit its learners".into())
}

fn encode(state: &impl serde::Serialize) -> Vec<u8> {
    postcard::to_stdvec(state).expect("a state is numbers, and lists of them")
}

/// Cuts a range into consecutive pieces of at most `length`.
pub fn windows(rounds: Range<u32>, length: u32) -> impl Iterator<Item = Range<u32>> {
    let end = rounds.end;
    rounds.step_by(length as usize).map(move |start| start..end.min(start + length))
}

/// The size of a pool in words, for an engine's description.
fn threads_of(pool: &rayon::ThreadPool) -> String {
    match pool.current_num_threads() {
        1 => "1 thread".into(),
        threads => format!("{threads} threads"),
    }
}

pub fn thread_pool(threads: Option<NonZeroUsize>) -> Result<rayon::ThreadPool> {
    let threads = threads.map_or(0, NonZeroUsize::get);
    if threads > limits::THREADS {
        return Err(Error::Input(format!(
            "{threads} threads are past the limit of {}",
            limits::THREADS
        )));
    }
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
    pool.map_err(|cause| Error::Device(format!("cannot start the engine's threads: {cause}")))
}

#[cfg(test)]
mod tests;
