//! This module gives the nested solver's passes the change to each weight, for a guess at its
//! scalars. Its twin is `shaders/set/nested/map/`.
//!
//! Every map starts from a push of `slope·d + coarse + shift`, and adds the large terms first, so
//! that `shift` keeps its digits where they cancel.

use fearless_simd::prelude::*;

use super::NestedSolver;
use crate::engine::cpu::dot::{BLOCK, RowValue};
use crate::engine::cpu::prox::Prox;
use crate::engine::numerics::{NEGLIGIBLE_NORM, NestedProxKind};
use crate::learner::{Penalty, Set};

/// A guess at the prox.
pub struct ProxGuess<'a, S: Simd, X> {
    pub solver: &'a NestedSolver<'a, S>,
    pub features: &'a [X],
    pub prox: &'a Prox<S>,
}

/// What happens to one weight.
pub struct ProxWeightChange<S: Simd> {
    /// w⁺ − w, taken directly, since the difference would lose its digits to those of w.
    pub amount: S::f32s,
    /// The derivative of `amount` by this weight's push; 0 at a kink, or Newton's steps would
    /// crawl.
    pub rate: S::f32s,
    /// This weight's entry of the constraint's gradient.
    pub normal: S::f32s,
    /// This weight's term of the constraint.
    pub excess: S::f32s,
    /// The size of what cancelled in `amount`, and left its rounding there.
    pub cancelled: S::f32s,
    /// This weight's term of the penalty's sum.
    pub penalty: S::f32s,
}

/// What the members of a group have in common.
pub struct GroupPenaltyTerms<S: Simd> {
    /// The share of z = w + push that a group loses, or that a ball keeps.
    factor: S::f32s,
    /// What the members' dependence on each other adds to Σ rate, Σ rate·d and Σ rate·d².
    pub coupling: [S::f32s; 3],
    pub penalty: S::f32s,
}

