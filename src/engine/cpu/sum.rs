//! This module keeps the CPU engine's tallies accurate in float32 over many rounds. Its twin is
//! `shaders/sum.wgsl`.

use fearless_simd::prelude::*;

/// Kahan's compensated sum, whose error does not grow with the number of terms.
#[derive(Clone, Copy)]
pub struct KahanSum<S: Simd> {
    rounded: S::f32s,
    lost: S::f32s,
}

impl<S: Simd> KahanSum<S> {
    #[inline(always)]
    pub fn zero(simd: S) -> Self {
        Self { rounded: S::f32s::splat(simd, 0.0), lost: S::f32s::splat(simd, 0.0) }
    }

    #[inline(always)]
    pub fn add(&mut self, term: S::f32s) {
        let owed = term + self.lost;
        let rounded = self.rounded + owed;
        *self = Self { rounded, lost: owed - (rounded - self.rounded) };
    }

    #[inline(always)]
    pub fn rounded(&self) -> S::f32s {
        self.rounded
    }

    pub fn visit_state(&mut self, visit: &mut impl FnMut(&mut S::f32s)) {
        [&mut self.rounded, &mut self.lost].into_iter().for_each(visit);
    }

    /// Writes the totals of as many lanes as `into` has room for.
    #[inline(always)]
    pub fn read(&self, into: &mut [f64]) {
        let lanes = self.rounded.as_slice().iter().zip(self.lost.as_slice());
        for (total, (&rounded, &lost)) in into.iter_mut().zip(lanes) {
            *total = f64::from(rounded) + f64::from(lost);
        }
    }
}
