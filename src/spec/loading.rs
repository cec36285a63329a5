//! Turns a spec's `[data]` section into a source of rounds, reading any files that it names.
//! `Sweep::new` and `Sweep::with_table` call this.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use ndarray::Axis;

use super::{DataFile, DataSource, FileFormat, MarketSpec, Spec, Task};
use crate::data::audit::Audit;
use crate::data::csv_file::{self, CsvData, CsvOptions};
use crate::data::{
    HoldoutSplit, Labels, Market, Source, SyntheticStream, Table, ValueKind, libsvm_file,
};
use crate::error::{Error, Result};
use crate::learner::SideLoss;
use crate::limits;

/// A sweep's rows, and their split into training and held-out rows.
#[derive(Debug)]
pub struct LoadedData {
    pub source: Arc<Source>,
    pub split: HoldoutSplit,
    /// One line on what was read, if anything was.
    pub summary: Option<String>,
}

/// A file's rows, followed by those of its test file.
struct FileRows {
    table: Table,
    /// Number of rows that are not from the test file.
    rows: u32,
    summary: Option<String>,
}

/// Loads the spec's data. Doubts about a file join the spec's warnings.
pub fn load(spec: &mut Spec) -> Result<LoadedData> {
    let (task, mut summary) = (spec.task, None);
    let data = spec.data.as_ref().ok_or_else(|| {
        Error::Input("the spec needs a [data] section; an empty one is the built-in market".into())
    })?;
    let simulated = |market: Market, simulation: &MarketSpec| {
        let &MarketSpec { rounds, market_seed, tails, .. } = simulation;
        let market = match data.checked_switch(rounds, market.assets().len())? {
            Some(every) => market.drifting(market_seed, every, rounds),
            None if task == Task::Portfolio => market.without_index(),
            None => market,
        };
        Ok((Source::Market(market.with_tails(tails)), rounds))
    };
    let (source, rows) = match &data.source {
        DataSource::Market { assets, simulation } => simulated(
            Market::new(*assets as usize, simulation.market_seed, simulation.noise),
            simulation,
        )?,
        DataSource::Fitted { file, assets, simulation } => {
            let contents = read(file, task.of_fitting(), data.shuffle, &mut spec.warnings)?;
            let table = contents.table;
            summary = contents.summary;
            let assets = assets_to_fit(file, &table, *assets)?;
            simulated(
                Market::fitted(&table, assets, simulation.market_seed, simulation.noise),
                simulation,
            )?
        }
        DataSource::Linear(stream)
        | DataSource::Separable(stream)
        | DataSource::CoinFlip(stream) => {
            let (options, rows) = (stream.options(), stream.rounds);
            let stream = match data.checked_switch(rows, options.features as usize)? {
                Some(every) => SyntheticStream::drifting(options, every, rows),
                None => SyntheticStream::new(options),
            };
            (Source::Synthetic(stream), rows)
        }
        DataSource::Cycle(cycle) => (Source::Cycles(cycle.cycles()), cycle.rounds),
        DataSource::File(file) => {
            let contents = read(file, spec.task, data.shuffle, &mut spec.warnings)?;
            return store(spec, contents);
        }
        DataSource::Table => {
            return Err(Error::Input(
                "source = \"table\" is for a program that supplies one".into(),
            ));
        }
    };
    Ok(LoadedData { source: source.into(), split: data.split(rows, 0)?, summary })
}

/// Does the work of [`load`] for a table that a program supplies.
pub fn from_table(spec: &mut Spec, mut table: Table) -> Result<LoadedData> {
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
    let values = if spec.task.holds_assets() { ValueKind::Returns } else { ValueKind::Features };
    let is_shuffled = spec.data.as_ref().is_some_and(|data| data.shuffle);
    let has_labels_in_order = spec.task == Task::Classification && !is_shuffled;
    let target = (spec.task != Task::Portfolio).then_some("the target");
    spec.warnings.extend(audit(&mut table, target, values, has_labels_in_order));
    store(spec, FileRows { rows: table.rounds(), table, summary: None })
}

