//! Keeps a device's idle buffers for `BufferLoan` to reuse. Making a buffer takes a lock and a call
//! into the driver, and a sweep's batches need the same few sizes again and again.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard};

use wgpu::{Buffer, BufferUsages};

const MOST_SPARE_BYTES: u64 = 256 << 20;

const MOST_SPARES: usize = 256;

/// Buffers that nothing uses at present, the longest idle first.
#[derive(Default)]
pub struct SpareBuffers(Mutex<VecDeque<Buffer>>);

impl SpareBuffers {
    pub fn lock(&self) -> MutexGuard<'_, VecDeque<Buffer>> {
        self.0.lock().expect("nothing panics with the lock")
    }

    #[cfg(test)]
    pub fn count(&self) -> usize {
        self.lock().len()
    }

    pub fn take(&self, usage: BufferUsages, size: u64) -> Option<Buffer> {
        let mut spares = self.lock();
        let at = spares.iter().rposition(|it| it.size() == size && it.usage() == usage)?;
        spares.remove(at)
    }

    pub fn put(&self, buffers: impl Iterator<Item = Buffer>) {
        let mut spares = self.lock();
        spares.extend(buffers);
        while spares.len() > MOST_SPARES
            || spares.iter().map(Buffer::size).sum::<u64>() > MOST_SPARE_BYTES
        {
            spares.pop_front();
        }
    }
}
