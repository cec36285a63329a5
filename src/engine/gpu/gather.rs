//! Sets up `shaders/gather.wgsl`, which turns columns into records and back on the device. A race
//! calls it to upload its settings and to read its tallies.

use std::sync::Arc;

use wgpu::{BindGroup, Buffer, CommandEncoder};

use super::buffers::BufferLoan;
use super::records::GatheredWord;
use super::source::{GATHER_WORKGROUP, KernelKind};
use super::team::Team;
use super::{GpuEngine, Kernel};
use crate::error::Result;
use crate::values::Values;

/// One run of the gather kernel, ready to be dispatched.
pub struct GatherPass {
    kernel: Arc<Kernel>,
    bindings: BindGroup,
    rows: u32,
    pub destination: Buffer,
}

/// Sets up the gathers of one batch.
#[derive(Clone, Copy)]
pub struct GatherBuilder<'a> {
    pub engine: &'a GpuEngine,
    pub team: Team,
}

impl GatherBuilder<'_> {
    /// Makes `rows` records, each with a number from every column. A constant column is uploaded as
    /// one number.
    pub fn records(
        self,
        loan: &mut BufferLoan,
        columns: &[&Values<f32>],
        rows: usize,
    ) -> Result<GatherPass> {
        let (mut numbers, mut words) = (Vec::new(), Vec::new());
        for column in columns {
            let stride = u32::from(matches!(column, Values::Each(_)));
            words.push(GatheredWord { source: 0, first: numbers.len() as u32, stride });
            numbers.extend_from_slice(&column.expanded(1));
        }
        let source = loan.upload(&numbers)?;
        self.prepare(loan, &words, [&source; 3], rows, [words.len(), 1])
    }

    /// Makes a column of length `rows` for each of `words`.
    pub fn columns(
        self,
        loan: &mut BufferLoan,
        words: &[GatheredWord],
        sources: [&Buffer; 3],
        rows: usize,
    ) -> Result<GatherPass> {
        self.prepare(loan, words, sources, rows, [1, rows])
    }

    fn prepare(
        self,
        loan: &mut BufferLoan,
        words: &[GatheredWord],
        sources: [&Buffer; 3],
        rows: usize,
        [row_stride, word_stride]: [usize; 2],
    ) -> Result<GatherPass> {
        let kernel = self.engine.kernel(KernelKind::Gather, self.team)?;
        let header = [rows, words.len(), row_stride, word_stride].map(|count| count as u32);
        let plan = loan.upload(&[&header, bytemuck::cast_slice(words)].concat())?;
        let destination = loan.storage(rows * words.len() * size_of::<u32>())?;
        let mut buffers = vec![("plan", &plan), ("destination", &destination)];
        buffers.extend(["source_0", "source_1", "source_2"].into_iter().zip(sources));
        let bindings = self.engine.device.bind(&kernel.pipeline, &buffers);
        Ok(GatherPass { kernel, bindings, rows: rows as u32, destination })
    }
}

impl GatherPass {
    pub fn dispatch(&self, encoder: &mut CommandEncoder) {
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&self.kernel.pipeline.raw);
        pass.set_bind_group(0, &self.bindings, &[]);
        pass.dispatch_workgroups(self.rows.div_ceil(GATHER_WORKGROUP), 1, 1);
    }
}
