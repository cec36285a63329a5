// Gives the generated `<rule>` module the operations that WGSL lacks, or leaves undefined for some
// operands. As in NumPy, a NaN in an operand makes a NaN. Twin of src/engine/cpu/rule/functions.rs.

// from host import GREATEST_EXP
// from chunk import chunk, conceal
// from math import exp_remainder, ln, ln_1p, max_of, sum_of
// from team import team_max, team_sum

// The inputs that a family gives its rule, by their names in the rule's text.
struct RuleInputs {
    t: f32,
    p: f32,
    slope: f32,
    r: f32,
    g: f32,
}

const INFINITY_BITS = 0x7f800000u;
const LEAST_NORMAL = 1.17549435e-38;

// WGSL refuses a constant that is not finite, so these are made at run time.
fn infinities() -> vec4f {
    return bitcast<vec4f>(vec4u(INFINITY_BITS | chunk.zero));
}

fn nans() -> vec4f {
    return bitcast<vec4f>(vec4u(0x7fc00000u | chunk.zero));
}

// As integers, sizes compare as they should, and a NaN is above them all.
fn size_bits(a: vec4f) -> vec4u {
    return bitcast<vec4u>(a) & vec4u(0x7fffffffu);
}

fn are_numbers(a: vec4f, b: vec4f) -> vec4<bool> {
    return max(size_bits(a), size_bits(b)) <= vec4u(INFINITY_BITS);
}

// Whether the `sizes`, from `size_bits`, are below the limit in all lanes of the team.
fn are_within(sizes: vec4u, limit: f32) -> bool {
    return team_max(vec4f(f32(any(sizes >= vec4u(bitcast<u32>(limit)))))).x == 0.0;
}

fn lesser_of(a: vec4f, b: vec4f) -> vec4f {
    return select(nans(), min(a, b), are_numbers(a, b));
}

fn greater_of(a: vec4f, b: vec4f) -> vec4f {
    return select(nans(), max(a, b), are_numbers(a, b));
}

fn sum_of_two(a: vec4f, b: vec4f) -> vec4f {
    return a + b;
}

fn team_total(a: vec4f) -> f32 {
    return team_sum(vec4f(sum_of(a))).x;
}

fn team_greatest(a: vec4f) -> f32 {
    let found = team_max(vec2f(max_of(a), f32(!all(are_numbers(a, a)))).xyxy);
    return select(found.x, nans().x, found.y > 0.0);
}

fn sign_of(a: vec4f) -> vec4f {
    return select(a, sign(a), are_numbers(a, a));
}

fn soft_of_numbers(a: vec4f, threshold: vec4f) -> vec4f {
    // A fused subtraction would leave a rounding error where there must be an exact 0.
    let rounded = conceal(a);
    return sign(rounded) * max(abs(rounded) - threshold, vec4f());
}

fn soft(a: vec4f, threshold: vec4f) -> vec4f {
    return select(nans(), soft_of_numbers(a, threshold), are_numbers(a, threshold));
}

fn exponential(a: vec4f) -> vec4f {
    let power = select(exp(max(a, vec4f(-2.0 * GREATEST_EXP))), infinities(), a > vec4f(GREATEST_EXP));
    return select(a, power, are_numbers(a, a));
}

fn exponential_less_one(a: vec4f) -> vec4f {
    let rest = vec4f(exp_remainder(a.x), exp_remainder(a.y), exp_remainder(a.z), exp_remainder(a.w));
    return select(exponential(a) - 1.0, conceal(a + rest), abs(a) <= vec4f(0.35));
}

fn logarithm(a: vec4f) -> vec4f {
    return at_the_edges(a, vec4f(ln(a.x), ln(a.y), ln(a.z), ln(a.w)));
}

fn logarithm_of_one_plus(a: vec4f) -> vec4f {
    return at_the_edges(a + 1.0, vec4f(ln_1p(a.x), ln_1p(a.y), ln_1p(a.z), ln_1p(a.w)));
}

// The logarithm of any a, given the one that holds for a positive normal number.
fn at_the_edges(a: vec4f, of_normal: vec4f) -> vec4f {
    let of_small = select(-infinities(), nans(), a < vec4f());
    let of_large = select(of_normal, a, size_bits(a) >= vec4u(INFINITY_BITS));
    return select(of_large, of_small, (a < vec4f(LEAST_NORMAL)) & are_numbers(a, a));
}

fn sign_of_power(base: vec4f, exponent: vec4f) -> vec4f {
    let of_whole = select(vec4f(-1.0), vec4f(1.0), floor(exponent * 0.5) == exponent * 0.5);
    return select(vec4f(1.0), select(nans(), of_whole, floor(exponent) == exponent), base < vec4f());
}
