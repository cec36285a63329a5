//! This module adds a prediction to the sums from which metrics are computed. The reference and
//! host engines call it in every round.

use super::loss;
use crate::engine::{Observers, Tally};
use crate::learner::Structure;

/// Scores a prediction. Returns false if it lost everything, and so has no log return.
pub fn observe(
    tally: &mut Tally,
    structure: Structure,
    observers: Observers,
    round: u32,
    prediction: f64,
    y: f64,
) -> bool {
    if round < observers.warmup {
        return true;
    }
    tally.squared_error += (y - prediction).powi(2);
    tally.mistakes += u32::from(observers.mistakes && y * prediction <= 0.0);
    if structure.has_loss() {
        tally.loss += loss::value(structure.loss, prediction, y);
    }
    if observers.excess_return {
        tally.excess_return += prediction.ln_1p() - y.ln_1p();
    }
    tally.excess_return.is_finite()
}
