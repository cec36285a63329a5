// Keeps the weights' carries true through a projection, for round.wgsl. Twin of
// src/engine/cpu/gradient/carry.rs.

// from host import SET, SET_L1_BALL
// from chunk import conceal
// from gradient/projection import ProjectionShift
// from math import EPSILON, LARGEST
// from race import setting, w
// from <rule> import carry_of_weights, set_carry_of_weights

// Adds to the weights' carries what a projection's rounding lost.
fn settle(quad: u32, pull: ProjectionShift, before: vec4f) {
    let after = conceal(w[quad]);
    let normal = select(vec4f(1.0), sign(before), SET == SET_L1_BALL);
    let lost = conceal(pull.scale * before + pull.shift * normal) - conceal(after - before);
    // Any more than rounding is the work of a bound, at which the weight is exact.
    let rounding = (abs(before) + abs(after)) * (2.0 * EPSILON);
    let owed = select(vec4f(), carry_of_weights(quad) + lost, abs(lost) <= rounding);
    let least = select(vec4f(-LARGEST), vec4f(), after <= vec4f(setting.lower));
    let greatest = select(vec4f(LARGEST), vec4f(), after >= vec4f(setting.upper));
    set_carry_of_weights(quad, clamp(owed, least, greatest));
}
