//! `report.html`: one self-contained page. The template escapes everything that it is given.

use std::collections::BTreeSet;

use askama::Template;
use base64::prelude::{BASE64_STANDARD, Engine};

use super::folder::Output;
use super::plots::Chart;
use super::stored::{Reading, Row, Rows, StoredRun};
use super::words;
use crate::error::Result;
use crate::figure::Figure;
use crate::named::Named;
use crate::spec::Quantity;

/// Up to this many settings are listed in full.
const MOST_ROWS: u64 = 40;

#[derive(Template)]
#[template(path = "report.html")]
pub struct Page {
    title: String,
    facts: Vec<(&'static str, String)>,
    sections: Vec<Section>,
    figures: Vec<Picture>,
    spec: String,
}

struct Section {
    heading: &'static str,
    introduction: String,
    header: Vec<&'static str>,
    rows: Vec<Vec<String>>,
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
    let best = run
        .manifest
        .best
        .values()
        .flatten()
        .copied()
        .chain(run.manifest.selected)
        .filter(|&setting| setting < count);
    if count <= MOST_ROWS { (0..count).collect() } else { best.collect() }
}

impl Page {
    pub fn new(run: &StoredRun, rows: &Rows, figures: Vec<Picture>) -> Result<Self> {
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
        facts.extend(manifest.data.summary.clone().map(|summary| ("Data", summary)));
        if let Some((select, setting)) = spec
            .select
            .as_ref()
            .zip(manifest.selected)
            .filter(|&(_, setting)| setting < spec.settings.len())
        {
            let learner = words::learner(spec.settings.grid(setting), setting, &[]);
            facts.push((
                "Chosen",
                format!(
                    "setting {setting}, {learner}, for {}; its weights are in weights.csv",
                    words::aim(select)
                ),
            ));
        }
        facts.extend(manifest.warnings.iter().map(|warning| ("Warning", warning.clone())));

        let regret = spec.evaluate.takes_regret().then_some(Figure::Regret);
        let shown = spec.headline_figures().into_iter().chain(regret);
        let shown: Vec<Quantity> = shown.map(Quantity::Figure).collect();
        let mut header = vec!["setting", "learner"];
        header.extend(shown.iter().map(|&quantity| words::quantity_label(quantity)));
        header.extend(["exponent", "verdict"].into_iter().filter(|_| spec.evaluate.takes_regret()));
        header.extend(spec.compare.iter().flat_map(|_| ["difference", "beside the baseline"]));
        let row = |setting| table_row(run, rows, setting, &shown);
        let folder = std::path::absolute(&run.folder).unwrap_or_default();
        let scope = match spec.settings.len() {
            ..=MOST_ROWS => "Every setting.",
            _ => "The best settings by each leading figure; the CSV files have them all.",
        };
        let margins = if spec.seeds().len() > 1 {
            " ± is the 95% margin of the mean over seeds."
        } else {
            ""
        };
        let summary = Section {
            heading: "Summary",
            introduction: format!("{scope}{margins}"),
            header,
            rows: listed_settings(run).into_iter().map(row).collect(),
        };
        Ok(Self {
            title: folder.file_name().map_or("Sweep".into(), |name| name.to_string_lossy().into()),
            facts,
            sections: walk_forward(run)?.into_iter().chain([summary]).collect(),
            figures,
            spec: run.spec_text(),
        })
    }
}

/// The strategies side by side, and each fold's pick.
fn walk_forward(run: &StoredRun) -> Result<Vec<Section>> {
    if run.spec.select.as_ref().is_none_or(|select| select.folds == 0) {
        return Ok(Vec::new());
    }
    let (strategies, folds) =
        (run.table(Output::Strategies, u64::MAX)?, run.table(Output::Folds, u64::MAX)?);
    let number = |row: &Row, column| row.number(column).map(words::number).unwrap_or_default();
    let span = |first: &Row, last: &Row| {
        let rounds = [first.number("first_round"), last.number("last_round")];
        words::span(
            rounds.map(|round| round.unwrap_or_default() as u32),
            [first.text("first_date"), last.text("last_date")],
        )
    };
    let strategy = |row: &Row| {
        [
            &[row.text("strategy").into()],
            &Figure::OF_BACKTEST.map(|figure| number(row, figure.name()))[..],
        ]
        .concat()
    };
    let fold = |row: &Row| {
        let setting =
            (row.number("setting").unwrap_or_default() as u64).min(run.spec.settings.len() - 1);
        let learner = words::learner(run.spec.settings.grid(setting), setting, &[]);
        vec![span(row, row), learner, row.text("within_limit").into(), number(row, "earned")]
    };
    let whole = folds.first().zip(folds.last()).map(|(first, last)| span(first, last));
    Ok(vec![
        Section {
            heading: "Out of sample",
            introduction: format!(
                "After costs, on {}. {}",
                whole.unwrap_or("no round".into()),
                words::WALK_FORWARD
            ),
            header: [&[""], &Figure::OF_BACKTEST.map(words::figure_label)[..]].concat(),
            rows: strategies.iter().map(strategy).collect(),
        },
        Section {
            heading: "Folds",
            introduction: "What was best before each fold, and what it then earned.".into(),
            header: vec!["fold", "pick", "was within the limit", "net excess return"],
            rows: folds.iter().map(fold).collect(),
        },
    ])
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
