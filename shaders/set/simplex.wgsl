// This `<solver>` finds the exact prox on the simplex, without sorting. Twin of
// src/engine/cpu/set/simplex.rs.
//
// The answer is max(w + slope·d + shift, 0) with d = x − centre. A guess at the scalars picks a
// face of the simplex; one pass measures that face; and on a known face the scalars have a closed
// form. If those pick the same face, they are the answer. docs/internals/engines.md has the
// derivation.

// from host import MAX_PASSES, NEWTON_PASSES, QUADS, RECENTRE_ABOVE, RENORMALISE_EVERY
// from host import SOLVER_TOLERANCE
// from math import LARGEST, is_within, sum_of
// from prox import Displacement, ProxProblem, Prox
// from race import row, w, x
// from set/face import ClipRule, FaceSums, agree, measure, offsets_afresh
// from side import first_guess, side_multiplier
// from team import everyone, is_feature, team_sum

// The current guess.
struct FaceSearch {
    multiplier: f32,
    shift: f32,
    centre: f32,
    pull: f32,
    // A bracket on the multiplier.
    low: f32,
    high: f32,
    is_open: bool,
}

fn find_prox(problem: ProxProblem) -> Prox {
    let guess = first_guess(problem.prediction);
    var search = FaceSearch(guess, 0.0, row.mean, 0.0, 0.0, LARGEST, problem.is_wanted);
    for (var passes = 0u; passes < MAX_PASSES; passes++) {
        let is_careful = passes >= NEWTON_PASSES;
        let centre = search.centre;
        let face = measure(cut_of(search, problem), centre);
        var may_close = true;
        if search.is_open {
            may_close = refine(&search, face, problem, is_careful);
        }
        let is_same_face = agree(face, cut_of(search, problem), centre);
        search.is_open &= !(may_close & (is_careful | is_same_face));
        if everyone(!search.is_open) {
            break;
        }
    }
    let is_solved = !search.is_open & is_within(search.shift, LARGEST);
    let cut = cut_of(search, problem);
    return Prox(cut.slope, search.centre, 0.0, cut.shift, search.pull, is_solved);
}

// Takes each weight's fall directly, since w − w⁺ would lose its digits to those of w.
fn displacement(problem: ProxProblem, prox: Prox) -> Displacement {
    var losses = vec4f();
    var squares = vec4f();
    for (var quad = 0u; quad < QUADS; quad++) { // unroll
        let d = offsets_afresh(prox.centre, quad);
        let unclipped = fma(vec4f(-prox.slope), d, vec4f(-prox.shift));
        let fall = select(vec4f(), min(unclipped, w[quad]), is_feature(quad));
        let from_v = fma(vec4f(problem.step), x[quad], fall);
        losses = fma(fall, d, losses);
        squares = fma(from_v, from_v, squares);
    }
    let sums = team_sum(vec4f(sum_of(losses), sum_of(squares), 0.0, 0.0));
    return Displacement(-sums.x, sums.y, 0.0);
}

fn adopt(prox: Prox, round: u32) {
    for (var quad = 0u; quad < QUADS; quad++) { // unroll
        let moved = fma(vec4f(prox.slope), x[quad] - prox.centre, w[quad]) + prox.shift;
        // No weight exceeds 1, and an addition saturates for free where `max` is an instruction.
        w[quad] = select(vec4f(), saturate(moved), is_feature(quad));
    }
    if (round + 1u) % RENORMALISE_EVERY == 0u {
        var total = vec4f();
        for (var quad = 0u; quad < QUADS; quad++) { // unroll
            total += w[quad];
        }
        let scale = 1.0 / team_sum(vec4f(sum_of(total))).x;
        for (var quad = 0u; quad < QUADS; quad++) { // unroll
            w[quad] *= scale;
        }
    }
}

fn cut_of(search: FaceSearch, problem: ProxProblem) -> ClipRule {
    return ClipRule(problem.step + search.multiplier, search.shift);
}

// Moves to the solution on `face`, which the current guess picked. Returns false if that cannot
// be the answer yet.
fn refine(search: ptr<function, FaceSearch>, face: FaceSums, problem: ProxProblem, is_careful: bool) -> bool {
    let share = 1.0 / face.kept;
    let mean_d = face.kept_d * share;
    let freed = face.clipped_w * share;
    // On this face, x·w⁺ = x·w + drift + slope·spread.
    let spread = max(face.kept_dd - face.kept_d * mean_d, 0.0);
    let drift = face.clipped_w * mean_d - face.clipped_wd;
    let base = 1.0 + problem.prediction + drift + problem.step * spread;
    var multiplier = side_multiplier(base, spread);

    var may_close = true;
    if is_careful {
        // A coordinate on the face's edge can flip for ever, so here small moves count as none.
        let error = freed - (problem.step + search.multiplier) * mean_d - search.shift;
        let scale = sqrt(face.kept_dd * share) * (abs(problem.step) + search.multiplier) + freed;
        let is_on_simplex = abs(error) <= scale * SOLVER_TOLERANCE;
        multiplier = safeguard(search, multiplier, is_on_simplex);
        let change = abs(multiplier - search.multiplier);
        may_close = is_on_simplex & (change <= multiplier * SOLVER_TOLERANCE);
    }

    // Where slope·d and the shift would cancel, centre on the face and measure it again.
    let slope = problem.step + multiplier;
    let face_centre = clamp(search.centre + mean_d, row.least, row.greatest);
    let recentres = (abs(slope * face.kept_d) > RECENTRE_ABOVE) & (face_centre != search.centre);

    search.multiplier = multiplier;
    search.shift = select(freed - slope * mean_d, freed, recentres);
    search.centre = select(search.centre, face_centre, recentres);
    search.pull = multiplier * spread + drift - problem.step * (row.squared_norm - spread);
    return may_close & !recentres;
}

// Newton's method on both scalars at once can cycle. This holds the multiplier until the shift
// has converged, as it must, and then bisects if the proposal leaves the bracket.
fn safeguard(search: ptr<function, FaceSearch>, proposal: f32, is_on_simplex: bool) -> f32 {
    let current = search.multiplier;
    if !is_on_simplex {
        return current;
    }
    search.low = select(search.low, current, proposal >= current);
    search.high = select(search.high, current, proposal <= current);
    let is_inside = (proposal > search.low) & (proposal < search.high);
    return select((search.low + search.high) * 0.5, proposal, is_inside);
}
