//! This module bounds how far correct float32 arithmetic can stray in one step, for the checks in
//! `step`. A tolerance is [`ROUNDING`] times the size of the numbers that the result is made from,
//! so it follows the data's scale and the learner's parameters.

use ndarray::ArrayView1;

use crate::engine::reference::{EpsilonTrial, Learner, RoundTrace, loss};
use crate::learner::{Loss, Parameter, Penalty, Structure};

/// The relative error allowed in one step: about 16 roundings of float32.
pub const ROUNDING: f64 = 1e-6;
/// What a compensated sum may lose of its total in one addition: float32's precision, squared.
pub const SUM_ROUNDING: f64 = 1e-14;
/// Below float32's least normal number, devices may flush to zero.
pub const UNDERFLOW: f64 = f32::MIN_POSITIVE as f64;
/// How far the weights' sum may drift from 1 between renormalisations.
const SUM_DRIFT: f64 = 1e-5;

/// A relative error this large is worth reporting, even if rounding explains it.
pub const NOTABLE_ERROR: f64 = 0.01;

/// The tolerance of hedge's probabilities, whose exponents are rounded sums of up to 10 or so.
pub const PROBABILITY: f64 = 1e-5;

/// The tolerance of a generated row's values, given the greatest among those compared.
pub fn of_data(greatest: f64) -> f64 {
    // Even a small return is a sum of terms of several per cent.
    ROUNDING * greatest.max(0.05)
}

/// The tolerance of the weights' sum, where that must be 1.
pub fn of_weight_sum(weights: ArrayView1<f64>) -> f64 {
    SUM_DRIFT * accumulation(weights.len()) * weights.abs().sum().max(1.0)
}

/// The tolerance of a norm, as a share of its bound.
pub fn of_bound(features: usize) -> f64 {
    SUM_DRIFT * accumulation(features)
}

/// How far the weights' sum falls short of 1, as a share of their L1 norm. The result is 0 if their
/// set does not fix the sum.
pub fn sum_shortfall(learner: &Learner) -> f64 {
    let weights = &learner.weights;
    if learner.structure.set.sums_to_one() {
        (1.0 - weights.sum()) / weights.abs().sum()
    } else {
        0.0
    }
}

/// A sum's error grows as the root of its length; [`ROUNDING`] covers a length of 100.
fn accumulation(features: usize) -> f64 {
    (features as f64 / 100.0).sqrt().max(1.0)
}

/// How many times [`ROUNDING`] a sum may err when its terms all round the same way, as equal or
/// tiny terms do. The engines add at most 128 terms in a row.
pub fn one_sided_accumulation(features: usize) -> f64 {
    (features.min(128) as f64 * f64::from(f32::EPSILON) / 2.0 / ROUNDING).max(1.0)
}

/// The greatest magnitude, or NaN if there is one.
pub fn greatest(values: ArrayView1<f64>) -> f64 {
    values.iter().map(|value| value.abs()).max_by(f64::total_cmp).unwrap_or_default()
}

/// The errors allowed in one step of one learner. Each method gives the tolerance of its namesake.
pub struct Tolerances {
    /// [`ROUNDING`] for this step: grown with N, and by any drift in the weights' sum.
    pub unit: f64,
    /// The tolerance of the prediction, and so the margin within which a comparison with the
    /// residual may go either way.
    pub prediction: f64,
    /// How far the rounding of a penalty's threshold or a ball's radius can move one weight.
    of_each_weight: f64,
    /// How far the rounding of that threshold or radius can move x·w⁺.
    of_gain: f64,
    /// The penalty's greatest threshold, which is λ times its slope.
    threshold: f64,
}

impl Tolerances {
    pub fn new(learner: &Learner, x: ArrayView1<f64>, y: f64) -> Self {
        let Learner { structure, parameters, weights, terms, .. } = learner;
        let unit = ROUNDING * accumulation(x.len()) + sum_shortfall(learner).abs();
        // An average predicts as the weights and its lag behind them do together.
        let lag = learner.vector(structure.predictor()) - weights;
        let products = (weights.abs() + lag.abs()).dot(&x.abs());
        let threshold = match structure.penalty {
            Penalty::None => 0.0,
            _ => {
                parameters[Parameter::Lambda]
                    * parameters[Parameter::PenaltyWeight]
                    * terms.greatest_rho()
            }
        };
        // The rounding of a norm may fall on a single weight.
        let radius = if structure.set.is_ball() { parameters[Parameter::Radius] } else { 0.0 };
        Self {
            unit,
            prediction: unit * (products + y.abs()) + UNDERFLOW,
            threshold,
            of_each_weight: unit * (threshold + radius),
            of_gain: unit * (threshold * x.abs().sum() + radius * greatest(x)),
        }
    }

