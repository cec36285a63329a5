//! Cuts a race's rounds into slices of a fixed time, between which it can be saved or stopped.
//! `driver`, `replay` and `verify` advance their races through this.

use std::ops::Range;
use std::time::{Duration, Instant};

use crate::engine::{Batch, Race, ShouldStop};
use crate::error::{Error, Result};

/// A slice is meant to take this long, or a checkpoint's interval if that is shorter.
pub const SLICE: Duration = Duration::from_millis(400);
/// Weights times rounds in a batch's first slice. A core does about 2e9 a second, but SLAIT 1e6.
const FIRST_SLICE: f64 = 4e8;
const FIRST_SLICE_ON_HOST: f64 = 1e5;

/// Finds by trial how many rounds of a batch take a given time.
pub struct TimeSlicer {
    rounds: f64,
    wanted: Duration,
}

impl TimeSlicer {
    pub fn new(batch: &Batch, wanted: Duration) -> Self {
        let work = if batch.structure.algorithm.runs_on_host() {
            FIRST_SLICE_ON_HOST
        } else {
            FIRST_SLICE
        };
        let weights = batch.learners().max(64)
            * batch.feed.features().max(16)
            * (1 + batch.observers.regret_grid as usize);
        let wanted = wanted.max(SLICE / 100);
        Self { rounds: work / weights as f64 * wanted.div_duration_f64(SLICE), wanted }
    }

    /// Plays all of `rounds`, unless `should_stop` fires.
    pub fn play(
        &mut self,
        race: &mut dyn Race,
        mut rounds: Range<u32>,
        should_stop: ShouldStop,
    ) -> Result<()> {
        while !rounds.is_empty() {
            if should_stop() {
                return Err(Error::Interrupted);
            }
            rounds.start = self.advance(rounds.clone(), |slice| race.advance(slice, &|_| {}))?;
        }
        Ok(())
    }

    /// Plays one slice from the start of `rounds`, and returns the round at which it ended.
    pub fn advance(
        &mut self,
        rounds: Range<u32>,
        play: impl FnOnce(Range<u32>) -> Result<()>,
    ) -> Result<u32> {
        let (length, started) =
            ((self.rounds as u32).clamp(1, rounds.len() as u32), Instant::now());
        play(rounds.start..rounds.start + length)?;
        let fitting = f64::from(length) * self.wanted.div_duration_f64(started.elapsed());
        // Rounds may grow costlier, as SLAIT's do once its window is full.
        self.rounds = fitting.min(4.0 * self.rounds.max(1.0));
        Ok(rounds.start + length)
    }
}
