//! This module holds one float64 learner and plays it a round at a time. `ReferenceRace` runs many
//! of them, and `verify` steps them beside a fast engine.

use std::sync::Arc;

use ndarray::{Array1, ArrayView1, Zip};

use super::book::HeldBook;
use super::hedge::Hedge;
use super::penalty::Regulariser;
use super::round::{EpsilonTrial, PaRound};
use super::rule::RuleWalk;
use super::set::project;
use super::{loss, regret, scores, threshold, trades};
use crate::data::Eligible;
use crate::engine::numerics::DIVERGED;
use crate::engine::{Batch, Observers, Tally, ThresholdRegret, WeightRegretSums};
use crate::learner::{Parameter, Parameters, PenaltyTerms, Structure, Threshold, Vector};

/// Two numbers this near, as a share of their terms' size, may compare either way in float32.
const TIE: f64 = 1e-6;

#[derive(Clone, Debug)]
pub struct Learner {
    pub structure: Structure,
    pub parameters: Parameters,
    pub observers: Observers,
    pub fee: f64,
    pub terms: Arc<PenaltyTerms>,
    /// The values of ε against which threshold regret is taken; empty if none is taken.
    grid: Vec<f64>,
    pub weights: Array1<f64>,
    /// The vectors that the learner's rule declares.
    pub declared: Vec<Array1<f64>>,
    pub scalars: Array1<f64>,
    pub average: Array1<f64>,
    pub book: Option<HeldBook>,
    pub tally: Tally,
    /// The least distance so far of a prediction from the loss's kink, as a share of the size of
    /// the prediction's terms.
    pub nearest_kink: f64,
    /// The number of rounds so far in which APAS's |r| was within float32's rounding of ν or ε,
    /// where its step in ε jumps.
    pub ties: u32,
}

/// All that a learner is given in a round.
#[derive(Clone, Copy)]
pub struct RoundInput<'a> {
    /// The round, counted from 0.
    pub round: u32,
    pub x: ArrayView1<'a, f64>,
    pub y: f64,
    /// A uniform draw from [0, 1), for a rule that draws its ε.
    pub draw: f64,
}

/// The intermediate results of a Passive-Aggressive round. Verification scales its tolerances by
/// them, and counts the branches.
#[derive(Clone, Debug)]
pub struct RoundTrace {
    pub taken: EpsilonTrial,
    pub grid: Vec<EpsilonTrial>,
    /// The paper's step in ε. A threshold rule takes only its gradient.
    pub threshold: Option<threshold::ThresholdUpdate>,
    pub walk: Option<RuleWalk>,
}

impl Learner {
    pub fn new(batch: &Batch, parameters: Parameters) -> Self {
        let Batch { structure, observers, .. } = *batch;
        let grid: Vec<f64> = parameters.threshold_grid(observers.regret_grid).collect();
        let regret = (!grid.is_empty()).then(|| ThresholdRegret {
            against: vec![0.0; grid.len()],
            ..ThresholdRegret::default()
        });
        let tally = Tally {
            epsilon: parameters.initial_epsilon(structure),
            regret,
            cost: observers.cost.then(WeightRegretSums::default),
            trades: observers.trades.then(Box::default),
            ..Tally::default()
        };
        let eligible = batch.feed.source.eligible(0);
        let features = eligible.count(batch.feed.features());
        let weights = eligible.widen(project(structure, &parameters, Array1::zeros(features)));
        let mut learner = Self {
            structure,
            parameters,
            observers,
            fee: batch.trading.fee,
            terms: batch.terms.clone(),
            grid,
            declared: Vec::new(),
            scalars: Array1::zeros(0),
            average: weights.clone(),
            book: HeldBook::open(observers, parameters.cap(structure), &weights, eligible),
            weights,
            tally,
            nearest_kink: f64::INFINITY,
            ties: 0,
        };
        learner.start_rule(features);
        learner
    }

    pub fn vector(&self, vector: Vector) -> &Array1<f64> {
        match vector {
            Vector::Weights => &self.weights,
            Vector::Declared(at) => &self.declared[at],
            Vector::Scalars => &self.scalars,
            Vector::Average => &self.average,
            Vector::Book => &self.book.as_ref().expect("the batch keeps a book").weights,
        }
    }

    pub fn vector_mut(&mut self, vector: Vector) -> &mut Array1<f64> {
        match vector {
            Vector::Weights => &mut self.weights,
            Vector::Declared(at) => &mut self.declared[at],
            Vector::Scalars => &mut self.scalars,
            Vector::Average => &mut self.average,
            Vector::Book => &mut self.book.as_mut().expect("the batch keeps a book").weights,
        }
    }

    /// What the back-test holds.
    pub fn portfolio(&self) -> &Array1<f64> {
        self.vector(self.observers.portfolio(self.structure))
    }

