//! This module is the root finder that `NewtonSearch` uses for both of the nested solver's scalars.
//! Its twin is `shaders/set/nested/bracket.wgsl`.

use fearless_simd::prelude::*;

use crate::engine::numerics::{LEAST_PROGRESS, UNBOUNDED};

/// What is known of the root of a rising function.
#[derive(Clone, Copy)]
pub struct RootBracket<S: Simd> {
    low: S::f32s,
    high: S::f32s,
    /// The longest next step. It grows with every step, until the root is enclosed.
    pub stride: S::f32s,
    /// The length of the last step if it was a Newton step, and else the stride.
    last_step: S::f32s,
}

impl<S: Simd> RootBracket<S> {
    #[inline(always)]
    pub fn above(low: f32, stride: S::f32s) -> Self {
        let splat = |value| S::f32s::splat(stride.token(), value);
        Self { low: splat(low), high: splat(UNBOUNDED), stride, last_step: splat(UNBOUNDED) }
    }

    #[inline(always)]
    pub fn replace_where(&mut self, lanes: S::mask32s, other: Self) {
        self.low = lanes.select(other.low, self.low);
        self.high = lanes.select(other.high, self.high);
        self.stride = lanes.select(other.stride, self.stride);
        self.last_step = lanes.select(other.last_step, self.last_step);
    }

    /// Whether the bracket is as narrow as float32 allows.
    #[inline(always)]
    pub fn is_tight(&self) -> S::mask32s {
        (self.high - self.low).simd_le(self.low.abs().max(self.high.abs()) * (2.0 * f32::EPSILON))
    }

    /// Learns, in some `lanes`, that the function has the sign of `error` at `at`. Returns where to
    /// look next: at Newton's `proposal` if that is plausible, else halfway, or else a stride on.
    #[inline(always)]
    pub fn narrow(
        &mut self,
        lanes: S::mask32s,
        at: S::f32s,
        error: S::f32s,
        proposal: S::f32s,
    ) -> S::f32s {
        let is_past = error.simd_gt(0.0);
        let (low, high) = (is_past.select(self.low, at), is_past.select(at, self.high));
        let is_plausible = proposal.simd_gt(low)
            & proposal.simd_lt(high)
            & (proposal - at).abs().simd_le(self.stride.min(self.last_step * LEAST_PROGRESS));
        let is_enclosed = low.simd_gt(-UNBOUNDED) & high.simd_lt(UNBOUNDED);
        let fallback = is_enclosed.select((low + high) * 0.5, at - self.stride.copysign(error));
        let stride = (self.stride * 4.0).min(UNBOUNDED);
        let last_step = is_plausible.select((proposal - at).abs(), stride);
        self.replace_where(lanes, Self { low, high, stride, last_step });
        is_plausible.select(proposal, fallback)
    }
}
