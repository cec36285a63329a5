//! Implements Threefry-4x32 with 13 rounds (Salmon et al., SC 2011) for `normal` and `uniform`. Its
//! output is a pure function of key and counter, so any row of any stream can be made alone, on any
//! device. `shaders/threefry.wgsl` is the GPU's version.

use fearless_simd::prelude::*;

/// Four random words in each lane.
#[inline(always)]
pub fn threefry<S: Simd>(key: [S::u32s; 4], counter: [S::u32s; 4]) -> [S::u32s; 4] {
    let [k0, k1, k2, k3] = key;
    let k4 = k0 ^ k1 ^ k2 ^ k3 ^ 0x1bd1_1bda;
    let mut x = add::<S>(counter, key);
    x = four_rounds::<S>(x, [[10, 26], [11, 21], [13, 27], [23, 5]]);
    x = add::<S>(x, [k1, k2, k3, k4 + 1]);
    x = four_rounds::<S>(x, [[6, 20], [17, 11], [25, 10], [18, 20]]);
    x = add::<S>(x, [k2, k3, k4, k0 + 2]);
    x = four_rounds::<S>(x, [[10, 26], [11, 21], [13, 27], [23, 5]]);
    x = add::<S>(x, [k3, k4, k0, k1 + 3]);
    let [x0, x3, x2, x1] = round::<S>(x, [6, 20]);
    [x0, x1, x2, x3]
}

#[inline(always)]
fn add<S: Simd>(a: [S::u32s; 4], b: [S::u32s; 4]) -> [S::u32s; 4] {
    [a[0] + b[0], a[1] + b[1], a[2] + b[2], a[3] + b[3]]
}

#[inline(always)]
fn four_rounds<S: Simd>(x: [S::u32s; 4], [a, b, c, d]: [[u32; 2]; 4]) -> [S::u32s; 4] {
    round::<S>(round::<S>(round::<S>(round::<S>(x, a), b), c), d)
}

/// Mixes the two pairs of words, then swaps words 1 and 3.
#[inline(always)]
fn round<S: Simd>(x: [S::u32s; 4], rotations: [u32; 2]) -> [S::u32s; 4] {
    let (x0, x2) = (x[0] + x[1], x[2] + x[3]);
    [x0, rotate::<S>(x[3], rotations[1]) ^ x2, x2, rotate::<S>(x[1], rotations[0]) ^ x0]
}

#[inline(always)]
fn rotate<S: Simd>(word: S::u32s, bits: u32) -> S::u32s {
    (word << bits) | (word >> (32 - bits))
}

/// Key, counter and output, from Random123's `kat_vectors`.
#[cfg(test)]
pub const KNOWN_ANSWERS: [[[u32; 4]; 3]; 3] = [
    [[0; 4], [0; 4], [0x531c_7e4f, 0x3949_1ee5, 0x2c85_5a92, 0x3d6a_bf9a]],
    [[u32::MAX; 4], [u32::MAX; 4], [0xc418_9358, 0x1c9c_c83a, 0xd588_1c67, 0x6a0a_89e0]],
    [
        [0xa409_3822, 0x299f_31d0, 0x082e_fa98, 0xec4e_6c89],
        [0x243f_6a88, 0x85a3_08d3, 0x1319_8a2e, 0x0370_7344],
        [0x4aa7_1d8f, 0x7347_38c2, 0x431f_c6a8, 0xae6d_ebf1],
    ],
];

#[cfg(test)]
mod tests {
    use fearless_simd::{Level, dispatch};

    use super::*;

    fn first_lane<S: Simd>(simd: S, key: [u32; 4], counter: [u32; 4]) -> [u32; 4] {
        let splat = |word| S::u32s::splat(simd, word);
        threefry::<S>(key.map(splat), counter.map(splat)).map(|lanes| lanes[0])
    }

    #[test]
    fn matches_random123() {
        for [key, counter, output] in KNOWN_ANSWERS {
            assert_eq!(dispatch!(Level::new(), simd => first_lane(simd, key, counter)), output);
        }
    }
}
