//! Computes the metrics that need more than a tally: a learner's weights, or its rows again.
//! `sweep` and `verify` call this at each stop. It runs on the host in float64, for any engine.

mod bound;
mod drift;
mod risk;

use std::num::NonZeroUsize;
use std::sync::Arc;

use ndarray::Array2;
use rayon::ThreadPool;

use self::drift::TruthLosses;
use super::ResultBlock;
use super::hindsight::{BatchBestWeights, HindsightCache};
use super::own_bound::greatest_ratio;
use crate::engine::reference::loss;
use crate::engine::{Batch, Race, ShouldStop, Tallies, TallyField, thread_pool};
use crate::error::{Error, Result};
use crate::learner::{Algorithm, Metric, Parameter, Vector};
use crate::spec::{EvaluateSpec, Spec};
use crate::values::Values;

/// The metrics that are found from the weights.
const OF_WEIGHTS: [Metric; 4] =
    [Metric::ZeroShare, Metric::Objective, Metric::TestError, Metric::TestRmse];

/// Computes the metrics that need weights or hindsight. One serves all batches of a run.
pub struct WeightEvaluator<'a> {
    /// The rounds after which metrics are read.
    stops: &'a [u32],
    should_stop: ShouldStop<'a>,
    pool: ThreadPool,
    /// The metrics among [`OF_WEIGHTS`] that the sweep measures.
    wanted: Vec<Metric>,
    evaluate: EvaluateSpec,
    hindsight: HindsightCache,
    truth_losses: TruthLosses,
}

/// A [`WeightEvaluator`] at work on one batch.
pub struct BatchEvaluator<'a> {
    evaluator: &'a WeightEvaluator<'a>,
    batch: &'a Batch<'a>,
    /// The best weights in hindsight, if the batch takes weight regret.
    comparators: Option<BatchBestWeights>,
    /// For each stream, the loss of its true weights up to each stop. It is empty without drift.
    truth_losses: Vec<Arc<[f64]>>,
}

impl<'a> WeightEvaluator<'a> {
    /// An evaluator, or `None` if the sweep measures no metric that needs one.
    pub fn new(
        spec: &Spec,
        stops: &'a [u32],
        threads: Option<NonZeroUsize>,
        should_stop: ShouldStop<'a>,
    ) -> Result<Option<Self>> {
        let wanted: Vec<Metric> =
            OF_WEIGHTS.into_iter().filter(|&metric| spec.measures(metric)).collect();
        if wanted.is_empty()
            && !spec.measures(Metric::HindsightGap)
            && !spec.measures(Metric::DynamicRegret)
        {
            return Ok(None);
        }
        Ok(Some(Self {
            stops,
            should_stop,
            pool: thread_pool(threads)?,
            wanted,
            evaluate: spec.evaluate.clone(),
            hindsight: HindsightCache::default(),
            truth_losses: TruthLosses::default(),
        }))
    }

    pub fn begin(&'a self, batch: &'a Batch) -> Result<BatchEvaluator<'a>> {
        let find = || self.hindsight.comparators(batch, self.stops, self.should_stop);
        let comparators =
            self.evaluate.takes_weight_regret(batch.structure).then(|| self.pool.install(find));
        let truth_losses =
            self.pool.install(|| self.truth_losses.of(batch, self.stops, self.should_stop));
        match (self.should_stop)() {
            true => Err(Error::Interrupted),
            false => Ok(BatchEvaluator { evaluator: self, batch, comparators, truth_losses }),
        }
    }
}

