//! The files of a checkpoint that hold batches in the middle of their rounds.

use std::path::PathBuf;
use std::time::Duration;
use std::{fs, io};

use crate::error::{Error, Result};
use crate::report::write_durably;
use crate::sweep::Keeper;

pub const SNAPSHOT_EXTENSION: &str = "snapshot";

/// A snapshot's file is its bytes, and then their CRC-32.
pub struct Snapshots {
    pub folder: PathBuf,
    pub interval: Duration,
    pub batch_limits: Vec<usize>,
}

impl Snapshots {
    fn path(&self, offset: u64) -> PathBuf {
        self.folder.join(format!("{offset}.{SNAPSHOT_EXTENSION}"))
    }
}

impl Keeper for Snapshots {
    fn interval(&self) -> Duration {
        self.interval
    }

    fn batch_limits(&self) -> &[usize] {
        &self.batch_limits
    }

    fn load(&self, offset: u64) -> Result<Option<Vec<u8>>> {
        let path = self.path(offset);
        let bytes = match fs::read(&path) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(None),
            read => read.map_err(|cause| Error::unreadable(&path, cause))?,
        };
        let checked = bytes
            .split_last_chunk()
            .filter(|(snapshot, sum)| crc32fast::hash(snapshot).to_le_bytes() == **sum);
        checked.map(|(snapshot, _)| Some(snapshot.into())).ok_or_else(|| {
            Error::Input(format!(
                "the checkpoint's {} is damaged; remove it, and only its learners start again",
                path.display()
            ))
        })
    }

    fn save(&self, offset: u64, snapshot: &[u8]) -> Result<()> {
        write_durably(
            &self.path(offset),
            &[snapshot, &crc32fast::hash(snapshot).to_le_bytes()].concat(),
        )
    }
}
