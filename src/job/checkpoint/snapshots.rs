//! This module stores snapshots of unfinished batches as files of a checkpoint. The sweep's driver
//! saves and loads them through `SnapshotStore`.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use std::{fs, io};

use crate::error::{Error, Result};
use crate::report::{HeldFile, write_durably};
use crate::sweep::SnapshotStore;

pub const SNAPSHOT_EXTENSION: &str = "snapshot";

pub struct SnapshotFiles {
    pub folder: PathBuf,
    pub anchor: Arc<HeldFile>,
    pub interval: Duration,
    pub batch_limits: Vec<usize>,
}

impl SnapshotFiles {
    fn path(&self, offset: u64) -> PathBuf {
        self.folder.join(format!("{offset}.{SNAPSHOT_EXTENSION}"))
    }
}

impl SnapshotStore for SnapshotFiles {
    fn interval(&self) -> Duration {
        self.interval
    }

    fn batch_limits(&self) -> &[usize] {
        &self.batch_limits
    }

    fn load(&self, offset: u64) -> Result<Option<Vec<u8>>> {
        self.anchor.check()?;
        let path = self.path(offset);
        read_sealed(&path).map(Some).or_else(|cause| match cause.kind() {
            io::ErrorKind::NotFound => Ok(None),
            io::ErrorKind::InvalidData => Err(Error::Input(format!(
                "the checkpoint's {} is damaged; remove it, and only its learners start again",
                path.display()
            ))),
            _ => Err(Error::unreadable(&path, cause)),
        })
    }

    fn save(&self, offset: u64, snapshot: &[u8]) -> Result<()> {
        self.anchor.check()?;
        write_sealed(&self.path(offset), snapshot.into())
    }
}

/// Writes some bytes, and then their CRC-32.
pub fn write_sealed(path: &Path, mut bytes: Vec<u8>) -> Result<()> {
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    write_durably(path, &bytes)
}

pub fn read_sealed(path: &Path) -> io::Result<Vec<u8>> {
    let bytes = fs::read(path)?;
    match bytes.split_last_chunk() {
        Some((contents, &sum)) if crc32fast::hash(contents).to_le_bytes() == sum => {
            Ok(contents.into())
        }
        _ => Err(io::Error::new(io::ErrorKind::InvalidData, "its checksum is wrong")),
    }
}
