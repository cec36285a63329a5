//! This module gives the losses and their slopes in float64, to the reference engine, `metrics` and
//! `verify`. At a kink the slope is scikit-learn's.

use crate::learner::Loss;

/// φ(p, y)
pub fn value(loss: Loss, prediction: f64, y: f64) -> f64 {
    let margin = y * prediction;
    match loss {
        Loss::Squared => (prediction - y).powi(2),
        Loss::Absolute => (prediction - y).abs(),
        Loss::Hinge => (1.0 - margin).max(0.0),
        Loss::Logistic => (-margin).max(0.0) + (-margin.abs()).exp().ln_1p(),
        Loss::Linear => -margin,
        Loss::Perceptron => (-margin).max(0.0),
        Loss::LogWealth => -prediction.ln_1p(),
    }
}

/// ∂φ/∂p
pub fn slope(loss: Loss, prediction: f64, y: f64) -> f64 {
    let margin = y * prediction;
    match loss {
        Loss::Squared => 2.0 * (prediction - y),
        Loss::Absolute if prediction == y => 0.0,
        Loss::Absolute => (prediction - y).signum(),
        Loss::Hinge if margin > 1.0 => 0.0,
        Loss::Perceptron if margin > 0.0 => 0.0,
        Loss::Hinge | Loss::Perceptron | Loss::Linear => -y,
        Loss::Logistic => -y / (1.0 + margin.exp()),
        Loss::LogWealth => -1.0 / (1.0 + prediction),
    }
}

/// The prediction at which the slope jumps, if it does.
pub fn kink(loss: Loss, y: f64) -> Option<f64> {
    match loss {
        Loss::Absolute | Loss::Hinge => Some(y),
        Loss::Perceptron => Some(0.0),
        Loss::Squared | Loss::Logistic | Loss::Linear | Loss::LogWealth => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::named::Named;

    #[test]
    fn each_slope_is_the_derivative_of_its_loss() {
        let points = itertools::iproduct!(Loss::ALL, [-900.0, -1.5, -0.2, 0.4, 3.0], [-1.0, 1.0]);
        for (&loss, p, y) in points.filter(|&(&loss, p, _)| loss != Loss::LogWealth || p > -1.0) {
            let rise = value(loss, p + 1e-4, y) - value(loss, p - 1e-4, y);
            assert!((rise / 2e-4 - slope(loss, p, y)).abs() < 1e-5, "{loss} at {p}, {y}");
        }
    }
}
