//! Carries keep what rounding would lose of a `GradientPack`'s steps in a long run. This file's
//! twin is `shaders/gradient/carry.wgsl`.
//!
//! A step of η/t falls below a weight's last digit after a million rounds or so. The weight then
//! stands still, and regret grows faster than it should. So each number has a carry, which gathers
//! the steps until they amount to a digit.

use fearless_simd::prelude::*;
use itertools::izip;

use super::projection::ProjectionShift;
use crate::engine::cpu::setting::LaneParameters;
use crate::learner::Set;

/// A carry for each entry of a learner's vectors.
pub struct Carries<S: Simd> {
    pub weights: Vec<S::f32s>,
    pub memory: Vec<S::f32s>,
    pub lag: Vec<S::f32s>,
}

/// Adds `change` to the number `value + carry`, by Knuth's exact sum of two floats.
#[inline(always)]
pub fn accrue<S: Simd>(value: &mut S::f32s, carry: &mut S::f32s, change: S::f32s) {
    let sum = *value + change;
    let taken = sum - *value;
    let owed = *carry + ((*value - (sum - taken)) + (change - taken));
    *value = sum + owed;
    *carry = owed - (*value - sum);
}

/// Adds `change` to a weight, and then moves it towards 0 by `threshold`, and no further.
#[inline(always)]
pub fn accrue_and_shrink<S: Simd>(
    w: &mut S::f32s,
    carry: &mut S::f32s,
    change: S::f32s,
    threshold: S::f32s,
) {
    let (moved, zero) = (*w + change, S::f32s::splat(change.token(), 0.0));
    accrue::<S>(w, carry, change - threshold.copysign(moved));
    let vanishes = moved.abs().simd_le(threshold);
    (*w, *carry) = (vanishes.select(zero, *w), vanishes.select(zero, *carry));
}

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
