//! A learner's state, apart from its weights.

/// A learner's scalars and its observers' sums, in the same form from every engine.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tally {
    /// ε for the next round.
    pub epsilon: f64,
    /// The latest round's prediction.
    pub prediction: f64,
    /// Rounds whose residual exceeded ε, warm-up included.
    pub updates: u32,
    /// The round, counted from 1, in which the learner's numbers stopped meaning anything.
    /// From then on the rest of the tally is arbitrary.
    pub diverged_in: Option<u32>,
    /// Σ (y − p)² over the scored rounds.
    pub squared_error: f64,
    /// Σ log(1 + p) − log(1 + y) over the scored rounds, if observed.
    pub excess_return: f64,
}
