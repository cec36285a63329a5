//! This folder holds the prox solvers, which both kinds of pack call through `Regulariser`. A
//! solver finds a prox without changing the weights, and adopts one when asked.

mod face;
pub mod free;
mod nested;
pub mod simplex;

use fearless_simd::prelude::*;

use super::dot::RowValue;
use super::prox::{Prox, ProxProblem};
use super::rows::Row;
use super::setting::LaneParameters;
use super::side;
use crate::engine::Batch;
use crate::engine::numerics::{NestedProxKind, ProxSolver};
use crate::learner::{PenaltyTerms, Structure};

/// A set and a penalty, with the solver for them.
#[derive(Clone, Copy)]
pub struct Regulariser<'a, S: Simd> {
    pub solver: ProxSolver,
    pub structure: &'a Structure,
    pub setting: &'a LaneParameters<S>,
    pub terms: &'a PenaltyTerms,
    /// The weights from which the switching penalty is measured, if not the current ones.
    pub held: Option<&'a [S::f32s]>,
}

impl<'a, S: Simd> Regulariser<'a, S> {
    #[inline(always)]
    pub fn new(batch: &'a Batch, solver: ProxSolver, setting: &'a LaneParameters<S>) -> Self {
        Self { solver, structure: &batch.structure, setting, terms: &batch.terms, held: None }
    }

    #[inline(always)]
    pub fn prox<X: RowValue<S>>(
        self,
        weights: &[S::f32s],
        row: &Row<S, X>,
        problem: &ProxProblem<S>,
    ) -> Prox<S> {
        match self.solver {
            ProxSolver::Free => free::prox(row, problem),
            ProxSolver::Simplex => simplex::prox(weights, row, problem),
            ProxSolver::Nested(map) => nested::prox(&self.solver(map), weights, row, problem),
        }
    }

    /// The Moreau envelope at a prox, less a constant of the round.
    #[inline(always)]
    pub fn envelope<X: RowValue<S>>(
        self,
        weights: &[S::f32s],
        row: &Row<S, X>,
        problem: &ProxProblem<S>,
        prox: &Prox<S>,
    ) -> S::f32s {
        let moved = match self.solver {
            ProxSolver::Free => free::displacement(row, prox),
            ProxSolver::Simplex => simplex::displacement(weights, row, problem, prox),
            ProxSolver::Nested(map) => {
                nested::displacement(&self.solver(map), weights, row, problem, prox)
            }
        };
        let distance = moved.squared_distance / (problem.lambda * 2.0);
        side::loss(problem, moved.gain) + distance + moved.penalty
    }

    /// Replaces the weights by `prox`, and returns their prediction for the next round.
    #[inline(always)]
    pub fn adopt<X: RowValue<S>>(
        self,
        weights: &mut [S::f32s],
        row: &Row<S, X>,
        prox: &Prox<S>,
        round: u32,
    ) -> S::f32s {
        match self.solver {
            ProxSolver::Free => free::adopt([weights], row, &[*prox])[0],
            ProxSolver::Simplex => simplex::adopt(weights, row, prox, round),
            ProxSolver::Nested(map) => nested::adopt(&self.solver(map), weights, row, prox),
        }
    }

    #[inline(always)]
    fn solver(self, map: NestedProxKind) -> nested::NestedSolver<'a, S> {
        let Self { structure, setting, terms, held, .. } = self;
        nested::NestedSolver { structure: *structure, map, setting, terms, held }
    }
}
