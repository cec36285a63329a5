//! Timing one sweep on one engine.

use std::time::{Duration, Instant};

use crate::engine::{Description, Engine, EngineKind};
use crate::error::Result;
use crate::report::terminal;
use crate::report::timings::Row;
use crate::sweep::{Sweep, Timing, verify};

/// Noise only ever adds time, so the fastest of several runs is kept.
const MOST_RUNS: u32 = 20;

#[derive(Clone, Debug)]
pub struct Measurement {
    pub description: Description,
    pub features: usize,
    pub learners: u64,
    pub rounds: u32,
    pub runs: u32,
    /// Of the fastest run: from the settings' numbers to the outcomes on the host.
    pub timing: Timing,
}

impl Measurement {
    /// Learner-steps a second, end to end.
    pub fn rate(&self) -> f64 {
        self.learners as f64 * f64::from(self.rounds) / self.timing.wall.as_secs_f64()
    }

    pub fn row(&self, sweep: &str) -> Row {
        Row {
            sweep: sweep.into(),
            features: self.features,
            learners: self.learners,
            rounds: self.rounds,
            engine: self.description.engine,
            device: self.description.device.clone(),
            software: self.description.software,
            lanes: self.description.lanes,
            runs: self.runs,
            kernel_seconds: self.timing.kernel.map(|kernel| kernel.as_secs_f64()),
            seconds: self.timing.wall.as_secs_f64(),
            steps_per_second: self.rate(),
        }
    }
}

/// Checks the engine, which also compiles its kernels, and then repeats the sweep for about
/// `patience`.
pub fn measure(sweep: &Sweep, engine: &Engine, patience: Duration) -> Result<Measurement> {
    let description = engine.backend.describe(sweep.source.features());
    if description.engine != EngineKind::Reference {
        terminal::require_match(verify::briefly(sweep, &*engine.backend)?)?;
    }
    let started = Instant::now();
    let run = || sweep.drive(engine, Default::default(), |_| (), |_, ()| Ok(()));
    let (mut timing, mut runs) = (run()?, 1);
    while runs < MOST_RUNS && started.elapsed() < patience {
        timing = std::cmp::min_by_key(timing, run()?, |timing| timing.wall);
        runs += 1;
    }
    let (features, learners) = (sweep.source.features(), sweep.spec.learners());
    Ok(Measurement { description, features, learners, rounds: sweep.rounds, runs, timing })
}
