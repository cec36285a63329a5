//! This module makes the simplex solver's passes over the weights. A face of the simplex is a
//! choice of which weights are not clipped to zero. This file's twin is `shaders/set/face.wgsl`.

use fearless_simd::prelude::*;

use crate::engine::cpu::dot::{BLOCK, RowValue, SUMS};
use crate::engine::cpu::rows::Row;

/// A rule that keeps the coordinates where `w + slope·d + shift ≥ 0`, and clips the rest to zero.
#[derive(Clone, Copy)]
pub struct ClipRule<S: Simd> {
    pub slope: S::f32s,
    pub shift: S::f32s,
}

impl<S: Simd> ClipRule<S> {
    /// What a weight loses if it is kept. With one rounding, it is monotonic in slope and shift.
    #[inline(always)]
    pub fn fall(self, d: S::f32s) -> S::f32s {
        (-self.slope).mul_sub(d, self.shift)
    }

    #[inline(always)]
    fn keeps(self, w: S::f32s, d: S::f32s) -> S::mask32s {
        w.simd_ge(self.fall(d))
    }

    /// The new weight.
    #[inline(always)]
    pub fn apply(self, w: S::f32s, d: S::f32s) -> S::f32s {
        only::<S>(self.keeps(w, d), w - self.fall(d))
    }
}

/// The weights, beside `d = x − centre`.
pub struct CentredWeights<'a, S: Simd, X> {
    weights: &'a [S::f32s],
    cells: &'a [X],
    /// The centre to subtract, or `None` in the usual case that the cells are centred already.
    centre: Option<S::f32s>,
}

/// Sums over the coordinates that a cut keeps, and over those that it clips.
#[derive(Clone, Copy)]
pub struct FaceSums<S: Simd> {
    pub kept: S::i32s,
    pub kept_d: S::f32s,
    pub kept_dd: S::f32s,
    pub clipped_w: S::f32s,
    pub clipped_wd: S::f32s,
}

impl<'a, S: Simd, X: RowValue<S>> CentredWeights<'a, S, X> {
    #[inline(always)]
    pub fn about_mean(weights: &'a [S::f32s], row: &Row<'a, S, X>) -> Self {
        Self { weights, cells: row.centred, centre: None }
    }

    #[inline(always)]
    pub fn about(centre: S::f32s, weights: &'a [S::f32s], row: &Row<'a, S, X>) -> Self {
        Self { weights, cells: row.features, centre: Some(centre) }
    }

    #[inline(always)]
    pub fn measure(&self, cut: ClipRule<S>) -> FaceSums<S> {
        let mut face = FaceSums::empty(cut.slope.token());
        for (weights, cells) in self.weights.chunks(BLOCK).zip(self.cells.chunks(BLOCK)) {
            face = face.plus(self.measure_block(weights, cells, cut));
        }
        face
    }

    /// The number of coordinates that `cut` keeps.
    #[inline(always)]
    pub fn count(&self, cut: ClipRule<S>) -> S::i32s {
        let simd = cut.slope.token();
        let mut kept = S::i32s::splat(simd, 0);
        for (&w, &cell) in self.weights.iter().zip(self.cells) {
            kept -= cut.keeps(w, self.offset(simd, cell)).to_vector();
        }
        kept
    }

    /// Writes the weights that `cut` gives to `updated`. Returns what [`Self::count`] would, and
    /// what [`dot`](crate::engine::cpu::dot::dot) would of `updated` and `next`, bit for bit.
    #[inline(always)]
    pub fn update(
        &self,
        cut: ClipRule<S>,
        updated: &mut [S::f32s],
        next: &[X],
    ) -> (S::i32s, S::f32s) {
        let simd = cut.slope.token();
        let zero = S::f32s::splat(simd, 0.0);
        let (mut kept, mut prediction) = ([S::i32s::splat(simd, 0); SUMS], zero);
        for (block, updated) in updated.chunks_mut(BLOCK).enumerate() {
            let places = block * BLOCK..block * BLOCK + updated.len();
            let (updated, last_updated) = updated.as_chunks_mut::<SUMS>();
            let (weights, last_weights) = self.weights[places.clone()].as_chunks::<SUMS>();
            let (cells, last_cells) = self.cells[places.clone()].as_chunks::<SUMS>();
            let (next, last_next) = next[places].as_chunks::<SUMS>();
            let mut sums = [zero; SUMS];
            for (((updated, weights), cells), next) in
                updated.iter_mut().zip(weights).zip(cells).zip(next)
            {
                for at in 0..SUMS {
                    let (w, d) = (weights[at], self.offset(simd, cells[at]));
                    let new = cut.apply(w, d);
                    kept[at] = cut.keeps(w, d).select(kept[at] + 1, kept[at]);
                    sums[at] = new.mul_add(next[at], sums[at]);
                    updated[at] = new;
                }
            }
            for (((updated, &w), &cell), &next) in
                last_updated.iter_mut().zip(last_weights).zip(last_cells).zip(last_next)
            {
                let d = self.offset(simd, cell);
                *updated = cut.apply(w, d);
                kept[0] -= cut.keeps(w, d).to_vector();
                sums[0] = updated.mul_add(next, sums[0]);
            }
            prediction += (sums[0] + sums[1]) + (sums[2] + sums[3]);
        }
        ((kept[0] + kept[1]) + (kept[2] + kept[3]), prediction)
    }

