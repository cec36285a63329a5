//! This module loads the parameters of the Passive-Aggressive step, the set and the penalty into
//! lanes. Both kinds of pack hold them, and the solvers read them.

use fearless_simd::prelude::*;

use super::pack::LaneSettings;
use crate::engine::Float32Parameters;

/// The learners' parameters, a lane each.
pub struct LaneParameters<S: Simd> {
    pub lambda: S::f32s,
    pub c: S::f32s,
    /// 1/(2C)
    pub damping: S::f32s,
    pub epsilon_min: S::f32s,
    pub epsilon_max: S::f32s,
    pub threshold_rate: S::f32s,
    pub lower: S::f32s,
    pub upper: S::f32s,
    pub radius: S::f32s,
    pub penalty_weight: S::f32s,
}

impl<S: Simd> LaneParameters<S> {
    #[inline(always)]
    pub fn new(lanes: &LaneSettings<S>, coefficients: &Float32Parameters) -> Self {
        Self {
            lambda: lanes.load(&coefficients.lambda),
            c: lanes.load(&coefficients.c),
            damping: lanes.load(&coefficients.damping),
            epsilon_min: lanes.load(&coefficients.epsilon_min),
            epsilon_max: lanes.load(&coefficients.epsilon_max),
            threshold_rate: lanes.load(&coefficients.threshold_rate),
            lower: lanes.load(&coefficients.lower),
            upper: lanes.load(&coefficients.upper),
            radius: lanes.load(&coefficients.radius),
            penalty_weight: lanes.load(&coefficients.penalty_weight),
        }
    }
}
