//! Runs one batch on a device: holds its buffers, submits its rounds in chunks, and reads its
//! results. `GpuEngine::start` makes the race, and callers drive it through the `Race` trait.

use std::cell::RefCell;
use std::ops::Range;
use std::sync::Arc;
use std::time::Instant;

use itertools::Itertools;
use ndarray::{Array2, s};
use wgpu::{Buffer, SubmissionIndex};

use super::buffers::BufferLoan;
use super::device::Device;
use super::gather::GatherBuilder;
use super::pool::RaceGuard;
use super::readout::TallyReadback;
use super::records::{
    self, BacktestSums, FAULT_LANES, FAULT_LOOPS, GridPoint, RoundChunk, Setting, TermQuad,
};
use super::rows::{DeviceRows, unpad};
use super::source::KernelKind;
use super::stopwatch::Stopwatch;
use super::team::Team;
use super::{GpuEngine, Kernel, adapters};
use crate::engine::numerics::ProxSolver;
use crate::engine::{Batch, Progress, Race, Tallies, Tally, TallyField, state_mismatch};
use crate::error::Result;
use crate::learner::{Penalty, Vector};

/// Loop trips that one invocation may take on a software adapter; `shaders/canary.wgsl` says why.
const LOOP_BUDGET: u32 = 65_000;
/// Loop trips allowed for each prox, beyond its solver's passes: the loops over the regret grid.
const TRIPS_AROUND_PROX: u32 = 16;
/// Loop trips in a book's purchase: two searches for a float, and one for a position.
const TRIPS_A_PURCHASE: u32 = 84;

pub struct GpuRace<'a> {
    device: &'a Device,
    batch: &'a Batch<'a>,
    team: Team,
    kernel: Arc<Kernel>,
    rows: DeviceRows<'a>,
    /// The learners' vectors: the first of every learner, then the second, and so on.
    weights: Buffer,
    tallies: Buffer,
    trades: Buffer,
    /// The regret grid's sums: the first point of every learner, then the second, and so on.
    points: Buffer,
    /// The rule's scalars, learner by learner, if it has any.
    scalars: Option<Buffer>,
    bindings: wgpu::BindGroup,
    gatherer: GatherBuilder<'a>,
    stopwatch: Option<Stopwatch<'a>>,
    rounds_played: u32,
    running: RefCell<Option<Submission>>,
    _loan: BufferLoan<'a>,
    _busy: RaceGuard<'a>,
}

/// The latest submission, for which nothing has waited yet.
struct Submission {
    submission: SubmissionIndex,
    steps: u64,
    since: Instant,
}

