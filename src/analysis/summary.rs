//! This module holds settings' metrics over their seeds, as columns for a block and as a row for
//! one setting. The summariser fills them in, and digests and `report` read them.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::MeanEstimate;
use super::regret::RegretAnalysis;
use crate::learner::{Metric, MetricColumns, PerMetric};
use crate::spec::{Goal, Spec, Task};
use crate::sweep::Sweep;
use crate::values::Values;

/// One setting's metrics over its seeds. A metric has no estimate if any seed lacks it: a mean over
/// the survivors would flatter.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SettingSummary {
    pub setting: u64,
    /// Whether the setting diverged on any seed.
    pub has_diverged: bool,
    pub estimates: PerMetric<MeanEstimate>,
    /// The estimates at each round of the sweep's curves, if they were asked for.
    pub curve: Vec<(u32, PerMetric<MeanEstimate>)>,
    pub regret: Option<RegretAnalysis>,
}

/// A block's summaries, as columns with a row for each of `settings`. Each list of columns has an
/// entry for each stop, and then one for each point of rolling curves.
pub struct SummaryColumns<'a> {
    pub(super) sweep: &'a Sweep,
    pub settings: &'a [u64],
    /// The number of seeds on which each setting diverged.
    pub diverged: Values<u32>,
    pub means: Cow<'a, [MetricColumns]>,
    pub(super) greatest: Cow<'a, [MetricColumns]>,
    /// The standard deviations over seeds. The list is empty if there is one seed.
    pub(super) deviations: Vec<MetricColumns>,
    /// The factor that turns a standard deviation into the 95% margin of a mean.
    pub margin_factor: f64,
    /// Each setting's regret analysis. The list is empty unless the sweep measures regret.
    pub regrets: Vec<Option<RegretAnalysis>>,
    /// Each setting's means by group of seeds. The list is empty unless the spec has `[compare]`.
    pub(super) groups: Vec<Vec<GroupMeans>>,
    /// The size of each group of seeds and its mean of the spec's aim, setting after setting. The
    /// list may be empty if there is one seed.
    pub(super) aim_groups: Vec<(u32, f64)>,
}

impl SummaryColumns<'_> {
    pub fn last_stop(&self) -> usize {
        self.sweep.stops.all.len() - 1
    }

    /// The entry of the lists for each point of the curves.
    pub fn curve_columns(&self) -> impl Iterator<Item = usize> {
        let (stops, is_rolling) = (&self.sweep.stops, self.sweep.spec.evaluate.is_rolling);
        let positions = stops.positions(&stops.curve).enumerate();
        positions.map(move |(point, stop)| if is_rolling { stops.all.len() + point } else { stop })
    }

    /// A metric's means after the last round.
    pub fn mean(&self, metric: Metric) -> &Values<f64> {
        &self.means[self.last_stop()][metric]
    }

    pub fn deviation(&self, stop: usize, metric: Metric) -> &Values<f64> {
        self.deviations.get(stop).map_or(const { &Values::MISSING }, |columns| &columns[metric])
    }

    /// Each setting's cost by `goal`, of which less is better; NaN if it lacks the metric, or is
    /// not to be ranked.
    pub(super) fn costs(&self, goal: Goal) -> Cow<'_, [f64]> {
        let mut means = self.mean(goal.metric).expanded(self.settings.len());
        for row in (0..self.settings.len()).filter(|&row| self.has_hindsight(row)) {
            means.to_mut()[row] = f64::NAN;
        }
        if goal.is_higher_better { means.iter().map(|mean| -mean).collect() } else { means }
    }

    /// Whether a row's setting knew the rounds beforehand, and so is neither ranked nor chosen.
    pub(super) fn has_hindsight(&self, row: usize) -> bool {
        let Spec { task, settings, .. } = &self.sweep.spec;
        *task == Task::Portfolio
            && settings.grid(self.settings[row]).structure.algorithm.has_hindsight()
    }

    /// The summary of one row's setting, without its curve.
    pub fn get(&self, row: usize) -> SettingSummary {
        SettingSummary {
            setting: self.settings[row],
            has_diverged: self.diverged[row] > 0,
            estimates: self.estimates(self.last_stop(), row),
            curve: Vec::new(),
            regret: self.regrets.get(row).cloned().flatten(),
        }
    }

    pub fn get_with_curve(&self, row: usize) -> SettingSummary {
        let points = self.curve_columns().map(|column| self.estimates(column, row));
        SettingSummary {
            curve: self.sweep.stops.curve.iter().copied().zip(points).collect(),
            ..self.get(row)
        }
    }

    pub(super) fn estimates(&self, stop: usize, row: usize) -> PerMetric<MeanEstimate> {
        PerMetric::from_fn(|metric| {
            Some(MeanEstimate {
                mean: self.means[stop][metric].number(row)?,
                greatest: self.greatest[stop][metric][row],
                margin: self.deviation(stop, metric).number(row).map(|it| it * self.margin_factor),
            })
        })
    }
}

/// The compared metrics' means over one group of seeds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct GroupMeans {
    pub seeds: u32,
    /// The mean of the matched metric, `compare.at`, or 0 if there is none.
    pub at: f64,
    pub value: f64,
}
