//! The kinds of engine, and opening one of each. `Sweep::engine` chooses among them.

use std::fmt;
use std::num::NonZeroUsize;

use fearless_simd::Level;
use serde::{Deserialize, Serialize};

use super::Backend;
use super::cpu::CpuEngine;
use super::gpu::{Adapters, GpuPool};
use super::reference::ReferenceEngine;
use crate::error::{Error, Result};
use crate::named::named_enum;

named_enum! {
    /// Which engine runs a sweep.
    #[derive(Default)]
    #[non_exhaustive]
    pub enum EngineKind {
        /// A hardware GPU if the sweep is large enough to pay for one, and it passes its check and
        /// is discrete or faster than the CPU; else the CPU.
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

impl EngineOptions {
    /// The engine that these options ask for. An option that sets up a GPU turns `auto` into `gpu`.
    pub(crate) fn kind_asked_for(&self) -> Result<EngineKind> {
        let sets_up_gpu = self.device.is_some() || self.lanes.is_some() || self.no_subgroups;
        match self.kind {
            EngineKind::Auto if sets_up_gpu => Ok(EngineKind::Gpu),
            kind @ (EngineKind::Cpu | EngineKind::Reference) if sets_up_gpu => {
                Err(Error::Input(format!(
                    "--device, --lanes and --no-subgroups set up the gpu engine, not the {kind} engine"
                )))
            }
            kind => Ok(kind),
        }
    }
}

/// An open engine, from [`Sweep::engine`](crate::Sweep::engine). It can run any number of sweeps.
pub struct Engine {
    pub(crate) backend: Box<dyn Backend>,
    /// For the jobs that run on the host whatever the engine.
    pub(crate) threads: Option<NonZeroUsize>,
    warnings: Vec<String>,
}

impl Engine {
    /// What the user should know of how this engine was chosen, such as a GPU that could not be used.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    pub(crate) fn new(backend: impl Backend + 'static, threads: Option<NonZeroUsize>) -> Self {
        Self { backend: Box::new(backend), threads, warnings: Vec::new() }
    }

    pub(crate) fn cpu(threads: Option<NonZeroUsize>) -> Result<Self> {
        Ok(Self::new(CpuEngine::new(threads, Level::new())?, threads))
    }

    pub(crate) fn reference(threads: Option<NonZeroUsize>) -> Result<Self> {
        Ok(Self::new(ReferenceEngine::new(threads)?, threads))
    }

    pub(crate) fn gpu(
        adapters: &Adapters,
        options: &EngineOptions,
        features: usize,
    ) -> Result<Self> {
        Ok(Self::new(GpuPool::open(adapters, options, features)?, options.threads))
    }

    pub(crate) fn with_warnings(mut self, warnings: impl IntoIterator<Item = String>) -> Self {
        self.warnings.extend(warnings);
        self
    }
}

impl fmt::Debug for Engine {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Engine").field(&self.backend.describe(1).device).finish()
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
    fn an_option_that_sets_up_a_gpu_asks_for_one() {
        let auto = EngineOptions::default();
        assert_eq!(auto.kind_asked_for().unwrap(), EngineKind::Auto);
        let named = EngineOptions { device: Some("H100".into()), ..auto };
        assert_eq!(named.kind_asked_for().unwrap(), EngineKind::Gpu);
    }

    #[test]
    fn gpu_options_are_not_ignored_by_other_engines() {
        let options = EngineOptions { lanes: Some(8), ..EngineKind::Cpu.into() };
        assert!(matches!(options.kind_asked_for(), Err(Error::Input(_))));
    }
}