impl<S: Simd, X: RowValue<S>> ProxGuess<'_, S, X> {
    /// d = x − centre
    #[inline(always)]
    pub fn offset(&self, at: usize) -> S::f32s {
        let x: S::f32s = self.features[at].simd_into(self.prox.slope.token());
        x - self.prox.centre
    }

    #[inline(always)]
    pub fn share(&self, weights: &[S::f32s], group: usize) -> GroupPenaltyTerms<S> {
        let zero = S::f32s::splat(self.prox.slope.token(), 0.0);
        match self.solver.map {
            NestedProxKind::Clip | NestedProxKind::Soft | NestedProxKind::L1Ball => {
                GroupPenaltyTerms { factor: zero, coupling: [zero; 3], penalty: zero }
            }
            NestedProxKind::Group => {
                let [squared_norm, z, zd] = self.radial_sums(weights, group);
                let (norm, rho) = (squared_norm.sqrt(), self.solver.terms.rho[group] as f32);
                let lost = (self.solver.threshold() * rho / norm).min(1.0);
                let tie = lost.simd_lt(1.0).select(lost / squared_norm, zero);
                let coupling = [tie * z * z, tie * z * zd, tie * zd * zd];
                GroupPenaltyTerms { factor: lost, coupling, penalty: (norm - lost * norm) * rho }
            }
            NestedProxKind::L2Ball => {
                let [squared_norm, _, zd] = self.radial_sums(weights, group);
                let kept = (self.solver.setting.radius / squared_norm.sqrt()).min(1.0);
                let tie = kept.simd_lt(1.0).select(-kept / squared_norm, zero);
                GroupPenaltyTerms {
                    factor: kept,
                    coupling: [zero, zero, tie * zd * zd],
                    penalty: zero,
                }
            }
        }
    }

    #[inline(always)]
    pub fn change(
        &self,
        shared: &GroupPenaltyTerms<S>,
        at: usize,
        w: S::f32s,
    ) -> ProxWeightChange<S> {
        let (NestedSolver { setting, terms, .. }, Prox { slope, coarse, shift, .. }) =
            (self.solver, *self.prox);
        let (zero, one) = (S::f32s::splat(w.token(), 0.0), S::f32s::splat(w.token(), 1.0));
        let d = self.offset(at);
        let rough = slope.mul_add(d, coarse);
        match self.solver.map {
            NestedProxKind::Clip => {
                let (amount, is_free) = self.within_bounds(rough + shift, w);
                ProxWeightChange::new(amount, is_free.select(one, zero))
            }
            NestedProxKind::Soft => {
                let (anchor, rho) = (self.anchor(at, w), terms.rho[at] as f32);
                let threshold = self.solver.threshold() * rho;
                let (least, greatest) = (rough - threshold + shift, rough + threshold + shift);
                let (amount, is_free) = self.within_bounds(anchor.max(least).min(greatest), w);
                let rate = (is_free & amount.simd_ne(anchor)).select(one, zero);
                ProxWeightChange {
                    penalty: (amount - anchor).abs() * rho,
                    ..ProxWeightChange::new(amount, rate)
                }
            }
            NestedProxKind::Group => {
                let push = rough + shift;
                let z = w + push;
                let is_held = z.simd_gt(setting.lower) & shared.factor.simd_lt(1.0);
                let loss = is_held.select(shared.factor * z, zero);
                let rate = is_held.select(one - shared.factor, zero);
                let change = ProxWeightChange::new(is_held.select(push - loss, -w), rate);
                ProxWeightChange { cancelled: loss.abs(), ..change }
            }
            // The shift is minus the threshold, so it pulls towards 0 from either side.
            NestedProxKind::L1Ball => {
                let (least, greatest) = (rough + shift, slope.mul_sub(d, coarse) - shift);
                let amount = (-w).max(least).min(greatest);
                let rate = amount.simd_ne(-w).select(one, zero);
                let (normal, excess) = (one.copysign(w + amount), (w + amount).abs());
                ProxWeightChange { normal, excess, ..ProxWeightChange::new(amount, rate) }
            }
            NestedProxKind::L2Ball => ProxWeightChange::new(
                shared.factor.mul_add(rough, (shared.factor - 1.0) * w),
                shared.factor,
            ),
        }
    }

    /// As much of a change as the weight's bounds allow, and whether it stays clear of them.
    #[inline(always)]
    fn within_bounds(&self, amount: S::f32s, w: S::f32s) -> (S::f32s, S::mask32s) {
        let (least, greatest) = (self.solver.setting.lower - w, self.solver.setting.upper - w);
        (amount.max(least).min(greatest), amount.simd_gt(least) & amount.simd_lt(greatest))
    }

    /// The change at which a weight's penalty is 0.
    #[inline(always)]
    fn anchor(&self, at: usize, w: S::f32s) -> S::f32s {
        match (self.solver.structure.penalty, self.solver.held) {
            (Penalty::Switching, Some(held)) => held[at] - w,
            (Penalty::Switching, None) => S::f32s::splat(w.token(), 0.0),
            _ => -w,
        }
    }

    /// Σz², Σz and Σzd over a group. On the simplex, a negative z is clipped to 0 first.
    #[inline(always)]
    fn radial_sums(&self, weights: &[S::f32s], group: usize) -> [S::f32s; 3] {
        let Prox { slope, coarse, shift, .. } = *self.prox;
        let zero = S::f32s::splat(slope.token(), 0.0);
        let mut whole = [zero + NEGLIGIBLE_NORM, zero, zero];
        for block in self.solver.terms.groups[group].chunks(BLOCK) {
            let [mut zz, mut sum, mut zd] = [zero; 3];
            for &at in block {
                let d = self.offset(at);
                let mut z = weights[at] + (slope.mul_add(d, coarse) + shift);
                if self.solver.structure.set == Set::Simplex {
                    z = z.max(0.0);
                }
                (zz, sum, zd) = (z.mul_add(z, zz), sum + z, z.mul_add(d, zd));
            }
            whole = [whole[0] + zz, whole[1] + sum, whole[2] + zd];
        }
        whole
    }
}

impl<S: Simd> ProxWeightChange<S> {
    #[inline(always)]
    fn new(amount: S::f32s, rate: S::f32s) -> Self {
        let zero = S::f32s::splat(amount.token(), 0.0);
        Self { amount, rate, normal: zero + 1.0, excess: amount, cancelled: zero, penalty: zero }
    }
}
