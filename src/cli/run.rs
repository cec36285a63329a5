//! `regretta run`

use std::path::{Path, PathBuf};
use std::time::Instant;

use clap::Args;

use super::arguments::SweepArguments;
use super::console;
use super::job::{Finished, Job};
use crate::error::Result;
use crate::report::terminal;
use crate::sweep::Sweep;

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    sweep: SweepArguments,
    /// The folder for the results [default: runs/<the spec's name>]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Replace the results in that folder
    #[arg(long)]
    force: bool,
    /// Skip the short check against the float64 reference
    #[arg(long)]
    no_check: bool,
    /// Write the tables, and no figures or page
    #[arg(long)]
    no_report: bool,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let started = Instant::now();
    let sweep = &arguments.sweep.sweep()?;
    let default_out =
        || Path::new("runs").join(arguments.sweep.spec.file_stem().unwrap_or_default());
    let out = &arguments.out.clone().unwrap_or_else(default_out);
    let (engine, is_checked) = (arguments.sweep.engine.options(), !arguments.no_check);
    let job = Job { sweep, started, engine, out, may_replace: arguments.force, is_checked };
    print(sweep, out, &job.run(|_| {})?);
    if arguments.no_report { Ok(()) } else { job.report() }
}

pub fn print(sweep: &Sweep, out: &Path, finished: &Finished) {
    let Finished { description, check, timing, highlights, differences, decision, warnings } =
        finished;
    let seconds = timing.wall.as_secs_f64();
    let software = if description.software { ", in software" } else { "" };
    let host = if sweep.has_host_jobs() { "; some learners in float64 on the host" } else { "" };
    console::print(format_args!(
        "Engine:  {description}{host}\nSweep:   {}",
        terminal::size(sweep)
    ));
    console::print(format_args!(
        "Speed:   {:.2e} learner-steps a second ({seconds:.2} s{software})",
        sweep.steps() as f64 / seconds
    ));
    if let Some(check) = check {
        console::print(format_args!(
            "Checked: a sample of {} matches the float64 reference",
            check.learners
        ));
    }
    console::print(format_args!("Results: {}", out.display()));
    let leaders = match sweep.spec.select.as_ref().zip(decision.as_ref()) {
        Some((select, decision)) => terminal::decision(sweep, select, decision),
        None => terminal::rankings(sweep, highlights),
    };
    leaders
        .into_iter()
        .chain(terminal::regrets(sweep, highlights))
        .chain(terminal::comparison(sweep, differences))
        .for_each(|table| console::print(format_args!("\n{table}")));
    console::warn(warnings);
}
