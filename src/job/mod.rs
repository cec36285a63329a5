//! This module runs a sweep into a folder or into memory. A run in a folder can also be resumed, or
//! cut into shards that are then merged. `cli`, `commands` and the calls in `results` use it.

mod checkpoint;
mod collector;
mod engine_choice;
mod footprint;
mod identity;
mod merge;
mod options;
mod results;
mod stages;
mod writer;

use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use self::checkpoint::{Checkpoint, CheckpointState};
use self::collector::{BlockCollector, BlockReducer};
use self::footprint::{DiskFootprint, check_memory};
use self::identity::{RunIdentity, spec_difference};
pub use self::merge::merge;
pub use self::options::RunOptions;
pub use self::results::RunResults;
use self::writer::RunWriter;
pub use self::writer::{FinishedRun, Provenance};
use crate::analysis::Watchlist;
use crate::engine::{Engine, EngineKind, Progress, thread_pool};
use crate::error::{Error, Result};
use crate::metrics::ResultBlock;
use crate::report::{
    self, Destination, FolderClaim, OutputFile, RunFolder, SPEC_FILE, StoredRun, TableBuilder,
    warnings, write_durably,
};
use crate::sweep::{DriveOptions, Monitor, Shard, SnapshotStore, Sweep};
use crate::verify::{self, Verification};

/// One run of a sweep.
pub struct Job<'a> {
    pub sweep: &'a Sweep,
    /// When the reading of the spec began, from which the set-up time is measured.
    pub started: Instant,
    /// The folder for the files and the checkpoint. Without one, the run touches no file.
    pub out: Option<&'a Path>,
    /// Whether the finished run is to hold all its tables.
    pub returns_tables: bool,
    pub options: &'a RunOptions,
    pub progress: Progress<'a>,
    /// A callback for warnings that should not wait for the end of a long run.
    pub warn: &'a dyn Fn(&[String]),
    pub stop: &'a AtomicBool,
}

/// Gives `act` the job of a `shard` of the sweep, which the `monitor` follows.
pub fn with_job<T>(
    sweep: &Sweep,
    started: Instant,
    out: Option<&Path>,
    options: &RunOptions,
    shard: Shard,
    monitor: &dyn Monitor,
    act: impl FnOnce(Job) -> Result<T>,
) -> Result<T> {
    monitor.begin(match &sweep.spec.halving {
        Some(halving) => sweep.halved_steps(halving),
        None => shard.learners(&sweep.spec) * u64::from(sweep.rounds),
    });
    act(Job {
        sweep,
        started,
        out,
        returns_tables: false,
        options,
        progress: &|steps| monitor.advance(steps),
        warn: &|warnings| monitor.warn(warnings),
        stop: monitor.stop_flag(),
    })
}

/// Whether a run that ended early has left something to resume.
pub fn can_resume(out: &Path) -> bool {
    Checkpoint::is_in(out)
}

