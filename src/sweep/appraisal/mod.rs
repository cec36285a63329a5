//! The figures that need more than a learner's tally: its weights, or another look at its rows. The
//! host finds them in float64 at each stop, whatever the engine.

mod bound;
mod hindsight;
mod risk;

use std::num::NonZeroUsize;

use ndarray::Array2;
use rayon::ThreadPool;

use self::hindsight::{Comparators, Hindsight};
use super::{Outcome, Sweep};
use crate::engine::reference::loss;
use crate::engine::{Batch, Race, Tally, thread_pool};
use crate::error::Result;
use crate::figure::Figure;
use crate::learner::{Parameter, Rule, Vector};

/// The figures that are found from the weights.
const OF_WEIGHTS: [Figure; 4] =
    [Figure::ZeroShare, Figure::Objective, Figure::TestError, Figure::TestRmse];

/// Serves all batches of a run.
pub struct Appraiser<'a> {
    sweep: &'a Sweep,
    pool: ThreadPool,
    /// Those of [`OF_WEIGHTS`] that the sweep measures.
    wanted: Vec<Figure>,
    hindsight: Hindsight,
}

/// Serves one batch.
pub struct Appraisal<'a> {
    appraiser: &'a Appraiser<'a>,
    batch: &'a Batch<'a>,
    /// If it takes weight regret.
    comparators: Option<Comparators>,
}

impl<'a> Appraiser<'a> {
    /// `None` if the sweep measures no such figure.
    pub fn new(sweep: &'a Sweep, threads: Option<NonZeroUsize>) -> Result<Option<Self>> {
        let wanted: Vec<Figure> =
            OF_WEIGHTS.into_iter().filter(|&figure| sweep.spec.measures(figure)).collect();
        if wanted.is_empty() && !sweep.spec.measures(Figure::HindsightGap) {
            return Ok(None);
        }
        Ok(Some(Self {
            sweep,
            pool: thread_pool(threads)?,
            wanted,
            hindsight: Hindsight::default(),
        }))
    }

    pub fn begin(&'a self, batch: &'a Batch) -> Appraisal<'a> {
        let find =
            || self.pool.install(|| self.hindsight.comparators(batch, &self.sweep.stops.all));
        Appraisal { appraiser: self, batch, comparators: batch.observers.cost.then(find) }
    }
}

impl Appraisal<'_> {
    /// Completes the outcomes of a race that has just reached the sweep's stop number `stop`.
    pub fn add_figures(
        &self,
        stop: usize,
        race: &dyn Race,
        tallies: &[Tally],
        outcomes: &mut [Outcome],
    ) -> Result<()> {
        if !self.appraiser.wanted.is_empty() {
            let weights = race.vectors(self.batch.structure.predictor())?;
            for &figure in &self.appraiser.wanted {
                let values = self.appraiser.pool.install(|| self.of_weights(figure, &weights));
                outcomes
                    .iter_mut()
                    .zip(values)
                    .for_each(|(outcome, value)| set(outcome, figure, Some(value)));
            }
            for (outcome, tally) in outcomes.iter_mut().zip(tallies) {
                // Rounding can take a gap of 0 below it.
                let gap = outcome
                    .figure(Figure::Objective)
                    .zip(tally.dual)
                    .map(|(primal, dual)| (primal - dual).max(0.0));
                set(outcome, Figure::DualityGap, gap);
            }
        }
        self.add_regret(stop, race, tallies, outcomes)
    }

    /// A value for each learner, or for none if they have no such figure.
    fn of_weights(&self, figure: Figure, weights: &Array2<f64>) -> Vec<f64> {
        let Batch { feed, structure, .. } = *self.batch;
        let (training, held_out) = (
            0..feed.split.training,
            feed.split.training..feed.split.training + feed.split.held_out,
        );
        match figure {
            Figure::ZeroShare => {
                let zeros = weights.outer_iter().map(|w| w.iter().filter(|&&w| w == 0.0).count());
                zeros.map(|zeros| zeros as f64 / weights.ncols() as f64).collect()
            }
            Figure::Objective if structure.has_loss() => {
                let means = risk::means(self.batch, weights, training, |p, y| {
                    loss::value(structure.loss, p, y)
                });
                let objective = |(learner, mean): (usize, f64)| {
                    let (w, parameters) = (
                        weights.row(learner),
                        &self.batch.settings[learner / self.batch.seeds.len()],
                    );
                    mean + parameters[Parameter::L1] * w.abs().sum()
                        + parameters[Parameter::L2] * w.dot(&w) / 2.0
                };
                means.into_iter().enumerate().map(objective).collect()
            }
            Figure::TestError => {
                risk::means(
                    self.batch,
                    weights,
                    held_out,
                    |p, y| if y * p > 0.0 { 0.0 } else { 1.0 },
                )
            }
            Figure::TestRmse => {
                let squares = risk::means(self.batch, weights, held_out, |p, y| (p - y).powi(2));
                squares.into_iter().map(f64::sqrt).collect()
            }
            _ => Vec::new(),
        }
    }

    fn add_regret(
        &self,
        stop: usize,
        race: &dyn Race,
        tallies: &[Tally],
        outcomes: &mut [Outcome],
    ) -> Result<()> {
        let (Some(comparators), batch) = (&self.comparators, self.batch) else { return Ok(()) };
        let squares = (batch.structure.rule() == Rule::Adagrad)
            .then(|| race.vectors(Vector::Memory))
            .transpose()?;
        for (learner, (outcome, tally)) in outcomes.iter_mut().zip(tallies).enumerate() {
            let cost = tally.cost.expect("the batch observes it");
            let best =
                comparators.get(learner / batch.seeds.len(), learner % batch.seeds.len(), stop);
            let run = bound::Run {
                structure: batch.structure,
                parameters: &outcome.parameters,
                features: batch.feed.features(),
                rounds: self.appraiser.sweep.stops.all[stop],
                steepest: cost.steepest,
                root_sum: squares.as_ref().map_or(0.0, |squares| squares.row(learner).sqrt().sum()),
                best,
            };
            let (regret, bound) = (cost.total - best.value, run.bound());
            let earlier =
                outcome.history.last().and_then(|figures| figures.get(Figure::BoundRatio));
            let ratio = bound.map(|bound| (regret / bound).max(earlier.unwrap_or(0.0)));
            set(outcome, Figure::Regret, Some(regret));
            set(outcome, Figure::RegretBound, bound);
            set(outcome, Figure::BoundRatio, ratio);
            set(outcome, Figure::HindsightGap, Some(best.gap));
        }
        Ok(())
    }
}

/// A step can overflow the weights a round before the learner is found to have diverged.
fn set(outcome: &mut Outcome, figure: Figure, value: Option<f64>) {
    let is_sound = outcome.diverged_in.is_none();
    outcome.figures.set(figure, value.filter(|value| is_sound && value.is_finite()));
}

#[cfg(test)]
mod tests;
