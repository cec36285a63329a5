//! This module compares whole runs on an engine and on the reference, for `thoroughly` and
//! `recheck`. A comparison such as ε < ζ now and then flips between float32 and float64, and the
//! runs drift apart for a while, so the tightest tolerances bound quantiles, not each learner.

use itertools::{Itertools, izip};
use rayon::ThreadPool;

use super::Verification;
use super::discrepancy::{Discrepancy, ErrorScales, MetricGroup};
use super::sample::LearnerSample;
use super::tolerance::NOTABLE_ERROR;
use crate::engine::reference::{Learner, ReferenceRace};
use crate::engine::{Backend, ShouldStop};
use crate::error::Result;
use crate::learner::Metric;
use crate::metrics::{Outcome, WeightEvaluator};
use crate::values::sorted_by_number;

const MEDIAN_TOLERANCE: f64 = 1e-5;

/// Each check's name, its metrics, its quantile and its tolerance.
const CHECKS: [(&str, MetricGroup, f64, f64); 5] = [
    ("whole run, median", MetricGroup::Scores, 0.5, MEDIAN_TOLERANCE),
    ("whole run, 99%", MetricGroup::Scores, 0.99, 1e-3),
    ("whole run, worst", MetricGroup::Scores, 1.0, NOTABLE_ERROR),
    ("whole run, back-test", MetricGroup::Backtest, 1.0, NOTABLE_ERROR),
    ("whole run, regret", MetricGroup::Regret, 1.0, NOTABLE_ERROR),
];

/// APAS with a small λ is chaotic: its steps in ε overshoot, and any rounding grows. A learner
/// counts as such if scaling its parameters by `1 ± NUDGE` moves the reference's own result by
/// over `CHAOTIC_GAIN` times that.
const NUDGE: f64 = 1e-4;
const CHAOTIC_GAIN: f64 = 3.0;
/// A chaotic run strays from the reference about as far as a nudged one, and this many times as far
/// only once in 10,000. So mild chaos excuses an error of at most this multiple of the nudge's
/// effect, and ties at most this multiple of their share of the rounds.
const CHAOTIC_REACH: f64 = 100.0;

/// A learner also counts as chaotic if a prediction came this near a kink of its loss, as a share
/// of its terms' size: a whole step then hangs on the rounding that has built up.
const NEAR_KINK: f64 = 1e-4;
/// So does its back-test, if the last weight that a book bought was this near to the next.
const NEAR_CUT: f64 = 1e-4;

/// Runs samples from start to end, on an engine and on the reference.
pub struct WholeRunCheck<'a> {
    pub backend: &'a dyn Backend,
    pub pool: &'a ThreadPool,
    pub evaluator: Option<&'a WeightEvaluator<'a>>,
    pub should_stop: ShouldStop<'a>,
}

/// One learner's run on the engine (`found`) beside its run on the reference (`expected`).
pub struct RunComparison {
    pub found: Outcome,
    pub expected: Outcome,
    /// The differences that neither chaos nor a value within rounding of 0 excuses.
    pub discrepancies: Vec<Discrepancy>,
    pub is_chaotic: bool,
    pub is_lost_in_rounding: bool,
}

impl RunComparison {
    pub fn place(&self) -> String {
        format!("setting {}, seed {}", self.found.setting, self.found.seed)
    }

    /// Names the learner, and gives the metric's value in both runs.
    pub fn describe(&self, metric: Metric) -> String {
        let [found, expected] = [&self.found, &self.expected]
            .map(|it| it.metric(metric).map_or("missing".into(), |value| format!("{value:.5e}")));
        format!("{}, where {metric} is {found} against {expected}", self.place())
    }
}

