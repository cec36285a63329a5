//! A trial runs a chosen subset of a sweep's learners with another budget, at full speed. Halving,
//! confirmation and `falsify` are all made of trials.

use std::sync::Arc;

use super::{DriveOptions, Sweep};
use crate::engine::Engine;
use crate::error::Result;
use crate::learner::Metric;
use crate::metrics::{EvaluationRounds, ResultBlock};
use crate::spec::{Seeds, Spec};

impl Sweep {
    /// The sweep of some ascending `settings`, or of all, on `seeds` and the first `rounds` rounds.
    /// The settings keep their numbers, and metrics are read only at the end.
    pub(crate) fn trial(&self, settings: Option<Arc<[u64]>>, seeds: Seeds, rounds: u32) -> Self {
        let spec = self.spec.trial(settings, seeds, self.rounds);
        Self { rounds, stops: EvaluationRounds::only(rounds), ..self.with_the_data(spec) }
    }

    /// The sweep of a spec that has the same data and grids as this one's.
    pub(super) fn with_the_data(&self, spec: Spec) -> Self {
        Self {
            spec,
            source: self.source.clone(),
            split: self.split,
            data_summary: self.data_summary.clone(),
            rounds: self.rounds,
            stops: self.stops.clone(),
            current: self.current.clone(),
            terms: self.terms.clone(),
            earlier_stages: Vec::new(),
        }
    }

    /// Runs the learners, and returns something of each, by setting and then by seed. `read` gives
    /// those of a block.
    pub(crate) fn read_all<T: Send>(
        &self,
        engine: &Engine,
        options: DriveOptions,
        read: impl Fn(ResultBlock) -> Vec<T> + Sync,
    ) -> Result<Vec<T>> {
        let mut all = Vec::new();
        let receive = |some: Vec<T>| {
            all.extend(some);
            Ok(())
        };
        self.drive(engine, options, read, receive).map(|_| all)
    }

    /// Runs the learners, and returns each one's last value of a metric, or NaN if it has none.
    pub(crate) fn values(
        &self,
        engine: &Engine,
        metric: Metric,
        options: DriveOptions,
    ) -> Result<Vec<f64>> {
        self.read_all(engine, options, |block| {
            block.latest()[metric].expanded(block.learners()).into()
        })
    }
}
