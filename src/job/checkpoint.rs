//! The `checkpoint/` folder of a run or a shard. `docs/formats.md` describes its files.
//!
//! Results are appended to a journal or, under `keep`, stored as a digest, and count only once
//! `state.json` says so. That file, like each digest and snapshot, is replaced whole. So whenever the
//! run is cut off, what the folder says is true.

use std::fs::{self, File, TryLockError};
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crc32fast::Hasher;
use serde::{Deserialize, Serialize};

use super::identity::Identity;
use super::snapshots::{SNAPSHOT_EXTENSION, Snapshots, read_sealed, write_sealed};
use crate::analysis::Digest;
use crate::engine::EngineKind;
use crate::error::{Error, Result};
use crate::figure::Figure;
use crate::report::write_durably;
use crate::sweep::{Records, Shard, Sweep};

const FORMAT_VERSION: u32 = 1;
const FOLDER: &str = "checkpoint";
const STATE: &str = "state.json";
const JOURNAL: &str = "outcomes.bin";
const DIGEST_EXTENSION: &str = "digest";
/// The first byte of a digest's file.
const DIGEST_VERSION: u8 = 1;

/// `state.json`
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct State {
    format_version: u32,
    pub identity: Identity,
    pub shard: Shard,
    /// Those in each record.
    pub figures: Vec<Figure>,
    batch_limits: Vec<usize>,
    /// How many learners the journal or the digest has.
    pub learners: u64,
    /// The length of their records in the journal, and the CRC-32 of those.
    bytes: u64,
    crc32: u32,
    /// Spent on them.
    pub seconds: f64,
}

impl State {
    pub fn new(
        identity: Identity,
        shard: Shard,
        figures: Vec<Figure>,
        batch_limits: Vec<usize>,
    ) -> Self {
        Self {
            format_version: FORMAT_VERSION,
            identity,
            shard,
            figures,
            batch_limits,
            learners: 0,
            bytes: 0,
            crc32: 0,
            seconds: 0.0,
        }
    }

    /// How the journal holds the outcomes of `sweep`.
    pub fn encoding<'a>(&self, sweep: &'a Sweep) -> Records<'a> {
        Records { sweep, figures: self.figures.clone() }
    }
}

/// It holds a lock on the journal.
pub struct Checkpoint {
    folder: PathBuf,
    /// As of the last append, which may be ahead of the file.
    pub state: State,
    journal: File,
    committed: Instant,
}

impl Checkpoint {
    pub fn is_in(out: &Path) -> bool {
        out.join(FOLDER).join(STATE).exists()
    }

    /// The engine that the checkpoint in `out` is of, if it can be told.
    pub fn engine_in(out: &Path) -> Option<EngineKind> {
        Some(read_state(&out.join(FOLDER).join(STATE)).ok()?.identity.description.engine)
    }

    /// Starts one, in the place of any that is there.
    pub fn create(out: &Path, state: State) -> Result<Self> {
        let folder = out.join(FOLDER);
        fs::create_dir_all(&folder).map_err(|cause| {
            Error::Input(format!("cannot make the folder {}: {cause}", out.display()))
        })?;
        let journal = lock(
            &folder,
            File::options().read(true).write(true).create(true).truncate(false),
            File::try_lock,
        )?;
        let mut checkpoint = Self { folder, state, journal, committed: Instant::now() };
        checkpoint.clear()?;
        checkpoint.cut_journal()?;
        checkpoint.commit().map(|()| checkpoint)
    }

    /// Opens one to go on with it.
    pub fn resume(out: &Path) -> Result<Self> {
        let mut checkpoint =
            Self::open(out, File::options().read(true).write(true), File::try_lock)?;
        checkpoint.cut_journal().map(|()| checkpoint)
    }

    /// Opens one only to read it.
    pub fn read(out: &Path) -> Result<Self> {
        Self::open(out, File::options().read(true), File::try_lock_shared)
    }

    fn open(out: &Path, options: &fs::OpenOptions, take_lock: Lock) -> Result<Self> {
        let folder = out.join(FOLDER);
        let journal = lock(&folder, options, take_lock)?;
        let checkpoint = Self {
            state: read_state(&folder.join(STATE))?,
            folder,
            journal,
            committed: Instant::now(),
        };
        let (mut hasher, mut records, mut chunk) =
            (Hasher::new(), checkpoint.records()?, Vec::new());
        while records
            .by_ref()
            .take(1 << 20)
            .read_to_end(&mut chunk)
            .map_err(|cause| checkpoint.unreadable(cause))?
            > 0
        {
            hasher.update(&chunk);
            chunk.clear();
        }
        if hasher.finalize() != checkpoint.state.crc32 {
            return Err(damaged(&checkpoint.folder.join(JOURNAL), "its checksum is wrong"));
        }
        drop(records);
        Ok(checkpoint)
    }

    /// The journal from its start. Reading it all leaves it ready to be appended to.
    pub fn records(&self) -> Result<impl Read + use<>> {
        let mut journal = self.journal.try_clone().map_err(|cause| self.unreadable(cause))?;
        journal.rewind().map_err(|cause| self.unreadable(cause))?;
        Ok(BufReader::new(journal.take(self.state.bytes)))
    }

    /// Refuses a journal whose length does not fit its records.
    pub fn check_size(&self, sweep: &Sweep) -> Result<()> {
        let State { shard, learners, bytes, .. } = self.state;
        let record_size =
            if sweep.spec.keep().is_some() { 0 } else { self.state.encoding(sweep).size() };
        match learners <= shard.learners(&sweep.spec) && learners * record_size as u64 == bytes {
            true => Ok(()),
            false => Err(damaged(&self.folder.join(STATE), "its counts do not fit its spec")),
        }
    }

