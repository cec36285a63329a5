//! A batch on the device: its buffers, and the submissions that advance it.

use std::ops::Range;
use std::sync::Arc;
use std::time::Instant;

use ndarray::{Array2, s};
use wgpu::{Buffer, BufferUsages, SubmissionIndex};

use super::clock::Stopwatch;
use super::device::Device;
use super::pool::Busy;
use super::records::{self, Chunk, FAULT_LANES, FAULT_LOOPS, Point, Setting, TermQuad, Trades};
use super::rows::{DeviceRows, unpad};
use super::source::Program;
use super::team::Team;
use super::{GpuEngine, Kernel, adapters};
use crate::engine::numerics::Solver;
use crate::engine::{Batch, Progress, Race, Tally, misfit};
use crate::error::Result;
use crate::learner::{Penalty, Vector};

/// Loop trips that one invocation may take on a software adapter; `shaders/canary.wgsl` says why.
const LOOP_BUDGET: u32 = 65_000;
/// The loops over a grid point, around the solver's passes.
const TRIPS_AROUND_PROX: u32 = 16;

pub struct GpuRace<'a> {
    device: &'a Device,
    batch: &'a Batch<'a>,
    team: Team,
    kernel: Arc<Kernel>,
    rows: DeviceRows<'a>,
    /// The first vector of every learner, then the second, and so on.
    weights: Buffer,
    tallies: Buffer,
    trades: Buffer,
    /// The first grid point of every learner, then the second, and so on.
    points: Buffer,
    bindings: wgpu::BindGroup,
    stopwatch: Option<Stopwatch>,
    rounds_played: u32,
    _busy: Busy<'a>,
}

impl<'a> GpuRace<'a> {
    pub fn new(engine: &'a GpuEngine, batch: &'a Batch) -> Result<Self> {
        let busy = Busy::new(engine);
        let (device, team) = (&engine.device, engine.team(batch.feed.features())?);
        let kernel = engine.kernel(Program::race(batch.structure, batch.observers), team)?;
        let rows = DeviceRows::new(engine, batch.feed, &batch.seeds)?;
        let setting = |parameters| Setting::new(parameters, batch.structure, batch.feed.features());
        let settings = device.upload(&batch.settings.iter().map(setting).collect::<Vec<_>>())?;
        let vectors = batch.learners() * batch.structure.vectors().len();
        let weights = device.buffer(BufferUsages::STORAGE, vectors * team.vector_bytes())?;
        let tallies =
            device.buffer(BufferUsages::STORAGE, batch.learners() * size_of::<records::Tally>())?;
        let trades = device.buffer(BufferUsages::STORAGE, traders(batch) * size_of::<Trades>())?;
        let grid = batch.observers.regret_grid;
        let grids = batch.settings.iter().flat_map(|parameters| parameters.threshold_grid(grid));
        let grids = device.upload(&grids.map(|epsilon| epsilon as f32).collect::<Vec<_>>())?;
        let points = device
            .buffer(BufferUsages::STORAGE, batch.learners() * grid as usize * size_of::<Point>())?;
        let terms = (batch.structure.penalty != Penalty::None)
            .then(|| device.upload(&TermQuad::all(&batch.terms, team.padded_features())))
            .transpose()?;
        let common =
            [&rows.chunk, &rows.features, &rows.summaries, &settings, &weights, &tallies].map(Some);
        let common = common.into_iter().chain([batch.observers.trades.then_some(&trades)]);
        let for_thresholds =
            [&grids, &points, &rows.seeds].into_iter().filter(|_| !batch.structure.is_gradient());
        let bindings =
            device.bind(&kernel.pipeline, common.chain(for_thresholds.chain(&terms).map(Some)));
        let stopwatch = Stopwatch::new(device);
        Ok(Self {
            device,
            batch,
            team,
            kernel,
            rows,
            weights,
            tallies,
            trades,
            points,
            bindings,
            stopwatch,
            rounds_played: 0,
            _busy: busy,
        })
    }

    /// The rounds that one submission may take, by time, by memory and by loop trips.
    fn longest_chunk(&self) -> u32 {
        let Batch { structure, observers, terms, .. } = self.batch;
        let longest = self.kernel.pacer.rounds(self.batch.learners()).min(self.rows.capacity);
        if !adapters::is_software(self.device.info()) {
            return longest;
        }
        // Where one round's worst case is past the budget, the canary tells whether it happened.
        let trips_a_pass =
            if structure.penalty == Penalty::Group { 2 + terms.groups.len() } else { 1 };
        let trips_a_prox =
            Solver::of(*structure).max_passes() * trips_a_pass as u32 + TRIPS_AROUND_PROX;
        (LOOP_BUDGET / ((1 + observers.regret_grid) * trips_a_prox)).clamp(1, longest)
    }

