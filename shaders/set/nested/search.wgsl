// This `<solver>` finds the proxes that set/free and set/simplex cannot. It runs Newton's method on
// the set's multiplier (the shift) inside Newton's method on the side loss's multiplier. Twin of
// src/engine/cpu/set/nested/search.rs. docs/internals/engines.md has the derivation.

// from host import JOINT_PASSES, LEAST_RATE, MAX_PASSES, NESTED_TOLERANCE, SET, SET_BUDGET
// from host import SET_L1_BALL, SET_SIMPLEX, UNBOUNDED
// from chunk import opaque
// from math import EPSILON, is_within
// from prox import ProxProblem, Prox
// from race import row, setting
// from set/nested/bracket import RootBracket, above, is_tight, narrow
// from set/nested/passes import ProxGuessSums, measure
// from side import first_guess, side_multiplier
// from team import everyone

const SUMS_TO_ONE = SET == SET_SIMPLEX || SET == SET_BUDGET;

// The current guess.
struct NewtonSearch {
    multiplier: f32,
    coarse: f32,
    shift: f32,
    pull: f32,
    multipliers: RootBracket,
    shifts: RootBracket,
    // Whether the multiplier is final, and only the shift's last digits are sought.
    is_polishing: bool,
    is_open: bool,
}

// The multiplier's next value, and whether that is final.
struct Move {
    multiplier: f32,
    is_settled: bool,
}

fn find_prox(problem: ProxProblem) -> Prox {
    let guess = first_guess(problem.prediction);
    let shifts = above(-UNBOUNDED, abs(problem.step + guess) * reach());
    let multipliers = above(0.0, guess);
    var search = NewtonSearch(guess, 0.0, 0.0, 0.0, multipliers, shifts, false, problem.is_wanted);
    for (var passes = 0u; passes < MAX_PASSES; passes++) {
        let response = measure(prox_of(search, problem));
        if search.is_open {
            refine(&search, response, problem, passes);
        }
        if everyone(!search.is_open) {
            break;
        }
    }
    return prox_of(search, problem);
}

fn prox_of(search: NewtonSearch, problem: ProxProblem) -> Prox {
    // Every pass must see the same slope and shifts, however a compiler would regroup their sums.
    let slope = opaque(problem.step + search.multiplier);
    let is_solved = !search.is_open && is_within(abs(slope) + abs(search.shift), UNBOUNDED);
    return Prox(slope, centre(), search.coarse, search.shift, search.pull, is_solved);
}

fn centre() -> f32 {
    return select(0.0, row.mean, SUMS_TO_ONE);
}

// The greatest |d|, where d = x − centre.
fn reach() -> f32 {
    return max(row.greatest - centre(), centre() - row.least);
}

fn refine(search: ptr<function, NewtonSearch>, response: ProxGuessSums, problem: ProxProblem, passes: u32) {
    // How far the guess is past the set's bound on a sum, that bound, and whether it binds.
    var excess = response.excess;
    var bound = 1.0;
    var binds = SUMS_TO_ONE;
    if SET == SET_L1_BALL {
        bound = setting.radius;
        excess -= bound;
        binds = search.coarse + search.shift < 0.0 || excess > 0.0;
    }
    excess = select(0.0, excess, binds);

    let is_sloped = binds && response.rate > LEAST_RATE;
    let share = select(0.0, 1.0 / response.rate, is_sloped);
    let mean_d = response.rate_d * share;
    let rounding = abs(search.shift) * EPSILON;
    let allowed = select(response.size, bound, SET == SET_L1_BALL) * NESTED_TOLERANCE + rounding * response.rate * 2.0;
    let is_met = abs(excess) <= allowed;
    let is_feasible = is_met || is_tight(search.shifts);
    let newton = search.shift - excess * share;

    // With the constraint met, x·w⁺ = x·w + gain + spread·(the multiplier's move).
    let gain = response.gain - excess * mean_d;
    let spread = max(response.rate_dd - response.rate_d * mean_d, 0.0);
    let may_move = is_sloped && passes < JOINT_PASSES;
    let next = next_multiplier(search, 1.0 + problem.prediction + gain, spread, is_feasible, may_move);
    let moved = opaque(next.multiplier - search.multiplier);

    let starts_anew = is_feasible || moved != 0.0;
    var shifts = search.shifts;
    shifts.stride = max(shifts.stride, abs(excess));
    let narrowed = narrow(&shifts, search.shift, excess, newton);
    var shift = select(narrowed, newton - moved * mean_d, starts_anew);
    if SET == SET_L1_BALL {
        shift = min(shift, -search.coarse);
    }

    search.pull = gain - problem.step * row.squared_norm;
    if is_feasible && next.is_settled {
        // A shift too large to meet the constraint to its last digits is moved into `coarse`.
        let is_large = rounding * max(response.rate, 1.0) * 2.0 > bound * NESTED_TOLERANCE;
        if !((is_large || !is_met) && abs(search.shift) > abs(search.coarse) * NESTED_TOLERANCE) {
            search.is_open = false;
            return;
        }
        search.is_polishing = true;
        search.coarse += search.shift;
        shift = 0.0;
    }
    search.shift = shift;
    search.multiplier = next.multiplier;
    if starts_anew {
        shifts = above(-UNBOUNDED, abs(moved) * reach() + abs(search.coarse) * EPSILON);
    }
    search.shifts = shifts;
}

// Only a feasible guess says on which side the root lies.
fn next_multiplier(search: ptr<function, NewtonSearch>, growth: f32, spread: f32, is_feasible: bool, may_move: bool) -> Move {
    let current = search.multiplier;
    let proposal = side_multiplier(growth - spread * current, spread);
    var multipliers = search.multipliers;
    if abs(proposal - current) <= current * NESTED_TOLERANCE || is_tight(multipliers) || search.is_polishing {
        return Move(current, true);
    }
    if !is_feasible {
        return Move(select(current, clamp(proposal, current * 0.5, current * 2.0), may_move), false);
    }
    let narrowed = narrow(&multipliers, current, current - proposal, proposal);
    search.multipliers = multipliers;
    return Move(narrowed, false);
}
