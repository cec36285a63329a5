//! This module keeps the part of the tally that both kinds of pack share: errors, counts and
//! divergence. Its twin is `shaders/scores.wgsl`.

use fearless_simd::prelude::*;

use super::pack::widen;
use super::sum::KahanSum;
use crate::engine::{Observers, TallyField};
use crate::vector_math::ln_1p;

pub struct ScoreSums<S: Simd> {
    prediction: S::f32s,
    updates: S::u32s,
    /// The round of divergence, counted from 1, or 0 for a learner that has not diverged.
    diverged_in: S::u32s,
    squared_error: KahanSum<S>,
    excess_return: KahanSum<S>,
    mistakes: S::u32s,
    loss: KahanSum<S>,
}

impl<S: Simd> ScoreSums<S> {
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        let (none, zero) = (S::u32s::splat(simd, 0), KahanSum::zero(simd));
        Self {
            prediction: S::f32s::splat(simd, 0.0),
            updates: none,
            diverged_in: none,
            squared_error: zero,
            excess_return: zero,
            mistakes: none,
            loss: zero,
        }
    }

    /// Scores a prediction, with its loss if the learner has one. Returns false where the learner
    /// has diverged, or has just lost everything and so has no log return.
    #[inline(always)]
    pub fn observe(
        &mut self,
        observers: Observers,
        round: u32,
        prediction: S::f32s,
        target: S::f32s,
        loss: Option<S::f32s>,
    ) -> S::mask32s {
        let mut is_sound = self.diverged_in.simd_eq(0);
        if round >= observers.warmup {
            let error = prediction - target;
            self.squared_error.add(error * error);
            if let Some(loss) = loss {
                self.loss.add(loss);
            }
            if observers.mistakes {
                let is_right = (prediction * target).simd_gt(0.0);
                self.mistakes = is_right.select(self.mistakes, self.mistakes + 1);
            }
            if observers.excess_return {
                // One logarithm of the ratio, as the difference of two would cancel.
                let relative_gain = error / (target + 1.0);
                self.excess_return.add(ln_1p::<S>(relative_gain));
                is_sound &= relative_gain.simd_gt(-1.0);
            }
        }
        is_sound
    }

    /// Ends a round, in which the learner moved by some multiple `step` of the row.
    #[inline(always)]
    pub fn close(&mut self, round: u32, prediction: S::f32s, step: S::f32s, is_sound: S::mask32s) {
        self.prediction = prediction;
        self.updates = step.simd_eq(0.0).select(self.updates, self.updates + 1);
        self.require(round, is_sound);
    }

    /// Marks as diverged the learners that a round has left unsound.
    #[inline(always)]
    pub fn require(&mut self, round: u32, is_sound: S::mask32s) {
        let diverges = self.diverged_in.simd_eq(0) & !is_sound;
        self.diverged_in =
            diverges.select(S::u32s::splat(is_sound.token(), round + 1), self.diverged_in);
    }

    pub fn visit_state(&mut self, visit: &mut impl FnMut(&mut S::f32s)) {
        visit(&mut self.prediction);
        for sum in [&mut self.squared_error, &mut self.excess_return, &mut self.loss] {
            sum.visit_state(visit);
        }
        for count in [&mut self.updates, &mut self.diverged_in, &mut self.mistakes] {
            let mut bits = S::f32s::from_bits(*count);
            visit(&mut bits);
            *count = bits.to_bits();
        }
    }

    #[inline(always)]
    pub fn read(&self, field: TallyField, into: &mut [f64]) {
        match field {
            TallyField::Prediction => widen(self.prediction.as_slice(), into),
            TallyField::Updates => widen(self.updates.as_slice(), into),
            TallyField::DivergedIn => widen(self.diverged_in.as_slice(), into),
            TallyField::SquaredError => self.squared_error.read(into),
            TallyField::ExcessReturn => self.excess_return.read(into),
            TallyField::Mistakes => widen(self.mistakes.as_slice(), into),
            TallyField::Loss => self.loss.read(into),
            _ => {}
        }
    }
}
