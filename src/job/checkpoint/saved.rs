//! This module reads what a checkpoint holds, for a resumed run and for `merge`. No file stays
//! open, so a merge can read any number of checkpoints.

use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crc32fast::Hasher;
use serde::{Deserialize, Serialize};

use super::snapshots::read_sealed;
use super::{DIGEST_EXTENSION, DIGEST_VERSION, JOURNAL, STATE};
use crate::analysis::Digest;
use crate::error::{Error, Result};
use crate::job::identity::RunIdentity;
use crate::learner::Metric;
use crate::sweep::{RecordCodec, Shard, Sweep, Tile, tiles};

const FORMAT_VERSION: u32 = 1;
/// How much of a journal is read at a time.
const CHUNK_BYTES: usize = 1 << 20;

/// The contents of `state.json`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CheckpointState {
    format_version: u32,
    pub identity: RunIdentity,
    pub shard: Shard,
    /// The metrics in each record of the journal.
    #[serde(rename = "figures")]
    pub metrics: Vec<Metric>,
    pub(super) batch_limits: Vec<usize>,
    /// How many learners the journal or the digest has.
    pub learners: u64,
    /// The length of those learners' records in the journal. `crc32` is the records' checksum.
    pub(super) bytes: u64,
    pub(super) crc32: u32,
    /// The time spent on the run so far.
    pub seconds: f64,
}

impl CheckpointState {
    pub fn new(
        identity: RunIdentity,
        shard: Shard,
        metrics: Vec<Metric>,
        batch_limits: Vec<usize>,
    ) -> Self {
        Self {
            format_version: FORMAT_VERSION,
            identity,
            shard,
            metrics,
            batch_limits,
            learners: 0,
            bytes: 0,
            crc32: 0,
            seconds: 0.0,
        }
    }

    /// How the journal holds the outcomes of `sweep`.
    pub fn codec<'a>(&self, sweep: &'a Sweep) -> RecordCodec<'a> {
        RecordCodec { sweep, metrics: self.metrics.clone() }
    }
}

/// A checkpoint's folder, and its state.
pub struct SavedCheckpoint {
    pub(super) folder: PathBuf,
    pub state: CheckpointState,
}

impl SavedCheckpoint {
    /// Reads the state, and checks the journal against it.
    pub(super) fn read(folder: PathBuf) -> Result<Self> {
        let saved = Self { state: read_state(&folder.join(STATE))?, folder };
        let mut journal = saved.journal();
        while journal.offset < saved.state.bytes {
            journal.next((saved.state.bytes - journal.offset).min(1 << 20))?;
        }
        Ok(saved)
    }

    pub fn journal(&self) -> Journal<'_> {
        Journal { saved: self, offset: 0, hasher: Hasher::new() }
    }

    /// Refuses a journal whose length does not fit its records.
    pub fn check_size(&self, sweep: &Sweep) -> Result<()> {
        let CheckpointState { shard, learners, bytes, .. } = self.state;
        let record_size =
            if sweep.spec.keep().is_some() { 0 } else { self.state.codec(sweep).size() };
        match learners <= shard.learners(&sweep.spec) && learners * record_size as u64 == bytes {
            true => Ok(()),
            false => Err(damaged(&self.folder.join(STATE), "its counts do not fit its spec")),
        }
    }

    pub fn digest(&self) -> Result<Digest> {
        if self.state.learners == 0 {
            return Ok(Digest::default());
        }
        let path = self.digest_path(self.state.learners);
        let bytes = read_sealed(&path).map_err(|cause| damaged(&path, cause))?;
        let digest = match bytes.split_first() {
            // Version 1 had no survey, and no leaders to confirm.
            Some((1, rest)) => postcard::from_bytes(rest),
            Some((&DIGEST_VERSION, rest)) => {
                postcard::from_bytes(rest).map(|(mut digest, later): (Digest, _)| {
                    (digest.survey, digest.selection.leaders) = later;
                    digest
                })
            }
            _ => return Err(Error::unreadable(&path, "a newer regretta wrote it")),
        };
        digest.map_err(|cause| damaged(&path, cause))
    }

    pub(super) fn digest_path(&self, learners: u64) -> PathBuf {
        self.folder.join(format!("{learners}.{DIGEST_EXTENSION}"))
    }
}

/// Reads a journal from its start.
pub struct Journal<'a> {
    saved: &'a SavedCheckpoint,
    offset: u64,
    hasher: Hasher,
}

impl Journal<'_> {
    pub fn state(&self) -> &CheckpointState {
        &self.saved.state
    }

    /// Reads `learners`, which come next in the journal, as tiles with their encoded `records`.
    pub fn tiles(
        &mut self,
        records: &RecordCodec,
        learners: Range<u64>,
    ) -> impl Iterator<Item = Result<(Tile, Vec<u8>)>> {
        let (size, seeds) = (records.size(), records.sweep.spec.seeds().len().into());
        let (end, per_chunk) = (learners.end, CHUNK_BYTES.div_ceil(size));
        let chunks =
            learners.step_by(per_chunk).map(move |first| first..end.min(first + per_chunk as u64));
        chunks
            .flat_map(move |chunk| tiles(chunk, seeds))
            .map(move |tile| self.next(tile.len() * size as u64).map(|bytes| (tile, bytes)))
    }

    /// Reads the next `bytes` bytes. At the journal's end it checks all that was read against the
    /// state's checksum, as the file may have been replaced between reads.
    fn next(&mut self, bytes: u64) -> Result<Vec<u8>> {
        let (path, mut records) = (self.saved.folder.join(JOURNAL), Vec::new());
        let read = File::open(&path).and_then(|mut file| {
            file.seek(SeekFrom::Start(self.offset))?;
            file.take(bytes).read_to_end(&mut records)
        });
        let is_short = read.map_err(|cause| Error::unreadable(&path, cause))? < bytes as usize;
        self.hasher.update(&records);
        self.offset += bytes;
        let state = &self.saved.state;
        match is_short
            || (self.offset == state.bytes && self.hasher.clone().finalize() != state.crc32)
        {
            true => Err(damaged(&path, "its checksum is wrong")),
            false => Ok(records),
        }
    }
}

pub(super) fn read_state(path: &Path) -> Result<CheckpointState> {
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
    let state = CheckpointState::deserialize(json).map_err(|cause| damaged(path, cause))?;
    let is_possible = state.shard.to_string().parse::<Shard>().is_ok()
        && !state.metrics.is_empty()
        && Duration::try_from_secs_f64(state.seconds).is_ok();
    if is_possible { Ok(state) } else { Err(damaged(path, "it has an impossible value")) }
}

fn damaged(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::Input(format!(
        "the checkpoint's {} is damaged: {cause}; start again with --force",
        path.display()
    ))
}
