//! This module sums threshold regret against a grid of fixed ε, for `PaPack` and `Hedge`. Its twin
//! is `shaders/regret.wgsl`.

use fearless_simd::prelude::*;

use super::pack::widen;
use super::sum::KahanSum;
use crate::engine::TallyField;

/// One ε of the grid.
#[derive(Clone, Copy)]
pub struct GridPoint<S: Simd> {
    pub epsilon: S::f32s,
    /// The learner's loss in this round, less this point's.
    pub advantage: S::f32s,
    /// The sum of the earlier rounds' advantages.
    pub regret: KahanSum<S>,
}

pub struct ThresholdRegret<S: Simd> {
    /// The grid's points, in ascending order of ε.
    pub points: Vec<GridPoint<S>>,
    peak: S::f32s,
    steepest: S::f32s,
    pub mixability_gap: KahanSum<S>,
}

/// What one ε would do in a round.
#[derive(Clone, Copy)]
pub struct EpsilonTrial<S: Simd> {
    /// The Moreau envelope, less a constant of the round.
    pub loss: S::f32s,
    pub derivative: S::f32s,
    pub takes_step: S::mask32s,
    pub is_solved: S::mask32s,
}

impl<S: Simd> ThresholdRegret<S> {
    #[inline(always)]
    pub fn new(simd: S, grid: impl Iterator<Item = S::f32s>) -> Self {
        let zero = S::f32s::splat(simd, 0.0);
        let points = grid
            .map(|epsilon| GridPoint { epsilon, advantage: zero, regret: KahanSum::zero(simd) })
            .collect();
        Self { points, peak: zero, steepest: zero, mixability_gap: KahanSum::zero(simd) }
    }

    pub fn visit_state(&mut self, visit: &mut impl FnMut(&mut S::f32s)) {
        self.points.iter_mut().for_each(|point| point.regret.visit_state(visit));
        self.mixability_gap.visit_state(visit);
        [&mut self.peak, &mut self.steepest].into_iter().for_each(visit);
    }

    #[inline(always)]
    pub fn read(&self, field: TallyField, into: &mut [f64]) {
        match field {
            TallyField::Against(point) => self.points[point as usize].regret.read(into),
            TallyField::Peak => widen(self.peak.as_slice(), into),
            TallyField::SteepestDerivative => widen(self.steepest.as_slice(), into),
            TallyField::MixabilityGap => self.mixability_gap.read(into),
            _ => {}
        }
    }

    /// Sets each point's advantage, where `attempt(ε, wanted)` tries an ε in the wanted lanes.
    /// Returns whether every attempt was solved.
    #[inline(always)]
    pub fn compare(
        &mut self,
        own_loss: S::f32s,
        is_wanted: S::mask32s,
        attempt: impl Fn(S::f32s, S::mask32s) -> EpsilonTrial<S>,
    ) -> S::mask32s {
        let (mut is_open, mut is_solved) = (is_wanted, own_loss.is_finite());
        let mut is_sloped = S::mask32s::splat(own_loss.token(), false);
        let mut loss = own_loss;
        for point in &mut self.points {
            // Once a point takes no step, the later ones share its loss.
            if is_open.any_true() {
                let trial = attempt(point.epsilon, is_open);
                loss = is_open.select(trial.loss, loss);
                is_solved &= !is_open | (trial.is_solved & trial.loss.is_finite());
                is_sloped |= trial.takes_step;
                let steeper = self.steepest.max(trial.derivative.abs());
                self.steepest = (is_open & is_sloped).select(steeper, self.steepest);
                is_open &= trial.takes_step;
            }
            point.advantage = own_loss - loss;
        }
        is_solved
    }

    /// Adds the advantages of `round`, counted from 0, to the totals.
    #[inline(always)]
    pub fn settle(&mut self, round: u32) {
        let scale = ((round + 1) as f32).sqrt().recip();
        for point in &mut self.points {
            point.regret.add(point.advantage);
            self.peak = self.peak.max(point.regret.rounded() * scale);
        }
    }
}
