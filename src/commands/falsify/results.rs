//! This module has `Spec::falsify`, by which Rust programs and the Python package make the search
//! of `regretta falsify`.

use std::path::Path;

use super::{Falsification, SearchBudget, check_folder, files, words};
use crate::engine::EngineOptions;
use crate::error::Result;
use crate::report::Frame;
use crate::spec::Spec;
use crate::sweep::Monitor;

/// What [`Spec::falsify`] found.
#[derive(Debug)]
#[non_exhaustive]
pub struct FalsifyResults {
    /// The table `worst`, with a row for each setting.
    pub worst: Frame,
    /// Each setting that has a worst cycle, with the TOML text of a spec that replays it.
    pub replays: Vec<(u64, String)>,
    /// The findings in words, as the command prints them.
    pub text: String,
}

impl Spec {
    /// Searches, for each setting, for a cycle of rows on which its regret outgrows √T or its
    /// bound. Any folder `out` gets the command's files, and `force` lets them replace earlier ones.
    ///
    /// # Errors
    ///
    /// [`Error::Input`](crate::Error::Input) if the spec names other data than cycles, or has a
    /// learner without a regret, and otherwise as [`Sweep::run_into`](crate::Sweep::run_into).
    pub fn falsify(
        &self,
        budget: SearchBudget,
        engine: EngineOptions,
        out: Option<&Path>,
        force: bool,
        monitor: &dyn Monitor,
    ) -> Result<FalsifyResults> {
        let task = Falsification::new(|more| self.overridden(more), budget)?;
        out.map_or(Ok(()), |out| check_folder(out, force))?;
        let cases = task.search(engine, out, monitor)?.0.cases;
        Ok(FalsifyResults {
            worst: files::frame(&task.sweep, &cases),
            replays: files::replays(&task.sweep, &cases),
            text: words::text(&task, &cases),
        })
    }
}
