//! The sets. Each finds a prox without changing the weights, and adopts one when asked.

mod face;
pub mod free;
mod simplex;

use fearless_simd::prelude::*;

use super::prox::{Problem, Prox};
use super::rows::{Cell, Row};
use super::side;
use crate::learner::Set;

/// Every coordinate of the projection of 0.
pub fn initial_weight(set: Set, features: usize) -> f32 {
    match set {
        Set::Free => 0.0,
        Set::Simplex => 1.0 / features as f32,
    }
}

#[inline(always)]
pub fn prox<S: Simd, X: Cell<S>>(
    set: Set,
    weights: &[S::f32s],
    row: &Row<S, X>,
    problem: &Problem<S>,
) -> Prox<S> {
    match set {
        Set::Free => free::prox(row, problem),
        Set::Simplex => simplex::prox(weights, row, problem),
    }
}

/// The Moreau envelope at a prox, less a constant of the round.
#[inline(always)]
pub fn envelope<S: Simd, X: Cell<S>>(
    set: Set,
    weights: &[S::f32s],
    row: &Row<S, X>,
    problem: &Problem<S>,
    prox: &Prox<S>,
) -> S::f32s {
    let moved = match set {
        Set::Free => free::displacement(row, prox),
        Set::Simplex => simplex::displacement(weights, row, problem, prox),
    };
    side::loss(problem, moved.gain) + moved.squared_distance / (problem.lambda * 2.0)
}

/// Replaces the weights by `prox`, and returns their prediction for the next round.
#[inline(always)]
pub fn adopt<S: Simd, X: Cell<S>>(
    set: Set,
    weights: &mut [S::f32s],
    row: &Row<S, X>,
    prox: &Prox<S>,
    round: u32,
) -> S::f32s {
    match set {
        Set::Free => free::adopt([weights], row, &[*prox])[0],
        Set::Simplex => simplex::adopt(weights, row, prox, round),
    }
}