    pub fn snapshots(&self, interval: Duration) -> Snapshots {
        Snapshots {
            folder: self.folder.clone(),
            interval,
            batch_limits: self.state.batch_limits.clone(),
        }
    }

    pub fn append(&mut self, records: &[u8], learners: usize) -> Result<()> {
        self.journal.write_all(records).map_err(|cause| self.unwritable(cause))?;
        let mut hasher = Hasher::new_with_initial(self.state.crc32);
        hasher.update(records);
        self.state.crc32 = hasher.finalize();
        self.state.bytes += records.len() as u64;
        self.state.learners += learners as u64;
        Ok(())
    }

    /// Stores the digest of the shard's first so many `learners`. The one before it stays until the
    /// next commit.
    pub fn store(&mut self, digest: &Digest, learners: u64) -> Result<()> {
        if learners > self.state.learners {
            let bytes =
                postcard::to_stdvec(&(DIGEST_VERSION, digest)).expect("a digest is plain data");
            write_sealed(&self.digest_path(learners), bytes)?;
            self.state.learners = learners;
        }
        Ok(())
    }

    pub fn digest(&self) -> Result<Digest> {
        if self.state.learners == 0 {
            return Ok(Digest::default());
        }
        let path = self.digest_path(self.state.learners);
        let bytes = read_sealed(&path).map_err(|cause| damaged(&path, cause))?;
        match bytes.split_first() {
            Some((&DIGEST_VERSION, rest)) => {
                postcard::from_bytes(rest).map_err(|it| damaged(&path, it))
            }
            _ => Err(Error::unreadable(&path, "a newer regretta wrote it")),
        }
    }

    fn digest_path(&self, learners: u64) -> PathBuf {
        self.folder.join(format!("{learners}.{DIGEST_EXTENSION}"))
    }

    /// The time since the last commit.
    pub fn age(&self) -> Duration {
        self.committed.elapsed()
    }

    pub fn commit(&mut self) -> Result<()> {
        self.journal.sync_data().map_err(|cause| self.unwritable(cause))?;
        self.state.seconds +=
            std::mem::replace(&mut self.committed, Instant::now()).elapsed().as_secs_f64();
        let text = serde_json::to_string_pretty(&self.state).expect("a state is JSON");
        write_durably(&self.folder.join(STATE), text.as_bytes())?;
        let mut outdated =
            self.numbered_files().filter(|&(number, _)| number < self.state.learners);
        outdated.try_for_each(|(_, path)| remove(&path))
    }

    /// Whether there is anything to go on from.
    pub fn has_work(&self) -> bool {
        self.state.learners > 0 || self.numbered_files().next().is_some()
    }

    pub fn remove(self) -> Result<()> {
        self.clear()?;
        remove(&self.folder.join(JOURNAL))?;
        drop(self.journal);
        // It stays if it holds anything of the user's.
        let _ = fs::remove_dir(&self.folder);
        Ok(())
    }

    /// The state goes first, as the rest means nothing without it.
    fn clear(&self) -> Result<()> {
        let state = self.folder.join(STATE);
        [state.with_added_extension("partial"), state]
            .into_iter()
            .chain(self.numbered_files().map(|(_, path)| path))
            .try_for_each(|path| remove(&path))
    }

    /// Drops what was appended and never committed.
    fn cut_journal(&mut self) -> Result<()> {
        let end = self.state.bytes;
        let cut = self.journal.set_len(end).and_then(|()| self.journal.seek(SeekFrom::Start(end)));
        cut.map(drop).map_err(|cause| self.unwritable(cause))
    }

    /// The snapshots and the digests, drafts too, each with the count of learners in its name.
    fn numbered_files(&self) -> impl Iterator<Item = (u64, PathBuf)> + use<> {
        fs::read_dir(&self.folder).into_iter().flatten().flatten().filter_map(|entry| {
            let name = entry.file_name();
            let (offset, extension) = name.to_str()?.split_once('.')?;
            [SNAPSHOT_EXTENSION, DIGEST_EXTENSION]
                .contains(&extension.trim_end_matches(".partial"))
                .then_some((offset.parse().ok()?, entry.path()))
        })
    }

    pub fn unreadable(&self, cause: io::Error) -> Error {
        Error::unreadable(&self.folder.join(JOURNAL), cause)
    }

    fn unwritable(&self, cause: io::Error) -> Error {
        Error::unwritable(&self.folder.join(JOURNAL), cause)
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

fn read_state(path: &Path) -> Result<State> {
    let bytes = fs::read(path).map_err(|cause| Error::unreadable(path, cause))?;
    let json: serde_json::Value =
        serde_json::from_slice(&bytes).map_err(|cause| damaged(path, cause))?;
    if let Some(version) =
        json["format_version"].as_u64().filter(|&version| version > FORMAT_VERSION.into())
    {
        return Err(Error::unreadable(
            path,
            format!("its format is version {version}; a newer regretta wrote it"),
        ));
    }
    let state = State::deserialize(json).map_err(|cause| damaged(path, cause))?;
    let is_possible = state.shard.to_string().parse::<Shard>().is_ok()
        && !state.figures.is_empty()
        && Duration::try_from_secs_f64(state.seconds).is_ok();
    if is_possible { Ok(state) } else { Err(damaged(path, "it has an impossible value")) }
}

fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(cause) if cause.kind() != io::ErrorKind::NotFound => {
            Err(Error::unwritable(path, cause))
        }
        _ => Ok(()),
    }
}

fn damaged(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::Input(format!(
        "the checkpoint's {} is damaged: {cause}; start again with --force",
        path.display()
    ))
}
