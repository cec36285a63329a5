//! Lists the algorithms that a spec can name, with the parts and the family of each. `spec` checks
//! a learner against its parts, and the family decides which code runs it.

use super::Part;
use crate::named::{Named, named_enum};

named_enum! {
    /// A learning algorithm, as a spec names it.
    pub enum Algorithm {
        Pa = "pa",
        Pas = "pas",
        Apas = "apas",
        /// Sparse index tracking, refitted on a rolling window (Benidis, Feng and Palomar, 2018).
        Slait = "slait",
        EqualWeight = "equal-weight",
        Perceptron = "perceptron",
        /// Online gradient descent (Zinkevich, 2003).
        Ogd = "ogd",
        /// Langford, Li and Zhang (2009).
        TruncatedGradient = "truncated-gradient",
        /// Xiao (2010).
        DualAveraging = "dual-averaging",
        /// Duchi, Hazan and Singer (2011).
        Adagrad = "adagrad",
        Sgd = "sgd",
        /// Hsieh et al. (2008); Shalev-Shwartz and Zhang (2013).
        DualCoordinateDescent = "dual-coordinate-descent",
        /// Recursive least squares.
        Rls = "rls",
        /// Sparse index tracking by forward selection, refitted on a rolling window.
        Greedy = "greedy",
        /// The online Newton step for portfolios (Agarwal, Hazan, Kale and Schapire, 2006).
        Ons = "ons",
        /// The asset that grew most, in hindsight.
        BestAsset = "best-asset",
        /// The constant-rebalanced portfolio that grew most, in hindsight (Cover, 1991).
        BestConstant = "best-constant",
        /// Any update that is written as a rule. A spec names the rule, and not this.
        Rule = "rule",
    }
}

/// Algorithms that play their rounds in the same loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    /// A step along x that is as long as the residual asks, and then a prox.
    PassiveAggressive,
    /// A [rule](crate::rule)'s step, and then a projection.
    Gradient,
    /// Algorithms that run in float64 on the host's cores, whatever the engine.
    Host,
}

impl Algorithm {
    /// The algorithms that are complete without a rule.
    pub fn built_in() -> impl Iterator<Item = Self> + Clone {
        Self::ALL.iter().copied().filter(|&it| it != Self::Rule)
    }

    /// The parts that a spec may choose.
    pub fn parts(self) -> &'static [Part] {
        use Part::*;
        match self {
            Self::Pa => &[Variant, Set, Intercept],
            Self::Pas => &[Variant, Set, Side, Penalty],
            Self::Apas => &[Variant, Set, Side, Penalty, Threshold],
            Self::Slait => &[Measure],
            Self::EqualWeight | Self::Greedy | Self::Ons | Self::BestAsset | Self::BestConstant => {
                &[]
            }
            Self::Perceptron => &[Intercept],
            Self::Ogd | Self::TruncatedGradient | Self::DualAveraging => {
                &[Set, Loss, Schedule, Intercept]
            }
            Self::Adagrad => &[Set, Loss, Intercept],
            Self::Sgd => &[Loss, Schedule, Order, Average, Intercept],
            Self::DualCoordinateDescent => &[Loss, Order, Intercept],
            Self::Rls => &[Intercept],
            Self::Rule => &[Set, Loss, Order, Average, Intercept],
        }
    }

    pub fn family(self) -> Family {
        match self {
            Self::Pa | Self::Pas | Self::Apas => Family::PassiveAggressive,
            Self::Perceptron
            | Self::Ogd
            | Self::TruncatedGradient
            | Self::DualAveraging
            | Self::Adagrad
            | Self::Sgd
            | Self::Rule => Family::Gradient,
            Self::Slait
            | Self::EqualWeight
            | Self::DualCoordinateDescent
            | Self::Rls
            | Self::Greedy
            | Self::Ons
            | Self::BestAsset
            | Self::BestConstant => Family::Host,
        }
    }

    pub fn runs_on_host(self) -> bool {
        self.family() == Family::Host
    }

    /// Whether the weights are fitted to rounds that are yet to come. Nobody could have held them,
    /// so they are never ranked or chosen.
    pub fn has_hindsight(self) -> bool {
        matches!(self, Self::BestAsset | Self::BestConstant)
    }

    /// Whether the algorithm has no other aim than a portfolio's growth.
    pub fn seeks_wealth(self) -> bool {
        self == Self::Ons || self.has_hindsight()
    }

    pub fn has_l1(self) -> bool {
        matches!(self, Self::TruncatedGradient | Self::DualAveraging | Self::Adagrad)
    }
}
