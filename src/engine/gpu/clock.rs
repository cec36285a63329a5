//! Adds up the time that a device spends in kernels, from its own timestamps. Each race's
//! `Stopwatch` reports its passes here, and `Backend::take_kernel_time` reads the total.

use std::sync::Mutex;
use std::time::Duration;

use wgpu::QuerySet;

/// Compute passes that a stopwatch can time before it must be read.
pub const LAPS: u32 = 256;

/// The latest passes stay uncounted, up to this many, as one that overlaps them may yet be
/// reported.
const RECENT_PASSES: usize = 8 * LAPS as usize;

/// Measures the time during which at least one kernel was running.
pub struct KernelClock {
    nanoseconds_per_tick: f32,
    log: Mutex<PassLog>,
    /// Query sets that dropped stopwatches have left for reuse.
    pub spare_queries: Mutex<Vec<QuerySet>>,
}

#[derive(Default)]
struct PassLog {
    /// When each uncounted pass began and ended, in ticks.
    recent: Vec<[u64; 2]>,
    busy_ticks: u64,
    counted_until: u64,
}

impl PassLog {
    /// Counts all but the latest `kept` passes. Passes of different batches may overlap, and the
    /// overlap is counted once.
    fn count(&mut self, kept: usize) {
        self.recent.sort_unstable();
        for [begin, end] in self.recent.drain(..self.recent.len().saturating_sub(kept)) {
            self.busy_ticks += end.saturating_sub(begin.max(self.counted_until));
            self.counted_until = self.counted_until.max(end);
        }
    }
}

impl KernelClock {
    pub fn new(nanoseconds_per_tick: f32) -> Self {
        Self { nanoseconds_per_tick, log: Mutex::default(), spare_queries: Mutex::default() }
    }

    pub fn record(&self, passes: Vec<[u64; 2]>) {
        let mut log = self.log.lock().expect("the clock does not panic");
        log.recent.extend(passes);
        log.count(RECENT_PASSES);
    }

    pub fn take_busy_time(&self) -> Duration {
        let mut log = std::mem::take(&mut *self.log.lock().expect("the clock does not panic"));
        log.count(0);
        Duration::from_nanos((log.busy_ticks as f64 * f64::from(self.nanoseconds_per_tick)) as u64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_run_is_counted_in_constant_memory() {
        let clock = KernelClock::new(1.0);
        clock.record((0..10_000).map(|pass| [10 * pass, 10 * pass + 3]).collect());
        assert_eq!(clock.log.lock().unwrap().recent.len(), RECENT_PASSES);
        assert_eq!(clock.take_busy_time(), Duration::from_nanos(30_000));
    }

    #[test]
    fn overlapping_passes_are_counted_once() {
        let clock = KernelClock::new(2.0);
        clock.record(vec![[100, 110], [10, 30], [20, 40], [22, 25]]);
        assert_eq!(clock.take_busy_time(), Duration::from_nanos(80));
        assert_eq!(clock.take_busy_time(), Duration::ZERO);
    }
}
