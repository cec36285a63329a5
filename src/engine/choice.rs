//! Choosing and opening an engine.

use std::fmt;
use std::num::NonZeroUsize;

use fearless_simd::Level;
use serde::{Deserialize, Serialize};

use super::Backend;
use super::cpu::CpuEngine;
use super::gpu::{self, GpuPool};
use super::reference::ReferenceEngine;
use crate::error::{Error, Result};
use crate::named::named_enum;

named_enum! {
    /// Which engine runs a sweep.
    #[derive(Default)]
    #[non_exhaustive]
    pub enum EngineKind {
        /// A hardware GPU if there is one and the sweep is large enough to pay for it, else the CPU.
        #[default]
        Auto = "auto",
        /// Float32 compute shaders. A software adapter is accepted.
        Gpu = "gpu",
        /// Float32 SIMD on all cores.
        Cpu = "cpu",
        /// Float64 by the papers' own algorithms: slow, and the standard for the others.
        Reference = "reference",
    }
}

/// How to choose and set up an engine.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct EngineOptions {
    /// The engine.
    pub kind: EngineKind,
    /// CPU threads; by default one for each core.
    pub threads: Option<NonZeroUsize>,
    /// A GPU adapter, by its number in `regretta devices` or part of its name; or several, with
    /// commas between; or `all` that are like the first.
    pub device: Option<String>,
    /// GPU lanes for each learner, a power of two; by default the fewest that hold its weights.
    pub lanes: Option<u32>,
    /// Sum through workgroup memory even if the GPU has subgroups.
    pub no_subgroups: bool,
}

impl From<EngineKind> for EngineOptions {
    fn from(kind: EngineKind) -> Self {
        Self { kind, ..Self::default() }
    }
}

/// The size of a whole sweep, from which `auto` decides.
#[derive(Clone, Copy, Debug)]
pub struct Workload {
    pub learners: u64,
    /// One for each learner and round, and one more for each point of a regret grid.
    pub proxes: f64,
    pub features: usize,
}

impl Workload {
    /// A GPU needs enough learners to occupy it, and several core-seconds of work to outweigh
    /// opening it and compiling shaders.
    fn pays_for_gpu(self) -> bool {
        self.learners >= 2048 && self.proxes * self.features as f64 >= 1e10
    }
}

/// An open engine, from [`Sweep::engine`](crate::Sweep::engine). It can run any number of sweeps.
pub struct Engine {
    pub(crate) backend: Box<dyn Backend>,
    /// For the jobs that run on the host whatever the engine.
    pub(crate) threads: Option<NonZeroUsize>,
}

impl Engine {
    pub(crate) fn open(options: &EngineOptions, workload: Workload) -> Result<Self> {
        let kind = resolve(options, || workload.pays_for_gpu() && gpu::has_hardware())?;
        let backend: Box<dyn Backend> = match kind {
            EngineKind::Gpu => Box::new(GpuPool::open(options, workload.features)?),
            EngineKind::Reference => Box::new(ReferenceEngine::new(options.threads)?),
            EngineKind::Cpu | EngineKind::Auto => {
                Box::new(CpuEngine::new(options.threads, Level::new())?)
            }
        };
        Ok(Self { backend, threads: options.threads })
    }
}

impl fmt::Debug for Engine {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Engine").field(&self.backend.describe(1).device).finish()
    }
}

fn resolve(options: &EngineOptions, gpu_is_better: impl Fn() -> bool) -> Result<EngineKind> {
    let sets_up_gpu = options.device.is_some() || options.lanes.is_some() || options.no_subgroups;
    match options.kind {
        EngineKind::Auto if sets_up_gpu || gpu_is_better() => Ok(EngineKind::Gpu),
        EngineKind::Auto => Ok(EngineKind::Cpu),
        kind @ (EngineKind::Cpu | EngineKind::Reference) if sets_up_gpu => {
            Err(Error::Input(format!(
                "--device, --lanes and --no-subgroups set up the gpu engine, not the {kind} engine"
            )))
        }
        kind => Ok(kind),
    }
}

/// What ran a sweep.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Description {
    /// The engine; never `auto`.
    pub engine: EngineKind,
    /// The adapter and its driver, or the instruction set and the number of threads.
    pub device: String,
    /// Whether the "GPU" is a program on the CPU, whose speed says nothing about GPUs.
    pub software: bool,
    /// Lanes that share one learner's weights.
    pub lanes: u32,
}

impl fmt::Display for Description {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let software = if self.software { "software adapter " } else { "" };
        write!(formatter, "{} on {software}{}", self.engine, self.device)?;
        if self.lanes > 1 {
            write!(formatter, ", {} lanes a learner", self.lanes)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn auto_takes_the_gpu_when_it_is_better_or_asked_for() {
        let auto = EngineOptions::default();
        assert_eq!(resolve(&auto, || true).unwrap(), EngineKind::Gpu);
        assert_eq!(resolve(&auto, || false).unwrap(), EngineKind::Cpu);
        let named = EngineOptions { device: Some("H100".into()), ..auto };
        assert_eq!(resolve(&named, || false).unwrap(), EngineKind::Gpu);
    }

    #[test]
    fn gpu_options_are_not_ignored_by_other_engines() {
        let options = EngineOptions { lanes: Some(8), ..EngineKind::Cpu.into() };
        assert!(matches!(resolve(&options, || true), Err(Error::Input(_))));
    }

    #[test]
    fn a_few_learners_do_not_pay_for_a_gpu_however_long_they_run() {
        assert!(Workload { learners: 1 << 20, proxes: 2e8, features: 100 }.pays_for_gpu());
        assert!(!Workload { learners: 16, proxes: 2e9, features: 100 }.pays_for_gpu());
    }
}
