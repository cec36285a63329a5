//! Declares a learner's numeric parameters, with their defaults and domains. `spec` checks values
//! against the domains, and the engines and `metrics` read them.

use std::ops::{Index, IndexMut, RangeInclusive};

use super::{ParameterKey, Set, Structure, Threshold};
use crate::limits;
use crate::named::{Named, named_enum};
use crate::rule::{Input, Rule, Variable};

named_enum! {
    /// One of a learner's numbers.
    #[non_exhaustive]
    pub enum Parameter {
        /// ε: residuals up to it cause no step. Where ε is learned, this is its initial value.
        Epsilon = "epsilon",
        /// λ: the weight of the side loss.
        Lambda = "lambda",
        /// C: the aggressiveness of the variants pa1 and pa2.
        C = "c",
        /// ν: the least ε that may be learned.
        EpsilonMin = "epsilon_min",
        /// D: the greatest ε that may be learned.
        EpsilonMax = "epsilon_max",
        /// G: the assumed bound on |f′|, which scales the steps of ε.
        GradientBound = "gradient_bound",
        /// The greatest weight on the simplex.
        Cap = "cap",
        /// The radius of the sets l1-ball and l2-ball.
        Radius = "radius",
        /// The least weight in a box.
        Lower = "lower",
        /// The greatest weight in a box.
        Upper = "upper",
        /// κ: the weight of the penalty beside the side loss. λ scales both.
        PenaltyWeight = "penalty_weight",
        /// The weight of SLAIT's count of holdings.
        Sparsity = "sparsity",
        /// The number of rounds to which a tracker is fitted; below 1, their share of all rounds.
        Window = "window",
        /// The rounds from one such fit to the next.
        Rebalance = "rebalance",
        /// η: the rate of a gradient step, before its schedule.
        Rate = "rate",
        /// The weight of ‖w‖₁ in the loss.
        L1 = "l1",
        /// The weight of ‖w‖²/2 in the loss.
        L2 = "l2",
        /// δ, which AdaGrad adds to each weight's divisor; or the ridge of recursive least squares.
        Delta = "delta",
        /// μ: the share of Nesterov's momentum that a round keeps.
        Momentum = "momentum",
        /// γ: the least distance of a separable stream's rows from its boundary.
        Margin = "margin",
/// The share of its weight that each earlier round keeps in recursive least squares.
Forgetting = "forgetting",
        /// The share by which the greedy tracker overrates an asset that it holds already.
        Loyalty = "loyalty",
    }
}

impl Parameter {
    pub(crate) const COUNT: usize = Self::ALL.len();

    /// Pairs of parameters in which the first must not exceed the second.
    pub(crate) const ORDERED: [[Self; 2]; 2] =
        [[Self::EpsilonMin, Self::EpsilonMax], [Self::Lower, Self::Upper]];

    /// The value when a spec gives none. Where the papers give none either, it suits daily returns.
    pub(crate) const fn default_value(self) -> f64 {
        match self {
            Self::Epsilon => 1e-3,
            Self::Lambda | Self::EpsilonMax | Self::Rate => 1e-2,
            Self::C | Self::Cap | Self::Radius | Self::Upper | Self::PenaltyWeight => 1.0,
            Self::EpsilonMin => 1e-4,
            Self::GradientBound => 10.0,
            Self::Lower => -1.0,
            Self::Sparsity => 1e-7,
            Self::Window => 100.0,
            Self::Rebalance => 3.0,
            Self::L1 | Self::L2 | Self::Momentum => 0.0,
            Self::Delta => 1e-8,
            Self::Margin => 0.1,
            Self::Forgetting | Self::Loyalty => 1.0,
        }
    }

    pub(crate) fn domain(self) -> RangeInclusive<f64> {
        let (least, greatest) = (1.0 / limits::MAGNITUDE, limits::MAGNITUDE);
        match self {
            Self::Epsilon | Self::PenaltyWeight | Self::Sparsity => 0.0..=greatest,
            Self::L1 | Self::L2 | Self::Delta | Self::Loyalty => 0.0..=greatest,
            Self::Momentum => 0.0..=0.9999,
            // Float32 must tell a row's side of the boundary, and have room for the rest of it.
            Self::Margin => 1e-4..=0.9,
            Self::Lower | Self::Upper => -greatest..=greatest,
            Self::Cap | Self::Forgetting => least..=1.0,
            Self::Window => least..=limits::ROUNDS.into(),
            Self::Rebalance => 1.0..=limits::ROUNDS.into(),
            _ => least..=greatest,
        }
    }

    /// Whether the parameter counts rounds, so that its values from 1 on are whole numbers.
    pub(crate) fn counts_rounds(self) -> bool {
        matches!(self, Self::Window | Self::Rebalance)
    }
}

/// A number of rounds, given as such or, below 1, as a share of the `horizon`.
pub fn rounds_of(count_or_share: f64, horizon: u32) -> u32 {
    let scale = if count_or_share < 1.0 { horizon.into() } else { 1.0 };
    (count_or_share * scale).round() as u32
}

/// A value for every [`Parameter`], and for each of a rule's own. Parameters that a structure does
/// not use keep their defaults.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Parameters {
    pub(super) values: [f64; Self::SLOTS],
    /// The rule whose own parameters follow the common ones.
    rule: Option<&'static Rule>,
}

impl Parameters {
    pub const SLOTS: usize = Parameter::COUNT + limits::RULE_PARAMETERS;

    /// The defaults of a structure's learners.
    pub fn of(structure: Structure) -> Self {
        let mut parameters = Self { rule: structure.own_rule, ..Self::default() };
        for key in structure.declared_keys().chain([Parameter::Delta.into()]) {
            parameters[key] = structure.default_of(key);
        }
        parameters
    }

