//! A choice for each of a learner's parts, and what follows from them.

use super::{Algorithm, Measure, Parameter, Part, Penalty, Set, Side, Threshold, Variant};
use crate::named::Named;

/// All of a learner but its numbers. A part that its algorithm lacks is as in [`Self::plain`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Structure {
    pub algorithm: Algorithm,
    pub variant: Variant,
    pub set: Set,
    /// Whether the simplex has a cap.
    pub is_capped: bool,
    pub side: Side,
    pub penalty: Penalty,
    pub threshold: Threshold,
    pub measure: Measure,
}

impl Structure {
    /// The algorithm on the simplex, with no side loss, and otherwise as its paper has it.
    pub fn plain(algorithm: Algorithm) -> Self {
        let is_adaptive = algorithm == Algorithm::Apas;
        Self {
            algorithm,
            variant: Variant::Pa,
            set: Set::Simplex,
            is_capped: false,
            side: Side::None,
            penalty: Penalty::None,
            threshold: if is_adaptive { Threshold::Gradient } else { Threshold::Fixed },
            measure: Measure::Ete,
        }
    }

    /// The algorithm as it tracks an index by default.
    pub fn tracking(algorithm: Algorithm) -> Self {
        Self::plain(algorithm).with(Part::Side, Side::LogReturn.name())
    }

    /// The algorithm as it does regression by default.
    pub fn regression(algorithm: Algorithm) -> Self {
        Self::plain(algorithm).with(Part::Set, Set::Free.name())
    }

    /// Makes one of [`Part::choices`], if the algorithm has that part.
    pub fn with(mut self, part: Part, choice: &str) -> Self {
        fn named<T: Named>(choice: &str) -> T {
            T::from_name(choice).expect("the choice is among the part's")
        }
        match part {
            _ if !self.has(part) => {}
            Part::Variant => self.variant = named(choice),
            Part::Set => self.set = named(choice),
            Part::Side => self.side = named(choice),
            Part::Threshold => self.threshold = named(choice),
            Part::Penalty => self.penalty = named(choice),
            Part::Measure => self.measure = named(choice),
        }
        self
    }

    /// With a cap, if it can have one.
    pub fn capped(self) -> Self {
        let takes_cap = self.set == Set::Simplex && self.algorithm != Algorithm::EqualWeight;
        Self { is_capped: takes_cap, ..self }
    }

    pub fn has(self, part: Part) -> bool {
        self.algorithm.parts().contains(&part)
    }

    pub fn choice(self, part: Part) -> &'static str {
        match part {
            Part::Variant => self.variant.name(),
            Part::Set => self.set.name(),
            Part::Side => self.side.name(),
            Part::Threshold => self.threshold.name(),
            Part::Penalty => self.penalty.name(),
            Part::Measure => self.measure.name(),
        }
    }

    /// Why these parts do not fit together, if they do not.
    pub fn fault(self) -> Option<String> {
        let Self { set, penalty, .. } = self;
        if self.algorithm == Algorithm::Apas && !self.has_convex_envelope() {
            Some("apas needs variant pa or pa2, as its loss is not convex in ε for pa1".into())
        } else if penalty == Penalty::Group && self.is_capped {
            Some("penalty \"group\" has no exact prox under a cap".into())
        } else if (penalty == Penalty::Group && set == Set::Box)
            || (penalty != Penalty::None && set.is_ball())
        {
            Some(format!("penalty \"{penalty}\" is not available on set \"{set}\""))
        } else {
            None
        }
    }

    /// Whether a round has a loss in ε, and so the learner a threshold regret.
    pub fn has_envelope(self) -> bool {
        matches!(self.algorithm, Algorithm::Pas | Algorithm::Apas)
    }

    /// Whether that loss is convex below |r|, so that |f′| is greatest at an end of the range.
    pub fn has_convex_envelope(self) -> bool {
        self.has_envelope() && self.variant != Variant::Pa1
    }

    /// Whether a parameter has any bearing on these learners, or on their regret if it is taken.
    pub fn uses(self, parameter: Parameter, takes_regret: bool) -> bool {
        match parameter {
            Parameter::Epsilon => self.has(Part::Variant) && self.threshold != Threshold::Hedge,
            Parameter::Lambda => self.has_envelope(),
            Parameter::C => self.variant != Variant::Pa,
            Parameter::EpsilonMin | Parameter::EpsilonMax => {
                self.threshold != Threshold::Fixed || (takes_regret && self.has_envelope())
            }
            Parameter::GradientBound => self.threshold == Threshold::Gradient,
            Parameter::Cap => self.is_capped,
            Parameter::Radius => self.set.is_ball(),
            Parameter::Lower | Parameter::Upper => self.set == Set::Box,
            Parameter::PenaltyWeight => self.penalty != Penalty::None,
            Parameter::Sparsity | Parameter::Window | Parameter::Rebalance => {
                self.algorithm == Algorithm::Slait
            }
        }
    }

    /// Every prox: each set with each side loss and each penalty that it takes.
    #[cfg(test)]
    pub fn proxes() -> Vec<Self> {
        let parts = itertools::iproduct!(Set::ALL, Penalty::ALL, Side::ALL);
        let plain = Self::plain(Algorithm::Pas);
        let all = parts.map(|(&set, &penalty, &side)| Self { set, penalty, side, ..plain });
        let all = all.flat_map(|structure| [structure, structure.capped()]);
        itertools::Itertools::unique(all).filter(|structure| structure.fault().is_none()).collect()
    }

    /// Every prox, under step and threshold rules that take turns. These parts do not depend on
    /// each other, and all their crossings would be 400 kernels. `pa` runs the code of `pas`.
    #[cfg(test)]
    pub fn all() -> Vec<Self> {
        let rules = itertools::iproduct!(Variant::ALL, Threshold::ALL)
            .filter(|rule| *rule.0 != Variant::Pa1 || *rule.1 == Threshold::Fixed);
        let combine = |(prox, (&variant, &threshold))| {
            let is_fixed = threshold == Threshold::Fixed;
            let algorithm = if is_fixed { Algorithm::Pas } else { Algorithm::Apas };
            Self { algorithm, variant, threshold, ..prox }
        };
        Self::proxes().into_iter().zip(rules.cycle()).map(combine).collect()
    }
}
