//! This module gives the losses and their slopes in lanes, to both kinds of pack. Its twin is
//! `shaders/loss.wgsl`.

use fearless_simd::prelude::*;

use crate::learner::Loss;
use crate::vector_math::{exp, ln_1p};

/// φ(p, y)
#[inline(always)]
pub fn value<S: Simd>(loss: Loss, prediction: S::f32s, y: S::f32s) -> S::f32s {
    let (error, margin) = (prediction - y, prediction * y);
    match loss {
        Loss::Squared => error * error,
        Loss::Absolute => error.abs(),
        Loss::Hinge => (-margin + 1.0).max(0.0),
        Loss::Logistic => (-margin).max(0.0) + ln_1p::<S>(exp::<S>(-margin.abs())),
        Loss::Linear => -margin,
        Loss::Perceptron => (-margin).max(0.0),
        Loss::LogWealth => -ln_1p::<S>(prediction),
    }
}

/// ∂φ/∂p
#[inline(always)]
pub fn slope<S: Simd>(loss: Loss, prediction: S::f32s, y: S::f32s) -> S::f32s {
    let (error, margin) = (prediction - y, prediction * y);
    let (zero, one) = (S::f32s::splat(y.token(), 0.0), S::f32s::splat(y.token(), 1.0));
    match loss {
        Loss::Squared => error * 2.0,
        Loss::Absolute => error.simd_eq(0.0).select(zero, one.copysign(error)),
        Loss::Hinge => margin.simd_gt(1.0).select(zero, -y),
        Loss::Logistic => {
            let odds = exp::<S>(-margin.abs());
            -y * margin.simd_gt(0.0).select(odds, one) / (odds + 1.0)
        }
        Loss::Linear => -y,
        Loss::LogWealth => -one / (prediction + 1.0),
        Loss::Perceptron => margin.simd_gt(0.0).select(zero, -y),
    }
}
