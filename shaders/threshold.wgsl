// APAS's update of ε. Twin of src/engine/cpu/threshold.rs.

// The next ε. `pull` is x·(w⁺ − v), and `round` counts from 0.
fn descend(epsilon: f32, round: u32, taken: Step, pull: f32) -> f32 {
    let size = abs(taken.residual);
    if !taken.has_direction || size <= setting.epsilon_min {
        return epsilon;
    }
    let zeta = clamp(size, setting.epsilon_min, setting.epsilon_max);
    let derivative = sign(taken.residual) * (pull / taken.divisor) / setting.lambda;
    let gradient = select(max(derivative, 0.0), derivative, epsilon < zeta);
    let rate = zeta * setting.threshold_rate * inverseSqrt(f32(round + 1u));
    return clamp(epsilon - rate * gradient, setting.epsilon_min, setting.epsilon_max);
}
