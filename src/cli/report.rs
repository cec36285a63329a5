//! Implements `regretta report`, which draws a finished run's figures and page again from its
//! files, or prints its leading settings as a table. `cli::main` calls it.

use std::path::PathBuf;

use clap::Args;

use super::arguments::one_of;
use super::console;
use crate::engine::thread_pool;
use crate::error::Result;
use crate::report::{StoredRun, TableMarkup, leaders_table, listed_settings, publish_again};

#[derive(Args)]
pub struct Arguments {
    /// The folder of a finished run
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Change the figures, as in "figure=[{ kind = 'profile', value = 'updates', x = 'lambda' }]"
    #[arg(long = "set", value_name = "KEY=VALUE")]
    overrides: Vec<String>,
    /// Print the leading settings as a table in this markup, and draw nothing
    #[arg(long, value_name = "MARKUP", conflicts_with = "overrides", value_parser = one_of::<TableMarkup>())]
    table: Option<TableMarkup>,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let run = StoredRun::open(&arguments.folder, &arguments.overrides)?;
    if let Some(markup) = arguments.table {
        let shown = run.shown(&listed_settings(&run).into_iter().collect())?;
        console::print(format_args!("{}", leaders_table(&run, &shown).marked_up(markup)));
        return Ok(());
    }
    console::warn(&publish_again(&run, &thread_pool(None)?)?);
    console::print(format_args!("Report: {}", arguments.folder.join("report.html").display()));
    Ok(())
}
