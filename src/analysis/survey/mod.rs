//! A *survey* is what all of a sweep's settings add up to: which parameters matter, where the good
//! region lies, and how the rest are spread. It is part of the digest, and `report` draws from it.
//!
//! Each statistic is made of counts, integer sums and least values, in a table of bounded size. So
//! surveys merge to the same bits in any order, and their size does not follow the sweep's.

mod best;
mod bins;
mod contenders;
mod effect;
mod histogram;
mod levels;
mod outline;
mod surveyor;

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use itertools::{Itertools, iproduct};
use serde::{Deserialize, Serialize};

pub use self::best::BestCells;
pub use self::bins::{AxisBins, BinSpacing};
use self::contenders::Contenders;
use self::effect::{BinSums, SquareSum};
pub use self::histogram::Histogram;
pub use self::levels::is_error;
pub use self::outline::FrontOutline;
pub use self::surveyor::Surveyor;
use super::Trials;
use crate::learner::Metric;
use crate::spec::Spec;

/// What a statistic is of. A grid is given by its number, and an axis by its place in the grid.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Subject {
    /// The sum of a metric's squares.
    Squares { grid: usize, metric: Metric },
    /// A metric's sum in each bin of an axis.
    Sums { grid: usize, metric: Metric, axis: usize },
    /// The best setting in each bin of an axis.
    BestAlong { grid: usize, metric: Metric, axis: usize },
    /// The best setting in each pair of bins of two axes.
    BestOver { grid: usize, metric: Metric, axes: [usize; 2] },
    /// The number of settings by the bin of an axis and the value of a metric.
    Density { grid: usize, metric: Metric, axis: usize },
    /// The number of settings by the values of two metrics.
    Cloud { grids: Vec<usize>, metrics: [Metric; 2] },
    /// The Pareto front of two metrics.
    Front { grids: Vec<usize>, metrics: [Metric; 2] },
    /// The variance of a metric.
    Spread { grids: Vec<usize>, metric: Metric },
}

impl Subject {
    /// What every run surveys, for `importance.csv`, the advice and the deflated ratio.
    pub fn of_every_run(spec: &Spec) -> BTreeSet<Self> {
        let of_shares = shares_wanted(spec).flat_map(|(grid, metric, axis)| {
            [Self::Squares { grid, metric }, Self::Sums { grid, metric, axis }]
        });
        let of_aim = shares_wanted(spec).filter(|&(_, metric, _)| metric == spec.aim().metric);
        let of_edges = of_aim.map(|(grid, metric, axis)| Self::BestAlong { grid, metric, axis });
        of_shares.chain(of_edges).chain(Self::of_trials(spec)).collect()
    }

    /// The spread of the ratio over the settings among which a walk-forward test chooses.
    fn of_trials(spec: &Spec) -> Option<Self> {
        spec.select.as_ref().filter(|select| select.folds > 0)?;
        let grids = spec
            .settings
            .grids()
            .iter()
            .positions(|grid| !grid.structure.algorithm.has_hindsight());
        Some(Self::Spread {
            grids: grids.collect(),
            metric: spec.task.own_metric(Metric::InformationRatio)?,
        })
    }

    pub fn metrics(&self) -> &[Metric] {
        match self {
            Self::Squares { metric, .. }
            | Self::Sums { metric, .. }
            | Self::BestAlong { metric, .. }
            | Self::BestOver { metric, .. }
            | Self::Density { metric, .. }
            | Self::Spread { metric, .. } => std::slice::from_ref(metric),
            Self::Cloud { metrics, .. } | Self::Front { metrics, .. } => metrics,
        }
    }

    pub fn grids(&self) -> &[usize] {
        match self {
            Self::Squares { grid, .. }
            | Self::Sums { grid, .. }
            | Self::BestAlong { grid, .. }
            | Self::BestOver { grid, .. }
            | Self::Density { grid, .. } => std::slice::from_ref(grid),
            Self::Cloud { grids, .. } | Self::Front { grids, .. } | Self::Spread { grids, .. } => {
                grids
            }
        }
    }
}

