//! The prox of a side loss over a set: `argmin over u in W of h(u) + ‖u − v‖²/(2λ)`.

use ndarray::{Array1, ArrayView1};

use super::set::project;
use crate::learner::{Set, Side};

/// Bisection alone would exhaust float64 within this many.
const MAX_ITERATIONS: usize = 400;

pub struct Prox {
    pub point: Array1<f64>,
    /// θ, where `point` is the projection of `v + θx`.
    pub multiplier: f64,
}

pub fn prox(set: Set, side: Side, lambda: f64, v: &Array1<f64>, x: ArrayView1<f64>) -> Prox {
    // Π(v − λ∇h), since every side loss has λ∇h = −θx.
    let descend =
        |multiplier: f64| Prox { point: project(set, v + &(multiplier * &x)), multiplier };
    match side {
        Side::None => descend(0.0),
        Side::LinearReturn => descend(lambda),
        Side::LogReturn => successive_approximation(x, |growth| descend(lambda / growth)),
    }
}

/// The paper's Algorithm 2: repeat `u ← u + γ·(û − u)` with `û = Π(v − λ∇h(u))`.
///
/// u enters only through its growth `1 + x·u`, so that is all we keep. The paper leaves γ open,
/// and γ = 1 diverges for large λ. But û's growth falls as u's rises, so the solution's lies
/// between the two. We take γ from the secant, and bisect when that leaves the bracket or stalls.
fn successive_approximation(x: ArrayView1<f64>, surrogate: impl Fn(f64) -> Prox) -> Prox {
    let (mut low, mut high) = (0.0_f64, f64::INFINITY);
    let mut growth = 1.0;
    let mut previous: Option<(f64, f64)> = None;
    for _ in 0..MAX_ITERATIONS {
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
