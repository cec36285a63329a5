// Keeps the mean of the weights over the rounds, for round.wgsl if IS_AVERAGED. Twin of
// src/engine/cpu/gradient/average.rs.

// from host import IS_COMPENSATED, QUADS, VECTORS
// from chunk import conceal
// from math import sum_of
// from race import place, w, weights, x
// from team import team_sum, vector_index

// The average less the weights. The average itself would stop moving once a round's share of it
// fell below its rounding.
var<private> lag: array<vec4f, QUADS>;
var<private> lag_carry: array<vec4f, QUADS>;

// The number `value + carry`.
struct Carried {
    value: vec4f,
    carry: vec4f,
}

// Adds by Knuth's exact sum of two floats. Without `conceal`, compilers simplify the carry to zero.
fn accrue(number: Carried, change: vec4f) -> Carried {
    let rounded = conceal(change);
    let sum = conceal(number.value + rounded);
    let taken = conceal(sum - number.value);
    let lost = conceal(number.value - conceal(sum - taken)) + conceal(rounded - taken);
    let owed = conceal(number.carry + conceal(lost));
    let value = conceal(sum + owed);
    return Carried(value, owed - conceal(value - sum));
}

// By how much the average's prediction exceeds that of the weights.
fn lag_of_prediction() -> f32 {
    var products = vec4f();
    for (var quad = 0u; quad < QUADS; quad++) { // unroll
        products = fma(lag[quad], x[quad], products);
    }
    return team_sum(vec4f(sum_of(products))).x;
}

// Ends round number t, which the weights began at `before`.
fn update_lag(quad: u32, t: f32, before: vec4f) {
    // The lag needs the rounded change, which a compiler would replace by the exact step.
    w[quad] = conceal(w[quad]);
    let moved = conceal(w[quad] - before);
    let behind = lag[quad] - moved;
    let share = -1.0 / t;
    if IS_COMPENSATED {
        let accrued = accrue(accrue(Carried(lag[quad], lag_carry[quad]), -moved), behind * share);
        lag[quad] = accrued.value;
        lag_carry[quad] = accrued.carry;
    } else {
        lag[quad] = fma(behind, vec4f(share), behind);
    }
}

// The lag and its carry follow the rule's vectors in the buffer.
fn load_lag() {
    for (var quad = 0u; quad < QUADS; quad++) { // unroll
        lag[quad] = weights[vector_index(VECTORS, place.learner, quad)];
        if IS_COMPENSATED { lag_carry[quad] = weights[vector_index(VECTORS + 1u, place.learner, quad)]; }
    }
}

fn store_lag() {
    for (var quad = 0u; quad < QUADS; quad++) { // unroll
        weights[vector_index(VECTORS, place.learner, quad)] = lag[quad];
        if IS_COMPENSATED { weights[vector_index(VECTORS + 1u, place.learner, quad)] = lag_carry[quad]; }
    }
}
