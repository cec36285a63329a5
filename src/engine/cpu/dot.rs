//! This module takes dot products and other sums over a learner's features, for the CPU engine's
//! packs and solvers. Terms are added in one fixed order, so that every loop gives the same bits.

use std::ops::Range;

use fearless_simd::prelude::*;

/// One value of a row: an `f32` that all lanes share, or a vector with one for each.
pub trait RowValue<S: Simd>: SimdInto<S::f32s, S> + Copy {}

impl<S: Simd, X: SimdInto<S::f32s, S> + Copy> RowValue<S> for X {}

/// Features under either packing, for code that is too long to compile once for each.
#[derive(Clone, Copy)]
pub enum RowCells<'a, S: Simd> {
    Shared(&'a [f32]),
    ByLane(&'a [S::f32s]),
}

impl<S: Simd> RowCells<'_, S> {
    #[inline(always)]
    pub fn slice(self, cells: Range<usize>) -> Self {
        match self {
            Self::Shared(all) => Self::Shared(&all[cells]),
            Self::ByLane(all) => Self::ByLane(&all[cells]),
        }
    }
}

/// Long sums are taken in blocks of this many terms, or their rounding would add up.
pub const BLOCK: usize = 128;
/// The number of separate sums in a block, which keep multiply-adds from waiting on each other.
pub const SUMS: usize = 4;

#[inline(always)]
pub fn dot<S: Simd, X: RowValue<S>>(simd: S, vectors: &[S::f32s], cells: &[X]) -> S::f32s {
    let zero = S::f32s::splat(simd, 0.0);
    let mut whole = zero;
    for (vectors, cells) in vectors.chunks(BLOCK).zip(cells.chunks(BLOCK)) {
        let mut sums = [zero; SUMS];
        let (vectors, last_vectors) = vectors.as_chunks::<SUMS>();
        let (cells, last_cells) = cells.as_chunks::<SUMS>();
        for (vectors, cells) in vectors.iter().zip(cells) {
            for at in 0..SUMS {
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

/// Replaces each weight of several packs by `update(pack, weight, x)`, and returns what [`dot`]
/// would with `next`, bit for bit. Loads limit the speed of these passes, so the packs share them.
#[inline(always)]
pub fn update_and_dot<S: Simd, X: RowValue<S>, const PACKS: usize>(
    simd: S,
    weights: [&mut [S::f32s]; PACKS],
    [current, next]: [&[X]; 2],
    update: impl Fn(usize, S::f32s, S::f32s) -> S::f32s,
) -> [S::f32s; PACKS] {
    visit_and_dot(
        simd,
        weights,
        [current],
        next,
        #[inline(always)]
        |pack, weight, [x]| {
            *weight = update(pack, *weight, x);
            *weight
        },
    )
}

/// Works like [`update_and_dot`], but `visit` sees several rows, and returns a weight that it need
/// not store.
#[inline(always)]
pub fn visit_and_dot<S: Simd, X: RowValue<S>, const PACKS: usize, const ROWS: usize>(
    simd: S,
    mut weights: [&mut [S::f32s]; PACKS],
    rows: [&[X]; ROWS],
    next: &[X],
    visit: impl Fn(usize, &mut S::f32s, [S::f32s; ROWS]) -> S::f32s,
) -> [S::f32s; PACKS] {
    let zero = S::f32s::splat(simd, 0.0);
    let mut wholes = [zero; PACKS];
    for (block, next) in next.chunks(BLOCK).enumerate() {
        let mut weights = weights
            .each_mut()
            .map(|weights| weights[block * BLOCK..][..next.len()].as_chunks_mut::<SUMS>());
        let rows = rows.map(|row| row[block * BLOCK..][..next.len()].as_chunks::<SUMS>());
        let (next, last_next) = next.as_chunks::<SUMS>();
        let (mut sums, mut xs) = ([[zero; SUMS]; PACKS], [zero; ROWS]);
        for (group, next) in next.iter().enumerate() {
            for at in 0..SUMS {
                let next_x: S::f32s = next[at].simd_into(simd);
                for row in 0..ROWS {
                    xs[row] = rows[row].0[group][at].simd_into(simd);
                }
                for pack in 0..PACKS {
                    let weight = visit(pack, &mut weights[pack].0[group][at], xs);
                    sums[pack][at] = weight.mul_add(next_x, sums[pack][at]);
                }
            }
        }
        for (pack, ((_, last_weights), mut sums)) in weights.iter_mut().zip(sums).enumerate() {
            for (at, (weight, &next_x)) in last_weights.iter_mut().zip(last_next).enumerate() {
                for row in 0..ROWS {
                    xs[row] = rows[row].1[at].simd_into(simd);
                }
                sums[0] = visit(pack, weight, xs).mul_add(next_x, sums[0]);
            }
            wholes[pack] += (sums[0] + sums[1]) + (sums[2] + sums[3]);
        }
    }
    wholes
}

#[inline(always)]
pub fn total<S: Simd>(simd: S, vectors: &[S::f32s]) -> S::f32s {
    let mut whole = S::f32s::splat(simd, 0.0);
    for block in vectors.chunks(BLOCK) {
        whole += dot(simd, block, &[1.0; BLOCK][..block.len()]);
    }
    whole
}
