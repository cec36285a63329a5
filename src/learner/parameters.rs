//! A learner's numbers, with their defaults and domains.

use std::ops::{Index, IndexMut, RangeInclusive};

use super::Threshold;
use crate::limits;
use crate::named::{Named, named_enum};

named_enum! {
    /// One of a learner's numbers.
    #[non_exhaustive]
    pub enum Parameter {
        /// ε: residuals up to it cause no step. Where ε is learned, its start.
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
    }
}

impl Parameter {
    pub(crate) const COUNT: usize = Self::ALL.len();

    /// The papers give no values. These suit daily returns.
    pub(crate) fn default_value(self) -> f64 {
        match self {
            Self::Epsilon => 1e-3,
            Self::Lambda | Self::EpsilonMax => 1e-2,
            Self::C => 1.0,
            Self::EpsilonMin => 1e-4,
            Self::GradientBound => 10.0,
        }
    }

    pub(crate) fn domain(self) -> RangeInclusive<f64> {
        let least = if self == Self::Epsilon { 0.0 } else { 1.0 / limits::MAGNITUDE };
        least..=limits::MAGNITUDE
    }
}

/// A value for every [`Parameter`]. Those that a structure does not use keep their defaults.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Parameters([f64; Parameter::COUNT]);

impl Parameters {
    /// ε in the first round, unless it is drawn.
    pub fn initial_epsilon(&self, threshold: Threshold) -> f64 {
        let epsilon = self[Parameter::Epsilon];
        match threshold {
            Threshold::Fixed | Threshold::Hedge => epsilon,
            Threshold::Gradient => {
                epsilon.clamp(self[Parameter::EpsilonMin], self[Parameter::EpsilonMax])
            }
        }
    }

    /// `√D / (G·√ν)`: the factor of the threshold's step size that no round changes.
    pub fn threshold_rate(&self) -> f64 {
        (self[Parameter::EpsilonMax] / self[Parameter::EpsilonMin]).sqrt()
            / self[Parameter::GradientBound]
    }

    /// `points` log-spaced values of ε from ν to D, both exactly included.
    pub fn threshold_grid(&self, points: u32) -> impl Iterator<Item = f64> + use<> {
        let (least, greatest) = (self[Parameter::EpsilonMin], self[Parameter::EpsilonMax]);
        (1..=points).map(move |point| {
            let share = f64::from(point - 1) / f64::from(points - 1);
            if point == points { greatest } else { least * (greatest / least).powf(share) }
        })
    }

    /// The paper's Theorem 2: `2·√(D³G²/ν)·√T`.
    pub fn regret_bound(&self, rounds: u32) -> f64 {
        let cubed_range = self[Parameter::EpsilonMax].powi(3) / self[Parameter::EpsilonMin];
        2.0 * self[Parameter::GradientBound] * (cubed_range * f64::from(rounds)).sqrt()
    }

    /// The numbers that a float32 engine works with.
    pub fn rounded_to_f32(&self) -> Self {
        self.map(|value| f64::from(value as f32))
    }

    pub fn map(&self, change: impl Fn(f64) -> f64) -> Self {
        Self(self.0.map(change))
    }

    #[cfg(test)]
    pub fn with(mut self, parameter: Parameter, value: f64) -> Self {
        self[parameter] = value;
        self
    }
}

impl Default for Parameters {
    fn default() -> Self {
        Self(std::array::from_fn(|index| Parameter::ALL[index].default_value()))
    }
}

impl Index<Parameter> for Parameters {
    type Output = f64;

    fn index(&self, parameter: Parameter) -> &f64 {
        &self.0[parameter as usize]
    }
}

impl IndexMut<Parameter> for Parameters {
    fn index_mut(&mut self, parameter: Parameter) -> &mut f64 {
        &mut self.0[parameter as usize]
    }
}
