//! Describes how a penalty weighs and groups the assets. `spec::terms` reads this from a spec, and
//! the engines use it in their proxes.

/// The weights ρ and the groups in a penalty's sum.
#[derive(Clone, Debug, PartialEq)]
pub struct PenaltyTerms {
    /// ρ for each group under the `group` penalty, and otherwise for each asset.
    pub rho: Vec<f64>,
    /// The positions of the assets in each group. Every asset is in exactly one.
    pub groups: Vec<Vec<usize>>,
}

impl PenaltyTerms {
    /// The terms in which every asset counts alike, and all are in one group.
    pub fn plain(features: usize) -> Self {
        Self { rho: vec![1.0; features], groups: vec![(0..features).collect()] }
    }

    pub fn greatest_rho(&self) -> f64 {
        self.rho.iter().copied().fold(0.0, f64::max)
    }
}
