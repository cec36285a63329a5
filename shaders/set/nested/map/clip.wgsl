// This `<map>` of passes.wgsl clips each weight to its bounds, and applies no penalty.

// from prox import Prox
// from set/nested/map/common import ProxWeightChange, GroupPenaltyTerms, is_clear_of_bounds
// from set/nested/map/common import plain_change
// from set/nested/map/common import rough_push
// from set/nested/map/common import within_bounds

fn share(prox: Prox) -> GroupPenaltyTerms {
    return GroupPenaltyTerms();
}

fn change(prox: Prox, quad: u32) -> ProxWeightChange {
    let push = rough_push(prox, quad) + prox.shift;
    return plain_change(within_bounds(push, quad), vec4f(is_clear_of_bounds(push, quad)));
}
