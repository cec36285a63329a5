//! This module refines the guesses of `nested::prox`. Newton's method on the set's multiplier, the
//! shift, runs inside Newton's method on the side loss's multiplier. This file's twin is
//! `shaders/set/nested/search.wgsl`.

use fearless_simd::prelude::*;

use super::NestedSolver;
use super::bracket::RootBracket;
use crate::engine::cpu::prox::{Prox, ProxProblem};
use crate::engine::cpu::rows::RowSummary;
use crate::engine::cpu::side;
use crate::engine::numerics::{JOINT_PASSES, LEAST_RATE, NESTED_TOLERANCE, UNBOUNDED};
use crate::learner::Set;

/// What a guess does to the weights, and how that would change with it.
pub struct ProxGuessSums<S: Simd> {
    /// The change in Σw, or on the ℓ1 ball the new norm.
    pub excess: S::f32s,
    /// The size of that sum's terms.
    pub size: S::f32s,
    /// d·(w⁺ − w)
    pub gain: S::f32s,
    /// The derivative of the excess by the shift.
    pub rate: S::f32s,
    /// The derivative of the excess by the slope, which is also that of the gain by the shift.
    pub rate_d: S::f32s,
    /// The derivative of the gain by the slope.
    pub rate_dd: S::f32s,
}

/// The set's bound on a sum, if it has one.
struct SumConstraint<S: Simd> {
    /// How far the guess is past the bound, and the size of that sum's terms.
    excess: S::f32s,
    size: S::f32s,
    bound: S::f32s,
    binds: S::mask32s,
}

/// The search's current guess. A finished lane keeps its bits while its neighbours go on.
pub struct NewtonSearch<'a, S: Simd> {
    solver: &'a NestedSolver<'a, S>,
    problem: &'a ProxProblem<S>,
    squared_norm: S::f32s,
    centre: S::f32s,
    /// The greatest |d|.
    reach: S::f32s,
    multiplier: S::f32s,
    coarse: S::f32s,
    shift: S::f32s,
    pull: S::f32s,
    multipliers: RootBracket<S>,
    shifts: RootBracket<S>,
    /// Whether the multiplier is final, and only the shift's last digits are sought.
    is_polishing: S::mask32s,
    /// The lanes that are still searching.
    pub is_open: S::mask32s,
}

impl<'a, S: Simd> NewtonSearch<'a, S> {
    #[inline(always)]
    pub fn new(
        solver: &'a NestedSolver<S>,
        problem: &'a ProxProblem<S>,
        row: &RowSummary<S::f32s>,
    ) -> Self {
        let zero = S::f32s::splat(row.mean.token(), 0.0);
        let centre = if solver.structure.set.sums_to_one() { row.mean } else { zero };
        let reach = (row.greatest - centre).max(centre - row.least);
        let multiplier = side::first_guess(problem);
        Self {
            solver,
            problem,
            squared_norm: row.squared_norm,
            centre,
            reach,
            multiplier,
            coarse: zero,
            shift: zero,
            pull: zero,
            multipliers: RootBracket::above(0.0, multiplier),
            shifts: RootBracket::above(-UNBOUNDED, (problem.step + multiplier).abs() * reach),
            is_polishing: S::mask32s::splat(zero.token(), false),
            is_open: problem.is_wanted,
        }
    }

    #[inline(always)]
    pub fn prox(&self) -> Prox<S> {
        let Self { centre, coarse, shift, pull, .. } = *self;
        let slope = self.problem.step + self.multiplier;
        let is_solved = !self.is_open & (slope.abs() + shift.abs()).simd_lt(UNBOUNDED);
        Prox { slope, centre, coarse, shift, pull, is_solved }
    }

