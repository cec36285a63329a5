//! Implements `regretta merge`, which joins the shards of a sweep into the files of one run.
//! `cli::main` calls it, and `job::merge` does the work.

use std::path::PathBuf;

use clap::Args;

use super::{console, run};
use crate::error::Result;
use crate::job::{self, RunOptions};

#[derive(Args)]
pub struct Arguments {
    /// The folders of all the shards, in any order
    #[arg(required = true, value_name = "DIR")]
    shards: Vec<PathBuf>,
    /// The folder for the results
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Replace the results in that folder
    #[arg(long)]
    force: bool,
    /// Write the tables, and no figures or report
    #[arg(long)]
    no_report: bool,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let options = RunOptions {
        force: arguments.force,
        report: !arguments.no_report,
        ..RunOptions::default()
    };
    let (sweep, finished) =
        job::merge(&arguments.shards, &arguments.out, &options, &console::warn)?;
    run::print(&sweep, &arguments.out, &finished);
    Ok(())
}
