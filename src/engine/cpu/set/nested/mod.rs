//! The nested solver finds the exact prox for any set and penalty. `Regulariser` calls it where no
//! simpler solver applies. `docs/internals/engines.md` has the derivation.
//!
//! This file has the passes over the weights, and its twin is `shaders/set/nested/passes.wgsl`.
//! They are compiled apart from the round's loop, so that the simpler sets do not pay for their
//! registers.

mod bracket;
mod map;
mod search;

use fearless_simd::prelude::*;

use self::map::{ProxGuess, ProxWeightChange};
use self::search::{NewtonSearch, ProxGuessSums};
use crate::engine::cpu::dot::{BLOCK, RowValue, dot};
use crate::engine::cpu::prox::{Displacement, Prox, ProxProblem};
use crate::engine::cpu::rows::Row;
use crate::engine::cpu::setting::LaneParameters;
use crate::engine::numerics::{NestedProxKind, SUM_SLACK};
use crate::learner::{PenaltyTerms, Set, Structure};

/// The set and the penalty over which the nested solver searches.
pub struct NestedSolver<'a, S: Simd> {
    pub structure: Structure,
    pub map: NestedProxKind,
    pub setting: &'a LaneParameters<S>,
    pub terms: &'a PenaltyTerms,
    /// The weights from which the switching penalty is measured, if not the current ones.
    pub held: Option<&'a [S::f32s]>,
}

impl<S: Simd> NestedSolver<'_, S> {
    /// How far the prox moves a term with ρ = 1 towards its anchor.
    #[inline(always)]
    fn threshold(&self) -> S::f32s {
        self.setting.lambda * self.setting.penalty_weight
    }
}

#[inline(never)]
pub fn prox<S: Simd, X: RowValue<S>>(
    solver: &NestedSolver<S>,
    weights: &[S::f32s],
    row: &Row<S, X>,
    problem: &ProxProblem<S>,
) -> Prox<S> {
    problem.step.token().vectorize(
        #[inline(always)]
        || {
            let mut search = NewtonSearch::new(solver, problem, &row.summary);
            for pass in 0..problem.passes {
                if !search.is_open.any_true() {
                    break;
                }
                let candidate = ProxGuess { solver, features: row.features, prox: &search.prox() };
                search.refine(&measure(&candidate, weights), pass);
            }
            search.prox()
        },
    )
}

#[inline(always)]
fn measure<S: Simd, X: RowValue<S>>(
    candidate: &ProxGuess<S, X>,
    weights: &[S::f32s],
) -> ProxGuessSums<S> {
    let ([excess, size, gain, rate, rate_d, rate_dd], coupling, _) = total(
        candidate,
        weights,
        #[inline(always)]
        |d, ProxWeightChange { amount, rate, normal, excess, cancelled, .. }| {
            [excess, amount.abs() + cancelled, amount * d, rate, rate * d * normal, rate * d * d]
        },
    );
    let (rate, rate_d, rate_dd) = (rate + coupling[0], rate_d + coupling[1], rate_dd + coupling[2]);
    ProxGuessSums { excess, size, gain, rate, rate_d, rate_dd }
}

#[inline(never)]
pub fn displacement<S: Simd, X: RowValue<S>>(
    solver: &NestedSolver<S>,
    weights: &[S::f32s],
    row: &Row<S, X>,
    problem: &ProxProblem<S>,
    prox: &Prox<S>,
) -> Displacement<S> {
    problem.step.token().vectorize(
        #[inline(always)]
        || {
            let ([gain, squared_distance, of_weights], _, of_groups) = total(
                &ProxGuess { solver, features: row.features, prox },
                weights,
                #[inline(always)]
                |d, ProxWeightChange { amount, penalty, .. }| {
                    let from_v = amount - problem.step * (d + prox.centre);
                    [amount * d, from_v * from_v, penalty]
                },
            );
            let penalty = (of_weights + of_groups) * solver.setting.penalty_weight;
            Displacement { gain, squared_distance, penalty }
        },
    )
}

