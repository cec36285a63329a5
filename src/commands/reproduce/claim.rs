//! Defines what a paper or a theorem can claim of an experiment, and how each kind of claim is
//! judged. `paper` and `textbook` list the claims.

use itertools::Itertools;

use super::results::{ExperimentResults, ExperimentSetting};
use crate::analysis::{BaselineDifference, ComparisonVerdict, GrowthShape, MeanEstimate};
use crate::learner::Metric;
use crate::named::{Named, named_enum};
use crate::report::words;
use crate::spec::Goal;

named_enum! {
    pub enum Verdict {
        Reproduced = "Reproduced",
        Partly = "Partly reproduced",
        NotReproduced = "Not reproduced",
        Unclear = "Too close to tell",
        Untestable = "Nothing to compare",
    }
}

impl Verdict {
    /// The verdict on a claim of several parts, each of which holds, fails, or is `None` if unclear.
    fn of(parts: impl IntoIterator<Item = Option<bool>>) -> Self {
        let parts = parts.into_iter().collect_vec();
        match [Some(true), Some(false), None].map(|outcome| parts.contains(&outcome)) {
            [true, false, false] => Self::Reproduced,
            [true, ..] => Self::Partly,
            [false, true, _] => Self::NotReproduced,
            [false, false, true] => Self::Unclear,
            [false, false, false] => Self::Untestable,
        }
    }
}

