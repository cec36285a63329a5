//! `run.json`: what ran, on what, and how long it took.

use std::io::Write;
use std::time::Duration;

use serde_json::json;

use super::folder::{Folder, Output};
use crate::analysis::{Highlights, Ranking};
use crate::engine::Description;
use crate::error::{Error, Result};
use crate::named::Named;
use crate::sweep::verify::Verification;
use crate::sweep::{Sweep, Timing};

/// Rises when a file of the output folder changes in a way that an old reader would misread.
pub const FORMAT_VERSION: u32 = 1;

pub struct Manifest<'a> {
    pub sweep: &'a Sweep,
    pub description: &'a Description,
    /// `None` if it was skipped, or the engine is the reference.
    pub check: Option<&'a Verification>,
    /// Before the first batch: reading the data, opening the engine, and the check.
    pub setup: Duration,
    pub timing: Timing,
    pub highlights: &'a Highlights,
    /// The setting that `[select]` chose on all rounds.
    pub selected: Option<u64>,
    pub warnings: &'a [String],
}

impl Manifest<'_> {
    pub fn write(&self, folder: &mut Folder) -> Result<()> {
        let (sweep, timing) = (self.sweep, self.timing);
        let manifest = json!({
            "format_version": FORMAT_VERSION,
            "program_version": env!("CARGO_PKG_VERSION"),
            "spec": sweep.spec.resolved(),
            "data": {
                "sha256": sweep.source.hash(),
                "features": sweep.source.features(),
                "rounds": sweep.rounds,
                "summary": sweep.data_summary,
            },
            "settings": sweep.spec.settings.len(),
            "learners": sweep.spec.learners(),
            "engine": self.description.engine,
            "device": self.description.device,
            "software": self.description.software,
            "lanes": self.description.lanes,
            "timings": {
                "setup_seconds": self.setup.as_secs_f64(),
                "sweep_seconds": timing.wall.as_secs_f64(),
                "output_seconds": timing.output.as_secs_f64(),
                "kernel_seconds": timing.kernel.map(|kernel| kernel.as_secs_f64()),
                "steps_per_second": sweep.steps() as f64 / timing.wall.as_secs_f64(),
            },
            "best": self.highlights.rankings.iter().map(leaders).collect::<serde_json::Value>(),
            "selected": self.selected,
            "check": self.check,
            "warnings": self.warnings,
        });
        let (mut file, path) = folder.draft(Output::Manifest)?;
        file.write_all(format!("{manifest:#}\n").as_bytes())
            .map_err(|cause| Error::unwritable(&path, cause))
    }
}

fn leaders(ranking: &Ranking) -> (&'static str, Vec<u64>) {
    (ranking.figure.name(), ranking.leaders.iter().map(|summary| summary.setting).collect())
}
