//! The sums behind the figures of merit.

use crate::engine::{Observers, Tally};

/// Scores a prediction. Returns false if it lost everything, and so has no log return.
pub fn observe(
    tally: &mut Tally,
    observers: Observers,
    round: u32,
    prediction: f64,
    y: f64,
) -> bool {
    if round < observers.warmup {
        return true;
    }
    tally.squared_error += (y - prediction).powi(2);
    if observers.excess_return {
        tally.excess_return += prediction.ln_1p() - y.ln_1p();
    }
    tally.excess_return.is_finite()
}
