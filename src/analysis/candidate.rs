//! This module reduces a setting to the numbers that `[select]` ranks it by. `selection` and
//! `front` compare these candidates.

use serde::{Deserialize, Serialize};

use crate::learner::MetricColumns;
use crate::spec::SelectSpec;

/// A setting, with its means of the selection's two metrics.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct SelectionCandidate {
    pub setting: u64,
    /// The mean of the metric that the selection aims at.
    pub value: f64,
    /// The mean of the Pareto front's other metric, if there is one.
    pub against: Option<f64>,
    /// How far the setting is past the selection's limit, or 0 if it is within it.
    pub excess: f64,
}

impl SelectionCandidate {
    /// Reads a candidate from one `row` of `means`. Returns `None` if the setting lacks a metric.
    pub(super) fn new(
        select: &SelectSpec,
        setting: u64,
        means: &MetricColumns,
        row: usize,
    ) -> Option<Self> {
        let mean = |metric| Some(means[metric][row]).filter(|mean: &f64| mean.is_finite());
        let excess = match select.limit {
            Some((goal, bound)) => goal.cost(mean(goal.metric)? - bound).max(0.0),
            None => 0.0,
        };
        let against = match select.against {
            Some(goal) => Some(mean(goal.metric)?),
            None => None,
        };
        Some(Self { setting, value: mean(select.goal.metric)?, against, excess })
    }

    pub fn is_within_limit(&self) -> bool {
        self.excess == 0.0
    }
}
