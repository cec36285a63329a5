//! Implements `regretta reproduce`, which runs the experiments in `commands::reproduce` and prints
//! our numbers beside the published ones. `cli::main` calls it.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use clap::Args;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use itertools::Itertools;

use super::arguments::{EngineArguments, in_terms_of_flags, of_assets, with_flags};
use super::{console, falsify, run};
use crate::analysis::Watchlist;
use crate::commands::falsify::{Falsification, SearchBudget, WorstCase, check_folder};
use crate::commands::reproduce::{
    ClaimSource, Experiment, ExperimentResults, ExperimentRun, catalogue,
};
use crate::data::ValueKind;
use crate::error::{Error, Result};
use crate::report::{FolderClaim, write_chart};
use crate::sweep::Sweep;

const HOW_TO_GET_DATA: &str = "it needs --data FILE, and to track an index --index NAME: a CSV file of daily prices, with a \
    column for each stock and one for the index, such as yfinance's \
    download(tickers)[\"Close\"].dropna(axis=1).to_csv(FILE) writes";

#[derive(Args)]
pub struct Arguments {
    /// What to reproduce [default: everything but portfolios]
    #[arg(value_parser = item())]
    items: Vec<&'static Experiment>,
    /// Real prices: a CSV file with a column for each asset and one for any index
    #[arg(long, value_name = "FILE")]
    data: Option<String>,
    /// The index's column, which `portfolios` leaves out and does not need
    #[arg(long, value_name = "NAME", requires = "data")]
    index: Option<String>,
    /// What the file holds
    #[arg(long, default_value = "prices", requires = "data", value_parser = of_assets())]
    values: ValueKind,
    /// Draw the APAS paper's synthetic data from a market fitted to that file, as the paper does
    #[arg(long, requires = "index")]
    fitted: bool,
    /// The folder for the results
    #[arg(long, value_name = "DIR", default_value = "runs/reproduce")]
    out: PathBuf,
    /// Replace the results in that folder
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    engine: EngineArguments,
}

fn item() -> impl TypedValueParser<Value = &'static Experiment> {
    let value =
        |item: &Experiment| PossibleValue::new(item.name).aliases(item.aliases).help(item.title);
    PossibleValuesParser::new(catalogue().map(value)).try_map(|name| {
        let is_named = |item: &&Experiment| item.name == name || item.aliases.contains(&&*name);
        catalogue().find(is_named).ok_or("unknown name")
    })
}

/// One of an experiment's runs, ready to start, with its folder.
enum PlannedRun {
    Sweep(Sweep, PathBuf),
    Search(Falsification, PathBuf),
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let items: Vec<&Experiment> = match &arguments.items[..] {
        [] => catalogue().filter(|item| item.source != ClaimSource::Literature).collect(),
        named => named.iter().copied().unique_by(|item| item.name).collect(),
    };
    // Plan every run first, so that bad input is refused before anything runs.
    let plan = |item: &&Experiment| match item.needs_file && arguments.data.is_none() {
        true => Ok(Vec::new()),
        false => item.variations.iter().map(|variation| arguments.plan(item, variation)).collect(),
    };
    let plans: Vec<Vec<PlannedRun>> = items.iter().map(plan).collect::<Result<_>>()?;

    for (item, plan) in items.iter().zip(plans) {
        console::print(format_args!("{}: {}", item.name, item.title));
        if plan.is_empty() {
            console::print(format_args!("Skipped, as {HOW_TO_GET_DATA}.\n"));
            continue;
        }
        let started = Instant::now();
        if let PlannedRun::Sweep(sweep, _) = &plan[0] {
            console::introduce(sweep);
        }
        let results: Vec<ExperimentResults> =
            plan.iter().map(|planned| arguments.execute(planned)).collect::<Result<_>>()?;
        let sentences = item.sentences(&results).iter().map(|it| format!("- {it}")).join("\n");
        let out = arguments.out.join(item.name);
        write(
            &out.join(format!("beside-the-{}.txt", item.source)),
            &format!("{}\n{sentences}\n", item.title),
        )?;
        if let Some((name, chart)) = item.figure {
            write_chart(&out.join(name), &chart(&results))?;
        }
        let seconds = started.elapsed().as_secs_f64();
        console::print(format_args!("{sentences}\nResults: {} ({seconds:.1} s)", out.display()));
        for figure in figures(&out) {
            console::print(format_args!("Figure:  {}", figure.display()));
        }
        console::print("");
    }
    Ok(())
}

