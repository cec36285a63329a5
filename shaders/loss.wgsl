// Computes the losses and their slopes, for both families of learners and for scores.wgsl. Twin of
// src/engine/cpu/loss.rs.

// from host import LOSS, LOSS_ABSOLUTE, LOSS_HINGE, LOSS_LINEAR, LOSS_LOGISTIC, LOSS_LOG_WEALTH
// from host import LOSS_PERCEPTRON, LOSS_SQUARED
// from math import ln_1p
// from race import row

// The loss φ(p, y) of prediction p against the row's target y.
fn loss_value(prediction: f32) -> f32 {
    let error = prediction - row.target_value;
    let margin = prediction * row.target_value;
    switch LOSS {
        case LOSS_SQUARED { return error * error; }
        case LOSS_ABSOLUTE { return abs(error); }
        case LOSS_HINGE { return max(1.0 - margin, 0.0); }
        case LOSS_LOGISTIC { return max(-margin, 0.0) + ln_1p(exp(-abs(margin))); }
        case LOSS_LINEAR { return -margin; }
        case LOSS_LOG_WEALTH { return -ln_1p(prediction); }
        case LOSS_PERCEPTRON, default { return max(-margin, 0.0); }
    }
}

// ∂φ/∂p
fn loss_slope(prediction: f32) -> f32 {
    let y = row.target_value;
    let margin = prediction * y;
    switch LOSS {
        case LOSS_SQUARED { return 2.0 * (prediction - y); }
        case LOSS_ABSOLUTE { return sign(prediction - y); }
        case LOSS_HINGE { return select(-y, 0.0, margin > 1.0); }
        case LOSS_LOGISTIC {
            let odds = exp(-abs(margin));
            return -y * select(1.0, odds, margin > 0.0) / (odds + 1.0);
        }
        case LOSS_LINEAR { return -y; }
        case LOSS_LOG_WEALTH { return -1.0 / (1.0 + prediction); }
        case LOSS_PERCEPTRON, default { return select(-y, 0.0, margin > 0.0); }
    }
}
