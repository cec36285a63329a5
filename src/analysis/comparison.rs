//! This module compares settings with the `[compare]` baseline, for the digest builder and the run
//! writer. Pairing by seed cancels what a seed does to both, which makes these intervals far
//! narrower than those of the two means.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::SummaryColumns;
use super::moments::t_quantile;
use super::summary::GroupMeans;
use crate::learner::Metric;
use crate::named::named_enum;
use crate::spec::{CompareSpec, Spec};
use crate::sweep::leaders::order;
use crate::values::sorted_by_number;

named_enum! {
    /// Where a setting lies beside the baseline, with 95% confidence.
    pub enum ComparisonVerdict {
        Higher = "higher",
        Lower = "lower",
        Unclear = "unclear",
        /// The baseline's curve does not reach the setting's value of the matched metric.
        OutOfRange = "out-of-range",
    }
}

/// A mean difference, and half the width of its 95% interval.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MeanDifference {
    pub mean: f64,
    pub margin: Option<f64>,
}

/// One setting beside the baseline.
#[derive(Clone, Debug)]
pub struct BaselineDifference {
    pub setting: u64,
    pub has_diverged: bool,
    /// The setting's mean of the matched metric, `compare.at`, if there is one.
    pub at: Option<f64>,
    /// The setting's value of the compared metric, less the baseline's.
    pub gap: Option<MeanDifference>,
    /// The setting's matched metric less the baseline's nearest, if the setting is out of range.
    pub beyond: Option<MeanDifference>,
}

impl BaselineDifference {
    pub fn standing(&self) -> Option<ComparisonVerdict> {
        let standing = self.gap.map(|MeanDifference { mean, margin }| match margin {
            Some(margin) if mean > margin => ComparisonVerdict::Higher,
            Some(margin) if mean < -margin => ComparisonVerdict::Lower,
            _ => ComparisonVerdict::Unclear,
        });
        standing.or(self.beyond.map(|_| ComparisonVerdict::OutOfRange))
    }
}

/// What `[compare]` needs of some of a sweep's settings.
#[derive(Default, Serialize, Deserialize)]
pub struct BaselineComparison {
    entries: BTreeMap<u64, ComparedSetting>,
}

#[derive(Serialize, Deserialize)]
struct ComparedSetting {
    has_diverged: bool,
    /// The means of the matched and the compared metric, unless some seed lacks one.
    point: Option<[f64; 2]>,
    groups: Vec<GroupMeans>,
}

impl BaselineComparison {
    pub(super) fn of(summaries: &SummaryColumns, compare: &CompareSpec) -> Self {
        let entry = |(row, &setting): (usize, _)| {
            let mean = |metric: Metric| summaries.mean(metric).number(row);
            let entry = ComparedSetting {
                has_diverged: summaries.diverged[row] > 0,
                point: compare.at.map_or(Some(0.0), mean).zip(mean(compare.value)).map(Into::into),
                groups: summaries.groups[row].clone(),
            };
            (setting, entry)
        };
        Self { entries: summaries.settings.iter().enumerate().map(entry).collect() }
    }

    pub(super) fn merge(&mut self, other: Self) {
        self.entries.extend(other.entries);
    }

    /// The difference from the baseline of every other setting, in the sweep's order.
    pub fn differences(&self, spec: &Spec) -> Vec<BaselineDifference> {
        let Some(compare) = &spec.compare else { return Vec::new() };
        let own = &compare.settings;
        let varied = spec.settings.grid(own.start).axes().find(|axis| axis.len() > 1);
        let along =
            |setting| varied.map_or(0.0, |it| spec.settings.parameters(setting)[it.parameter]);
        let curve =
            self.entries.range(own.clone()).map(|(&setting, entry)| (along(setting), entry));
        let curve = sorted_by_number(curve, |it| it.0).map(|(_, entry)| entry).collect_vec();

        let others =
            self.entries.iter().filter(|(setting, _)| !own.contains(setting)).collect_vec();
        let curve = BaselineCurve::new(curve);
        let segments = curve.segments(&others.iter().map(|(_, it)| it.at()).collect_vec());
        let difference = |((&setting, entry), segment): ((_, &ComparedSetting), Option<_>)| {
            let gap = segment.and_then(|segment| entry.against_segment(segment));
            let is_beyond = compare.at.is_some() && gap.is_none();
            BaselineDifference {
                setting,
                has_diverged: entry.has_diverged,
                at: compare.at.and(entry.at()),
                gap,
                beyond: is_beyond
                    .then(|| Some(entry.beyond(curve.nearest(entry.at()?)?)))
                    .flatten(),
            }
        };
        others.into_iter().zip(segments).map(difference).collect()
    }
}

/// The baseline's settings, along its varied parameter.
struct BaselineCurve<'a> {
    entries: Vec<&'a ComparedSetting>,
    /// Each value of the matched metric, ascending, with the first entry that has it.
    points: Vec<(f64, usize)>,
}

impl<'a> BaselineCurve<'a> {
    fn new(entries: Vec<&'a ComparedSetting>) -> Self {
        let points = entries.iter().enumerate().filter_map(|(place, it)| Some((it.at()?, place)));
        let points = points.sorted_unstable_by(order).dedup_by(|a, b| a.0 == b.0).collect();
        Self { entries, points }
    }

