//! Reusing a device's buffers. Making one takes a lock and a call into the driver, and a sweep's
//! batches need the same few sizes again and again.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard};

use bytemuck::Pod;
use wgpu::{Buffer, BufferUsages};

use super::device::Device;
use crate::error::{Error, Result};

/// No shader's struct is larger, so a buffer of this size can always be bound.
const LEAST_BYTES: usize = 64;
const MOST_SPARE_BYTES: u64 = 256 << 20;
const MOST_SPARES: usize = 256;

/// Buffers that nothing uses at present, the longest idle first.
#[derive(Default)]
pub struct Spares(Mutex<VecDeque<Buffer>>);

impl Spares {
    fn lock(&self) -> MutexGuard<'_, VecDeque<Buffer>> {
        self.0.lock().expect("nothing panics with the lock")
    }

    #[cfg(test)]
    pub fn count(&self) -> usize {
        self.lock().len()
    }

    fn take(&self, usage: BufferUsages, size: u64) -> Option<Buffer> {
        let mut spares = self.lock();
        let at = spares.iter().rposition(|it| it.size() == size && it.usage() == usage)?;
        spares.remove(at)
    }

    fn put(&self, buffers: impl Iterator<Item = Buffer>) {
        let mut spares = self.lock();
        spares.extend(buffers);
        while spares.len() > MOST_SPARES
            || spares.iter().map(Buffer::size).sum::<u64>() > MOST_SPARE_BYTES
        {
            spares.pop_front();
        }
    }
}

/// Buffers that go back to their device when this is dropped. A queue runs in order, so the next
/// borrower cannot disturb a kernel that still uses one.
pub struct Loan<'a> {
    device: &'a Device,
    buffers: Vec<Buffer>,
}

impl<'a> Loan<'a> {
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

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        self.device.spares.put(self.buffers.drain(..));
    }
}
