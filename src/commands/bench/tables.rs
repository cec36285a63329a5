//! Lays out a benchmark's results as tables, which `suite` sends to the terminal and `page` shows.

use super::findings::{BenchResults, VerifiedEngine};
use super::stopwatch::{SweepTiming, engine_label};
use super::whole_run::WholeRunTiming;
use crate::report::terminal;

pub struct BenchTable {
    pub heading: &'static str,
    pub explanation: &'static str,
    pub header: Vec<&'static str>,
    pub rows: Vec<Vec<String>>,
}

impl BenchTable {
    pub fn text(&self) -> String {
        format!("{}:\n{}", self.heading, terminal::table(&self.header, &self.rows))
    }
}

impl BenchResults {
    /// The tables that have at least one row.
    pub fn tables(&self) -> Vec<BenchTable> {
        let tables = [verifications(&self.verified), runs(&self.runs), timings(&self.timings)];
        tables.into_iter().filter(|table| !table.rows.is_empty()).collect()
    }
}

fn verifications(all: &[VerifiedEngine]) -> BenchTable {
    let rows = all.iter().flat_map(|VerifiedEngine { description, learners, verification }| {
        verification.checks.iter().map(move |check| {
            vec![
                engine_label(description.engine, description.software),
                format!("{} of {learners}", verification.learners),
                check.name.into(),
                format!("{:.1e}", check.error),
                format!("{:.1e}", check.tolerance),
                if check.holds() { "ok".into() } else { format!("MISMATCH at {}", check.worst_at) },
            ]
        })
    });
    BenchTable {
        heading: "Verification",
        explanation: "A sample of each engine's learners against the float64 reference, as \
            regretta verify compares them. Every timed sweep has also passed the short check that \
            precedes a run.",
        header: vec!["engine", "learners", "check", "worst error", "its tolerance", "verdict"],
        rows: rows.collect(),
    }
}

fn runs(all: &[WholeRunTiming]) -> BenchTable {
    let seconds = |seconds: f64| format!("{seconds:.2}");
    let cells = |run: &WholeRunTiming| {
        vec![
            engine_label(run.engine, run.software),
            run.output.to_string(),
            run.learners.to_string(),
            format!("{:.1}", run.bytes as f64 / 1e6),
            run.kernel_seconds.map(seconds).unwrap_or_default(),
            seconds(run.sweep_seconds),
            seconds(run.seconds),
            rate(run.steps_per_second),
            run.kernel_share.map(percent).unwrap_or_default(),
        ]
    };
    BenchTable {
        heading: "Whole runs",
        explanation: "All that regretta run does, timed once: opening the engine, the check, the \
            sweep, and writing the tables and the page. With keep, the rows of the 1,000 leading \
            settings are written.",
        header: vec![
            "engine",
            "output",
            "learners",
            "MB",
            "kernel s",
            "sweep s",
            "whole s",
            "steps/s",
            "of kernel's rate",
        ],
        rows: all.iter().map(cells).collect(),
    }
}

fn timings(all: &[SweepTiming]) -> BenchTable {
    let milliseconds = |seconds: f64| format!("{:.2}", seconds * 1e3);
    let cells = |row: &SweepTiming| {
        vec![
            row.sweep.clone(),
            row.features.to_string(),
            row.learners.to_string(),
            engine_label(row.engine, row.software),
            row.lanes.to_string(),
            row.kernel_seconds.map(milliseconds).unwrap_or_default(),
            milliseconds(row.seconds),
            rate(row.steps_per_second),
        ]
    };
    BenchTable {
        heading: "Engines alone",
        explanation: "The fastest of several runs on an open engine. Kernel time is by the GPU's \
            own clock. End-to-end time runs from the settings' numbers to the results on the host, \
            and gives the learner-steps a second.",
        header: vec![
            "sweep",
            "N",
            "learners",
            "engine",
            "lanes",
            "kernel ms",
            "end-to-end ms",
            "steps/s",
        ],
        rows: all.iter().map(cells).collect(),
    }
}

pub fn rate(steps_per_second: f64) -> String {
    format!("{steps_per_second:.2e}")
}

pub fn percent(share: f64) -> String {
    format!("{:.0}%", share * 100.0)
}
