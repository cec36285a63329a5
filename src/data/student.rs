//! Turns `market`'s normal draws into Student's t, by supplying a random scale to multiply them by.
//! `shaders/student.wgsl` is the GPU's version.

use fearless_simd::prelude::*;

use super::normal::fill_normals;

/// Keeps the scale finite if every draw is 0.
pub const LEAST_CHI_SQUARED: f32 = 1e-12;

/// The scale √((ν − 2)/χ²) for ν degrees of `freedom`, which keeps the variance; or 1 for `None`.
#[inline(always)]
pub fn student_scale<S: Simd>(
    seed: S::u32s,
    round: S::u32s,
    first_block: u32,
    freedom: Option<u32>,
) -> S::f32s {
    let simd = seed.token();
    let Some(freedom) = freedom else { return S::f32s::splat(simd, 1.0) };
    let mut chi_squared = S::f32s::splat(simd, LEAST_CHI_SQUARED);
    for block in 0..freedom.div_ceil(4) {
        let mut draws = [[chi_squared; 4]];
        fill_normals(simd, seed, round, first_block + block, &mut draws);
        for &draw in draws[0].iter().take((freedom - 4 * block) as usize) {
            chi_squared += draw * draw;
        }
    }
    (S::f32s::splat(simd, freedom as f32 - 2.0) / chi_squared).sqrt()
}
