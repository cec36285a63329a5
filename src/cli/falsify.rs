//! Implements `regretta falsify`, which searches for sequences that break a spec's regret bounds.
//! `cli::main` calls it, and `reproduce` shares its search.

use std::path::{Path, PathBuf};

use clap::{Args, value_parser};

use super::arguments::SweepArguments;
use super::console;
use super::monitor::TerminalMonitor;
use crate::commands::falsify::{self, Falsification, Findings, SearchBudget};
use crate::engine::{EngineInfo, EngineOptions};
use crate::error::Result;
use crate::limits;

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    sweep: SweepArguments,
    /// The folder for the results [default: runs/<the spec's name>]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Replace the results of an earlier search in that folder
    #[arg(long)]
    force: bool,
    /// How many cycles to try for each setting; more look harder
    #[arg(long, value_name = "N", default_value_t = SearchBudget::DEFAULT.cycles,
          value_parser = value_parser!(u32).range(1..=i64::from(limits::SEARCHED_CYCLES)))]
    cycles: u32,
    /// The horizon on which the worst cycles are judged
    #[arg(long, value_name = "T", default_value_t = SearchBudget::DEFAULT.rounds,
          value_parser = value_parser!(u32).range(i64::from(SearchBudget::LEAST_ROUNDS)..=i64::from(limits::ROUNDS)))]
    rounds: u32,
    /// Which cycles to try; another seed tries others
    #[arg(long, default_value_t = SearchBudget::DEFAULT.seed)]
    seed: u32,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let &Arguments { ref sweep, cycles, rounds, seed, force, .. } = arguments;
    let task =
        Falsification::new(|more| sweep.spec_with(more), SearchBudget { cycles, rounds, seed })?;
    let out = arguments.out.clone().unwrap_or_else(|| sweep.default_out());
    falsify::check_folder(&out, force)?;
    let (findings, description) = search(&task, sweep.engine.options(), &out)?;

    let Findings { cases, steps, time } = &findings;
    let (seconds, software) =
        (time.as_secs_f64(), if description.software { ", in software" } else { "" });
    console::print(format_args!(
        "Engine:  {description}\nSpeed:   {:.2e} learner-steps a second in the search ({seconds:.2} s{software})\nResults: {}\n\n{}",
        *steps as f64 / seconds,
        out.display(),
        falsify::text(&task, cases)
    ));
    Ok(())
}

/// Searches with a progress bar, and writes the files into `out`.
pub fn search(
    task: &Falsification,
    options: EngineOptions,
    out: &Path,
) -> Result<(Findings, EngineInfo)> {
    task.search(options, Some(out), &TerminalMonitor::new())
}