    /// Finds the last segment of the curve that passes each of the matched metric's `values`. Going
    /// backwards, each segment takes the values that are left, so none is looked at twice.
    fn segments(&self, values: &[Option<f64>]) -> Vec<Option<[&'a ComparedSetting; 2]>> {
        let known = values.iter().enumerate().filter_map(|(place, &it)| Some((it?, place)));
        let sorted = known.sorted_unstable_by(order).collect_vec();
        let (mut left, mut found) =
            (BTreeSet::from_iter(0..sorted.len()), vec![None; values.len()]);
        let lone = if let [only] = self.entries[..] { Some([only; 2]) } else { None };
        for segment in self.entries.array_windows().rev().copied().chain(lone) {
            let [Some(a), Some(b)] = segment.map(ComparedSetting::at) else { continue };
            let first = sorted.partition_point(|&(value, _)| value < a.min(b));
            let end = sorted.partition_point(|&(value, _)| value <= a.max(b));
            left.extract_if(first..end, |_| true)
                .for_each(|rank| found[sorted[rank].1] = Some(segment));
        }
        found
    }

    fn nearest(&self, value: f64) -> Option<&'a ComparedSetting> {
        let above = self.points.partition_point(|&(at, _)| at < value);
        let neighbours = self.points[above.saturating_sub(1)..].iter().take(2);
        let distances = neighbours.map(|&(at, place)| ((at - value).abs(), place));
        Some(self.entries[distances.min_by(order)?.1])
    }
}

impl ComparedSetting {
    fn at(&self) -> Option<f64> {
        self.point.map(|[at, _]| at)
    }

    fn beyond(&self, nearest: &Self) -> MeanDifference {
        let pairs = self.groups.iter().zip(&nearest.groups);
        gap(&pairs.map(|(own, other)| (own.seeds.into(), own.at - other.at)).collect_vec())
    }

    fn against_segment(&self, [first, second]: [&Self; 2]) -> Option<MeanDifference> {
        let ([at, _], [at_0, value_0], [at_1, value_1]) =
            (self.point?, first.point?, second.point?);
        let per_unit = |change: f64| if at_0 == at_1 { 0.0 } else { change / (at_1 - at_0) };
        let (share, slope) = (per_unit(at - at_0), per_unit(value_1 - value_0));

        // Heights above a line of the segment's slope include the matched metric's uncertainty.
        let height = |group: &GroupMeans| group.value - slope * group.at;
        let gaps =
            itertools::izip!(&self.groups, &first.groups, &second.groups).map(|(own, a, b)| {
                (f64::from(own.seeds), height(own) - (1.0 - share) * height(a) - share * height(b))
            });
        Some(gap(&gaps.collect_vec()))
    }
}

/// Estimates a mean difference from each group's size and mean, by the method of batch means.
pub(super) fn gap(groups: &[(f64, f64)]) -> MeanDifference {
    let seeds: f64 = groups.iter().map(|(size, _)| size).sum();
    let mean = groups.iter().map(|(size, mean)| size * mean).sum::<f64>() / seeds;
    let squares: f64 = groups.iter().map(|(size, own)| size * (own - mean).powi(2)).sum();
    let count = groups.len() as u32;
    let margin = || t_quantile(count) * (squares / f64::from(count - 1) / seeds).sqrt();
    MeanDifference { mean, margin: (count > 1).then(margin) }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A setting with one group for each seed's `(at, value)`.
    fn entry(seeds: &[(f64, f64)]) -> ComparedSetting {
        let mean =
            |pick: fn(&(f64, f64)) -> f64| seeds.iter().map(pick).sum::<f64>() / seeds.len() as f64;
        ComparedSetting {
            has_diverged: false,
            point: Some([mean(|seed| seed.0), mean(|seed| seed.1)]),
            groups: seeds.iter().map(|&(at, value)| GroupMeans { seeds: 1, at, value }).collect(),
        }
    }

    fn against(entry: &ComparedSetting, curve: &[&ComparedSetting]) -> Option<MeanDifference> {
        entry.against_segment(BaselineCurve::new(curve.into()).segments(&[entry.at()])[0]?)
    }

    /// Student's own data on two soporifics, for which R's `t.test(paired = TRUE)` gives an
    /// interval of 0.7001142 to 2.4598858.
    #[test]
    fn a_lone_baseline_gives_the_paired_t_interval() {
        let [first, second] = [
            [0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0],
            [1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4],
        ]
        .map(|values| entry(&values.map(|value| (0.0, value))));
        let MeanDifference { mean, margin } = against(&second, &[&first]).unwrap();
        assert!((mean - 1.58).abs() < 1e-12 && (mean + margin.unwrap() - 2.459_885_8).abs() < 1e-6);
    }

    #[test]
    fn a_curve_is_read_where_the_matched_metric_is_equal() {
        // The seeds lie 100 apart, and each one's curve rises by 2 for each unit.
        let [low, high] = [1.0, 5.0].map(|at| entry(&[(at, 2.0 * at), (at, 100.0 + 2.0 * at)]));
        let one_above = entry(&[(1.0, 3.0), (3.0, 107.0)]);
        assert_eq!(
            against(&one_above, &[&low, &high]),
            Some(MeanDifference { mean: 1.0, margin: Some(0.0) })
        );
        let past = entry(&[(5.0, 0.0), (6.0, 0.0)]);
        assert_eq!(against(&past, &[&low, &high]), None);
        assert_eq!(
            past.beyond(BaselineCurve::new(vec![&low, &high]).nearest(5.5).unwrap()).mean,
            0.5
        );
    }

    #[test]
    fn where_the_curve_passes_twice_its_last_pass_counts() {
        let curve = [(0.0, 0.0), (4.0, 4.0), (2.0, 10.0)].map(|point| entry(&[point]));
        let gap = |at| against(&entry(&[(at, 0.0)]), &curve.each_ref()).map(|gap| gap.mean);
        assert_eq!([1.0, 3.0, 5.0].map(gap), [Some(-1.0), Some(-7.0), None]);
    }
}
