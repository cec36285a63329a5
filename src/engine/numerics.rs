//! Constants on which the engines must agree. The shaders are given these same values.

/// A prediction this large marks a learner as diverged. A billion such residuals can still be
/// squared and summed in float32.
pub const DIVERGED: f32 = 1e14;

/// A row whose ‖x‖² is at most this counts as zero, since float32 underflows soon after.
pub const NEGLIGIBLE_NORM: f32 = 1e-30;

/// The bracketed simplex solver stops once a pass moves its unknowns by less than this share of their
/// size, which is a little above the rounding of its sums.
pub const SOLVER_TOLERANCE: f32 = 2e-6;

/// Passes of plain Newton before the simplex solver turns to its slower, bracketed method.
pub const NEWTON_PASSES: u32 = 12;

/// Passes after which the simplex solver gives up, and the learner counts as diverged.
pub const MAX_PASSES: u32 = 100;

/// The simplex solver moves its centre when the shifts that it has to cancel sum to more than this.
pub const RECENTRE_ABOVE: f32 = 1.0;

/// Every so many rounds, weights on the simplex are divided by their sum. The solver preserves
/// the sum that it is given, rounding errors included.
pub const RENORMALISE_EVERY: u32 = 16;

/// AdaHedge's rate is ln K over its total mixability gap, which starts at 0. This floor keeps the
/// rate finite, and is far below any gap that matters.
pub const LEAST_MIXABILITY_GAP: f32 = 1e-20;

/// AdaHedge scales its exponentials to stay under e to this power, beside which 1 is negligible.
pub const GREATEST_EXPONENT: f32 = 30.0;
