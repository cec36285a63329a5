// The question that every solver answers, and the form of its answer. Twin of
// src/engine/cpu/prox.rs.
//
// A solver supplies `find_prox(Problem) -> Prox`, which leaves the weights alone,
// `displacement(Problem, Prox)`, and `adopt(Prox, round)`.

// Find the prox of the side loss and the penalty over the set, at v = w + step·x.
struct ProxProblem {
    // x·w
    prediction: f32,
    step: f32,
    // If not, the other teams do not wait for the answer.
    is_wanted: bool,
}

// The prox w⁺, in scalars: w + slope·(x − centre) + coarse + shift, mapped into the set.
struct Prox {
    slope: f32,
    centre: f32,
    // Only the nested solver needs a second float for its shift.
    coarse: f32,
    shift: f32,
    // x·(w⁺ − v)
    pull: f32,
    is_solved: bool,
}

// How far a prox moves, which is what its Moreau envelope depends on.
struct Displacement {
    // x·(w⁺ − w)
    gain: f32,
    // ‖w⁺ − v‖²
    squared_distance: f32,
    // At w⁺, with its weight.
    penalty: f32,
}
