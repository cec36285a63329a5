//! This module defines the kinds of engine, the options that set one up, and its description. `cli`
//! fills in the options, `job` reads them, and `report` records the description.

use std::fmt;
use std::num::NonZeroUsize;

use serde::{Deserialize, Serialize};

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
    /// GPU lanes per learner, a power of two; by default the fewest that hold its weights.
    pub lanes: Option<u32>,
    /// Whether to sum through workgroup memory even if the GPU has subgroups.
    pub no_subgroups: bool,
}

impl From<EngineKind> for EngineOptions {
    fn from(kind: EngineKind) -> Self {
        Self { kind, ..Self::default() }
    }
}

impl EngineOptions {
    /// The engine that these options ask for. Any GPU option turns `auto` into `gpu`.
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

/// A description of the engine and the device that ran a sweep.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct EngineInfo {
    /// The engine; never `auto`.
    pub engine: EngineKind,
    /// The adapter and its driver, or the instruction set and the number of threads.
    pub device: String,
    /// Whether the "GPU" is a program on the CPU, whose speed says nothing about GPUs.
    pub software: bool,
    /// The number of lanes that share one learner's weights.
    pub lanes: u32,
}

impl fmt::Display for EngineInfo {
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
