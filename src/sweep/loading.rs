//! From a spec's `[data]` section to its source of rounds.

use crate::data::csv_file::{self, Values};
use crate::data::{Market, Source, Table};
use crate::error::{Error, Result};
use crate::learner::Side;
use crate::limits;
use crate::spec::{Data, DataFile, Simulation, Spec, Task};

/// The source, and how many of its rounds to play. Doubts about a file join the spec's warnings.
pub fn load(spec: &mut Spec) -> Result<(Source, u32)> {
    let simulated = |market: Market, simulation: &Simulation| {
        Ok((Source::Market(market.with_tails(simulation.tails)), simulation.rounds))
    };
    match &spec.data {
        Some(Data::Market { assets, simulation }) => simulated(
            Market::new(*assets as usize, simulation.market_seed, simulation.noise),
            simulation,
        ),
        Some(Data::Fitted { file, assets, simulation }) => {
            let table = read(file, &mut spec.warnings)?;
            let assets = assets_to_fit(file, &table, *assets)?;
            simulated(
                Market::fitted(&table, assets, simulation.market_seed, simulation.noise),
                simulation,
            )
        }
        Some(Data::File(file)) => {
            let table = read(file, &mut spec.warnings)?;
            from_table(spec, table)
        }
        None => Err(Error::Input(
            "the spec needs a [data] section; an empty one is the built-in market".into(),
        )),
    }
}

pub fn from_table(spec: &Spec, table: Table) -> Result<(Source, u32)> {
    let takes_logarithms = spec.task == Task::Tracking
        || spec.settings.grids().iter().any(|grid| grid.structure.side == Side::LogReturn);
    if takes_logarithms && let Some((row, value)) = table.find(|value| value as f32 <= -1.0) {
        return Err(Error::Input(format!(
            "round {} holds {value}, but tracking and log-return need returns above −1",
            row + 1
        )));
    }
    let rounds = table.rounds();
    Ok((Source::Table(table), rounds))
}

fn read(file: &DataFile, warnings: &mut Vec<String>) -> Result<Table> {
    let table = csv_file::read(&file.path, &file.target, file.values, file.decimal)?;
    if file.values == Values::Returns && table.values().all(|value| value > 0.0) {
        let doubt = "has no loss in it; if it holds prices, set values = \"prices\"";
        warnings.push(format!("{} {doubt}", file.path.display()));
    }
    Ok(table)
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
