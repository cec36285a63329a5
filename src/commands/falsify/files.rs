//! Writes what `falsify` found: `worst.csv`, each cycle as a data file with a spec that replays it,
//! and a plot of regret against the bound.

use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::{Falsification, Judgement, WorstCase};
use crate::error::{Error, Result};
use crate::learner::Metric;
use crate::named::Named;
use crate::report::plots::{
    AxisScale, Chart, ChartAxis, ChartSeries, MOST_LINES, SeriesStyle, regret_guides,
};
use crate::report::{CsvBuffer, Frame, FrameBuilder, Row, words, write_chart, write_durably};
use crate::spec::CycleSpec;
use crate::sweep::Sweep;

/// The name of the table, of the plot, and of the folder of cycles.
const STEM: &str = "worst";
/// The rounds of a cycle that its data file has.
const WRITTEN_ROUNDS: u32 = 10_000;
/// The table's columns. `confirmed` says whether the numbers come from the float64 reference.
const HEADER: [&str; 11] = [
    "setting",
    "learner",
    "seed",
    "period",
    "rounds",
    "regret",
    "exponent",
    "bound_ratio",
    "verdict",
    "drawn_period",
    "confirmed",
];

/// Refuses a folder that has any of the names to be written, unless they may be replaced.
pub fn check_folder(out: &Path, may_replace: bool) -> Result<()> {
    let names = ["", "csv", "svg", "png", "pdf"].map(|it| out.join(STEM).with_extension(it));
    match names.iter().find(|path| path.exists() && !may_replace) {
        Some(path) => Err(Error::Input(format!(
            "{} exists; choose another --out, or replace it with --force",
            path.display()
        ))),
        None => Ok(()),
    }
}

pub fn write(
    Falsification { sweep, .. }: &Falsification,
    cases: &[WorstCase],
    out: &Path,
) -> Result<()> {
    let (folder, table) = (out.join(STEM), out.join(STEM).with_extension("csv"));
    fs::create_dir_all(&folder).map_err(|cause| Error::unwritable(&folder, cause))?;
    for path in earlier_files(&table, &folder).filter(|path| path.exists()) {
        fs::remove_file(&path).map_err(|cause| Error::unwritable(&path, cause))?;
    }
    for (case, judgement) in judged(cases) {
        let path = folder.join(case.setting.to_string());
        let names = [sweep.source.names(), vec!["y".into()]].concat();
        write_table(&path.with_extension("csv"), &names, 0..WRITTEN_ROUNDS, |row, round| {
            judgement.cycle.row(round).iter().for_each(|&value| row.number(Some(value)))
        })?;
        write_durably(
            &path.with_extension("toml"),
            replay(sweep, case.setting, judgement).as_bytes(),
        )?;
    }
    write_chart(&folder, &chart(sweep, cases))?;
    write_table(&table, &HEADER, cases.iter(), |row, case| fill_row(row, sweep, case))
}

/// The table that [`write()`] stores as `worst.csv`.
pub fn frame(sweep: &Sweep, cases: &[WorstCase]) -> Frame {
    let mut frame = FrameBuilder::new(STEM, &HEADER);
    cases.iter().for_each(|case| fill_row(&mut frame, sweep, case));
    frame.finish()
}

/// Each setting that has a worst cycle, with the text of the spec that replays it.
pub fn replays(sweep: &Sweep, cases: &[WorstCase]) -> Vec<(u64, String)> {
    judged(cases).map(|(case, it)| (case.setting, replay(sweep, case.setting, it))).collect()
}

fn judged(cases: &[WorstCase]) -> impl Iterator<Item = (&WorstCase, &Judgement)> {
    cases.iter().filter_map(|case| Some((case, case.judgement.as_ref()?)))
}

/// The files of the cycles that an earlier search lists in its `table`.
fn earlier_files(table: &Path, folder: &Path) -> impl Iterator<Item = PathBuf> {
    let records = csv::Reader::from_path(table).into_iter().flat_map(csv::Reader::into_records);
    let settings = records.filter_map(|record| record.ok()?.get(0)?.parse::<u64>().ok());
    settings
        .cartesian_product(["csv", "toml"])
        .map(|(it, kind)| folder.join(format!("{it}.{kind}")))
}

/// Writes a CSV file with a row for each of `items`.
fn write_table<T>(
    path: &Path,
    header: &[impl AsRef<str>],
    items: impl Iterator<Item = T>,
    fill: impl Fn(&mut dyn Row, T),
) -> Result<()> {
    let mut text = CsvBuffer::default();
    text.add_row(|row| header.iter().for_each(|name| row.text(name.as_ref())));
    items.for_each(|item| text.add_row(|row| fill(row, item)));
    write_durably(path, &text.into_bytes())
}

fn fill_row(row: &mut dyn Row, sweep: &Sweep, case: &WorstCase) {
    let (judgement, setting) = (case.judgement.as_ref(), case.setting);
    let analysis = judgement.map(|it| &it.analysis);
    row.count(setting);
    row.text(&words::learner(sweep.spec.settings.grid(setting), setting, &[]));
    row.number(judgement.map(|_| case.seed.into()));
    row.number(judgement.map(|it| it.cycle.period().into()));
    row.count(sweep.rounds.into());
    row.number(analysis.map(|it| it.regret));
    row.number(analysis.and_then(|it| it.exponent));
    row.number(analysis.and_then(|it| it.largest_ratio));
    row.text(analysis.map_or("diverged", |it| it.verdict.name()));
    row.number(judgement.map(|_| case.drawn_period.into()));
    row.text(if case.finding().is_some() { "true" } else { "false" });
}

/// The text of a spec that runs the setting alone on the cycle.
fn replay(sweep: &Sweep, setting: u64, Judgement { cycle, seed, .. }: &Judgement) -> String {
    let spec = sweep.spec.on_cycle(CycleSpec::of(cycle, sweep.rounds), *seed);
    format!(
        "# The worst cycle found for setting {setting}. Each row is its features and then its target.\n{}",
        spec.alone(setting)
    )
}

/// The regret of the first few settings, findings first, each beside its bound.
fn chart(sweep: &Sweep, cases: &[WorstCase]) -> Chart {
    let shown = judged(cases).sorted_by_key(|(_, it)| !it.is_finding()).take(MOST_LINES);
    let (mut series, mut bounds) = (Vec::new(), Vec::new());
    for (colour, (case, Judgement { outcome, analysis, .. })) in shown.enumerate() {
        let label = words::legend(sweep.spec.settings.grid(case.setting), case.setting, &[]);
        let line = |values: &mut dyn Iterator<Item = Option<f64>>| {
            let points = sweep.stops.all.iter().zip(values);
            let points = points
                .filter_map(|(&round, it)| Some([round.into(), it.filter(|&it| it > 0.0)?].into()));
            ChartSeries::new(&label, SeriesStyle::Band, Some(colour), points)
        };
        // The APAS paper's bound has no curve, as its last value determines it.
        let root = |&round: &u32| {
            Some(analysis.bound? * (f64::from(round) / f64::from(sweep.rounds)).sqrt())
        };
        let own = outcome.curve(Metric::RegretBound).zip(sweep.stops.all.iter().map(root));
        series.push(line(&mut outcome.curve(Metric::Regret)));
        bounds.push(line(&mut own.map(|(own, paper)| own.or(paper))));
    }
    let guides = regret_guides(&series, bounds);
    let axes =
        ["round", "regret on the worst cycle found"].map(|it| ChartAxis::new(it, AxisScale::Log));
    Chart::new(axes, series.into_iter().chain(guides))
}
