//! Times one race's passes on the device, and reports them to the device's clock.

use std::cell::Cell;

use wgpu::{Buffer, BufferUsages, QuerySet};

use super::buffers::BufferLoan;
use super::clock::{KernelClock, LAPS};
use super::device::Device;
use crate::error::Result;

/// Times the passes of one race.
pub struct Stopwatch<'a> {
    device: &'a Device,
    clock: &'a KernelClock,
    queries: QuerySet,
    stamps: Buffer,
    laps: Cell<u32>,
}

impl<'a> Stopwatch<'a> {
    const BYTES: usize = LAPS as usize * size_of::<[u64; 2]>();

    /// `None` if the device has no clock.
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
