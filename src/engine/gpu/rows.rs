//! Keeps a window of rounds' data on the device, uploaded from a table or drawn there by a
//! generator. A race refills it for each chunk, and `Backend::rows` reads it back for checks.

use std::ops::Range;
use std::sync::Arc;

use itertools::{Itertools, iproduct};
use ndarray::{Array2, s};
use wgpu::{Buffer, BufferUsages};

use super::buffers::BufferLoan;
use super::device::Device;
use super::records::{AssetQuad, RoundChunk, RowSummary, TruthQuad};
use super::source::{DataGenerator, FeedOptions, KernelKind};
use super::team::Team;
use super::{GpuEngine, Kernel};
use crate::data::{Cycles, Drift, Feed, Market, Source, Table};
use crate::engine::windows;
use crate::error::Result;

/// A window holds as many rounds as fit in these bytes, up to [`MAX_ROUNDS`].
const WINDOW_BYTES_DISCRETE: usize = 128 << 20;
const WINDOW_BYTES_SHARED: usize = 32 << 20;
/// At this many rounds, loading and storing the weights is a negligible part of a dispatch.
const MAX_ROUNDS: usize = 512;

/// The buffers that hold one window of rows, for all of a batch's seeds.
pub struct DeviceRows<'a> {
    device: &'a Device,
    team: Team,
    feed: Feed<'a>,
    streams: Vec<u32>,
    /// The kernel that draws the rows, or `None` for a table, whose rows are uploaded.
    row_kernel: Option<RowKernel>,
    /// The most rounds that the buffers hold.
    pub capacity: u32,
    pub chunk: Buffer,
    pub features: Buffer,
    pub summaries: Buffer,
    pub seeds: Buffer,
    loan: BufferLoan<'a>,
}

struct RowKernel {
    kernel: Arc<Kernel>,
    bindings: wgpu::BindGroup,
    positions: Buffer,
}

impl<'a> DeviceRows<'a> {
    pub fn new(engine: &'a GpuEngine, team: Team, feed: Feed<'a>, seeds: &[u32]) -> Result<Self> {
        let device = &engine.device;
        let budget = if device.is_discrete() { WINDOW_BYTES_DISCRETE } else { WINDOW_BYTES_SHARED };
        let row_bytes = team.vector_bytes().max(size_of::<RowSummary>());
        let most_rows = device.most_teams(team, row_bytes).min(budget / row_bytes);
        let capacity = (most_rows / seeds.len()).clamp(1, MAX_ROUNDS);

        let (rows, mut loan) = (capacity * seeds.len(), BufferLoan::new(device));
        let mut rows = Self {
            device,
            team,
            feed,
            streams: seeds.to_vec(),
            row_kernel: None,
            capacity: capacity as u32,
            chunk: loan.buffer(BufferUsages::UNIFORM, size_of::<RoundChunk>())?,
            features: loan.storage(rows * team.vector_bytes())?,
            summaries: loan.storage(rows * size_of::<RowSummary>())?,
            seeds: loan.upload(seeds)?,
            loan,
        };
        rows.row_kernel = rows.row_kernel(engine)?;
        Ok(rows)
    }

    fn row_kernel(&mut self, engine: &GpuEngine) -> Result<Option<RowKernel>> {
        let Self { device, team, feed, .. } = *self;
        let (generator, constants, loadings) = match feed.source {
            Source::Table(_) => return Ok(None),
            Source::Market(market) => {
                (DataGenerator::Market(market.form()), constants(market, team), market.loadings())
            }
            Source::Cycles(cycles) => (DataGenerator::Cycle, cells(cycles, &self.streams), None),
            Source::Synthetic(stream) => {
                let quads = TruthQuad::all(stream, team.padded_features());
                let header = [stream.noise, feed.margin as f32, 0.0, 0.0];
                (
                    DataGenerator::Synthetic(stream.kind),
                    [&header, bytemuck::cast_slice(&quads)].concat(),
                    None,
                )
            }
        };
        let (is_reordered, drift) = (feed.is_reordered(), feed.source.drift());
        let row_options = FeedOptions {
            has_intercept: feed.has_intercept,
            is_reordered,
            switch_every: drift.map(|it| it.switch_every),
        };
        let kernel = engine.kernel(KernelKind::Rows(generator, row_options), team)?;

        let constants = self.loan.upload(&constants)?;
        let rows = if is_reordered { self.capacity as usize * self.streams.len() } else { 0 };
        let positions = self.loan.storage(rows * size_of::<u32>())?;
        let loadings =
            loadings.map(|loadings| self.loan.upload(&columns(loadings, team))).transpose()?;
        let truths = drift.map(|drift| self.loan.upload(&truths(drift))).transpose()?;
        let mut buffers = self.buffers();
        buffers.extend(truths.iter().map(|truths| ("truths", truths)));
        buffers.extend([("constants", &constants), ("positions", &positions)]);
        buffers.extend(loadings.iter().map(|loadings| ("loadings", loadings)));
        let bindings = device.bind(&kernel.pipeline, &buffers);
        Ok(Some(RowKernel { kernel, bindings, positions }))
    }

