mod shaders;
mod traps_on_gpu;

use super::GpuEngine;
use crate::engine::EngineOptions;

pub fn patched(wgsl: String, patch: Option<(&str, &str)>) -> String {
    match patch {
        Some((old, new)) if wgsl.contains("fn race(") => {
            assert!(wgsl.contains(old), "the shaders no longer contain {old:?}");
            wgsl.replace(old, new)
        }
        _ => wgsl,
    }
}

impl GpuEngine {
    pub fn for_tests(options: &EngineOptions) -> Self {
        Self::open(options, 128)
            .unwrap_or_else(|error| panic!("{error}\nTo test without one: scripts/test --no-gpu"))
    }

    /// An engine whose race kernels have `old` replaced by `new`.
    pub fn with_patch(old: &'static str, new: &'static str) -> Self {
        Self { patch: Some((old, new)), ..Self::for_tests(&EngineOptions::default()) }
    }
}
