//! This module gives the side losses to the prox solvers in `set`. Its twin is `shaders/side.wgsl`.
//!
//! A side loss depends on the weights through `x·w` alone, so its prox is the projection of
//! `v + θx` for one scalar θ, the multiplier.

use fearless_simd::prelude::*;

use super::prox::ProxProblem;
use crate::engine::numerics::LEAST_GROWTH;
use crate::learner::SideLoss;
use crate::vector_math::ln_1p;

/// θ, given that the new weights will have `1 + x·w⁺ = base + spread·θ`.
#[inline(always)]
pub fn multiplier<S: Simd>(problem: &ProxProblem<S>, base: S::f32s, spread: S::f32s) -> S::f32s {
    let lambda = problem.lambda;
    match problem.side {
        SideLoss::None => S::f32s::splat(lambda.token(), 0.0),
        SideLoss::LinearReturn => lambda,
        SideLoss::LogReturn => {
            // The positive root of θ·(base + spread·θ) = λ, in whichever form does not cancel.
            let root = base.mul_add(base, spread * lambda * 4.0).sqrt();
            let half_sum = (root + base.abs()) * 0.5;
            let is_positive = base.simd_gt(0.0);
            is_positive.select(lambda, half_sum) / is_positive.select(half_sum, spread)
        }
    }
}

/// θ if the new weights predicted what the old ones do.
#[inline(always)]
pub fn first_guess<S: Simd>(problem: &ProxProblem<S>) -> S::f32s {
    match problem.side {
        SideLoss::None => S::f32s::splat(problem.lambda.token(), 0.0),
        SideLoss::LinearReturn => problem.lambda,
        SideLoss::LogReturn => problem.lambda / base_growth(problem),
    }
}

/// h(w⁺), less a constant of the round, where `gain` is `x·(w⁺ − w)`.
#[inline(always)]
pub fn loss<S: Simd>(problem: &ProxProblem<S>, gain: S::f32s) -> S::f32s {
    match problem.side {
        SideLoss::None => S::f32s::splat(gain.token(), 0.0),
        SideLoss::LinearReturn => -gain,
        SideLoss::LogReturn => {
            // The constant is h(w), or a stand-in where the old weights lose nearly everything.
            let (growth, base) = (problem.prediction + 1.0, base_growth(problem));
            -ln_1p::<S>((growth - base + gain) / base)
        }
    }
}

#[inline(always)]
fn base_growth<S: Simd>(problem: &ProxProblem<S>) -> S::f32s {
    (problem.prediction + 1.0).max(LEAST_GROWTH)
}
