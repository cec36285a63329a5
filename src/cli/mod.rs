//! Parses the command line and runs the command, for `main.rs` and the Python package's console
//! script. Tables go to stdout, and everything else to stderr.

mod arguments;
mod bench;
mod console;
mod data;
mod devices;
mod falsify;
mod interrupt;
mod merge;
mod monitor;
mod report;
mod reproduce;
mod rules;
mod run;
mod track;
mod verify;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use crate::error::Error;

/// Races online learners in batches, on a GPU or the CPU, and checks them in float64.
#[derive(Parser)]
#[command(version)]
enum Command {
    /// Run a sweep and write its tables, figures and page
    Run(run::Arguments),
    /// Join the shards of a sweep into the files of one run
    Merge(merge::Arguments),
    /// Choose an index tracker for a file of prices, test that choice, and write its weights
    Track(Box<track::Arguments>),
    /// Check an engine against the float64 reference on a sweep
    Verify(arguments::SweepArguments),
    /// Search for a sequence on which a learner breaks its regret bound
    Falsify(falsify::Arguments),
    /// List the learners that ship as rules, or print one to copy and change
    Rules(rules::Arguments),
    /// Draw a finished run's figures and page again, from its tables
    Report(report::Arguments),
    /// Rebuild the APAS paper's results and the textbooks', and set our numbers beside theirs
    Reproduce(reproduce::Arguments),
    /// Time the engines against each other
    Bench(bench::Arguments),
    /// Print a spec's data as CSV, in their own order
    Data(data::Arguments),
    /// List the GPU adapters
    Devices,
    /// Print a shell's completions of this command
    Completions { shell: clap_complete::Shell },
}

/// Runs this process's command line.
pub fn main() -> ExitCode {
    execute(&std::env::args_os().collect::<Vec<_>>()).into()
}

/// Runs the command line `words`, of which the first is the program. Returns the exit code: 0 when
/// done, 1 on a failure or a mismatch, 2 on wrong input, and 130 if it was interrupted.
pub fn execute(words: &[OsString]) -> u8 {
    let outcome = match Command::parse_from(words) {
        Command::Run(arguments) => run::run(&arguments, words),
        Command::Merge(arguments) => merge::run(&arguments),
        Command::Track(arguments) => track::run(&arguments),
        Command::Verify(arguments) => verify::run(&arguments),
        Command::Falsify(arguments) => falsify::run(&arguments),
        Command::Rules(arguments) => rules::run(&arguments),
        Command::Report(arguments) => report::run(&arguments),
        Command::Reproduce(arguments) => reproduce::run(&arguments),
        Command::Bench(arguments) => bench::run(&arguments),
        Command::Data(arguments) => data::run(&arguments),
        Command::Devices => devices::run(),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Command::command(), "regretta", &mut script);
            console::print(String::from_utf8_lossy(&script));
            Ok(())
        }
    };
    let Err(error) = outcome else { return 0 };
    console::note(format_args!("error: {error}"));
    match error {
        Error::Input(_) => 2,
        Error::Interrupted => interrupt::EXIT_CODE,
        _ => 1,
    }
}
