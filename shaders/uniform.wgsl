// Gives hedge.wgsl uniform draws addressed by seed and round, and normal.wgsl its fractions. Twin
// of src/data/uniform.rs.

// from threefry import threefry

// The spacing of 24-bit fractions, which float32 holds exactly on every device.
const FRACTION_STEP = 1.0 / 16777216.0;

// A fraction in [0, 1), from a word's highest bits.
fn fraction(word: u32) -> f32 {
    return f32(word >> 8u) * FRACTION_STEP;
}

// A learner's own draw in a round. The key's second word keeps it apart from the data's draws.
fn learner_draw(seed: u32, round: u32) -> f32 {
    return fraction(threefry(vec4u(seed, 1u, 0u, 0u), vec4u(round, 0u, 0u, 0u)).x);
}
