// This `<map>` of passes.wgsl projects on the ℓ1 ball. The shift is minus the threshold, so it
// pulls towards 0 from either side.

// from chunk import conceal
// from prox import Prox
// from race import w, x
// from set/nested/map/common import ProxWeightChange, GroupPenaltyTerms, plain_change, rough_push

fn share(prox: Prox) -> GroupPenaltyTerms {
    return GroupPenaltyTerms();
}

fn change(prox: Prox, quad: u32) -> ProxWeightChange {
    let least = rough_push(prox, quad) + prox.shift;
    let greatest = conceal(fma(vec4f(prox.slope), x[quad], vec4f(-prox.coarse))) - prox.shift;
    let amount = min(max(-w[quad], least), greatest);
    var changed = plain_change(amount, vec4f(amount != -w[quad]));
    changed.normal = select(vec4f(1.0), vec4f(-1.0), w[quad] + amount < vec4f());
    changed.excess = abs(w[quad] + amount);
    return changed;
}
