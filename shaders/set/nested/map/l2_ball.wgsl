// This `<map>` of passes.wgsl projects on the ℓ2 ball, which keeps a share of z = w + push.

// from host import NEGLIGIBLE_NORM, QUADS
// from chunk import opaque
// from prox import Prox
// from race import setting, w, x
// from set/nested/map/common import ProxWeightChange, GroupPenaltyTerms, plain_change, rough_push
// from team import team_sum

var<private> kept: f32;

fn share(prox: Prox) -> GroupPenaltyTerms {
    var sums = vec2f();
    for (var quad = 0u; quad < QUADS; quad++) { // unroll
        let z = w[quad] + rough_push(prox, quad);
        sums += vec2f(dot(z, z), dot(z, x[quad]));
    }
    sums = team_sum(vec4f(sums, 0.0, 0.0)).xy;
    let squared_norm = sums.x + NEGLIGIBLE_NORM;
    kept = min(setting.radius / sqrt(squared_norm), 1.0);
    let tie = select(0.0, -kept / squared_norm, kept < 1.0);
    return GroupPenaltyTerms(vec3f(0.0, 0.0, tie * sums.y * sums.y), 0.0);
}

fn change(prox: Prox, quad: u32) -> ProxWeightChange {
    return plain_change(kept * rough_push(prox, quad) + opaque(kept - 1.0) * w[quad], vec4f(kept));
}