/// Replaces the weights by `prox`, and returns their prediction for the next round.
#[inline(never)]
pub fn adopt<S: Simd, X: RowValue<S>>(
    solver: &NestedSolver<S>,
    weights: &mut [S::f32s],
    row: &Row<S, X>,
    prox: &Prox<S>,
) -> S::f32s {
    let (simd, &LaneParameters { lower, upper, .. }) = (prox.slope.token(), solver.setting);
    simd.vectorize(
        #[inline(always)]
        || {
            let candidate = ProxGuess { solver, features: row.features, prox };
            let zero = S::f32s::splat(simd, 0.0);
            let (mut sum, mut size) = (zero, zero);
            for (group, members) in solver.terms.groups.iter().enumerate() {
                let shared = candidate.share(weights, group);
                for block in members.chunks(BLOCK) {
                    let (mut block_sum, mut block_size) = (zero, zero);
                    for &at in block {
                        let amount = candidate.change(&shared, at, weights[at]).amount;
                        let w = (weights[at] + amount).max(lower).min(upper);
                        (weights[at], block_sum, block_size) =
                            (w, block_sum + w, block_size + w.abs());
                    }
                    (sum, size) = (sum + block_sum, size + block_size);
                }
            }

            repair(solver, weights, sum, size);
            dot(simd, weights, row.next_features)
        },
    )
}

/// Repairs a sum that the set fixes or bounds, after rounding has moved it. Each weight makes up a
/// share by its size, so that zeros stay zeros, unless rounding has left nothing else.
#[inline(always)]
fn repair<S: Simd>(solver: &NestedSolver<S>, weights: &mut [S::f32s], sum: S::f32s, size: S::f32s) {
    let (set, &LaneParameters { upper, radius, .. }) = (solver.structure.set, solver.setting);
    let zero = S::f32s::splat(sum.token(), 0.0);
    let floor = if set.sums_to_one() { size.simd_eq(0.0).select(zero + 1.0, zero) } else { zero };
    let owed = match set {
        Set::Simplex | Set::Budget => (-sum + 1.0) / (size + floor * weights.len() as f32),
        Set::L1Ball => radius / size.max(radius) - 1.0,
        Set::Free | Set::L2Ball | Set::Box => return,
    };
    let has_strayed = owed.abs().simd_gt(SUM_SLACK);
    if has_strayed.any_true() {
        let owed = has_strayed.select(owed, zero);
        for w in weights {
            let share = if set == Set::L1Ball { *w } else { w.abs() + floor };
            *w = owed.mul_add(share, *w).min(upper);
        }
    }
}

/// The sums of `terms(d, change)` over the weights, and of the groups' couplings and penalties.
#[inline(always)]
fn total<S: Simd, X: RowValue<S>, const SUMS: usize>(
    candidate: &ProxGuess<S, X>,
    weights: &[S::f32s],
    terms: impl Fn(S::f32s, ProxWeightChange<S>) -> [S::f32s; SUMS],
) -> ([S::f32s; SUMS], [S::f32s; 3], S::f32s) {
    let zero = S::f32s::splat(candidate.prox.slope.token(), 0.0);
    let (mut whole, mut coupling, mut penalty) = ([zero; SUMS], [zero; 3], zero);
    for (group, members) in candidate.solver.terms.groups.iter().enumerate() {
        let shared = candidate.share(weights, group);
        for block in members.chunks(BLOCK) {
            let mut sums = [zero; SUMS];
            for &at in block {
                let change = candidate.change(&shared, at, weights[at]);
                add::<S, SUMS>(&mut sums, terms(candidate.offset(at), change));
            }
            add::<S, SUMS>(&mut whole, sums);
        }
        add::<S, 3>(&mut coupling, shared.coupling);
        penalty += shared.penalty;
    }
    (whole, coupling, penalty)
}

#[inline(always)]
fn add<S: Simd, const SUMS: usize>(sums: &mut [S::f32s; SUMS], terms: [S::f32s; SUMS]) {
    for at in 0..SUMS {
        sums[at] += terms[at];
    }
}
