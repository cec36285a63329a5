//! This module sizes the Passive-Aggressive step (Crammer et al., JMLR 2006, section 5). The
//! reference's `round` takes that step before the prox.

use crate::engine::numerics::NEGLIGIBLE_NORM;
use crate::learner::Variant;

/// The step `v = w + size·x`.
#[derive(Clone, Copy, Debug)]
pub struct PaStep {
    /// r = y − p
    pub residual: f64,
    /// q, by which the loss is divided; `None` for a row of zeros.
    pub divisor: Option<f64>,
    /// s = sign(r)·τ
    pub size: f64,
}

impl PaStep {
    pub fn new(variant: Variant, c: f64, residual: f64, epsilon: f64, squared_norm: f64) -> Self {
        if squared_norm <= f64::from(NEGLIGIBLE_NORM) {
            return Self { residual, divisor: None, size: 0.0 };
        }
        let loss = (residual.abs() - epsilon).max(0.0);
        let (divisor, longest) = match variant {
            Variant::Pa => (squared_norm, f64::INFINITY),
            Variant::Pa1 => (squared_norm, c),
            Variant::Pa2 => (squared_norm + 1.0 / (2.0 * c), f64::INFINITY),
        };
        let size = residual.signum() * (loss / divisor).min(longest);
        Self { residual, divisor: Some(divisor), size }
    }
}
