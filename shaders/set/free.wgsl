// This `<solver>` finds the prox without a constraint: w⁺ = v + θx. Twin of
// src/engine/cpu/set/free.rs.

// from host import NEGLIGIBLE_NORM, QUADS
// from math import LARGEST, is_within
// from prox import Displacement, ProxProblem, Prox
// from race import row, w, x
// from side import side_multiplier

fn find_prox(problem: ProxProblem) -> Prox {
    let base = 1.0 + problem.prediction + problem.step * row.squared_norm;
    let multiplier = side_multiplier(base, row.squared_norm);
    let slope = problem.step + multiplier;
    return Prox(slope, 0.0, 0.0, 0.0, multiplier * row.squared_norm, is_within(slope, LARGEST));
}

fn displacement(problem: ProxProblem, prox: Prox) -> Displacement {
    let multiplier = prox.pull / max(row.squared_norm, NEGLIGIBLE_NORM);
    return Displacement(prox.slope * row.squared_norm, prox.pull * multiplier, 0.0);
}

fn adopt(prox: Prox, round: u32) {
    for (var quad = 0u; quad < QUADS; quad++) { // unroll
        w[quad] += prox.slope * x[quad];
    }
}