    #[inline(always)]
    pub fn refine(&mut self, response: &ProxGuessSums<S>, pass: u32) {
        let zero = S::f32s::splat(self.shift.token(), 0.0);
        let SumConstraint { excess, size, bound, binds } = self.constraint(response);
        let is_sloped = binds & response.rate.simd_gt(LEAST_RATE);
        let share = is_sloped.select(response.rate.recip(), zero);
        let mean_d = response.rate_d * share;
        let rounding = self.shift.abs() * f32::EPSILON;
        let allowed = size * NESTED_TOLERANCE + rounding * response.rate * 2.0;
        let is_met = excess.abs().simd_le(allowed);
        let is_feasible = is_met | self.shifts.is_tight();
        let newton = self.shift - excess * share;

        // With the constraint met, x·w⁺ = x·w + gain + spread·(the multiplier's move).
        let gain = response.gain - excess * mean_d;
        let spread = (response.rate_dd - response.rate_d * mean_d).max(0.0);
        let may_move = is_sloped & S::mask32s::splat(zero.token(), pass < JOINT_PASSES);
        let (multiplier, is_settled) = self.next_multiplier(gain, spread, is_feasible, may_move);
        let moved = multiplier - self.multiplier;

        self.shifts.stride = self.shifts.stride.max(excess.abs());
        let narrowed = self.shifts.narrow(!is_feasible, self.shift, excess, newton);
        let starts_anew = is_feasible | moved.simd_ne(0.0);
        let mut shift = starts_anew.select(newton - moved * mean_d, narrowed);
        if self.solver.structure.set == Set::L1Ball {
            shift = shift.min(-self.coarse);
        }

        // `coarse` takes over a shift that is too large to meet the constraint to its last digits.
        let is_done = is_feasible & is_settled;
        let is_large = (rounding * response.rate.max(1.0) * 2.0).simd_gt(bound * NESTED_TOLERANCE);
        let is_felt = self.shift.abs().simd_gt(self.coarse.abs() * NESTED_TOLERANCE);
        let polishes = self.is_open & is_done & (is_large | !is_met) & is_felt;
        let pull = gain - self.problem.step * self.squared_norm;
        self.pull = self.is_open.select(pull, self.pull);
        self.is_open &= !is_done | polishes;
        self.is_polishing |= polishes;
        self.coarse = polishes.select(self.coarse + self.shift, self.coarse);
        self.shift = polishes.select(zero, self.is_open.select(shift, self.shift));
        self.multiplier = self.is_open.select(multiplier, self.multiplier);
        let stride = moved.abs() * self.reach + self.coarse.abs() * f32::EPSILON;
        self.shifts.replace_where(starts_anew, RootBracket::above(-UNBOUNDED, stride));
    }

    #[inline(always)]
    fn constraint(
        &self,
        &ProxGuessSums { excess, size, .. }: &ProxGuessSums<S>,
    ) -> SumConstraint<S> {
        let (simd, set) = (self.shift.token(), self.solver.structure.set);
        let (excess, size, bound, binds) = if set == Set::L1Ball {
            let radius = self.solver.setting.radius;
            let is_shrunk = (self.coarse + self.shift).simd_lt(0.0);
            (excess - radius, radius, radius, is_shrunk | excess.simd_gt(radius))
        } else {
            (excess, size, S::f32s::splat(simd, 1.0), S::mask32s::splat(simd, set.sums_to_one()))
        };
        SumConstraint {
            excess: binds.select(excess, S::f32s::splat(simd, 0.0)),
            size,
            bound,
            binds,
        }
    }

    /// Returns the next multiplier and whether it is final. Only a feasible guess says on which
    /// side the root lies.
    #[inline(always)]
    fn next_multiplier(
        &mut self,
        gain: S::f32s,
        spread: S::f32s,
        is_feasible: S::mask32s,
        may_move: S::mask32s,
    ) -> (S::f32s, S::mask32s) {
        let current = self.multiplier;
        let base = self.problem.prediction + 1.0 + gain - spread * current;
        let proposal = side::multiplier(self.problem, base, spread);
        let is_near = (proposal - current).abs().simd_le(current * NESTED_TOLERANCE);
        let is_settled = is_near | self.multipliers.is_tight() | self.is_polishing;

        let narrows = is_feasible & !is_settled;
        let narrowed = self.multipliers.narrow(narrows, current, current - proposal, proposal);
        let hopeful = may_move.select(proposal.max(current * 0.5).min(current * 2.0), current);
        (is_settled.select(current, is_feasible.select(narrowed, hopeful)), is_settled)
    }
}
