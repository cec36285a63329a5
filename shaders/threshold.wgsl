// Updates APAS's threshold ε by a gradient step, for passive_aggressive.wgsl. Twin of
// src/engine/cpu/threshold.rs.

// from race import setting
// from step import PaStep

// f′ at the ε that took a step, where `pull` is x·(w⁺ − v).
fn derivative(taken: PaStep, pull: f32) -> f32 {
    return sign(taken.residual) * (pull / taken.divisor) / setting.lambda;
}

// The paper's surrogate gradient of the round's loss in ε.
fn threshold_gradient(epsilon: f32, taken: PaStep, pull: f32) -> f32 {
    let size = abs(taken.residual);
    let zeta = clamp(size, setting.epsilon_min, setting.epsilon_max);
    let slope = derivative(taken, pull);
    let is_flat = !taken.has_direction || size <= setting.epsilon_min;
    return select(select(max(slope, 0.0), slope, epsilon < zeta), 0.0, is_flat);
}

// The next ε by the paper's rule, before it is clamped. `round` counts from 0.
fn descend(epsilon: f32, round: u32, residual: f32, gradient: f32) -> f32 {
    let zeta = clamp(abs(residual), setting.epsilon_min, setting.epsilon_max);
    return epsilon - zeta * setting.threshold_rate * inverseSqrt(f32(round + 1u)) * gradient;
}
