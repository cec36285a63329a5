//! The float32 GPU engine. The mathematics is in `shaders/`; this module compiles it, feeds it and
//! reads its results. `Engine` opens a `GpuPool`, which has a `GpuEngine` for each device, and a
//! `GpuEngine` starts a `GpuRace` for each batch.

mod adapters;
mod buffers;
mod clock;
mod device;
mod gather;
mod joiner;
mod pool;
mod race;
mod readout;
mod records;
mod rows;
mod rule;
mod sizer;
pub mod source;
mod spares;
mod stopwatch;
pub mod team;

use std::collections::HashMap;
use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Mutex};
use std::time::Duration;

pub use self::adapters::Adapters;
use self::device::{Device, Pipeline};
pub use self::pool::GpuPool;
use self::race::GpuRace;
use self::rows::DeviceRows;
use self::sizer::DispatchSizer;
use self::source::KernelKind;
use self::team::Team;
use super::{Backend, Batch, EngineInfo, EngineKind, EngineOptions, Observers, Race};
use crate::data::Table;
use crate::error::Result;
use crate::learner::Structure;

/// Weights in a batch on a discrete GPU: enough to fill the largest several times over.
const BATCH_WEIGHTS_DISCRETE: usize = 1 << 23;
/// The most batches under way on a discrete GPU. Several are needed because, in a short run, the
/// host's work on a batch takes longer than its kernels.
const MOST_IN_FLIGHT: usize = 8;
/// Weights in a batch on other adapters, which share the host's memory and are full much sooner.
const BATCH_WEIGHTS_SHARED: usize = 1 << 21;

/// The engine on one device, with the kernels that it has compiled so far.
pub struct GpuEngine {
    device: Device,
    /// The lanes in a team, if `--lanes` forces a number.
    lanes: Option<u32>,
    kernels: Mutex<HashMap<(KernelKind, Team), Arc<Kernel>>>,
    /// The number of races under way, by which the pool picks the least busy device.
    races: AtomicUsize,
    /// Text to replace in the shaders, by which tests plant faults.
    #[cfg(test)]
    patches: Vec<(&'static str, String)>,
}

/// A compiled kernel, and what is known of its speed.
struct Kernel {
    pipeline: Pipeline,
    sizer: DispatchSizer,
}

impl GpuEngine {
    fn open(adapter: &wgpu::Adapter, options: &EngineOptions, features: usize) -> Result<Self> {
        let device = Device::open(adapter, adapter.limits(), !options.no_subgroups)?;
        let engine = Self::on(device, options.lanes);
        engine.team(features)?;
        Ok(engine)
    }

    fn on(device: Device, lanes: Option<u32>) -> Self {
        Self {
            device,
            lanes,
            kernels: Mutex::default(),
            races: AtomicUsize::new(0),
            #[cfg(test)]
            patches: Vec::new(),
        }
    }

    fn team(&self, features: usize) -> Result<Team> {
        Team::new(features as u32, self.lanes, self.device.subgroup_sizes())
    }

    /// Returns a kernel, and compiles it the first time that it is needed.
    fn kernel(&self, program: KernelKind, team: Team) -> Result<Arc<Kernel>> {
        let mut kernels = self.kernels.lock().expect("compiling does not panic");
        if let Some(kernel) = kernels.get(&(program, team)) {
            return Ok(kernel.clone());
        }
        let wgsl = source::join(program, team);
        #[cfg(test)]
        let wgsl = tests::patched(wgsl, &self.patches);
        let kernel = Arc::new(Kernel {
            pipeline: self.device.compile(&wgsl)?,
            sizer: DispatchSizer::default(),
        });
        kernels.insert((program, team), kernel.clone());
        Ok(kernel)
    }
}

impl Backend for GpuEngine {
    fn describe(&self, features: usize) -> EngineInfo {
        EngineInfo {
            engine: EngineKind::Gpu,
            device: adapters::name(self.device.info()),
            software: adapters::is_software(self.device.info()),
            lanes: self.team(features).map_or(0, |team| team.lanes),
        }
    }

    fn batch_limit(&self, features: usize, structure: Structure, observers: Observers) -> usize {
        // `start` reports a team that cannot be formed.
        let Ok(team) = self.team(features).map(|team| team.widened_for(structure)) else {
            return 1;
        };
        let weights =
            if self.device.is_discrete() { BATCH_WEIGHTS_DISCRETE } else { BATCH_WEIGHTS_SHARED };
        let points = observers.regret_grid as usize;
        let bytes_each = (team.vector_bytes() * observers.stored_vectors(structure))
            .max(readout::most_bytes(points))
            .max(
                observers
                    .program(structure)
                    .map_or(0, |it| 4 * it.coefficients.len().max(it.scalars)),
            );
        // One round of a batch must stay short, though it solves a prox for each grid point.
        let cost_each = team.padded_features().max(64) * points.div_ceil(8).max(1);
        (weights / cost_each).clamp(1, self.device.most_teams(team, bytes_each))
    }

    fn batches_in_flight(&self) -> usize {
        let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        if self.device.is_discrete() { cores.clamp(2, MOST_IN_FLIGHT) } else { 2 }
    }

    fn start<'a>(&'a self, batch: &'a Batch) -> Result<Box<dyn Race + 'a>> {
        Ok(Box::new(GpuRace::new(self, batch)?))
    }

    fn rows(&self, batch: &Batch, seed: u32, rounds: Range<u32>) -> Result<Table> {
        // A target is a sum over the team, so its last bit depends on the team's width.
        let team = self.team(batch.feed.features())?.widened_for(batch.structure);
        DeviceRows::new(self, team, batch.feed, &[seed])?.read_back(rounds)
    }

    fn take_kernel_time(&self) -> Option<Duration> {
        self.device.clock().map(clock::KernelClock::take_busy_time)
    }
}

#[cfg(test)]
mod tests;
