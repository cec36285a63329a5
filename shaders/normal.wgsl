// Gives the data generators standard normal draws, addressed by seed, round and block. A block here
// is four draws. Twin of src/data/normal.rs.

// from math import ln, sin_cos
// from threefry import threefry
// from uniform import FRACTION_STEP, fraction

const QUARTER_TURN = 1.5707963267948966;

fn four_normals(seed: u32, round: u32, block: u32) -> vec4f {
    let words = threefry(vec4u(seed, 0u, 0u, 0u), vec4u(round, block, 0u, 0u));
    return vec4f(box_muller(words.x, words.y), box_muller(words.z, words.w));
}

fn box_muller(radius_word: u32, angle_word: u32) -> vec2f {
    let radius = sqrt(-2.0 * ln(fraction(radius_word) + FRACTION_STEP));
    // The angle spans a quarter turn, and the two lowest bits choose which.
    let point = sin_cos((fraction(angle_word) - 0.5) * QUARTER_TURN);
    let signed_radius = bitcast<f32>(bitcast<u32>(radius) ^ (angle_word << 31u));
    return signed_radius * select(point.yx, point, (angle_word & 2u) != 0u);
}
