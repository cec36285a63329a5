//! Estimates the mean and covariance of a table's returns, in the form that a market draws from.
//! `Market::fitted` calls it.

use ndarray::{Array1, Array2, ArrayView2, Axis, s};

/// A column with less than this share of its length left is a combination of the earlier ones.
const NEGLIGIBLE: f64 = 1e-9;

/// μ, and a lower-triangular L with `L·Lᵀ = Σ`, from at least two rounds of returns.
///
/// L is the transposed R of the centred returns' QR decomposition, by modified Gram–Schmidt. Unlike
/// Cholesky's method on Σ, that is stable when Σ is singular, as with fewer rounds than assets.
pub fn moments(returns: ArrayView2<f64>) -> (Array1<f64>, Array2<f64>) {
    let (rounds, assets) = returns.dim();
    let means = returns.sum_axis(Axis(0)) / rounds as f64;
    let centred = (&returns - &means) / (rounds as f64 - 1.0).sqrt();
    let mut columns = centred.t().as_standard_layout().into_owned();
    let lengths = columns.map_axis(Axis(1), |column| column.dot(&column).sqrt());

    let mut loadings = Array2::zeros((assets, assets));
    for asset in 0..assets {
        let column = columns.row(asset);
        let length = column.dot(&column).sqrt();
        if length > NEGLIGIBLE * lengths[asset] {
            let direction = &column / length;
            let mut rest = columns.slice_mut(s![asset.., ..]);
            for (later, mut column) in (asset..).zip(rest.outer_iter_mut()) {
                let loading = column.dot(&direction);
                column.scaled_add(-loading, &direction);
                loadings[[later, asset]] = loading;
            }
        }
    }
    (means, loadings)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::Market;

    #[test]
    fn the_loadings_give_back_a_singular_covariance() {
        let mut returns = Market::new(30, 0, 1e-3).rows(0, 0..12).features().to_owned();
        let twin = returns.column(0).to_owned();
        returns.column_mut(1).assign(&twin);
        returns.column_mut(2).fill(0.01);

        let (means, loadings) = moments(returns.view());
        let centred = &returns - &means;
        let gaps = loadings.dot(&loadings.t()) - centred.t().dot(&centred) / 11.0;
        assert!(gaps.iter().all(|gap| gap.abs() < 1e-16), "{gaps}");
        assert!((means[2] - 0.01).abs() < 1e-17);
    }
}