    /// Takes the coordinates in pairs. A multiply-add has to wait for the one before it, so those
    /// sums are kept twice; the others would then not fit AVX2's sixteen registers.
    #[inline(always)]
    fn measure_block(&self, weights: &[S::f32s], cells: &[X], cut: ClipRule<S>) -> FaceSums<S> {
        let simd = cut.slope.token();
        let (mut face, mut odd) = (FaceSums::<S>::empty(simd), FaceSums::<S>::empty(simd));
        let ((weights, last_weight), (cells, last_cell)) = (weights.as_chunks(), cells.as_chunks());
        for (&[w0, w1], &[x0, x1]) in weights.iter().zip(cells) {
            let (d0, d1) = (self.offset(simd, x0), self.offset(simd, x1));
            let (a, b) = (FaceSums::of_one(w0, d0, cut), FaceSums::of_one(w1, d1, cut));
            face.kept += a.kept + b.kept;
            face.kept_d += a.kept_d + b.kept_d;
            face.clipped_w += a.clipped_w + b.clipped_w;
            face.kept_dd = a.kept_d.mul_add(d0, face.kept_dd);
            odd.kept_dd = b.kept_d.mul_add(d1, odd.kept_dd);
            face.clipped_wd = a.clipped_w.mul_add(d0, face.clipped_wd);
            odd.clipped_wd = b.clipped_w.mul_add(d1, odd.clipped_wd);
        }
        if let (&[w], &[x]) = (last_weight, last_cell) {
            odd = odd.plus(FaceSums::of_one(w, self.offset(simd, x), cut));
        }
        face.plus(odd)
    }

    #[inline(always)]
    fn offset(&self, simd: S, cell: X) -> S::f32s {
        let cell: S::f32s = cell.simd_into(simd);
        match self.centre {
            Some(centre) => cell - centre,
            None => cell,
        }
    }
}

impl<S: Simd> FaceSums<S> {
    /// The face that keeps every coordinate, about the row's mean. It takes no pass.
    #[inline(always)]
    pub fn whole<X>(row: &Row<S, X>) -> Self {
        let simd = row.summary.mean.token();
        Self {
            kept: S::i32s::splat(simd, row.features.len() as i32),
            kept_d: row.summary.centred_sum,
            kept_dd: row.summary.centred_squares,
            ..Self::empty(simd)
        }
    }

    #[inline(always)]
    fn empty(simd: S) -> Self {
        let zero = S::f32s::splat(simd, 0.0);
        Self {
            kept: S::i32s::splat(simd, 0),
            kept_d: zero,
            kept_dd: zero,
            clipped_w: zero,
            clipped_wd: zero,
        }
    }

    #[inline(always)]
    fn of_one(w: S::f32s, d: S::f32s, cut: ClipRule<S>) -> Self {
        // Masking the bits is cheaper than `select`, which blends.
        let mask: S::i32s = cut.keeps(w, d).to_vector();
        let kept_d = S::f32s::from_bits(d.to_bits() & mask.cast_unsigned());
        let clipped_w = S::f32s::from_bits(w.to_bits() & !mask.cast_unsigned());
        Self { kept: -mask, kept_d, kept_dd: kept_d * d, clipped_w, clipped_wd: clipped_w * d }
    }

    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        Self {
            kept: self.kept + other.kept,
            kept_d: self.kept_d + other.kept_d,
            kept_dd: self.kept_dd + other.kept_dd,
            clipped_w: self.clipped_w + other.clipped_w,
            clipped_wd: self.clipped_wd + other.clipped_wd,
        }
    }
}

/// `value` where `mask` is true, and zero elsewhere. This is cheaper than `select`, which blends.
#[inline(always)]
fn only<S: Simd>(mask: S::mask32s, value: S::f32s) -> S::f32s {
    let mask: S::i32s = mask.to_vector();
    S::f32s::from_bits(value.to_bits() & mask.cast_unsigned())
}
