//! Sums over a learner's features.

use fearless_simd::prelude::*;

use super::rows::Cell;

/// Long sums are taken in blocks of this many terms, or their rounding would add up.
pub const BLOCK: usize = 128;

#[inline(always)]
pub fn dot<S: Simd, X: Cell<S>>(simd: S, vectors: &[S::f32s], cells: &[X]) -> S::f32s {
    let zero = S::f32s::splat(simd, 0.0);
    let mut whole = zero;
    for (vectors, cells) in vectors.chunks(BLOCK).zip(cells.chunks(BLOCK)) {
        // Separate sums keep the multiply-adds from waiting on each other.
        let mut sums = [zero; 4];
        let ((vectors, last_vectors), (cells, last_cells)) =
            (vectors.as_chunks::<4>(), cells.as_chunks::<4>());
        for (vectors, cells) in vectors.iter().zip(cells) {
            for at in 0..4 {
                sums[at] = vectors[at].mul_add(cells[at], sums[at]);
            }
        }
        for (vector, &cell) in last_vectors.iter().zip(last_cells) {
            sums[0] = vector.mul_add(cell, sums[0]);
        }
        whole += (sums[0] + sums[1]) + (sums[2] + sums[3]);
    }
    whole
}

/// Replaces each weight by `update(weight, x)` and returns what [`dot`] would with `next`, bit for
/// bit. One pass does for both, as loads are what limits each.
#[inline(always)]
pub fn update_and_dot<S: Simd, X: Cell<S>>(
    simd: S,
    weights: &mut [S::f32s],
    [current, next]: [&[X]; 2],
    update: impl Fn(S::f32s, S::f32s) -> S::f32s,
) -> S::f32s {
    let zero = S::f32s::splat(simd, 0.0);
    let mut whole = zero;
    for ((weights, current), next) in weights.chunks_mut(BLOCK).zip(current.chunks(BLOCK)).zip(next.chunks(BLOCK)) {
        let mut sums = [zero; 4];
        let (weights, last_weights) = weights.as_chunks_mut::<4>();
        let ((current, last_current), (next, last_next)) = (current.as_chunks::<4>(), next.as_chunks::<4>());
        for ((weights, current), next) in weights.iter_mut().zip(current).zip(next) {
            for at in 0..4 {
                weights[at] = update(weights[at], current[at].simd_into(simd));
                sums[at] = weights[at].mul_add(next[at], sums[at]);
            }
        }
        for ((weight, &current), &next) in last_weights.iter_mut().zip(last_current).zip(last_next) {
            *weight = update(*weight, current.simd_into(simd));
            sums[0] = weight.mul_add(next, sums[0]);
        }
        whole += (sums[0] + sums[1]) + (sums[2] + sums[3]);
    }
    whole
}

#[inline(always)]
pub fn total<S: Simd>(simd: S, vectors: &[S::f32s]) -> S::f32s {
    let mut whole = S::f32s::splat(simd, 0.0);
    for block in vectors.chunks(BLOCK) {
        whole += dot(simd, block, &[1.0; BLOCK][..block.len()]);
    }
    whole
}
