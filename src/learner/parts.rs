//! The parts from which a learner is composed.

use itertools::iproduct;

use super::Parameter;
use crate::named::named_enum;

named_enum! {
    /// A family of learners, as a spec names it.
    pub enum Algorithm {
        Pa = "pa",
        Pas = "pas",
        Apas = "apas",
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
        /// Σw = 1 and w ≥ 0.
        Simplex = "simplex",
    }
}

named_enum! {
    /// The side loss h, which the prox trades against staying near v.
    pub enum Side {
        None = "none",
        /// −log(1 + x·w)
        LogReturn = "log-return",
        /// −x·w
        LinearReturn = "linear-return",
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

impl Threshold {
    /// The rules from which `apas` may choose.
    pub const LEARNED: &[Self] = &[Self::Gradient, Self::Hedge];
}

/// All of a learner but its numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Structure {
    pub algorithm: Algorithm,
    pub variant: Variant,
    pub set: Set,
    pub side: Side,
    pub threshold: Threshold,
}

impl Structure {
    /// Plain `algorithm` on the simplex, for tests to vary.
    #[cfg(test)]
    pub fn tracking(algorithm: Algorithm) -> Self {
        let side = if algorithm == Algorithm::Pa { Side::None } else { Side::LogReturn };
        let threshold =
            if algorithm == Algorithm::Apas { Threshold::Gradient } else { Threshold::Fixed };
        Self { algorithm, variant: Variant::Pa, set: Set::Simplex, side, threshold }
    }

    /// Every way to compose `algorithm` from the given parts. It ignores those that it lacks.
    pub fn compositions(
        algorithm: Algorithm,
        variants: &[Variant],
        sets: &[Set],
        sides: &[Side],
        thresholds: &[Threshold],
    ) -> Vec<Self> {
        let sides = if algorithm == Algorithm::Pa { &[Side::None] } else { sides };
        let thresholds =
            if algorithm == Algorithm::Apas { thresholds } else { &[Threshold::Fixed] };
        iproduct!(variants, sets, sides, thresholds)
            .map(|(&variant, &set, &side, &threshold)| Self {
                algorithm,
                variant,
                set,
                side,
                threshold,
            })
            .collect()
    }

    /// Why these parts do not fit together, if they do not.
    pub fn fault(self) -> Option<&'static str> {
        (self.algorithm == Algorithm::Apas && !self.has_convex_envelope())
            .then_some("apas needs variant pa or pa2, as its loss is not convex in ε for pa1")
    }

    /// Whether a round has a loss in ε, and so the learner a threshold regret.
    pub fn has_envelope(self) -> bool {
        self.algorithm != Algorithm::Pa
    }

    /// Whether that loss is convex below |r|, so that |f′| is greatest at an end of the range.
    pub fn has_convex_envelope(self) -> bool {
        self.has_envelope() && self.variant != Variant::Pa1
    }

    /// Whether a parameter has any bearing on these learners, or on their regret if it is taken.
    pub fn uses(self, parameter: Parameter, takes_regret: bool) -> bool {
        match parameter {
            Parameter::Epsilon => self.threshold != Threshold::Hedge,
            Parameter::Lambda => self.has_envelope(),
            Parameter::C => self.variant != Variant::Pa,
            Parameter::EpsilonMin | Parameter::EpsilonMax => {
                self.threshold != Threshold::Fixed || (takes_regret && self.has_envelope())
            }
            Parameter::GradientBound => self.threshold == Threshold::Gradient,
        }
    }

    /// Every valid structure but `pa`'s, which run the code of `pas` with no side loss. The
    /// generic tests run each of them on each engine.
    #[cfg(test)]
    pub fn all() -> Vec<Self> {
        use crate::named::Named;

        let compose = |algorithm| {
            Self::compositions(algorithm, Variant::ALL, Set::ALL, Side::ALL, Threshold::LEARNED)
        };
        let all = [Algorithm::Pas, Algorithm::Apas].into_iter().flat_map(compose);
        all.filter(|structure| structure.fault().is_none()).collect()
    }
}
