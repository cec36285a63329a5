//! Holds what one run of an experiment found. `cli::reproduce` gathers it, and `claim` judges it.

use crate::analysis::{BaselineDifference, MeanEstimate, RegretAnalysis, SettingSummary};
use crate::learner::{Metric, PerMetric};
use crate::report::words;
use crate::spec::{Axis, CompareSpec};
use crate::sweep::Sweep;

/// The summaries and baseline differences from one run of an experiment.
pub struct ExperimentResults {
    pub(super) settings: Vec<ExperimentSetting>,
    pub(super) compare: Option<CompareSpec>,
    pub(super) differences: Vec<BaselineDifference>,
    /// The cost of each unit traded.
    pub(super) cost: f64,
}

pub(super) struct ExperimentSetting {
    /// The name of the setting's learner, without any values.
    pub learner: String,
    pub label: String,
    /// The label without the grid's longest axis, which all settings along that axis share.
    family: String,
    pub estimates: PerMetric<MeanEstimate>,
    /// The points of the curve, each with the number of passes over the data made by then.
    pub curve: Vec<(f64, PerMetric<MeanEstimate>)>,
    pub regret: Option<RegretAnalysis>,
}

impl ExperimentSetting {
    fn new(sweep: &Sweep, summary: &SettingSummary) -> Self {
        let grid = sweep.spec.settings.grid(summary.setting);
        let along = grid.axes().filter(|axis| axis.len() > 1).max_by_key(|axis| axis.len());
        let label = |unsaid: Option<&Axis>| {
            words::learner(grid, summary.setting, unsaid.map(|axis| axis.parameter).as_slice())
        };
        let passes = |round: u32| f64::from(round) / f64::from(sweep.split.training);
        Self {
            learner: grid.label.clone(),
            label: label(None),
            family: label(along),
            estimates: summary.estimates,
            curve: summary.curve.iter().map(|&(round, point)| (passes(round), point)).collect(),
            regret: summary.regret.clone(),
        }
    }

    pub fn mean(&self, metric: Metric) -> Option<f64> {
        Some(self.estimates[metric]?.mean)
    }
}

impl ExperimentResults {
    pub fn new<'a>(
        sweep: &Sweep,
        summaries: impl Iterator<Item = &'a SettingSummary>,
        differences: Vec<BaselineDifference>,
    ) -> Self {
        let settings = summaries.map(|summary| ExperimentSetting::new(sweep, summary)).collect();
        Self {
            settings,
            compare: sweep.spec.compare.clone(),
            differences,
            cost: sweep.trading().fee,
        }
    }

    /// Every setting's mean of a metric, unless some setting lacks it.
    pub(super) fn means(&self, metric: Metric) -> Option<Vec<f64>> {
        self.settings.iter().map(|setting| setting.mean(metric)).collect()
    }

    /// A setting's final wealth after costs, from a start of 1.
    pub(super) fn wealth(&self, setting: usize) -> Option<f64> {
        self.settings[setting].mean(Metric::NetLogWealth).map(f64::exp)
    }

    pub(super) fn family(&self, number: usize) -> &[ExperimentSetting] {
        let mut families = self.settings.chunk_by(|a, b| a.family == b.family);
        families.nth(number).expect("the claim is about the experiment's spec")
    }
}
