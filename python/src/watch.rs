//! Does long work on another thread, without the GIL. The calling thread passes its progress and
//! warnings on to Python, and stops it on a signal such as Ctrl-C.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::Duration;

use pyo3::prelude::*;
use regretta::Monitor;

use crate::output::raise;

/// How often to look for a signal, and to report progress.
const POLL: Duration = Duration::from_millis(50);

/// What the worker and the calling thread share.
struct SharedMonitor {
    stop: AtomicBool,
    done: AtomicU64,
    total: AtomicU64,
    warnings: Sender<String>,
}

impl Monitor for SharedMonitor {
    fn stop_flag(&self) -> &AtomicBool {
        &self.stop
    }

    fn begin(&self, total: u64) {
        self.total.store(total, Ordering::Relaxed);
    }

    fn advance(&self, units: u64) {
        self.done.fetch_add(units, Ordering::Relaxed);
    }

    fn warn(&self, warnings: &[String]) {
        for warning in warnings {
            self.warnings.send(warning.clone()).expect("the receiver outlives the work");
        }
    }
}

impl SharedMonitor {
    /// Tells the `watcher` what is new. An exception from it, or from a signal, is the result.
    fn report(&self, watcher: &Bound<PyAny>, warnings: &Receiver<String>) -> PyResult<()> {
        watcher.py().check_signals()?;
        for warning in warnings.try_iter() {
            watcher.call_method1("warn", (warning,))?;
        }
        let [done, total] = [&self.done, &self.total].map(|it| it.load(Ordering::Relaxed));
        watcher.call_method1("update", (done, total)).map(drop)
    }
}

/// Does `work` for a `regretta._watcher.Watcher`.
pub fn watched<T: Send>(
    watcher: &Bound<PyAny>,
    work: impl FnOnce(&dyn Monitor) -> regretta::Result<T> + Send,
) -> PyResult<T> {
    let (py, (sender, warnings)) = (watcher.py(), mpsc::channel());
    let monitor =
        SharedMonitor { stop: false.into(), done: 0.into(), total: 0.into(), warnings: sender };
    let (is_done, caller) = (AtomicBool::new(false), thread::current());
    thread::scope(|scope| {
        let worker = scope.spawn(|| {
            let outcome = work(&monitor);
            is_done.store(true, Ordering::Relaxed);
            caller.unpark();
            outcome
        });
        let mut reported = Ok(());
        while reported.is_ok() && !is_done.load(Ordering::Relaxed) && !worker.is_finished() {
            py.detach(|| thread::park_timeout(POLL));
            reported = monitor.report(watcher, &warnings);
        }
        monitor.stop.store(true, Ordering::Relaxed);
        let outcome =
            py.detach(|| worker.join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        reported?;
        monitor.report(watcher, &warnings)?;
        outcome.map_err(raise)
    })
}