impl Arguments {
    fn plan(&self, item: &Experiment, variation: &ExperimentRun) -> Result<PlannedRun> {
        let mut overrides: Vec<String> =
            variation.overrides.iter().map(|&each| each.into()).collect();
        let is_fitted = self.fitted && item.source == ClaimSource::Paper;
        if let Some(path) = self.data.as_ref().filter(|_| item.needs_file || is_fitted) {
            let source = if item.needs_file { "file" } else { "fitted" };
            let path = std::path::absolute(path)
                .map_err(|cause| Error::unreadable(path.as_ref(), cause))?;
            let (path, values) = (path.to_string_lossy(), self.values.to_string());
            let index = match (self.index.as_deref(), item.source) {
                (index, ClaimSource::Literature) => index.map(|name| ("exclude", name)),
                (Some(name), _) => Some(("target", name)),
                (None, _) => return Err(Error::Input(format!("{} needs --index NAME", item.name))),
            };
            let keys =
                [("source", source), ("path", &path), ("values", &values)].into_iter().chain(index);
            overrides
                .extend(keys.map(|(key, text)| format!("data.{key}={}", toml::Value::from(text))));
        }
        let out = self.out.join(item.name).join(variation.name);
        if item.is_search {
            check_folder(&out, self.force)?;
            let search = Falsification::new(|more| item.load(more), SearchBudget::DEFAULT)?;
            return Ok(PlannedRun::Search(search, out));
        }
        let mut sweep = Sweep::new(item.load(&overrides)?)
            .map_err(|error| in_terms_of_flags(error, &["values"]))?;
        sweep.spec.warnings.iter_mut().for_each(|it| *it = with_flags(it.clone(), &["values"]));
        FolderClaim::new(&out, &sweep.spec, true, self.force).with_spec_file().check()?;
        Ok(PlannedRun::Sweep(sweep, out))
    }

    fn execute(&self, planned: &PlannedRun) -> Result<ExperimentResults> {
        match planned {
            PlannedRun::Sweep(sweep, out) => self.run_sweep(sweep, out),
            PlannedRun::Search(search, out) => {
                let (findings, _) = falsify::search(search, self.engine.options(), out)?;
                let summaries = findings.cases.iter().map(WorstCase::summary).collect_vec();
                Ok(ExperimentResults::new(&search.sweep, summaries.iter(), Vec::new()))
            }
        }
    }

    fn run_sweep(&self, sweep: &Sweep, out: &Path) -> Result<ExperimentResults> {
        let (started, engine) = (Instant::now(), self.engine.options());
        let settings = (0..sweep.spec.settings.len()).map(|setting| (setting, true)).collect();
        let all = Watchlist { settings, ..Watchlist::default() };
        let finished = run::run_at_once(sweep, started, out, engine, self.force, all)?;
        console::warn(&finished.warnings);
        Ok(ExperimentResults::new(sweep, finished.watched.values(), finished.differences))
    }
}

/// The PDF figures of an experiment as a whole, or of its only run.
fn figures(out: &Path) -> impl Iterator<Item = PathBuf> {
    let files =
        [out.into(), out.join("figures")].into_iter().flat_map(fs::read_dir).flatten().flatten();
    files.map(|file| file.path()).filter(|path| path.extension() == Some("pdf".as_ref())).sorted()
}

fn write(path: &Path, text: &str) -> Result<()> {
    fs::write(path, text).map_err(|cause| Error::unwritable(path, cause))
}
