//! Bringing the weights back into their set.

use fearless_simd::prelude::*;

use crate::engine::cpu::dot::{dot, total};
use crate::engine::cpu::prox::Problem;
use crate::engine::cpu::rows::{Cell, Row};
use crate::engine::cpu::set::Regulariser;
use crate::learner::{Set, Side};

/// Projects the lanes that have moved. False where float32 could not.
#[inline(always)]
pub fn project<S: Simd, X: Cell<S>>(
    set: Regulariser<S>,
    weights: &mut [S::f32s],
    row: &Row<S, X>,
    has_moved: S::mask32s,
) -> S::mask32s {
    let (simd, setting) = (row.summary.target.token(), set.setting);
    let zero = S::f32s::splat(simd, 0.0);
    match set.structure.set {
        Set::Free => {}
        Set::Budget => recentre::<S>(weights, has_moved),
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
            return norm.is_finite();
        }
        Set::Simplex | Set::L1Ball => {
            let problem = Problem {
                side: Side::None,
                lambda: setting.lambda,
                prediction: zero,
                step: zero,
                is_wanted: has_moved,
                passes: set.solver.max_passes(),
            };
            let mut is_solved = S::mask32s::splat(simd, true);
            // A long step leaves its rounding in the sum, which weights at a cap cannot make up.
            for _ in 0..=u32::from(set.structure.is_capped) {
                // This changes no answer, and the solver keeps the sum that it is given.
                if set.structure.set == Set::Simplex {
                    recentre::<S>(weights, has_moved);
                }
                let prox = set.prox(weights, row, &problem);
                set.adopt(weights, row, &prox, 0);
                is_solved &= prox.is_solved;
            }
            return is_solved;
        }
    }
    S::mask32s::splat(simd, true)
}

/// Shifts all weights alike, to a sum of 1.
#[inline(always)]
fn recentre<S: Simd>(weights: &mut [S::f32s], has_moved: S::mask32s) {
    let simd = weights[0].token();
    let shift = (-total::<S>(simd, weights) + 1.0) / weights.len() as f32;
    let shift = has_moved.select(shift, S::f32s::splat(simd, 0.0));
    for w in weights {
        *w += shift;
    }
}
