// Updates APAS's threshold ε by a gradient step, for passive_aggressive.wgsl. Twin of
// src/engine/cpu/threshold.rs.

// from race import setting
// from step import PaStep

// f′ at the ε that took a step, where `pull` is x·(w⁺ − v).
fn derivative(taken: PaStep, pull: f32) -> f32 {
    return sign(taken.residual) * (pull / taken.divisor) / setting.lambda;
}

// The next ε. `round` counts from 0.
fn descend(epsilon: f32, round: u32, taken: PaStep, pull: f32) -> f32 {
    let size = abs(taken.residual);
    if !taken.has_direction || size <= setting.epsilon_min {
        return epsilon;
    }
    let zeta = clamp(size, setting.epsilon_min, setting.epsilon_max);
    let slope = derivative(taken, pull);
    let gradient = select(max(slope, 0.0), slope, epsilon < zeta);
    let rate = zeta * setting.threshold_rate * inverseSqrt(f32(round + 1u));
    return clamp(epsilon - rate * gradient, setting.epsilon_min, setting.epsilon_max);
}
