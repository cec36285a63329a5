//! What a family of learners implements to run on this engine.

use fearless_simd::prelude::*;
use ndarray::Array1;

use super::rows::{Cell, Rows};
use crate::engine::{Batch, Tally};
use crate::learner::{Parameters, Vector};

/// As many learners as a vector has lanes, playing rounds in step.
pub trait Pack<S: Simd>: Send + Sized + 'static {
    /// Deals `settings` and `seeds` to the lanes, starting each again when it runs out.
    fn new(simd: S, batch: &Batch, settings: &[Parameters], seeds: &[u32]) -> Self;

    /// Takes every one of `packs` through `rows`.
    fn play<X: Cell<S>>(
        simd: S,
        packs: &mut [Self],
        batch: &Batch,
        rows: &Rows<X>,
        first_round: u32,
    );

    fn tally(&self, lane: usize) -> Tally;

    fn vector(&self, vector: Vector, lane: usize) -> Array1<f64>;

    /// Shows every number that lasts from one round to the next, always in the same order.
    fn visit_state(&mut self, visit: &mut impl FnMut(&mut S::f32s));
}

pub fn lane_of<S: Simd>(vector: &[S::f32s], lane: usize) -> Array1<f64> {
    vector.iter().map(|lanes| lanes[lane].into()).collect()
}
