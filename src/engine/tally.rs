//! A tally is a learner's running sums and scalars: its state apart from its vectors. Every engine
//! reports tallies in this form, for `verify` to compare and `metrics` to score.

use serde::{Deserialize, Serialize};

/// A learner's scalars and its observers' sums, in the same form from every engine.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    /// ε for the next round; if it is drawn, the latest draw.
    pub epsilon: f64,
    /// The latest round's w·x, also where the average of the weights is what is scored.
    pub prediction: f64,
    /// The number of rounds that took a step, warm-up included.
    pub updates: u32,
    /// The round, counted from 1, in which the learner's numbers stopped meaning anything.
    /// From then on the rest of the tally is arbitrary.
    pub diverged_in: Option<u32>,
    /// Σ (y − p)² over the scored rounds.
    pub squared_error: f64,
    /// Σ log(1 + p) − log(1 + y) over the scored rounds, if observed.
    pub excess_return: f64,
    /// The number of scored rounds with `y·p ≤ 0`, if observed.
    pub mistakes: u32,
    /// Σ φ(p, y) over the scored rounds, if the learner has a loss.
    pub loss: f64,
    pub regret: Option<ThresholdRegret>,
    pub cost: Option<WeightRegretSums>,
    /// The dual objective, if the learner has dual variables.
    pub dual: Option<f64>,
    pub trades: Option<Box<BacktestSums>>,
}

/// A back-test's sums over the scored rounds, where n is a round's return after costs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct BacktestSums {
    /// The total amount bought and sold.
    pub traded: f64,
    /// Σ log(1 + n) − log(1 + y)
    pub net_excess: f64,
    /// Σ (n − y)
    pub active: f64,
    /// Σ (n − y)²
    pub active_squares: f64,
    /// The number of assets held, summed over the rounds.
    pub holdings: f64,
    /// The logarithm of the portfolio's peak value over its present value.
    pub drawdown: f64,
    /// The greatest `drawdown` so far.
    pub deepest: f64,
}

/// The learner's side of weight regret, counted from the first round.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct WeightRegretSums {
    /// Σ φ(p, y) + l1·‖w‖₁ + l2·‖w‖²/2
    pub total: f64,
    /// The greatest `|φ′|·‖x‖ + l2·‖w‖` so far, which bounds the gradients' norms. Dual averaging
    /// takes no gradient of the l2 term, and leaves it out.
    pub steepest: f64,
}

/// Threshold regret, counted from the first round.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ThresholdRegret {
    /// Σ fₜ(εₜ) − fₜ(ε) for each ε of the grid.
    pub against: Vec<f64>,
    /// The greatest Rₜ/√t so far, and at least 0.
    pub peak: f64,
    /// The greatest |f′| on [ν, D] so far.
    pub steepest: f64,
    /// AdaHedge's Δ, if ε is drawn.
    pub mixability_gap: f64,
}

impl ThresholdRegret {
    /// The regret against the best point of the grid.
    pub fn total(&self) -> f64 {
        self.against.iter().copied().fold(f64::NEG_INFINITY, f64::max)
    }
}
