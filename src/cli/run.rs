//! `regretta run`

use std::path::{Path, PathBuf};
use std::time::Instant;

use clap::Args;

use super::arguments::SweepArguments;
use super::console;
use crate::analysis::{Highlights, Summariser};
use crate::engine::{Engine, EngineKind};
use crate::error::Result;
use crate::report::manifest::Manifest;
use crate::report::{Folder, StoredRun, Tables, publish, remove_figures, terminal};
use crate::sweep::{Sweep, Timing, verify};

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
    let sweep = arguments.sweep.sweep()?;
    let engine = sweep.engine(arguments.sweep.engine_options())?;
    let description = engine.backend.describe(sweep.source.features());
    let default_out =
        || Path::new("runs").join(arguments.sweep.spec.file_stem().unwrap_or_default());
    let out = arguments.out.clone().unwrap_or_else(default_out);
    let mut folder = Folder::claim(&out, arguments.force)?;
    let tables = Tables::new(&sweep, &mut folder)?;

    let wants_check = !arguments.no_check && description.engine != EngineKind::Reference;
    // Drivers differ, so each run first shows that this one computes the learners correctly.
    let check = || terminal::require_match(verify::briefly(&sweep, &*engine.backend)?);
    let check = wants_check.then(check).transpose()?;
    let setup = started.elapsed();
    let (timing, highlights) = race(&sweep, &engine, tables)?;

    let new_warnings = terminal::warnings(&highlights);
    let warnings = &[sweep.warnings(), &new_warnings].concat();
    Manifest {
        sweep: &sweep,
        description: &description,
        check: check.as_ref(),
        setup,
        timing,
        highlights: &highlights,
        warnings,
    }
    .write(&mut folder)?;
    remove_figures(&out)?;
    folder.commit()?;

    let seconds = timing.wall.as_secs_f64();
    let software = if description.software { ", in software" } else { "" };
    console::print(format_args!("Engine:  {description}\nSweep:   {}", terminal::size(&sweep)));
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
    terminal::rankings(&sweep, &highlights)
        .into_iter()
        .chain(terminal::regrets(&sweep, &highlights))
        .for_each(|table| console::print(format_args!("\n{table}")));
    console::warn(&new_warnings);
    if !arguments.no_report {
        console::warn(&publish(&StoredRun::open(&out, &[])?)?);
    }
    Ok(())
}

fn race(sweep: &Sweep, engine: &Engine, mut tables: Tables) -> Result<(Timing, Highlights)> {
    let bar = console::progress_bar(sweep.steps());
    let mut summariser = Summariser::new(sweep);
    let mut highlights = Highlights::default();
    let timing = sweep.drive(engine, &|steps| bar.inc(steps), |outcome| {
        tables.add_outcome(&outcome)?;
        summariser.add(&outcome).map_or(Ok(()), |summary| {
            highlights.add(&summary);
            tables.add_summary(&summary)
        })
    })?;
    tables.finish()?;
    Ok((timing, highlights))
}
