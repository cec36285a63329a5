//! APAS's update of ε (Shi, Ying and Palomar, NeurIPS 2024).

use super::step::Step;
use crate::learner::{Parameter, Parameters};

/// The three cases of the paper's surrogate gradient.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Branch {
    /// |r| ≤ ν, or a row of zeros: the round's loss does not depend on ε.
    Flat,
    /// ε < ζ: the loss has a derivative at ε.
    Below,
    /// ε ≥ ζ: the left derivative at ζ counts, if it is positive.
    Above,
}

#[derive(Clone, Copy, Debug)]
pub struct Update {
    pub branch: Branch,
    pub zeta: f64,
    pub gradient: f64,
    /// η
    pub rate: f64,
    /// The next ε.
    pub epsilon: f64,
}

/// One projected gradient step. `pull` is `x·(w⁺ − v)`, and `round` counts from 0.
pub fn descend(
    parameters: &Parameters,
    epsilon: f64,
    round: u32,
    step: &Step,
    pull: f64,
) -> Update {
    let (nu, d) = (parameters[Parameter::EpsilonMin], parameters[Parameter::EpsilonMax]);
    let zeta = step.residual.abs().clamp(nu, d);
    let (branch, gradient) = match step.divisor {
        Some(q) if step.residual.abs() > nu => {
            let derivative = step.residual.signum() * pull / (parameters[Parameter::Lambda] * q);
            if epsilon < zeta {
                (Branch::Below, derivative)
            } else {
                (Branch::Above, derivative.max(0.0))
            }
        }
        _ => (Branch::Flat, 0.0),
    };
    let t = f64::from(round + 1);
    let rate = zeta * d.sqrt() / (parameters[Parameter::GradientBound] * (nu * t).sqrt());
    Update { branch, zeta, gradient, rate, epsilon: (epsilon - rate * gradient).clamp(nu, d) }
}
