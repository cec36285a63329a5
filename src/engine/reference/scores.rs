//! The sums behind the figures of merit.

use crate::engine::{Observers, Tally};

/// Scores the tally's prediction. Returns false if it lost everything, and so has no log return.
pub fn observe(tally: &mut Tally, observers: Observers, round: u32, y: f64) -> bool {
    if round < observers.warmup {
        return true;
    }
    tally.squared_error += (y - tally.prediction).powi(2);
    if observers.excess_return {
        tally.excess_return += tally.prediction.ln_1p() - y.ln_1p();
    }
    tally.excess_return.is_finite()
}
