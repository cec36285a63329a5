//! Euclidean projections.

use ndarray::Array1;

use crate::learner::Set;

/// The point of `set` that is nearest to `v`.
pub fn project(set: Set, v: Array1<f64>) -> Array1<f64> {
    match set {
        Set::Free => v,
        Set::Simplex => project_onto_simplex(v),
    }
}

/// `max(v − level, 0)`, with the level that makes the sum 1 found by sorting (Held et al., 1974).
fn project_onto_simplex(mut v: Array1<f64>) -> Array1<f64> {
    // A common shift changes nothing, and this one keeps a huge v from rounding the 1 away.
    v -= v.fold(f64::NEG_INFINITY, |greatest, &value| greatest.max(value));
    let mut descending = v.to_vec();
    descending.sort_unstable_by(|a, b| b.total_cmp(a));

    let (mut sum, mut level) = (0.0, f64::NEG_INFINITY);
    for (count, value) in (1u32..).zip(descending) {
        if value <= level {
            break;
        }
        sum += value;
        level = (sum - 1.0) / f64::from(count);
    }
    v.mapv_into(|value| (value - level).max(0.0))
}
