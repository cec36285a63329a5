//! Implements `regretta report`, which draws a finished run's figures and page again from its
//! tables. `cli::main` calls it.

use std::path::PathBuf;

use clap::Args;

use super::console;
use crate::engine::thread_pool;
use crate::error::Result;
use crate::report::{StoredRun, publish};

#[derive(Args)]
pub struct Arguments {
    /// The folder of a finished run
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Change the figures, as in "figure=[{ kind = 'profile', value = 'updates', x = 'lambda' }]"
    #[arg(long = "set", value_name = "KEY=VALUE")]
    overrides: Vec<String>,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let run = StoredRun::open(&arguments.folder, &arguments.overrides)?;
    console::warn(&publish(&run, None, &thread_pool(None)?)?);
    console::print(format_args!("Report: {}", arguments.folder.join("report.html").display()));
    Ok(())
}
