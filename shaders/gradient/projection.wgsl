// Projects the weights back into their set, after round.wgsl has taken a gradient step.

// from host import FAR, FEATURES, IS_CAPPED, NEARLY_ONE, QUADS, SET, SET_BOX, SET_BUDGET
// from host import SET_L1_BALL, SET_L2_BALL, SET_SIMPLEX
// from chunk import conceal
// from math import LARGEST, float_of, is_within, max_of, sum_of
// from prox import ProxProblem
// from race import setting, w
// from team import everyone, is_feature, team_max, team_sum
// from <family> import predictor
// from <solver> import adopt, find_prox

// What a projection meant to add to each weight that no bound holds: `shift + scale·w`, where on
// the ℓ1 ball the shift takes the weight's sign.
struct ProjectionShift {
    shift: f32,
    scale: f32,
    // False if float32 could not project.
    is_solved: bool,
}

// Projects the weights if they have moved.
fn project(has_moved: bool) -> ProjectionShift {
    var pull = ProjectionShift(0.0, 0.0, true);
    if SET == SET_BUDGET {
        pull.shift = recentre(has_moved);
    } else if SET == SET_BOX {
        for (var quad = 0u; quad < QUADS; quad++) { // unroll
            let bounded = clamp(w[quad], vec4f(setting.lower), vec4f(setting.upper));
            w[quad] = select(vec4f(), bounded, is_feature(quad));
        }
    } else if SET == SET_L2_BALL {
        let norm = sqrt(norms().y);
        let kept = select(1.0, setting.radius / norm, has_moved && norm > setting.radius);
        for (var quad = 0u; quad < QUADS; quad++) { // unroll
            w[quad] *= kept;
        }
        pull = ProjectionShift(0.0, kept - 1.0, is_within(norm, LARGEST));
    } else if SET == SET_SIMPLEX || SET == SET_L1_BALL {
        pull.is_solved = bring_near(has_moved);
        // A long step leaves its rounding in the sum, which weights at a cap cannot make up.
        for (var trip = 0u; trip <= u32(IS_CAPPED); trip++) {
            // Recentring changes no answer, and the solver keeps the sum that it is given.
            if SET == SET_SIMPLEX {
                pull.shift += recentre(has_moved);
            }
            let prox = find_prox(ProxProblem(0.0, 0.0, has_moved));
            adopt(prox, 0u);
            pull.shift += prox.coarse + prox.shift;
            pull.is_solved &= prox.is_solved;
        }
    }
    return pull;
}

// Replaces a point far from the set by a near one with the same projection. Returns false if the
// point is not finite. The twin in src/engine/cpu/gradient/projection.rs says why this works.
fn bring_near(has_moved: bool) -> bool {
    const IS_BALL = SET == SET_L1_BALL;
    let size = select(1.0, setting.radius, IS_BALL);
    // As integers, sizes compare as they should, and a NaN is above them all.
    var bits = vec4u();
    for (var quad = 0u; quad < QUADS; quad++) { // unroll
        bits = max(bits, bitcast<vec4u>(w[quad]) & vec4u(0x7fffffffu));
    }
    let greatest = team_max(bitcast<vec4f>(min(bits, vec4u(bitcast<u32>(f32(LARGEST))))));
    let is_far = has_moved & (max_of(greatest) > size * FAR);
    if everyone(!is_far) {
        return true;
    }

    // Finds the k-th greatest weight, where k weights at their cap fill the set. The search goes
    // bit by bit, on keys that ascend as the floats do.
    let cap = min(setting.upper, size);
    var key = 0u;
    for (var trip = 0u; trip < 32u; trip++) {
        let tried = key | (0x80000000u >> trip);
        var counts = vec4f();
        for (var quad = 0u; quad < QUADS; quad++) { // unroll
            let reaches = select(w[quad], abs(w[quad]), IS_BALL) >= vec4f(float_of(tried));
            counts += vec4f(reaches & is_feature(quad));
        }
        let fills = team_sum(vec4f(sum_of(counts))).x * cap >= size * NEARLY_ONE;
        key = select(key, tried, fills & is_within(float_of(tried), LARGEST));
    }
    for (var quad = 0u; quad < QUADS; quad++) { // unroll
        let above = conceal(select(w[quad], abs(w[quad]), IS_BALL) - float_of(key));
        let near = clamp(above + cap, vec4f(), vec4f(2.0 * cap)) * select(vec4f(1.0), sign(w[quad]), IS_BALL);
        w[quad] = select(w[quad], near, vec4(is_far) & is_feature(quad));
    }
    return max_of(greatest) < LARGEST;
}

// Shifts all weights alike, to a sum of 1, and returns the shift.
fn recentre(has_moved: bool) -> f32 {
    var sums = vec4f();
    for (var quad = 0u; quad < QUADS; quad++) { // unroll
        sums += w[quad];
    }
    let lacking = 1.0 - team_sum(vec4f(sum_of(sums))).x;
    let shift = select(0.0, lacking / f32(FEATURES), has_moved);
    for (var quad = 0u; quad < QUADS; quad++) { // unroll
        w[quad] = conceal(select(vec4f(), w[quad] + shift, is_feature(quad)));
    }
    return shift;
}

// ‖w‖₁ and ‖w‖² of the weights, or of their average if it is taken. A learner that has a set takes
// no average.
fn norms() -> vec2f {
    var sums = vec2f();
    for (var quad = 0u; quad < QUADS; quad++) { // unroll
        let scored = predictor(quad);
        sums += vec2f(sum_of(abs(scored)), dot(scored, scored));
    }
    return team_sum(sums.xyxy).xy;
}
