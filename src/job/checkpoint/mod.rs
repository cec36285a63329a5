//! This module keeps the `checkpoint/` folder of a run or a shard, which `Job` writes and resumes
//! and `merge` reads. `docs/internals/formats.md` describes its files.
//!
//! Results are appended to a journal or, under `keep`, stored as a digest, and count only once
//! `state.json` says so. That file, like each digest and snapshot, is replaced whole. So whenever
//! the run is cut off, what the folder says is true.

mod saved;
mod snapshots;

use std::fs::{self, File, TryLockError};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use crc32fast::Hasher;

use self::saved::read_state;
pub use self::saved::{CheckpointState, Journal, SavedCheckpoint};
use self::snapshots::{SNAPSHOT_EXTENSION, SnapshotFiles, write_sealed};
use crate::analysis::Digest;
use crate::engine::EngineKind;
use crate::error::{Error, Result};
use crate::learner::Metric;
use crate::limits;
use crate::report::{HeldFile, write_durably};

const FOLDER: &str = "checkpoint";
const STATE: &str = "state.json";
const JOURNAL: &str = "outcomes.bin";
const DIGEST_EXTENSION: &str = "digest";
/// The first byte of a digest's file.
const DIGEST_VERSION: u8 = 2;

/// A checkpoint that is being written. It holds a lock on the journal.
pub struct Checkpoint {
    /// The state as of the last append, which may be ahead of the files.
    pub saved: SavedCheckpoint,
    journal: File,
    /// The journal, held open to detect that the folder has been removed or replaced.
    anchor: Arc<HeldFile>,
    committed: Instant,
}

impl Checkpoint {
    pub fn is_in(out: &Path) -> bool {
        out.join(FOLDER).join(STATE).exists()
    }

    /// The engine that wrote the checkpoint in `out`, if its state can be read.
    pub fn engine_in(out: &Path) -> Option<EngineKind> {
        Some(read_state(&out.join(FOLDER).join(STATE)).ok()?.identity.description.engine)
    }

    /// Starts a checkpoint in `out`, replacing any that is there.
    pub fn create(out: &Path, state: CheckpointState) -> Result<Self> {
        let folder = out.join(FOLDER);
        fs::create_dir_all(&folder).map_err(|cause| {
            Error::Input(format!("cannot make the folder {}: {cause}", out.display()))
        })?;
        let journal = lock(
            &folder,
            File::options().read(true).write(true).create(true).truncate(false),
            File::try_lock,
        )?;
        let mut checkpoint = Self::new(SavedCheckpoint { folder, state }, journal)?;
        checkpoint.clear()?;
        checkpoint.cut_journal()?;
        checkpoint.commit().map(|()| checkpoint)
    }

    /// Opens the checkpoint in `out` to go on writing it.
    pub fn resume(out: &Path) -> Result<Self> {
        let folder = out.join(FOLDER);
        let journal = lock(&folder, File::options().read(true).write(true), File::try_lock)?;
        let mut checkpoint = Self::new(SavedCheckpoint::read(folder)?, journal)?;
        checkpoint.cut_journal().map(|()| checkpoint)
    }

    /// Opens or starts the checkpoint of a stage of halving, whose records have only its `metric`.
    pub fn of_stage(&self, stage: u32, metric: Metric) -> Result<Self> {
        let (out, state) = (self.stage_folder(stage), &self.saved.state);
        if Self::is_in(&out) {
            return Self::resume(&out);
        }
        let limits = state.batch_limits.clone();
        Self::create(
            &out,
            CheckpointState::new(state.identity.clone(), state.shard, vec![metric], limits),
        )
    }

    fn stage_folder(&self, stage: u32) -> PathBuf {
        self.saved.folder.join(format!("stage-{stage}"))
    }

    /// Reads the checkpoint in `out`, and fails if a run is using it.
    pub fn read(out: &Path) -> Result<SavedCheckpoint> {
        let folder = out.join(FOLDER);
        let _journal = lock(&folder, File::options().read(true), File::try_lock_shared)?;
        SavedCheckpoint::read(folder)
    }

    fn new(saved: SavedCheckpoint, journal: File) -> Result<Self> {
        let path = saved.folder.join(JOURNAL);
        let anchor =
            HeldFile::new(&path, &journal).map_err(|cause| Error::unreadable(&path, cause))?;
        Ok(Self { saved, journal, anchor: anchor.into(), committed: Instant::now() })
    }

    pub fn snapshots(&self, interval: Duration) -> SnapshotFiles {
        SnapshotFiles {
            folder: self.saved.folder.clone(),
            anchor: self.anchor.clone(),
            interval,
            batch_limits: self.saved.state.batch_limits.clone(),
        }
    }

