// Bringing the weights back into their set.

// Projects them if they have moved. False if float32 could not.
fn project(has_moved: bool) -> bool {
    if SET == SET_BUDGET {
        recentre(has_moved);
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
        return is_within(norm, LARGEST);
    } else if SET == SET_SIMPLEX || SET == SET_L1_BALL {
        var is_solved = true;
        // A long step leaves its rounding in the sum, which weights at a cap cannot make up.
        for (var trip = 0u; trip <= u32(IS_CAPPED); trip++) {
            // This changes no answer, and the solver keeps the sum that it is given.
            if SET == SET_SIMPLEX {
                recentre(has_moved);
            }
            let prox = find_prox(Problem(0.0, 0.0, has_moved));
            adopt(prox, 0u);
            is_solved &= prox.is_solved;
        }
        return is_solved;
    }
    return true;
}

// Shifts all weights alike, to a sum of 1.
fn recentre(has_moved: bool) {
    var sums = vec4f();
    for (var quad = 0u; quad < QUADS; quad++) { // unroll
        sums += w[quad];
    }
    let lacking = 1.0 - team_sum(vec4f(sum_of(sums))).x;
    let shift = select(0.0, lacking / f32(FEATURES), has_moved);
    for (var quad = 0u; quad < QUADS; quad++) { // unroll
        w[quad] = conceal(select(vec4f(), w[quad] + shift, is_feature(quad)));
    }
}

// ‖w‖₁ and ‖w‖², of the average if it is taken. A learner that has a set takes none.
fn norms() -> vec2f {
    var sums = vec2f();
    for (var quad = 0u; quad < QUADS; quad++) { // unroll
        let scored = predictor(quad);
        sums += vec2f(sum_of(abs(scored)), dot(scored, scored));
    }
    return team_sum(sums.xyxy).xy;
}