    /// Predicts, is scored, and only then learns. Returns the trace of a Passive-Aggressive learner
    /// that has not diverged.
    pub fn play(&mut self, input: RoundInput) -> Option<RoundTrace> {
        self.play_among(input, [Eligible::All; 2])
    }

    /// Works like [`Self::play`], given the assets that are eligible in this round and in the next.
    pub fn play_among(&mut self, input: RoundInput, eligible: [Eligible; 2]) -> Option<RoundTrace> {
        if self.tally.diverged_in.is_some() {
            return None;
        }
        let held = self.observers.trades.then(|| self.portfolio().clone());
        let (mut is_sound, trace) = self.learn_among(input, eligible);
        is_sound = is_sound && held.is_none_or(|held| self.trade(&held, input, eligible[1]));
        self.tally.diverged_in = (!is_sound).then_some(input.round + 1);
        trace.filter(|_| is_sound)
    }

    /// Plays all of a round but its back-test. The flag is false if the learner has diverged.
    pub(super) fn learn(&mut self, input: RoundInput) -> (bool, Option<RoundTrace>) {
        match self.predict(input) {
            false => (false, None),
            true if self.structure.is_gradient() => (self.descend(input), None),
            true => self.take_prox(input).map_or((false, None), |trace| (true, Some(trace))),
        }
    }

    /// Back-tests a round that began with the portfolio `held`, and after which some assets are
    /// `eligible`. Returns false if it lost everything.
    pub fn trade(
        &mut self,
        held: &Array1<f64>,
        RoundInput { round, x, y, .. }: RoundInput,
        eligible: Eligible,
    ) -> bool {
        let learned = if self.structure.is_averaged { &self.average } else { &self.weights };
        self.book.iter_mut().for_each(|book| book.advance(round, x, learned, eligible));
        let next = self.portfolio().clone();
        let scored = self.tally.trades.as_mut().filter(|_| round >= self.observers.warmup);
        scored.is_none_or(|sums| trades::observe(sums, self.fee, [held.view(), next.view()], x, y))
    }

    /// Makes the round's prediction and scores it. Returns false if the learner has diverged.
    pub fn predict(&mut self, RoundInput { round, x, y, .. }: RoundInput) -> bool {
        let Self { structure, observers, .. } = *self;
        let (prediction, scored) =
            (self.weights.dot(&x), self.vector(structure.predictor()).dot(&x));
        if let Some(kink) = loss::kink(structure.loss, y).filter(|_| structure.is_gradient()) {
            // Without terms there is no rounding, and `min` passes over the NaN.
            let size = (&self.weights * &x).abs().sum();
            self.nearest_kink = self.nearest_kink.min((prediction - kink).abs() / size);
        }
        if structure.threshold.follows_gradient() {
            let size =
                Zip::from(&self.weights).and(x).fold(y.abs(), |sum, w, x| sum + (w * x).abs());
            let is_tied = |edge: f64| ((y - prediction).abs() - edge).abs() < TIE * size;
            self.ties += u32::from(
                is_tied(self.parameters[Parameter::EpsilonMin]) || is_tied(self.tally.epsilon),
            );
        }
        self.tally.prediction = prediction;
        scores::observe(&mut self.tally, structure, observers, round, scored, y)
            && prediction.abs() < f64::from(DIVERGED)
    }

    fn take_prox(&mut self, RoundInput { round, x, y, draw }: RoundInput) -> Option<RoundTrace> {
        let tally = &mut self.tally;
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
        let choices = PaRound { regulariser, x: x.view(), y };
        let (taken, grid) = (choices.try_threshold(tally.epsilon), choices.try_grid(&self.grid));
        if !taken.loss.is_finite() {
            // No point of the set has a log return.
            return None;
        }
        if let Some(totals) = &mut tally.regret {
            totals.mixability_gap += hedge.map_or(0.0, |hedge| hedge.mixability_gap(&grid));
            regret::observe(totals, round, taken.loss, &grid);
        }
        let threshold = structure
            .threshold
            .follows_gradient()
            .then(|| threshold::descend(parameters, tally.epsilon, round, &taken));
        tally.updates += u32::from(taken.step.size != 0.0);
        self.weights.assign(&taken.weights);

        let ruled = threshold.filter(|_| structure.threshold == Threshold::Rule);
        let walk = ruled.map(|it| self.walk_threshold(round, taken.step.residual, it.gradient));
        if let Some(walk) = &walk {
            self.adopt(walk).then_some(())?;
            let [least, greatest] =
                [Parameter::EpsilonMin, Parameter::EpsilonMax].map(|it| self.parameters[it]);
            self.tally.epsilon = self.tally.epsilon.clamp(least, greatest);
        } else if let Some(update) = threshold {
            self.tally.epsilon = update.epsilon;
        }
        Some(RoundTrace { taken, grid, threshold, walk })
    }
}
