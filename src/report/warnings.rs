//! Words the warnings that a run's results give rise to. `job` keeps them in `run.json`, and `cli`
//! prints them.

use super::{SelectionResult, terminal, words};
use crate::analysis::{AffectedSettings, LeadersAndCounts, SettingSummary, StageOutcome, Survey};
use crate::engine::numerics::DIVERGED;
use crate::error::{Error, Result};
use crate::learner::{Metric, Set};
use crate::spec::Spec;
use crate::sweep::Sweep;
use crate::verify::{Float64Recheck, NOTABLE_ERROR, Verification};

/// The ratio of RMSE to target size below which float32 is too coarse. At 16 of the target's last
/// digits, rounding changes the RMSE by about 0.5%.
const COARSE: f64 = 16.0 * f32::EPSILON as f64;

/// Warnings about settings that diverged or never updated. In a selection, a setting that never
/// updates is a candidate like any other.
pub fn of_settings(highlights: &LeadersAndCounts, is_selection: bool) -> Vec<String> {
    let overflow = format!(
        "they have that status and no metrics. A learner diverges once a prediction, a gradient or a \
         rule's state passes {DIVERGED:e}, so try smaller steps, or rescale the features and the target"
    );
    let cases = [
        (highlights.diverged, "diverged", &*overflow),
        (
            if is_selection { AffectedSettings::default() } else { highlights.never_updated },
            "never updated",
            "no residual exceeded their epsilon, so try a smaller one unless the fit is exact",
        ),
    ];
    let warning = |(settings, what, advice): (AffectedSettings, _, _)| {
        Some(format!(
            "{} of the settings {what} (the first is {}); {advice}",
            settings.count, settings.first?
        ))
    };
    cases.into_iter().filter_map(warning).collect()
}

/// Warnings about each way in which a decision falls short of what was asked for.
pub fn of_decision(decision: &SelectionResult) -> impl Iterator<Item = String> {
    let has_failed =
        decision.strategy_metrics.as_ref().is_some_and(|all| all[0].path.contains(&None));
    let thinned =
        "`keep` limits the size of the Pareto front, so pareto.csv may lack some of its points";
    let of_choice = match decision.best {
        None => Some("no setting has the metrics to be selected by".into()),
        Some(best) if !best.is_within_limit() => Some(format!(
            "no setting is within the limit; the nearest was chosen, and misses it by {}",
            words::number(best.excess)
        )),
        Some(_) => has_failed
            .then(|| "a pick diverged within its fold, so walk-forward has no metrics".into()),
    };
    of_choice.into_iter().chain(decision.is_front_thinned.then(|| thinned.into()))
}

/// A warning about the last stage of halving whose ranking the next overturned. The stages before it
/// had only a part of its data, and are no better.
pub fn of_halving(spec: &Spec, stages: &[StageOutcome]) -> Option<String> {
    let halving = spec.halving.as_ref()?;
    // A stage's data are a part of the next's, so means of pure noise would agree this well.
    let by_chance = f64::from(halving.factor).sqrt().recip();
    let correlations = (1..).zip(stages).filter_map(|(at, it)| Some((at, it.rank_correlation?)));
    let (stage, correlation) = correlations.filter(|&(_, it)| it < by_chance).last()?;
    let those = if stage == 1 {
        "stage of halving is".into()
    } else {
        format!("{stage} stages of halving are")
    };
    Some(format!(
        "the first {those} mostly noise: stage {stage}'s ranking by {} has a rank correlation of \
         {correlation:.2} with the next stage's, so the best setting may have been dropped; start with \
         more {}, by fewer stages or a smaller factor",
        halving.goal.metric, halving.over
    ))
}

/// A warning if the survey missed some settings.
pub fn of_survey(spec: &Spec, survey: &Survey) -> Option<String> {
    (survey.settings < spec.settings.raced()).then(|| {
        "an earlier release made part of this run and kept no survey of it, so importance.csv and \
         the advice leave those learners out; run the sweep again to have them"
            .into()
    })
}

/// Turns a check that does not hold into an error that shows it.
pub fn require_match(check: Verification) -> Result<Verification> {
    if check.holds() {
        return Ok(check);
    }
    Err(Error::Mismatch(format!(
        "the engine does not match the float64 reference, so the sweep was not run; try another \
         --engine or --device\n{}",
        terminal::verification(&check)
    )))
}

/// Warnings that float32 is too coarse, as far as that shows without a second run in float64.
pub fn of_float32(sweep: &Sweep, highlights: &LeadersAndCounts) -> impl Iterator<Item = String> {
    let mean = |summary: &SettingSummary, metric| Some(summary.estimates[metric]?.mean);
    let errors = highlights.leaders().filter_map(|it| Some((mean(it, Metric::Rmse)?, it.setting)));
    let least = errors.min_by(|a, b| a.0.total_cmp(&b.0));
    let of_regret = highlights.regrets.iter().chain(highlights.leaders()).find_map(|it| {
        blurred_regret(sweep, it.setting, mean(it, Metric::Regret)?, mean(it, Metric::MeanLoss)?)
    });
    least.and_then(|(rmse, setting)| coarseness(sweep, setting, rmse)).into_iter().chain(of_regret)
}

/// A warning if the least `rmse` of a run, which `setting` has, is near the target's rounding.
fn coarseness(sweep: &Sweep, setting: u64, rmse: f64) -> Option<String> {
    if sweep.spec.runs_on_host(sweep.spec.settings.grid(setting).structure) {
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

/// A warning if a setting's weight regret is so small beside its total loss that the rounding of
/// its set's boundary shows. Compensated sums cannot help there: a radius of 0.3 is another number
/// in float32.
fn blurred_regret(sweep: &Sweep, setting: u64, regret: f64, mean_loss: f64) -> Option<String> {
    let structure = sweep.spec.settings.grid(setting).structure;
    let blur = f64::from(f32::EPSILON) * mean_loss.abs() * f64::from(sweep.rounds);
    let is_bounded = sweep.observers(structure).cost && structure.set != Set::Free;
    let is_long = sweep.observers(structure).is_compensated;
    (is_bounded && is_long && blur > NOTABLE_ERROR * regret.abs()).then(|| {
        format!(
            "the regret of setting {setting}, {}, may be off by about {}, as float32 rounds the boundary \
             of its set in every round; use float64, by --engine reference",
            words::number(regret),
            words::with_digits(blur, 1)
        )
    })
}

/// A warning if some leading learners gave different metrics when repeated in float64.
pub fn of_recheck(Float64Recheck { learners, differing }: &Float64Recheck) -> Option<String> {
    let (first, metric) = differing.first()?;
    let [found, expected] = [&first.found, &first.expected]
        .map(|it| it.metric(*metric).map_or("missing".into(), words::number));
    Some(format!(
        "{} of the {learners} leading learners that were repeated in float64 differ by over 1%: for \
         {}, {metric} is {found} here and {expected} there; use float64, by --engine reference",
        differing.len(),
        first.place()
    ))
}
