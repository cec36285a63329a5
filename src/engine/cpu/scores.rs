//! The sums behind the figures of merit. Twin of `shaders/scores.wgsl`.

use fearless_simd::prelude::*;

use super::sum::Sum;
use crate::engine::Observers;
use crate::vector_math::ln_1p;

pub struct Scores<S: Simd> {
    pub squared_error: Sum<S>,
    pub excess_return: Sum<S>,
}

impl<S: Simd> Scores<S> {
    pub fn new(simd: S) -> Self {
        Self { squared_error: Sum::zero(simd), excess_return: Sum::zero(simd) }
    }

    /// Scores a prediction. False where it lost everything, and so has no log return.
    #[inline(always)]
    pub fn observe(
        &mut self,
        observers: Observers,
        round: u32,
        prediction: S::f32s,
        target: S::f32s,
    ) -> S::mask32s {
        let mut is_scorable = S::mask32s::splat(target.token(), true);
        if round >= observers.warmup {
            let error = prediction - target;
            self.squared_error.add(error * error);
            if observers.excess_return {
                // One logarithm of the ratio, as the difference of two would cancel.
                let relative_gain = error / (target + 1.0);
                self.excess_return.add(ln_1p::<S>(relative_gain));
                is_scorable = relative_gain.simd_gt(-1.0);
            }
        }
        is_scorable
    }
}
