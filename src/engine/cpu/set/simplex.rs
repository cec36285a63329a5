//! This module finds the exact prox on the simplex without sorting, for `Regulariser` and `PaPack`.
//! Its twin is `shaders/set/simplex.wgsl`.
//!
//! The answer is `max(w + slope·d + shift, 0)` with `d = x − centre`. A guess at the scalars picks
//! a face of the simplex; one pass measures that face; and on a known face the scalars have a
//! closed form. If those pick the same face, they are the answer. Where one of the two faces surely
//! contains the other, a count of the coordinates tells that, and the update's own pass can count.
//! `docs/internals/engines.md` has the derivation.

use fearless_simd::prelude::*;

use super::face::{CentredWeights, ClipRule, FaceSums};
use crate::engine::cpu::dot::{BLOCK, RowValue, total, update_and_dot};
use crate::engine::cpu::prox::{Displacement, Prox, ProxProblem};
use crate::engine::cpu::rows::{Row, RowSummary};
use crate::engine::cpu::side;
use crate::engine::numerics::{NEWTON_PASSES, RECENTRE_ABOVE, RENORMALISE_EVERY, SOLVER_TOLERANCE};

/// Finds the prox, and leaves the weights alone.
#[inline(always)]
pub fn prox<S: Simd, X: RowValue<S>>(
    weights: &[S::f32s],
    row: &Row<S, X>,
    problem: &ProxProblem<S>,
) -> Prox<S> {
    let mut search = FaceSearch::new(row, problem);
    let mut is_hopeful = true;
    while search.is_open.any_true() {
        if is_hopeful {
            let cut = search.cut(problem);
            let kept = if search.is_about_mean(row) {
                CentredWeights::about_mean(weights, row).count(cut)
            } else {
                CentredWeights::about(search.centre, weights, row).count(cut)
            };
            search.check(kept);
        }
        if !search.goes_on(problem) {
            break;
        }
        is_hopeful = search.pass(weights, row, problem);
    }
    search.prox(problem)
}

/// Finds what [`prox`] finds and writes it to `updated`. Also returns the next round's prediction.
///
/// `was_whole` tells whether the last round kept every coordinate. It decides only when a guess is
/// tried, and never what the answer is.
#[inline(always)]
pub fn advance<S: Simd, X: RowValue<S>>(
    weights: &[S::f32s],
    updated: &mut [S::f32s],
    row: &Row<S, X>,
    problem: &ProxProblem<S>,
    was_whole: &mut bool,
) -> (Prox<S>, S::f32s) {
    let mut search = FaceSearch::new(row, problem);
    let mut is_hopeful = *was_whole;
    loop {
        if is_hopeful || !search.goes_on(problem) {
            let (cut, next) = (search.cut(problem), row.next_features);
            let (kept, prediction) = if search.is_about_mean(row) {
                CentredWeights::about_mean(weights, row).update(cut, updated, next)
            } else {
                CentredWeights::about(search.centre, weights, row).update(cut, updated, next)
            };
            search.check(kept);
            if !search.goes_on(problem) {
                *was_whole = kept.simd_eq(weights.len() as i32).all_true();
                return (search.prox(problem), prediction);
            }
        }
        is_hopeful = search.pass(weights, row, problem);
    }
}

/// Measures how far a prox moves. Each weight's change is taken directly, since `w⁺ − w` would lose
/// its digits to those of w.
#[inline(always)]
pub fn displacement<S: Simd, X: RowValue<S>>(
    weights: &[S::f32s],
    row: &Row<S, X>,
    problem: &ProxProblem<S>,
    prox: &Prox<S>,
) -> Displacement<S> {
    let simd = prox.slope.token();
    let zero = S::f32s::splat(simd, 0.0);
    let mut moved = Displacement { gain: zero, squared_distance: zero, penalty: zero };
    for (weights, features) in weights.chunks(BLOCK).zip(row.features.chunks(BLOCK)) {
        // The sums trade places with their spares, so that no multiply-add waits on the last.
        let (mut losses, mut squares) = ([zero; 2], [zero; 2]);
        for (&w, &x) in weights.iter().zip(features) {
            let x: S::f32s = x.simd_into(simd);
            let d = x - prox.centre;
            let fall = ClipRule::<S> { slope: prox.slope, shift: prox.shift }.fall(d).min(w);
            let distance = problem.step.mul_add(x, fall);
            losses = [losses[1], fall.mul_add(d, losses[0])];
            squares = [squares[1], distance.mul_add(distance, squares[0])];
        }
        moved.gain -= losses[0] + losses[1];
        moved.squared_distance += squares[0] + squares[1];
    }
    moved
}

