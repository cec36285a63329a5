//! A learner's state, apart from its weights.

/// A learner's scalars and its observers' sums, in the same form from every engine.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tally {
    /// ε for the next round; if it is drawn, the latest draw.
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
    pub regret: Option<Regret>,
}

/// Threshold regret, counted from the first round.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Regret {
    /// Σ fₜ(εₜ) − fₜ(ε) for each ε of the grid.
    pub against: Vec<f64>,
    /// The greatest Rₜ/√t so far, and at least 0.
    pub peak: f64,
    /// The greatest |f′| on [ν, D] so far.
    pub steepest: f64,
    /// AdaHedge's Δ, if ε is drawn.
    pub mixability_gap: f64,
}

impl Regret {
    /// Against the best point of the grid.
    pub fn total(&self) -> f64 {
        self.against.iter().copied().fold(f64::NEG_INFINITY, f64::max)
    }
}
