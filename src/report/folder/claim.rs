//! Decides which files a run may write and remove: it replaces only what an earlier run recorded as
//! its own, and never a file that it reads. `job` and `cli` check this before a run starts.

use std::fs;
use std::path::{Path, PathBuf};

use super::{REPLACED_MANIFEST, SPEC_FILE};
use crate::error::{Error, Result};
use crate::named::Named;
use crate::report::{OutputFile, StoredRun};
use crate::spec::Spec;

/// Text that is in every page that a run writes, which tells it from a user's own file.
const MARK_OF_PAGE: &str = "<dt>Program</dt><dd>regretta ";

/// The files that a run means to write in a folder, and the inputs that it must leave alone.
/// The default is the claim of a run in memory, which has no folder.
#[derive(Clone, Default)]
pub struct FolderClaim {
    pub(super) path: Option<PathBuf>,
    names: Vec<&'static str>,
    inputs: Vec<PathBuf>,
    may_replace: bool,
}

impl FolderClaim {
    pub fn new(path: &Path, spec: &Spec, has_page: bool, may_replace: bool) -> Self {
        let outputs =
            OutputFile::all_of(spec).into_iter().chain(has_page.then_some(OutputFile::Page));
        let names = outputs.map(OutputFile::name).collect();
        Self { path: Some(path.into()), names, inputs: spec.inputs(), may_replace }
    }

    /// The claim of a run that also writes its spec.
    pub fn with_spec_file(mut self) -> Self {
        self.names.push(SPEC_FILE);
        self
    }

    /// Refuses a folder in which the run would destroy anything that it may not. Otherwise returns
    /// the earlier run's files, which are to be removed.
    pub fn check(&self) -> Result<Vec<PathBuf>> {
        let Some(path) = &self.path else { return Ok(Vec::new()) };
        let earlier = earlier_names(path);
        let is_input = |file: &Path| {
            self.inputs.iter().any(|input| same_file::is_same_file(input, file).unwrap_or(false))
        };
        for (name, file) in self.names.iter().map(|name| (name, path.join(name))) {
            let cause = match (file.exists(), earlier.contains(name)) {
                (false, _) => continue,
                _ if is_input(&file) => "is an input of this run; choose another --out",
                (_, false) => {
                    "exists, and no run there recorded it as its own; move it, or choose another --out"
                }
                _ if !self.may_replace => {
                    "exists; choose another --out, or replace it with --force"
                }
                _ => continue,
            };
            return Err(Error::Input(format!("{} {cause}", file.display())));
        }
        // The spec that was run may be the one that an earlier run left.
        let tables = earlier.into_iter().filter(|&name| name != SPEC_FILE);
        Ok(tables.map(|name| path.join(name)).filter(|it| it.exists() && !is_input(it)).collect())
    }
}

/// The names of an earlier run's files, as its manifest gives them. A run that
/// was cut off while committing has left two manifests under other names, so those count too.
fn earlier_names(folder: &Path) -> Vec<&'static str> {
    let manifest = OutputFile::Manifest.name();
    let manifests =
        [manifest, REPLACED_MANIFEST, &format!("{manifest}.partial")].map(|it| folder.join(it));
    let text_of = |name: &str| fs::read_to_string(folder.join(name)).unwrap_or_default();
    let mut names = Vec::new();
    for run in manifests.iter().filter_map(|path| StoredRun::from_manifest(path, &[]).ok()) {
        names.extend(run.files().into_iter().map(OutputFile::name));
        let page = OutputFile::Page.name();
        names.extend(text_of(page).contains(MARK_OF_PAGE).then_some(page));
        names.extend((text_of(SPEC_FILE) == run.spec_text()).then_some(SPEC_FILE));
    }
    names
}
