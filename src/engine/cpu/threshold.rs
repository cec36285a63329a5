//! This module updates ε as APAS does, for `PaPack`. Its twin is `shaders/threshold.wgsl`.

use fearless_simd::prelude::*;

use super::setting::LaneParameters;
use super::step::PaStep;

/// f′ at the ε that took `step`, where `pull` is `x·(w⁺ − v)`.
#[inline(always)]
pub fn derivative<S: Simd>(
    setting: &LaneParameters<S>,
    step: &PaStep<S>,
    pull: S::f32s,
) -> S::f32s {
    pull / step.divisor / setting.lambda.copysign(step.residual)
}

/// The next ε. `round` counts from 0.
#[inline(always)]
pub fn descend<S: Simd>(
    setting: &LaneParameters<S>,
    epsilon: S::f32s,
    round: u32,
    step: &PaStep<S>,
    pull: S::f32s,
) -> S::f32s {
    let size = step.residual.abs();
    let zeta = size.clamp(setting.epsilon_min, setting.epsilon_max);
    let derivative = derivative(setting, step, pull);
    let gradient = epsilon.simd_lt(zeta).select(derivative, derivative.max(0.0));
    let rate = zeta * setting.threshold_rate * ((round + 1) as f32).sqrt().recip();
    let moved = (epsilon - rate * gradient).clamp(setting.epsilon_min, setting.epsilon_max);
    (step.has_direction & size.simd_gt(setting.epsilon_min)).select(moved, epsilon)
}
