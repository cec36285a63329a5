//! This module keeps the weights' carries true through a projection, for `GradientPack`.
//! `rule/program/carry.rs` says what a carry is for. Its twin is `shaders/gradient/carry.wgsl`.

use fearless_simd::prelude::*;
use itertools::izip;

use super::projection::ProjectionShift;
use crate::engine::cpu::setting::LaneParameters;
use crate::learner::Set;

/// Adds to the carries what a projection's rounding lost. Otherwise large weights would pay less
/// than their share of the pull, and small ones more.
#[inline(always)]
pub fn settle<S: Simd>(
    set: Set,
    setting: &LaneParameters<S>,
    pull: ProjectionShift<S>,
    [before, after]: [&[S::f32s]; 2],
    carries: &mut [S::f32s],
) {
    let zero = S::f32s::splat(pull.shift.token(), 0.0);
    for (&before, &after, carry) in izip!(before, after, carries) {
        let normal = if set == Set::L1Ball { (zero + 1.0).copysign(before) } else { zero + 1.0 };
        let lost = pull.scale.mul_add(before, pull.shift * normal) - (after - before);
        // Any more than rounding is the work of a bound, at which the weight is exact.
        let rounding = (before.abs() + after.abs()) * (2.0 * f32::EPSILON);
        let owed = lost.abs().simd_le(rounding).select(*carry + lost, zero);
        let is_past = (after.simd_ge(setting.upper) & owed.simd_gt(0.0))
            | (after.simd_le(setting.lower) & owed.simd_lt(0.0));
        *carry = is_past.select(zero, owed);
    }
}
