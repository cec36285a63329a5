//! How a penalty weighs and groups the assets.

/// The terms of a penalty's sum.
#[derive(Clone, Debug, PartialEq)]
pub struct PenaltyTerms {
    /// ρ for each group under the `group` penalty, and otherwise for each asset.
    pub rho: Vec<f64>,
    /// The positions in each group. Every asset is in exactly one.
    pub groups: Vec<Vec<usize>>,
}

impl PenaltyTerms {
    /// Every asset counts alike, and all are in one group.
    pub fn plain(features: usize) -> Self {
        Self { rho: vec![1.0; features], groups: vec![(0..features).collect()] }
    }

    pub fn greatest_rho(&self) -> f64 {
        self.rho.iter().copied().fold(0.0, f64::max)
    }
}
