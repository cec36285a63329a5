//! Makes standard normal draws for `market`, `synthetic` and `student`. A draw is addressed by
//! seed, round and block, where a block is four draws. `shaders/normal.wgsl` is the GPU's version.

use std::f32::consts::FRAC_PI_2;

use fearless_simd::prelude::*;

use super::threefry::threefry;
use super::uniform::{FRACTION_STEP, fraction};
use crate::vector_math::{ln, sin_cos};

/// Fills `blocks` with the draws for each lane's seed and round, from block number `first`.
///
/// This is Box–Muller; with 24 bits of radius, the tails end at 5.77. Each stage is one long chain
/// of dependent operations, so each gets a loop, short enough for the CPU to overlap its trips.
#[inline(always)]
pub fn fill_normals<S: Simd>(
    simd: S,
    seed: S::u32s,
    round: S::u32s,
    first: u32,
    blocks: &mut [[S::f32s; 4]],
) {
    let zero = S::u32s::splat(simd, 0);
    for (number, block) in (first..).zip(&mut *blocks) {
        let words = threefry::<S>([seed, zero, zero, zero], [round, zero + number, zero, zero]);
        for (slot, word) in block.iter_mut().zip(words) {
            *slot = S::f32s::from_bits(word);
        }
    }
    let (pairs, _) = blocks.as_flattened_mut().as_chunks_mut();
    for [radius, _] in &mut *pairs {
        *radius = ln::<S>(fraction::<S>(radius.to_bits()) + FRACTION_STEP) * -2.0;
    }
    for pair in pairs {
        *pair = point_on_circle::<S>(pair[0].sqrt(), pair[1].to_bits());
    }
}

/// As [`fill_normals`], for any number of draws.
#[inline(always)]
pub fn fill_draws<S: Simd>(
    simd: S,
    seed: S::u32s,
    round: S::u32s,
    first: u32,
    draws: &mut [S::f32s],
) {
    let (blocks, rest) = draws.as_chunks_mut();
    fill_normals(simd, seed, round, first, blocks);
    if !rest.is_empty() {
        let mut last = [[S::f32s::splat(simd, 0.0); 4]];
        fill_normals(simd, seed, round, first + blocks.len() as u32, &mut last);
        rest.copy_from_slice(&last[0][..rest.len()]);
    }
}

#[inline(always)]
fn point_on_circle<S: Simd>(radius: S::f32s, angle_word: S::u32s) -> [S::f32s; 2] {
    // The angle spans a quarter turn, and the two lowest bits choose which.
    let (sin, cos) = sin_cos::<S>((fraction::<S>(angle_word) - 0.5) * FRAC_PI_2);
    let radius = S::f32s::from_bits(radius.to_bits() ^ (angle_word << 31));
    let is_swapped = (angle_word & 2).simd_eq(2);
    [radius * is_swapped.select(sin, cos), radius * is_swapped.select(cos, sin)]
}

#[cfg(test)]
mod tests {
    use fearless_simd::{Level, dispatch};
    use statrs::distribution::{ContinuousCDF, Normal};

    use super::*;

    const DRAWS: u32 = 100_000;

    fn blocks<S: Simd>(simd: S) -> Vec<[f64; 4]> {
        let splat = |word| S::u32s::splat(simd, word);
        let mut blocks = vec![[S::f32s::splat(simd, 0.0); 4]; DRAWS as usize];
        for (index, blocks) in (0..).zip(blocks.chunks_mut(10)) {
            fill_normals(simd, splat(index % 10), splat(index / 10), 0, blocks);
        }
        blocks.iter().map(|block| block.map(|lanes| f64::from(lanes[0]))).collect()
    }

    #[test]
    fn each_position_passes_kolmogorov_smirnov() {
        let blocks = dispatch!(Level::new(), simd => blocks(simd));
        let count = f64::from(DRAWS);
        for position in 0..4 {
            let mut draws: Vec<f64> = blocks.iter().map(|block| block[position]).collect();
            draws.sort_by(f64::total_cmp);
            let gaps = (0..DRAWS)
                .zip(draws)
                .map(|(rank, draw)| (Normal::standard().cdf(draw) - f64::from(rank) / count).abs());
            let critical_at_one_in_a_thousand = 1.95 / count.sqrt();
            assert!(gaps.fold(0.0, f64::max) < critical_at_one_in_a_thousand);
        }
    }

    #[test]
    fn positions_are_uncorrelated() {
        let blocks = dispatch!(Level::new(), simd => blocks(simd));
        for (a, b) in [(0, 1), (0, 2), (0, 3), (1, 2), (1, 3), (2, 3)] {
            let products: f64 = blocks.iter().map(|block| block[a] * block[b]).sum();
            assert!(products.abs() < 4.0 * f64::from(DRAWS).sqrt());
        }
    }
}
