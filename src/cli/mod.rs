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
#[command(name = "regretta", version, after_help = "Example:\n  regretta run sweep.toml")]
enum Command {
    /// Run a sweep and write its tables, figures and report
    #[command(
        after_help = "Example:\n  regretta run sweep.toml --set data.seeds=100 --out runs/more-seeds"
    )]
    Run(run::Arguments),
    /// Join the shards of a sweep into the files of one run
    #[command(
        after_help = "Example:\n  regretta merge runs/sweep/shard-0-of-2 runs/sweep/shard-1-of-2 --out runs/merged"
    )]
    Merge(merge::Arguments),
    /// Choose an index tracker for a file of prices, test that choice, and write its weights
    #[command(
        after_help = "Example:\n  regretta track prices.csv --index SP500 --max-holdings 50 --rebalance 21"
    )]
    Track(Box<track::Arguments>),
    /// Check an engine against the float64 reference on a sweep
    #[command(after_help = "Example:\n  regretta verify sweep.toml --engine cpu")]
    Verify(arguments::SweepArguments),
    /// Search for a sequence on which a learner breaks its regret bound
    #[command(after_help = "Example:\n  regretta falsify attack.toml --cycles 100000")]
    Falsify(falsify::Arguments),
    /// List the learners that ship as rules, or print one to copy and change
    #[command(after_help = "Example:\n  regretta rules adam > my-rules.toml")]
    Rules(rules::Arguments),
    /// Draw a finished run's figures and report again, from its tables
    #[command(after_help = "Example:\n  regretta report runs/sweep --table latex")]
    Report(report::Arguments),
    /// Rebuild the APAS paper's results and the textbooks', and set our numbers beside theirs
    #[command(after_help = "Example:\n  regretta reproduce fig2b")]
    Reproduce(reproduce::Arguments),
    /// Time the engines against each other
    #[command(after_help = "Example:\n  regretta bench sweep.toml --engine cpu --engine gpu")]
    Bench(bench::Arguments),
    /// Print a spec's data as CSV, before any shuffling
    #[command(after_help = "Example:\n  regretta data sweep.toml --seed 0 > samples.csv")]
    Data(data::Arguments),
    /// List the GPU adapters
    #[command(after_help = "Example:\n  regretta devices")]
    Devices,
    /// Print a script that completes this command's arguments in a shell
    #[command(after_help = "Example:\n  regretta completions bash > regretta.bash")]
    Completions {
        /// The shell to write them for
        shell: clap_complete::Shell,
    },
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_commands_help_ends_with_an_example_of_it_that_parses() {
        for command in Command::command().get_subcommands_mut() {
            let help = command.render_long_help().to_string();
            let (_, example) = help.split_once("\nExample:\n").unwrap_or_else(|| panic!("{help}"));
            let words: Vec<_> = example.split_whitespace().take_while(|&it| it != ">").collect();
            assert_eq!(words[..2], ["regretta", command.get_name()]);
            assert!(Command::try_parse_from(words).is_ok(), "{example}");
        }
    }
}
