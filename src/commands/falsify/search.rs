//! Narrows the drawn cycles down to the worst for one setting, by successive halving over rounds.
//! The finalists are judged on the decade beyond the horizon that chose them.

use itertools::Itertools;

use super::SearchBudget;
use super::judge::{Judge, Judgement};
use crate::analysis::{RegretVerdict, allowed_gradient};
use crate::error::Result;
use crate::learner::Metric;
use crate::metrics::ResultBlock;
use crate::spec::Seeds;
use crate::sweep::Sweep;
use crate::sweep::leaders::survivors;

/// Each stage has this many times the rounds of the one before, and as many times fewer cycles.
const FACTOR: u32 = 10;
/// The stages that come before the judgement.
const STAGES: u32 = 3;
/// Fewer cycles than this would leave lanes empty, and save no time.
const LEAST_SURVIVORS: usize = 32;
/// Under a bound, steep growth counts only in a cycle that has this share of the worst regret. In
/// one that costs little, it may be a slow start.
pub const NOTABLE_SHARE: f64 = 0.5;

/// What became of the cycles that a search tried.
#[derive(Clone, Copy, Default)]
pub struct SearchCounts {
    pub tried: u32,
    pub diverged: usize,
    /// The cycles whose gradients exceeded the G that the learner assumes.
    pub outside: usize,
}

/// The seeds of a search. Each search seed has a stretch of its own, until all seeds are used up.
fn seeds(budget: SearchBudget) -> Vec<u32> {
    let first = budget.seed.wrapping_mul(budget.cycles);
    (0..budget.cycles).map(|offset| first.wrapping_add(offset)).collect()
}

pub fn first_trial(sweep: &Sweep, budget: SearchBudget) -> Sweep {
    sweep.trial(None, Seeds::Count(budget.cycles), budget.rounds / FACTOR.pow(STAGES))
}

/// The worst cycle, unless the learner diverges on all.
pub fn search(judge: Judge, budget: SearchBudget) -> Result<(Option<Judgement>, SearchCounts)> {
    let (mut seeds, mut counts) =
        (seeds(budget), SearchCounts { tried: budget.cycles, ..SearchCounts::default() });
    for stages_left in (1..=STAGES).rev() {
        seeds = worse_share(judge, &seeds, budget.rounds / FACTOR.pow(stages_left), &mut counts)?;
        if seeds.is_empty() {
            return Ok((None, counts));
        }
    }
    let mut finalists = judge.drawn(seeds)?;
    let is_within = |it: &Judgement| it.analysis.verdict != RegretVerdict::AssumptionBroken;
    let regrets = finalists.iter().filter(|it| is_within(it)).map(|it| it.analysis.regret);
    let notable = NOTABLE_SHARE * regrets.fold(0.0, f64::max);
    finalists.retain(|it| it.is_over_bound() || !it.is_finding() || it.analysis.regret >= notable);
    let rank = |it: &Judgement| {
        (it.is_over_bound(), it.is_finding(), is_within(it), it.steepness(), it.analysis.regret)
    };
    let worst =
        finalists.into_iter().reduce(|worst, it| if rank(&it) > rank(&worst) { it } else { worst });
    Ok((worst, counts))
}

/// What a stage reads of one cycle.
struct Score {
    /// The three measures by which a cycle may be among the worst: its regret, the part of that which
    /// does not grow as √T, and the ratio of the regret to its bound.
    measures: [f64; 3],
    is_outside: bool,
}

/// Runs one stage, and returns the seeds of the worst cycles by each measure. Those outside the
/// learner's assumptions go on only if there are no others.
fn worse_share(
    judge: Judge,
    seeds: &[u32],
    rounds: u32,
    counts: &mut SearchCounts,
) -> Result<Vec<u32>> {
    let scores = scores(judge, seeds, rounds)?;
    let diverged = scores.iter().filter(|score| score.measures[0].is_nan()).count();
    let outside = scores.iter().filter(|score| score.is_outside).count();
    let has_others = diverged + outside < scores.len();
    counts.diverged += diverged;
    counts.outside += if has_others { outside } else { 0 };

    let places = (seeds.len() / FACTOR as usize).max(LEAST_SURVIVORS);
    let mut is_kept = vec![false; seeds.len()];
    // Regret comes last, and takes the places that the other measures leave.
    for measure in (0..3).rev() {
        let cost = |(score, &is_kept): (&Score, &bool)| match is_kept
            || (score.is_outside && has_others)
        {
            true => f64::NAN,
            false => -score.measures[measure],
        };
        let left = places - is_kept.iter().filter(|&&it| it).count();
        let costs = scores.iter().zip(&is_kept).map(cost).collect_vec();
        survivors(&costs, left / (measure + 1)).into_iter().for_each(|at| is_kept[at] = true);
    }
    Ok(is_kept.into_iter().positions(|it| it).map(|at| seeds[at]).collect())
}

fn scores(judge: Judge, seeds: &[u32], rounds: u32) -> Result<Vec<Score>> {
    let (settings, mut trial) = (&judge.sweep.spec.settings, judge.trial(seeds.into(), rounds));
    let allowed = allowed_gradient(
        settings.grid(judge.setting).structure,
        &settings.parameters(judge.setting),
    );
    // Regret that grows as √T doubles from a quarter of the rounds to their end.
    trial.stops.all.insert(0, rounds / 4);
    let read = |block: ResultBlock| {
        let [regret, ratio, gradient] =
            [Metric::Regret, Metric::BoundRatio, Metric::ObservedGradient]
                .map(|it| &block.latest()[it]);
        let score = |row| Score {
            measures: [
                regret[row],
                regret[row] - 2.0 * block.stops[0][Metric::Regret][row],
                ratio[row],
            ],
            is_outside: allowed.is_some_and(|allowed| gradient[row] > allowed),
        };
        (0..block.learners()).map(score).collect()
    };
    trial.read_all(judge.engine, judge.options, read)
}
