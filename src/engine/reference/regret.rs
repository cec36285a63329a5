//! This module sums threshold regret for the reference `Learner`: its loss less the loss that each
//! fixed ε of a grid would have had from the same weights.

use super::round::EpsilonTrial;
use crate::engine::ThresholdRegret;

/// Adds a round, counted from 0, in which the learner lost `own_loss`.
pub fn observe(regret: &mut ThresholdRegret, round: u32, own_loss: f64, trials: &[EpsilonTrial]) {
    for (total, trial) in regret.against.iter_mut().zip(trials) {
        *total += own_loss - trial.loss;
    }
    regret.peak = regret.peak.max(regret.total() / f64::from(round + 1).sqrt());
    // If even ν takes no step, the loss is flat on the whole range.
    if trials[0].step.size != 0.0 {
        regret.steepest =
            trials.iter().map(|trial| trial.derivative.abs()).fold(regret.steepest, f64::max);
    }
}
