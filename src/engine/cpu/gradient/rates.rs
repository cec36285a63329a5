//! This module loads the gradient rules' parameters into lanes for `GradientPack`, and holds the
//! soft threshold that the rules' l1 terms share.

use fearless_simd::prelude::*;

use crate::engine::Float32Parameters;
use crate::engine::cpu::pack::LaneSettings;

/// The rules' parameters, a lane each.
#[derive(Clone, Copy)]
pub struct RuleParameters<S: Simd> {
    pub rate: S::f32s,
    pub l1: S::f32s,
    pub l2: S::f32s,
    pub delta: S::f32s,
    pub momentum: S::f32s,
}

impl<S: Simd> RuleParameters<S> {
    #[inline(always)]
    pub fn new(lanes: &LaneSettings<S>, coefficients: &Float32Parameters) -> Self {
        Self {
            rate: lanes.load(&coefficients.rate),
            l1: lanes.load(&coefficients.l1),
            l2: lanes.load(&coefficients.l2),
            delta: lanes.load(&coefficients.delta),
            momentum: lanes.load(&coefficients.momentum),
        }
    }

    #[inline(always)]
    pub fn has_l2(&self) -> bool {
        self.l2.simd_ne(0.0).any_true()
    }
}

/// Moves a value towards 0 by `threshold`, and no further.
#[inline(always)]
pub fn soft<S: Simd>(value: S::f32s, threshold: S::f32s) -> S::f32s {
    value - value.max(-threshold).min(threshold)
}
