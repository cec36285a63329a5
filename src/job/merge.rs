//! This module joins finished shards into the files of a whole run, for `regretta merge`.

use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use itertools::Itertools;

use super::RunOptions;
use super::checkpoint::{Checkpoint, SavedCheckpoint};
use super::collector::BlockReducer;
use super::footprint::DiskFootprint;
use super::identity::{RunIdentity, without_count};
use super::writer::{FinishedRun, Provenance, RunWriter};
use crate::engine::{Engine, EngineKind, EngineOptions, thread_pool};
use crate::error::{Error, Result};
use crate::report::{Destination, FolderClaim, RunFolder, watchlist};
use crate::sweep::{Sweep, Timing};

/// Merges the shards in `folders` into `out`, and leaves them as they are. The only `options` that
/// count are `force`, `check` and `report`.
pub fn merge(
    folders: &[PathBuf],
    out: &Path,
    options: &RunOptions,
    warn: &dyn Fn(&[String]),
) -> Result<(Sweep, FinishedRun)> {
    let started = Instant::now();
    let shards = complete_set(folders)?;
    let identity = &shards[0].1.state.identity;
    let (sweep, description) = (Sweep::new(identity.spec()?)?, identity.description.clone());
    let claim = FolderClaim::new(out, &sweep.spec, options.report, options.force);
    claim.check()?;
    let engine = sweep.spec.select.as_ref().map(|_| reopen(&sweep, identity)).transpose()?;
    let here = engine
        .as_ref()
        .map_or(description.clone(), |engine| engine.backend.describe(sweep.source.features()));
    if let Some(cause) = RunIdentity::new(&sweep, here).difference(identity)? {
        return Err(Error::Input(format!("cannot merge here, as the shards are a run of {cause}")));
    }
    shards
        .iter()
        .try_for_each(|(folder, checkpoint)| check_finished(folder, checkpoint, &sweep))?;

    let (reducer, pool) = (
        BlockReducer::new(&sweep, description.engine, watchlist(&sweep.spec), true),
        thread_pool(None)?,
    );
    let warnings =
        Vec::from_iter(DiskFootprint::new(&sweep, Some(&reducer.columns), 0)?.check(out)?);
    warn(&warnings);
    let destination = Destination::new(RunFolder::open(claim)?, false);
    let never = AtomicBool::new(false);
    let mut writer = RunWriter::new(&reducer, destination, &pool, &never)?;
    if sweep.spec.keep().is_some() {
        for (_, checkpoint) in &shards {
            writer.collector.merge(checkpoint.digest()?, checkpoint.state.learners);
        }
    } else {
        let mut journals: Vec<_> =
            shards.iter().map(|(_, checkpoint)| checkpoint.journal()).collect();
        let stretches = shards.iter().enumerate().map(|(at, (_, checkpoint))| {
            checkpoint.state.shard.stretches(&sweep.spec).map(move |(_, learners)| (at, learners))
        });
        for (at, learners) in stretches.kmerge_by(|a, b| a.1.start < b.1.start) {
            writer.replay(&mut journals[at], learners)?;
        }
    }

    let wall = shards
        .iter()
        .map(|(_, checkpoint)| Duration::from_secs_f64(checkpoint.state.seconds))
        .sum();
    let timing = Timing { wall, output: started.elapsed(), kernel: None };
    let provenance =
        Provenance { description, check: None, setup: Duration::ZERO, timing, warnings };
    // The CPU can stand in for any engine in showing whether float32 was fine enough.
    let engine = engine.map_or_else(|| sweep.engine(EngineKind::Cpu), Ok)?;
    let finished = writer.finish(&engine, provenance, options)?;
    Ok((sweep, finished))
}

/// Reads the folders' checkpoints, which must hold every shard of one run exactly once.
fn complete_set(folders: &[PathBuf]) -> Result<Vec<(&Path, SavedCheckpoint)>> {
    let mut shards: Vec<(&Path, SavedCheckpoint)> = Vec::new();
    for folder in folders {
        let name = folder.display();
        if !Checkpoint::is_in(folder) {
            return Err(Error::Input(format!("{name} holds no shard")));
        }
        let checkpoint = Checkpoint::read(folder)?;
        let shard = checkpoint.state.shard;
        if let Some((first, known)) = shards.first() {
            let count = known.state.shard.count;
            let of_count =
                (shard.count != count).then(|| format!("{} shards, and not {count}", shard.count));
            if let Some(cause) =
                known.state.identity.difference(&checkpoint.state.identity)?.or(of_count)
            {
                return Err(Error::Input(format!(
                    "{name} is foreign to {}: it is a run of {cause}",
                    first.display()
                )));
            }
        }
        if let Some((twin, _)) = shards.iter().find(|(_, known)| known.state.shard == shard) {
            return Err(Error::Input(format!(
                "shard {shard} is repeated, in {} and {name}",
                twin.display()
            )));
        }
        shards.push((folder, checkpoint));
    }
    let count = shards[0].1.state.shard.count;
    let missing = (0..count)
        .filter(|&index| shards.iter().all(|(_, known)| known.state.shard.index != index));
    match missing.map(|index| format!("{index}/{count}")).join(", ") {
        missing if missing.is_empty() => Ok(shards),
        missing => Err(Error::Input(format!("these shards are missing: {missing}"))),
    }
}

fn check_finished(folder: &Path, checkpoint: &SavedCheckpoint, sweep: &Sweep) -> Result<()> {
    let (state, wanted) = (&checkpoint.state, checkpoint.state.shard.learners(&sweep.spec));
    checkpoint.check_size(sweep)?;
    if state.learners < wanted {
        return Err(Error::Input(format!(
            "shard {} in {} has finished {} of its {wanted} learners; run it again with --resume",
            state.shard,
            folder.display(),
            state.learners
        )));
    }
    Ok(())
}

/// Opens an engine like the shards', on which a selection's picks can be replayed.
fn reopen(sweep: &Sweep, identity: &RunIdentity) -> Result<Engine> {
    let description = &identity.description;
    let mut options = EngineOptions::from(description.engine);
    if description.engine == EngineKind::Gpu {
        options.device = Some(without_count(&description.device).into());
        options.lanes = Some(description.lanes);
    }
    sweep.engine(options)
}
