//! The exact prox on the simplex, without sorting. Twin of `shaders/set/simplex.wgsl`.
//!
//! The answer is `max(w + slope·d + shift, 0)` with `d = x − centre`. A guess at the scalars picks
//! a face of the simplex; one pass measures that face; and on a known face the scalars have a
//! closed form. This repeats until they stand still. `docs/engines.md` has the derivation.

use fearless_simd::prelude::*;

use crate::engine::cpu::prox::{Problem, Prox};
use crate::engine::cpu::rows::{Cell, Row, Summary};
use crate::engine::cpu::side;
use crate::engine::numerics::{
    MAX_PASSES, NEWTON_PASSES, RECENTRE_ABOVE, RENORMALISE_EVERY, SOLVER_TOLERANCE,
};

#[inline(always)]
pub fn prox<S: Simd, X: Cell<S>>(
    weights: &[S::f32s],
    row: &Row<S, X>,
    problem: &Problem<S>,
) -> Prox<S> {
    let mut search = Search::new(problem, &row.summary);
    for pass in 0..MAX_PASSES {
        let (slope, shift, centre) =
            (problem.step + search.multiplier, search.shift, search.centre);
        let face = if centre.simd_eq(row.summary.mean).all_true() {
            Face::measure(weights, row.centred, slope, shift, None)
        } else {
            Face::measure(weights, row.features, slope, shift, Some(centre))
        };
        search.refine(&face, problem, &row.summary, pass >= NEWTON_PASSES);
        if !search.is_open.any_true() {
            break;
        }
    }
    let Search { multiplier, shift, centre, pull, is_open, .. } = search;
    Prox {
        slope: problem.step + multiplier,
        centre,
        shift,
        pull,
        is_solved: !is_open & shift.is_finite(),
    }
}

#[inline(always)]
pub fn adopt<S: Simd, X: Cell<S>>(
    weights: &mut [S::f32s],
    row: &Row<S, X>,
    prox: &Prox<S>,
    round: u32,
) {
    let simd = prox.slope.token();
    for (weight, &x) in weights.iter_mut().zip(row.features) {
        let x: S::f32s = x.simd_into(simd);
        *weight = (prox.slope.mul_add(x - prox.centre, *weight) + prox.shift).max(0.0);
    }
    if (round + 1).is_multiple_of(RENORMALISE_EVERY) {
        let mut total = S::f32s::splat(simd, 0.0);
        for &weight in &*weights {
            total += weight;
        }
        let scale = total.recip();
        for weight in weights {
            *weight *= scale;
        }
    }
}

/// Sums over the coordinates that a guess keeps, and over those that it clips to zero.
#[derive(Clone, Copy)]
struct Face<S: Simd> {
    kept: S::i32s,
    kept_d: S::f32s,
    kept_dd: S::f32s,
    clipped_w: S::f32s,
    clipped_wd: S::f32s,
}

impl<S: Simd> Face<S> {
    /// With no `centre`, the cells are centred already.
    #[inline(always)]
    fn measure<X: Cell<S>>(
        weights: &[S::f32s],
        cells: &[X],
        slope: S::f32s,
        shift: S::f32s,
        centre: Option<S::f32s>,
    ) -> Self {
        let simd = slope.token();
        let zero = S::f32s::splat(simd, 0.0);
        let kept = S::i32s::splat(simd, 0);
        // Two sets of sums keep the multiply-adds from waiting on each other.
        let mut even =
            Self { kept, kept_d: zero, kept_dd: zero, clipped_w: zero, clipped_wd: zero };
        let mut odd = even;
        let ((weights, last_weight), (cells, last_cell)) = (weights.as_chunks(), cells.as_chunks());
        for (&[w0, w1], &[x0, x1]) in weights.iter().zip(cells) {
            even.absorb(w0, x0, slope, -shift, centre);
            odd.absorb(w1, x1, slope, -shift, centre);
        }
        if let (&[w], &[x]) = (last_weight, last_cell) {
            even.absorb(w, x, slope, -shift, centre);
        }
        Self {
            kept: even.kept + odd.kept,
            kept_d: even.kept_d + odd.kept_d,
            kept_dd: even.kept_dd + odd.kept_dd,
            clipped_w: even.clipped_w + odd.clipped_w,
            clipped_wd: even.clipped_wd + odd.clipped_wd,
        }
    }