    /// The buffers that the race kernel shares with the rows kernel, by their names in the shaders.
    pub fn buffers(&self) -> Vec<(&str, &Buffer)> {
        let Self { chunk, features, summaries, seeds, .. } = self;
        vec![("chunk", chunk), ("features", features), ("summaries", summaries), ("seeds", seeds)]
    }

    /// Makes `chunk` current, and has its rows ready for whatever `pass` dispatches next.
    pub fn prepare(&self, chunk: RoundChunk, pass: &mut wgpu::ComputePass) {
        self.device.write(&self.chunk, &[chunk]);
        let rounds = chunk.first_round..chunk.first_round + chunk.rounds;
        let Some(RowKernel { kernel, bindings, positions }) = &self.row_kernel else {
            return self.upload(rounds);
        };
        if self.feed.is_reordered() {
            let rows = iproduct!(rounds.clone(), &self.streams);
            let listed: Vec<u32> =
                rows.map(|(round, &seed)| self.feed.position(seed, round)).collect();
            self.device.write(positions, &listed);
        }
        pass.set_pipeline(&kernel.pipeline.raw);
        pass.set_bind_group(0, bindings, &[]);
        pass.dispatch_workgroups(self.team.workgroups(rounds.len() * self.streams.len()), 1, 1);
    }

    fn upload(&self, rounds: Range<u32>) {
        let (width, padded_width) = (self.team.features as usize, self.team.padded_features());
        let rows = rounds.len() * self.streams.len();
        let (mut features, mut summaries) =
            (vec![0.0; rows * padded_width], vec![RowSummary::default(); rows]);
        for (stream, &seed) in self.streams.iter().enumerate() {
            let slots = (stream..).step_by(self.streams.len());
            for (slot, (row, target)) in slots.zip(self.feed.rows(seed, rounds.clone()).iter()) {
                let cells = &mut features[slot * padded_width..][..width];
                cells.iter_mut().zip(row).for_each(|(cell, &x)| *cell = x as f32);
                summaries[slot] = RowSummary::new(cells, target as f32);
            }
        }
        self.device.write(&self.features, &features);
        self.device.write(&self.summaries, &summaries);
    }

    /// Reads rounds back as the device holds them. There must be only one stream.
    pub fn read_back(&self, rounds: Range<u32>) -> Result<Table> {
        let padded_width = self.team.padded_features();
        let (mut features, mut targets) = (Vec::new(), Vec::new());
        for window in windows(rounds, self.capacity) {
            let chunk = RoundChunk {
                first_round: window.start,
                rounds: window.len() as u32,
                streams: 1,
                ..RoundChunk::default()
            };
            self.device.submit(|encoder| {
                self.prepare(chunk, &mut encoder.begin_compute_pass(&Default::default()))
            })?;
            features.extend(self.device.read::<f32>(&self.features, window.len() * padded_width)?);
            let summaries = self.device.read::<RowSummary>(&self.summaries, window.len())?;
            targets.extend(summaries.iter().map(|summary| f64::from(summary.target_value)));
        }
        Ok(Table::unchecked(unpad(features, self.team), targets.into()))
    }
}

/// Turns a team's padded vectors into the rows of a matrix, without the padding.
pub fn unpad(vectors: Vec<f32>, team: Team) -> Array2<f64> {
    let shape = (vectors.len() / team.padded_features(), team.padded_features());
    let padded = Array2::from_shape_vec(shape, vectors).expect("whole vectors were read");
    padded.slice(s![.., ..team.features as usize]).mapv(f64::from)
}

/// The shader's `Market`: the noise, padded to a quad, and then the assets.
fn constants(market: &Market, team: Team) -> Vec<f32> {
    let mut quads: Vec<AssetQuad> = market.assets().chunks(4).map(AssetQuad::new).collect();
    quads.resize(team.padded_features() / 4, AssetQuad::default());
    [&[market.noise(), 0.0, 0.0, 0.0], bytemuck::cast_slice(&quads)].concat()
}

/// A fitted market's loadings by column, each padded as a team stores a vector, in whole quads.
fn columns(loadings: &Array2<f32>, team: Team) -> Vec<f32> {
    let assets = loadings.nrows();
    let mut padded = Array2::zeros((assets.next_multiple_of(4), team.padded_features()));
    padded.slice_mut(s![..assets, ..assets]).assign(&loadings.t());
    padded.into_raw_vec_and_offset().0
}

/// The `constants` of `shaders/cycle.wgsl`, whose header's words are given as floats of their bits.
fn cells(cycles: &Cycles, seeds: &[u32]) -> Vec<f32> {
    let mut words = vec![0.0; 3 * seeds.len()];
    for (stream, &seed) in seeds.iter().enumerate() {
        let cycle = cycles.get(seed);
        let header = [words.len() as u32, cycle.lead_in().is_some().into(), cycle.period()];
        words[3 * stream..][..3].copy_from_slice(&header.map(f32::from_bits));
        words.extend(cycle.cells().iter().map(|&cell| cell as f32));
    }
    words
}

/// The `truths` of `shaders/drift.wgsl`.
fn truths(drift: &Drift) -> Vec<f32> {
    let padded = drift
        .truths()
        .map(|truth| truth.iter().copied().pad_using(truth.len().next_multiple_of(4), |_| 0.0));
    padded.flatten().collect()
}
