//! One learner, one round at a time.

use std::sync::Arc;

use ndarray::{Array1, ArrayView1};

use super::hedge::Hedge;
use super::penalty::Regulariser;
use super::round::{Round, Trial};
use super::set::project;
use super::{regret, scores, threshold};
use crate::engine::numerics::DIVERGED;
use crate::engine::{Batch, Observers, Regret, Tally};
use crate::learner::{Parameters, Structure, Terms, Threshold};

#[derive(Clone, Debug)]
pub struct Learner {
    pub structure: Structure,
    pub parameters: Parameters,
    pub observers: Observers,
    pub terms: Arc<Terms>,
    /// The values of ε against which regret is taken; empty if it is not.
    grid: Vec<f64>,
    pub weights: Array1<f64>,
    pub tally: Tally,
}

/// All that a learner is given in a round.
#[derive(Clone, Copy)]
pub struct Input<'a> {
    /// Counted from 0.
    pub round: u32,
    pub x: ArrayView1<'a, f64>,
    pub y: f64,
    /// Uniform on [0, 1), for a rule that draws its ε.
    pub draw: f64,
}

/// How a round went. Verification scales its tolerances by these, and counts the branches.
#[derive(Clone, Debug)]
pub struct Trace {
    pub taken: Trial,
    pub grid: Vec<Trial>,
    pub threshold: Option<threshold::Update>,
}

impl Learner {
    pub fn new(batch: &Batch, parameters: Parameters) -> Self {
        let Batch { structure, observers, .. } = *batch;
        let grid: Vec<f64> = parameters.threshold_grid(observers.regret_grid).collect();
        let regret = (!grid.is_empty())
            .then(|| Regret { against: vec![0.0; grid.len()], ..Regret::default() });
        let tally = Tally {
            epsilon: parameters.initial_epsilon(structure.threshold),
            regret,
            ..Tally::default()
        };
        let weights = project(structure, &parameters, Array1::zeros(batch.source.features()));
        Self { structure, parameters, observers, terms: batch.terms.clone(), grid, weights, tally }
    }

    /// Predicts, is scored, and only then learns. Returns `None` once the learner has diverged.
    pub fn play(&mut self, Input { round, x, y, draw }: Input) -> Option<Trace> {
        let tally = &mut self.tally;
        if tally.diverged_in.is_some() {
            return None;
        }
        tally.prediction = self.weights.dot(&x);
        let is_scorable = scores::observe(tally, self.observers, round, y);
        if !(is_scorable && tally.prediction.abs() < f64::from(DIVERGED)) {
            tally.diverged_in = Some(round + 1);
            return None;
        }

        let Self { structure, ref parameters, ref terms, .. } = *self;
        let hedge = tally
            .regret
            .as_ref()
            .filter(|_| structure.threshold == Threshold::Hedge)
            .map(Hedge::new);
        if let Some(hedge) = &hedge {
            tally.epsilon = self.grid[hedge.pick(draw)];
        }
        let regulariser = Regulariser { structure, parameters, terms, held: self.weights.view() };
        let choices = Round { regulariser, x: x.view(), y };
        let (taken, grid) = (choices.try_threshold(tally.epsilon), choices.try_grid(&self.grid));
        if !taken.loss.is_finite() {
            // No point of the set has a log return.
            tally.diverged_in = Some(round + 1);
            return None;
        }
        if let Some(totals) = &mut tally.regret {
            totals.mixability_gap += hedge.map_or(0.0, |hedge| hedge.mixability_gap(&grid));
            regret::observe(totals, round, taken.loss, &grid);
        }
        let threshold = (structure.threshold == Threshold::Gradient)
            .then(|| threshold::descend(parameters, tally.epsilon, round, &taken));
        if let Some(update) = threshold {
            tally.epsilon = update.epsilon;
        }
        tally.updates += u32::from(taken.step.size != 0.0);
        self.weights.assign(&taken.weights);
        Some(Trace { taken, grid, threshold })
    }
}
