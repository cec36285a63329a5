//! `report.html`: one self-contained page. The template escapes everything that it is given.

use std::collections::BTreeSet;

use askama::Template;
use base64::prelude::{BASE64_STANDARD, Engine};

use super::plots::Chart;
use super::stored::{Reading, Rows, StoredRun};
use super::words;
use crate::figure::Figure;
use crate::spec::Quantity;

/// Up to this many settings are listed in full.
const MOST_ROWS: u64 = 40;

#[derive(Template)]
#[template(path = "report.html")]
pub struct Page {
    title: String,
    facts: Vec<(&'static str, String)>,
    scope: &'static str,
    header: Vec<&'static str>,
    rows: Vec<Vec<String>>,
    figures: Vec<Picture>,
    spec: String,
}

pub struct Picture {
    name: String,
    svg_base64: String,
    notes: String,
}

impl Picture {
    pub fn new(name: &str, chart: &Chart, svg: &str) -> Self {
        Self {
            name: name.into(),
            svg_base64: BASE64_STANDARD.encode(svg),
            notes: chart.notes.join(" "),
        }
    }
}

/// The settings in the page's table.
pub fn listed_settings(run: &StoredRun) -> BTreeSet<u64> {
    let count = run.spec.settings.len();
    let best = run.manifest.best.values().flatten().copied().filter(|&setting| setting < count);
    if count <= MOST_ROWS { (0..count).collect() } else { best.collect() }
}

impl Page {
    pub fn new(run: &StoredRun, rows: &Rows, figures: Vec<Picture>) -> Self {
        let (spec, manifest) = (&run.spec, &run.manifest);
        let software = if manifest.description.software { ", in software" } else { "" };
        let mut facts = vec![
            (
                "Learners",
                format!(
                    "{} (settings × seeds = {} × {})",
                    spec.learners(),
                    spec.settings.len(),
                    spec.seeds().len()
                ),
            ),
            ("Engine", manifest.description.to_string()),
            (
                "Speed",
                format!(
                    "{:.2e} learner-steps a second{software}",
                    manifest.timings.steps_per_second
                ),
            ),
            ("Program", format!("regretta {}", manifest.program_version)),
        ];
        facts.extend(manifest.warnings.iter().map(|warning| ("Warning", warning.clone())));

        let shown = spec
            .figures()
            .into_iter()
            .filter(|&figure| words::is_headline(figure) || figure == Figure::Regret);
        let shown: Vec<Quantity> = shown.map(Quantity::Figure).collect();
        let mut header = vec!["setting", "learner"];
        header.extend(shown.iter().map(|&quantity| words::quantity_label(quantity)));
        header.extend(["exponent", "verdict"].into_iter().filter(|_| spec.evaluate.takes_regret()));
        header.extend(spec.compare.iter().flat_map(|_| ["difference", "beside the baseline"]));
        let row = |setting| table_row(run, rows, setting, &shown);
        let folder = std::path::absolute(&run.folder).unwrap_or_default();
        Self {
            title: folder.file_name().map_or("Sweep".into(), |name| name.to_string_lossy().into()),
            facts,
            scope: match spec.settings.len() {
                ..=MOST_ROWS => {
                    "Every setting. With several seeds, ± is the 95% margin of the mean."
                }
                _ => {
                    "The best settings by each leading figure; the CSV files have them all. With several seeds, ± is the 95% margin of the mean."
                }
            },
            header,
            rows: listed_settings(run).into_iter().map(row).collect(),
            figures,
            spec: run.spec_text(),
        }
    }
}

fn table_row(run: &StoredRun, rows: &Rows, setting: u64, shown: &[Quantity]) -> Vec<String> {
    let missing = || if rows.has_diverged(setting) { "diverged".into() } else { String::new() };
    let mut cells =
        vec![setting.to_string(), words::learner(run.spec.settings.grid(setting), setting, &[])];
    cells.extend(
        shown
            .iter()
            .map(|&quantity| rows.reading(setting, quantity).map_or_else(missing, estimate)),
    );
    if run.spec.evaluate.takes_regret() {
        let exponent = rows.reading(setting, Quantity::Exponent);
        cells.push(
            exponent
                .map(|reading| words::exponent(reading.value, reading.interval))
                .unwrap_or_default(),
        );
        cells.push(rows.regret(setting).map_or("", |row| row.text("verdict")).into());
    }
    if run.spec.compare.is_some() {
        cells.push(rows.reading(setting, Quantity::Difference).map(estimate).unwrap_or_default());
        cells.push(rows.difference(setting).map_or("", |row| row.text("verdict")).into());
    }
    cells
}

fn estimate(reading: Reading) -> String {
    words::estimate(reading.value, reading.interval.map(|[_, high]| high - reading.value))
}
