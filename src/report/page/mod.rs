//! Builds `report.html`, a run's self-contained page, for `publish`. The template escapes all that
//! it is given but the figures, whose text `drawing` has escaped.

mod leaders;
mod selection;

use std::sync::LazyLock;

use askama::Template;
use base64::prelude::{BASE64_STANDARD, Engine};
use itertools::Itertools;
use sha2::{Digest, Sha256};

pub use self::leaders::{all_if_few, leaders_table, listed_settings};
use super::drawing::Drawing;
use super::plots::Chart;
use super::shown::ShownSettings;
use super::stored::StoredRun;
use super::text_table::TextTable;
use super::{OutputFile, trial_tables, words};
use crate::error::Result;
use crate::spec::PlotQuantity;

const SCRIPT: &str = include_str!("../../../templates/report.js");
/// The page's policy lets no script run but the one with this hash.
static SCRIPT_HASH: LazyLock<String> =
    LazyLock::new(|| BASE64_STANDARD.encode(Sha256::digest(SCRIPT)));

#[derive(Template)]
#[template(path = "report.html")]
pub struct Page {
    title: String,
    answer: Option<Answer>,
    /// Each piece of advice, and the flag that it ends with, if any.
    advice: Vec<(String, String)>,
    warnings: Vec<String>,
    tables: Vec<TextTable>,
    figures: Vec<PageFigure>,
    facts: Vec<(&'static str, String)>,
    spec: String,
}

/// The winner, with which the page opens.
struct Answer {
    question: String,
    learner: String,
    metrics: Vec<(String, String)>,
    whereabouts: String,
}

pub struct PageFigure {
    name: String,
    svg: String,
    notes: String,
}

impl PageFigure {
    pub fn new(name: &str, chart: &Chart, drawing: &Drawing) -> Self {
        Self { name: name.into(), svg: drawing.svg_with_hints(), notes: chart.notes.join(" ") }
    }
}

impl Page {
    pub fn new(run: &StoredRun, shown: &ShownSettings, figures: Vec<PageFigure>) -> Result<Self> {
        let folder = std::path::absolute(&run.folder).unwrap_or_default();
        let with_flag_apart = |advice: &String| {
            let (words, flag) = advice.split_at(advice.find("--set ").unwrap_or(advice.len()));
            (words.into(), flag.into())
        };
        let mut tables = trial_tables(run)?;
        tables.extend(selection::tables(run)?);
        tables.push(leaders_table(run, shown));
        Ok(Self {
            title: folder.file_name().map_or("Sweep".into(), |name| name.to_string_lossy().into()),
            answer: run.winner().map(|winner| answer(run, shown, winner)),
            advice: run.manifest.advice.iter().map(with_flag_apart).collect(),
            warnings: run.manifest.warnings.clone(),
            tables,
            figures,
            facts: facts(run),
            spec: run.spec_text(),
        })
    }
}

fn answer(run: &StoredRun, shown: &ShownSettings, winner: u64) -> Answer {
    let (spec, count) = (&run.spec, words::count(run.spec.settings.len()));
    let question = match &spec.select {
        _ if spec.settings.len() == 1 => "The one setting that ran".into(),
        Some(select) => format!("Chosen from {count} settings, for {}", words::goal(select)),
        None => format!("The {} of {count} settings", words::superlative(spec.aim())),
    };
    let metrics = [spec.aim().metric].into_iter().chain(spec.headline_metrics()).unique();
    let metrics = metrics.filter_map(|metric| {
        Some((metric.to_string(), shown.reading(winner, PlotQuantity::Metric(metric))?.to_string()))
    });
    let alone = run.files().contains(&OutputFile::Best).then_some(", and best.toml runs it alone");
    let in_sample = spec.select.as_ref().map(|_| " These values are in-sample, and so flattering.");
    Answer {
        question,
        learner: words::learner(spec.settings.grid(winner), winner, &[]),
        metrics: metrics.collect(),
        whereabouts: format!(
            "It is setting {winner}{}.{}",
            alone.unwrap_or(""),
            in_sample.unwrap_or("")
        ),
    }
}

fn facts(StoredRun { spec, manifest, .. }: &StoredRun) -> Vec<(&'static str, String)> {
    let software = if manifest.description.software { ", in software" } else { "" };
    let [learners, settings, seeds] =
        [spec.learners(), spec.settings.len(), spec.seeds().len().into()].map(words::count);
    let speed = manifest.timings.steps_per_second;
    let mut facts = vec![
        ("Learners", format!("{learners} (settings × seeds = {settings} × {seeds})")),
        ("Engine", manifest.description.to_string()),
        ("Speed", format!("{speed:.2e} learner-steps a second{software}")),
        ("Program", format!("regretta {}", manifest.program_version)),
    ];
    facts.extend(manifest.data.summary.clone().map(|summary| ("Data", summary)));
    facts.extend(manifest.kept.map(|kept| ("Kept", words::kept(spec, kept))));
    facts
}