impl<'a> GpuRace<'a> {
    pub fn new(engine: &'a GpuEngine, batch: &'a Batch) -> Result<Self> {
        let busy = RaceGuard::new(engine);
        let device = &engine.device;
        let team = engine.team(batch.feed.features())?.widened_for(batch.structure);
        let kernel = engine.kernel(KernelKind::race(batch.structure, batch.observers), team)?;
        let rows = DeviceRows::new(engine, team, batch.feed, &batch.seeds)?;
        let (mut loan, learners) = (BufferLoan::new(device), batch.learners());

        let (gatherer, coefficients) = (GatherBuilder { engine, team }, batch.coefficients());
        let mut spread = |columns: &[_]| gatherer.records(&mut loan, columns, batch.settings.len());
        let settings = spread(&Setting::columns(&coefficients))?;
        let grids = spread(&coefficients.grid.iter().collect_vec())?;
        let of_rule = spread(&coefficients.rule.iter().collect_vec())?;
        let terms = (batch.structure.penalty != Penalty::None)
            .then(|| loan.upload(&TermQuad::all(&batch.terms, team.padded_features())))
            .transpose()?;

        let weights = loan.storage(
            learners * batch.observers.stored_vectors(batch.structure) * team.vector_bytes(),
        )?;
        let tallies = loan.storage(learners * size_of::<records::Tally>())?;
        let traders = if batch.observers.trades { learners } else { 0 };
        let trades = loan.storage(traders * size_of::<BacktestSums>())?;
        let points =
            loan.storage(learners * batch.observers.regret_grid as usize * size_of::<GridPoint>())?;
        let scalars_each = batch.program().map_or(0, |program| program.scalars);
        let scalars = loan.storage(learners * scalars_each * size_of::<f32>())?;
        device.submit(|encoder| {
            [&settings, &grids, &of_rule].into_iter().for_each(|gather| gather.dispatch(encoder));
            for buffer in [&weights, &tallies, &trades, &points, &scalars] {
                encoder.clear_buffer(buffer, 0, None);
            }
        })?;

        let mut buffers = rows.buffers();
        buffers.extend([("settings", &settings.destination), ("grids", &grids.destination)]);
        buffers.extend([("weights", &weights), ("tallies", &tallies), ("points", &points)]);
        buffers.extend([("coefficients", &of_rule.destination), ("scalars", &scalars)]);
        buffers.push(("all_trades", &trades));
        buffers.extend(terms.iter().map(|terms| ("terms", terms)));
        let bindings = device.bind(&kernel.pipeline, &buffers);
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
            scalars: (scalars_each > 0).then_some(scalars),
            bindings,
            gatherer,
            stopwatch: Stopwatch::new(device, &mut loan)?,
            rounds_played: 0,
            running: RefCell::default(),
            _loan: loan,
            _busy: busy,
        })
    }

    /// The most rounds in one submission, as limited by time, by memory and by loop trips.
    fn longest_chunk(&self) -> u32 {
        let Batch { structure, observers, terms, .. } = self.batch;
        let longest = self.kernel.sizer.rounds(self.batch.learners()).min(self.rows.capacity);
        if !adapters::is_software(self.device.info()) {
            return longest;
        }
        // One round's worst case may be past the budget. The canary then reports any cut loop.
        let trips_a_pass =
            if structure.penalty == Penalty::Group { 2 + terms.groups.len() } else { 1 };
        let trips_a_prox =
            ProxSolver::of(*structure).max_passes() * trips_a_pass as u32 + TRIPS_AROUND_PROX;
        let of_book = observers.book.map_or(0, |_| TRIPS_A_PURCHASE);
        (LOOP_BUDGET / ((1 + observers.regret_grid) * trips_a_prox + of_book)).clamp(1, longest)
    }

    fn submit(&mut self, rounds: u32) -> Result<SubmissionIndex> {
        let chunk = RoundChunk {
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
        let timestamp_writes = self.stopwatch.as_ref().map(Stopwatch::lap).transpose()?;
        self.device.submit(|encoder| {
            let mut pass = encoder
                .begin_compute_pass(&wgpu::ComputePassDescriptor { label: None, timestamp_writes });
            self.rows.prepare(chunk, &mut pass);
            pass.set_pipeline(&self.kernel.pipeline.raw);
            pass.set_bind_group(0, &self.bindings, &[]);
            pass.dispatch_workgroups(self.team.workgroups(self.batch.learners()), 1, 1);
        })
    }

    /// The buffers that the kernel writes, which are all that a snapshot needs.
    fn state(&self) -> impl Iterator<Item = &Buffer> {
        [&self.weights, &self.tallies, &self.trades, &self.points].into_iter().chain(&self.scalars)
    }

    /// Waits for the latest submission, and learns the kernel's speed from it.
    fn settle(&self) -> Result<()> {
        let Some(Submission { submission, steps, since }) = self.running.take() else {
            return Ok(());
        };
        self.device.wait(submission)?;
        self.kernel.sizer.observe(steps, since.elapsed());
        Ok(())
    }

    /// Fails if the kernel reported a fault, or if any learner missed a round.
    fn check(&self, faults: &[u32], rounds_played: &[u32]) -> Result<()> {
        let faults = faults.iter().fold(0, |all, own| all | own);
        let cause = if faults & FAULT_LANES != 0 {
            "its subgroups are not as it reports them; try --no-subgroups"
        } else if faults & FAULT_LOOPS != 0 {
            "it cut a shader's loops short, as Mesa 22's lavapipe does; use a newer driver"
        } else if rounds_played.iter().any(|&rounds| rounds != self.rounds_played) {
            "it did not play every round of every learner; try --no-subgroups or --engine cpu"
        } else {
            return Ok(());
        };
        Err(self.device.error(cause))
    }
}

