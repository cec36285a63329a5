// This `<map>` of passes.wgsl applies the l1 or switching penalty: a soft threshold about an
// anchor, and then the bounds.

// from host import PENALTY, PENALTY_SWITCHING
// from chunk import conceal
// from prox import Prox
// from race import w
// from set/nested/map/common import ProxWeightChange, GroupPenaltyTerms, is_clear_of_bounds
// from set/nested/map/common import plain_change
// from set/nested/map/common import rough_push
// from set/nested/map/common import terms, threshold, within_bounds
// from team import quad_index

fn share(prox: Prox) -> GroupPenaltyTerms {
    return GroupPenaltyTerms();
}

fn change(prox: Prox, quad: u32) -> ProxWeightChange {
    // The change at which a weight's penalty is 0.
    let anchor = select(-w[quad], vec4f(), PENALTY == PENALTY_SWITCHING);
    let rho = terms[quad_index(0u, quad)].rho;
    let rough = rough_push(prox, quad);
    let least = conceal(rough - threshold() * rho) + prox.shift;
    let greatest = conceal(rough + threshold() * rho) + prox.shift;
    let amount = within_bounds(min(max(anchor, least), greatest), quad);
    var changed = plain_change(amount, vec4f(is_clear_of_bounds(amount, quad) & (amount != anchor)));
    changed.penalty = abs(amount - anchor) * rho;
    return changed;
}
