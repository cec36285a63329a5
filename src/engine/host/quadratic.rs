//! Minimises a convex quadratic over portfolios, by moving weight from one asset to another as in
//! sequential minimal optimisation (Platt, 1998). The host's portfolio learners share it.

use ndarray::{Array1, ArrayView2};

/// The limit on transfers, for each asset. A problem that needs more is so flat that its weights
/// hardly matter.
const TRANSFERS_AN_ASSET: usize = 2000;

/// The move of weight between two assets that lowers an objective fastest.
pub struct Transfer {
    from: usize,
    to: usize,
    /// The fall in the objective for each unit moved. If the objective is convex, no portfolio is
    /// better by more than this.
    pub gain: f64,
}

impl Transfer {
    /// Returns `None` if no transfer gains anything, which makes the weights optimal.
    pub fn steepest(gradient: &Array1<f64>, weights: &Array1<f64>, cap: f64) -> Option<Self> {
        let by_slope = |a: &usize, b: &usize| gradient[*a].total_cmp(&gradient[*b]);
        let from = (0..weights.len()).filter(|&at| weights[at] > 0.0).max_by(by_slope)?;
        let to = (0..weights.len()).filter(|&at| weights[at] < cap).min_by(by_slope)?;
        Some(Self { from, to, gain: gradient[from] - gradient[to] }).filter(|it| it.gain > 0.0)
    }
}

/// Moves `weights` to the least of the quadratic that has this `gradient` there, within the simplex
/// under `cap`. It stops at a gain of `tolerance` times the Hessian's greatest entry.
pub fn minimise(
    hessian: ArrayView2<f64>,
    mut gradient: Array1<f64>,
    cap: f64,
    tolerance: f64,
    weights: &mut Array1<f64>,
) {
    let least_gain = tolerance * hessian.diag().fold(0.0, |greatest, &it| it.max(greatest));
    for _ in 0..TRANSFERS_AN_ASSET * weights.len() {
        let transfer = Transfer::steepest(&gradient, weights, cap);
        let Some(Transfer { from, to, gain }) = transfer.filter(|it| it.gain > least_gain) else {
            return;
        };
        let curvature = hessian[[from, from]] + hessian[[to, to]] - 2.0 * hessian[[from, to]];
        let amount = (gain / curvature.max(0.0)).min(weights[from]).min(cap - weights[to]);
        weights[from] -= amount;
        weights[to] = (weights[to] + amount).min(cap);
        gradient.scaled_add(amount, &hessian.row(to));
        gradient.scaled_add(-amount, &hessian.row(from));
    }
}
