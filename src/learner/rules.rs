//! Says which rule a structure runs, and what the engines' frame around that rule must do. The
//! classic learners are rules too, with the keys and the conduct that they have always had.

use std::sync::OnceLock;

use super::{Algorithm, Family, Part, Schedule, Set, Structure, Threshold};
use crate::named::Named;
use crate::rule::Rule;
use crate::rule::catalogue::ShippedRule;

/// The files under `rules/classic/`.
const CLASSIC: [&str; 6] =
    ["perceptron", "ogd", "truncated-gradient", "dual-averaging", "adagrad", "nesterov"];

/// A list of numbers in a learner's state. All but the scalars have a number for each feature.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vector {
    Weights,
    /// One of the vectors that the rule declares, counted from 0.
    Declared(usize),
    /// The mean of the weights after each round.
    Average,
    /// The scalars that the rule declares.
    Scalars,
    /// What a back-test's book holds.
    Book,
}

impl Structure {
    /// The rule that updates the weights or the threshold, if one does.
    pub fn rule(self) -> Option<&'static Rule> {
        static RULES: [[OnceLock<&Rule>; Schedule::ALL.len()]; CLASSIC.len()] =
            [const { [const { OnceLock::new() }; _] }; _];
        let name = match self.algorithm {
            _ if !self.is_classic() => return self.own_rule,
            Algorithm::Sgd if self.has_momentum => "nesterov",
            Algorithm::Sgd => "ogd",
            other => other.name(),
        };
        let number = CLASSIC.iter().position(|&it| it == name)?;
        let shipped = ShippedRule::named(name)?;
        Some(
            RULES[number][self.schedule as usize]
                .get_or_init(|| shipped.with_decay(self.schedule.decay())),
        )
    }

    /// This structure with a rule that learns its threshold, if it learns one.
    pub fn with_threshold_rule(self, rule: &'static Rule) -> Self {
        match self.has(Part::Threshold) {
            true => Self { threshold: Threshold::Rule, own_rule: Some(rule), ..self },
            false => self,
        }
    }

    /// The choices without which the learner's rule makes no sense.
    pub(super) fn needs(self) -> impl Iterator<Item = (Part, &'static str)> {
        let needs = self.own_rule.into_iter().flat_map(|rule| &rule.definition.needs);
        needs.filter_map(|(part, choice)| Some((Part::from_name(part)?, choice.as_str())))
    }

    pub(super) fn as_its_rule_needs(self) -> Self {
        self.needs().fold(self, |structure, (part, choice)| structure.with(part, choice))
    }

    /// Whether this is a gradient learner that is built in, with a `schedule` in place of `decay`.
    pub fn is_classic(self) -> bool {
        self.algorithm.family() == Family::Gradient && self.algorithm != Algorithm::Rule
    }

    /// Whether a row of zeros is a round in which the rule does not run.
    pub fn skips_rows_of_zeros(self) -> bool {
        self.is_classic()
    }

    /// Whether state beyond the limit is a divergence. A classic learner's state is bounded by its
    /// predictions and gradients, which are watched in any case.
    pub fn watches_state(self) -> bool {
        self.own_rule.is_some()
    }

    /// Whether the engine projects the weights after the rule's step.
    pub fn is_projected(self) -> bool {
        self.set != Set::Free && self.own_rule.is_none_or(|rule| rule.definition.is_projected())
    }

    /// Whether the gradients that a regret bound speaks of have the l2 term.
    pub fn has_l2_in_gradient(self) -> bool {
        self.algorithm != Algorithm::DualAveraging
    }

    /// The lists of numbers in the learner's state.
    pub fn vectors(self) -> Vec<Vector> {
        let (vectors, scalars) =
            self.rule().map_or((0, 0), |it| (it.definition.vectors.len(), it.script.scalars()));
        let others = [(self.is_averaged, Vector::Average), (scalars > 0, Vector::Scalars)];
        let others = others.into_iter().filter_map(|(is_kept, vector)| is_kept.then_some(vector));
        [Vector::Weights]
            .into_iter()
            .chain((0..vectors).map(Vector::Declared))
            .chain(others)
            .collect()
    }

    /// The vector with which the learner predicts.
    pub fn predictor(self) -> Vector {
        if self.is_averaged { Vector::Average } else { Vector::Weights }
    }
}
