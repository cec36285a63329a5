// The exact prox on the simplex, without sorting. Twin of src/engine/cpu/set/simplex.rs.
//
// The answer is max(w + slope·d + shift, 0) with d = x − centre. A guess at the scalars picks a
// face of the simplex; one pass measures that face; and on a known face the scalars have a closed
// form. This repeats until they stand still. docs/engines.md has the derivation.

const INITIAL_WEIGHT = 1.0 / f32(FEATURES);

// Sums over the coordinates that a guess keeps, and over those that it clips to zero.
struct Face {
    kept: f32,
    kept_d: f32,
    kept_dd: f32,
    clipped_w: f32,
    clipped_wd: f32,
}

// The current guess.
struct Search {
    multiplier: f32,
    shift: f32,
    centre: f32,
    pull: f32,
    // A bracket on the multiplier.
    low: f32,
    high: f32,
    is_open: bool,
}

fn find_prox(problem: Problem) -> Prox {
    let guess = first_guess(problem.prediction);
    var search = Search(guess, 0.0, row.mean, 0.0, 0.0, LARGEST, problem.is_wanted);
    for (var passes = 0u; passes < MAX_PASSES; passes++) {
        let face = measure(problem.step + search.multiplier, search.shift, search.centre);
        if search.is_open {
            refine(&search, face, problem, passes >= NEWTON_PASSES);
        }
        if everyone(!search.is_open) {
            break;
        }
    }
    let is_solved = !search.is_open && is_within(search.shift, LARGEST);
    return Prox(problem.step + search.multiplier, search.centre, search.shift, search.pull, is_solved);
}

fn adopt(prox: Prox, round: u32) {
    for (var quad = 0u; quad < QUADS; quad++) { // unroll
        let moved = fma(vec4f(prox.slope), x[quad] - prox.centre, w[quad]) + prox.shift;
        w[quad] = select(vec4f(), max(moved, vec4f()), is_feature(quad));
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

fn measure(slope: f32, shift: f32, centre: f32) -> Face {
    var face = Face();
    for (var quad = 0u; quad < QUADS; quad++) { // unroll
        let d = x[quad] - centre;
        let is_kept = (fma(vec4f(slope), d, w[quad]) >= vec4f(-shift)) & is_feature(quad);
        absorb(&face, w[quad].x, d.x, is_kept.x);
        absorb(&face, w[quad].y, d.y, is_kept.y);
        absorb(&face, w[quad].z, d.z, is_kept.z);
        absorb(&face, w[quad].w, d.w, is_kept.w);
    }
    let kept = team_sum(vec4f(face.kept, face.kept_d, face.kept_dd, 0.0));
    let clipped = team_sum(vec4f(face.clipped_w, face.clipped_wd, 0.0, 0.0));
    return Face(kept.x, kept.y, kept.z, clipped.x, clipped.y);
}

fn absorb(face: ptr<function, Face>, weight: f32, d: f32, is_kept: bool) {
    let kept_d = select(0.0, d, is_kept);
    let clipped_w = select(weight, 0.0, is_kept);
    face.kept += select(0.0, 1.0, is_kept);
    face.kept_d += kept_d;
    face.kept_dd = fma(kept_d, d, face.kept_dd);
    face.clipped_w += clipped_w;
    face.clipped_wd = fma(clipped_w, d, face.clipped_wd);
}

// Moves to the solution on `face`, which the current guess picked.
fn refine(search: ptr<function, Search>, face: Face, problem: Problem, is_careful: bool) {
    let share = 1.0 / face.kept;
    let mean_d = face.kept_d * share;
    let freed = face.clipped_w * share;
    // On this face, x·w⁺ = x·w + drift + slope·spread.
    let spread = max(face.kept_dd - face.kept_d * mean_d, 0.0);
    let drift = face.clipped_w * mean_d - face.clipped_wd;
    let base = 1.0 + problem.prediction + drift + problem.step * spread;
    var multiplier = side_multiplier(base, spread);

    let shift_error = freed - (problem.step + search.multiplier) * mean_d - search.shift;
    let shift_scale = sqrt(face.kept_dd * share) * (abs(problem.step) + search.multiplier) + freed;
    let is_on_simplex = abs(shift_error) <= shift_scale * SOLVER_TOLERANCE;
    if is_careful {
        multiplier = safeguard(search, multiplier, is_on_simplex);
    }
    let is_still = abs(multiplier - search.multiplier) <= multiplier * SOLVER_TOLERANCE;

    // Where slope·d and the shift would cancel, centre on the face and measure it again.
    let offset = (problem.step + multiplier) * mean_d;
    let face_centre = clamp(search.centre + mean_d, row.least, row.greatest);
    let recentres = abs(offset) > RECENTRE_ABOVE && face_centre != search.centre;

    search.multiplier = multiplier;
    search.shift = select(freed - offset, freed, recentres);
    search.centre = select(search.centre, face_centre, recentres);
    search.pull = multiplier * spread + drift - problem.step * (row.squared_norm - spread);
    search.is_open = recentres || !(is_on_simplex && is_still);
}

// Newton's method on both scalars at once can cycle. This holds the multiplier until the shift
// has converged, as it must, and then bisects if the proposal leaves the bracket.
fn safeguard(search: ptr<function, Search>, proposal: f32, is_on_simplex: bool) -> f32 {
    let current = search.multiplier;
    if !is_on_simplex {
        return current;
    }
    search.low = select(search.low, current, proposal >= current);
    search.high = select(search.high, current, proposal <= current);
    let is_inside = proposal > search.low && proposal < search.high;
    return select((search.low + search.high) * 0.5, proposal, is_inside);
}
