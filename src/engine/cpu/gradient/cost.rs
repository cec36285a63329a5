//! This module sums the learner's side of weight regret, for `GradientPack`. Its twin is
//! `shaders/gradient/cost.wgsl`.

use fearless_simd::prelude::*;

use super::rates::RuleParameters;
use crate::engine::TallyField;
use crate::engine::cpu::dot::BLOCK;
use crate::engine::cpu::loss;
use crate::engine::cpu::pack::widen;
use crate::engine::cpu::rows::RowSummary;
use crate::engine::cpu::sum::KahanSum;
use crate::learner::{Rule, Structure};

/// The sums of a [`WeightRegretSums`](crate::engine::WeightRegretSums), a lane for each learner.
pub struct WeightRegretSums<S: Simd> {
    total: KahanSum<S>,
    steepest: S::f32s,
}

impl<S: Simd> WeightRegretSums<S> {
    pub fn new(simd: S) -> Self {
        Self { total: KahanSum::zero(simd), steepest: S::f32s::splat(simd, 0.0) }
    }

    #[inline(always)]
    pub fn observe(
        &mut self,
        structure: Structure,
        rates: &RuleParameters<S>,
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
        let penalty = rates.l1 * size + rates.l2 * squares * 0.5;
        self.total.add(loss::value::<S>(structure.loss, prediction, row.target) + penalty);
        let decay = if structure.rule() == Rule::DualAveraging { zero } else { rates.l2 };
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
