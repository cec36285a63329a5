// Finds a root by Newton's method within a bracket. search.wgsl uses it for both of the nested
// solver's scalars. Twin of src/engine/cpu/set/nested/bracket.rs.

// from host import LEAST_PROGRESS, UNBOUNDED
// from math import EPSILON

// What is known of the root of a rising function.
struct RootBracket {
    low: f32,
    high: f32,
    // The longest next step. It grows with every step, until the root is enclosed.
    stride: f32,
    // The length of the last step if it was a Newton step, and otherwise the new stride.
    last_step: f32,
}

fn above(low: f32, stride: f32) -> RootBracket {
    return RootBracket(low, UNBOUNDED, stride, UNBOUNDED);
}

// Whether the bracket is as narrow as float32 can make it.
fn is_tight(bracket: RootBracket) -> bool {
    return bracket.high - bracket.low <= max(abs(bracket.low), abs(bracket.high)) * (2.0 * EPSILON);
}

// Learns that the function has the sign of `error` at `at`. Returns where to look next: at
// Newton's `proposal` if that is plausible, else halfway, or else a stride on.
fn narrow(bracket: ptr<function, RootBracket>, at: f32, error: f32, proposal: f32) -> f32 {
    let is_past = error > 0.0;
    let low = select(at, bracket.low, is_past);
    let high = select(bracket.high, at, is_past);
    let stride = bracket.stride;
    let longest = min(stride, bracket.last_step * LEAST_PROGRESS);
    let is_plausible = proposal > low && proposal < high && abs(proposal - at) <= longest;
    let is_enclosed = low > -UNBOUNDED && high < UNBOUNDED;
    let fallback = select(at + select(stride, -stride, is_past), (low + high) * 0.5, is_enclosed);
    let longer = min(stride * 4.0, UNBOUNDED);
    *bracket = RootBracket(low, high, longer, select(longer, abs(proposal - at), is_plausible));
    return select(fallback, proposal, is_plausible);
}
