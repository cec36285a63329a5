//! Implements `regretta run`, which runs a sweep or one shard of it. `cli::main` calls it, and
//! `track`, `reproduce` and `merge` share its helpers for running and printing.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use clap::Args;

use super::arguments::SweepArguments;
use super::monitor::TerminalMonitor;
use super::{console, interrupt};
use crate::analysis::Watchlist;
use crate::engine::EngineOptions;
use crate::error::{Error, Result};
use crate::job::{self, FinishedRun, Provenance, RunOptions, with_job};
use crate::report::{terminal, words};
use crate::sweep::{Shard, Sweep};

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    sweep: SweepArguments,
    /// The folder for the results [default: runs/<the spec's name>]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Replace the results or the checkpoint in that folder
    #[arg(long)]
    force: bool,
    /// Go on from that folder's checkpoint, or start if it has none
    #[arg(long, conflicts_with = "no_checkpoint")]
    resume: bool,
    /// Run only part I of N, counted from 0, for `regretta merge` to join
    #[arg(long, value_name = "I/N", conflicts_with = "no_checkpoint")]
    shard: Option<Shard>,
    /// How often to save the work so far in a checkpoint
    #[arg(long, value_name = "SECONDS", default_value_t = RunOptions::CHECKPOINT_SECONDS)]
    checkpoint_every: f64,
    /// Keep no checkpoint, so that the run cannot be resumed
    #[arg(long, conflicts_with = "checkpoint_every")]
    no_checkpoint: bool,
    /// Skip the short checks, before and after the run, against the float64 reference
    #[arg(long)]
    no_check: bool,
    /// Write the tables, and no figures or report
    #[arg(long)]
    no_report: bool,
}

/// Runs the command, whose whole line is `words`.
pub fn run(arguments: &Arguments, words: &[OsString]) -> Result<()> {
    let started = Instant::now();
    let (sweep, options) = (&arguments.sweep.sweep()?, &arguments.options()?);
    let out = &arguments.out.clone().unwrap_or_else(|| arguments.default_out());
    if options.resume && job::can_resume(out) {
        console::note(format_args!("Resuming from the checkpoint in {}", out.display()));
    }
    let (shard, monitor) = (arguments.shard.unwrap_or(Shard::WHOLE), TerminalMonitor::new());
    let outcome = with_job(sweep, started, Some(out), options, shard, &monitor, |job| {
        match arguments.shard {
            Some(shard) => job.run_shard(shard).map(|Provenance { description, .. }| {
                console::print(format_args!(
                    "Engine:  {description}\nSweep:   {}",
                    terminal::size(sweep)
                ));
                console::print(format_args!(
                    "Shard:   {shard} is done, with {} learners, in {}",
                    shard.learners(&sweep.spec),
                    out.display()
                ));
            }),
            None if job.is_finished()? => {
                console::print(format_args!("The run in {} has finished already.", out.display()));
                Ok(())
            }
            None => job.run(Watchlist::default()).map(|finished| print(sweep, out, &finished)),
        }
    });
    drop(monitor);
    if !matches!(outcome, Ok(()) | Err(Error::Input(_))) && job::can_resume(out) {
        console::note(format_args!(
            "The work so far is saved. To go on:\n  {}",
            interrupt::resuming_command(words)
        ));
    }
    outcome
}

impl Arguments {
    fn options(&self) -> Result<RunOptions> {
        let interval = Duration::try_from_secs_f64(self.checkpoint_every);
        let interval = interval
            .map_err(|_| Error::Input("--checkpoint-every takes seconds, from 0".into()))?;
        Ok(RunOptions {
            engine: self.sweep.engine.options(),
            force: self.force,
            resume: self.resume,
            checkpoint_every: (!self.no_checkpoint).then_some(interval),
            check: !self.no_check,
            report: !self.no_report,
            spec_file: false,
        })
    }

    fn default_out(&self) -> PathBuf {
        let whole = self.sweep.default_out();
        self.shard.map_or(whole.clone(), |Shard { index, count }| {
            whole.join(format!("shard-{index}-of-{count}"))
        })
    }
}

/// Runs a sweep without checkpoints, for a command that has no `--resume`, and leaves its spec
/// beside the results.
pub fn run_at_once(
    sweep: &Sweep,
    started: Instant,
    out: &Path,
    engine: EngineOptions,
    force: bool,
    watchlist: Watchlist,
) -> Result<FinishedRun> {
    let options =
        RunOptions { engine, force, checkpoint_every: None, spec_file: true, ..Default::default() };
    let monitor = &TerminalMonitor::new();
    with_job(sweep, started, Some(out), &options, Shard::WHOLE, monitor, |job| job.run(watchlist))
}

pub fn print(sweep: &Sweep, out: &Path, finished: &FinishedRun) {
    let FinishedRun {
        provenance,
        highlights,
        differences,
        decision,
        kept,
        repeated,
        winner,
        advice,
        trials,
        steps,
        warnings,
        report,
        ..
    } = finished;
    let Provenance { description, check, timing, .. } = provenance;
    let seconds = timing.wall.as_secs_f64();
    let software = if description.software { ", in software" } else { "" };
    let host = match sweep.source.universe() {
        Some(_) => "; but in a universe, all learners run in float64 on the host",
        None if sweep.needs_host() => "; some learners in float64 on the host",
        None => "",
    };
    console::print(format_args!(
        "Engine:  {description}{host}\nSweep:   {}",
        terminal::size(sweep)
    ));
    console::print(format_args!(
        "Speed:   {:.2e} learner-steps a second ({seconds:.2} s{software})",
        *steps as f64 / seconds
    ));
    if let Some(check) = check {
        console::print(format_args!(
            "Checked: against float64, the first steps of {} learners and the whole runs of {repeated}",
            check.learners
        ));
    }
    console::print(format_args!("Results: {}", out.display()));
    if report.is_some() {
        console::print(format_args!("Report:  {}", out.join("report.html").display()));
    }
    if let &Some(kept) = kept {
        console::print(format_args!("Kept:    {}", words::kept(&sweep.spec, kept)));
    }
    // A walk-forward test has the scores that count, and the rankings would flatter beside them.
    let is_tested = decision.as_ref().is_some_and(|it| it.strategy_metrics.is_some());
    let rankings = if is_tested { Vec::new() } else { terminal::rankings(sweep, highlights) };
    let selection = sweep.spec.select.as_ref().zip(decision.as_ref());
    rankings
        .into_iter()
        .chain(selection.into_iter().flat_map(|(select, it)| terminal::decision(sweep, select, it)))
        .chain(terminal::regrets(sweep, highlights))
        .chain(terminal::comparison(sweep, differences))
        .chain(trials.iter().map(terminal::text_table))
        .for_each(|table| console::print(format_args!("\n{table}")));
    if let Some(winner) = winner.filter(|_| sweep.spec.settings.len() > 1) {
        console::print(format_args!("\n{}", terminal::advice(sweep, winner, advice)));
    }
    console::warn(warnings);
}
