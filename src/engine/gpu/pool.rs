//! Makes one or more devices of one kind act as one engine; `engine::open` opens every GPU this
//! way. Each batch goes to the device that has the fewest races under way.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use super::{Adapters, GpuEngine};
use crate::data::Table;
use crate::engine::{Backend, Batch, EngineInfo, EngineOptions, Observers, Race};
use crate::error::Result;
use crate::learner::Structure;

pub struct GpuPool {
    engines: Vec<GpuEngine>,
    /// Rotates the start of the search, so that equally busy devices take turns.
    turn: AtomicUsize,
}

impl GpuPool {
    pub fn open(adapters: &Adapters, options: &EngineOptions, features: usize) -> Result<Self> {
        let adapters = adapters.choose(options.device.as_deref())?;
        let engines = adapters.iter().map(|adapter| GpuEngine::open(adapter, options, features));
        Ok(Self { engines: engines.collect::<Result<_>>()?, turn: AtomicUsize::new(0) })
    }
}

impl Backend for GpuPool {
    fn describe(&self, features: usize) -> EngineInfo {
        let mut description = self.engines[0].describe(features);
        if self.engines.len() > 1 {
            description.device += &format!(" × {} devices", self.engines.len());
        }
        description
    }

    fn batch_limit(&self, features: usize, structure: Structure, observers: Observers) -> usize {
        self.engines[0].batch_limit(features, structure, observers)
    }

    fn batches_in_flight(&self) -> usize {
        self.engines.iter().map(Backend::batches_in_flight).sum()
    }

    fn start<'a>(&'a self, batch: &'a Batch) -> Result<Box<dyn Race + 'a>> {
        let first = self.turn.fetch_add(1, Ordering::Relaxed) % self.engines.len();
        let in_turn = self.engines[first..].iter().chain(&self.engines[..first]);
        let idlest = in_turn.min_by_key(|engine| engine.races.load(Ordering::Relaxed));
        idlest.expect("a pool has a device").start(batch)
    }

    fn rows(&self, batch: &Batch, seed: u32, rounds: Range<u32>) -> Result<Table> {
        self.engines[0].rows(batch, seed, rounds)
    }

    /// The kernel time of the busiest device.
    fn take_kernel_time(&self) -> Option<Duration> {
        self.engines.iter().filter_map(Backend::take_kernel_time).max()
    }
}

/// Counts one race as under way on a device, until the guard is dropped.
pub struct RaceGuard<'a>(&'a AtomicUsize);

impl<'a> RaceGuard<'a> {
    pub fn new(engine: &'a GpuEngine) -> Self {
        engine.races.fetch_add(1, Ordering::Relaxed);
        Self(&engine.races)
    }
}

impl Drop for RaceGuard<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Ordering::Relaxed);
    }
}

#[cfg(test)]
mod on_gpu {
    use super::*;
    use crate::engine::Engine;
    use crate::testing::sweep;

    #[test]
    fn two_devices_share_the_batches_and_give_the_results_of_one() {
        let sweep = sweep(
            "data = { assets = 40, rounds = 30, seeds = 3 }
             learner = [{ algorithm = ['pa', 'pas', 'apas'], variant = ['pa', 'pa2'], epsilon = [1e-4, 1e-3] }]",
        );
        let open = |devices: &str| {
            let options = EngineOptions { device: Some(devices.into()), ..Default::default() };
            GpuPool::open(&Adapters::find(), &options, 40).unwrap()
        };
        let (pool, batch) = (open("0,0"), sweep.first_batch());
        let races = [(); 4].map(|()| pool.start(&batch).unwrap());
        assert!(pool.engines.iter().all(|engine| engine.races.load(Ordering::Relaxed) == 2));
        drop(races);

        let [two, one] = [pool, open("0")].map(|pool| sweep.run(&Engine::new(pool, None)).unwrap());
        assert!(two == one);
    }
}