    fn submit(&mut self, rounds: u32) -> Result<SubmissionIndex> {
        let chunk = Chunk {
            first_round: self.rounds_played,
            rounds,
            settings: self.batch.settings.len() as u32,
            streams: self.batch.seeds.len() as u32,
            warmup: self.batch.observers.warmup,
            groups: self.batch.terms.groups.len() as u32,
            fee: self.batch.trading.fee as f32,
            zero: 0,
        };
        self.rounds_played += rounds;
        let timestamp_writes =
            self.stopwatch.as_mut().map(|watch| watch.lap(self.device)).transpose()?;
        self.device.submit(|encoder| {
            let mut pass = encoder
                .begin_compute_pass(&wgpu::ComputePassDescriptor { label: None, timestamp_writes });
            self.rows.prepare(chunk, &mut pass);
            pass.set_pipeline(&self.kernel.pipeline);
            pass.set_bind_group(0, &self.bindings, &[]);
            pass.dispatch_workgroups(self.team.workgroups(self.batch.learners()), 1, 1);
        })
    }

    /// All that the kernel writes.
    fn state(&self) -> [&Buffer; 4] {
        [&self.weights, &self.tallies, &self.trades, &self.points]
    }

    fn check(&self, tally: &records::Tally) -> Result<()> {
        let cause = if tally.faults & FAULT_LANES != 0 {
            "its subgroups are not as it reports them; try --no-subgroups"
        } else if tally.faults & FAULT_LOOPS != 0 {
            "it cut a shader's loops short, as Mesa 22's lavapipe does; use a newer driver"
        } else if tally.rounds_played != self.rounds_played {
            "it did not play every round of every learner; try --no-subgroups or --engine cpu"
        } else {
            return Ok(());
        };
        Err(self.device.error(cause))
    }
}

/// The learners that have a record of trades.
fn traders(batch: &Batch) -> usize {
    if batch.observers.trades { batch.learners() } else { 0 }
}

impl Race for GpuRace<'_> {
    fn advance(&mut self, rounds: Range<u32>, progress: Progress) -> Result<()> {
        let mut running: Option<(SubmissionIndex, u64)> = None;
        let mut running_since = Instant::now();
        let mut remaining = rounds.len() as u32;
        while remaining > 0 || running.is_some() {
            // The next submission is queued before the wait, so that the device never idles.
            let length = remaining.min(self.longest_chunk());
            remaining -= length;
            let steps = u64::from(length) * self.batch.learners() as u64;
            let queued = if length > 0 { Some((self.submit(length)?, steps)) } else { None };
            if let Some((submission, steps)) = std::mem::replace(&mut running, queued) {
                self.device.wait(submission)?;
                self.kernel.pacer.observe(steps, running_since.elapsed());
                running_since = Instant::now();
                progress(steps);
            }
        }
        self.stopwatch.as_mut().map_or(Ok(()), |watch| watch.report(self.device))
    }

    fn tallies(&self) -> Result<Vec<Tally>> {
        let tallies = self.device.read::<records::Tally>(&self.tallies, self.batch.learners())?;
        tallies.iter().try_for_each(|tally| self.check(tally))?;
        let learners = tallies.len();
        let points = self
            .device
            .read::<Point>(&self.points, learners * self.batch.observers.regret_grid as usize)?;
        let trades = self.device.read::<Trades>(&self.trades, traders(self.batch))?;
        let export = |(learner, tally): (usize, &records::Tally)| {
            tally.export(
                self.batch.observers,
                trades.get(learner),
                points.iter().skip(learner).step_by(learners),
            )
        };
        Ok(tallies.iter().enumerate().map(export).collect())
    }

    fn save(&mut self) -> Result<Vec<u8>> {
        // A state that the driver got wrong must not be kept.
        self.tallies()?;
        let read = |buffer: &Buffer| self.device.read::<u8>(buffer, buffer.size() as usize);
        Ok(self.state().into_iter().map(read).collect::<Result<Vec<_>>>()?.concat())
    }

    fn restore(&mut self, rounds: u32, mut state: &[u8]) -> Result<()> {
        for buffer in self.state() {
            self.device
                .write(buffer, state.split_off(..buffer.size() as usize).ok_or_else(misfit)?);
        }
        self.rounds_played = rounds;
        if state.is_empty() { Ok(()) } else { Err(misfit()) }
    }

    fn vectors(&self, vector: Vector) -> Result<Array2<f64>> {
        let stored = self.batch.structure.vectors();
        let number = stored.iter().position(|&each| each == vector).expect("the learner has it");
        let learners = self.batch.learners();
        let count = (number + 1) * learners * self.team.padded_features();
        let all = unpad(self.device.read(&self.weights, count)?, self.team);
        let own = all.slice(s![number * learners.., ..]);
        // The device keeps the average as its lag behind the weights.
        Ok(if vector == Vector::Average {
            &own + &all.slice(s![..learners, ..])
        } else {
            own.to_owned()
        })
    }
}
