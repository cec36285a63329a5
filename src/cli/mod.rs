//! The command line. Tables go to stdout, and everything else to stderr.

mod arguments;
mod bench;
mod console;
mod data;
mod devices;
mod job;
mod report;
mod reproduce;
mod run;
mod track;
mod verify;

use std::process::ExitCode;

use clap::Parser;

use crate::error::Error;

/// Races online learners in batches, on a GPU or the CPU, and checks them in float64.
#[derive(Parser)]
#[command(version)]
enum Command {
    /// Run a sweep and write its tables, figures and page
    Run(run::Arguments),
    /// Choose an index tracker for a file of prices, test that choice, and write its weights
    Track(Box<track::Arguments>),
    /// Check an engine against the float64 reference on a sweep
    Verify(arguments::SweepArguments),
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
}

/// Runs the command. Exits with 0 when done, 1 on a failure or a mismatch, and 2 on wrong input.
pub fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Run(arguments) => run::run(&arguments),
        Command::Track(arguments) => track::run(&arguments),
        Command::Verify(arguments) => verify::run(&arguments),
        Command::Report(arguments) => report::run(&arguments),
        Command::Reproduce(arguments) => reproduce::run(&arguments),
        Command::Bench(arguments) => bench::run(&arguments),
        Command::Data(arguments) => data::run(&arguments),
        Command::Devices => devices::run(),
    };
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    console::note(format_args!("error: {error}"));
    ExitCode::from(if matches!(error, Error::Input(_)) { 2 } else { 1 })
}