impl Job<'_> {
    /// Whether the run to be resumed has finished already.
    pub fn is_finished(&self) -> Result<bool> {
        let Some(out) = self.out.filter(|_| self.options.resume) else { return Ok(false) };
        if can_resume(out) || !out.join(OutputFile::Manifest.to_string()).exists() {
            return Ok(false);
        }
        let stored = StoredRun::open(out, &[])?;
        let of_spec = spec_difference(&stored.spec, &self.sweep.spec)
            .map(|key| format!("another spec, which differs in {key}"));
        let of_data =
            (stored.manifest.data.sha256 != self.sweep.source.hash()).then(|| "other data".into());
        match of_spec.or(of_data) {
            Some(cause) if !self.options.force => Err(cannot_resume(out, &cause)),
            difference => Ok(difference.is_none()),
        }
    }

    /// Runs the sweep and writes its output. The result has summaries of the `watchlist`'s settings.
    pub fn run(&self, watchlist: Watchlist) -> Result<FinishedRun> {
        let claim = self.out.map(|out| self.claim(out)).transpose()?.unwrap_or_default();
        let engine = self.engine()?;
        let mut checkpoint = self.checkpoint(&engine, Shard::WHOLE)?;
        let finished = match &self.sweep.spec.halving {
            Some(halving) => {
                self.write_halved_run(halving, &engine, checkpoint.as_mut(), claim, watchlist)
            }
            None => self.write_run(&engine, checkpoint.as_mut(), claim, watchlist, Duration::ZERO),
        };
        match checkpoint {
            Some(checkpoint) if finished.is_ok() => checkpoint.remove()?,
            checkpoint => checkpoint.into_iter().for_each(put_aside),
        }
        if let Some(out) = self.out.filter(|_| self.options.spec_file && finished.is_ok()) {
            self.write_spec(out)?;
        }
        finished
    }

    /// Claims the run's files in `out`, or refuses a folder in which it would destroy something.
    fn claim(&self, out: &Path) -> Result<FolderClaim> {
        let RunOptions { force, resume, report, spec_file, .. } = *self.options;
        let claim =
            FolderClaim::new(out, &self.sweep.spec, report, force || (resume && can_resume(out)));
        if spec_file {
            claim.clone().with_spec_file().check()?
        } else {
            claim.check()?
        };
        Ok(claim)
    }

    /// Runs one shard, whose checkpoint is its result.
    pub fn run_shard(&self, shard: Shard) -> Result<Provenance> {
        if self.sweep.spec.halving.is_some() {
            return Err(Error::Input(
                "[halving] ranks all settings between its stages, and so cannot run with --shard"
                    .into(),
            ));
        }
        let engine = self.engine()?;
        let mut checkpoint = self.checkpoint(&engine, shard)?.expect("a shard keeps a checkpoint");
        // Without `keep`, all the reducing is left to the merge.
        let reducer = self.sweep.spec.keep().map(|_| self.reducer(&engine, Watchlist::default()));
        let mut collector = reducer.as_ref().map(|reducer| BlockCollector::new(reducer, None));
        let raced = self.forewarn(&engine, None, Some(&checkpoint)).and_then(|warnings| {
            self.run_remaining(&engine, Some(&mut checkpoint), collector.as_mut(), warnings)
        });
        let committed = raced.and_then(|provenance| checkpoint.commit().map(|()| provenance));
        committed.inspect_err(|_| put_aside(checkpoint))
    }

    /// Opens the engine. The choice of `auto` can depend on a speed trial, so a resumed run takes
    /// the checkpoint's engine.
    fn engine(&self) -> Result<Engine> {
        let mut options = self.options.engine.clone();
        if self.options.resume && options.kind_asked_for()? == EngineKind::Auto {
            options.kind = self.out.and_then(Checkpoint::engine_in).unwrap_or_default();
        }
        self.sweep.engine(options)
    }

    fn reducer(&self, engine: &Engine, more: Watchlist) -> BlockReducer<'_> {
        let spec = &self.sweep.spec;
        // Under `keep`, a later report could not find these settings' rows.
        let is_reported = self.options.report || spec.keep().is_some();
        let mut watchlist =
            if is_reported { report::watchlist(spec) } else { Watchlist::default() };
        watchlist.settings.extend(more.settings);
        watchlist.subjects.extend(more.subjects);
        BlockReducer::new(
            self.sweep,
            engine.backend.describe(1).engine,
            watchlist,
            self.out.is_some(),
        )
    }

    /// Gives the warnings about the engine and the run's size, and refuses a run that cannot fit.
    fn forewarn(
        &self,
        engine: &Engine,
        columns: Option<&TableBuilder>,
        checkpoint: Option<&Checkpoint>,
    ) -> Result<Vec<String>> {
        let left =
            |state: &CheckpointState| state.shard.learners(&self.sweep.spec) - state.learners;
        let journaled = checkpoint.map_or(0, |checkpoint| left(&checkpoint.saved.state));
        let mut warnings = engine.warnings().to_vec();
        let footprint = DiskFootprint::new(self.sweep, columns, journaled)?;
        if let Some(out) = self.out {
            warnings.extend(footprint.check(out)?);
        }
        columns.filter(|_| self.returns_tables).map_or(Ok(()), check_memory)?;
        (self.warn)(&warnings);
        Ok(warnings)
    }

    /// Writes the spec beside the results, with its defaults filled in.
    fn write_spec(&self, out: &Path) -> Result<()> {
        write_durably(&out.join(SPEC_FILE), self.sweep.spec.resolved_text().as_bytes())
    }

    fn checkpoint(&self, engine: &Engine, shard: Shard) -> Result<Option<Checkpoint>> {
        let Self { sweep, out: Some(out), options, .. } = *self else { return Ok(None) };
        let identity = RunIdentity::new(sweep, engine.backend.describe(sweep.source.features()));
        if can_resume(out) && (options.resume || !options.force) {
            match self.resume(out, &identity, shard) {
                Ok(checkpoint) if options.resume => return Ok(Some(checkpoint)),
                _ if options.force => {}
                Ok(_) => {
                    return Err(Error::Input(format!(
                        "{} has a checkpoint; go on with --resume, or start again with --force",
                        out.display()
                    )));
                }
                Err(error) => return Err(error),
            }
        }
        let checkpoint = match options.checkpoint_every {
            None if !can_resume(out) => return Ok(None),
            _ => Checkpoint::create(
                out,
                CheckpointState::new(
                    identity,
                    shard,
                    sweep.spec.metrics(),
                    sweep.batch_limits(engine)?,
                ),
            )?,
        };
        Ok(Some(checkpoint))
    }

    /// Opens the folder's checkpoint, if it is this run's and no other process is using it.
    fn resume(&self, out: &Path, identity: &RunIdentity, shard: Shard) -> Result<Checkpoint> {
        let checkpoint = Checkpoint::resume(out)?;
        let CheckpointState { identity: stored, shard: own, .. } = &checkpoint.saved.state;
        let of_shard = (*own != shard).then(|| format!("shard {own}, and not {shard}"));
        match identity.difference(stored)?.or(of_shard) {
            Some(cause) => Err(cannot_resume(out, &cause)),
            None => checkpoint.saved.check_size(self.sweep).map(|()| checkpoint),
        }
    }

    /// Runs the sweep, after stages of halving that took the time `earlier`.
    fn write_run(
        &self,
        engine: &Engine,
        checkpoint: Option<&mut Checkpoint>,
        claim: FolderClaim,
        watchlist: Watchlist,
        earlier: Duration,
    ) -> Result<FinishedRun> {
        let (reducer, pool) = (self.reducer(engine, watchlist), thread_pool(engine.threads)?);
        let warnings = self.forewarn(engine, Some(&reducer.columns), checkpoint.as_deref())?;
        let destination = Destination::new(RunFolder::open(claim)?, self.returns_tables);
        let mut writer = RunWriter::new(&reducer, destination, &pool, self.stop)?;
        if let Some(Checkpoint { saved, .. }) = checkpoint.as_deref()
            && self.sweep.spec.keep().is_none()
        {
            writer.replay(&mut saved.journal(), 0..saved.state.learners)?;
        }
        let mut provenance =
            self.run_remaining(engine, checkpoint, Some(&mut writer.collector), warnings)?;
        provenance.timing.wall += earlier;
        writer.finish(engine, provenance, self.options)
    }

    /// Drivers differ, so each run first shows that this engine computes its learners correctly.
    /// Returns `None` if there was nothing to compare.
    fn check_engine(&self, engine: &Engine) -> Result<Option<Verification>> {
        if !self.options.check || engine.backend.describe(1).engine == EngineKind::Reference {
            return Ok(None);
        }
        let check = warnings::require_match(verify::briefly(self.sweep, &*engine.backend)?)?;
        Ok(Some(check).filter(|check| check.learners > 0))
    }

    /// Runs the learners that the checkpoint lacks, and adds them to it and to the collector.
    fn run_remaining(
        &self,
        engine: &Engine,
        mut checkpoint: Option<&mut Checkpoint>,
        mut collector: Option<&mut BlockCollector>,
        mut warnings: Vec<String>,
    ) -> Result<Provenance> {
        let Self { sweep, options, progress, stop, .. } = *self;
        let description = engine.backend.describe(sweep.source.features());
        let check = self.check_engine(engine)?;
        let doubts = check.as_ref().map(Verification::warnings).unwrap_or_default();
        (self.warn)(&doubts);
        warnings.extend(doubts);

        let interval = options.checkpoint_every.unwrap_or(Duration::MAX);
        let snapshots = checkpoint.as_ref().map(|checkpoint| checkpoint.snapshots(interval));
        let store = snapshots.as_ref().map(|it| it as &dyn SnapshotStore);
        let state = checkpoint.as_ref().map(|checkpoint| &checkpoint.saved.state);
        let (shard, done, earlier) = state
            .map_or((Shard::WHOLE, 0, 0.0), |state| (state.shard, state.learners, state.seconds));
        progress(done * u64::from(sweep.rounds));

        // A checkpoint holds every learner's record or, under `keep`, the collector's digest.
        let keeps = sweep.spec.keep().is_some();
        let records = state.filter(|_| !keeps).map(|state| state.codec(sweep));
        let store_digest = |checkpoint: &mut Checkpoint, collector: Option<&BlockCollector>| {
            collector
                .filter(|_| keeps)
                .map_or(Ok(()), |it| checkpoint.store(&it.digest, it.learners))
        };
        if let Some((checkpoint, collector)) = checkpoint.as_ref().zip(collector.as_mut())
            && keeps
        {
            collector.merge(checkpoint.saved.digest()?, done);
        }

        let (reducer, setup) = (collector.as_ref().map(|it| it.reducer), self.started.elapsed());
        let fold = |block: ResultBlock| {
            let encoded =
                records.as_ref().map(|records| (records.encode(&block), block.learners()));
            (encoded, reducer.map(|reducer| reducer.reduce(block)))
        };
        let drive = DriveOptions { shard, done, progress, stop, store };
        let timing = sweep.drive(engine, drive, fold, |(encoded, reduced)| {
            if let Some((collector, reduced)) = collector.as_mut().zip(reduced) {
                collector.add(reduced)?;
            }
            let Some(checkpoint) = checkpoint.as_deref_mut() else { return Ok(()) };
            encoded.map_or(Ok(()), |(bytes, learners)| checkpoint.append(&bytes, learners))?;
            if checkpoint.age() >= interval {
                store_digest(checkpoint, collector.as_deref())?;
                checkpoint.commit()?;
            }
            Ok(())
        });
        let stored = checkpoint.map_or(Ok(()), |it| store_digest(it, collector.as_deref()));
        let mut timing = timing.and_then(|timing| stored.map(|()| timing))?;
        timing.wall += Duration::from_secs_f64(earlier);
        Ok(Provenance { description, check, setup, timing, warnings })
    }
}

fn cannot_resume(out: &Path, cause: &str) -> Error {
    let out = out.display();
    Error::Input(format!("cannot resume {out}, as it is a run of {cause}; --force starts again"))
}

/// Saves a failed run's work, or removes its checkpoint if there is none. If even that fails, the
/// last commit stands, and the run's own error is the one to report.
fn put_aside(mut checkpoint: Checkpoint) {
    let _ = if checkpoint.has_work() { checkpoint.commit() } else { checkpoint.remove() };
}
