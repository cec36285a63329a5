//! Turns Ctrl-C and SIGTERM into a flag, so that the commands' long work can stop cleanly.

use std::ffi::OsString;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::thread;
use std::time::Duration;

use itertools::Itertools;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use super::console;

pub const EXIT_CODE: u8 = 130;

/// How long a run has to stop by itself after a signal, before the process is ended. A checkpoint
/// stays valid whenever that happens.
const PATIENCE: Duration = Duration::from_millis(1800);
const POLL: Duration = Duration::from_millis(50);

/// The flag that a signal sets. The first call installs the handlers.
pub fn stop_flag() -> &'static AtomicBool {
    static STOP: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| {
        let stop = Arc::new(AtomicBool::new(false));
        for signal in [SIGINT, SIGTERM] {
            flag::register(signal, stop.clone()).expect("these signals can be caught");
        }
        let watched = stop.clone();
        thread::spawn(move || {
            while !watched.load(Ordering::Relaxed) {
                thread::sleep(POLL);
            }
            thread::sleep(PATIENCE);
            console::note("error: interrupted; a run's --resume goes on from its last checkpoint");
            // Exit handlers, a driver's among them, could wait for the work that is being cut off.
            signal_hook::low_level::exit(EXIT_CODE.into());
        });
        stop
    });
    &STOP
}

/// The `words` of a command line, changed to resume from a checkpoint.
pub fn resuming_command(words: &[OsString]) -> String {
    let words = words.iter().map(|word| word.to_string_lossy().into_owned());
    let words = words.filter(|word| !["--force", "--resume"].contains(&word.as_str()));
    let quote =
        |word: String| match word.chars().all(|c| c.is_alphanumeric() || "-_./=,:".contains(c)) {
            true => word,
            false => format!("'{}'", word.replace('\'', r"'\''")),
        };
    words.map(quote).chain(["--resume".into()]).join(" ")
}