/// Each grid, ranked metric and varied axis that has a share.
fn shares_wanted(spec: &Spec) -> impl Iterator<Item = (usize, Metric, usize)> {
    let metrics = [spec.aim().metric].into_iter().chain(spec.leading_metrics()).unique();
    iproduct!(spec.settings.grids().iter().enumerate(), metrics.collect_vec()).flat_map(
        |((number, grid), metric)| {
            grid.axes().positions(|axis| axis.len() > 1).map(move |axis| (number, metric, axis))
        },
    )
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
enum Statistic {
    Squares(SquareSum),
    Sums(BinSums),
    Best(BestCells),
    Counts(Histogram),
    Front(FrontOutline),
    Spread(BinSums, SquareSum),
}

impl Statistic {
    fn merge(&mut self, other: Self) {
        match (self, other) {
            (Self::Squares(own), Self::Squares(other)) => own.merge(other),
            (Self::Sums(own), Self::Sums(other)) => own.merge(other),
            (Self::Best(own), Self::Best(other)) => own.merge(other),
            (Self::Counts(own), Self::Counts(other)) => own.merge(other),
            (Self::Front(own), Self::Front(other)) => own.merge(other),
            (Self::Spread(sums, squares), Self::Spread(other_sums, other_squares)) => {
                sums.merge(other_sums);
                squares.merge(other_squares);
            }
            _ => unreachable!("a subject has one kind of statistic"),
        }
    }
}

/// A parameter's share of a metric's variance within one grid.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Importance {
    pub grid: usize,
    pub metric: Metric,
    pub parameter: &'static str,
    pub share: f64,
}

/// The survey of some of a sweep's settings. Checkpoints and `survey.bin` store it as it is, so a
/// change to any type within needs a new version of both.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Survey {
    /// Each statistic, with the number of settings that went into it.
    statistics: BTreeMap<Subject, (u64, Statistic)>,
    pub contenders: Contenders,
    /// The number of settings surveyed.
    pub settings: u64,
}

impl Survey {
    pub fn merge(&mut self, other: Self) {
        for (subject, (settings, statistic)) in other.statistics {
            self.add(subject, settings, statistic);
        }
        self.contenders.merge(other.contenders);
        self.settings += other.settings;
    }

    fn add(&mut self, subject: Subject, settings: u64, statistic: Statistic) {
        match self.statistics.entry(subject) {
            Entry::Vacant(entry) => drop(entry.insert((settings, statistic))),
            Entry::Occupied(entry) => {
                let own = entry.into_mut();
                own.0 += settings;
                own.1.merge(statistic);
            }
        }
    }

    /// Drops whatever has not seen all its settings. That happens when part of a run under `keep`
    /// was made with other figures, or by a release that had no survey.
    pub fn without_gaps(mut self, spec: &Spec) -> Self {
        self.statistics.retain(|subject, (settings, _)| {
            let grids = subject.grids().iter().map(|&grid| spec.settings.grids().get(grid));
            grids.map(|grid| Some(grid?.len())).sum::<Option<u64>>() == Some(*settings)
        });
        if self.settings < spec.settings.raced() {
            self.contenders = Contenders::default();
        }
        self
    }

    fn get(&self, subject: &Subject) -> Option<&Statistic> {
        self.statistics.get(subject).map(|(_, statistic)| statistic)
    }

    pub fn best(&self, subject: &Subject) -> Option<&BestCells> {
        if let Statistic::Best(cells) = self.get(subject)? { Some(cells) } else { None }
    }

    pub fn counts(&self, subject: &Subject) -> Option<&Histogram> {
        if let Statistic::Counts(counts) = self.get(subject)? { Some(counts) } else { None }
    }

    pub fn front(&self, subject: &Subject) -> Option<&FrontOutline> {
        if let Statistic::Front(front) = self.get(subject)? { Some(front) } else { None }
    }

    /// The settings among which a walk-forward test chose, if the survey saw them all.
    pub fn trials(&self, spec: &Spec) -> Option<Trials> {
        let Statistic::Spread(sums, squares) = self.get(&Subject::of_trials(spec)?)? else {
            return None;
        };
        let (count, annual) = sums.spread(squares)?;
        Some(Trials { count, variance: annual / spec.backtest.as_ref()?.rounds_in_a_year() })
    }

    pub fn has(&self, subject: &Subject) -> bool {
        self.statistics.contains_key(subject)
    }

    /// The shares, by grid, then by metric, and then in the order of the axes.
    pub fn importance(&self, spec: &Spec) -> Vec<Importance> {
        let importance = |(grid, metric, axis): (usize, Metric, usize)| {
            let (Statistic::Sums(sums), Statistic::Squares(squares)) = (
                self.get(&Subject::Sums { grid, metric, axis })?,
                self.get(&Subject::Squares { grid, metric })?,
            ) else {
                return None;
            };
            let parameter = spec.settings.grids()[grid].axes().nth(axis)?.parameter.name();
            Some(Importance { grid, metric, parameter, share: sums.share(squares)? })
        };
        shares_wanted(spec).filter_map(importance).collect()
    }
}

#[cfg(test)]
mod tests;
