//! AdaHedge draws a `PaPack`'s ε from the regret grid. This file's twin is `shaders/hedge.wgsl`.
//!
//! A point's total loss is a constant less the regret against it, so those sums serve for both.

use fearless_simd::prelude::*;

use super::regret::{GridPoint, ThresholdRegret};
use crate::engine::numerics::{GREATEST_EXPONENT, LEAST_MIXABILITY_GAP};
use crate::vector_math::{exp, exp_remainder, ln, ln_1p};

/// One round's probability distribution over the grid.
pub struct Hedge<S: Simd> {
    rate: S::f32s,
    /// The regret against the best point.
    lead: S::f32s,
    log_total: S::f32s,
}

impl<S: Simd> Hedge<S> {
    #[inline(always)]
    pub fn new(regret: &ThresholdRegret<S>) -> Self {
        let gap = regret.mixability_gap.rounded().max(LEAST_MIXABILITY_GAP);
        let zero = S::f32s::splat(gap.token(), 0.0);
        let rate = gap.recip() * (regret.points.len() as f32).ln();
        let mut hedge = Self { rate, lead: zero + f32::MIN, log_total: zero };
        for point in &regret.points {
            hedge.lead = hedge.lead.max(point.regret.rounded());
        }
        let mut total = zero;
        for point in &regret.points {
            total += exp::<S>(hedge.log_probability(point));
        }
        Self { log_total: ln::<S>(total), ..hedge }
    }

    #[inline(always)]
    fn log_probability(&self, point: &GridPoint<S>) -> S::f32s {
        self.rate * (point.regret.rounded() - self.lead) - self.log_total
    }

    /// The ε that a uniform draw from [0, 1) picks.
    #[inline(always)]
    pub fn pick(&self, points: &[GridPoint<S>], uniform: S::f32s) -> S::f32s {
        let (mut epsilon, mut before) = (points[0].epsilon, S::f32s::splat(uniform.token(), 0.0));
        for point in points {
            epsilon = uniform.simd_ge(before).select(point.epsilon, epsilon);
            before += exp::<S>(self.log_probability(point));
        }
        epsilon
    }

    /// The round's expected loss less its mix loss: `ln E[exp z] / rate`, where z is the rate times
    /// a point's advantage over the mean. As E[z] = 0, summing `exp z − 1 − z` loses no digits.
    #[inline(always)]
    pub fn mixability_gap(&self, points: &[GridPoint<S>]) -> S::f32s {
        let zero = S::f32s::splat(self.rate.token(), 0.0);
        let (mut mean, mut greatest, mut sum) = (zero, zero, zero);
        for point in points {
            mean += exp::<S>(self.log_probability(point)) * point.advantage;
        }
        for point in points {
            greatest =
                greatest.max(self.log_probability(point) + self.rate * (point.advantage - mean));
        }
        // Early on the rate is huge, and the terms must be scaled down to stay finite.
        let shift = (greatest - GREATEST_EXPONENT).max(0.0);
        for point in points {
            let (log_weight, z) =
                (self.log_probability(point) - shift, self.rate * (point.advantage - mean));
            let weight = exp::<S>(log_weight);
            let direct = exp::<S>((log_weight + z).min(GREATEST_EXPONENT)) - weight * (z + 1.0);
            sum += z.abs().simd_lt(0.35).select(weight * exp_remainder::<S>(z), direct);
        }
        (shift + ln_1p::<S>(sum.max(0.0))) / self.rate
    }
}
