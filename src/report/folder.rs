//! The output folder. Files take their names only once all of them are complete.

use std::fs::{self, File, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::named::{Named, named_enum};
use crate::spec::TableFormat;

named_enum! {
    /// The files of a run. The manifest is last, so that its presence means that the tables are whole.
    pub enum Output {
        Results = "results.csv",
        Summary = "summary.csv",
        Curves = "curves.csv",
        Regret = "regret.csv",
        ResultsInParquet = "results.parquet",
        SummaryInParquet = "summary.parquet",
        CurvesInParquet = "curves.parquet",
        RegretInParquet = "regret.parquet",
        Plotted = "plotted.json",
        Comparison = "comparison.csv",
        Front = "pareto.csv",
        Folds = "folds.csv",
        Strategies = "strategies.csv",
        Paths = "walk-forward.csv",
        Weights = "weights.csv",
        History = "weight-history.csv",
        Page = "report.html",
        Manifest = "run.json",
    }
}

impl Output {
    /// The file of this table in a run of that format. Only the large tables follow the format.
    pub fn in_format(self, format: TableFormat) -> Self {
        match (self, format) {
            (Self::Results, TableFormat::Parquet) => Self::ResultsInParquet,
            (Self::Summary, TableFormat::Parquet) => Self::SummaryInParquet,
            (Self::Curves, TableFormat::Parquet) => Self::CurvesInParquet,
            (Self::Regret, TableFormat::Parquet) => Self::RegretInParquet,
            _ => self,
        }
    }
}

/// What `track` and `reproduce` ran. It is no [`Output`], as `run` may be reading it.
pub const SPEC_FILE: &str = "spec.toml";

pub struct Folder {
    path: PathBuf,
    /// Written under a temporary name so far. The handles hold the locks.
    drafts: Vec<(Output, File)>,
}

impl Folder {
    /// Refuses a folder that holds a result already, if that is not to be replaced.
    pub fn check(path: &Path, may_replace: bool) -> Result<()> {
        Self::refuse_any(path, Output::names(), may_replace)
    }

    /// As [`Self::check`], for a run that also writes its spec.
    pub fn check_with_spec(path: &Path, may_replace: bool) -> Result<()> {
        Self::refuse_any(path, [Output::names(), vec![SPEC_FILE]].concat(), may_replace)
    }

    fn refuse_any(path: &Path, names: Vec<&str>, may_replace: bool) -> Result<()> {
        let existing = names.iter().map(|name| path.join(name)).find(|file| file.exists());
        if let Some(file) = existing.filter(|_| !may_replace) {
            return Err(Error::Input(format!(
                "{} exists; choose another --out, or replace it with --force",
                file.display()
            )));
        }
        Ok(())
    }

    /// Makes the folder, if it passes [`Self::check`].
    pub fn claim(path: &Path, may_replace: bool) -> Result<Self> {
        Self::check(path, may_replace)?;
        fs::create_dir_all(path).map_err(|cause| {
            Error::Input(format!("cannot make the folder {}: {cause}", path.display()))
        })?;
        Ok(Self { path: path.to_owned(), drafts: Vec::new() })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Starts a file. A draft that an interrupted run left behind is reused.
    pub fn draft(&mut self, output: Output) -> Result<(File, PathBuf)> {
        let path = self.draft_path(output);
        let unwritable = |cause| Error::unwritable(&path, cause);
        let file = File::options()
            .write(true)
            .create(true)
            .truncate(false)
            .open(&path)
            .map_err(unwritable)?;
        // A file system that cannot lock is no reason to refuse a run.
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            return Err(Error::Input(format!("another run is writing to {}", self.path.display())));
        }
        file.set_len(0).map_err(unwritable)?;
        self.drafts.push((output, file.try_clone().map_err(unwritable)?));
        Ok((file, path))
    }

    /// Drafts a whole file.
    pub fn write(&mut self, output: Output, contents: &[u8]) -> Result<()> {
        let (mut file, path) = self.draft(output)?;
        file.write_all(contents).map_err(|cause| Error::unwritable(&path, cause))
    }

    /// Puts the drafts in the place of any earlier run's files.
    pub fn commit(mut self) -> Result<()> {
        for (output, file) in &self.drafts {
            file.sync_all().map_err(|cause| Error::unwritable(&self.draft_path(*output), cause))?;
        }
        for output in Output::ALL.iter().rev() {
            let path = self.path.join(output.name());
            if path.exists() {
                fs::remove_file(&path).map_err(|cause| Error::unwritable(&path, cause))?;
            }
        }
        self.drafts.sort_by_key(|(output, _)| *output as usize);
        for (output, _) in std::mem::take(&mut self.drafts) {
            let path = self.path.join(output.name());
            fs::rename(self.draft_path(output), &path)
                .map_err(|cause| Error::unwritable(&path, cause))?;
        }
        Ok(())
    }

    fn draft_path(&self, output: Output) -> PathBuf {
        self.path.join(format!("{output}.partial"))
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        for (output, _) in &self.drafts {
            // The run has failed already, and that error is the one to report.
            let _ = fs::remove_file(self.draft_path(*output));
        }
    }
}

/// Under a temporary name first, so that not even a power cut leaves the file half written.
pub fn write_durably(path: &Path, contents: &[u8]) -> Result<()> {
    let draft = path.with_added_extension("partial");
    let written = File::create(&draft)
        .and_then(|mut file| file.write_all(contents).and_then(|()| file.sync_data()));
    written.and_then(|()| fs::rename(&draft, path)).map_err(|cause| {
        let _ = fs::remove_file(&draft);
        Error::unwritable(path, cause)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn listing(path: &Path) -> Vec<(String, String)> {
        let read = |entry: fs::DirEntry| {
            (entry.file_name().into_string().unwrap(), fs::read_to_string(entry.path()).unwrap())
        };
        let mut files: Vec<_> = fs::read_dir(path).unwrap().map(Result::unwrap).map(read).collect();
        files.sort();
        files
    }

    #[test]
    fn an_earlier_result_stays_whole_until_the_commit_replaces_all_of_it() {
        let folder = tempfile::tempdir().unwrap();
        for name in ["notes.txt", "results.csv", "summary.csv"] {
            fs::write(folder.path().join(name), "old").unwrap();
        }
        let before = listing(folder.path());
        let start = || {
            let mut run = Folder::claim(folder.path(), true).unwrap();
            run.draft(Output::Results).unwrap().0.write_all(b"new").unwrap();
            run
        };

        drop(start());
        assert_eq!(listing(folder.path()), before);
        start().commit().unwrap();
        assert_eq!(
            listing(folder.path()),
            [("notes.txt".into(), "old".into()), ("results.csv".into(), "new".into())]
        );
    }

    #[test]
    fn two_runs_cannot_share_a_folder() {
        let folder = tempfile::tempdir().unwrap();
        let [mut first, mut second] =
            [(); 2].map(|()| Folder::claim(folder.path(), false).unwrap());
        first.draft(Output::Results).unwrap();
        assert!(second.draft(Output::Results).unwrap_err().to_string().contains("another run"));
        drop(second);
        first.commit().unwrap();
    }
}
