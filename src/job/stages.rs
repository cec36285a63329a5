//! This module runs the stages of halving for `Job`. Each has a checkpoint of its own within the
//! run's, so a resumed run reads the stages that were done and goes on in the one that was not.

use std::time::{Duration, Instant};

use super::checkpoint::Checkpoint;
use super::{FinishedRun, Job};
use crate::analysis::Watchlist;
use crate::engine::Engine;
use crate::error::Result;
use crate::learner::Metric;
use crate::metrics::ResultBlock;
use crate::report::FolderClaim;
use crate::spec::HalvingSpec;
use crate::sweep::{DriveOptions, SeedMeans, Sweep};

impl Job<'_> {
    /// Runs all stages but the last, and then the finalists as a sweep of their own.
    pub(super) fn write_halved_run(
        &self,
        halving: &HalvingSpec,
        engine: &Engine,
        checkpoint: Option<&mut Checkpoint>,
        claim: FolderClaim,
        mut watchlist: Watchlist,
    ) -> Result<FinishedRun> {
        // The finalists are checked too, but a faulty engine would have chosen them by then.
        self.check_engine(engine)?;
        let began = Instant::now();
        let (metric, mut time) = (halving.goal.metric, Duration::ZERO);
        let options =
            DriveOptions { progress: self.progress, stop: self.stop, ..DriveOptions::default() };
        let finalists = self.sweep.halve(halving, |number, trial| {
            let started = Instant::now();
            let means = match &checkpoint {
                Some(checkpoint) => {
                    let mut own = checkpoint.of_stage(number, metric)?;
                    time += Duration::from_secs_f64(own.saved.state.seconds);
                    let means = self.resume_stage(trial, metric, engine, options, &mut own);
                    own.commit().and(means)
                }
                None => trial.means(engine, metric, options),
            };
            time += started.elapsed();
            means
        })?;
        for &(setting, _) in finalists.earlier_stages.last().iter().flat_map(|it| &it.sample) {
            watchlist.settings.entry(setting).or_default();
        }
        // The stages are no part of the set-up.
        let job = Job { sweep: &finalists, started: self.started + began.elapsed(), ..*self };
        job.write_run(engine, checkpoint, claim, watchlist, time)
    }

    /// The trial's means, from the learners that the `checkpoint` has and from running the rest.
    fn resume_stage(
        &self,
        trial: &Sweep,
        metric: Metric,
        engine: &Engine,
        options: DriveOptions,
        checkpoint: &mut Checkpoint,
    ) -> Result<Vec<f64>> {
        checkpoint.saved.check_size(trial)?;
        let (records, done) =
            (checkpoint.saved.state.codec(trial), checkpoint.saved.state.learners);
        let (mut means, mut journal) = (SeedMeans::new(trial, metric), checkpoint.saved.journal());
        for stored in journal.tiles(&records, 0..done) {
            let (tile, bytes) = stored?;
            means.add(&records.decode(&bytes, &tile, 1));
        }
        (self.progress)(done * u64::from(trial.rounds));

        let interval = self.options.checkpoint_every.unwrap_or(Duration::MAX);
        let snapshots = checkpoint.snapshots(interval);
        let options = DriveOptions { done, store: Some(&snapshots), ..options };
        let encode = |block: ResultBlock| (records.encode(&block), block);
        trial.drive(engine, options, encode, |(bytes, block)| {
            means.add(&block);
            checkpoint.append(&bytes, block.learners())?;
            if checkpoint.age() >= interval { checkpoint.commit() } else { Ok(()) }
        })?;
        Ok(means.means)
    }
}
