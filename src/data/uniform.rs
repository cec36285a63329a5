//! Makes uniform draws addressed by seed and round, for `normal` and for the engines' learners that
//! draw ε at random. `shaders/uniform.wgsl` is the GPU's version.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use super::threefry::threefry;

/// The spacing of 24-bit fractions, which float32 holds exactly on every device.
pub const FRACTION_STEP: f32 = 1.0 / 16_777_216.0;

/// Uniform on [0, 1), from a word's highest bits.
#[inline(always)]
pub fn fraction<S: Simd>(word: S::u32s) -> S::f32s {
    (word >> 8).cast_signed().to_float::<S::f32s>() * FRACTION_STEP
}

/// A learner's own draw in a round. The key's second word keeps it apart from the data's draws.
#[inline(always)]
pub fn learner_draws<S: Simd>(seed: S::u32s, round: u32) -> S::f32s {
    let zero = S::u32s::splat(seed.token(), 0);
    fraction::<S>(threefry::<S>([seed, zero + 1, zero, zero], [zero + round, zero, zero, zero])[0])
}

/// One lane of [`learner_draws`].
pub fn learner_draw(seed: u32, round: u32) -> f64 {
    fn first_lane<S: Simd>(simd: S, seed: u32, round: u32) -> f32 {
        learner_draws::<S>(S::u32s::splat(simd, seed), round)[0]
    }
    dispatch!(Level::baseline(), simd => first_lane(simd, seed, round)).into()
}
