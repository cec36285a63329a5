// Holds what the maps in this folder share. A map gives passes.wgsl the change to each weight, from
// the nested solver's scalars. This folder is the twin of src/engine/cpu/set/nested/map.rs.
//
// Every map starts from a push of slope·d + coarse + shift, where d = x − centre. It adds the large
// terms first, so that the shift keeps its digits where they cancel.

// from chunk import conceal
// from prox import Prox
// from race import setting, w, x

// What happens to four weights.
struct ProxWeightChange {
    // w⁺ − w, taken directly, since the difference would lose its digits to those of w.
    amount: vec4f,
    // The derivative of each weight by its own push. It is 0 at a kink, or Newton's steps would
    // crawl.
    rate: vec4f,
    // The constraint's gradient, and each weight's term of the constraint.
    normal: vec4f,
    excess: vec4f,
    // The size of what cancelled in `amount`, and left its rounding there.
    cancelled: vec4f,
    // Each weight's term of the penalty's sum.
    penalty: vec4f,
}

// Sums over the groups.
struct GroupPenaltyTerms {
    // What the coupling between a group's members adds to Σ rate, Σ rate·d and Σ rate·d².
    coupling: vec3f,
    penalty: f32,
}

// ρ for four assets or four groups, and the groups of four assets.
struct TermQuad {
    rho: vec4f,
    group: vec4u,
}

@group(0) @binding(10) var<storage, read> terms: array<TermQuad>;

fn plain_change(amount: vec4f, rate: vec4f) -> ProxWeightChange {
    return ProxWeightChange(amount, rate, vec4f(1.0), amount, vec4f(), vec4f());
}

// The push without the shift.
fn rough_push(prox: Prox, quad: u32) -> vec4f {
    return conceal(fma(vec4f(prox.slope), x[quad] - prox.centre, vec4f(prox.coarse)));
}

fn within_bounds(amount: vec4f, quad: u32) -> vec4f {
    return min(max(amount, setting.lower - w[quad]), setting.upper - w[quad]);
}

fn is_clear_of_bounds(amount: vec4f, quad: u32) -> vec4<bool> {
    return (amount > setting.lower - w[quad]) & (amount < setting.upper - w[quad]);
}

// How far the prox moves a term with ρ = 1 towards its anchor.
fn threshold() -> f32 {
    return setting.lambda * setting.penalty_weight;
}
