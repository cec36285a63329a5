//! After a run: whether float32 was fine enough for the numbers that its user will read first.

use std::time::Duration;

use super::sample::{Sample, cost};
use super::tolerance::TELLING;
use super::whole_runs::{Judge, Judgement};
use crate::engine::{Engine, ShouldStop, thread_pool};
use crate::error::Result;
use crate::learner::Set;
use crate::report::words;
use crate::sweep::Sweep;
use crate::sweep::appraisal::Appraiser;

/// The repeat may take this long, or this share of the run if that is longer.
const LEAST_BUDGET: Duration = Duration::from_secs(1);
const SHARE_OF_RUN: f64 = 0.05;
/// A prox on the reference takes this for each feature, and as much as 8 more for its allocations.
const SECONDS_A_FEATURE: f64 = 1e-7;
/// A multiply-add of the best weights in hindsight takes this.
const SECONDS_A_PRODUCT: f64 = 1e-9;
/// More seeds of one setting tell nothing new.
const MOST_SEEDS: u32 = 4;
/// Residuals of so many of the target's last digits have their RMSE changed by about 0.5%.
const COARSE: f64 = 16.0 * f32::EPSILON as f64;

/// What the repeat of a run's leading settings found.
#[derive(Default)]
pub struct Recheck {
    /// How many learners were repeated.
    pub learners: usize,
    pub warning: Option<String>,
}

/// Repeats as many of `settings` in float64, in their order, as a run that took so long can afford.
pub fn recheck(
    sweep: &Sweep,
    engine: &Engine,
    settings: &[u64],
    run_time: Duration,
    should_stop: ShouldStop,
) -> Result<Recheck> {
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
    let appraiser = Appraiser::new(sweep, &last, engine.threads, should_stop)?;
    let judge = Judge {
        backend: &*engine.backend,
        pool: &pool,
        appraiser: appraiser.as_ref(),
        should_stop,
    };
    let mut judgements = Vec::new();
    for (&setting, seeds) in settings.iter().zip(seeds).filter(|&(_, seeds)| seeds > 0) {
        judgements.extend(
            judge.judge(&Sample::of_setting(sweep, setting, seeds), |it| it.share > TELLING)?,
        );
    }
    Ok(Recheck { learners: judgements.len(), warning: warning(&judgements) })
}

/// It is infinite for a learner that has run in float64 already.
fn seconds_on_reference(sweep: &Sweep, setting: u64) -> f64 {
    let structure = sweep.spec.settings.grid(setting).structure;
    if structure.algorithm.is_host_job() {
        return f64::INFINITY;
    }
    let (observers, features) = (sweep.observers(structure), sweep.source.features() as f64);
    let proxes = f64::from(sweep.rounds) * f64::from(1 + observers.regret_grid) * cost(structure);
    // The sums, a factorisation, and some thousand iterations.
    let hindsight = features * features * (f64::from(sweep.rounds) + features + 2000.0);
    proxes * (features + 8.0) * SECONDS_A_FEATURE
        + f64::from(observers.cost) * hindsight * SECONDS_A_PRODUCT
}

fn warning(judgements: &[Judgement]) -> Option<String> {
    let worst = |it: &Judgement| {
        let telling = it.discrepancies.iter().filter(|own| own.share > TELLING);
        Some(telling.max_by(|a, b| a.share.total_cmp(&b.share))?.figure)
    };
    let mut wrong = judgements.iter().filter_map(|it| Some((it, worst(it)?)));
    let (first, figure) = wrong.next()?;
    let [found, expected] = [&first.found, &first.expected]
        .map(|it| it.figure(figure).map_or("missing".into(), words::number));
    Some(format!(
        "{} of the {} leading learners that were repeated in float64 differ by over 1%: for {}, \
         {figure} is {found} here and {expected} there; use float64, by --engine reference",
        1 + wrong.count(),
        judgements.len(),
        first.place()
    ))
}

/// A warning if the least `rmse` of a run, which `setting` has, is near the target's rounding.
pub fn coarseness(sweep: &Sweep, setting: u64, rmse: f64) -> Option<String> {
    if sweep.spec.settings.grid(setting).structure.algorithm.is_host_job() {
        return None;
    }
    let (feed, last) = (sweep.plain_feed(), sweep.split.training);
    let rows = feed.rows(sweep.spec.seeds().get(0), last.saturating_sub(256)..last);
    let size = rows.targets().pow2().mean()?.sqrt();
    (rmse < COARSE * size).then(|| {
        format!(
            "float32 is too coarse for these data: setting {setting} has an rmse of {}, which is near \
             the rounding of a target of about {}, so the true one may be far smaller; subtract any \
             large constant from the data, or use float64, by --engine reference",
            words::number(rmse),
            words::number(size)
        )
    })
}

/// A warning if a setting's weight regret is so small beside its total loss that the rounding of its
/// set's boundary shows. Carries cannot help there: a radius of 0.3 is another number in float32.
pub fn blurred_regret(sweep: &Sweep, setting: u64, regret: f64, mean_loss: f64) -> Option<String> {
    let structure = sweep.spec.settings.grid(setting).structure;
    let blur = f64::from(f32::EPSILON) * mean_loss.abs() * f64::from(sweep.rounds);
    let is_bounded = structure.has_weight_regret() && structure.set != Set::Free;
    let is_long = sweep.observers(structure).is_compensated;
    (is_bounded && is_long && blur > TELLING * regret.abs()).then(|| {
        format!(
            "the regret of setting {setting}, {}, may be off by about {}, as float32 rounds the boundary \
             of its set in every round; use float64, by --engine reference",
            words::number(regret),
            words::with_digits(blur, 1)
        )
    })
}
