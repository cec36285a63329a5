//! This folder holds the prox solvers, which both kinds of pack call through `Regulariser`. A
//! solver finds a prox without changing the weights, and adopts one when asked.

mod face;
pub mod free;
mod nested;
pub mod simplex;

use fearless_simd::prelude::*;

use super::dot::Cell;
use super::prox::{Prox, ProxProblem};
use super::rows::Row;
use super::setting::LaneParameters;
use super::side;
use crate::engine::Batch;
use crate::engine::numerics::{Solver, WeightMap};
use crate::learner::{PenaltyTerms, Structure};

/// A set and a penalty, with the solver for them.
#[derive(Clone, Copy)]
pub struct Regulariser<'a, S: Simd> {
    pub solver: Solver,
    pub structure: &'a Structure,
    pub setting: &'a LaneParameters<S>,
    pub terms: &'a PenaltyTerms,
    /// The weights from which the switching penalty is measured, if not the current ones.
    pub held: Option<&'a [S::f32s]>,
}

impl<'a, S: Simd> Regulariser<'a, S> {
    #[inline(always)]
    pub fn new(batch: &'a Batch, solver: Solver, setting: &'a LaneParameters<S>) -> Self {
        Self { solver, structure: &batch.structure, setting, terms: &batch.terms, held: None }
    }

    #[inline(always)]
    pub fn prox<X: Cell<S>>(
        self,
        weights: &[S::f32s],
        row: &Row<S, X>,
        problem: &ProxProblem<S>,
    ) -> Prox<S> {
        match self.solver {
            Solver::Free => free::prox(row, problem),
            Solver::Simplex => simplex::prox(weights, row, problem),
            Solver::Nested(map) => nested::prox(&self.solver(map), weights, row, problem),
        }
    }

    /// The Moreau envelope at a prox, less a constant of the round.
    #[inline(always)]
    pub fn envelope<X: Cell<S>>(
        self,
        weights: &[S::f32s],
        row: &Row<S, X>,
        problem: &ProxProblem<S>,
        prox: &Prox<S>,
    ) -> S::f32s {
        let moved = match self.solver {
            Solver::Free => free::displacement(row, prox),
            Solver::Simplex => simplex::displacement(weights, row, problem, prox),
            Solver::Nested(map) => {
                nested::displacement(&self.solver(map), weights, row, problem, prox)
            }
        };
        let distance = moved.squared_distance / (problem.lambda * 2.0);
        side::loss(problem, moved.gain) + distance + moved.penalty
    }

    /// Replaces the weights by `prox`, and returns their prediction for the next round.
    #[inline(always)]
    pub fn adopt<X: Cell<S>>(
        self,
        weights: &mut [S::f32s],
        row: &Row<S, X>,
        prox: &Prox<S>,
        round: u32,
    ) -> S::f32s {
        match self.solver {
            Solver::Free => free::adopt([weights], row, &[*prox])[0],
            Solver::Simplex => simplex::adopt(weights, row, prox, round),
            Solver::Nested(map) => nested::adopt(&self.solver(map), weights, row, prox),
        }
    }

    #[inline(always)]
    fn solver(self, map: WeightMap) -> nested::NestedSolver<'a, S> {
        let Self { structure, setting, terms, held, .. } = self;
        nested::NestedSolver { structure: *structure, map, setting, terms, held }
    }
}
