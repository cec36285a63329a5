// This `<map>` of passes.wgsl applies the group penalty, under which each group loses a share of z
// = w + push.
//
// A group's members may lie in any lane, so each group takes a pass of its own.

// from host import NEGLIGIBLE_NORM, QUADS
// from chunk import chunk, conceal
// from math import sum_of
// from prox import Prox
// from race import setting, w, x
// from set/nested/map/common import ProxWeightChange, GroupPenaltyTerms, plain_change, rough_push
// from set/nested/map/common import terms
// from set/nested/map/common import threshold
// from team import quad_index, team_sum

var<private> lost: array<vec4f, QUADS>;

fn share(prox: Prox) -> GroupPenaltyTerms {
    var groups = GroupPenaltyTerms();
    for (var group = 0u; group < chunk.groups; group++) {
        var sums = vec3f();
        for (var quad = 0u; quad < QUADS; quad++) { // unroll
            // On the simplex, z's negative part goes first.
            let held = max(w[quad] + conceal(rough_push(prox, quad) + prox.shift), vec4f(setting.lower));
            let z = select(vec4f(), held, is_member(group, quad));
            sums += vec3f(dot(z, z), sum_of(z), dot(z, x[quad] - prox.centre));
        }
        sums = team_sum(vec4f(sums, 0.0)).xyz;
        let squared_norm = sums.x + NEGLIGIBLE_NORM;
        let norm = sqrt(squared_norm);
        let rho = terms[group / 4u].rho[group % 4u];
        let factor = min(threshold() * rho / norm, 1.0);
        groups.coupling += select(0.0, factor / squared_norm, factor < 1.0) * sums.yyz * sums.yzz;
        groups.penalty += (norm - factor * norm) * rho;
        for (var quad = 0u; quad < QUADS; quad++) { // unroll
            lost[quad] = select(lost[quad], vec4f(factor), is_member(group, quad));
        }
    }
    return groups;
}

fn change(prox: Prox, quad: u32) -> ProxWeightChange {
    let push = conceal(rough_push(prox, quad) + prox.shift);
    let z = w[quad] + push;
    let is_held = (z > vec4f(setting.lower)) & (lost[quad] < vec4f(1.0));
    let loss = select(vec4f(), lost[quad] * z, is_held);
    let rate = select(vec4f(), 1.0 - lost[quad], is_held);
    var changed = plain_change(select(-w[quad], push - loss, is_held), rate);
    changed.cancelled = abs(loss);
    return changed;
}

// The padding is in no group.
fn is_member(group: u32, quad: u32) -> vec4<bool> {
    return terms[quad_index(0u, quad)].group == vec4u(group);
}
