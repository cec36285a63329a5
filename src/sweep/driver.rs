//! Feeding batches to an engine, and handing their outcomes on in order.

use std::ops::Range;
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use super::appraisal::Appraiser;
use super::plan::{Limits, Portion, portions};
use super::{Outcome, Sweep};
use crate::engine::{Backend, Progress};
use crate::error::Result;
use crate::learner::Structure;

/// Learners × stops, so that a portion's figures take at most 40 MiB.
const READINGS_PER_PORTION: usize = 1 << 18;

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

pub struct Driver<'a> {
    pub sweep: &'a Sweep,
    pub backend: &'a dyn Backend,
    /// Without one, the jobs that would run there are left out.
    pub host: Option<&'a dyn Backend>,
    /// Without one, so are the figures that need more than a tally.
    pub appraiser: Option<&'a Appraiser<'a>>,
    pub progress: Progress<'a>,
}

impl Driver<'_> {
    /// Hands the outcomes to `receive` in the sweep's order, some at a time, and with what `digest`
    /// made of them. Digests are made in parallel, so they are the place for slow work.
    pub fn run<T: Send>(
        &self,
        digest: impl Fn(&[Outcome]) -> T + Sync,
        mut receive: impl FnMut(Vec<Outcome>, T) -> Result<()>,
    ) -> Result<Timing> {
        // Whatever ran before is not this run's.
        self.backend.take_kernel_time();
        let (started, mut output) = (Instant::now(), Duration::ZERO);
        let (in_flight, digest) = (self.backend.batches_in_flight(), &digest);

        thread::scope(|scope| -> Result<()> {
            // Workers take the portions in turn, so asking them in turn restores the order.
            let spawn = |worker| {
                let (sender, finished) = mpsc::sync_channel(0);
                scope.spawn(move || {
                    let mut own = self.portions().skip(worker).step_by(in_flight);
                    // Sending fails once the run has ended with an error.
                    own.try_for_each(|(backend, portion)| {
                        let outcomes = self.race(backend, &portion);
                        sender.send(outcomes.map(|outcomes| (digest(&outcomes), outcomes))).ok()
                    });
                });
                finished
            };
            let workers: Vec<_> = (0..in_flight).map(spawn).collect();
            for portion in workers.iter().cycle().map_while(|finished| finished.recv().ok()) {
                let (handed_over, (digested, outcomes)) = (Instant::now(), portion?);
                receive(outcomes, digested)?;
                output += handed_over.elapsed();
            }
            Ok(())
        })?;
        Ok(Timing { wall: started.elapsed(), output, kernel: self.backend.take_kernel_time() })
    }

    fn runner(&self, structure: Structure) -> Option<&dyn Backend> {
        if structure.algorithm.is_host_job() { self.host } else { Some(self.backend) }
    }

    fn portions(&self) -> impl Iterator<Item = (&dyn Backend, Portion)> {
        let sweep = self.sweep;
        let limits = |structure: Structure| Limits {
            batch: (self.runner(structure).unwrap_or(self.backend)).batch_limit(
                sweep.source.features() + usize::from(structure.has_intercept),
                structure,
                sweep.observers(structure),
            ),
            portion: READINGS_PER_PORTION / sweep.stops.all.len(),
        };
        let all = portions(&sweep.spec, limits);
        all.filter_map(|portion| Some((self.runner(portion.structure)?, portion)))
    }

    fn race(&self, backend: &dyn Backend, portion: &Portion) -> Result<Vec<Outcome>> {
        let race = |streams: Range<u32>| self.race_batch(backend, portion, streams);
        let mut batches = portion.batches().map(race).collect::<Result<Vec<_>>>()?;
        if batches.len() == 1 {
            return Ok(batches.remove(0));
        }
        let mut outcomes: Vec<Outcome> = batches.into_iter().flatten().collect();
        // Stable, so each setting's seeds stay in order.
        outcomes.sort_by_cached_key(|outcome| outcome.setting);
        Ok(outcomes)
    }

    fn race_batch(
        &self,
        backend: &dyn Backend,
        portion: &Portion,
        streams: Range<u32>,
    ) -> Result<Vec<Outcome>> {
        let batch = self.sweep.batch(portion.settings.clone(), streams);
        let mut race = backend.start(&batch)?;
        let stops = &self.sweep.stops.all;
        let appraisal = self.appraiser.map(|appraiser| appraiser.begin(&batch));
        let (mut outcomes, mut played) = (Vec::new(), 0);
        for (stop, &rounds) in stops.iter().enumerate() {
            race.advance(played..rounds, self.progress)?;
            let tallies = race.tallies()?;
            if stop == 0 {
                outcomes = Outcome::of_batch(&batch, portion.settings.clone(), &tallies, rounds);
                outcomes
                    .iter_mut()
                    .for_each(|outcome| outcome.history.reserve_exact(stops.len() - 1));
            } else {
                outcomes
                    .iter_mut()
                    .zip(&tallies)
                    .for_each(|(outcome, tally)| outcome.extend(&batch, tally, rounds));
            }
            if let Some(appraisal) = &appraisal {
                appraisal.add_figures(stop, &*race, &tallies, &mut outcomes)?;
            }
            played = rounds;
        }
        Ok(outcomes)
    }
}
