//! Kernel time, from the device's own timestamps.

use std::sync::Mutex;
use std::time::Duration;

use wgpu::BufferUsages;

use super::device::Device;
use crate::error::Result;

/// Passes that a stopwatch holds before it must be read.
const LAPS: u32 = 256;

/// The time during which some kernel was running.
pub struct Clock {
    nanoseconds_per_tick: f32,
    /// When each pass began and ended.
    passes: Mutex<Vec<[u64; 2]>>,
}

impl Clock {
    pub fn new(nanoseconds_per_tick: f32) -> Self {
        Self { nanoseconds_per_tick, passes: Mutex::default() }
    }

    fn record(&self, passes: Vec<[u64; 2]>) {
        self.passes.lock().expect("the clock does not panic").extend(passes);
    }

    /// Passes of different batches may overlap, and the overlap is counted once.
    pub fn take_busy_time(&self) -> Duration {
        let mut passes =
            std::mem::take(&mut *self.passes.lock().expect("the clock does not panic"));
        passes.sort_unstable();
        let (mut ticks, mut covered_until) = (0, 0);
        for [begin, end] in passes {
            ticks += end.saturating_sub(begin.max(covered_until));
            covered_until = covered_until.max(end);
        }
        Duration::from_nanos((ticks as f64 * f64::from(self.nanoseconds_per_tick)) as u64)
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
            let stamps =
                device.buffer(BufferUsages::QUERY_RESOLVE, laps as usize * size_of::<[u64; 2]>());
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
    fn overlapping_passes_are_counted_once() {
        let clock = Clock::new(2.0);
        clock.record(vec![[100, 110], [10, 30], [20, 40], [22, 25]]);
        assert_eq!(clock.take_busy_time(), Duration::from_nanos(80));
        assert_eq!(clock.take_busy_time(), Duration::ZERO);
    }
}
