//! This module keeps the mean of a `GradientPack`'s weights over the rounds, for a learner that
//! predicts with it. Its twin is `shaders/gradient/average.wgsl`.

use fearless_simd::prelude::*;
use itertools::izip;

use crate::engine::Batch;
use crate::engine::cpu::dot::{RowValue, dot};

pub struct Average<S: Simd> {
    /// The average less the weights. The average itself would stop moving once a round's share of
    /// it fell below its rounding.
    lag: Vec<S::f32s>,
    /// What rounding has lost of the lag. Only a long run keeps it.
    carries: Vec<S::f32s>,
    /// The weights at the start of the round.
    before: Vec<S::f32s>,
}

impl<S: Simd> Average<S> {
    pub fn new(simd: S, batch: &Batch) -> Option<Box<Self>> {
        let zeros = || vec![S::f32s::splat(simd, 0.0); batch.feed.features()];
        let carries = || if batch.observers.is_compensated { zeros() } else { Vec::new() };
        let new = || Box::new(Self { lag: zeros(), carries: carries(), before: zeros() });
        batch.structure.is_averaged.then(new)
    }

    /// The lag, which is empty if no average is taken.
    #[inline(always)]
    pub fn lag(average: &Option<Box<Self>>) -> &[S::f32s] {
        average.as_ref().map_or(&[], |it| &it.lag)
    }

    /// Begins a round. Returns by how much the average's prediction exceeds that of the weights.
    #[inline(always)]
    pub fn begin<X: RowValue<S>>(&mut self, weights: &[S::f32s], features: &[X]) -> S::f32s {
        self.before.copy_from_slice(weights);
        dot(weights[0].token(), &self.lag, features)
    }

    #[inline(always)]
    pub fn end(&mut self, weights: &[S::f32s], round: u32) {
        let share = 1.0 / (round + 1) as f32;
        for (at, (lag, &w, &before)) in izip!(&mut self.lag, weights, &self.before).enumerate() {
            let behind = *lag - (w - before);
            if let Some(carry) = self.carries.get_mut(at) {
                accrue::<S>(lag, carry, before - w);
                accrue::<S>(lag, carry, behind * -share);
            } else {
                *lag = behind.mul_add(-share, behind);
            }
        }
    }

    pub fn visit_state(&mut self, visit: &mut impl FnMut(&mut S::f32s)) {
        self.lag.iter_mut().chain(&mut self.carries).for_each(visit);
    }
}

/// Adds `change` to the number `value + carry`, by Knuth's exact sum of two floats.
#[inline(always)]
fn accrue<S: Simd>(value: &mut S::f32s, carry: &mut S::f32s, change: S::f32s) {
    let sum = *value + change;
    let taken = sum - *value;
    let owed = *carry + ((*value - (sum - taken)) + (change - taken));
    *value = sum + owed;
    *carry = owed - (*value - sum);
}
