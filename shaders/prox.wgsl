// Declares the problem that every solver in set/ takes, and the form of its answer. Twin of
// src/engine/cpu/prox.rs.
//
// A solver supplies `find_prox(ProxProblem) -> Prox`, which leaves the weights alone,
// `displacement(ProxProblem, Prox)`, and `adopt(Prox, round)`, which moves them.

// Find the prox of the side loss and the penalty over the set, at v = w + step·x.
struct ProxProblem {
    // x·w
    prediction: f32,
    step: f32,
    // Whether this team needs the answer. If not, the other teams do not wait for it.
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
    // The penalty at w⁺, times its weight.
    penalty: f32,
}
