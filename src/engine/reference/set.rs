//! This module projects a point onto a learner's set, by Euclidean distance. The reference engine,
//! `metrics` and `sweep::replay` call it.

use ndarray::Array1;

use super::level;
use crate::learner::{Parameter, Parameters, Set, Structure};

/// The point of the structure's set that is nearest to `v`.
pub fn project(structure: Structure, parameters: &Parameters, v: Array1<f64>) -> Array1<f64> {
    let (radius, [lower, upper]) = (parameters[Parameter::Radius], parameters.bounds(structure));
    match structure.set {
        Set::Free | Set::Box => v.mapv_into(|value| value.clamp(lower, upper)),
        Set::Simplex if structure.is_capped => project_under_cap(&v, upper),
        Set::Simplex => project_onto_simplex(v),
        Set::Budget => &v + (1.0 - v.sum()) / v.len() as f64,
        // Duchi et al., ICML 2008, section 4.
        Set::L1Ball if v.abs().sum() > radius => {
            project_onto_simplex(v.abs() / radius) * radius * v.signum()
        }
        Set::L1Ball => v,
        Set::L2Ball => &v * (radius / v.dot(&v).sqrt()).min(1.0),
    }
}

pub fn project_under_cap(v: &Array1<f64>, cap: f64) -> Array1<f64> {
    let lowered = |level: f64| v.iter().map(move |value| (value - level).clamp(0.0, cap));
    let kinks = v.iter().flat_map(|&value| [value, value - cap]).collect();
    lowered(level::by_sorting(kinks, |level| lowered(level).sum())).collect()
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
