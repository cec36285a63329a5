//! Kernel time, from the device's own timestamps.

use std::sync::Mutex;
use std::time::Duration;

use wgpu::BufferUsages;

use super::device::Device;
use crate::error::Result;

/// Passes that a stopwatch holds before it must be read.
const LAPS: u32 = 256;

/// Passes that are kept apart, in case an overlapping one is still to be reported.
const RECENT_PASSES: usize = 8 * LAPS as usize;

/// The time during which some kernel was running.
pub struct Clock {
    nanoseconds_per_tick: f32,
    ledger: Mutex<Ledger>,
}

#[derive(Default)]
struct Ledger {
    /// When each pass began and ended.
    recent: Vec<[u64; 2]>,
    busy_ticks: u64,
    counted_until: u64,
}

impl Ledger {
    /// Counts all but the latest `kept` passes. Those of different batches may overlap, and the
    /// overlap is counted once.
    fn count(&mut self, kept: usize) {
        self.recent.sort_unstable();
        for [begin, end] in self.recent.drain(..self.recent.len().saturating_sub(kept)) {
            self.busy_ticks += end.saturating_sub(begin.max(self.counted_until));
            self.counted_until = self.counted_until.max(end);
        }
    }
}

impl Clock {
    pub fn new(nanoseconds_per_tick: f32) -> Self {
        Self { nanoseconds_per_tick, ledger: Mutex::default() }
    }

    fn record(&self, passes: Vec<[u64; 2]>) {
        let mut ledger = self.ledger.lock().expect("the clock does not panic");
        ledger.recent.extend(passes);
        ledger.count(RECENT_PASSES);
    }

    pub fn take_busy_time(&self) -> Duration {
        let mut ledger =
            std::mem::take(&mut *self.ledger.lock().expect("the clock does not panic"));
        ledger.count(0);
        Duration::from_nanos(
            (ledger.busy_ticks as f64 * f64::from(self.nanoseconds_per_tick)) as u64,
        )
    }
}

/// Times the passes of one race.
pub struct Stopwatch {
    queries: wgpu::QuerySet,
    laps: u32,
}

impl Stopwatch {
    /// `None` if the device has no clock.
    pub fn new(device: &Device) -> Option<Self> {
        device.clock()?;
        let descriptor = wgpu::QuerySetDescriptor {
            label: None,
            ty: wgpu::QueryType::Timestamp,
            count: 2 * LAPS,
        };
        Some(Self { queries: device.raw.create_query_set(&descriptor), laps: 0 })
    }

    /// The writes that time the next pass, which must be submitted before the next call.
    pub fn lap(&mut self, device: &Device) -> Result<wgpu::ComputePassTimestampWrites<'_>> {
        if self.laps == LAPS {
            self.report(device)?;
        }
        self.laps += 1;
        Ok(wgpu::ComputePassTimestampWrites {
            query_set: &self.queries,
            beginning_of_pass_write_index: Some(2 * self.laps - 2),
            end_of_pass_write_index: Some(2 * self.laps - 1),
        })
    }

    /// Adds the laps so far to the device's clock.
    pub fn report(&mut self, device: &Device) -> Result<()> {
        let laps = std::mem::take(&mut self.laps);
        if let Some(clock) = device.clock().filter(|_| laps > 0) {
            let stamps = device
                .buffer(BufferUsages::QUERY_RESOLVE, laps as usize * size_of::<[u64; 2]>())?;
            device.submit(|encoder| {
                encoder.resolve_query_set(&self.queries, 0..2 * laps, &stamps, 0)
            })?;
            clock.record(device.read(&stamps, laps as usize)?);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_run_is_counted_in_constant_memory() {
        let clock = Clock::new(1.0);
        clock.record((0..10_000).map(|pass| [10 * pass, 10 * pass + 3]).collect());
        assert_eq!(clock.ledger.lock().unwrap().recent.len(), RECENT_PASSES);
        assert_eq!(clock.take_busy_time(), Duration::from_nanos(30_000));
    }

    #[test]
    fn overlapping_passes_are_counted_once() {
        let clock = Clock::new(2.0);
        clock.record(vec![[100, 110], [10, 30], [20, 40], [22, 25]]);
        assert_eq!(clock.take_busy_time(), Duration::from_nanos(80));
        assert_eq!(clock.take_busy_time(), Duration::ZERO);
    }
}
