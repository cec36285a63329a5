// Gives the solvers and regret.wgsl the side loss h, which the prox minimises after a
// Passive-Aggressive step. Twin of src/engine/cpu/side.rs.
//
// Each side loss depends on the weights through x·w alone, so its prox is the projection of v + θx
// for one scalar θ, the multiplier.

// from host import LEAST_GROWTH, SIDE, SIDE_LINEAR_RETURN, SIDE_LOG_RETURN
// from chunk import opaque
// from math import ln_1p
// from race import setting

// θ, given that the new weights will have 1 + x·w⁺ = base + spread·θ.
fn side_multiplier(base: f32, spread: f32) -> f32 {
    if SIDE != SIDE_LOG_RETURN {
        return select(0.0, setting.lambda, SIDE == SIDE_LINEAR_RETURN);
    }
    // The positive root of θ·(base + spread·θ) = λ, in whichever form does not cancel.
    let half_sum = (sqrt(base * base + 4.0 * spread * setting.lambda) + abs(base)) * 0.5;
    let is_positive = base > 0.0;
    return select(half_sum, setting.lambda, is_positive) / select(spread, half_sum, is_positive);
}

// θ if the new weights predicted what the old ones do.
fn first_guess(prediction: f32) -> f32 {
    return side_multiplier(base_growth(prediction), 0.0);
}

// h(w⁺), less a constant of the round, where `gain` is x·(w⁺ − w).
fn side_loss(prediction: f32, gain: f32) -> f32 {
    if SIDE != SIDE_LOG_RETURN {
        return select(0.0, -gain, SIDE == SIDE_LINEAR_RETURN);
    }
    // The constant is h(w), or a stand-in where the old weights lose nearly everything.
    let base = base_growth(prediction);
    return -ln_1p((opaque(min(1.0 + prediction - LEAST_GROWTH, 0.0)) + gain) / base);
}

fn base_growth(prediction: f32) -> f32 {
    return max(1.0 + prediction, LEAST_GROWTH);
}
