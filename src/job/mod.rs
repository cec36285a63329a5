//! A sweep run into a folder: whole, resumed, or as shards that are then merged.

mod checkpoint;
mod identity;
mod merge;
mod options;
mod recorder;
mod snapshots;

use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use self::checkpoint::{Checkpoint, State};
use self::identity::{Identity, spec_difference};
pub use self::merge::merge;
pub use self::options::RunOptions;
use self::recorder::Recorder;
pub use self::recorder::{Finished, Provenance};
use crate::analysis::Summary;
use crate::engine::{Engine, EngineKind, Progress};
use crate::error::{Error, Result};
use crate::report::{
    Columns, Folder, Output, SPEC_FILE, StoredRun, publish, terminal, write_durably,
};
use crate::spec::to_toml;
use crate::sweep::{Course, Keeper, Outcome, Shard, Sweep, verify};

pub struct Job<'a> {
    pub sweep: &'a Sweep,
    /// When the reading of its spec began.
    pub started: Instant,
    pub out: &'a Path,
    pub options: &'a RunOptions,
    pub progress: Progress<'a>,
    pub stop: &'a AtomicBool,
}

/// Whether a run that ended early has left something to resume.
pub fn can_resume(out: &Path) -> bool {
    Checkpoint::is_in(out)
}

