//! A structure holds a choice for each of a learner's parts. `spec` builds and checks it, `sweep`
//! batches learners by it, and the engines pick their code by it.

use super::{
    Algorithm, ErrorMeasure, Family, Loss, Order, Parameter, Part, Penalty, Schedule, Set,
    SideLoss, Threshold, Variant, flag_name,
};
use crate::named::Named;
use crate::rule::Rule;

/// A learner's choices of code, without its numbers. A part that the algorithm lacks keeps its
/// value from [`Self::plain`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Structure {
    pub algorithm: Algorithm,
    /// The update of [`Algorithm::Rule`], or the rule of [`Threshold::Rule`].
    pub own_rule: Option<&'static Rule>,
    pub variant: Variant,
    pub set: Set,
    /// Whether the simplex has a cap.
    pub is_capped: bool,
    pub side: SideLoss,
    pub penalty: Penalty,
    pub threshold: Threshold,
    pub measure: ErrorMeasure,
    /// The loss φ. For `pa` it is the hinge in classification, and otherwise has no meaning.
    pub loss: Loss,
    pub schedule: Schedule,
    pub order: Order,
    /// Whether the learner predicts with the mean of its weights so far.
    pub is_averaged: bool,
    pub has_momentum: bool,
    /// Whether each row gets one more feature, which is always 1.
    pub has_intercept: bool,
}

impl From<Algorithm> for Structure {
    fn from(algorithm: Algorithm) -> Self {
        Self::plain(algorithm)
    }
}

impl From<&'static Rule> for Structure {
    fn from(rule: &'static Rule) -> Self {
        Self { own_rule: Some(rule), ..Self::plain(Algorithm::Rule) }
    }
}

impl Structure {
    /// The algorithm with no side loss, on the simplex if that suits it, and otherwise as its
    /// paper has it.
    pub fn plain(algorithm: Algorithm) -> Self {
        use Algorithm::{Apas, EqualWeight, Greedy, Ogd, Pa, Pas, Perceptron, Slait};
        let is_portfolio = matches!(
            algorithm,
            Pa | Pas | Apas | Slait | Greedy | EqualWeight | Ogd | Algorithm::Rule
        ) || algorithm.seeks_wealth();
        let has_schedule = algorithm.parts().contains(&Part::Schedule);
        Self {
            algorithm,
            own_rule: None,
            variant: Variant::Pa,
            set: if is_portfolio { Set::Simplex } else { Set::Free },
            is_capped: false,
            side: SideLoss::None,
            penalty: Penalty::None,
            threshold: if algorithm == Apas { Threshold::Gradient } else { Threshold::Fixed },
            measure: ErrorMeasure::Ete,
            loss: match algorithm {
                Perceptron => Loss::Perceptron,
                _ if algorithm.seeks_wealth() => Loss::LogWealth,
                _ => Loss::Squared,
            },
            schedule: if has_schedule { Schedule::InverseSqrt } else { Schedule::Constant },
            order: Order::Given,
            is_averaged: false,
            has_momentum: false,
            has_intercept: false,
        }
    }

    /// The default structure of an algorithm or a rule for index tracking.
    pub fn tracking(plain: impl Into<Self>) -> Self {
        plain.into().with(Part::Side, SideLoss::LogReturn.name()).as_its_rule_needs()
    }

    /// The default structure for a portfolio without an index.
    pub fn portfolio(plain: impl Into<Self>) -> Self {
        let on_simplex = plain.into().with(Part::Set, Set::Simplex.name());
        Self { loss: Loss::LogWealth, ..on_simplex }.as_its_rule_needs()
    }

    /// The default structure for regression.
    pub fn regression(plain: impl Into<Self>) -> Self {
        let plain: Self = plain.into();
        let order = match plain.algorithm {
            Algorithm::Sgd => Order::Random,
            Algorithm::DualCoordinateDescent => Order::Shuffled,
            _ => Order::Given,
        };
        Self { order, ..plain.with(Part::Set, Set::Free.name()) }.as_its_rule_needs()
    }

    /// The default structure for classification.
    pub fn classification(plain: impl Into<Self>) -> Self {
        let regression = Self::regression(plain);
        let loss = match regression.algorithm {
            Algorithm::Perceptron | Algorithm::Rls => regression.loss,
            _ => Loss::Hinge,
        };
        Self { loss, ..regression }.as_its_rule_needs()
    }

