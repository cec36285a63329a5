// Applies each gradient rule for round.wgsl: it turns the loss's slope into the new weights, before
// their projection.

// from host import HAS_L1, RULE, RULE_ADAGRAD, RULE_DESCENT, RULE_DUAL_AVERAGING, RULE_NESTEROV
// from host import SCHEDULE, SCHEDULE_INVERSE, SCHEDULE_INVERSE_SQRT
// from chunk import conceal
// from gradient/carry import accrue_to_memory, accrue_to_weights
// from gradient/round import memory
// from race import setting, w, x

// One round's scalars. If no step is taken, they have values that change nothing.
struct GradientStep {
    // φ′
    slope: f32,
    is_taken: bool,
    // ηₜ
    rate: f32,
    l2: f32,
    momentum: f32,
    // The round t, counted from 1.
    round: f32,
}

fn step_of(round: u32, slope: f32, is_taken: bool) -> GradientStep {
    let t = f32(round + 1u);
    var rate = setting.rate;
    if SCHEDULE == SCHEDULE_INVERSE_SQRT {
        rate *= inverseSqrt(t);
    } else if SCHEDULE == SCHEDULE_INVERSE {
        rate /= t;
    }
    if !is_taken {
        return GradientStep(0.0, false, 0.0, 0.0, 1.0, t);
    }
    return GradientStep(slope, true, rate, setting.l2, setting.momentum, t);
}

fn apply(taken: GradientStep, quad: u32) {
    let of_loss = taken.slope * x[quad];
    let gradient = of_loss + taken.l2 * w[quad];
    switch RULE {
        case RULE_NESTEROV {
            memory[quad] = taken.momentum * memory[quad] + gradient;
            w[quad] -= taken.rate * (gradient + taken.momentum * memory[quad]);
        }
        case RULE_DUAL_AVERAGING {
            memory[quad] += of_loss;
            follow_memory(taken, quad);
        }
        case RULE_ADAGRAD {
            memory[quad] += gradient * gradient;
            let rates = taken.rate / (sqrt(memory[quad]) + setting.delta);
            w[quad] = soft(w[quad] - rates * gradient, rates);
        }
        case RULE_DESCENT, default {
            let decayed = fma(vec4f(-taken.rate * taken.l2), w[quad], w[quad]);
            w[quad] = soft(fma(vec4f(-taken.rate * taken.slope), x[quad], decayed), vec4f(taken.rate));
        }
    }
}

// The same as `apply`, with nothing lost to rounding.
fn apply_with_carries(taken: GradientStep, quad: u32) {
    let of_loss = taken.slope * x[quad];
    let gradient = of_loss + taken.l2 * w[quad];
    switch RULE {
        case RULE_NESTEROV {
            memory[quad] = taken.momentum * memory[quad] + gradient;
            accrue_to_weights(quad, -taken.rate * (gradient + taken.momentum * memory[quad]), vec4f());
        }
        case RULE_DUAL_AVERAGING {
            accrue_to_memory(quad, of_loss);
            follow_memory(taken, quad);
        }
        case RULE_ADAGRAD {
            accrue_to_memory(quad, gradient * gradient);
            let rates = taken.rate / (sqrt(memory[quad]) + setting.delta);
            accrue_to_weights(quad, -rates * gradient, rates);
        }
        case RULE_DESCENT, default {
            accrue_to_weights(quad, -taken.rate * gradient, vec4f(taken.rate));
        }
    }
}

// Dual averaging's weights, from its sum of gradients.
fn follow_memory(taken: GradientStep, quad: u32) {
    let factor = -taken.rate / (1.0 + taken.round * taken.rate * taken.l2);
    w[quad] = select(w[quad], factor * soft(memory[quad], vec4f(taken.round)), taken.is_taken);
}

// Moves values towards 0 by `factors` times l1, and no further.
fn soft(values: vec4f, factors: vec4f) -> vec4f {
    if !HAS_L1 {
        return values;
    }
    // A fused subtraction would leave a rounding error where there must be an exact 0.
    let rounded = conceal(values);
    return rounded - clamp(rounded, -factors * setting.l1, factors * setting.l1);
}
