//! Feeding batches to an engine, and handing their outcomes on in order.

use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use super::plan::{Portion, portions};
use super::{Outcome, Sweep};
use crate::engine::{Backend, Progress};
use crate::error::Result;

/// While one batch is set up or read back, the other keeps the engine busy.
const BATCHES_IN_FLIGHT: usize = 2;
/// Learners × stops, so that a batch's curves take at most 64 MiB.
const READINGS_PER_BATCH: usize = 1 << 19;

/// Where a run's time went.
#[derive(Clone, Copy, Debug)]
pub struct Timing {
    /// From the start of the first batch to the hand-over of the last outcome.
    pub wall: Duration,
    /// In the receiver of outcomes. This overlaps the engine's work.
    pub output: Duration,
    /// In kernels, by the GPU's own clock.
    pub kernel: Option<Duration>,
}

pub fn run(
    sweep: &Sweep,
    backend: &dyn Backend,
    progress: Progress,
    mut receive: impl FnMut(Outcome) -> Result<()>,
) -> Result<Timing> {
    let limit = |structure| {
        let of_engine = backend.batch_limit(sweep.source.features(), sweep.observers(structure));
        of_engine.min(READINGS_PER_BATCH / sweep.stops.all.len())
    };
    // Whatever ran before is not this run's.
    backend.take_kernel_time();
    let started = Instant::now();
    let mut output = Duration::ZERO;

    thread::scope(|scope| -> Result<()> {
        // Workers take the portions in turn, so asking them in turn restores the order.
        let workers: [_; BATCHES_IN_FLIGHT] = std::array::from_fn(|worker| {
            let (sender, finished) = mpsc::sync_channel(1);
            scope.spawn(move || {
                let mut own = portions(&sweep.spec, limit).skip(worker).step_by(BATCHES_IN_FLIGHT);
                // Sending fails once the run has ended with an error.
                own.try_for_each(|portion| {
                    sender.send(race(sweep, backend, &portion, progress)).ok()
                });
            });
            finished
        });
        for outcomes in workers.iter().cycle().map_while(|finished| finished.recv().ok()) {
            let handed_over = Instant::now();
            outcomes?.into_iter().try_for_each(&mut receive)?;
            output += handed_over.elapsed();
        }
        Ok(())
    })?;
    Ok(Timing { wall: started.elapsed(), output, kernel: backend.take_kernel_time() })
}

fn race(
    sweep: &Sweep,
    backend: &dyn Backend,
    portion: &Portion,
    progress: Progress,
) -> Result<Vec<Outcome>> {
    let batch = sweep.batch(portion.structure, portion.settings.clone(), portion.streams.clone());
    let mut race = backend.start(&batch)?;
    let stops = &sweep.stops.all;
    race.advance(0..stops[0], progress)?;
    let mut outcomes =
        Outcome::of_batch(&batch, portion.settings.clone(), &race.tallies()?, stops[0]);
    outcomes.iter_mut().for_each(|outcome| outcome.history.reserve_exact(stops.len() - 1));
    for &[last, next] in stops.array_windows() {
        race.advance(last..next, progress)?;
        for (outcome, tally) in outcomes.iter_mut().zip(race.tallies()?) {
            outcome.extend(&batch, &tally, next);
        }
    }
    Ok(outcomes)
}
