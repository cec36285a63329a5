//! Writes to the terminal for the commands in `cli`. A closed pipe, as after `| head`, does not
//! stop a run.

use std::fmt::Display;
use std::io::{self, Write};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::sweep::Sweep;

pub fn print(text: impl Display) {
    let _ = writeln!(io::stdout(), "{text}");
}

pub fn note(text: impl Display) {
    let _ = writeln!(io::stderr(), "{text}");
}

pub fn warn(warnings: &[String]) {
    warnings.iter().for_each(|warning| note(format_args!("warning: {warning}")));
}

/// Prints what a user should know of a sweep before it runs.
pub fn introduce(sweep: &Sweep) {
    sweep.data_summary.iter().for_each(|summary| note(format_args!("Read {summary}")));
    warn(sweep.warnings());
}

/// A bar that shows only on a terminal, and clears itself when dropped.
pub fn progress_bar(steps: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {percent:>3}%  {elapsed}, {eta} left");
    ProgressBar::new(steps)
        .with_style(style.expect("the template is valid"))
        .with_finish(ProgressFinish::AndClear)
}