    pub fn append(&mut self, records: &[u8], learners: usize) -> Result<()> {
        self.journal.write_all(records).map_err(|cause| self.unwritable(cause))?;
        let mut hasher = Hasher::new_with_initial(self.saved.state.crc32);
        hasher.update(records);
        self.saved.state.crc32 = hasher.finalize();
        self.saved.state.bytes += records.len() as u64;
        self.saved.state.learners += learners as u64;
        Ok(())
    }

    /// Stores the digest of the shard's first `learners` learners. The previous digest stays until
    /// the next commit.
    pub fn store(&mut self, digest: &Digest, learners: u64) -> Result<()> {
        if learners > self.saved.state.learners {
            self.anchor.check()?;
            let later = (&digest.survey, &digest.selection.leaders);
            let bytes = postcard::to_stdvec(&(DIGEST_VERSION, digest, later))
                .expect("a digest is plain data");
            write_sealed(&self.saved.digest_path(learners), bytes)?;
            self.saved.state.learners = learners;
        }
        Ok(())
    }

    /// The time since the last commit.
    pub fn age(&self) -> Duration {
        self.committed.elapsed()
    }

    pub fn commit(&mut self) -> Result<()> {
        self.journal.sync_data().map_err(|cause| self.unwritable(cause))?;
        self.anchor.check()?;
        self.saved.state.seconds +=
            std::mem::replace(&mut self.committed, Instant::now()).elapsed().as_secs_f64();
        let text = serde_json::to_string_pretty(&self.saved.state).expect("a state is JSON");
        write_durably(&self.saved.folder.join(STATE), text.as_bytes())?;
        let mut outdated =
            self.numbered_files().filter(|&(number, _)| number < self.saved.state.learners);
        outdated.try_for_each(|(_, path)| remove(&path))
    }

    /// Whether there is anything to go on from.
    pub fn has_work(&self) -> bool {
        self.saved.state.learners > 0
            || self.numbered_files().next().is_some()
            || Self::is_in(&self.stage_folder(1))
    }

    pub fn remove(self) -> Result<()> {
        self.clear()?;
        remove(&self.saved.folder.join(JOURNAL))?;
        drop((self.journal, self.anchor));
        // The folder stays if it holds anything of the user's.
        let _ = fs::remove_dir(&self.saved.folder);
        Ok(())
    }

    /// Removes all files but the journal, the state first, as the rest means nothing without it.
    fn clear(&self) -> Result<()> {
        self.anchor.check()?;
        let state = self.saved.folder.join(STATE);
        [state.with_added_extension("partial"), state]
            .into_iter()
            .chain(self.numbered_files().map(|(_, path)| path))
            .try_for_each(|path| remove(&path))?;
        let mut stages =
            (1..limits::STAGES).map(|it| self.stage_folder(it)).filter(|it| it.exists());
        stages.try_for_each(|it| {
            fs::remove_dir_all(&it).map_err(|cause| Error::unwritable(&it, cause))
        })
    }

    /// Drops what was appended and never committed.
    fn cut_journal(&mut self) -> Result<()> {
        let end = self.saved.state.bytes;
        let cut = self.journal.set_len(end).and_then(|()| self.journal.seek(SeekFrom::Start(end)));
        cut.map(drop).map_err(|cause| self.unwritable(cause))
    }

    /// The snapshots and the digests, drafts too, each with the count of learners in its name.
    fn numbered_files(&self) -> impl Iterator<Item = (u64, PathBuf)> + use<> {
        fs::read_dir(&self.saved.folder).into_iter().flatten().flatten().filter_map(|entry| {
            let name = entry.file_name();
            let (offset, extension) = name.to_str()?.split_once('.')?;
            [SNAPSHOT_EXTENSION, DIGEST_EXTENSION]
                .contains(&extension.trim_end_matches(".partial"))
                .then_some((offset.parse().ok()?, entry.path()))
        })
    }

    fn unwritable(&self, cause: io::Error) -> Error {
        Error::unwritable(&self.saved.folder.join(JOURNAL), cause)
    }
}

type Lock = fn(&File) -> Result<(), TryLockError>;

fn lock(folder: &Path, options: &fs::OpenOptions, take_lock: Lock) -> Result<File> {
    let path = folder.join(JOURNAL);
    let journal = options.open(&path).map_err(|cause| Error::unreadable(&path, cause))?;
    // A file system that cannot lock is no reason to refuse a run.
    if let Err(TryLockError::WouldBlock) = take_lock(&journal) {
        return Err(Error::Input(format!("another run is using {}", folder.display())));
    }
    Ok(journal)
}

fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(cause) if cause.kind() != io::ErrorKind::NotFound => {
            Err(Error::unwritable(path, cause))
        }
        _ => Ok(()),
    }
}
