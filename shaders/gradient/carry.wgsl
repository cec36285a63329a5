// Keeps what rounding would lose of a long run's steps, in a carry beside each number. round.wgsl
// and rule.wgsl use it if IS_COMPENSATED. Twin of src/engine/cpu/gradient/carry.rs, which says why.

// from host import HAS_L1, QUADS, SET, SET_L1_BALL
// from chunk import conceal
// from gradient/projection import ProjectionShift
// from gradient/round import memory
// from math import EPSILON, LARGEST
// from race import setting, w

var<private> w_carry: array<vec4f, QUADS>;
var<private> memory_carry: array<vec4f, QUADS>;
var<private> lag_carry: array<vec4f, QUADS>;

// The number `value + carry`.
struct Carried {
    value: vec4f,
    carry: vec4f,
}

// Adds by Knuth's exact sum of two floats. Without `conceal`, compilers simplify the carry to zero.
fn accrue(number: Carried, change: vec4f) -> Carried {
    let rounded = conceal(change);
    let sum = conceal(number.value + rounded);
    let taken = conceal(sum - number.value);
    let lost = conceal(number.value - conceal(sum - taken)) + conceal(rounded - taken);
    let owed = conceal(number.carry + conceal(lost));
    let value = conceal(sum + owed);
    return Carried(value, owed - conceal(value - sum));
}

// Adds `change` to a weight, and then moves it towards 0 by `factors` times l1, and no further.
fn accrue_to_weights(quad: u32, change: vec4f, factors: vec4f) {
    let threshold = select(vec4f(), factors * setting.l1, HAS_L1);
    let moved = w[quad] + change;
    let accrued = accrue(Carried(w[quad], w_carry[quad]), change - sign(moved) * threshold);
    let vanishes = abs(moved) <= threshold;
    w[quad] = select(accrued.value, vec4f(), vanishes);
    w_carry[quad] = select(accrued.carry, vec4f(), vanishes);
}

fn accrue_to_memory(quad: u32, change: vec4f) {
    let accrued = accrue(Carried(memory[quad], memory_carry[quad]), change);
    memory[quad] = accrued.value;
    memory_carry[quad] = accrued.carry;
}

// Adds to the weights' carries what a projection's rounding lost.
fn settle(quad: u32, pull: ProjectionShift, before: vec4f) {
    let after = conceal(w[quad]);
    let normal = select(vec4f(1.0), sign(before), SET == SET_L1_BALL);
    let lost = conceal(pull.scale * before + pull.shift * normal) - conceal(after - before);
    // Any more than rounding is the work of a bound, at which the weight is exact.
    let rounding = (abs(before) + abs(after)) * (2.0 * EPSILON);
    let owed = select(vec4f(), w_carry[quad] + lost, abs(lost) <= rounding);
    let least = select(vec4f(-LARGEST), vec4f(), after <= vec4f(setting.lower));
    let greatest = select(vec4f(LARGEST), vec4f(), after >= vec4f(setting.upper));
    w_carry[quad] = clamp(owed, least, greatest);
}