    /// The tolerances of a learner whose weights were what its back-test holds.
    pub fn of_portfolio(learner: &Learner, x: ArrayView1<f64>, y: f64) -> Self {
        let Some(book) = &learner.book else { return Self::new(learner, x, y) };
        let mut holder = learner.clone();
        (holder.weights, holder.average) = (book.weights.clone(), book.weights.clone());
        Self::new(&holder, x, y)
    }

    /// The tolerance of the multiple of x that is added to the weights.
    fn slope(&self, trial: &EpsilonTrial) -> f64 {
        let from_prediction = trial.step.divisor.map_or(0.0, |q| self.prediction / q);
        from_prediction + self.unit * (trial.step.size.abs() + trial.multiplier)
    }

    /// The tolerance of f′, which is at most a slope over λ.
    pub fn derivative(&self, trial: &EpsilonTrial, lambda: f64) -> f64 {
        (self.slope(trial) + trial.step.divisor.map_or(0.0, |q| self.of_gain / q)) / lambda
    }

    /// The tolerance of the Moreau envelope: a penalty, and at most a squared slope times ‖x‖²/λ.
    pub fn loss(&self, trial: &EpsilonTrial, lambda: f64) -> f64 {
        let slope = trial.step.size.abs() + trial.multiplier + self.slope(trial);
        self.derivative(trial, lambda) * slope * trial.step.divisor.unwrap_or_default()
            + self.unit * trial.penalty
            + self.threshold / lambda * self.of_each_weight
    }

    pub fn weights(
        &self,
        before: ArrayView1<f64>,
        after: &Learner,
        x: ArrayView1<f64>,
        trace: &RoundTrace,
    ) -> f64 {
        // A cap or a penalty may leave one weight free, to make up all the rounding of the sum.
        let Structure { set, is_capped, penalty, .. } = after.structure;
        let is_pinned = set.sums_to_one() && (is_capped || penalty != Penalty::None);
        let of_sum =
            (1.0 - before.sum()).abs() + self.unit * (&after.weights - &before).abs().sum();
        self.unit * greatest(before).max(greatest(after.weights.view()))
            + if is_pinned { of_sum } else { 0.0 }
            + self.slope(&trace.taken) * greatest(x)
            + self.of_each_weight
    }

    /// The tolerance of ε, which moves by η·g. The gradient g errs as f′ does, and the rate η as
    /// the residual does, through ζ.
    pub fn epsilon(&self, before: f64, after: &Learner, trace: &RoundTrace) -> f64 {
        let of_move = trace.threshold.map_or(0.0, |update| {
            let of_gradient = self.derivative(&trace.taken, after.parameters[Parameter::Lambda]);
            update.rate * (of_gradient + update.gradient.abs() * self.prediction / update.zeta)
        });
        ROUNDING * before.max(after.tally.epsilon) + of_move
    }

    /// The tolerance of adding one round's squared error to the sum `total`.
    pub fn squared_error(&self, residual: f64, total: f64) -> f64 {
        self.prediction * (2.0 * residual.abs() + self.prediction)
            + SUM_ROUNDING * total
            + UNDERFLOW
    }

    /// The tolerance of adding one round's loss φ to the sum `total`.
    pub fn own_loss(&self, loss: Loss, prediction: f64, y: f64, total: f64) -> f64 {
        let slopes = [-self.prediction, self.prediction]
            .map(|error| loss::slope(loss, prediction + error, y).abs());
        self.prediction * slopes[0].max(slopes[1])
            + ROUNDING * loss::value(loss, prediction, y).abs()
            + SUM_ROUNDING * total.abs()
            + UNDERFLOW
    }

    /// The tolerance of adding one round's excess return to the sum `total`.
    pub fn excess_return(&self, prediction: f64, y: f64, total: f64) -> f64 {
        let term = (prediction.ln_1p() - y.ln_1p()).abs();
        self.prediction / (1.0 + prediction).abs() + ROUNDING * term + SUM_ROUNDING * total.abs()
    }
}
