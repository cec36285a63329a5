//! With no constraint the prox is `w⁺ = v + θx`, which this module finds for `Regulariser` and
//! `PaPack`. Its twin is `shaders/set/free.wgsl`.

use fearless_simd::prelude::*;

use crate::engine::cpu::dot::{RowValue, update_and_dot};
use crate::engine::cpu::prox::{Displacement, Prox, ProxProblem};
use crate::engine::cpu::rows::Row;
use crate::engine::cpu::side;
use crate::engine::numerics::NEGLIGIBLE_NORM;

#[inline(always)]
pub fn prox<S: Simd, X>(row: &Row<S, X>, problem: &ProxProblem<S>) -> Prox<S> {
    let squared_norm = row.summary.squared_norm;
    let base = problem.step.mul_add(squared_norm, problem.prediction + 1.0);
    let multiplier = side::multiplier(problem, base, squared_norm);
    let (slope, zero) = (problem.step + multiplier, S::f32s::splat(base.token(), 0.0));
    Prox {
        slope,
        centre: zero,
        coarse: zero,
        shift: zero,
        pull: multiplier * squared_norm,
        is_solved: slope.is_finite(),
    }
}

#[inline(always)]
pub fn displacement<S: Simd, X>(row: &Row<S, X>, prox: &Prox<S>) -> Displacement<S> {
    let squared_norm = row.summary.squared_norm;
    let squared_distance = prox.pull * (prox.pull / squared_norm.max(NEGLIGIBLE_NORM));
    let penalty = S::f32s::splat(squared_norm.token(), 0.0);
    Displacement { gain: prox.slope * squared_norm, squared_distance, penalty }
}

#[inline(always)]
pub fn adopt<S: Simd, X: RowValue<S>, const PACKS: usize>(
    weights: [&mut [S::f32s]; PACKS],
    row: &Row<S, X>,
    proxes: &[Prox<S>; PACKS],
) -> [S::f32s; PACKS] {
    let simd = row.summary.target.token();
    let cells = [row.features, row.next_features];
    // Neighbouring settings are passive in much the same rounds, and then nothing need be stored.
    if proxes.iter().all(
        #[inline(always)]
        |prox| prox.slope.simd_eq(0.0).all_true(),
    ) {
        return update_and_dot(
            simd,
            weights,
            cells,
            #[inline(always)]
            |_, w, _| w,
        );
    }
    update_and_dot(
        simd,
        weights,
        cells,
        #[inline(always)]
        |pack, w, x| proxes[pack].slope.mul_add(x, w),
    )
}
