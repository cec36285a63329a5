use ndarray::{Array1, array};
use serde::Deserialize;

use super::prox::prox;
use crate::learner::{Set, Side};
use crate::testing::case_file;

#[derive(Deserialize)]
struct Case {
    set: Set,
    side: Side,
    lambda: f64,
    v: Vec<f64>,
    x: Vec<f64>,
    prox: Vec<f64>,
}

#[test]
fn the_prox_matches_cvxpy() {
    let cases: Vec<Case> =
        serde_json::from_slice(&std::fs::read(case_file("prox.json")).unwrap()).unwrap();
    assert_eq!(cases.len(), 12);
    for case in cases {
        let found =
            prox(case.set, case.side, case.lambda, &case.v.into(), Array1::from(case.x).view());
        let errors = (found.point - Array1::from(case.prox)).abs();
        assert!(
            errors.iter().all(|&error| error < 1e-6),
            "{} with {}: {errors}",
            case.set,
            case.side
        );
    }
}

/// With γ = 1 the paper's iteration contracts only while λ‖x‖²/(1 + p)² < 1.
#[test]
fn algorithm_2_converges_for_every_lambda_and_from_outside_the_domain() {
    let x = array![0.9, -0.9, 0.3];
    for v in [array![0.2, 0.5, 0.3], array![-40.0, 0.0, 0.0]] {
        for lambda in (-6..=12).map(|power| 10_f64.powi(power)) {
            let found = prox(Set::Free, Side::LogReturn, lambda, &v, x.view()).multiplier;
            // On the free set θ·(1 + x·v + θ‖x‖²) = λ.
            let base: f64 = 1.0 + x.dot(&v);
            let root = (base * base + 4.0 * x.dot(&x) * lambda).sqrt();
            let exact = if base > 0.0 {
                2.0 * lambda / (base + root)
            } else {
                (root - base) / (2.0 * x.dot(&x))
            };
            assert!((found / exact - 1.0).abs() < 1e-12, "λ = {lambda}: {found} is not {exact}");
        }
    }
}
