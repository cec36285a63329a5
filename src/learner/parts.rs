//! Declares the parts from which a learner is composed, and the choices for each. `spec` reads the
//! choices by name, and the engines pick their code by them.

use crate::named::{Named, named_enum};

named_enum! {
    /// A spec key that chooses code rather than a number.
    pub enum Part {
        Variant = "variant",
        Set = "set",
        Side = "side",
        Threshold = "threshold",
        Penalty = "penalty",
        Measure = "measure",
        Loss = "loss",
        Schedule = "schedule",
        Order = "order",
        Average = "average",
        Intercept = "intercept",
    }
}

impl Part {
    /// The names from which a spec may choose.
    pub fn choices(self) -> Vec<&'static str> {
        match self {
            Self::Variant => Variant::names(),
            Self::Set => Set::names(),
            Self::Side => SideLoss::names(),
            Self::Threshold => vec![Threshold::Gradient.name(), Threshold::Hedge.name()],
            Self::Penalty => Penalty::names(),
            Self::Measure => ErrorMeasure::names(),
            Self::Loss => Loss::names().into_iter().filter(|&name| name != "perceptron").collect(),
            Self::Schedule => Schedule::names(),
            Self::Order => Order::names(),
            Self::Average | Self::Intercept => [false, true].map(flag_name).into(),
        }
    }

    /// Whether the part's choices are written as `true` and `false`.
    pub fn is_flag(self) -> bool {
        matches!(self, Self::Average | Self::Intercept)
    }
}

pub fn flag_name(flag: bool) -> &'static str {
    if flag { "true" } else { "false" }
}

named_enum! {
    /// The Passive-Aggressive step rule (Crammer et al., 2006).
    pub enum Variant {
        /// The shortest step that brings the residual down to ε.
        Pa = "pa",
        /// The `pa` step, with its multiplier τ at most C.
        Pa1 = "pa1",
        /// The `pa` step, damped by 1/(2C).
        Pa2 = "pa2",
    }
}

named_enum! {
    /// The set in which the weights must lie.
    pub enum Set {
        Free = "free",
        /// Σw = 1 and w ≥ 0, and w ≤ cap if there is one.
        Simplex = "simplex",
        /// Σw = 1
        Budget = "budget",
        /// ‖w‖₁ ≤ radius
        L1Ball = "l1-ball",
        /// ‖w‖₂ ≤ radius
        L2Ball = "l2-ball",
        /// lower ≤ w ≤ upper
        Box = "box",
    }
}

impl Set {
    pub fn sums_to_one(self) -> bool {
        matches!(self, Self::Simplex | Self::Budget)
    }

    pub fn is_ball(self) -> bool {
        matches!(self, Self::L1Ball | Self::L2Ball)
    }

    pub fn is_bounded(self) -> bool {
        !matches!(self, Self::Free | Self::Budget)
    }
}

named_enum! {
    /// The side loss: the smooth part of h in the prox `argmin h(u) + ‖u − v‖²/(2λ)`, where v is
    /// the weights after the Passive-Aggressive step.
    pub enum SideLoss {
        None = "none",
        /// −log(1 + x·w)
        LogReturn = "log-return",
        /// −x·w
        LinearReturn = "linear-return",
    }
}

named_enum! {
    /// The non-smooth part of h, which is added to the side loss in the prox.
    pub enum Penalty {
        None = "none",
        /// Σ ρᵢ·|uᵢ − wᵢ|, where w is held now
        Switching = "switching",
        /// Σ ρᵢ·|uᵢ|
        L1 = "l1",
        /// Σ ρ_g·‖u_g‖₂
        Group = "group",
    }
}

named_enum! {
    /// How ε moves from round to round.
    pub enum Threshold {
        Fixed = "fixed",
        /// The APAS paper's projected gradient step on the Moreau envelope.
        Gradient = "gradient",
        /// Drawn each round from AdaHedge over a grid of values.
        Hedge = "hedge",
        /// Whatever a threshold rule makes of the paper's gradient. A spec names the rule.
        Rule = "rule",
    }
}

impl Threshold {
    /// Whether ε starts from its parameter, and moves by the paper's gradient.
    pub fn follows_gradient(self) -> bool {
        matches!(self, Self::Gradient | Self::Rule)
    }
}

named_enum! {
    /// The tracking error that SLAIT minimises.
    pub enum ErrorMeasure {
        /// Empirical tracking error: the mean of (y − p)².
        Ete = "ete",
        /// Downside risk: the mean of max(y − p, 0)².
        Dr = "dr",
    }
}

named_enum! {
    /// φ(p, y), for a prediction p of the target y.
    pub enum Loss {
        /// (p − y)²
        Squared = "squared",
        /// |p − y|
        Absolute = "absolute",
        /// max(1 − y·p, 0)
        Hinge = "hinge",
        /// log(1 + exp(−y·p))
        Logistic = "logistic",
        /// −y·p
        Linear = "linear",
        /// max(−y·p, 0), on which gradient descent is the perceptron. A spec cannot choose it.
        Perceptron = "perceptron",
        /// −log(1 + p), for a portfolio that has no target.
        LogWealth = "log-wealth",
    }
}

impl Loss {
    pub fn needs_labels(self) -> bool {
        matches!(self, Self::Hinge | Self::Logistic | Self::Perceptron)
    }

    /// Whether the loss is 0 for good enough predictions, so that some rounds take no step.
    pub fn can_be_passive(self) -> bool {
        matches!(self, Self::Hinge | Self::Perceptron)
    }
}

named_enum! {
    /// How the rate ηₜ falls with the round t, counted from 1.
    pub enum Schedule {
        /// η
        Constant = "constant",
        /// η/√t
        InverseSqrt = "inverse-sqrt",
        /// η/t
        Inverse = "inverse",
    }
}

impl Schedule {
    /// The power of t by which the rate is divided.
    pub fn decay(self) -> f64 {
        match self {
            Self::Constant => 0.0,
            Self::InverseSqrt => 0.5,
            Self::Inverse => 1.0,
        }
    }
}

named_enum! {
    /// How a learner goes through the training rows.
    pub enum Order {
        Given = "given",
        /// Each row once a pass, in a new order every time.
        Shuffled = "shuffled",
        /// Any row, drawn anew each round.
        Random = "random",
    }
}
