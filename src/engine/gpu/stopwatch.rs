//! Times one race's compute passes on the device. `GpuRace` takes a lap for each submission, and
//! the laps are added to the device's `KernelClock` when they are read back.

use std::cell::Cell;

use wgpu::{Buffer, BufferUsages, QuerySet};

use super::buffers::BufferLoan;
use super::clock::{KernelClock, LAPS};
use super::device::Device;
use crate::error::Result;

/// Times the passes of one race. A lap is one pass's pair of timestamps.
pub struct Stopwatch<'a> {
    device: &'a Device,
    clock: &'a KernelClock,
    queries: QuerySet,
    stamps: Buffer,
    laps: Cell<u32>,
}

impl<'a> Stopwatch<'a> {
    const BYTES: usize = LAPS as usize * size_of::<[u64; 2]>();

    /// Returns `None` if the device has no clock.
    pub fn new(device: &'a Device, loan: &mut BufferLoan) -> Result<Option<Self>> {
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

    /// The timestamp writes for the next pass. That pass must be submitted before the next call.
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

    /// Copies the laps so far into [`Self::part`], so that they can be read back with other data.
    pub fn resolve(&self, encoder: &mut wgpu::CommandEncoder) {
        if self.laps.get() > 0 {
            encoder.resolve_query_set(&self.queries, 0..2 * self.laps.get(), &self.stamps, 0);
        }
    }

    /// The timestamps' buffer and its size, as [`Device::fetch`] takes them.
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
