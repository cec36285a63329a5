//! This module repeats a finished run's leading settings in float64, to show whether float32 was
//! precise enough for the numbers that the user reads first. The run writer in `job` calls it.

use std::time::Duration;

use super::sample::{LearnerSample, cost};
use super::tolerance::NOTABLE_ERROR;
use super::whole_runs::{RunComparison, WholeRunCheck};
use crate::engine::{Engine, ShouldStop, thread_pool};
use crate::error::Result;
use crate::learner::Metric;
use crate::metrics::WeightEvaluator;
use crate::sweep::Sweep;

/// The repeat may take this long, or this share of the run if that is longer.
const LEAST_BUDGET: Duration = Duration::from_secs(1);
const SHARE_OF_RUN: f64 = 0.05;
/// Seconds for each feature of a prox on the reference. Allocations cost as much as 8 features.
const SECONDS_A_FEATURE: f64 = 1e-7;
/// Seconds for each multiply-add in finding the best weights in hindsight.
const SECONDS_A_PRODUCT: f64 = 1e-9;
/// More seeds of one setting tell nothing new.
const MOST_SEEDS: u32 = 4;

/// What the repeat of a run's leading settings found.
#[derive(Default)]
pub struct Float64Recheck {
    /// How many learners were repeated.
    pub learners: usize,
    /// Each learner that differs by over 1%, with its worst metric.
    pub differing: Vec<(RunComparison, Metric)>,
}

/// Repeats `settings` in float64, in their order, as far as a budget set by `run_time` allows.
pub fn recheck(
    sweep: &Sweep,
    engine: &Engine,
    settings: &[u64],
    run_time: Duration,
    should_stop: ShouldStop,
) -> Result<Float64Recheck> {
    let mut budget = run_time.mul_f64(SHARE_OF_RUN).max(LEAST_BUDGET).as_secs_f64();
    let mut seeds = vec![0; settings.len()];
    // Every setting gets a seed before any gets a second.
    for (_, at) in itertools::iproduct!(0..MOST_SEEDS.min(sweep.spec.seeds().len()), 0..seeds.len())
    {
        let seconds = seconds_on_reference(sweep, settings[at]);
        if seconds <= budget {
            (budget, seeds[at]) = (budget - seconds, seeds[at] + 1);
        }
    }

    let (pool, last) = (thread_pool(engine.threads)?, [sweep.rounds]);
    let evaluator = WeightEvaluator::new(&sweep.spec, &last, engine.threads, should_stop)?;
    let compare = WholeRunCheck {
        backend: &*engine.backend,
        pool: &pool,
        evaluator: evaluator.as_ref(),
        should_stop,
    };
    let mut comparisons = Vec::new();
    for (&setting, seeds) in settings.iter().zip(seeds).filter(|&(_, seeds)| seeds > 0) {
        comparisons.extend(
            compare.compare(&LearnerSample::of_setting(sweep, setting, seeds), |it| {
                it.share > NOTABLE_ERROR
            })?,
        );
    }
    let with_worst = |it: RunComparison| {
        let telling = it.discrepancies.iter().filter(|own| own.share > NOTABLE_ERROR);
        let worst = telling.max_by(|a, b| a.share.total_cmp(&b.share))?.metric;
        Some((it, worst))
    };
    let learners = comparisons.len();
    Ok(Float64Recheck {
        learners,
        differing: comparisons.into_iter().filter_map(with_worst).collect(),
    })
}

/// The estimated time to repeat one learner. The time is infinite for a host job, which has run in
/// float64 already.
fn seconds_on_reference(sweep: &Sweep, setting: u64) -> f64 {
    let structure = sweep.spec.settings.grid(setting).structure;
    if sweep.spec.runs_on_host(structure) {
        return f64::INFINITY;
    }
    let (observers, features) = (sweep.observers(structure), sweep.source.features() as f64);
    let proxes = f64::from(sweep.rounds) * f64::from(1 + observers.regret_grid) * cost(structure);
    // The sums, a factorisation, and some thousand iterations.
    let hindsight = features * features * (f64::from(sweep.rounds) + features + 2000.0);
    proxes * (features + 8.0) * SECONDS_A_FEATURE
        + f64::from(observers.cost) * hindsight * SECONDS_A_PRODUCT
}
