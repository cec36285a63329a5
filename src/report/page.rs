//! Builds `report.html`, a run's self-contained page, for `publish`. The template escapes
//! everything that it is given.

use std::collections::BTreeSet;
use std::ops::Range;

use askama::Template;
use base64::prelude::{BASE64_STANDARD, Engine};

use super::plots::Chart;
use super::shown::{ShownSettings, ShownValue};
use super::stored::{StoredRow, StoredRun};
use super::{OutputFile, words};
use crate::error::Result;
use crate::learner::Metric;
use crate::named::Named;
use crate::spec::{PlotQuantity, Spec};

/// Up to this many settings are listed in full.
const MOST_ROWS: u64 = 40;

#[derive(Template)]
#[template(path = "report.html")]
pub struct Page {
    title: String,
    facts: Vec<(&'static str, String)>,
    sections: Vec<PageSection>,
    figures: Vec<PageFigure>,
    spec: String,
}

struct PageSection {
    heading: &'static str,
    introduction: String,
    header: Vec<&'static str>,
    rows: Vec<Vec<String>>,
}

/// A plot as the page embeds it.
pub struct PageFigure {
    name: String,
    svg_base64: String,
    notes: String,
}

impl PageFigure {
    pub fn new(name: &str, chart: &Chart, svg: &str) -> Self {
        Self {
            name: name.into(),
            svg_base64: BASE64_STANDARD.encode(svg),
            notes: chart.notes.join(" "),
        }
    }
}

/// All of a sweep's settings if the page has room for them, and otherwise none.
pub fn all_if_few(spec: &Spec) -> Range<u64> {
    0..Some(spec.settings.len()).filter(|&count| count <= MOST_ROWS).unwrap_or(0)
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
    all_if_few(&run.spec).chain(best).collect()
}

impl Page {
    pub fn new(
        run: &StoredRun,
        shown_settings: &ShownSettings,
        figures: Vec<PageFigure>,
    ) -> Result<Self> {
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
                    words::goal(select)
                ),
            ));
        }
        facts.extend(manifest.kept.map(|kept| ("Kept", words::kept(spec, kept))));
        facts.extend(manifest.warnings.iter().map(|warning| ("Warning", warning.clone())));

        let regret = spec.evaluate.takes_regret().then_some(Metric::Regret);
        let shown = spec.headline_metrics().into_iter().chain(regret);
        let shown: Vec<PlotQuantity> = shown.map(PlotQuantity::Metric).collect();
        let mut header = vec!["setting", "learner"];
        header.extend(shown.iter().map(|&quantity| words::quantity_label(quantity)));
        header.extend(["exponent", "verdict"].into_iter().filter(|_| spec.evaluate.takes_regret()));
        header.extend(spec.compare.iter().flat_map(|_| ["difference", "beside the baseline"]));
        let row = |setting| table_row(run, shown_settings, setting, &shown);
        let folder = std::path::absolute(&run.folder).unwrap_or_default();
        let scope = match spec.settings.len() {
            ..=MOST_ROWS => "Every setting.",
            _ if manifest.kept.is_some() => "The best settings by each leading metric.",
            _ => "The best settings by each leading metric; the tables have them all.",
        };
        let margins = if spec.seeds().len() > 1 {
            " ± is the 95% margin of the mean over seeds."
        } else {
            ""
        };
        let summary = PageSection {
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

/// The sections on the walk-forward test: the strategies side by side, and each fold's pick.
fn walk_forward(run: &StoredRun) -> Result<Vec<PageSection>> {
    if run.spec.select.as_ref().is_none_or(|select| select.folds == 0) {
        return Ok(Vec::new());
    }
    let (strategies, folds) =
        (run.table(OutputFile::Strategies, u64::MAX)?, run.table(OutputFile::Folds, u64::MAX)?);
    let number =
        |row: &StoredRow, column| row.number(column).map(words::number).unwrap_or_default();
    let span = |first: &StoredRow, last: &StoredRow| {
        let rounds = [first.number("first_round"), last.number("last_round")];
        words::span(
            rounds.map(|round| round.unwrap_or_default() as u32),
            [first.text("first_date"), last.text("last_date")],
        )
    };
    let strategy = |row: &StoredRow| {
        [
            &[row.text("strategy").into()],
            &Metric::OF_BACKTEST.map(|metric| number(row, metric.name()))[..],
        ]
        .concat()
    };
    let fold = |row: &StoredRow| {
        let setting =
            (row.number("setting").unwrap_or_default() as u64).min(run.spec.settings.len() - 1);
        let learner = words::learner(run.spec.settings.grid(setting), setting, &[]);
        vec![span(row, row), learner, row.text("within_limit").into(), number(row, "earned")]
    };
    let whole = folds.first().zip(folds.last()).map(|(first, last)| span(first, last));
    Ok(vec![
        PageSection {
            heading: "Out of sample",
            introduction: format!(
                "After costs, on {}. {}",
                whole.unwrap_or("no round".into()),
                words::WALK_FORWARD
            ),
            header: [&[""], &Metric::OF_BACKTEST.map(words::metric_label)[..]].concat(),
            rows: strategies.iter().map(strategy).collect(),
        },
        PageSection {
            heading: "Folds",
            introduction: "What was best before each fold, and what it then earned.".into(),
            header: vec!["fold", "pick", "was within the limit", "net excess return"],
            rows: folds.iter().map(fold).collect(),
        },
    ])
}

fn table_row(
    run: &StoredRun,
    shown_settings: &ShownSettings,
    setting: u64,
    shown: &[PlotQuantity],
) -> Vec<String> {
    let missing =
        || if shown_settings.has_diverged(setting) { "diverged".into() } else { String::new() };
    let mut cells =
        vec![setting.to_string(), words::learner(run.spec.settings.grid(setting), setting, &[])];
    cells.extend(
        shown.iter().map(|&quantity| {
            shown_settings.reading(setting, quantity).map_or_else(missing, estimate)
        }),
    );
    if run.spec.evaluate.takes_regret() {
        let exponent = shown_settings.reading(setting, PlotQuantity::Exponent);
        cells.push(
            exponent
                .map(|reading| words::exponent(reading.value, reading.interval))
                .unwrap_or_default(),
        );
        cells.push(
            shown_settings.get(setting).and_then(|own| own.verdict).map_or("", Named::name).into(),
        );
    }
    if run.spec.compare.is_some() {
        cells.push(
            shown_settings
                .reading(setting, PlotQuantity::Difference)
                .map(estimate)
                .unwrap_or_default(),
        );
        cells.push(
            shown_settings.get(setting).and_then(|own| own.standing).map_or("", Named::name).into(),
        );
    }
    cells
}

fn estimate(reading: ShownValue) -> String {
    words::estimate(reading.value, reading.interval.map(|[_, high]| high - reading.value))
}