    #[inline(always)]
    fn absorb<X: Cell<S>>(
        &mut self,
        w: S::f32s,
        cell: X,
        slope: S::f32s,
        floor: S::f32s,
        centre: Option<S::f32s>,
    ) {
        let zero = S::f32s::splat(w.token(), 0.0);
        let mut d: S::f32s = cell.simd_into(w.token());
        if let Some(centre) = centre {
            d -= centre;
        }
        let is_kept = slope.mul_add(d, w).simd_ge(floor);
        let (kept_d, clipped_w) = (is_kept.select(d, zero), is_kept.select(zero, w));
        self.kept = is_kept.select(self.kept + 1, self.kept);
        self.kept_d += kept_d;
        self.kept_dd = kept_d.mul_add(d, self.kept_dd);
        self.clipped_w += clipped_w;
        self.clipped_wd = clipped_w.mul_add(d, self.clipped_wd);
    }
}

/// The current guess. A lane that has closed keeps its bits while its neighbours go on.
struct Search<S: Simd> {
    multiplier: S::f32s,
    shift: S::f32s,
    centre: S::f32s,
    pull: S::f32s,
    /// A bracket on the multiplier.
    low: S::f32s,
    high: S::f32s,
    is_open: S::mask32s,
}

impl<S: Simd> Search<S> {
    #[inline(always)]
    fn new(problem: &Problem<S>, row: &Summary<S::f32s>) -> Self {
        let zero = S::f32s::splat(row.mean.token(), 0.0);
        Self {
            multiplier: side::first_guess(problem),
            shift: zero,
            centre: row.mean,
            pull: zero,
            low: zero,
            high: zero + f32::MAX,
            is_open: problem.is_wanted,
        }
    }

    /// Moves to the solution on `face`, which the current guess picked.
    #[inline(always)]
    fn refine(
        &mut self,
        face: &Face<S>,
        problem: &Problem<S>,
        row: &Summary<S::f32s>,
        is_careful: bool,
    ) {
        let step = problem.step;
        let share = face.kept.to_float::<S::f32s>().recip();
        let (mean_d, freed) = (face.kept_d * share, face.clipped_w * share);
        // On this face, x·w⁺ = x·w + drift + slope·spread.
        let spread = (face.kept_dd - face.kept_d * mean_d).max(0.0);
        let drift = face.clipped_w.mul_sub(mean_d, face.clipped_wd);
        let base = step.mul_add(spread, problem.prediction + 1.0 + drift);
        let mut multiplier = side::multiplier(problem, base, spread);

        let shift_error = freed - (step + self.multiplier) * mean_d - self.shift;
        let shift_scale =
            ((face.kept_dd * share).sqrt()).mul_add(step.abs() + self.multiplier, freed);
        let is_on_simplex = shift_error.abs().simd_le(shift_scale * SOLVER_TOLERANCE);
        if is_careful {
            multiplier = self.safeguard(multiplier, is_on_simplex);
        }
        let is_still = (multiplier - self.multiplier).abs().simd_le(multiplier * SOLVER_TOLERANCE);

        // Where `slope·d` and the shift would cancel, centre on the face and measure it again.
        let offset = (step + multiplier) * mean_d;
        let face_centre = (self.centre + mean_d).clamp(row.least, row.greatest);
        let recentres = offset.abs().simd_gt(RECENTRE_ABOVE) & face_centre.simd_ne(self.centre);

        let pull = multiplier.mul_add(spread, drift) - step * (row.squared_norm - spread);
        let is_open = self.is_open;
        self.multiplier = is_open.select(multiplier, self.multiplier);
        self.shift = is_open.select(recentres.select(freed, freed - offset), self.shift);
        self.centre = (is_open & recentres).select(face_centre, self.centre);
        self.pull = is_open.select(pull, self.pull);
        self.is_open &= recentres | !(is_on_simplex & is_still);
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
