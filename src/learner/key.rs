//! Names a learner's numeric keys, whether they are built in or a rule has declared them. `spec`
//! gives each an axis, and `report` a column.

use std::fmt;
use std::ops::RangeInclusive;

use super::{Algorithm, Parameter, Part, Penalty, Set, Structure, Threshold, Variant};
use crate::limits;
use crate::named::Named;
use crate::rule::{Input, Rule, Variable};

/// RLS's δ is a ridge, which must be far above the δ that only keeps a divisor from 0.
const RLS_DELTA: f64 = 1e-3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ParameterKey {
    Common(Parameter),
    /// A rule's parameter whose name no built-in one has.
    Own(&'static str),
}

impl ParameterKey {
    /// The key of a rule's parameter. A margin of the rule's is not the margin of the data.
    pub fn of_rule(name: &'static str) -> Self {
        let common = Parameter::from_name(name).filter(|&it| it != Parameter::Margin);
        common.map_or(Self::Own(name), Self::Common)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Common(parameter) => parameter.name(),
            Self::Own(name) => name,
        }
    }
}

impl From<Parameter> for ParameterKey {
    fn from(parameter: Parameter) -> Self {
        Self::Common(parameter)
    }
}

impl PartialEq<Parameter> for ParameterKey {
    fn eq(&self, parameter: &Parameter) -> bool {
        *self == Self::Common(*parameter)
    }
}

impl fmt::Display for ParameterKey {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

impl serde::Serialize for ParameterKey {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl Structure {
    /// The keys that bear on these learners, or on their regret if it is taken.
    pub fn keys(self, takes_regret: bool) -> impl Iterator<Item = ParameterKey> {
        let common = Parameter::ALL.iter().filter(move |&&it| self.uses(it, takes_regret));
        let own = self.declared_keys().filter(|key| matches!(key, ParameterKey::Own(_)));
        common.map(|&it| it.into()).chain(own)
    }

    /// The keys that the learner's own rule declares, in its order.
    pub fn declared_keys(self) -> impl Iterator<Item = ParameterKey> {
        let names = self.own_rule.into_iter().flat_map(|rule| rule.definition.parameters.keys());
        names.map(|name| ParameterKey::of_rule(name))
    }

    pub fn uses(self, parameter: Parameter, takes_regret: bool) -> bool {
        self.builds_in(parameter, takes_regret) || self.declared_keys().any(|key| key == parameter)
    }

    /// The value when a spec gives none.
    pub fn default_of(self, key: ParameterKey) -> f64 {
        let declared = self.own_rule.and_then(|rule| rule.definition.parameters.get(key.name()));
        match (declared, key) {
            (Some(&default), _) if key != Parameter::Margin => default,
            (_, ParameterKey::Common(Parameter::Delta)) if self.algorithm == Algorithm::Rls => {
                RLS_DELTA
            }
            (_, ParameterKey::Common(parameter)) => parameter.default_value(),
            (_, ParameterKey::Own(_)) => f64::NAN,
        }
    }

    /// The values that a key may take. Any will do for one that only a rule's text reads.
    pub fn domain_of(self, key: ParameterKey) -> RangeInclusive<f64> {
        match key {
            ParameterKey::Common(Parameter::Delta) if self.algorithm == Algorithm::Rls => {
                1.0 / limits::MAGNITUDE..=limits::MAGNITUDE
            }
            ParameterKey::Common(parameter) if self.builds_in(parameter, true) => {
                parameter.domain()
            }
            _ => -limits::MAGNITUDE..=limits::MAGNITUDE,
        }
    }

    /// Whether a parameter bears on these learners, apart from what their own rule declares.
    pub(super) fn builds_in(self, parameter: Parameter, takes_regret: bool) -> bool {
        match parameter {
            Parameter::Epsilon => self.has_epsilon() && self.threshold != Threshold::Hedge,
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
            Parameter::Sparsity => self.algorithm == Algorithm::Slait,
            Parameter::Loyalty => self.algorithm == Algorithm::Greedy,
            Parameter::Window | Parameter::Rebalance => {
                matches!(self.algorithm, Algorithm::Slait | Algorithm::Greedy)
            }
            Parameter::Rate => self.is_classic() && self.has(Part::Loss),
            Parameter::L1 => {
                let reads = |rule: &Rule| rule.script.graph.reads(Variable::Input(Input::L1));
                self.algorithm.has_l1() || self.own_rule.is_some_and(reads)
            }
            Parameter::L2 => self.has(Part::Loss),
            Parameter::Delta => matches!(self.algorithm, Algorithm::Adagrad | Algorithm::Rls),
            Parameter::Forgetting => self.algorithm == Algorithm::Rls,
            Parameter::Momentum => self.has_momentum,
            // The margin belongs to the data, not to the learner.
            Parameter::Margin => false,
        }
    }
}
