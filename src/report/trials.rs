//! Writes the tables of a run's trials, for `job::writer`: `halving.csv` and `confirmation.csv`. The
//! terminal and the page show them as they are stored.

use super::tables::{Row, RowWriter};
use super::text_table::TextTable;
use super::{Destination, OutputFile, StoredRun, words};
use crate::analysis::{ConfirmedSetting, MeanDifference, StageOutcome};
use crate::error::Result;
use crate::spec::Spec;

const OF_STAGES: [&str; 6] = ["stage", "seeds", "rounds", "settings", "cutoff", "rank_correlation"];

pub fn write_stages(stages: &[StageOutcome], destination: &mut Destination) -> Result<()> {
    if stages.is_empty() {
        return Ok(());
    }
    let mut table = RowWriter::new(destination, OutputFile::Halving, &OF_STAGES)?;
    for (number, stage) in (1..).zip(stages) {
        table.add_row(|row| {
            let counts = [number, stage.seeds.into(), stage.rounds.into(), stage.settings];
            counts.into_iter().for_each(|count| row.count(count));
            row.number(stage.cutoff);
            row.number(stage.rank_correlation);
        })?;
    }
    table.finish(destination)
}

pub fn write_confirmation(
    spec: &Spec,
    confirmed: &[ConfirmedSetting],
    destination: &mut Destination,
) -> Result<()> {
    if spec.select.as_ref().is_none_or(|select| select.confirm == 0) {
        return Ok(());
    }
    let header = [
        "setting",
        "learner",
        "in_sweep",
        "fresh",
        "fresh_low",
        "fresh_high",
        "difference",
        "difference_low",
        "difference_high",
    ];
    let with_ends = |row: &mut dyn Row, estimate: Option<MeanDifference>| {
        for sign in [0.0, -1.0, 1.0] {
            row.number(estimate.and_then(|it| Some(it.mean + sign * it.margin?)));
        }
    };
    let mut table = RowWriter::new(destination, OutputFile::Confirmation, &header)?;
    for &ConfirmedSetting { setting, in_sweep, fresh, difference } in confirmed {
        table.add_row(|row| {
            row.count(setting);
            row.text(&words::learner(spec.settings.grid(setting), setting, &[]));
            row.number(Some(in_sweep));
            with_ends(row, fresh);
            with_ends(row, difference);
        })?;
    }
    table.finish(destination)
}

/// The tables of the trials that a run had.
pub fn trial_tables(run: &StoredRun) -> Result<Vec<TextTable>> {
    let (spec, mut tables) = (&run.spec, Vec::new());
    if let Some(halving) = &spec.halving {
        let cell = |(at, value): (usize, Option<f64>)| match at {
            ..4 => words::count(value.unwrap_or_default() as u64),
            _ => value.map(words::number).unwrap_or_default(),
        };
        let rows = run.table(OutputFile::Halving, u64::MAX)?.into_iter();
        tables.push(TextTable {
            heading: "Halving",
            introduction: format!(
                "Each stage passed on the settings with the {}, as far as its cutoff. Only the \
                 last stage's settings have rows.",
                words::superlative(halving.goal)
            ),
            header: OF_STAGES.into(),
            rows: rows
                .map(|row| {
                    OF_STAGES.map(|it| row.number(it)).into_iter().enumerate().map(cell).collect()
                })
                .collect(),
        });
    }
    if let Some(select) = spec.select.as_ref().filter(|select| select.confirm > 0) {
        let rows = run.table(OutputFile::Confirmation, u64::MAX)?.into_iter().filter_map(|row| {
            let setting = run.setting_of(&row)?;
            let estimate =
                |name: &str| match (row.number(name), row.number(&format!("{name}_high"))) {
                    (Some(mean), high) => words::estimate(mean, high.map(|high| high - mean)),
                    (None, _) => "diverged".into(),
                };
            let learner = words::learner(spec.settings.grid(setting), setting, &[]);
            Some(
                [setting.to_string(), learner]
                    .into_iter()
                    .chain(["in_sweep", "fresh", "difference"].map(estimate))
                    .collect(),
            )
        });
        tables.push(TextTable {
            heading: "Confirmation",
            introduction: format!(
                "The leaders' {} in the sweep, and on {} fresh seeds with its 95% margin.",
                select.goal.metric,
                words::count(select.confirm.into())
            ),
            header: vec![
                "setting",
                "learner",
                "in the sweep",
                "fresh",
                "less the chosen setting's",
            ],
            rows: rows.collect(),
        });
    }
    Ok(tables)
}
