//! This module gives `slait::fit` the gradient of the tracking error over a window of rounds, and a
//! bound on its curvature.

use fearless_simd::{Level, dispatch};
use ndarray::{Array2, Axis};

use crate::data::Table;
use crate::learner::ErrorMeasure;

/// The number of steps of the power method, which estimates the greatest eigenvalue.
const POWER_STEPS: u32 = 30;
/// The factor by which that estimate is raised, as the power method approaches from below.
const MARGIN: f64 = 1.1;

pub struct SlaitObjective {
    measure: ErrorMeasure,
    /// Each round's returns less their mean. Where Σw = 1 that changes no residual, and it takes
    /// out the market's common move, which would make every step several times shorter.
    by_round: Array2<f64>,
    /// The transpose of `by_round`.
    by_asset: Array2<f64>,
    targets: Vec<f64>,
    residuals: Vec<f64>,
    /// A bound on the curvature: at least `2·λ_max(XᵀX/m)`, for a window of m rounds.
    pub curvature: f64,
}

impl SlaitObjective {
    pub fn new(rows: &Table, measure: ErrorMeasure) -> Self {
        let means = rows.features().sum_axis(Axis(1)) / rows.features().ncols() as f64;
        let centred = &rows.features() - &means.view().insert_axis(Axis(1));
        let mut error = Self {
            measure,
            by_round: centred.as_standard_layout().into_owned(),
            by_asset: centred.t().as_standard_layout().into_owned(),
            targets: (&rows.targets() - &means).to_vec(),
            residuals: vec![0.0; means.len()],
            curvature: 0.0,
        };
        error.curvature = 2.0 * MARGIN * error.greatest_eigenvalue() / means.len() as f64;
        error
    }

    pub fn gradient(&mut self, weights: &[f64], gradient: &mut [f64]) {
        combine(&self.by_asset, weights, &mut self.residuals);
        let ceiling = if self.measure == ErrorMeasure::Dr { 0.0 } else { f64::INFINITY };
        let scale = 2.0 / self.targets.len() as f64;
        for (residual, target) in self.residuals.iter_mut().zip(&self.targets) {
            *residual = scale * (*residual - target).min(ceiling);
        }
        combine(&self.by_round, &self.residuals, gradient);
    }

    /// Estimates the greatest eigenvalue of XᵀX. The result is never 0.
    fn greatest_eigenvalue(&mut self) -> f64 {
        // Any start will do that has no pattern for the returns to share.
        let mut vector: Vec<f64> =
            (1..=self.by_asset.nrows()).map(|at| (at as f64).sin()).collect();
        let mut length = 0.0;
        for _ in 0..POWER_STEPS {
            combine(&self.by_asset, &vector, &mut self.residuals);
            combine(&self.by_round, &self.residuals, &mut vector);
            length = vector.iter().map(|value| value * value).sum::<f64>().sqrt().max(1e-30);
            vector.iter_mut().for_each(|value| *value /= length);
        }
        length
    }
}

/// Sets `sum = Σ factors[i]·rows[i]`, skipping zero factors: most weights are 0, and so are half
/// the residuals of downside risk. Nothing is fused or regrouped, so every instruction set gives
/// the same bits.
fn combine(rows: &Array2<f64>, factors: &[f64], sum: &mut [f64]) {
    sum.fill(0.0);
    let cells = rows.as_slice().expect("the layout is standard");
    let mut terms = cells.chunks(sum.len()).zip(factors).filter(|&(_, &factor)| factor != 0.0);
    dispatch!(Level::new(), _ => {
        // Four rows at a time, as storing the sum is what takes longest.
        while let Some(first) = terms.next() {
            let [(a, p), (b, q), (c, r), (d, s)] =
                [Some(first), terms.next(), terms.next(), terms.next()]
                    .map(|term| term.map_or((first.0, 0.0), |(row, &factor)| (row, factor)));
            for (sum, a, b, c, d) in itertools::izip!(&mut *sum, a, b, c, d) {
                *sum += (p * a + q * b) + (r * c + s * d);
            }
        }
    });
}