#[inline(always)]
pub fn adopt<S: Simd, X: RowValue<S>>(
    weights: &mut [S::f32s],
    row: &Row<S, X>,
    prox: &Prox<S>,
    round: u32,
) -> S::f32s {
    let cut = ClipRule::<S> { slope: prox.slope, shift: prox.shift };
    let [prediction] = update_and_dot(
        prox.slope.token(),
        [&mut *weights],
        [row.features, row.next_features],
        #[inline(always)]
        |_, w, x| cut.apply(w, x - prox.centre),
    );
    renormalise(weights, row, round).unwrap_or(prediction)
}

/// Scales the weights to sum to 1 and returns their new prediction, if this round is due for it.
#[inline(always)]
pub fn renormalise<S: Simd, X: RowValue<S>>(
    weights: &mut [S::f32s],
    row: &Row<S, X>,
    round: u32,
) -> Option<S::f32s> {
    if !(round + 1).is_multiple_of(RENORMALISE_EVERY) {
        return None;
    }
    let simd = row.summary.mean.token();
    let scale = total(simd, weights).recip();
    Some(
        update_and_dot(
            simd,
            [weights],
            [row.features, row.next_features],
            #[inline(always)]
            |_, w, _| w * scale,
        )[0],
    )
}

/// The search's current guess. A finished lane keeps its bits while its neighbours go on.
struct FaceSearch<S: Simd> {
    multiplier: S::f32s,
    shift: S::f32s,
    centre: S::f32s,
    pull: S::f32s,
    /// A bracket on the multiplier.
    low: S::f32s,
    high: S::f32s,
    /// The lanes that are still searching.
    is_open: S::mask32s,
    /// The count of kept coordinates that would prove the guess right, or −1 if none would.
    proof: S::i32s,
    /// The count on the face that was measured last.
    kept: S::i32s,
    passes: u32,
}

impl<S: Simd> FaceSearch<S> {
    /// The first guess is the solution on the whole simplex, which takes no pass.
    #[inline(always)]
    fn new<X>(row: &Row<S, X>, problem: &ProxProblem<S>) -> Self {
        let simd = row.summary.mean.token();
        let (zero, whole) = (S::f32s::splat(simd, 0.0), FaceSums::whole(row));
        let mut search = Self {
            multiplier: zero,
            shift: zero,
            centre: row.summary.mean,
            pull: zero,
            low: zero,
            high: zero + f32::MAX,
            is_open: S::mask32s::splat(simd, true),
            proof: whole.kept,
            kept: whole.kept,
            passes: 0,
        };
        let stays = search.refine(&whole, problem, &row.summary, false);
        search.proof = stays.select(whole.kept, S::i32s::splat(simd, -1));
        let stays_put = problem.step.simd_eq(0.0) & search.multiplier.simd_eq(0.0);
        search.is_open = problem.is_wanted & !stays_put;
        search
    }

    #[inline(always)]
    fn cut(&self, problem: &ProxProblem<S>) -> ClipRule<S> {
        ClipRule { slope: problem.step + self.multiplier, shift: self.shift }
    }

    #[inline(always)]
    fn prox(&self, problem: &ProxProblem<S>) -> Prox<S> {
        let Self { multiplier, shift, centre, pull, is_open, .. } = *self;
        Prox {
            slope: problem.step + multiplier,
            centre,
            coarse: S::f32s::splat(shift.token(), 0.0),
            shift,
            pull,
            is_solved: !is_open & shift.is_finite(),
        }
    }

    #[inline(always)]
    fn goes_on(&self, problem: &ProxProblem<S>) -> bool {
        self.is_open.any_true() && self.passes < problem.passes
    }

    #[inline(always)]
    fn is_about_mean<X>(&self, row: &Row<S, X>) -> bool {
        self.centre.simd_eq(row.summary.mean).all_true()
    }

    /// Closes the lanes whose guess is proved right by keeping `kept` coordinates.
    #[inline(always)]
    fn check(&mut self, kept: S::i32s) {
        self.is_open &= !kept.simd_eq(self.proof);
    }

