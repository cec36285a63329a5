//! This module works out a Passive-Aggressive round's update and loss for any ε. `PaPack` tries its
//! own ε, and each ε of the regret grid.

use fearless_simd::prelude::*;

use super::dot::RowValue;
use super::prox::{Prox, ProxProblem};
use super::regret::EpsilonTrial;
use super::rows::Row;
use super::set::Regulariser;
use super::step::PaStep;
use super::threshold;

pub struct PaRound<'a, S: Simd, X> {
    pub regulariser: Regulariser<'a, S>,
    pub weights: &'a [S::f32s],
    pub row: &'a Row<'a, S, X>,
    pub prediction: S::f32s,
    /// y − p, or in classification y times the hinge loss.
    pub residual: S::f32s,
}

/// The step that one ε takes, and the prox that follows it.
#[derive(Clone, Copy)]
pub struct PaSolution<S: Simd> {
    pub step: PaStep<S>,
    pub problem: ProxProblem<S>,
    pub prox: Prox<S>,
}

impl<S: Simd, X: RowValue<S>> PaRound<'_, S, X> {
    /// The update that `epsilon` would make. Lanes that are not wanted get an arbitrary one.
    #[inline(always)]
    pub fn solve(&self, epsilon: S::f32s, is_wanted: S::mask32s) -> PaSolution<S> {
        let (step, problem) = self.pose(epsilon, is_wanted);
        PaSolution { step, problem, prox: self.regulariser.prox(self.weights, self.row, &problem) }
    }

    /// The step that `epsilon` takes, and the prox that is left to find.
    #[inline(always)]
    pub fn pose(&self, epsilon: S::f32s, is_wanted: S::mask32s) -> (PaStep<S>, ProxProblem<S>) {
        let Self { regulariser, row, prediction, residual, .. } = *self;
        let Regulariser { solver, structure, setting, .. } = regulariser;
        let step =
            PaStep::new(structure.variant, setting, residual, epsilon, row.summary.squared_norm);
        let problem = ProxProblem {
            side: structure.side,
            lambda: setting.lambda,
            prediction,
            step: step.size,
            is_wanted,
            passes: solver.max_passes(),
        };
        (step, problem)
    }

    #[inline(always)]
    pub fn trial(&self, PaSolution { step, problem, prox }: &PaSolution<S>) -> EpsilonTrial<S> {
        EpsilonTrial {
            loss: self.regulariser.envelope(self.weights, self.row, problem, prox),
            derivative: threshold::derivative(self.regulariser.setting, step, prox.pull),
            takes_step: step.size.simd_ne(0.0),
            is_solved: prox.is_solved,
        }
    }
}
