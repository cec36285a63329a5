//! This module defines `Engine`, the public handle on a backend, and opens one of each kind.
//! `Sweep::engine`, in `job::engine_choice`, chooses among them.

use std::fmt;
use std::num::NonZeroUsize;

use fearless_simd::Level;

use super::cpu::CpuEngine;
use super::gpu::{Adapters, GpuPool};
use super::reference::ReferenceEngine;
use super::{Backend, EngineOptions};
use crate::error::Result;

/// An open engine, from [`Sweep::engine`](crate::Sweep::engine). It can run any number of sweeps.
pub struct Engine {
    pub(crate) backend: Box<dyn Backend>,
    /// The number of threads for work that runs on the host whatever the engine.
    pub(crate) threads: Option<NonZeroUsize>,
    warnings: Vec<String>,
}

impl Engine {
    /// Warnings about how this engine was chosen, such as a GPU that could not be used.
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
