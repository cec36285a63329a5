//! This module finds the prox, `argmin over u in W of h(u) + ‖u − v‖²/(2λ)`, where h is a side loss
//! plus a penalty. The reference's `round` and `solve_prox` call it.

use ndarray::{Array1, ArrayView1};

use super::penalty::Regulariser;
use crate::learner::{Parameter, SideLoss};

/// The limit on iterations, within which bisection alone would exhaust float64.
pub const MAX_ITERATIONS: u32 = 400;

pub struct Prox {
    pub point: Array1<f64>,
    /// θ, where `point` is the regulariser's prox at `v + θx`.
    pub multiplier: f64,
}

impl Prox {
    /// Finds the prox at `v`, stopping after `iterations` if it has not converged by then.
    pub fn new(
        regulariser: &Regulariser,
        v: &Array1<f64>,
        x: ArrayView1<f64>,
        iterations: u32,
    ) -> Self {
        let lambda = regulariser.parameters[Parameter::Lambda];
        // A proximal gradient step, since every side loss has λ∇h = −θx.
        let descend =
            |multiplier: f64| Self { point: regulariser.prox(v + &(multiplier * &x)), multiplier };
        match regulariser.structure.side {
            SideLoss::None => descend(0.0),
            SideLoss::LinearReturn => descend(lambda),
            SideLoss::LogReturn => {
                successive_approximation(x, iterations, |growth| descend(lambda / growth))
            }
        }
    }
}

/// The prox's objective at `u`. At the prox itself, that is the Moreau envelope.
pub fn objective(
    regulariser: &Regulariser,
    v: &Array1<f64>,
    x: ArrayView1<f64>,
    u: &Array1<f64>,
) -> f64 {
    let side_loss = match regulariser.structure.side {
        SideLoss::None => 0.0,
        SideLoss::LogReturn => -x.dot(u).ln_1p(),
        SideLoss::LinearReturn => -x.dot(u),
    };
    let squared_distance = (u - v).pow2().sum();
    side_loss
        + regulariser.value(u)
        + squared_distance / (2.0 * regulariser.parameters[Parameter::Lambda])
}

/// The APAS paper's Algorithm 2: repeat `u ← u + γ·(û − u)` where û solves the problem with the
/// side loss linearised at u.
///
/// u enters only through its growth `1 + x·u`, so that is all we keep. The paper leaves γ open,
/// and γ = 1 diverges for large λ. But û's growth falls as u's rises, so the solution's lies
/// between the two. We take γ from the secant, and bisect when that leaves the bracket or stalls.
fn successive_approximation(
    x: ArrayView1<f64>,
    iterations: u32,
    surrogate: impl Fn(f64) -> Prox,
) -> Prox {
    let (mut low, mut high) = (0.0_f64, f64::INFINITY);
    let mut growth = 1.0;
    let mut previous: Option<(f64, f64)> = None;
    for _ in 1..iterations {
        let candidate = surrogate(growth);
        let gap = 1.0 + x.dot(&candidate.point) - growth;
        (low, high) = if gap > 0.0 {
            (growth, high.min(growth + gap))
        } else {
            (low.max(growth + gap), growth)
        };
        if high - low <= 4.0 * f64::EPSILON * growth {
            return candidate;
        }

        let (gamma, has_stalled) = previous.map_or((1.0, false), |(last_growth, last_gap)| {
            ((growth - last_growth) / (last_gap - gap), gap.abs() > last_gap.abs() / 2.0)
        });
        previous = Some((growth, gap));
        growth += gamma * gap;
        if has_stalled || growth <= 0.0 || !(low..=high).contains(&growth) {
            growth = low.midpoint(high);
        }
    }
    surrogate(growth)
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;
    use crate::learner::{Algorithm, Parameters, PenaltyTerms, Set, Structure};

    /// With γ = 1 the paper's iteration contracts only while λ‖x‖²/(1 + p)² < 1.
    #[test]
    fn algorithm_2_converges_for_every_lambda_and_from_outside_the_domain() {
        let x = array![0.9, -0.9, 0.3];
        for v in [array![0.2, 0.5, 0.3], array![-40.0, 0.0, 0.0]] {
            for lambda in (-6..=12).map(|power| 10_f64.powi(power)) {
                let regulariser = Regulariser {
                    structure: Structure { set: Set::Free, ..Structure::tracking(Algorithm::Pas) },
                    parameters: &Parameters::default().with(Parameter::Lambda, lambda),
                    terms: &PenaltyTerms::plain(3),
                    held: v.view(),
                };
                let found = Prox::new(&regulariser, &v, x.view(), MAX_ITERATIONS).multiplier;
                // On the free set θ·(1 + x·v + θ‖x‖²) = λ.
                let base: f64 = 1.0 + x.dot(&v);
                let root = (base * base + 4.0 * x.dot(&x) * lambda).sqrt();
                let exact = if base > 0.0 {
                    2.0 * lambda / (base + root)
                } else {
                    (root - base) / (2.0 * x.dot(&x))
                };
                assert!(
                    (found / exact - 1.0).abs() < 1e-12,
                    "λ = {lambda}: {found} is not {exact}"
                );
            }
        }
    }
}
