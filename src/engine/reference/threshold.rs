//! This module updates ε as APAS does (Shi, Ying and Palomar, NeurIPS 2024), within [ν, D]. The
//! reference `Learner` calls it after each prox.

use super::round::EpsilonTrial;
use crate::learner::{Parameter, Parameters};

/// The three cases of the paper's surrogate gradient.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ThresholdBranch {
    /// |r| ≤ ν, or a row of zeros: the round's loss does not depend on ε.
    Flat,
    /// ε < ζ: the loss has a derivative at ε.
    Below,
    /// ε ≥ ζ: the left derivative at ζ counts, if it is positive.
    Above,
}

#[derive(Clone, Copy, Debug)]
pub struct ThresholdUpdate {
    pub branch: ThresholdBranch,
    /// ζ, which is |r| clamped to [ν, D].
    pub zeta: f64,
    pub gradient: f64,
    /// The learning rate η.
    pub rate: f64,
    /// The next ε.
    pub epsilon: f64,
}

/// Takes one projected gradient step in ε. `round` counts from 0.
pub fn descend(
    parameters: &Parameters,
    epsilon: f64,
    round: u32,
    taken: &EpsilonTrial,
) -> ThresholdUpdate {
    let (nu, d) = (parameters[Parameter::EpsilonMin], parameters[Parameter::EpsilonMax]);
    let size = taken.step.residual.abs();
    let zeta = size.clamp(nu, d);
    let (branch, gradient) = if size <= nu || taken.step.divisor.is_none() {
        (ThresholdBranch::Flat, 0.0)
    } else if epsilon < zeta {
        (ThresholdBranch::Below, taken.derivative)
    } else {
        (ThresholdBranch::Above, taken.derivative.max(0.0))
    };
    let t = f64::from(round + 1);
    let rate = zeta * d.sqrt() / (parameters[Parameter::GradientBound] * (nu * t).sqrt());
    ThresholdUpdate {
        branch,
        zeta,
        gradient,
        rate,
        epsilon: (epsilon - rate * gradient).clamp(nu, d),
    }
}
