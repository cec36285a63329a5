//! A monitor follows long work and can stop it. `cli` shows a progress bar through one, and so does
//! the Python package.

use std::sync::atomic::AtomicBool;

/// Follows long work, from any thread. A plain [`AtomicBool`] is a monitor that can only stop it.
pub trait Monitor: Sync {
    /// Once this flag is set, the work soon ends with
    /// [`Error::Interrupted`](crate::Error::Interrupted).
    fn stop_flag(&self) -> &AtomicBool;

    /// The work begins, and has `total` units. In a run, a unit is one round of one learner.
    fn begin(&self, _total: u64) {}

    /// Some more `units` are done.
    fn advance(&self, _units: u64) {}

    /// Receives warnings as soon as they arise.
    fn warn(&self, _warnings: &[String]) {}
}

impl Monitor for AtomicBool {
    fn stop_flag(&self) -> &AtomicBool {
        self
    }
}
