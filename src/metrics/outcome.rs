//! An outcome is one row of a block of results. `Sweep::run` returns outcomes to callers of the
//! library, and `verify` compares them.

use std::sync::Arc;

use crate::learner::{Metric, Parameter, Parameters, PerMetric};

/// What came of one learner: a row of `results.csv`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Outcome {
    /// The setting's number, from 0 in the spec's order.
    pub setting: u64,
    /// The seed of the learner's data and of its own random draws.
    pub seed: u32,
    /// The round, from 1, in which the learner diverged. It has no metrics from then on.
    pub diverged_in: Option<u32>,
    /// A block does not know its learners' names, so `Sweep::run` fills this in.
    pub(crate) name: Arc<str>,
    pub(crate) parameters: Parameters,
    pub(crate) metrics: PerMetric<f64>,
    /// The metrics at each of the sweep's earlier stops.
    pub(crate) history: Vec<PerMetric<f64>>,
}

impl Outcome {
    /// The learner's `name` in the spec, which by default is its algorithm's.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The value of a parameter. One that the learner does not use has its default.
    pub fn parameter(&self, parameter: Parameter) -> f64 {
        self.parameters[parameter]
    }

    /// The value of the parameter with this key in the spec, which may be a rule's own.
    pub fn parameter_named(&self, name: &str) -> Option<f64> {
        self.parameters.named(name)
    }

    /// The value of a metric after the last round. `None` if the learner diverged, or if the sweep
    /// does not measure this metric for it.
    pub fn metric(&self, metric: Metric) -> Option<f64> {
        self.metrics[metric]
    }

    /// Another name for [`Self::metric`].
    pub fn figure(&self, metric: Metric) -> Option<f64> {
        self.metric(metric)
    }

    /// The metric at each of [`Sweep::stops`](crate::Sweep::stops).
    pub fn curve(&self, metric: Metric) -> impl Iterator<Item = Option<f64>> {
        self.history.iter().chain([&self.metrics]).map(move |metrics| metrics[metric])
    }
}
