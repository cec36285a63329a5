//! Makes `run.json`, the manifest: what ran, on what, and how long it took. `job::writer` commits it
//! after the tables, and `stored` reads it back.

use std::time::Duration;

use serde_json::json;

use super::output::FORMAT_VERSION;
use crate::analysis::{LeadersAndCounts, SettingSummary};
use crate::engine::EngineInfo;
use crate::learner::Metric;
use crate::named::Named;
use crate::sweep::{Sweep, Timing};
use crate::verify::Verification;

pub struct Manifest<'a> {
    pub sweep: &'a Sweep,
    pub description: &'a EngineInfo,
    /// The check against float64 before the run; `None` if skipped or the engine is the reference.
    pub check: Option<&'a Verification>,
    /// The time before the first batch: reading the data, opening the engine, and the check.
    pub setup: Duration,
    pub timing: Timing,
    pub highlights: &'a LeadersAndCounts,
    /// The setting that `[select]` chose on all rounds.
    pub selected: Option<u64>,
    /// How many settings have rows, if `keep` left some out.
    pub kept: Option<u64>,
    /// How many leading learners were repeated in float64.
    pub repeated: usize,
    pub advice: &'a [String],
    pub warnings: &'a [String],
}

impl Manifest<'_> {
    /// The manifest without its list of files, which the run's destination adds.
    pub fn to_json(&self) -> serde_json::Value {
        let (sweep, timing) = (self.sweep, self.timing);
        let rankings = sweep.spec.leading_metrics().into_iter().zip(&self.highlights.rankings);
        let mut manifest = json!({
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
            "steps": sweep.steps(),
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
            "best": rankings.map(leaders).collect::<serde_json::Value>(),
            "selected": self.selected,
            "check": self.check,
            "repeated": self.repeated,
            "advice": self.advice,
            "warnings": self.warnings,
        });
        if let Some(dates) = dates_of_curves(sweep) {
            manifest["data"]["dates"] = dates;
        }
        if let Some(kept) = self.kept {
            manifest["kept"] = kept.into();
        }
        manifest
    }
}

/// The date of each round at which the curves have a point, if the rounds are a file's dated rows.
fn dates_of_curves(sweep: &Sweep) -> Option<serde_json::Value> {
    let (calendar, curve) = (sweep.source.calendar(), &sweep.stops.curve);
    let is_in_order = sweep.split.passes == 1 && sweep.split.shuffled == 0;
    let dates =
        curve.iter().map(|&round| (round.to_string(), calendar.text(round.saturating_sub(1))));
    (is_in_order && !calendar.0.is_empty() && !curve.is_empty()).then(|| dates.collect())
}

fn leaders((metric, leaders): (Metric, &Vec<SettingSummary>)) -> (&'static str, Vec<u64>) {
    (metric.name(), leaders.iter().map(|summary| summary.setting).collect())
}
