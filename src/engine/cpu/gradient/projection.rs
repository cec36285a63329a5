//! This module brings a `GradientPack`'s weights back into their set after a step. Its twin is
//! `shaders/gradient/projection.wgsl`.

use fearless_simd::prelude::*;

use crate::engine::cpu::dot::{RowValue, dot, total};
use crate::engine::cpu::prox::ProxProblem;
use crate::engine::cpu::rows::Row;
use crate::engine::cpu::set::Regulariser;
use crate::engine::numerics::{FAR, NEARLY_ONE};
use crate::learner::{Set, SideLoss};
use crate::vector_math::greatest_float;

/// What a projection meant to add to each weight that no bound holds: `shift + scale·w`, where on
/// the ℓ1 ball the shift takes the weight's sign.
#[derive(Clone, Copy)]
pub struct ProjectionShift<S: Simd> {
    pub shift: S::f32s,
    pub scale: S::f32s,
}

/// Projects the lanes that have moved. The returned mask is false where float32 could not.
#[inline(always)]
pub fn project<S: Simd, X: RowValue<S>>(
    set: Regulariser<S>,
    weights: &mut [S::f32s],
    row: &Row<S, X>,
    has_moved: S::mask32s,
) -> (ProjectionShift<S>, S::mask32s) {
    let (simd, setting) = (row.summary.target.token(), set.setting);
    let zero = S::f32s::splat(simd, 0.0);
    let (mut pull, mut is_solved) =
        (ProjectionShift { shift: zero, scale: zero }, S::mask32s::splat(simd, true));
    match set.structure.set {
        Set::Free => {}
        Set::Budget => pull.shift = recentre::<S>(weights, has_moved),
        Set::Box => {
            for w in weights {
                *w = w.max(setting.lower).min(setting.upper);
            }
        }
        Set::L2Ball => {
            let norm = dot(simd, weights, weights).sqrt();
            let kept = has_moved.select(setting.radius / norm.max(setting.radius), zero + 1.0);
            for w in weights {
                *w *= kept;
            }
            (pull.scale, is_solved) = (kept - 1.0, norm.is_finite());
        }
        Set::Simplex | Set::L1Ball => {
            let problem = ProxProblem {
                side: SideLoss::None,
                lambda: setting.lambda,
                prediction: zero,
                step: zero,
                is_wanted: has_moved,
                passes: set.solver.max_passes(),
            };
            is_solved = bring_near(set, weights, has_moved);
            // A long step leaves its rounding in the sum, which weights at a cap cannot make up.
            for _ in 0..=u32::from(set.structure.is_capped) {
                // This changes no answer, and the solver keeps the sum that it is given.
                if set.structure.set == Set::Simplex {
                    pull.shift += recentre::<S>(weights, has_moved);
                }
                let prox = set.prox(weights, row, &problem);
                set.adopt(weights, row, &prox, 0);
                pull.shift += prox.coarse + prox.shift;
                is_solved &= prox.is_solved;
            }
        }
    }
    (pull, is_solved)
}

/// Shifts all weights alike, to a sum of 1, and returns the shift.
#[inline(always)]
fn recentre<S: Simd>(weights: &mut [S::f32s], has_moved: S::mask32s) -> S::f32s {
    let simd = weights[0].token();
    let shift = (-total::<S>(simd, weights) + 1.0) / weights.len() as f32;
    let shift = has_moved.select(shift, S::f32s::splat(simd, 0.0));
    for w in weights {
        *w += shift;
    }
    shift
}

/// Replaces a point far from the set by a near one with the same projection, as sums over the far
/// one would round the set's own size away. Returns false where the point is not finite.
///
/// If k weights at their cap u fill the set, the projection's level lies within u below the k-th
/// greatest weight. So only the weights within u of that one matter.
#[inline(always)]
fn bring_near<S: Simd>(
    set: Regulariser<S>,
    weights: &mut [S::f32s],
    has_moved: S::mask32s,
) -> S::mask32s {
    let (simd, is_ball) = (weights[0].token(), set.structure.set == Set::L1Ball);
    let zero = S::f32s::splat(simd, 0.0);
    let size = if is_ball { set.setting.radius } else { zero + 1.0 };
    let (mut greatest, mut is_finite) = (zero, S::mask32s::splat(simd, true));
    for w in &*weights {
        (greatest, is_finite) = (greatest.max(w.abs()), is_finite & w.is_finite());
    }
    let is_far = has_moved & greatest.simd_gt(size * FAR);
    if !is_far.any_true() {
        return is_finite;
    }

    let cap = set.setting.upper.min(size);
    let level = greatest_float(
        simd,
        #[inline(always)]
        |level| {
            let mut count = zero;
            for &w in &*weights {
                count +=
                    (if is_ball { w.abs() } else { w }).simd_ge(level).select(zero + 1.0, zero);
            }
            (count * cap).simd_ge(size * NEARLY_ONE)
        },
    );
    for w in weights {
        let near = ((if is_ball { w.abs() } else { *w }) - level + cap).max(0.0).min(cap * 2.0);
        *w = is_far.select(if is_ball { near.copysign(*w) } else { near }, *w);
    }
    is_finite
}
