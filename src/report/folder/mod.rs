//! Manages a run's output folder, for `job` and the table writers. Files are written as drafts, and
//! take their names only once all of them are complete.

mod claim;

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use same_file::Handle;

pub use self::claim::FolderClaim;
use super::output::OutputFile;
use crate::error::{Error, Result};
use crate::named::Named;

/// The file in which `track` and `reproduce` leave the spec that they ran. It is not an
/// [`OutputFile`], as `run` may be reading it.
pub const SPEC_FILE: &str = "spec.toml";
pub const FIGURES: &str = "figures";

/// The file that lists the figures that were drawn, so that only those are ever removed.
pub const INDEX: &str = ".drawn";

/// The name of the earlier run's manifest for as long as any of that run's files may be left.
const REPLACED_MANIFEST: &str = "run.json.replaced";

/// A file that a run holds open. If its path comes to name another file, the run's folder has been
/// removed or replaced, and whatever is there now is someone else's.
pub struct HeldFile {
    path: PathBuf,
    handle: Handle,
}

impl HeldFile {
    pub fn new(path: &Path, file: &File) -> io::Result<Self> {
        Ok(Self { path: path.into(), handle: Handle::from_file(file.try_clone()?)? })
    }

    pub fn check(&self) -> Result<()> {
        match Handle::from_path(&self.path) {
            Ok(there) if there == self.handle => Ok(()),
            _ => Err(Error::Input(format!(
                "{} was removed or replaced during the run, which therefore ends and touches nothing there",
                self.path.display()
            ))),
        }
    }
}

/// An output folder that a run is writing. Dropping it before `commit` removes its drafts.
pub struct RunFolder {
    path: PathBuf,
    claim: FolderClaim,
    /// The files written so far, under temporary names. Each `HeldFile` keeps its file locked.
    drafts: Vec<(OutputFile, HeldFile)>,
}

impl RunFolder {
    /// Makes the claim's folder, if it has one and passes [`FolderClaim::check`].
    pub fn open(claim: FolderClaim) -> Result<Option<Self>> {
        let Some(path) = claim.path.clone() else { return Ok(None) };
        claim.check()?;
        fs::create_dir_all(&path).map_err(|cause| {
            Error::Input(format!("cannot make the folder {}: {cause}", path.display()))
        })?;
        Ok(Some(Self { path, claim, drafts: Vec::new() }))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The files that have been started.
    pub fn drafted(&self) -> impl Iterator<Item = OutputFile> {
        self.drafts.iter().map(|&(output, _)| output)
    }

    /// Starts a file. A draft that an interrupted run left behind is reused.
    pub fn draft(&mut self, output: OutputFile) -> Result<(File, PathBuf)> {
        self.check_drafts()?;
        let path = self.path().join(format!("{output}.partial"));
        let unwritable = |cause| Error::unwritable(&path, cause);
        let file = File::options()
            .write(true)
            .create(true)
            .truncate(false)
            .open(&path)
            .map_err(unwritable)?;
        // A file system that cannot lock is no reason to refuse a run.
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            return Err(Error::Input(format!(
                "another run is writing to {}",
                self.path().display()
            )));
        }
        file.set_len(0).map_err(unwritable)?;
        self.drafts.push((output, HeldFile::new(&path, &file).map_err(unwritable)?));
        Ok((file, path))
    }

    /// Drafts a whole file.
    pub fn write(&mut self, output: OutputFile, contents: &[u8]) -> Result<()> {
        let (mut file, path) = self.draft(output)?;
        file.write_all(contents).map_err(|cause| Error::unwritable(&path, cause))
    }

