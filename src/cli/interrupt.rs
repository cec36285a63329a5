//! Stopping cleanly on Ctrl-C or SIGTERM.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::thread;
use std::time::Duration;

use itertools::Itertools;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

pub const EXIT_CODE: u8 = 130;

/// `timeout` sends its signal twice, so only one that comes this much later is a second.
const GRACE: Duration = Duration::from_millis(500);

/// From the first call on, a signal sets this flag, and a second one ends the process at once.
pub fn stop_flag() -> &'static AtomicBool {
    static STOP: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| {
        let [stop, is_overdue] = [(); 2].map(|()| Arc::new(AtomicBool::new(false)));
        for signal in [SIGINT, SIGTERM] {
            flag::register_conditional_shutdown(signal, EXIT_CODE.into(), is_overdue.clone())
                .and_then(|_| flag::register(signal, stop.clone()))
                .expect("these signals can be caught");
        }
        let watched = stop.clone();
        thread::spawn(move || {
            while !is_overdue.load(Ordering::Relaxed) {
                let was_stopped = watched.load(Ordering::Relaxed);
                thread::sleep(GRACE);
                is_overdue.store(was_stopped, Ordering::Relaxed);
            }
        });
        stop
    });
    &STOP
}

/// This process's command line, as it would go on from a checkpoint.
pub fn resuming_command() -> String {
    let words = std::env::args_os().map(|word| word.to_string_lossy().into_owned());
    let words = words.filter(|word| !["--force", "--resume"].contains(&word.as_str()));
    let quote =
        |word: String| match word.chars().all(|c| c.is_alphanumeric() || "-_./=,:".contains(c)) {
            true => word,
            false => format!("'{}'", word.replace('\'', r"'\''")),
        };
    words.map(quote).chain(["--resume".into()]).join(" ")
}
