//! The crate's error type, with a variant for each kind of cause. Every module returns it, and
//! `cli` turns it into a message and an exit code.

use std::io;
use std::path::{Path, PathBuf};

/// The result of every fallible operation in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a sweep could not be run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The spec, the data or an option is wrong. The message says where and why.
    #[error("{0}")]
    Input(String),
    /// A device is missing, failed, or cannot run the job.
    #[error("{0}")]
    Device(String),
    /// A device has no memory for even the smallest batch.
    #[error("{0}")]
    Memory(String),
    /// The run was asked to stop, and did.
    #[error("interrupted")]
    Interrupted,
    /// An engine's numbers differ from the float64 reference's.
    #[error("{0}")]
    Mismatch(String),
    /// An output could not be written.
    #[error("cannot write {}: {source}", path.display())]
    Output {
        /// The file or folder.
        path: PathBuf,
        /// What the operating system said.
        source: io::Error,
    },
}

impl Error {
    pub(crate) fn unreadable(path: &Path, cause: impl std::fmt::Display) -> Self {
        Self::Input(format!("cannot read {}: {cause}", path.display()))
    }

    pub(crate) fn unwritable(path: &Path, cause: impl Into<io::Error>) -> Self {
        Self::Output { path: path.to_owned(), source: cause.into() }
    }
}
