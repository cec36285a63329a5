//! A family of learners implements `Pack` to run on the CPU engine. `PackGroup` creates the packs
//! and plays them.

use std::ops::Range;
use std::sync::Arc;

use fearless_simd::prelude::*;
use ndarray::Array1;

use super::dot::{RowCells, RowValue};
use super::rows::Rows;
use super::rule::Bytecode;
use crate::engine::{Batch, Float32Parameters, TallyField};
use crate::learner::Vector;
use crate::values::Values;

/// What is prepared once for all the packs of a batch.
pub struct BatchSetup {
    pub parameters: Float32Parameters,
    /// The code of the learners' rule, if they have one.
    pub code: Option<Arc<Bytecode>>,
}

/// As many learners as a vector has lanes, playing rounds in step.
pub trait Pack<S: Simd>: Send + Sized + 'static {
    /// Creates a pack at round 0. `seeds` are dealt to the lanes as `lanes` deals the settings.
    fn new(lanes: &LaneSettings<S>, batch: &Batch, setup: &BatchSetup, seeds: &[u32]) -> Self;

    /// Plays all of `rows` on each of `packs`. `cells` are the same rows' features.
    fn play<X: RowValue<S>>(
        simd: S,
        packs: &mut [Self],
        batch: &Batch,
        rows: &Rows<X>,
        cells: RowCells<S>,
        first_round: u32,
    );

    /// Writes a field of the first lanes' tallies, or nothing if the family does not keep it.
    fn read(&self, field: TallyField, into: &mut [f64]);

    fn vector(&self, vector: Vector, lane: usize) -> Array1<f64>;

    /// Visits every number that lasts from one round to the next, always in the same order.
    fn visit_state(&mut self, visit: &mut impl FnMut(&mut S::f32s));
}

/// The settings of a batch that one pack plays. Spare lanes repeat them from the first.
pub struct LaneSettings<S> {
    pub simd: S,
    pub settings: Range<usize>,
}

impl<S: Simd> LaneSettings<S> {
    /// Each lane's value in a column that has a row for every setting of the batch.
    #[inline(always)]
    pub fn load(&self, column: &Values<f32>) -> S::f32s {
        let own = match column {
            Values::Same(value) => return S::f32s::splat(self.simd, *value),
            Values::Each(values) => &values[self.settings.clone()],
        };
        if own.len() == S::f32s::LEN {
            S::f32s::from_slice(self.simd, own)
        } else {
            S::f32s::from_fn(self.simd, |lane| own[lane % own.len()])
        }
    }
}

/// Copies as many lanes as `into` has room for, as float64.
#[inline(always)]
pub fn widen<T: Copy + Into<f64>>(lanes: &[T], into: &mut [f64]) {
    into.iter_mut().zip(lanes).for_each(|(cell, &lane)| *cell = lane.into());
}

pub fn lane_of<S: Simd>(vector: &[S::f32s], lane: usize) -> Array1<f64> {
    vector.iter().map(|lanes| lanes[lane].into()).collect()
}
