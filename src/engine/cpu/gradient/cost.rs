//! This module sums the learner's side of weight regret, for `GradientPack`. Its twin is
//! `shaders/gradient/cost.wgsl`.

use fearless_simd::prelude::*;

use crate::engine::cpu::dot::BLOCK;
use crate::engine::cpu::loss;
use crate::engine::cpu::pack::{LaneSettings, widen};
use crate::engine::cpu::rows::RowSummary;
use crate::engine::cpu::sum::KahanSum;
use crate::engine::{Batch, Float32Parameters, TallyField};
use crate::learner::Structure;

/// The sums of a [`WeightRegretSums`](crate::engine::WeightRegretSums), a lane for each learner.
pub struct WeightRegretSums<S: Simd> {
    l1: S::f32s,
    l2: S::f32s,
    total: KahanSum<S>,
    steepest: S::f32s,
}

impl<S: Simd> WeightRegretSums<S> {
    /// The sums before the first round, or `None` if the batch takes no weight regret.
    #[inline(always)]
    pub fn new(
        lanes: &LaneSettings<S>,
        batch: &Batch,
        parameters: &Float32Parameters,
    ) -> Option<Self> {
        batch.observers.cost.then_some(Self {
            l1: lanes.load(&parameters.l1),
            l2: lanes.load(&parameters.l2),
            total: KahanSum::zero(lanes.simd),
            steepest: S::f32s::splat(lanes.simd, 0.0),
        })
    }

    #[inline(always)]
    pub fn observe(
        &mut self,
        structure: Structure,
        [weights, lag]: [&[S::f32s]; 2],
        row: &RowSummary<S::f32s>,
        prediction: S::f32s,
        slope: S::f32s,
    ) {
        let zero = S::f32s::splat(slope.token(), 0.0);
        let (mut size, mut squares) = (zero, zero);
        for (block, weights) in weights.chunks(BLOCK).enumerate() {
            let (mut block_size, mut block_squares) = (zero, zero);
            for (at, &w) in (block * BLOCK..).zip(weights) {
                let w = w + lag.get(at).copied().unwrap_or(zero);
                (block_size, block_squares) = (block_size + w.abs(), w.mul_add(w, block_squares));
            }
            (size, squares) = (size + block_size, squares + block_squares);
        }
        let penalty = self.l1 * size + self.l2 * squares * 0.5;
        self.total.add(loss::value::<S>(structure.loss, prediction, row.target) + penalty);
        let decay = if structure.has_l2_in_gradient() { self.l2 } else { zero };
        let steepness = slope.abs() * row.squared_norm.sqrt() + decay * squares.sqrt();
        self.steepest = self.steepest.max(steepness);
    }

    pub fn visit_state(&mut self, visit: &mut impl FnMut(&mut S::f32s)) {
        self.total.visit_state(visit);
        visit(&mut self.steepest);
    }

    pub fn read(&self, field: TallyField, into: &mut [f64]) {
        match field {
            TallyField::Cost => self.total.read(into),
            TallyField::SteepestGradient => widen(self.steepest.as_slice(), into),
            _ => {}
        }
    }
}
