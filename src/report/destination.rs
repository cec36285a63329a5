//! A destination is where a run's output goes: into a folder, into memory, or both. `job::writer`
//! and the writers of `report` use it alike in all three cases.

use std::path::PathBuf;

use super::folder::RunFolder;
use super::{Frame, OutputFile, StoredRun};
use crate::error::Result;

/// The tables that a report shows. They are small, so every run holds them.
const SHOWN: [OutputFile; 7] = [
    OutputFile::Front,
    OutputFile::Folds,
    OutputFile::Strategies,
    OutputFile::Paths,
    OutputFile::Weights,
    OutputFile::Halving,
    OutputFile::Confirmation,
];

pub struct Destination {
    folder: Option<RunFolder>,
    /// Whether the caller wants every table as a frame.
    returns_tables: bool,
    frames: Vec<(OutputFile, Frame)>,
}

impl Destination {
    pub fn new(folder: Option<RunFolder>, returns_tables: bool) -> Self {
        Self { folder, returns_tables, frames: Vec::new() }
    }

    pub fn has_folder(&self) -> bool {
        self.folder.is_some()
    }

    pub(super) fn folder(&mut self) -> Option<&mut RunFolder> {
        self.folder.as_mut()
    }

    /// Whether this table is to be held in memory.
    pub(super) fn holds(&self, table: OutputFile) -> bool {
        self.returns_tables || SHOWN.contains(&table)
    }

    pub(super) fn hold(&mut self, table: OutputFile, frame: Frame) {
        self.frames.push((table, frame));
    }

    /// Drafts a file that is no table, if there is a folder for it.
    pub fn write(&mut self, file: OutputFile, contents: impl FnOnce() -> Vec<u8>) -> Result<()> {
        self.folder().map_or(Ok(()), |folder| folder.write(file, &contents()))
    }

    /// Adds the `manifest`, and gives the files their names. Returns the run as a report reads it,
    /// and the tables if the caller wants them.
    pub fn commit(mut self, mut manifest: serde_json::Value) -> Result<(StoredRun, Vec<Frame>)> {
        let files = self.folder.iter().flat_map(|it| it.drafted().chain([OutputFile::Manifest]));
        manifest["files"] = files.map(|file| file.to_string()).collect();
        self.write(OutputFile::Manifest, || format!("{manifest:#}\n").into())?;
        let path = self.folder.as_ref().map_or_else(PathBuf::new, |it| it.path().into());
        self.folder.map_or(Ok(()), RunFolder::commit)?;

        self.frames.sort_by_key(|&(table, _)| table as usize);
        let shown = self.frames.iter().filter(|(table, _)| SHOWN.contains(table));
        let run = StoredRun::just_finished(&path, &manifest, shown.cloned().collect())?;
        let tables = self.frames.into_iter().filter(|_| self.returns_tables);
        Ok((run, tables.map(|(_, frame)| frame).collect()))
    }
}
