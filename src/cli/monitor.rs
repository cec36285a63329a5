//! Shows the progress and the warnings of a command's long work, and stops that work on a signal.

use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;

use indicatif::ProgressBar;

use super::{console, interrupt};
use crate::sweep::Monitor;

pub struct TerminalMonitor {
    /// The progress bar, once the work has begun.
    bar: OnceLock<ProgressBar>,
    stop: &'static AtomicBool,
}

impl TerminalMonitor {
    pub fn new() -> Self {
        Self { bar: OnceLock::new(), stop: interrupt::stop_flag() }
    }
}

impl Monitor for TerminalMonitor {
    fn stop_flag(&self) -> &AtomicBool {
        self.stop
    }

    fn begin(&self, total: u64) {
        self.bar.get_or_init(|| console::progress_bar(total));
    }

    fn advance(&self, units: u64) {
        let Some(bar) = self.bar.get() else { return };
        bar.inc(units);
        if Some(bar.position()) >= bar.length() {
            bar.finish_and_clear();
        }
    }

    fn warn(&self, warnings: &[String]) {
        match self.bar.get() {
            Some(bar) => bar.suspend(|| console::warn(warnings)),
            None => console::warn(warnings),
        }
    }
}