/// A claim, in words that follow "the paper says that", and how to test it.
#[derive(Debug)]
pub struct PublishedClaim(pub &'static str, pub ClaimTest);

/// A *family* is the settings along a learner's longest axis. Families and settings are numbered in
/// the spec's order.
#[derive(Debug)]
pub enum ClaimTest {
    /// In the run of this number, each of the paper's values is within our 95% interval.
    Values(usize, Metric, &'static [f64]),
    /// In every run, the metric rises from each setting to the next.
    Rises(Metric),
    /// The settings' means reach from the one value to the other.
    Span(Metric, [f64; 2]),
    /// The setting of this number has the least of a metric.
    Least(Metric, usize),
    /// The setting of this number has the most of a metric.
    Most(Metric, usize),
    /// Every other setting stands so beside the baseline.
    Standings(ComparisonVerdict),
    /// The first metric is at most the second, on every seed.
    UnderBound(Metric, Metric),
    /// The regret of the setting of this number grows as a power whose interval holds ½.
    GrowsAsRoot(usize),
    /// The regret of the setting of this number grows as a logarithm.
    GrowsAsLogarithm(usize),
    /// The first family is better than the second at each point of their axis.
    Throughout(Metric, [usize; 2]),
    /// The first family's best is better than the second's.
    Best(Metric, [usize; 2]),
    /// The first setting ends with less of a metric than the second.
    Overtakes(Metric, [usize; 2]),
    /// The search has a finding for each of the settings of these numbers.
    Falsified(&'static [usize]),
    /// The search has a finding for none of them.
    Unfalsified(&'static [usize]),
    /// In the first run, which has no costs, the first setting ends richer than the second.
    Outgrows([usize; 2]),
}

/// What we find, in words that follow "we find that", and what it means for the claim.
type Finding = (String, Verdict);

impl ClaimTest {
    /// Returns `None` if a setting that the claim is about has diverged.
    pub fn apply(&self, runs: &[ExperimentResults]) -> Option<Finding> {
        let first = &runs[0];
        match *self {
            Self::Values(run, metric, paper) => values(&runs[run], metric, paper),
            Self::Rises(metric) => rises(runs, metric),
            Self::Span(metric, paper) => span(first, metric, paper),
            Self::Least(metric, claimed) => {
                extreme(first, Goal { metric, is_higher_better: false }, claimed)
            }
            Self::Most(metric, claimed) => {
                extreme(first, Goal { metric, is_higher_better: true }, claimed)
            }
            Self::Standings(claimed) => Some(standings(first, claimed)),
            Self::UnderBound(metric, bound) => under_bound(first, metric, bound),
            Self::GrowsAsRoot(setting) => growth(&first.settings[setting], Some(0.5)),
            Self::GrowsAsLogarithm(setting) => growth(&first.settings[setting], None),
            Self::Throughout(metric, pair) => {
                throughout(Goal::usual(metric), pair.map(|it| first.family(it)))
            }
            Self::Best(metric, pair) => best(Goal::usual(metric), pair.map(|it| first.family(it))),
            Self::Falsified(settings) => searched(first, settings, true),
            Self::Unfalsified(settings) => searched(first, settings, false),
            Self::Overtakes(metric, pair) => overtakes(metric, pair.map(|it| &first.settings[it])),
            Self::Outgrows(pair) => outgrows(runs, pair),
        }
    }
}

fn searched(
    run: &ExperimentResults,
    settings: &[usize],
    is_claimed_to_fail: bool,
) -> Option<Finding> {
    let part = |&number: &usize| {
        let ExperimentSetting { label, regret, .. } = &run.settings[number];
        let (fails, exponent) = regret.as_ref().map(|it| (it.verdict.is_adverse(), it.exponent))?;
        let growth = exponent.map(|it| format!(" as T^{it:.2}")).unwrap_or_default();
        let found = if fails {
            format!("{label} fails, with regret that grows{growth}")
        } else {
            format!("{label} withstands the search")
        };
        Some((found, Some(fails == is_claimed_to_fail)))
    };
    let (found, parts): (Vec<_>, Vec<_>) = settings.iter().map(part).collect::<Option<_>>()?;
    Some((found.join("; "), Verdict::of(parts)))
}

fn values(run: &ExperimentResults, metric: Metric, paper: &[f64]) -> Option<Finding> {
    let ours: Vec<MeanEstimate> =
        run.settings.iter().map(|it| it.estimates[metric]).collect::<Option<_>>()?;
    let pairs = || ours.iter().zip(paper);
    let parts =
        pairs().map(|(ours, paper)| Some((ours.mean - paper).abs() <= ours.margin?)).collect_vec();
    let mut found = format!(
        "they are {}",
        words::list(ours.iter().map(|it| words::estimate(it.mean, it.margin)))
    );
    if let Some(gap) = pairs().map(|(ours, paper)| (ours.mean / paper - 1.0).abs()).reduce(f64::max)
    {
        let inside = parts.iter().filter(|&&part| part == Some(true)).count();
        found += &format!(
            ", which differ from those by up to {} and have {inside} of them within their 95% intervals",
            words::percent(gap)
        );
    }
    Some((found, Verdict::of(parts)))
}

fn rises(runs: &[ExperimentResults], metric: Metric) -> Option<Finding> {
    let rises = |run: &ExperimentResults| Some(run.means(metric)?.is_sorted());
    let parts: Vec<bool> = runs.iter().map(rises).collect::<Option<_>>()?;
    let found = format!(
        "it does so in {} of the {} cases",
        parts.iter().filter(|&&it| it).count(),
        runs.len()
    );
    Some((found, Verdict::of(parts.into_iter().map(Some))))
}

fn span(run: &ExperimentResults, metric: Metric, [low, high]: [f64; 2]) -> Option<Finding> {
    let (least, greatest) = run.means(metric)?.into_iter().minmax().into_option()?;
    let found = format!("ours run from {} to {}", words::number(least), words::number(greatest));
    let (overlaps, covers) = (least <= high && low <= greatest, least <= low && high <= greatest);
    Some((found, Verdict::of([Some(overlaps), Some(covers)])))
}

fn extreme(run: &ExperimentResults, goal: Goal, claimed: usize) -> Option<Finding> {
    let means = run.means(goal.metric)?;
    let found = means.iter().position_min_by(|a, b| goal.cost(**a).total_cmp(&goal.cost(**b)))?;
    let with_mean =
        |at: usize| format!("{} has {}", run.settings[at].label, words::number(means[at]));
    let other = (found != claimed).then(|| format!(", while {}", with_mean(claimed)));
    let ours = format!(
        "{}, the {}{}",
        with_mean(found),
        words::superlative(goal),
        other.unwrap_or_default()
    );
    Some((ours, Verdict::of([Some(found == claimed)])))
}

fn standings(run: &ExperimentResults, claimed: ComparisonVerdict) -> Finding {
    use ComparisonVerdict::{Higher, Lower, OutOfRange, Unclear};
    let compare = run.compare.as_ref().expect("the experiment has a baseline");
    let rival = |it: &BaselineDifference| &run.settings[it.setting as usize].learner;
    let against = |own: &[BaselineDifference]| {
        let clause = |&standing: &ComparisonVerdict| {
            let these = own.iter().filter(|it| it.standing() == Some(standing)).collect_vec();
            let gap = words::number(
                these.iter().filter_map(|it| it.gap).fold(0.0, |a, b| b.mean.abs().max(a)),
            );
            let (by, at) = match own.len() {
                1 => (format!("by {gap}"), String::new()),
                all => {
                    (format!("by up to {gap}"), format!(" at {} of {all} settings", these.len()))
                }
            };
            (!these.is_empty()).then(|| match standing {
                Lower => format!("higher {by}{at}"),
                Higher => format!("lower {by}{at}"),
                Unclear => format!("too close to tell{at}"),
                OutOfRange => format!(
                    "beyond comparison{at}, as its {} never matches",
                    compare.at.map_or("", Named::name)
                ),
            })
        };
        format!(
            "beside {} it is {}",
            rival(&own[0]),
            words::list(ComparisonVerdict::ALL.iter().filter_map(clause))
        )
    };
    let found = run.differences.chunk_by(|a, b| rival(a) == rival(b)).map(against).join("; ");
    let parts = run.differences.iter().map(|it| {
        it.standing().filter(|it| [Higher, Lower].contains(it)).map(|standing| standing == claimed)
    });
    (format!("{found} (paired by seed, at 95%)"), Verdict::of(parts))
}

fn under_bound(run: &ExperimentResults, metric: Metric, bound: Metric) -> Option<Finding> {
    let ratio = |it: &ExperimentSetting| Some(it.estimates[metric]?.greatest / it.mean(bound)?);
    let (least, greatest) = run.settings.iter().filter_map(ratio).minmax().into_option()?;
    let found = format!(
        "the worst seed makes {} to {} of that",
        words::percent(least),
        words::percent(greatest)
    );
    Some((found, Verdict::of([Some(greatest <= 1.0)])))
}

/// Tests that regret grows as the power `claimed`, or as a logarithm if that is `None`.
fn growth(setting: &ExperimentSetting, claimed: Option<f64>) -> Option<Finding> {
    let regret = setting.regret.as_ref()?;
    let (shape, [low, high]) = (regret.shape?, [regret.interval[0]?, regret.interval[1]?]);
    let exponent = words::exponent(regret.exponent?, Some([low, high]));
    let holds = match claimed {
        Some(power) => shape == GrowthShape::Power && (low..=high).contains(&power),
        None => shape == GrowthShape::Logarithmic,
    };
    let found = format!("it shows {shape} growth, with a fitted exponent of {exponent}");
    Some((found, Verdict::of([Some(holds)])))
}

/// Whether one estimate is better than another, unless their intervals overlap.
fn is_better(goal: Goal, [one, other]: [MeanEstimate; 2]) -> Option<bool> {
    let lead = goal.cost(other.mean - one.mean);
    (lead.abs() > one.margin? + other.margin?).then_some(lead > 0.0)
}

fn throughout(goal: Goal, [one, other]: [&[ExperimentSetting]; 2]) -> Option<Finding> {
    let pairs = one
        .iter()
        .zip(other)
        .map(|(a, b)| Some([a.estimates[goal.metric]?, b.estimates[goal.metric]?]));
    let pairs: Vec<_> = pairs.collect::<Option<_>>()?;
    let parts = pairs.iter().map(|&pair| is_better(goal, pair)).collect_vec();
    let [a, b] = pairs.iter().min_by(|[a, b], [c, d]| {
        goal.cost(a.mean - b.mean).total_cmp(&goal.cost(c.mean - d.mean))
    })?;
    let found = format!(
        "its {} is clearly better at {} of the {} values, and at the widest gap is {} against {}",
        goal.metric,
        parts.iter().filter(|&&part| part == Some(true)).count(),
        parts.len(),
        words::number(a.mean),
        words::number(b.mean)
    );
    Some((found, Verdict::of(parts)))
}

fn best(goal: Goal, families: [&[ExperimentSetting]; 2]) -> Option<Finding> {
    let [one, other] = families.map(|family| {
        let measured = family.iter().filter_map(|it| Some((it.estimates[goal.metric]?, &it.label)));
        measured.min_by(|a, b| goal.cost(a.0.mean).total_cmp(&goal.cost(b.0.mean)))
    });
    let pair = [one?, other?];
    let [ours, theirs] =
        pair.map(|(it, label)| format!("{} for {label}", words::estimate(it.mean, it.margin)));
    let found = format!("the best {} is {ours}, against {theirs}", goal.metric);
    Some((found, Verdict::of([is_better(goal, pair.map(|it| it.0))])))
}

fn overtakes(metric: Metric, [one, other]: [&ExperimentSetting; 2]) -> Option<Finding> {
    let points = one.curve.iter().zip(&other.curve);
    let leads = points
        .map(|((pass, one), (_, other))| Some((*pass, other[metric]?.mean - one[metric]?.mean)));
    let leads: Vec<_> = leads.collect::<Option<_>>()?;
    let last_stretch = leads.chunk_by(|a, b| (a.1 > 0.0) == (b.1 > 0.0)).next_back()?;
    let (&(since, _), &(_, lead)) = (last_stretch.first()?, last_stretch.last()?);
    let found = format!(
        "the mean {metric} of {} is {} that of {} from pass {} on, at last by {}",
        one.label,
        if lead > 0.0 { "below" } else { "above" },
        other.label,
        words::number(since),
        words::number(lead.abs())
    );
    Some((found, Verdict::of([Some(lead > 0.0)])))
}

fn outgrows(runs: &[ExperimentResults], [one, other]: [usize; 2]) -> Option<Finding> {
    let wealths = runs.iter().map(|run| run.wealth(one).zip(run.wealth(other)));
    let wealths: Vec<(f64, f64)> = wealths.collect::<Option<_>>()?;
    let cost = |run: usize| words::number(100.0 * runs[run].cost);
    let first_behind = wealths.iter().position(|(one, other)| one <= other);
    let with_costs = match first_behind {
        Some(0) => String::new(),
        Some(run) => format!(", but is behind at a cost of {}% of each trade", cost(run)),
        None => {
            format!(", and is still ahead at a cost of {}% of each trade", cost(runs.len() - 1))
        }
    };
    let [ours, theirs] = <[f64; 2]>::from(wealths[0]).map(|it| words::with_digits(it, 4));
    let found = format!("without costs it turns 1 into {ours} against {theirs}{with_costs}");
    Some((found, Verdict::of([Some(first_behind != Some(0))])))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_claim_is_reproduced_only_if_every_part_of_it_clearly_holds() {
        let (holds, fails) = (Some(true), Some(false));
        let cases: [(&[_], _); _] = [
            (&[holds, holds], Verdict::Reproduced),
            (&[holds, None], Verdict::Partly),
            (&[holds, fails], Verdict::Partly),
            (&[None, fails], Verdict::NotReproduced),
            (&[None], Verdict::Unclear),
            (&[], Verdict::Untestable),
        ];
        for (parts, verdict) in cases {
            assert_eq!(Verdict::of(parts.iter().copied()), verdict);
        }
    }
}
