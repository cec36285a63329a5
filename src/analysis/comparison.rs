//! Settings against a baseline, paired by seed. What the seed does to both cancels, which makes
//! these intervals far narrower than those of the two means.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::Summaries;
use super::summariser::t_quantile;
use crate::figure::Figure;
use crate::named::named_enum;
use crate::spec::{Compare, Spec};

named_enum! {
    /// Where a setting lies beside the baseline, with 95% confidence.
    pub enum Standing {
        Higher = "higher",
        Lower = "lower",
        Unclear = "unclear",
        /// The baseline's curve does not reach the setting's value of the matched figure.
        OutOfRange = "out-of-range",
    }
}

/// The compared figures' means over one group of seeds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct GroupMeans {
    pub seeds: u32,
    /// 0 if no figure is matched.
    pub at: f64,
    pub value: f64,
}

/// A mean difference, and half the width of its 95% interval.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gap {
    pub mean: f64,
    pub margin: Option<f64>,
}

/// One setting beside the baseline.
#[derive(Clone, Debug)]
pub struct Difference {
    pub setting: u64,
    pub has_diverged: bool,
    pub at: Option<f64>,
    /// Its value less the baseline's.
    pub gap: Option<Gap>,
    /// If it is out of range, its matched figure less the nearest that the baseline has.
    pub beyond: Option<Gap>,
}

impl Difference {
    pub fn standing(&self) -> Option<Standing> {
        let standing = self.gap.map(|Gap { mean, margin }| match margin {
            Some(margin) if mean > margin => Standing::Higher,
            Some(margin) if mean < -margin => Standing::Lower,
            _ => Standing::Unclear,
        });
        standing.or(self.beyond.map(|_| Standing::OutOfRange))
    }
}

/// What `[compare]` needs of some of a sweep's settings.
#[derive(Default, Serialize, Deserialize)]
pub struct Comparison {
    entries: BTreeMap<u64, Entry>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    has_diverged: bool,
    /// The means of the two figures, unless some seed lacks one.
    point: Option<[f64; 2]>,
    groups: Vec<GroupMeans>,
}

impl Comparison {
    pub(super) fn of(summaries: &Summaries, compare: &Compare) -> Self {
        let entry = |(row, &setting): (usize, _)| {
            let mean = |figure: Figure| summaries.mean(figure).number(row);
            let entry = Entry {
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

    /// Every setting but the baseline's own, in the sweep's order.
    pub fn differences(&self, spec: &Spec) -> Vec<Difference> {
        let Some(compare) = &spec.compare else { return Vec::new() };
        let own = &compare.settings;
        let varied = spec.settings.grid(own.start).axes().find(|axis| axis.len() > 1);
        let along =
            |setting| varied.map_or(0.0, |it| spec.settings.parameters(setting)[it.parameter]);
        let curve =
            self.entries.range(own.clone()).map(|(&setting, entry)| (along(setting), entry));
        let curve =
            curve.sorted_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, entry)| entry).collect_vec();

        let others = self.entries.iter().filter(|(setting, _)| !own.contains(setting));
        let difference = |(&setting, entry): (_, &Entry)| {
            let gap = entry.against(&curve);
            Difference {
                setting,
                has_diverged: entry.has_diverged,
                at: compare.at.and(entry.point).map(|[at, _]| at),
                gap,
                beyond: compare.at.filter(|_| gap.is_none()).and_then(|_| entry.beyond(&curve)),
            }
        };
        others.map(difference).collect()
    }
}

impl Entry {
    /// Where the curve passes more than once, its last pass counts.
    fn against(&self, curve: &[&Self]) -> Option<Gap> {
        match *curve {
            [only] => self.against_segment([only, only]),
            _ => curve.array_windows().rev().find_map(|&segment| self.against_segment(segment)),
        }
    }

    fn beyond(&self, curve: &[&Self]) -> Option<Gap> {
        let [at, _] = self.point?;
        let distances =
            curve.iter().filter_map(|other| Some(((other.point?[0] - at).abs(), other)));
        let (_, nearest) = distances.min_by(|a, b| a.0.total_cmp(&b.0))?;
        let gaps = self
            .groups
            .iter()
            .zip(&nearest.groups)
            .map(|(own, other)| (own.seeds.into(), own.at - other.at));
        Some(gap(&gaps.collect_vec()))
    }

    fn against_segment(&self, [first, second]: [&Self; 2]) -> Option<Gap> {
        let ([at, _], [at_0, value_0], [at_1, value_1]) =
            (self.point?, first.point?, second.point?);
        if !(at_0.min(at_1)..=at_0.max(at_1)).contains(&at) {
            return None;
        }
        let per_unit = |change: f64| if at_0 == at_1 { 0.0 } else { change / (at_1 - at_0) };
        let (share, slope) = (per_unit(at - at_0), per_unit(value_1 - value_0));

        // Measuring from a line of the segment's slope counts the doubt in where the two meet.
        let height = |group: &GroupMeans| group.value - slope * group.at;
        let gaps =
            itertools::izip!(&self.groups, &first.groups, &second.groups).map(|(own, a, b)| {
                (f64::from(own.seeds), height(own) - (1.0 - share) * height(a) - share * height(b))
            });
        Some(gap(&gaps.collect_vec()))
    }
}

/// From each group's size and mean, by the method of batch means.
fn gap(groups: &[(f64, f64)]) -> Gap {
    let seeds: f64 = groups.iter().map(|(size, _)| size).sum();
    let mean = groups.iter().map(|(size, mean)| size * mean).sum::<f64>() / seeds;
    let squares: f64 = groups.iter().map(|(size, own)| size * (own - mean).powi(2)).sum();
    let count = groups.len() as u32;
    let margin = || t_quantile(count) * (squares / f64::from(count - 1) / seeds).sqrt();
    Gap { mean, margin: (count > 1).then(margin) }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One group for each seed's `(at, value)`.
    fn entry(seeds: &[(f64, f64)]) -> Entry {
        let mean =
            |pick: fn(&(f64, f64)) -> f64| seeds.iter().map(pick).sum::<f64>() / seeds.len() as f64;
        Entry {
            has_diverged: false,
            point: Some([mean(|seed| seed.0), mean(|seed| seed.1)]),
            groups: seeds.iter().map(|&(at, value)| GroupMeans { seeds: 1, at, value }).collect(),
        }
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
        let Gap { mean, margin } = second.against(&[&first]).unwrap();
        assert!((mean - 1.58).abs() < 1e-12 && (mean + margin.unwrap() - 2.459_885_8).abs() < 1e-6);
    }

    #[test]
    fn a_curve_is_read_where_the_matched_figure_is_equal() {
        // The seeds lie 100 apart, and each one's curve rises by 2 for each unit.
        let [low, high] = [1.0, 5.0].map(|at| entry(&[(at, 2.0 * at), (at, 100.0 + 2.0 * at)]));
        let one_above = entry(&[(1.0, 3.0), (3.0, 107.0)]);
        assert_eq!(one_above.against(&[&low, &high]), Some(Gap { mean: 1.0, margin: Some(0.0) }));
        let past = entry(&[(5.0, 0.0), (6.0, 0.0)]);
        assert_eq!(past.against(&[&low, &high]), None);
        assert_eq!(past.beyond(&[&low, &high]).unwrap().mean, 0.5);
    }
}
