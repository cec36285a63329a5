// Makes the nested solver's passes over the weights, for search.wgsl. Twin of
// src/engine/cpu/set/nested/mod.rs.
//
// The `<map>` supplies `share(Prox) -> GroupTerms` and then `change(Prox, quad) -> WeightChange`.

// from host import FEATURES, QUADS, SET, SET_L1_BALL, SUM_SLACK
// from chunk import conceal
// from math import sum_of
// from prox import Displacement, ProxProblem, Prox
// from race import setting, w, x
// from set/nested/map/common import ProxWeightChange
// from set/nested/search import SUMS_TO_ONE
// from team import is_feature, team_sum
// from <map> import change, share

// What a guess does to the weights, and how that would change with it.
struct ProxGuessSums {
    // The change in Σw, or on the ℓ1 ball the new norm; and the size of that sum's terms.
    excess: f32,
    size: f32,
    // d·(w⁺ − w)
    gain: f32,
    // Derivatives: `rate` is the excess's by the shift, `rate_dd` the gain's by the slope, and
    // `rate_d` both the excess's by the slope and the gain's by the shift.
    rate: f32,
    rate_d: f32,
    rate_dd: f32,
}

fn measure(prox: Prox) -> ProxGuessSums {
    let groups = share(prox);
    var levels = vec3f();
    var rates = vec3f();
    for (var quad = 0u; quad < QUADS; quad++) { // unroll
        let d = x[quad] - prox.centre;
        let changed = change_of_features(prox, quad);
        let size = abs(changed.amount) + changed.cancelled;
        let rate_d = changed.rate * d;
        levels += vec3f(sum_of(changed.excess), sum_of(size), dot(changed.amount, d));
        rates += vec3f(sum_of(changed.rate), dot(rate_d, changed.normal), dot(rate_d, d));
    }
    levels = team_sum(vec4f(levels, 0.0)).xyz;
    rates = team_sum(vec4f(rates, 0.0)).xyz + groups.coupling;
    return ProxGuessSums(levels.x, levels.y, levels.z, rates.x, rates.y, rates.z);
}

fn displacement(problem: ProxProblem, prox: Prox) -> Displacement {
    let groups = share(prox);
    var sums = vec3f();
    for (var quad = 0u; quad < QUADS; quad++) { // unroll
        let changed = change_of_features(prox, quad);
        let from_v = changed.amount - problem.step * x[quad];
        let gain = dot(changed.amount, x[quad] - prox.centre);
        sums += vec3f(gain, dot(from_v, from_v), sum_of(changed.penalty));
    }
    sums = team_sum(vec4f(sums, 0.0)).xyz;
    return Displacement(sums.x, sums.y, (sums.z + groups.penalty) * setting.penalty_weight);
}

fn adopt(prox: Prox, round: u32) {
    share(prox);
    var sums = vec2f();
    for (var quad = 0u; quad < QUADS; quad++) { // unroll
        let moved = w[quad] + conceal(change(prox, quad).amount);
        let bounded = clamp(moved, vec4f(setting.lower), vec4f(setting.upper));
        w[quad] = select(vec4f(), bounded, is_feature(quad));
        sums += vec2f(sum_of(w[quad]), sum_of(abs(w[quad])));
    }
    if SUMS_TO_ONE || SET == SET_L1_BALL {
        sums = team_sum(vec4f(sums, 0.0, 0.0)).xy;
        repair(sums.x, sums.y);
    }
}

// Rounding moves a sum that the set fixes or bounds. Each weight makes up for it by its size, so
// that zeros stay zeros, unless rounding has left nothing else.
fn repair(sum: f32, size: f32) {
    let floor = f32(size == 0.0);
    let of_sum = (1.0 - sum) / (size + floor * f32(FEATURES));
    let owed = select(setting.radius / max(size, setting.radius) - 1.0, of_sum, SUMS_TO_ONE);
    if abs(owed) > SUM_SLACK {
        for (var quad = 0u; quad < QUADS; quad++) { // unroll
            let part = select(w[quad], abs(w[quad]) + floor * vec4f(is_feature(quad)), SUMS_TO_ONE);
            w[quad] = min(w[quad] + owed * part, vec4f(setting.upper));
        }
    }
}

// The map's `change`, with zeros for the padding.
fn change_of_features(prox: Prox, quad: u32) -> ProxWeightChange {
    let changed = change(prox, quad);
    let is_real = is_feature(quad);
    return ProxWeightChange(
        select(vec4f(), changed.amount, is_real),
        select(vec4f(), changed.rate, is_real),
        changed.normal,
        select(vec4f(), changed.excess, is_real),
        select(vec4f(), changed.cancelled, is_real),
        select(vec4f(), changed.penalty, is_real),
    );
}