    /// The name by which a spec chooses the algorithm.
    pub fn name(self) -> &'static str {
        self.own_rule.filter(|_| self.is_gradient()).map_or(self.algorithm.name(), |it| &it.name)
    }

    /// Sets `part` to `choice`, one of [`Part::choices`], if the algorithm has that part.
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
            Part::Loss => self.loss = named(choice),
            Part::Schedule => self.schedule = named(choice),
            Part::Order => self.order = named(choice),
            Part::Average => self.is_averaged = choice == flag_name(true),
            Part::Intercept => self.has_intercept = choice == flag_name(true),
        }
        self
    }

    /// This structure with a cap, if it can have one.
    pub fn capped(self) -> Self {
        let takes_cap = self.set == Set::Simplex
            && !matches!(self.algorithm, Algorithm::EqualWeight | Algorithm::BestAsset);
        Self { is_capped: takes_cap, ..self }
    }

    /// This structure with momentum, if it can have it.
    pub fn accelerated(self) -> Self {
        Self { has_momentum: self.algorithm == Algorithm::Sgd, ..self }
    }

    pub fn has(self, part: Part) -> bool {
        self.algorithm.parts().contains(&part)
    }

    pub fn choice(self, part: Part) -> &'static str {
        match part {
            Part::Variant => self.variant.name(),
            Part::Set => self.set.name(),
            Part::Side => self.side.name(),
            Part::Threshold => {
                let rule = self.own_rule.filter(|_| self.threshold == Threshold::Rule);
                rule.map_or(self.threshold.name(), |rule| &rule.name)
            }
            Part::Penalty => self.penalty.name(),
            Part::Measure => self.measure.name(),
            Part::Loss => self.loss.name(),
            Part::Schedule => self.schedule.name(),
            Part::Order => self.order.name(),
            Part::Average => flag_name(self.is_averaged),
            Part::Intercept => flag_name(self.has_intercept),
        }
    }

    /// Why these parts do not fit together, if they do not.
    pub fn fault(self) -> Option<String> {
        let Self { algorithm, set, penalty, loss, .. } = self;
        let is_ball_with_penalty = penalty != Penalty::None && set.is_ball();
        Some(match algorithm {
            Algorithm::Apas if !self.has_convex_envelope() => {
                "apas needs variant pa or pa2, as its loss is not convex in ε for pa1".into()
            }
            _ if penalty == Penalty::Group && self.is_capped => {
                "penalty \"group\" has no exact prox under a cap".into()
            }
            _ if (penalty == Penalty::Group && set == Set::Box) || is_ball_with_penalty => {
                format!("penalty \"{penalty}\" is not available on set \"{set}\"")
            }
            Algorithm::Adagrad if !matches!(set, Set::Free | Set::Box) => {
                "adagrad projects in a norm of its own, and so only onto \"free\" or \"box\"".into()
            }
            _ if algorithm.has_l1() && set.sums_to_one() => {
                format!("{algorithm} is not available on set \"{set}\"; ogd is")
            }
            Algorithm::DualAveraging if self.schedule == Schedule::Inverse => {
                "dual-averaging has linear regret under schedule \"inverse\"".into()
            }
            Algorithm::DualCoordinateDescent if !matches!(loss, Loss::Hinge | Loss::Squared) => {
                "dual-coordinate-descent needs loss \"hinge\" or \"squared\"".into()
            }
            _ if loss == Loss::LogWealth && set != Set::Simplex => {
                format!("loss \"{loss}\" needs a learner on set \"simplex\"")
            }
            _ if self.is_averaged && set != Set::Free => "an average needs set \"free\"".into(),
            _ if self.builds_in(Parameter::L1, false) && set.sums_to_one() => {
                format!("a rule that reads l1 is not available on set \"{set}\"")
            }
            _ => {
                let (part, choice) =
                    self.needs().find(|&(part, choice)| self.choice(part) != choice)?;
                format!("{} needs {part} \"{choice}\"", self.name())
            }
        })
    }

    pub fn is_gradient(self) -> bool {
        self.algorithm.family() == Family::Gradient
    }

    /// Whether [`Self::loss`] means anything, and is summed.
    pub fn has_loss(self) -> bool {
        self.has(Part::Loss) || self.loss.needs_labels() || self.loss == Loss::LogWealth
    }

    /// Whether the learner ignores residuals up to some ε.
    pub fn has_epsilon(self) -> bool {
        self.has(Part::Variant) && !self.loss.needs_labels()
    }

    /// Whether the learner's loss is smooth, so that the best weights in hindsight can be found, and
    /// its tally has the sum of that loss with any l1 and l2 terms.
    pub fn has_weight_regret(self) -> bool {
        match self.algorithm {
            Algorithm::DualCoordinateDescent => false,
            _ => {
                matches!(self.loss, Loss::Squared | Loss::Linear | Loss::Logistic | Loss::LogWealth)
            }
        }
    }

    /// Whether the engines can sum the learner's loss from the first round, whatever the warm-up.
    pub fn sums_cost(self) -> bool {
        self.is_gradient() || self.loss == Loss::LogWealth
    }

    pub fn has_regret(self) -> bool {
        self.has_envelope() || self.has_weight_regret()
    }

    /// Whether each round gives ε a loss f(ε), the Moreau envelope of the prox. Threshold regret is
    /// measured in that loss.
    pub fn has_envelope(self) -> bool {
        matches!(self.algorithm, Algorithm::Pas | Algorithm::Apas)
    }

    /// Whether the envelope f is convex in ε below the residual's size |r|, so that |f′| is
    /// greatest at an end of the range.
    pub fn has_convex_envelope(self) -> bool {
        self.has_envelope() && self.variant != Variant::Pa1
    }
}
