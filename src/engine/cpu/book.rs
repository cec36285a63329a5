//! This module turns a pack's weights into what a book of limited holdings buys, for `trades`. Its
//! twin is `shaders/book.wgsl`.

use fearless_simd::prelude::*;

use super::dot::BLOCK;
use crate::engine::numerics::UNBOUNDED;
use crate::vector_math::greatest_float;

/// Keeps the `most` largest weights, and projects them onto the simplex under `cap`. A tie goes to
/// the earlier asset.
#[inline(never)]
pub fn purchase<S: Simd>(weights: &mut [S::f32s], most: u32, cap: S::f32s) {
    let (simd, most) = (cap.token(), weights.len().min(most as usize) as f32);
    simd.vectorize(
        #[inline(always)]
        || {
            let zero = S::f32s::splat(simd, 0.0);
            let last = greatest_float(
                simd,
                #[inline(always)]
                |level| {
                    sum::<S>(
                        weights,
                        #[inline(always)]
                        |w| w.simd_ge(level).select(zero + 1.0, zero),
                    )
                    .simd_ge(most)
                },
            );
            let mut places = -sum::<S>(
                weights,
                #[inline(always)]
                |w| w.simd_gt(last).select(zero + 1.0, zero),
            ) + most;
            // A common shift changes no projection, and this one keeps large weights from rounding the 1 away.
            for w in &mut *weights {
                let wins_tie = w.simd_eq(last) & places.simd_gt(0.0);
                places -= wins_tie.select(zero + 1.0, zero);
                *w = (w.simd_gt(last) | wins_tie).select(*w - last, zero - UNBOUNDED);
            }
            // From −cap down every weight is at its cap, though their sum may round to under 1.
            let level = greatest_float(
                simd,
                #[inline(always)]
                |level| {
                    sum::<S>(
                        weights,
                        #[inline(always)]
                        |w| (w - level).max(0.0).min(cap),
                    )
                    .simd_ge(1.0)
                        | level.simd_le(-cap)
                },
            );
            for w in weights {
                *w = (*w - level).max(0.0).min(cap);
            }
        },
    );
}

#[inline(always)]
fn sum<S: Simd>(weights: &[S::f32s], term: impl Fn(S::f32s) -> S::f32s) -> S::f32s {
    let zero = S::f32s::splat(weights[0].token(), 0.0);
    let mut whole = zero;
    for block in weights.chunks(BLOCK) {
        let mut in_block = zero;
        for &w in block {
            in_block += term(w);
        }
        whole += in_block;
    }
    whole
}
