//! Times one sweep on one engine, from the settings' numbers to the results on the host. `suite`
//! calls it for each case.

use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use serde::Serialize;

use crate::engine::{Engine, EngineKind};
use crate::error::Result;
use crate::report::warnings;
use crate::sweep::{DriveOptions, Sweep};
use crate::verify;

/// The most repeats of a sweep. Noise only ever adds time, so the fastest is kept.
const MOST_RUNS: u32 = 20;

/// The fastest run of a sweep: a row of `timings.csv`.
#[derive(Clone, Serialize)]
pub struct SweepTiming {
    /// A label for what was timed.
    pub sweep: String,
    pub features: usize,
    pub learners: u64,
    pub rounds: u32,
    pub engine: EngineKind,
    pub device: String,
    pub software: bool,
    pub lanes: u32,
    pub runs: u32,
    pub kernel_seconds: Option<f64>,
    pub seconds: f64,
    pub steps_per_second: f64,
}

impl SweepTiming {
    /// Checks the engine, which also compiles its kernels, and then repeats the sweep for about
    /// `patience`.
    pub fn take(
        label: &str,
        sweep: &Sweep,
        engine: &Engine,
        patience: Duration,
        stop: &AtomicBool,
    ) -> Result<Self> {
        let description = engine.backend.describe(sweep.source.features());
        if description.engine != EngineKind::Reference {
            warnings::require_match(verify::briefly(sweep, &*engine.backend)?)?;
        }
        let started = Instant::now();
        let run = || {
            sweep.drive(
                engine,
                DriveOptions { stop, ..DriveOptions::default() },
                |_| (),
                |()| Ok(()),
            )
        };
        let (mut timing, mut runs) = (run()?, 1);
        while runs < MOST_RUNS && started.elapsed() < patience {
            timing = std::cmp::min_by_key(timing, run()?, |timing| timing.wall);
            runs += 1;
        }
        Ok(Self {
            sweep: label.into(),
            features: sweep.source.features(),
            learners: sweep.spec.learners(),
            rounds: sweep.rounds,
            engine: description.engine,
            device: description.device,
            software: description.software,
            lanes: description.lanes,
            runs,
            kernel_seconds: timing.kernel.map(|kernel| kernel.as_secs_f64()),
            seconds: timing.wall.as_secs_f64(),
            steps_per_second: sweep.steps() as f64 / timing.wall.as_secs_f64(),
        })
    }

    /// Learner-steps for each second in kernels, if the device keeps a clock.
    pub fn kernel_rate(&self) -> Option<f64> {
        let seconds = self.kernel_seconds.filter(|&seconds| seconds > 0.0)?;
        Some(self.steps_per_second * self.seconds / seconds)
    }
}

/// An engine's name in tables and plots, where a software adapter must not pass for a GPU.
pub fn engine_label(engine: EngineKind, is_software: bool) -> String {
    format!("{engine}{}", if is_software { " (software)" } else { "" })
}
