//! One round's update and its loss, for any ε.

use fearless_simd::prelude::*;

use super::prox::{Problem, Prox};
use super::regret::Trial;
use super::rows::{Cell, Row};
use super::step::Step;
use super::{set, threshold};
use crate::learner::Structure;

/// The learners' parameters, a lane each.
pub struct Setting<S: Simd> {
    pub lambda: S::f32s,
    pub c: S::f32s,
    /// 1/(2C)
    pub damping: S::f32s,
    pub epsilon_min: S::f32s,
    pub epsilon_max: S::f32s,
    pub threshold_rate: S::f32s,
}

pub struct Round<'a, S: Simd, X> {
    pub structure: Structure,
    pub setting: &'a Setting<S>,
    pub weights: &'a [S::f32s],
    pub row: &'a Row<'a, S, X>,
    pub prediction: S::f32s,
}

#[derive(Clone, Copy)]
pub struct Solution<S: Simd> {
    pub step: Step<S>,
    pub problem: Problem<S>,
    pub prox: Prox<S>,
}

impl<S: Simd, X: Cell<S>> Round<'_, S, X> {
    /// The update that `epsilon` would make. Lanes that are not wanted get an arbitrary one.
    #[inline(always)]
    pub fn solve(&self, epsilon: S::f32s, is_wanted: S::mask32s) -> Solution<S> {
        let Self { structure, setting, weights, row, prediction } = *self;
        let residual = row.summary.target - prediction;
        let step =
            Step::new(structure.variant, setting, residual, epsilon, row.summary.squared_norm);
        let problem = Problem {
            side: structure.side,
            lambda: setting.lambda,
            prediction,
            step: step.size,
            is_wanted,
        };
        Solution { step, problem, prox: set::prox(structure.set, weights, row, &problem) }
    }

    #[inline(always)]
    pub fn trial(&self, Solution { step, problem, prox }: &Solution<S>) -> Trial<S> {
        Trial {
            loss: set::envelope(self.structure.set, self.weights, self.row, problem, prox),
            derivative: threshold::derivative(self.setting, step, prox.pull),
            takes_step: step.size.simd_ne(0.0),
            is_solved: prox.is_solved,
        }
    }
}