    /// Puts the drafts in the place of any earlier run's files and figures. A manifest has its name
    /// only while all its tables are whole.
    pub fn commit(mut self) -> Result<()> {
        for (_, HeldFile { path, handle }) in &self.drafts {
            handle.as_file().sync_all().map_err(|cause| Error::unwritable(path, cause))?;
        }
        self.check_drafts()?;
        let [manifest, replaced] =
            [OutputFile::Manifest.name(), REPLACED_MANIFEST].map(|it| self.path().join(it));
        let earlier = self.claim.check()?;
        if manifest.exists() {
            fs::rename(&manifest, &replaced)
                .map_err(|cause| Error::unwritable(&manifest, cause))?;
        }
        remove_figures(self.path())?;
        for path in earlier.iter().chain([&replaced]).filter(|path| path.exists()) {
            fs::remove_file(path).map_err(|cause| Error::unwritable(path, cause))?;
        }
        self.drafts.sort_by_key(|(output, _)| *output as usize);
        for (output, draft) in std::mem::take(&mut self.drafts) {
            let path = self.path().join(output.name());
            fs::rename(&draft.path, &path).map_err(|cause| Error::unwritable(&path, cause))?;
        }
        Ok(())
    }

    fn check_drafts(&self) -> Result<()> {
        self.drafts.iter().try_for_each(|(_, anchor)| anchor.check())
    }
}

impl Drop for RunFolder {
    fn drop(&mut self) {
        for (_, draft) in self.drafts.iter().filter(|(_, draft)| draft.check().is_ok()) {
            // The run has failed already, and that error is the one to report.
            let _ = fs::remove_file(&draft.path);
        }
    }
}

/// Writes a file under a temporary name and renames it, so that not even a power cut leaves it half
/// written.
pub fn write_durably(path: &Path, contents: &[u8]) -> Result<()> {
    let draft = path.with_added_extension("partial");
    let written = File::create(&draft)
        .and_then(|mut file| file.write_all(contents).and_then(|()| file.sync_data()));
    written.and_then(|()| fs::rename(&draft, path)).map_err(|cause| {
        let _ = fs::remove_file(&draft);
        Error::unwritable(path, cause)
    })
}

/// Removes the figures that an earlier report drew in a run's folder.
pub fn remove_figures(run_folder: &Path) -> Result<()> {
    let folder = run_folder.join(FIGURES);
    let index = fs::read_to_string(folder.join(INDEX)).unwrap_or_default();
    let names = index.lines().chain([INDEX]).filter_map(|name| Path::new(name).file_name());
    for path in names.map(|name| folder.join(name)).filter(|path| path.exists()) {
        fs::remove_file(&path).map_err(|cause| Error::unwritable(&path, cause))?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Spec;

    fn open(path: &Path) -> RunFolder {
        let spec = Spec::parse("learner = [{ algorithm = 'pa' }]").unwrap();
        RunFolder::open(FolderClaim::new(path, &spec, false, true)).unwrap().unwrap()
    }

    #[test]
    fn a_draft_takes_its_name_at_the_commit_or_else_vanishes() {
        let folder = tempfile::tempdir().unwrap();
        let start = || {
            let mut run = open(folder.path());
            run.write(OutputFile::Results, b"new").map(|()| run).unwrap()
        };
        drop(start());
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
        start().commit().unwrap();
        assert_eq!(fs::read(folder.path().join("results.csv")).unwrap(), b"new");
    }

    #[test]
    fn two_runs_cannot_share_a_folder() {
        let folder = tempfile::tempdir().unwrap();
        let [mut first, mut second] = [(); 2].map(|()| open(folder.path()));
        first.draft(OutputFile::Results).unwrap();
        assert!(second.draft(OutputFile::Results).unwrap_err().to_string().contains("another run"));
        drop(second);
        first.commit().unwrap();
    }

    #[test]
    fn a_file_that_appears_during_the_run_is_not_overwritten() {
        let folder = tempfile::tempdir().unwrap();
        let mut run = open(folder.path());
        run.write(OutputFile::Results, b"ours").unwrap();
        fs::write(folder.path().join("results.csv"), "theirs").unwrap();
        assert!(run.commit().unwrap_err().to_string().contains("no run there recorded it"));
        assert_eq!(fs::read(folder.path().join("results.csv")).unwrap(), b"theirs");
    }
}
