//! This module checks a float32 engine against the float64 reference.
//! `docs/internals/verification.md` explains why that takes three kinds of check:
//!
//! 1. single steps, each from the engine's own state, within tolerances near rounding;
//! 2. a replay: the sweep's rows must equal, bit for bit, those of the learners that were stepped;
//! 3. whole runs on the reference, within looser tolerances.
//!
//! `regretta verify` makes all three checks. `job` makes the first two before a run, and after it
//! calls [`recheck()`], which makes the third on the leading settings.

mod discrepancy;
mod findings;
mod recheck;
mod rule_error;
mod sample;
mod step;
mod stepping;
mod tolerance;
mod whole_runs;

use std::collections::{BTreeSet, HashMap};
use std::sync::atomic::Ordering;

pub use self::findings::{Check, Verification};
pub use self::recheck::{Float64Recheck, recheck};
use self::sample::{LearnerSample, SampleBudget};
pub use self::tolerance::NOTABLE_ERROR;
use self::whole_runs::WholeRunCheck;
use crate::engine::{Backend, Engine, Progress, thread_pool};
use crate::error::{Error, Result};
use crate::metrics::{Outcome, ResultBlock, WeightEvaluator};
use crate::sweep::{DriveOptions, Driver, Sweep};

impl Sweep {
    /// Runs the sweep on `engine`, and a sample of its learners on the float64 reference.
    ///
    /// ```
    /// use regretta::{EngineKind, Spec, Sweep};
    ///
    /// let sweep = Sweep::new(Spec::parse("data.rounds = 50\nlearner = [{ algorithm = 'apas' }]")?)?;
    /// assert!(sweep.verify(&sweep.engine(EngineKind::Cpu)?)?.holds());
    /// # Ok::<(), regretta::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Fails as [`Self::run`] does. A mismatch is not an error: it is reported in the result.
    pub fn verify(&self, engine: &Engine) -> Result<Verification> {
        thoroughly(self, &*engine.backend, &|_| {})
    }
}

/// Makes all three checks, over all of the sweep's rounds.
pub fn thoroughly(
    sweep: &Sweep,
    backend: &dyn Backend,
    progress: Progress,
) -> Result<Verification> {
    thoroughly_with(sweep, backend, DriveOptions { progress, ..DriveOptions::default() })
}

/// As [`thoroughly`], but the `options` can also stop it.
pub fn thoroughly_with(
    sweep: &Sweep,
    backend: &dyn Backend,
    options: DriveOptions,
) -> Result<Verification> {
    let samples = LearnerSample::draw(sweep, SampleBudget::THOROUGH, sweep.rounds);
    let wanted: BTreeSet<(u64, u32)> = samples.iter().flat_map(LearnerSample::learners).collect();
    let mut swept = HashMap::new();
    Driver::new(sweep, backend, options).run(
        |block| outcomes_among(sweep, &block, &wanted),
        |outcomes| {
            swept.extend(outcomes.into_iter().map(|it| ((it.setting, it.seed), it)));
            Ok(())
        },
    )?;

    let should_stop = &|| options.stop.load(Ordering::Relaxed);
    let mut findings = Verification::default();
    for sample in &samples {
        if should_stop() {
            return Err(Error::Interrupted);
        }
        let stepped = stepping::check(backend, sample, &mut findings)?;
        let swept: Vec<Outcome> =
            sample.learners().filter_map(|learner| swept.get(&learner).cloned()).collect();
        findings.record_replay(&stepped, &swept);
    }
    let (pool, last) = (thread_pool(None)?, [sweep.rounds]);
    let evaluator = WeightEvaluator::new(&sweep.spec, &last, None, should_stop)?;
    WholeRunCheck { backend, pool: &pool, evaluator: evaluator.as_ref(), should_stop }
        .check(&samples, &mut findings)?;
    Ok(findings)
}

/// The final outcomes of the block's learners whose setting and seed are in `wanted`.
fn outcomes_among(
    sweep: &Sweep,
    block: &ResultBlock,
    wanted: &BTreeSet<(u64, u32)>,
) -> Vec<Outcome> {
    let (first, last) = (block.settings[0], block.settings[block.settings.len() - 1]);
    let outcome = |&(setting, seed): &(u64, u32)| {
        let stream = block.seeds.iter().position(|&own| own == seed)?;
        let row = block.settings.binary_search(&setting).ok()? * block.seeds.len() + stream;
        let whole = block.outcome(row, sweep.spec.settings.parameters(setting));
        Some(Outcome { history: Vec::new(), ..whole })
    };
    wanted.range((first, 0)..=(last, u32::MAX)).filter_map(outcome).collect()
}

/// Makes the step and replay checks on a few learners and rounds, quickly enough for every run.
pub fn briefly(sweep: &Sweep, backend: &dyn Backend) -> Result<Verification> {
    step_and_replay(sweep, backend, SampleBudget::BRIEF)
}

/// Makes the step and replay checks on a thorough sample, for data on which whole float32 and
/// float64 runs are bound to drift apart.
#[cfg(test)]
pub fn stepwise(sweep: &Sweep, backend: &dyn Backend) -> Result<Verification> {
    step_and_replay(sweep, backend, SampleBudget::THOROUGH)
}

fn step_and_replay(
    sweep: &Sweep,
    backend: &dyn Backend,
    budget: SampleBudget,
) -> Result<Verification> {
    let mut findings = Verification::default();
    for sample in LearnerSample::draw(sweep, budget, sweep.rounds.min(budget.stepped_rounds)) {
        let stepped = stepping::check(backend, &sample, &mut findings)?;
        findings.record_replay(&stepped, &sample.run_on(backend)?);
    }
    Ok(findings)
}

#[cfg(test)]
mod properties;
#[cfg(test)]
mod tests;