    /// Measures the face that the guess picks, and moves to the solution on it. Returns whether
    /// that is so likely to be the answer in every lane that a count should come next.
    #[inline(always)]
    fn pass<X: RowValue<S>>(
        &mut self,
        weights: &[S::f32s],
        row: &Row<S, X>,
        problem: &ProxProblem<S>,
    ) -> bool {
        let tried = self.cut(problem);
        let face = if self.is_about_mean(row) {
            CentredWeights::about_mean(weights, row).measure(tried)
        } else {
            CentredWeights::about(self.centre, weights, row).measure(tried)
        };
        self.check(face.kept);
        let is_careful = self.passes >= NEWTON_PASSES;
        self.passes += 1;
        let row = &row.summary;
        let may_close = self.refine(&face, problem, row, is_careful);
        let none = S::i32s::splat(face.kept.token(), -1);
        if is_careful {
            self.is_open &= !may_close;
            self.proof = none;
            return false;
        }
        // If the shift moved further than the slope can make up for at any d, every coordinate
        // moved the same way. One face then contains the other, and equal counts mean equal faces.
        let cut = self.cut(problem);
        let reach = (row.greatest - row.least) * 2.0;
        let is_nested =
            (cut.shift - tried.shift).abs().simd_ge((cut.slope - tried.slope).abs() * reach);
        let is_provable = may_close & is_nested;
        self.proof = is_provable.select(face.kept, none);
        // Newton's method converges quadratically, so the next change is about change²/kept.
        let change = face.kept - self.kept;
        self.kept = face.kept;
        let is_likely = (change * change).simd_le(face.kept * 2);
        ((is_provable & is_likely) | !self.is_open).all_true()
    }

    /// Moves to the solution on `face`, which the current guess picked. Returns false where that
    /// cannot be the answer yet.
    #[inline(always)]
    fn refine(
        &mut self,
        face: &FaceSums<S>,
        problem: &ProxProblem<S>,
        row: &RowSummary<S::f32s>,
        is_careful: bool,
    ) -> S::mask32s {
        let step = problem.step;
        let share = face.kept.to_float::<S::f32s>().recip();
        let (mean_d, freed) = (face.kept_d * share, face.clipped_w * share);
        // On this face, x·w⁺ = x·w + drift + slope·spread.
        let spread = (face.kept_dd - face.kept_d * mean_d).max(0.0);
        let drift = face.clipped_w.mul_sub(mean_d, face.clipped_wd);
        let base = step.mul_add(spread, problem.prediction + 1.0 + drift);
        let mut multiplier = side::multiplier(problem, base, spread);

        let mut may_close = self.is_open;
        if is_careful {
            // A coordinate on the face's edge can flip for ever, so here small moves count as none.
            let error = freed - (step + self.multiplier) * mean_d - self.shift;
            let scale = (face.kept_dd * share).sqrt() * (step.abs() + self.multiplier) + freed;
            let is_on_simplex = error.abs().simd_le(scale * SOLVER_TOLERANCE);
            multiplier = self.safeguard(multiplier, is_on_simplex);
            let change = (multiplier - self.multiplier).abs();
            may_close = is_on_simplex & change.simd_le(multiplier * SOLVER_TOLERANCE);
        }

        // Where `slope·d` and the shift would cancel, centre on the face and measure it again.
        let slope = step + multiplier;
        let face_centre = (self.centre + mean_d).clamp(row.least, row.greatest);
        let recentres =
            (slope * face.kept_d).abs().simd_gt(RECENTRE_ABOVE) & face_centre.simd_ne(self.centre);

        let pull = multiplier.mul_add(spread, drift) - step * (row.squared_norm - spread);
        let is_open = self.is_open;
        self.multiplier = is_open.select(multiplier, self.multiplier);
        self.shift = is_open.select(recentres.select(freed, freed - slope * mean_d), self.shift);
        self.centre = (is_open & recentres).select(face_centre, self.centre);
        self.pull = is_open.select(pull, self.pull);
        may_close & !recentres
    }

    /// Newton's method on both scalars at once can cycle. This holds the multiplier until the
    /// shift has converged, as it must, and then bisects if the proposal leaves the bracket.
    #[inline(always)]
    fn safeguard(&mut self, proposal: S::f32s, is_on_simplex: S::mask32s) -> S::f32s {
        let current = self.multiplier;
        self.low = (is_on_simplex & proposal.simd_ge(current)).select(current, self.low);
        self.high = (is_on_simplex & proposal.simd_le(current)).select(current, self.high);
        let is_inside = proposal.simd_gt(self.low) & proposal.simd_lt(self.high);
        is_on_simplex.select(is_inside.select(proposal, (self.low + self.high) * 0.5), current)
    }
}
