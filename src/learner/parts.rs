//! The parts from which a learner is composed.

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
    }
}

/// All of a learner but its numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Structure {
    pub variant: Variant,
    pub set: Set,
    pub side: Side,
    pub threshold: Threshold,
}

impl Structure {
    /// Composes an algorithm from parts, or says why they do not fit together.
    pub fn new(
        algorithm: Algorithm,
        variant: Variant,
        set: Set,
        side: Side,
    ) -> Result<Self, &'static str> {
        let (side, threshold) = match (algorithm, variant) {
            (Algorithm::Pa, _) => (Side::None, Threshold::Fixed),
            (Algorithm::Pas, _) => (side, Threshold::Fixed),
            (Algorithm::Apas, Variant::Pa1) => {
                return Err("apas needs variant pa or pa2, as its loss is not convex in ε for pa1");
            }
            (Algorithm::Apas, _) => (side, Threshold::Gradient),
        };
        Ok(Self { variant, set, side, threshold })
    }

    /// Whether a parameter has any bearing on `algorithm` with these parts.
    pub fn uses(self, algorithm: Algorithm, parameter: Parameter) -> bool {
        match parameter {
            Parameter::Epsilon => true,
            Parameter::Lambda => algorithm != Algorithm::Pa,
            Parameter::C => self.variant != Variant::Pa,
            Parameter::EpsilonMin | Parameter::EpsilonMax | Parameter::GradientBound => {
                self.threshold == Threshold::Gradient
            }
        }
    }

    /// Every valid structure. The generic tests run each of them on each engine.
    #[cfg(test)]
    pub fn all() -> Vec<Self> {
        use crate::named::Named;

        let mut all = Vec::new();
        for &algorithm in &[Algorithm::Pas, Algorithm::Apas] {
            for &variant in Variant::ALL {
                for &set in Set::ALL {
                    let composed = |&side| Self::new(algorithm, variant, set, side).ok();
                    all.extend(Side::ALL.iter().filter_map(composed));
                }
            }
        }
        all
    }
}