impl Job<'_> {
    /// Whether the run to be resumed has finished already.
    pub fn is_finished(&self) -> Result<bool> {
        if !self.options.resume
            || can_resume(self.out)
            || !self.out.join(Output::Manifest.to_string()).exists()
        {
            return Ok(false);
        }
        let stored = StoredRun::open(self.out, &[])?;
        let of_spec = spec_difference(&stored.spec, &self.sweep.spec)
            .map(|key| format!("another spec, which differs in {key}"));
        let of_data =
            (stored.manifest.data.sha256 != self.sweep.source.hash()).then(|| "other data".into());
        of_spec.or(of_data).map_or(Ok(true), |cause| Err(self.cannot_resume(&cause)))
    }

    /// Writes all files, and shows each setting's summary to `observe`.
    pub fn run(&self, observe: &mut dyn FnMut(&Summary)) -> Result<Finished> {
        let may_replace = self.options.force || (self.options.resume && can_resume(self.out));
        Folder::check(self.out, may_replace)?;
        let engine = self.sweep.engine(self.options.engine.clone())?;
        let mut checkpoint = self.checkpoint(&engine, Shard::WHOLE)?;
        let finished = self.record(&engine, checkpoint.as_mut(), may_replace, observe);
        match checkpoint {
            Some(checkpoint) if finished.is_ok() => checkpoint.remove()?,
            checkpoint => checkpoint.into_iter().for_each(put_aside),
        }
        finished
    }

    /// Runs one shard, whose checkpoint is its result.
    pub fn run_shard(&self, shard: Shard) -> Result<Provenance> {
        let engine = self.sweep.engine(self.options.engine.clone())?;
        let mut checkpoint = self.checkpoint(&engine, shard)?.expect("a shard keeps a checkpoint");
        let raced = self.race(&engine, Some(&mut checkpoint), |_| (), |_, ()| Ok(()));
        let committed = raced.and_then(|provenance| checkpoint.commit().map(|()| provenance));
        committed.inspect_err(|_| put_aside(checkpoint))
    }

    /// Writes the spec beside the results, with its defaults filled in.
    pub fn write_spec(&self) -> Result<()> {
        let resolved = serde_json::from_value(self.sweep.spec.resolved());
        write_durably(
            &self.out.join(SPEC_FILE),
            to_toml(&resolved.expect("a resolved spec is TOML")).as_bytes(),
        )
    }

    fn checkpoint(&self, engine: &Engine, shard: Shard) -> Result<Option<Checkpoint>> {
        let Self { sweep, out, options, .. } = *self;
        let identity = Identity::new(sweep, engine.backend.describe(sweep.source.features()));
        if can_resume(out) && !options.force {
            // This also tells whether the run that made it is still going.
            let checkpoint = Checkpoint::resume(out)?;
            let State { identity: stored, shard: own, .. } = &checkpoint.state;
            if !options.resume {
                return Err(Error::Input(format!(
                    "{} has a checkpoint; go on with --resume, or start again with --force",
                    out.display()
                )));
            }
            let of_shard = (*own != shard).then(|| format!("shard {own}, and not {shard}"));
            if let Some(cause) = identity.difference(stored)?.or(of_shard) {
                return Err(self.cannot_resume(&cause));
            }
            return checkpoint.check_size(sweep).map(|()| Some(checkpoint));
        }
        let checkpoint = match options.checkpoint_every {
            None if !can_resume(out) => return Ok(None),
            _ => Checkpoint::create(
                out,
                State::new(identity, shard, sweep.spec.figures(), sweep.batch_limits(engine)?),
            )?,
        };
        Ok(Some(checkpoint))
    }

    fn cannot_resume(&self, cause: &str) -> Error {
        Error::Input(format!("cannot resume {}, as it is a run of {cause}", self.out.display()))
    }

    fn record(
        &self,
        engine: &Engine,
        checkpoint: Option<&mut Checkpoint>,
        may_replace: bool,
        observe: &mut dyn FnMut(&Summary),
    ) -> Result<Finished> {
        let columns = Columns::new(self.sweep, engine.backend.describe(1).engine);
        let mut recorder =
            Recorder::new(self.sweep, &columns, Folder::claim(self.out, may_replace)?, observe)?;
        if let Some(checkpoint) = &checkpoint {
            recorder.add_stored(
                checkpoint,
                &mut checkpoint.records()?,
                0..checkpoint.state.learners,
            )?;
        }
        let provenance = self.race(
            engine,
            checkpoint,
            |outcomes| columns.results(outcomes),
            |outcomes, rows| recorder.add(outcomes, &rows),
        )?;
        let mut finished = recorder.finish(Some(engine), provenance)?;
        if self.options.report {
            finished.warnings.extend(publish(&StoredRun::open(self.out, &[])?)?);
        }
        Ok(finished)
    }

    /// Runs the learners that the checkpoint lacks, as [`Sweep::drive`] does, and adds them to it.
    fn race<T: Send>(
        &self,
        engine: &Engine,
        mut checkpoint: Option<&mut Checkpoint>,
        digest: impl Fn(&[Outcome]) -> T + Sync,
        mut receive: impl FnMut(&[Outcome], T) -> Result<()>,
    ) -> Result<Provenance> {
        let Self { sweep, options, progress, stop, .. } = *self;
        let description = engine.backend.describe(sweep.source.features());
        // Drivers differ, so each run first shows that this one computes the learners correctly.
        let check = || terminal::require_match(verify::briefly(sweep, &*engine.backend)?);
        let wants_check = options.check && description.engine != EngineKind::Reference;
        let check = wants_check.then(check).transpose()?.filter(|check| check.learners > 0);

        let interval = options.checkpoint_every.unwrap_or(Duration::MAX);
        let snapshots = checkpoint.as_ref().map(|checkpoint| checkpoint.snapshots(interval));
        let state = checkpoint.as_ref().map(|checkpoint| &checkpoint.state);
        let records = state.map(|state| state.encoding(sweep));
        let (shard, done, earlier) = state
            .map_or((Shard::WHOLE, 0, 0.0), |state| (state.shard, state.learners, state.seconds));
        progress(done * u64::from(sweep.rounds));
        let course = Course {
            shard,
            done,
            progress,
            stop,
            keeper: snapshots.as_ref().map(|it| it as &dyn Keeper),
        };

        let setup = self.started.elapsed();
        let digest = |outcomes: &[Outcome]| {
            (records.as_ref().map(|it| it.encode(outcomes)), digest(outcomes))
        };
        let mut timing = sweep.drive(engine, course, digest, |outcomes, (bytes, digested)| {
            if let Some((checkpoint, bytes)) = checkpoint.as_mut().zip(bytes) {
                checkpoint.append(&bytes, outcomes.len(), interval)?;
            }
            receive(&outcomes, digested)
        })?;
        timing.wall += Duration::from_secs_f64(earlier);
        Ok(Provenance { description, check, setup, timing })
    }
}

/// Keeps what a failed run has done. If even that fails, the last commit stands, and the run's own
/// error is the one to report.
fn put_aside(mut checkpoint: Checkpoint) {
    let _ = if checkpoint.has_work() { checkpoint.commit() } else { checkpoint.remove() };
}