impl BatchEvaluator<'_> {
    /// Completes the latest stop of a block, which its race has just reached.
    pub fn add_metrics(
        &self,
        race: &dyn Race,
        tallies: &Tallies,
        block: &mut ResultBlock,
    ) -> Result<()> {
        if !self.evaluator.wanted.is_empty() {
            let weights = race.vectors(self.batch.structure.predictor())?;
            for &metric in &self.evaluator.wanted {
                let values = self.evaluator.pool.install(|| self.of_weights(metric, &weights));
                set(block, metric, &values);
            }
            // Rounding can make a gap of 0 negative.
            let gap = |primal: f64, dual: f64| (primal - dual).clamp(0.0, f64::INFINITY);
            let gaps = block.latest()[Metric::Objective].zip(tallies.get(TallyField::Dual), gap);
            set(block, Metric::DualityGap, &gaps);
        }
        self.add_dynamic_regret(tallies, block);
        self.add_regret(race, tallies, block)
    }

    fn add_dynamic_regret(&self, tallies: &Tallies, block: &mut ResultBlock) {
        let (stop, own) = (block.stops.len() - 1, self.scored_loss(tallies));
        if !self.truth_losses.is_empty() && self.evaluator.stops[stop] > self.batch.observers.warmup
        {
            let learners = (0..block.learners()).zip(self.truth_losses.iter().cycle());
            set(
                block,
                Metric::DynamicRegret,
                &learners.map(|(at, truth)| own[at] - truth[stop]).collect(),
            );
        }
    }

    /// Each learner's loss in the scored rounds. Without a loss of its own, that is its squared error.
    fn scored_loss<'t>(&self, tallies: &'t Tallies) -> &'t Values<f64> {
        let has_loss = self.batch.structure.has_loss();
        tallies.get(if has_loss { TallyField::Loss } else { TallyField::SquaredError })
    }

    fn of_weights(&self, metric: Metric, weights: &Array2<f64>) -> Values<f64> {
        let Batch { feed, structure, .. } = *self.batch;
        let (training, held_out) = (
            0..feed.split.training,
            feed.split.training..feed.split.training + feed.split.held_out,
        );
        match metric {
            Metric::ZeroShare => {
                let zeros = weights.outer_iter().map(|w| w.iter().filter(|&&w| w == 0.0).count());
                zeros.map(|zeros| zeros as f64 / weights.ncols() as f64).collect()
            }
            Metric::Objective if structure.has_loss() => {
                let means = risk::means(self.batch, weights, training, |p, y| {
                    loss::value(structure.loss, p, y)
                });
                let objective = |(learner, mean): (usize, f64)| {
                    let (w, setting) = (weights.row(learner), learner / self.batch.seeds.len());
                    mean + self.batch.settings[Parameter::L1][setting] * w.abs().sum()
                        + self.batch.settings[Parameter::L2][setting] * w.dot(&w) / 2.0
                };
                means.into_iter().enumerate().map(objective).collect()
            }
            Metric::TestError => {
                let mistake = |p, y| if y * p > 0.0 { 0.0 } else { 1.0 };
                Values::Each(risk::means(self.batch, weights, held_out, mistake))
            }
            Metric::TestRmse => {
                let squares = risk::means(self.batch, weights, held_out, |p, y| (p - y).powi(2));
                squares.into_iter().map(f64::sqrt).collect()
            }
            _ => Values::MISSING,
        }
    }

    fn add_regret(
        &self,
        race: &dyn Race,
        tallies: &Tallies,
        block: &mut ResultBlock,
    ) -> Result<()> {
        let (Some(comparators), batch) = (&self.comparators, self.batch) else { return Ok(()) };
        let squares = (batch.structure.algorithm == Algorithm::Adagrad)
            .then(|| race.vectors(Vector::Declared(0)))
            .transpose()?;
        let costs = match batch.observers.cost {
            true => tallies.get(TallyField::Cost),
            // Hedge measures the gradients in ε, which have no bearing on this regret.
            false => {
                block.set(Metric::ObservedGradient, Values::MISSING);
                self.scored_loss(tallies)
            }
        };
        let stop = block.stops.len() - 1;
        let earlier_ratios = stop.checked_sub(1).map(|stop| &block.stops[stop][Metric::BoundRatio]);
        let row = |learner: usize| {
            let (setting, stream) = (learner / batch.seeds.len(), learner % batch.seeds.len());
            let best = comparators.get(setting, stream, stop);
            let run = bound::RegretBoundInputs {
                structure: batch.structure,
                parameters: &batch.settings.get(setting),
                features: batch.feed.features(),
                rounds: self.evaluator.stops[stop],
                steepest: tallies.get(TallyField::SteepestGradient)[learner],
                root_sum: squares.as_ref().map_or(0.0, |squares| squares.row(learner).sqrt().sum()),
                best,
            };
            let (regret, bound) = (costs[learner] - best.value, run.bound());
            let earlier = earlier_ratios.and_then(|ratios| ratios.number(learner));
            let ratio = bound.map(|bound| greatest_ratio(regret, bound, earlier));
            [regret, bound.unwrap_or(f64::NAN), ratio.unwrap_or(f64::NAN), best.gap]
        };
        let rows: Vec<_> = (0..batch.learners()).map(row).collect();
        let metrics =
            [Metric::Regret, Metric::RegretBound, Metric::BoundRatio, Metric::HindsightGap];
        for (at, metric) in metrics.into_iter().enumerate() {
            set(block, metric, &rows.iter().map(|row| row[at]).collect());
        }
        Ok(())
    }
}

/// Sets a metric, with infinite values as missing: a step can overflow the weights a round before
/// the learner is found to have diverged.
fn set(block: &mut ResultBlock, metric: Metric, values: &Values<f64>) {
    block.set(metric, values.map(|value| if value.is_finite() { value } else { f64::NAN }));
}

#[cfg(test)]
mod tests;
