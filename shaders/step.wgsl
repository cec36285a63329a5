// Computes the Passive-Aggressive step, for passive_aggressive.wgsl and regret.wgsl. Twin of
// src/engine/cpu/step.rs.

// from host import NEGLIGIBLE_NORM, VARIANT, VARIANT_PA1, VARIANT_PA2
// from race import row, setting

// The step v = w + size·x.
struct PaStep {
    residual: f32,
    // q, by which the loss is divided.
    divisor: f32,
    // False for a row of zeros.
    has_direction: bool,
    size: f32,
}

fn passive_aggressive(residual: f32, epsilon: f32) -> PaStep {
    var divisor = row.squared_norm;
    if VARIANT == VARIANT_PA2 {
        divisor += 0.5 / setting.c;
    }
    var size = max(abs(residual) - epsilon, 0.0) / divisor;
    if VARIANT == VARIANT_PA1 {
        size = min(size, setting.c);
    }
    let has_direction = row.squared_norm > NEGLIGIBLE_NORM;
    return PaStep(residual, divisor, has_direction, select(0.0, sign(residual) * size, has_direction));
}
