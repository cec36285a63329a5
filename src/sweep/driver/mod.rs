//! Feeds a sweep's batches to an engine from several threads, and hands the results on in order.
//! `Sweep::drive` is the usual caller; `verify` and `job::engine_choice` make their own driver.

mod runner;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{OnceLock, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use self::runner::PortionRunner;
use super::plan::{Portion, SizeLimits, portions};
use super::slicer::SLICE;
use super::{Shard, Sweep};
use crate::engine::{Backend, Progress};
use crate::error::Result;
use crate::learner::Structure;
use crate::metrics::{ResultBlock, WeightEvaluator};

/// The most learners × stops in a block, which then takes 2 MiB for each metric.
const READINGS_PER_PORTION: usize = 1 << 18;

/// Where a run's time went.
#[derive(Clone, Copy, Debug)]
pub struct Timing {
    /// Time from the start of the first batch to the hand-over of the last block.
    pub wall: Duration,
    /// Time in the serial receiver of results. This overlaps the engine's work.
    pub output: Duration,
    /// Time in kernels, by the GPU's own clock.
    pub kernel: Option<Duration>,
}

/// Keeps snapshots of the portions under way. Each is known by the number of learners before it.
pub trait SnapshotStore: Sync {
    fn interval(&self) -> Duration;

    /// The batch limit of each run of settings. A snapshot is of use only if the sweep is cut as it
    /// was when the snapshot was saved.
    fn batch_limits(&self) -> &[usize];

    fn load(&self, offset: u64) -> Result<Option<Vec<u8>>>;

    fn save(&self, offset: u64, snapshot: &[u8]) -> Result<()>;
}

/// Which of a sweep's learners to run, and how to watch, stop and save the run.
#[derive(Clone, Copy)]
pub struct DriveOptions<'a> {
    pub shard: Shard,
    /// How many of the shard's learners are done already.
    pub done: u64,
    pub progress: Progress<'a>,
    /// Once this is set, the run soon ends with [`Error::Interrupted`](crate::Error::Interrupted).
    pub stop: &'a AtomicBool,
    pub store: Option<&'a dyn SnapshotStore>,
}

impl Default for DriveOptions<'_> {
    fn default() -> Self {
        static NEVER: AtomicBool = AtomicBool::new(false);
        Self { shard: Shard::WHOLE, done: 0, progress: &|_| {}, stop: &NEVER, store: None }
    }
}

/// A test that turns true a while after it first sees `stop`. Until then, work has the chance to
/// reach a point at which it can be saved.
pub fn overdue(stop: &AtomicBool) -> impl Fn() -> bool + Sync {
    let seen = OnceLock::new();
    move || stop.load(Ordering::Relaxed) && seen.get_or_init(Instant::now).elapsed() > 2 * SLICE
}

/// Races a sweep's portions on one engine.
pub struct Driver<'a> {
    pub sweep: &'a Sweep,
    backend: &'a dyn Backend,
    /// The engine for algorithms that run only on the host. Without it, they are left out.
    pub host: Option<&'a dyn Backend>,
    /// The evaluator of the metrics that need more than a tally. Without it, they are left out.
    pub evaluator: Option<&'a WeightEvaluator<'a>>,
    pub options: DriveOptions<'a>,
    is_over: AtomicBool,
}

impl<'a> Driver<'a> {
    pub fn new(sweep: &'a Sweep, backend: &'a dyn Backend, options: DriveOptions<'a>) -> Self {
        Self {
            sweep,
            backend,
            host: None,
            evaluator: None,
            options,
            is_over: AtomicBool::new(false),
        }
    }

    pub fn must_stop(&self) -> bool {
        self.options.stop.load(Ordering::Relaxed) || self.is_over.load(Ordering::Relaxed)
    }

    /// Runs the learners. Each block is folded on the thread that raced it, and the result goes to
    /// `receive` in the sweep's order. Only `receive` is serial, so slow work belongs in `fold`.
    pub fn run<T: Send>(
        &self,
        fold: impl Fn(ResultBlock) -> T + Sync,
        mut receive: impl FnMut(T) -> Result<()>,
    ) -> Result<Timing> {
        // Discard the kernel time of whatever ran before.
        self.backend.take_kernel_time();
        let (started, mut output) = (Instant::now(), Duration::ZERO);
        let (in_flight, fold) = (self.backend.batches_in_flight(), &fold);

        thread::scope(|scope| -> Result<()> {
            // Workers take the portions in turn, so asking them in turn restores the order.
            let spawn = |worker| {
                let (sender, finished) = mpsc::sync_channel(1);
                scope.spawn(move || {
                    let mut own = self.portions().skip(worker).step_by(in_flight);
                    // Sending fails once the run has ended with an error.
                    own.try_for_each(|(backend, portion)| {
                        sender
                            .send(PortionRunner::new(self, backend, &portion).run().map(fold))
                            .ok()
                    });
                });
                finished
            };
            let workers: Vec<_> = (0..in_flight).map(spawn).collect();
            let mut in_order = workers.iter().cycle().map_while(|finished| finished.recv().ok());
            let outcome = in_order.try_for_each(|folded| {
                let handed_over = Instant::now();
                receive(folded?)?;
                output += handed_over.elapsed();
                Ok(())
            });
            self.is_over.store(true, Ordering::Relaxed);
            outcome
        })?;
        Ok(Timing { wall: started.elapsed(), output, kernel: self.backend.take_kernel_time() })
    }

    fn backend_for(&self, structure: Structure) -> Option<&dyn Backend> {
        if self.sweep.spec.runs_on_host(structure) { self.host } else { Some(self.backend) }
    }

    /// The most learners in a batch, for each run of settings.
    pub fn batch_limits(&self) -> Vec<usize> {
        let limit = |(structure, _): (Structure, _)| {
            let features = self.sweep.source.features() + usize::from(structure.has_intercept);
            self.backend_for(structure).unwrap_or(self.backend).batch_limit(
                features,
                structure,
                self.sweep.observers(structure),
            )
        };
        self.sweep.spec.settings.runs().map(limit).collect()
    }

    fn portions(&self) -> impl Iterator<Item = (&dyn Backend, Portion)> {
        let Self { sweep, options: DriveOptions { shard, done, store, .. }, .. } = *self;
        let (own, kept) = (self.batch_limits(), store.map_or(&[][..], SnapshotStore::batch_limits));
        let limits = move |run: usize| SizeLimits {
            batch: kept.get(run).map_or(own[run], |&kept| kept.max(1)),
            portion: READINGS_PER_PORTION / sweep.stops.all.len(),
        };
        let left = portions(&sweep.spec, shard, done, limits);
        left.filter_map(|portion| Some((self.backend_for(portion.structure)?, portion)))
    }
}