impl WholeRunCheck<'_> {
    /// Runs a sample both ways, and compares each learner's metrics. Only a difference that
    /// `matters` is tested for chaos, which takes two more runs.
    pub fn compare(
        &self,
        sample: &LearnerSample,
        matters: fn(&Discrepancy) -> bool,
    ) -> Result<Vec<RunComparison>> {
        let Self { backend, pool, evaluator, should_stop } = *self;
        let (batch, rounds) = (&sample.batch, sample.rounds);
        let found = sample.finish(&mut *backend.start(batch)?, evaluator, should_stop)?;
        let mut race = ReferenceRace::new(pool, batch);
        let expected = sample.finish(&mut race, evaluator, should_stop)?;

        let rows = batch.feed.rows(batch.seeds[0], rounds.saturating_sub(256)..rounds);
        let scales = (expected.iter().zip(race.learners()))
            .map(|(it, learner)| {
                ErrorScales::new(it, learner, &rows, rounds, batch.trading.periods)
            })
            .collect_vec();
        let is_notable = |it: &Discrepancy| matters(it) && !it.is_lost_in_rounding;
        let needs_nudges =
            izip!(&scales, &found).any(|(own, found)| own.measure(found).any(|it| is_notable(&it)));
        let nudge = |factor| {
            let nudged = sample.scaled(factor);
            nudged.finish(&mut ReferenceRace::new(pool, &nudged.batch), evaluator, should_stop)
        };
        let factors = [1.0 + NUDGE, 1.0 - NUDGE].into_iter().filter(|_| needs_nudges);
        let nudged: Vec<Vec<Outcome>> = factors.map(nudge).try_collect()?;

        // A rule's own comparisons are such kinks too, and one step at a time is their check.
        let can_jump = batch.structure.own_rule.is_some_and(|rule| rule.script.can_jump());
        let compare =
            |(at, (scales, found, learner)): (usize, (&ErrorScales, &Outcome, &Learner))| {
                let is_chaos = |own: &Discrepancy| {
                    let moves = nudged.iter().flat_map(|all| scales.measure(&all[at]));
                    let moved = moves
                        .filter(|it| it.group == own.group)
                        .fold(0.0, |most, it| it.share.max(most));
                    let reach =
                        if moved > NOTABLE_ERROR { f64::INFINITY } else { CHAOTIC_REACH * moved };
                    is_notable(own)
                        && ((moved > CHAOTIC_GAIN * NUDGE && own.unexplained <= reach)
                            || own.unexplained <= CHAOTIC_REACH * scales.tied_share
                            || learner.nearest_kink < NEAR_KINK
                            || (own.group == MetricGroup::Backtest
                                && learner
                                    .book
                                    .as_ref()
                                    .is_some_and(|it| it.nearest_cut < NEAR_CUT))
                            || can_jump)
                };
                let all = scales.measure(found).collect_vec();
                let groups = |holds: &dyn Fn(&Discrepancy) -> bool| {
                    all.iter().filter(|it| holds(it)).map(|it| it.group).collect_vec()
                };
                let chaotic = groups(&is_chaos);
                let is_judged =
                    |it: &&Discrepancy| !it.is_lost_in_rounding && !chaotic.contains(&it.group);
                RunComparison {
                    found: found.clone(),
                    expected: scales.expected.clone(),
                    discrepancies: all.iter().filter(is_judged).copied().collect(),
                    is_chaotic: !chaotic.is_empty(),
                    is_lost_in_rounding: all.iter().any(|it| it.is_lost_in_rounding),
                }
            };
        Ok(izip!(&scales, &found, race.learners()).enumerate().map(compare).collect())
    }

    /// Makes each of the `CHECKS` over the learners of all samples together.
    pub fn check(&self, samples: &[LearnerSample], findings: &mut Verification) -> Result<()> {
        let mut all = Vec::new();
        for sample in samples {
            let comparisons = self.compare(sample, |it| {
                it.unexplained
                    > if it.group == MetricGroup::Scores { MEDIAN_TOLERANCE } else { NOTABLE_ERROR }
            })?;
            if comparisons.iter().all(|it| it.is_chaotic) {
                let cause = "whole runs, as every sampled learner of a kind is chaotic";
                findings.doubt(cause, || comparisons[0].place());
            }
            all.extend(comparisons);
        }
        findings.chaotic = all.iter().filter(|it| it.is_chaotic).count();
        if let Some(lost) = all.iter().find(|it| it.is_lost_in_rounding) {
            findings.doubt("a metric that is within float32's rounding of 0", || lost.place());
        }
        for (name, group, quantile, tolerance) in CHECKS {
            let worst = |comparison: &RunComparison| {
                let own = comparison.discrepancies.iter().filter(|it| it.group == group);
                own.copied().max_by(|a, b| a.unexplained.total_cmp(&b.unexplained))
            };
            let errors = all.iter().filter_map(|it| Some((worst(it)?, it)));
            let errors = sorted_by_number(errors, |it| it.0.unexplained).collect_vec();
            // Rounding the rank up, 99% of fewer than 100 learners are all of them.
            let rank = (quantile * errors.len() as f64).ceil() as usize;
            if let Some((error, comparison)) = errors.get(rank.saturating_sub(1)) {
                let place = || comparison.describe(error.metric);
                findings.record(name, error.unexplained, tolerance, place);
            }
        }
        Ok(())
    }
}
