//! The parts from which a learner is composed, and the choices for each.

use crate::named::{Named, named_enum};

named_enum! {
    /// A family of learners, as a spec names it.
    pub enum Algorithm {
        Pa = "pa",
        Pas = "pas",
        Apas = "apas",
        /// Sparse index tracking, refitted on a rolling window (Benidis, Feng and Palomar, 2018).
        Slait = "slait",
        EqualWeight = "equal-weight",
    }
}

impl Algorithm {
    /// The parts that a spec may choose, in the order in which its settings cross them.
    pub fn parts(self) -> &'static [Part] {
        match self {
            Self::Pa => &[Part::Variant, Part::Set],
            Self::Pas => &[Part::Variant, Part::Set, Part::Side, Part::Penalty],
            Self::Apas => &[Part::Variant, Part::Set, Part::Side, Part::Penalty, Part::Threshold],
            Self::Slait => &[Part::Measure],
            Self::EqualWeight => &[],
        }
    }

    /// Whether it runs in float64 on the host's cores, whatever the engine.
    pub fn is_host_job(self) -> bool {
        matches!(self, Self::Slait | Self::EqualWeight)
    }
}

named_enum! {
    /// A spec key that chooses code, and not a number.
    pub enum Part {
        Variant = "variant",
        Set = "set",
        Side = "side",
        Threshold = "threshold",
        Penalty = "penalty",
        Measure = "measure",
    }
}

impl Part {
    /// The names from which a spec may choose.
    pub fn choices(self) -> Vec<&'static str> {
        match self {
            Self::Variant => Variant::names(),
            Self::Set => Set::names(),
            Self::Side => Side::names(),
            Self::Threshold => vec![Threshold::Gradient.name(), Threshold::Hedge.name()],
            Self::Penalty => Penalty::names(),
            Self::Measure => Measure::names(),
        }
    }
}

named_enum! {
    /// The Passive-Aggressive step rule (Crammer et al., 2006).
    pub enum Variant {
        /// The shortest step that brings the residual down to ε.
        Pa = "pa",
        /// That step, at most C long.
        Pa1 = "pa1",
        /// That step, damped by 1/(2C).
        Pa2 = "pa2",
    }
}

named_enum! {
    /// Where the weights must lie.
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
}

named_enum! {
    /// The smooth part of h, which the prox trades against staying near v.
    pub enum Side {
        None = "none",
        /// −log(1 + x·w)
        LogReturn = "log-return",
        /// −x·w
        LinearReturn = "linear-return",
    }
}

named_enum! {
    /// The rest of h.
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
    }
}

named_enum! {
    /// The tracking error that SLAIT minimises.
    pub enum Measure {
        /// Empirical tracking error: the mean of (y − p)².
        Ete = "ete",
        /// Downside risk: the mean of max(y − p, 0)².
        Dr = "dr",
    }
}
