//! Borrows GPU buffers from a device's spares, and reads buffers back to the host. A race, its rows
//! and its gathers get all their buffers here.

use std::sync::mpsc;

use bytemuck::Pod;
use wgpu::{Buffer, BufferUsages};

use super::device::Device;
use crate::error::{Error, Result};

/// No shader's struct is larger, so a buffer of this size can always be bound.
const LEAST_BYTES: usize = 64;

/// Buffers that go back to their device's spares when the loan is dropped. A queue runs in order,
/// so the next borrower cannot disturb a kernel that still uses one.
pub struct BufferLoan<'a> {
    device: &'a Device,
    buffers: Vec<Buffer>,
}

impl<'a> BufferLoan<'a> {
    pub fn new(device: &'a Device) -> Self {
        Self { device, buffers: Vec::new() }
    }

    /// A buffer that can be written and read back. It holds whatever its last user left.
    pub fn buffer(&mut self, usage: BufferUsages, bytes: usize) -> Result<Buffer> {
        self.borrow(usage | BufferUsages::COPY_DST | BufferUsages::COPY_SRC, bytes)
    }

    pub fn storage(&mut self, bytes: usize) -> Result<Buffer> {
        self.buffer(BufferUsages::STORAGE, bytes)
    }

    pub fn upload<T: Pod>(&mut self, values: &[T]) -> Result<Buffer> {
        let buffer = self.storage(size_of_val(values))?;
        self.device.write(&buffer, values);
        Ok(buffer)
    }

    /// A buffer that the host can map.
    pub fn staging(&mut self, bytes: usize) -> Result<Buffer> {
        self.borrow(BufferUsages::MAP_READ | BufferUsages::COPY_DST, bytes)
    }

    fn borrow(&mut self, usage: BufferUsages, bytes: usize) -> Result<Buffer> {
        let (device, size) = (self.device, bytes.max(LEAST_BYTES) as u64);
        let buffer = match device
            .spares
            .take(usage, size)
            .map_or_else(|| device.allocate(usage, size), Ok)
        {
            Err(Error::Memory(_)) => {
                device.spares.lock().clear();
                device.allocate(usage, size)?
            }
            other => other?,
        };
        self.buffers.push(buffer.clone());
        Ok(buffer)
    }
}

impl Drop for BufferLoan<'_> {
    fn drop(&mut self) {
        self.device.spares.put(self.buffers.drain(..));
    }
}

impl Device {
    /// Copies the first `count` values of a buffer to the host.
    pub fn read<T: Pod>(&self, buffer: &Buffer, count: usize) -> Result<Vec<T>> {
        self.fetch(|_| {}, &[(buffer, count * size_of::<T>())], bytemuck::pod_collect_to_vec)
    }

    /// Submits what `record` encodes, and then reads `parts` back with a single wait. Each part is
    /// a buffer and a number of bytes from its start; `receive` gets those bytes end to end.
    pub fn fetch<T>(
        &self,
        record: impl FnOnce(&mut wgpu::CommandEncoder),
        parts: &[(&Buffer, usize)],
        receive: impl FnOnce(&[u8]) -> T,
    ) -> Result<T> {
        let (mut loan, total) = (BufferLoan::new(self), parts.iter().map(|(_, bytes)| bytes).sum());
        let staging = loan.staging(total)?;
        let (sender, mapped) = mpsc::channel();
        let submission = self.submit(|encoder| {
            record(encoder);
            parts.iter().fold(0, |offset, &(buffer, bytes)| {
                encoder.copy_buffer_to_buffer(buffer, 0, &staging, offset, bytes as u64);
                offset + bytes as u64
            });
            // Sending fails only if this call has already returned an error.
            encoder.map_buffer_on_submit(&staging, wgpu::MapMode::Read, .., move |outcome| {
                drop(sender.send(outcome))
            });
        })?;
        self.wait(submission)?;
        mapped.recv().map_err(|cause| self.error(cause))?.map_err(|cause| self.error(cause))?;
        let view = staging.get_mapped_range(..).map_err(|cause| self.error(cause))?;
        let received = receive(&view[..total]);
        drop(view);
        staging.unmap();
        Ok(received)
    }
}
