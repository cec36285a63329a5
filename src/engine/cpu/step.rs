//! This module sizes the Passive-Aggressive step, which `round` takes before the prox. Its twin is
//! `shaders/step.wgsl`.

use fearless_simd::prelude::*;

use super::setting::LaneParameters;
use crate::engine::numerics::NEGLIGIBLE_NORM;
use crate::learner::Variant;

/// The step `v = w + size·x`.
#[derive(Clone, Copy)]
pub struct PaStep<S: Simd> {
    pub residual: S::f32s,
    /// q, by which the loss is divided.
    pub divisor: S::f32s,
    /// Whether the row is not all zeros, and so gives a direction to step in.
    pub has_direction: S::mask32s,
    pub size: S::f32s,
}

impl<S: Simd> PaStep<S> {
    #[inline(always)]
    pub fn new(
        variant: Variant,
        setting: &LaneParameters<S>,
        residual: S::f32s,
        epsilon: S::f32s,
        squared_norm: S::f32s,
    ) -> Self {
        let divisor = match variant {
            Variant::Pa | Variant::Pa1 => squared_norm,
            Variant::Pa2 => squared_norm + setting.damping,
        };
        let mut length = (residual.abs() - epsilon).max(0.0) / divisor;
        if variant == Variant::Pa1 {
            length = length.min(setting.c);
        }
        let has_direction = squared_norm.simd_gt(NEGLIGIBLE_NORM);
        let size =
            has_direction.select(length.copysign(residual), S::f32s::splat(length.token(), 0.0));
        Self { residual, divisor, has_direction, size }
    }
}