    /// A key's place among the values.
    #[inline]
    pub fn slot(&self, key: ParameterKey) -> usize {
        match key {
            ParameterKey::Common(parameter) => parameter as usize,
            ParameterKey::Own(name) => {
                let own = self.rule.and_then(|rule| rule.parameter(name));
                Parameter::COUNT + own.expect("the learner's rule has the parameter")
            }
        }
    }

    /// The value of the parameter of this name, if it is a common one or the rule's own.
    pub fn named(&self, name: &str) -> Option<f64> {
        let own = self.rule.and_then(|rule| rule.definition.parameters.get_key_value(name));
        let common = || Parameter::from_name(name).map(Into::into);
        own.map(|(name, _)| ParameterKey::of_rule(name)).or_else(common).map(|key| self[key])
    }

    /// ε in the first round, unless it is drawn.
    pub fn initial_epsilon(&self, structure: Structure) -> f64 {
        let epsilon = self[Parameter::Epsilon];
        match structure.threshold {
            _ if !structure.has_epsilon() => 0.0,
            Threshold::Fixed | Threshold::Hedge => epsilon,
            Threshold::Gradient | Threshold::Rule => {
                epsilon.clamp(self[Parameter::EpsilonMin], self[Parameter::EpsilonMax])
            }
        }
    }

    /// The least and the greatest value that the set allows each weight by itself.
    pub fn bounds(&self, structure: Structure) -> [f64; 2] {
        match structure.set {
            Set::Simplex if structure.is_capped => [0.0, self[Parameter::Cap]],
            Set::Simplex => [0.0, f64::INFINITY],
            Set::Box => [self[Parameter::Lower], self[Parameter::Upper]],
            Set::Free | Set::Budget | Set::L1Ball | Set::L2Ball => {
                [f64::NEG_INFINITY, f64::INFINITY]
            }
        }
    }

    /// The greatest weight in a portfolio that is bought from the learner's weights.
    pub fn cap(&self, structure: Structure) -> f64 {
        if structure.is_capped { self[Parameter::Cap] } else { 1.0 }
    }

    /// The value at which every weight starts: a coordinate of the projection of 0 onto the set.
    pub fn initial_weight(&self, structure: Structure, features: usize) -> f64 {
        let [lower, upper] = self.bounds(structure);
        let even = if structure.set.sums_to_one() { 1.0 / features as f64 } else { 0.0 };
        even.clamp(lower, upper)
    }

    /// `√D / (G·√ν)`: the factor of the threshold's step size that no round changes.
    pub fn threshold_rate(&self) -> f64 {
        (self[Parameter::EpsilonMax] / self[Parameter::EpsilonMin]).sqrt()
            / self[Parameter::GradientBound]
    }

    /// `points` log-spaced values of ε from ν to D, both exactly included.
    pub fn threshold_grid(&self, points: u32) -> impl Iterator<Item = f64> + use<> {
        let parameters = *self;
        (0..points).map(move |point| parameters.threshold_point(point, points))
    }

    /// One value of [`Self::threshold_grid`], counted from 0.
    pub fn threshold_point(&self, point: u32, points: u32) -> f64 {
        let (least, greatest) = (self[Parameter::EpsilonMin], self[Parameter::EpsilonMax]);
        let share = f64::from(point) / f64::from(points - 1);
        if point + 1 == points { greatest } else { least * (greatest / least).powf(share) }
    }

    /// The bound on threshold regret in the APAS paper's Theorem 2: `2·√(D³G²/ν)·√T`.
    pub fn regret_bound(&self, rounds: u32) -> f64 {
        let cubed_range = self[Parameter::EpsilonMax].powi(3) / self[Parameter::EpsilonMin];
        2.0 * self[Parameter::GradientBound] * (cubed_range * f64::from(rounds)).sqrt()
    }

    /// The value that a rule's text or bound reads, if a setting alone decides it.
    pub fn read(&self, rule: &'static Rule, variable: Variable, features: usize) -> f64 {
        match variable {
            Variable::Input(Input::Features) => features as f64,
            _ => self[ParameterKey::of_rule(rule.name_of(variable))],
        }
    }

    /// The parameters as a float32 engine sees them. It takes a rule's in float64, and rounds only
    /// the coefficients that it makes of them.
    pub fn rounded_to_f32(mut self, structure: Structure) -> Self {
        use Parameter::{Delta, L1, L2, Momentum, Rate};
        let is_rounded = |it: &&Parameter| {
            structure.builds_in(**it, true) && ![Rate, L1, L2, Delta, Momentum].contains(it)
        };
        Parameter::ALL
            .iter()
            .filter(is_rounded)
            .for_each(|&it| self[it] = f64::from(self[it] as f32));
        self
    }

    #[cfg(test)]
    pub fn with(mut self, parameter: Parameter, value: f64) -> Self {
        self[parameter] = value;
        self
    }
}

impl Default for Parameters {
    fn default() -> Self {
        // A sweep needs the defaults for every setting, so they are computed at compile time.
        const {
            let (mut values, mut index) = ([0.0; Self::SLOTS], 0);
            while index < Parameter::COUNT {
                values[index] = Parameter::ALL[index].default_value();
                index += 1;
            }
            Self { values, rule: None }
        }
    }
}

impl<K: Into<ParameterKey>> Index<K> for Parameters {
    type Output = f64;

    #[inline]
    fn index(&self, key: K) -> &f64 {
        &self.values[self.slot(key.into())]
    }
}

impl<K: Into<ParameterKey>> IndexMut<K> for Parameters {
    #[inline]
    fn index_mut(&mut self, key: K) -> &mut f64 {
        &mut self.values[self.slot(key.into())]
    }
}
