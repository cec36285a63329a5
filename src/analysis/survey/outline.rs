//! This module outlines the Pareto front of two metrics, for the survey of a trade-off. A front can
//! hold every setting, so only the best in each narrow bin of the first metric is kept. Those that
//! no other beats are all on the true front, and follow it more closely than a plot can show.

use itertools::{Itertools, izip};
use serde::{Deserialize, Serialize};

use super::levels::{LevelBins, Levels};
use crate::sweep::leaders::order;

const CAPACITY: u32 = 1024;

/// A setting's costs by the two metrics.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct FrontPoint {
    pub costs: [f64; 2],
    pub setting: u64,
}

impl FrontPoint {
    /// What points are ordered by, with the cost on `side` first.
    fn rank(&self, side: usize) -> (f64, f64, u64) {
        (self.costs[side], self.costs[1 - side], self.setting)
    }

    /// Takes the place of `holder` if it ranks before it.
    #[inline]
    fn challenge(self, holder: &mut Option<Self>, side: usize) {
        if holder.is_none_or(|holder| self.rank(side) < holder.rank(side)) {
            *holder = Some(self);
        }
    }
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct FrontOutline {
    bins: LevelBins,
    /// The best by the second metric in each bin of the first.
    best: Vec<Option<FrontPoint>>,
    /// The best by the first metric, at which the front starts.
    start: Option<FrontPoint>,
}

impl FrontOutline {
    /// `levels` are those of the first metric.
    pub(super) fn of(settings: &[u64], levels: &Levels, [x, y]: [&[f64]; 2]) -> Self {
        let mut outline = Self::empty(levels.bins(CAPACITY));
        for (&setting, &level, &x, &y) in izip!(settings, &levels.each, x, y) {
            if !x.is_nan() && !y.is_nan() {
                let point = FrontPoint { costs: [x, y], setting };
                point.challenge(&mut outline.start, 0);
                outline.add(level, point);
            }
        }
        outline
    }

    fn empty(bins: LevelBins) -> Self {
        Self { bins, best: vec![None; bins.count], start: None }
    }

    #[inline]
    fn add(&mut self, level: i64, point: FrontPoint) {
        if let Some(bin) = self.bins.of_level(level) {
            point.challenge(&mut self.best[bin], 1);
        }
    }

    pub(super) fn merge(&mut self, other: Self) {
        let bins = self.bins.union(&other.bins);
        let finer = (bins != self.bins).then(|| std::mem::replace(self, Self::empty(bins)));
        for part in finer.into_iter().chain([other]) {
            part.start.into_iter().for_each(|start| start.challenge(&mut self.start, 0));
            for (bin, point) in part.best.into_iter().enumerate() {
                point.into_iter().for_each(|point| self.add(part.bins.start(bin), point));
            }
        }
    }

    /// The points on the front, from the best by the first metric to the best by the second.
    pub fn points(&self) -> Vec<FrontPoint> {
        let all = self.best.iter().chain([&self.start]).flatten().copied();
        let mut points = all.sorted_unstable_by(|a, b| order(&a.rank(0), &b.rank(0))).collect_vec();
        points.dedup_by(|later, kept| later.costs[1] >= kept.costs[1]);
        points
    }
}
