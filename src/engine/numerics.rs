//! This module holds the constants and the choice of solver on which the engines must agree.
//! `gpu::source` gives the shaders these same values, and `verify` and `metrics` read a few.

use crate::learner::{Parameters, Penalty, Set, Structure};

/// How the float32 engines find a prox.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ProxSolver {
    /// A closed form.
    Free,
    /// Newton's method on the faces of the simplex.
    Simplex,
    /// One root finder inside another, for every other set and for every penalty.
    Nested(NestedProxKind),
}

/// What the nested solver does to the weights, given its two scalars.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NestedProxKind {
    Clip,
    Soft,
    Group,
    L1Ball,
    L2Ball,
}

impl ProxSolver {
    pub fn of(structure: Structure) -> Self {
        match (structure.penalty, structure.set) {
            // The gradient family only projects, and onto most sets in closed form.
            (_, Set::Simplex) if structure.is_gradient() => Self::Nested(NestedProxKind::Clip),
            (_, Set::Budget | Set::Box | Set::L2Ball) if structure.is_gradient() => Self::Free,
            (Penalty::Switching | Penalty::L1, _) => Self::Nested(NestedProxKind::Soft),
            (Penalty::Group, _) => Self::Nested(NestedProxKind::Group),
            (Penalty::None, Set::Free) => Self::Free,
            (Penalty::None, Set::Simplex) if !structure.is_capped => Self::Simplex,
            (Penalty::None, Set::Simplex | Set::Budget | Set::Box) => {
                Self::Nested(NestedProxKind::Clip)
            }
            (Penalty::None, Set::L1Ball) => Self::Nested(NestedProxKind::L1Ball),
            (Penalty::None, Set::L2Ball) => Self::Nested(NestedProxKind::L2Ball),
        }
    }

    /// The number of passes after which the solver gives up, and the learner counts as diverged.
    pub fn max_passes(self) -> u32 {
        match self {
            Self::Free => 1,
            Self::Simplex => 100,
            Self::Nested(_) => 400,
        }
    }
}

/// A prediction, a gradient or a rule's state this large marks a learner as diverged. A billion such numbers can
/// still be squared and summed in float32.
pub const DIVERGED: f32 = 1e14;

/// A row whose ‖x‖² is at most this counts as zero, since float32 underflows soon after.
pub const NEGLIGIBLE_NORM: f32 = 1e-30;

/// The number of rounds above which a gradient learner's steps can fall below its weights'
/// rounding. Each of its numbers then has a second float, the carry, which keeps what rounding
/// would lose.
pub const COMPENSATED_ABOVE: u32 = 100_000;

/// A step that ends this many times its set's size away is brought near before it is projected.
pub const FAR: f32 = 64.0;

/// Caps fill the simplex if they sum to this, as a cap of 1/N is rounded.
pub const NEARLY_ONE: f32 = 0.999_999;

/// A weight must be larger than this to count as a holding.
pub const LEAST_HOLDING: f32 = 1e-6;

/// A bound that stands for none. Drivers assume that floats are never infinite.
pub const UNBOUNDED: f32 = 1e30;

/// [`Parameters::bounds`], within ±[`UNBOUNDED`].
pub fn finite_bounds(parameters: &Parameters, structure: Structure) -> [f32; 2] {
    parameters.bounds(structure).map(|bound| (bound as f32).clamp(-UNBOUNDED, UNBOUNDED))
}

/// The floor on the growth 1 + p in a first guess, for weights that lose nearly everything.
pub const LEAST_GROWTH: f32 = 0.01;

/// The bracketed simplex solver stops once a pass moves its unknown by less than this share of its
/// size, which is a little above the rounding of its sums.
pub const SOLVER_TOLERANCE: f32 = 2e-6;

/// Passes of plain Newton before the simplex solver turns to its slower, bracketed method.
pub const NEWTON_PASSES: u32 = 12;

/// Passes in which the nested solver moves both its scalars at once, though neither is bracketed.
pub const JOINT_PASSES: u32 = 2;

/// The nested solver answers with a guess that it has measured, as one more step could cross a kink
/// of many tied weights. So it asks more of that guess: to be right to this share of its terms.
pub const NESTED_TOLERANCE: f32 = 4.0 * f32::EPSILON;

/// Newton's steps must shrink at least by this factor. At a kink they can crawl instead.
pub const LEAST_PROGRESS: f32 = 0.8;

/// The least derivative of the constraint by the shift at which Newton's step is trusted.
pub const LEAST_RATE: f32 = 1e-3;

/// How far from 1 the nested solver lets the weights' sum stray before it repairs it.
pub const SUM_SLACK: f32 = 1e-6;

/// The simplex solver moves its centre when the shifts that it has to cancel sum to more than this.
pub const RECENTRE_ABOVE: f32 = 1.0;

/// The number of rounds between divisions of the weights on the simplex by their sum. The solver
/// preserves the sum that it is given, rounding errors included.
pub const RENORMALISE_EVERY: u32 = 16;

/// AdaHedge's rate is ln K over its total mixability gap, which starts at 0. This floor keeps the
/// rate finite, and is far below any gap that matters.
pub const LEAST_MIXABILITY_GAP: f32 = 1e-20;

/// AdaHedge scales its exponentials to stay under e to this power, beside which 1 is negligible.
pub const GREATEST_EXPONENT: f32 = 30.0;
