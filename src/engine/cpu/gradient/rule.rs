//! This module holds the update rules, which turn the loss's slope into new weights. `GradientPack`
//! applies one in each round, before it projects.

use fearless_simd::prelude::*;
use itertools::izip;

use super::adagrad;
use super::carry::{Carries, accrue, accrue_and_shrink};
use super::rates::{RuleParameters, soft};
use crate::engine::cpu::dot::{RowValue, update_and_dot};
use crate::engine::cpu::rows::Row;
use crate::learner::{Rule, Structure};

/// A round, counted from 0, and its schedule's ηₜ/η.
#[derive(Clone, Copy)]
pub struct RoundSchedule {
    pub round: u32,
    pub factor: f32,
}

/// One round's scalars. In lanes that take no step, their values change nothing.
pub struct GradientStep<S: Simd> {
    /// φ′
    pub slope: S::f32s,
    pub is_taken: S::mask32s,
    /// The rule's parameters, with this round's ηₜ as the rate.
    rates: RuleParameters<S>,
    /// The round, counted from 1.
    round: f32,
}

impl<S: Simd> RuleParameters<S> {
    #[inline(always)]
    pub fn step(
        &self,
        RoundSchedule { round, factor }: RoundSchedule,
        slope: S::f32s,
        is_taken: S::mask32s,
    ) -> GradientStep<S> {
        let zero = S::f32s::splat(slope.token(), 0.0);
        let rates = Self {
            rate: is_taken.select(self.rate * factor, zero),
            l2: is_taken.select(self.l2, zero),
            momentum: is_taken.select(self.momentum, zero + 1.0),
            ..*self
        };
        GradientStep {
            slope: is_taken.select(slope, zero),
            is_taken,
            rates,
            round: (round + 1) as f32,
        }
    }
}

impl<S: Simd> GradientStep<S> {
    /// The multiples of x and of w that plain descent adds to w.
    #[inline(always)]
    pub fn descent(&self) -> (S::f32s, S::f32s) {
        (-self.rates.rate * self.slope, -self.rates.rate * self.rates.l2)
    }

    /// Takes the step. Returns the next round's prediction, if the rule finds it on the way.
    #[inline(always)]
    pub fn apply<X: RowValue<S>>(
        &self,
        structure: Structure,
        weights: &mut [S::f32s],
        memory: &mut [S::f32s],
        row: &Row<S, X>,
    ) -> Option<S::f32s> {
        let Self { slope, is_taken, rates, round } = *self;
        let (RuleParameters { rate, l1, l2, momentum, .. }, features) = (rates, row.features);
        let cells = [features, row.next_features];
        match structure.rule() {
            Rule::Descent => {
                let ((push, decay), threshold) = (self.descent(), rate * l1);
                let [next] = update_and_dot(
                    slope.token(),
                    [weights],
                    cells,
                    #[inline(always)]
                    |_, w, x| soft::<S>(push.mul_add(x, decay.mul_add(w, w)), threshold),
                );
                return Some(next);
            }
            Rule::Nesterov => {
                for ((w, velocity), &x) in weights.iter_mut().zip(memory).zip(features) {
                    let gradient = slope.mul_add(x, l2 * *w);
                    *velocity = momentum.mul_add(*velocity, gradient);
                    *w = (-rate).mul_add(momentum.mul_add(*velocity, gradient), *w);
                }
            }
            Rule::DualAveraging => {
                let (factor, threshold) = (-rate / (rate * l2).mul_add(round, 1.0), l1 * round);
                for ((w, sum), &x) in weights.iter_mut().zip(memory).zip(features) {
                    *sum = slope.mul_add(x, *sum);
                    *w = is_taken.select(factor * soft::<S>(*sum, threshold), *w);
                }
            }
            Rule::Adagrad => {
                return Some(match (l1 + l2).simd_ne(0.0).any_true() {
                    true => adagrad::AdagradPass::<S, true> { slope, rates }
                        .update_and_dot(weights, memory, cells),
                    false => adagrad::AdagradPass::<S, false> { slope, rates }
                        .update_and_dot(weights, memory, cells),
                });
            }
        }
        None
    }

    /// Takes the step of [`Self::apply`], with nothing lost to rounding.
    #[inline(always)]
    pub fn apply_with_carries<X: RowValue<S>>(
        &self,
        rule: Rule,
        [weights, memory]: [&mut [S::f32s]; 2],
        carries: &mut Carries<S>,
        features: &[X],
    ) {
        let Self {
            slope,
            is_taken,
            rates: RuleParameters { rate, l1, l2, delta, momentum },
            round,
        } = *self;
        for (at, (w, carry, &x)) in izip!(weights, &mut carries.weights, features).enumerate() {
            let x: S::f32s = x.simd_into(slope.token());
            let gradient = slope.mul_add(x, l2 * *w);
            match rule {
                Rule::Descent => accrue_and_shrink::<S>(w, carry, -rate * gradient, rate * l1),
                Rule::Nesterov => {
                    memory[at] = momentum.mul_add(memory[at], gradient);
                    accrue::<S>(w, carry, -rate * momentum.mul_add(memory[at], gradient));
                }
                Rule::DualAveraging => {
                    accrue::<S>(&mut memory[at], &mut carries.memory[at], slope * x);
                    let factor = -rate / (rate * l2).mul_add(round, 1.0);
                    *w = is_taken.select(factor * soft::<S>(memory[at], l1 * round), *w);
                }
                Rule::Adagrad => {
                    accrue::<S>(&mut memory[at], &mut carries.memory[at], gradient * gradient);
                    let rate = rate / (memory[at].sqrt() + delta);
                    accrue_and_shrink::<S>(w, carry, -rate * gradient, rate * l1);
                }
            }
        }
    }
}