/// The audit's warnings. Without a `target`, the assets are set beside their mean, and the table is
/// left with an index that returns 0, against which an excess return is a log wealth.
fn audit(
    table: &mut Table,
    target: Option<&str>,
    values: ValueKind,
    has_labels_in_order: bool,
) -> Vec<String> {
    if let Some(target) = target {
        return Audit { table, target, values, has_labels_in_order }.warnings();
    }
    let means = table.features().mean_axis(Axis(1)).expect("a table has a feature");
    table.targets_mut().assign(&means);
    let audit = Audit { table, target: "their mean", values, has_labels_in_order };
    let warnings = if table.features().ncols() > 1 { audit.warnings() } else { Vec::new() };
    table.targets_mut().fill(0.0);
    warnings
}

fn store(spec: &Spec, FileRows { table, rows, summary }: FileRows) -> Result<LoadedData> {
    let takes_logarithms = spec.task.holds_assets()
        || spec.settings.grids().iter().any(|grid| grid.structure.side == SideLoss::LogReturn);
    if takes_logarithms && let Some((row, value)) = table.find(|value| value as f32 <= -1.0) {
        return Err(Error::Input(format!(
            "round {} holds {value}, but portfolios, tracking and log-return need returns above −1",
            row + 1
        )));
    }
    let split = match &spec.data {
        Some(data) => data.split(rows, table.rounds() - rows)?,
        None => HoldoutSplit::plain(rows),
    };
    Ok(LoadedData { source: Source::Table(table).into(), split, summary })
}

fn read(
    file: &DataFile,
    task: Task,
    is_shuffled: bool,
    warnings: &mut Vec<String>,
) -> Result<FileRows> {
    let mut labels = (task == Task::Classification).then(Labels::default);
    let mut contents = match &file.format {
        FileFormat::Csv(options) => read_csv(file, options, labels.as_mut(), warnings)?,
        FileFormat::Libsvm => {
            let (table, rows) =
                libsvm_file::read(&file.paths[0], file.test.as_deref(), labels.as_mut())?;
            let summary = Some(format!("{rows} rows, {} features", table.features().ncols()));
            FileRows { table, rows, summary }
        }
    };
    if let Some(labels) = labels {
        contents.table =
            labels.decode(contents.table).map_err(|cause| fault(&file.paths[0], cause))?;
    }
    let (target, values) = match &file.format {
        FileFormat::Csv(options) => (options.target.as_deref(), options.values),
        FileFormat::Libsvm => (Some("the label"), ValueKind::Features),
    };
    let has_labels_in_order = task == Task::Classification && !is_shuffled;
    warnings.extend(audit(&mut contents.table, target, values, has_labels_in_order));
    Ok(contents)
}

fn read_csv(
    file: &DataFile,
    options: &CsvOptions,
    mut labels: Option<&mut Labels>,
    warnings: &mut Vec<String>,
) -> Result<FileRows> {
    let mut read = |paths: &[PathBuf]| {
        csv_file::read(paths, file.target_path.as_deref(), options, labels.as_deref_mut())
    };
    let CsvData { mut table, summary, warnings: of_file } = read(&file.paths)?;
    warnings.extend(of_file);
    let rows = table.rounds();
    if let Some(path) = &file.test {
        let unmatched =
            |name| fault(path, format!("only it or the training file has the column {name:?}"));
        let test = read(std::slice::from_ref(path))?
            .table
            .arranged_as(table.names())
            .map_err(unmatched)?;
        table = table.followed_by(&test)?;
    }
    Ok(FileRows { table, rows, summary: Some(summary) })
}

fn fault(path: &Path, cause: String) -> Error {
    Error::Input(format!("{}: {cause}", path.display()))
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
    Err(self::fault(&file.paths[0], fault))
}
