// Plays a round of a gradient learner, as the `<family>` of race.wgsl. This folder is the twin of
// src/engine/cpu/gradient/.

// from host import DIVERGED, IS_AVERAGED, IS_COMPENSATED, NEGLIGIBLE_NORM, OBSERVES_COST, QUADS
// from host import RULE, RULE_DESCENT, SET, SET_FREE, VECTORS
// from chunk import chunk, conceal, opaque
// from gradient/carry import Carried, accrue, lag_carry, memory_carry, settle, w_carry
// from gradient/cost import observe_cost
// from gradient/projection import project
// from gradient/rule import apply, apply_with_carries, step_of
// from loss import loss_slope
// from math import is_within, sum_of
// from race import place, predict, row, w, weights, x
// from scores import close_round, observe_scores
// from team import quad_index, team_sum

// What the rule keeps of past gradients, if anything.
var<private> memory: array<vec4f, QUADS>;
// The average less the weights, if it is taken. The average itself would stop moving once a round's
// share of it fell below its rounding.
var<private> lag: array<vec4f, QUADS>;

fn play(round: u32) {
    // The loss must see the very prediction that is reported, as its slope may jump.
    let prediction = opaque(predict());
    var scored = prediction;
    if IS_AVERAGED {
        var products = vec4f();
        for (var quad = 0u; quad < QUADS; quad++) { // unroll
            products = fma(lag[quad], x[quad], products);
        }
        scored += team_sum(vec4f(sum_of(products))).x;
    }
    let slope = loss_slope(prediction);
    let is_sound = observe_scores(round, scored)
        && is_within(prediction, DIVERGED)
        && is_within(slope * sqrt(row.squared_norm), DIVERGED);
    let taken = step_of(round, slope, row.squared_norm > NEGLIGIBLE_NORM);
    if OBSERVES_COST {
        observe_cost(scored, taken.slope);
    }

    let before = w;
    for (var quad = 0u; quad < QUADS; quad++) { // unroll
        if IS_COMPENSATED { apply_with_carries(taken, quad); } else { apply(taken, quad); }
    }
    let unprojected = w;
    let pull = project(taken.is_taken && is_sound);
    if IS_COMPENSATED && SET != SET_FREE {
        for (var quad = 0u; quad < QUADS; quad++) { // unroll
            settle(quad, pull, unprojected[quad]);
        }
    }
    if IS_AVERAGED {
        for (var quad = 0u; quad < QUADS; quad++) { // unroll
            // The lag needs the rounded change, which a compiler would replace by the exact step.
            w[quad] = conceal(w[quad]);
            let moved = conceal(w[quad] - before[quad]);
            let behind = lag[quad] - moved;
            let share = -1.0 / taken.round;
            if IS_COMPENSATED {
                let accrued = accrue(accrue(Carried(lag[quad], lag_carry[quad]), -moved), behind * share);
                lag[quad] = accrued.value;
                lag_carry[quad] = accrued.carry;
            } else {
                lag[quad] = fma(behind, vec4f(share), behind);
            }
        }
    }
    close_round(round, prediction, taken.slope, is_sound && pull.is_solved);
}

fn predictor(quad: u32) -> vec4f {
    return w[quad] + select(vec4f(), lag[quad], IS_AVERAGED);
}

// The buffer holds every learner's weights, then their memories, then their lags, and then any
// carries in the same order.
fn vector_index(number: u32, quad: u32) -> u32 {
    return quad_index(number * chunk.settings * chunk.streams + place.learner, quad);
}

fn load_vectors() {
    for (var quad = 0u; quad < QUADS; quad++) { // unroll
        if RULE != RULE_DESCENT {
            memory[quad] = weights[vector_index(1u, quad)];
        }
        if IS_AVERAGED {
            lag[quad] = weights[vector_index(VECTORS - 1u, quad)];
        }
        if IS_COMPENSATED {
            w_carry[quad] = weights[vector_index(VECTORS, quad)];
            if RULE != RULE_DESCENT { memory_carry[quad] = weights[vector_index(VECTORS + 1u, quad)]; }
            if IS_AVERAGED { lag_carry[quad] = weights[vector_index(2u * VECTORS - 1u, quad)]; }
        }
    }
}

fn store_vectors() {
    for (var quad = 0u; quad < QUADS; quad++) { // unroll
        if RULE != RULE_DESCENT {
            weights[vector_index(1u, quad)] = memory[quad];
        }
        if IS_AVERAGED {
            weights[vector_index(VECTORS - 1u, quad)] = lag[quad];
        }
        if IS_COMPENSATED {
            weights[vector_index(VECTORS, quad)] = w_carry[quad];
            if RULE != RULE_DESCENT { weights[vector_index(VECTORS + 1u, quad)] = memory_carry[quad]; }
            if IS_AVERAGED { weights[vector_index(2u * VECTORS - 1u, quad)] = lag_carry[quad]; }
        }
    }
}