impl Drop for GpuRace<'_> {
    fn drop(&mut self) {
        // Progress already counts the last submission, so it must finish. Its result is not needed.
        let _ = self.settle();
    }
}

impl Race for GpuRace<'_> {
    fn advance(&mut self, rounds: Range<u32>, progress: Progress) -> Result<()> {
        let mut remaining = rounds.len() as u32;
        while remaining > 0 {
            let length = remaining.min(self.longest_chunk());
            remaining -= length;
            // Each submission is queued before the wait for the last, so the device never idles.
            let submission = self.submit(length)?;
            self.settle()?;
            let steps = u64::from(length) * self.batch.learners() as u64;
            self.running.replace(Some(Submission { submission, steps, since: Instant::now() }));
            progress(steps);
        }
        Ok(())
    }

    fn tallies(&self) -> Result<Vec<Tally>> {
        Ok(self.read(&TallyField::all(self.batch))?.to_rows(self.batch.learners()))
    }

    /// Queues the read behind the kernel that still runs, and waits once for both.
    fn read(&self, fields: &[TallyField]) -> Result<Tallies> {
        let (learners, mut loan) = (self.batch.learners(), BufferLoan::new(self.device));
        let (readout, sources) =
            (TallyReadback::new(fields, learners), [&self.tallies, &self.trades, &self.points]);
        let gather = self.gatherer.columns(&mut loan, &readout.words, sources, learners)?;
        let record = |encoder: &mut wgpu::CommandEncoder| {
            self.stopwatch.iter().for_each(|watch| watch.resolve(encoder));
            gather.dispatch(encoder);
        };
        let mut parts = vec![(&gather.destination, readout.bytes())];
        parts.extend(self.stopwatch.as_ref().map(Stopwatch::part));
        self.device.fetch(record, &parts, |bytes| {
            self.settle()?;
            let (columns, stamps) = bytes.split_at(readout.bytes());
            self.stopwatch.iter().for_each(|watch| watch.report(stamps));
            let (faults, rounds_played, tallies) = readout.decode(bytemuck::cast_slice(columns));
            self.check(faults, rounds_played).map(|()| tallies)
        })?
    }

    fn save(&mut self) -> Result<Vec<u8>> {
        // A state that the driver got wrong must not be kept.
        self.read(&[])?;
        let read = |buffer: &Buffer| self.device.read::<u8>(buffer, buffer.size() as usize);
        Ok(self.state().map(read).collect::<Result<Vec<_>>>()?.concat())
    }

    fn restore(&mut self, rounds: u32, mut state: &[u8]) -> Result<()> {
        for buffer in self.state() {
            self.device.write(
                buffer,
                state.split_off(..buffer.size() as usize).ok_or_else(state_mismatch)?,
            );
        }
        self.rounds_played = rounds;
        if state.is_empty() { Ok(()) } else { Err(state_mismatch()) }
    }

    fn vectors(&self, vector: Vector) -> Result<Array2<f64>> {
        let (learners, program) = (self.batch.learners(), self.batch.program());
        let number = match vector {
            Vector::Weights => 0,
            Vector::Declared(at) => 1 + at,
            Vector::Average => program.map_or(1, |it| it.vectors),
            Vector::Book => self.batch.observers.stored_vectors(self.batch.structure) - 1,
            Vector::Scalars => {
                let each = program.map_or(0, |it| it.scalars);
                let read = |buffer| self.device.read::<f32>(buffer, learners * each);
                let all = self.scalars.as_ref().map(read).transpose()?.unwrap_or_default();
                let scalar = |(learner, at)| f64::from(all[learner * each + at]);
                return Ok(Array2::from_shape_fn((learners, self.batch.length(vector)), scalar));
            }
        };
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
