//! From a spec's `[data]` section to its source of rounds.

use std::path::Path;

use crate::data::csv_file::{self, Values};
use crate::data::{Labels, Market, Source, Split, Synthetic, Table, libsvm_file};
use crate::error::{Error, Result};
use crate::learner::Side;
use crate::limits;
use crate::spec::{DataFile, DataSource, Format, Simulation, Spec, Task};

/// The source, and how its rows are used. Doubts about a file join the spec's warnings.
pub fn load(spec: &mut Spec) -> Result<(Source, Split)> {
    let data = spec.data.as_ref().ok_or_else(|| {
        Error::Input("the spec needs a [data] section; an empty one is the built-in market".into())
    })?;
    let simulated = |market: Market, simulation: &Simulation| {
        (Source::Market(market.with_tails(simulation.tails)), simulation.rounds)
    };
    let (source, rows) = match &data.source {
        DataSource::Market { assets, simulation } => simulated(
            Market::new(*assets as usize, simulation.market_seed, simulation.noise),
            simulation,
        ),
        DataSource::Fitted { file, assets, simulation } => {
            let (table, _) = read(file, Task::Tracking, &mut spec.warnings)?;
            let assets = assets_to_fit(file, &table, *assets)?;
            simulated(
                Market::fitted(&table, assets, simulation.market_seed, simulation.noise),
                simulation,
            )
        }
        DataSource::Linear(stream)
        | DataSource::Separable(stream)
        | DataSource::CoinFlip(stream) => {
            (Source::Synthetic(Synthetic::new(stream.recipe())), stream.rounds)
        }
        DataSource::File(file) => {
            let (table, rows) = read(file, spec.task, &mut spec.warnings)?;
            return store(spec, table, rows);
        }
        DataSource::Table => {
            return Err(Error::Input(
                "source = \"table\" is for a program that supplies one".into(),
            ));
        }
    };
    Ok((source, data.split(rows, 0)?))
}

/// As [`load`], for a table that a program supplies.
pub fn from_table(spec: &Spec, mut table: Table) -> Result<(Source, Split)> {
    if spec.data.as_ref().is_some_and(|data| !matches!(data.source, DataSource::Table)) {
        return Err(Error::Input(
            "a table was supplied, so the spec must have no [data] section, or source = \"table\""
                .into(),
        ));
    }
    if spec.task == Task::Classification {
        table = Labels::of_numbers(table)
            .map_err(|cause| Error::Input(format!("the table's targets: {cause}")))?;
    }
    let rows = table.rounds();
    store(spec, table, rows)
}

/// Any rows past the first `rows` are a test file's.
fn store(spec: &Spec, table: Table, rows: u32) -> Result<(Source, Split)> {
    let takes_logarithms = spec.task == Task::Tracking
        || spec.settings.grids().iter().any(|grid| grid.structure.side == Side::LogReturn);
    if takes_logarithms && let Some((row, value)) = table.find(|value| value as f32 <= -1.0) {
        return Err(Error::Input(format!(
            "round {} holds {value}, but tracking and log-return need returns above −1",
            row + 1
        )));
    }
    let split = match &spec.data {
        Some(data) => data.split(rows, table.rounds() - rows)?,
        None => Split::plain(rows),
    };
    Ok((Source::Table(table), split))
}

/// The file's rows above those of its test file, and how many are its own.
fn read(file: &DataFile, task: Task, warnings: &mut Vec<String>) -> Result<(Table, u32)> {
    let fault = |path: &Path, cause| Error::Input(format!("{}: {cause}", path.display()));
    let mut labels = (task == Task::Classification).then(Labels::default);
    let (mut table, rows) = match file.format {
        Format::Libsvm => libsvm_file::read(&file.path, file.test.as_deref(), labels.as_mut())?,
        Format::Csv { ref target, values, decimal } => {
            let mut read = |path| csv_file::read(path, target, values, decimal, labels.as_mut());
            let mut table = read(&file.path)?;
            if values == Values::Returns && table.values().all(|value| value > 0.0) {
                let doubt = "has no loss in it; if it holds prices, set values = \"prices\"";
                warnings.push(format!("{} {doubt}", file.path.display()));
            }
            let rows = table.rounds();
            if let Some(path) = &file.test {
                let unmatched = |name| {
                    fault(path, format!("only it or the training file has the column {name:?}"))
                };
                let test = read(path)?.arranged_as(table.names()).map_err(unmatched)?;
                table = table.followed_by(&test)?;
            }
            (table, rows)
        }
    };
    if let Some(labels) = labels {
        table = labels.decode(table).map_err(|cause| fault(&file.path, cause))?;
    }
    Ok((table, rows))
}

fn assets_to_fit(file: &DataFile, table: &Table, wanted: Option<u32>) -> Result<usize> {
    let available = table.features().ncols() as u32;
    let (assets, most) = (wanted.unwrap_or(available), limits::FITTED_ASSETS);
    let fault = if table.rounds() < 2 {
        "a covariance needs two rounds of returns".into()
    } else if assets > available {
        format!("it has {available} assets, so a market fitted to it cannot have {assets}")
    } else if assets > most {
        format!("a fitted market takes at most {most} of its {available} assets; set `assets`")
    } else {
        return Ok(assets as usize);
    };
    Err(Error::Input(format!("{}: {fault}", file.path.display())))
}
