//! Kernel time, from the device's own timestamps.

use std::cell::Cell;
use std::sync::Mutex;
use std::time::Duration;

use wgpu::{Buffer, BufferUsages, QuerySet};

use super::buffers::Loan;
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
    /// Those of stopwatches that are done with.
    spare_queries: Mutex<Vec<QuerySet>>,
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
        Self { nanoseconds_per_tick, ledger: Mutex::default(), spare_queries: Mutex::default() }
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
pub struct Stopwatch<'a> {
    device: &'a Device,
    clock: &'a Clock,
    queries: QuerySet,
    stamps: Buffer,
    laps: Cell<u32>,
}

impl<'a> Stopwatch<'a> {
    const BYTES: usize = LAPS as usize * size_of::<[u64; 2]>();

    /// `None` if the device has no clock.
    pub fn new(device: &'a Device, loan: &mut Loan) -> Result<Option<Self>> {
        let Some(clock) = device.clock() else { return Ok(None) };
        let stamps = loan.buffer(BufferUsages::QUERY_RESOLVE, Self::BYTES)?;
        let spare = clock.spare_queries.lock().expect("the clock does not panic").pop();
        let queries = spare.unwrap_or_else(|| {
            device.raw.create_query_set(&wgpu::QuerySetDescriptor {
                label: None,
                ty: wgpu::QueryType::Timestamp,
                count: 2 * LAPS,
            })
        });
        Ok(Some(Self { device, clock, queries, stamps, laps: Cell::new(0) }))
    }

    /// The writes that time the next pass, which must be submitted before the next call.
    pub fn lap(&self) -> Result<wgpu::ComputePassTimestampWrites<'_>> {
        if self.laps.get() == LAPS {
            self.device.fetch(
                |encoder| self.resolve(encoder),
                &[self.part()],
                |it| self.report(it),
            )?;
        }
        let lap = self.laps.replace(self.laps.get() + 1);
        Ok(wgpu::ComputePassTimestampWrites {
            query_set: &self.queries,
            beginning_of_pass_write_index: Some(2 * lap),
            end_of_pass_write_index: Some(2 * lap + 1),
        })
    }

    /// Has the laps so far written to [`Self::part`], so that they can travel with other data.
    pub fn resolve(&self, encoder: &mut wgpu::CommandEncoder) {
        if self.laps.get() > 0 {
            encoder.resolve_query_set(&self.queries, 0..2 * self.laps.get(), &self.stamps, 0);
        }
    }

    /// For [`Device::fetch`].
    pub fn part(&self) -> (&Buffer, usize) {
        (&self.stamps, Self::BYTES)
    }

    /// Adds the fetched laps to the device's clock.
    pub fn report(&self, part: &[u8]) {
        let bytes = self.laps.take() as usize * size_of::<[u64; 2]>();
        self.clock.record(bytemuck::pod_collect_to_vec(&part[..bytes]));
    }
}

impl Drop for Stopwatch<'_> {
    fn drop(&mut self) {
        let spares = self.clock.spare_queries.lock();
        spares.expect("the clock does not panic").push(self.queries.clone());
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
