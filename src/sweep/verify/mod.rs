//! Checking a float32 engine against the float64 reference. `docs/verification.md` explains why
//! it takes three kinds of check:
//!
//! 1. single steps, each from the engine's own state, within tolerances near rounding;
//! 2. a replay: the sweep's rows must equal, bit for bit, those of the learners that were stepped;
//! 3. whole runs on the reference, within looser tolerances.

mod findings;
mod sample;
mod step;
mod stepping;
mod tolerance;
mod whole_runs;

use std::collections::HashMap;

pub use findings::{Check, Verification};

use self::sample::{Effort, Sample};
use self::whole_runs::WholeRuns;
use super::{Course, Driver, Outcome, Sweep};
use crate::engine::{Backend, Progress};
use crate::error::Result;

/// All three checks, over the whole sweep's horizon.
pub fn thoroughly(
    sweep: &Sweep,
    backend: &dyn Backend,
    progress: Progress,
) -> Result<Verification> {
    let samples = Sample::draw(sweep, Effort::THOROUGH, sweep.rounds);
    let mut swept: HashMap<(u64, u32), Option<Outcome>> =
        samples.iter().flat_map(Sample::learners).map(|learner| (learner, None)).collect();
    Driver::new(sweep, backend, Course { progress, ..Course::default() }).run(
        |_| (),
        |outcomes, ()| {
            for outcome in outcomes {
                if let Some(slot) = swept.get_mut(&(outcome.setting, outcome.seed)) {
                    *slot = Some(Outcome { history: Vec::new(), ..outcome });
                }
            }
            Ok(())
        },
    )?;

    let mut findings = Verification::default();
    let mut whole_runs = WholeRuns::default();
    for sample in &samples {
        let stepped = stepping::check(backend, sample, &mut findings)?;
        let swept: Vec<Outcome> =
            sample.learners().filter_map(|learner| swept[&learner].clone()).collect();
        findings.record_replay(&stepped, &swept);
        whole_runs.add(sample, &swept, &mut findings)?;
    }
    whole_runs.record(&mut findings);
    Ok(findings)
}

/// The first two checks on a few learners and rounds: quick enough to precede every run.
pub fn briefly(sweep: &Sweep, backend: &dyn Backend) -> Result<Verification> {
    step_and_replay(sweep, backend, Effort::BRIEF)
}

/// The first two checks on a thorough sample, for data on which whole runs are bound to part.
#[cfg(test)]
pub fn stepwise(sweep: &Sweep, backend: &dyn Backend) -> Result<Verification> {
    step_and_replay(sweep, backend, Effort::THOROUGH)
}

fn step_and_replay(sweep: &Sweep, backend: &dyn Backend, effort: Effort) -> Result<Verification> {
    let mut findings = Verification::default();
    for sample in Sample::draw(sweep, effort, sweep.rounds.min(effort.stepped_rounds)) {
        let stepped = stepping::check(backend, &sample, &mut findings)?;
        findings.record_replay(&stepped, &sample.run_on(backend)?);
    }
    Ok(findings)
}

#[cfg(test)]
mod tests;
