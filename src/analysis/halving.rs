//! This module judges each stage of halving by how well its ranking agrees with the next stage's.
//! The run writer calls it once the finalists have run.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::SettingSummary;
use crate::learner::Metric;
use crate::sweep::Sweep;
use crate::values::sorted_by_number;

/// A rank correlation of fewer settings says too little to report.
const LEAST_RANKED: usize = 4;

/// A row of `halving.csv`.
#[derive(Clone, Copy, Debug)]
pub struct StageOutcome {
    pub settings: u64,
    pub seeds: u32,
    pub rounds: u32,
    /// The worst mean that went on to the next stage.
    pub cutoff: Option<f64>,
    /// Spearman's correlation between the survivors' means in this stage and in the next.
    pub rank_correlation: Option<f64>,
}

/// Every stage of the halving that led to `finalists`, the last of which is that sweep itself.
/// `watched` has the summaries of the sample of the stage before.
pub fn stage_outcomes(
    finalists: &Sweep,
    metric: Metric,
    watched: &BTreeMap<u64, SettingSummary>,
) -> Vec<StageOutcome> {
    let final_mean = |setting| Some(watched.get(&setting)?.estimates[metric]?.mean);
    let earlier = finalists.earlier_stages.iter().map(|stage| {
        let pairs = stage.sample.iter().enumerate().filter_map(|(at, &(setting, mean))| {
            let next = stage.next_means.get(at).copied().or_else(|| final_mean(setting))?;
            (!next.is_nan()).then_some((mean, next))
        });
        let (means, next): (Vec<_>, Vec<_>) = pairs.unzip();
        StageOutcome {
            settings: stage.settings,
            seeds: stage.seeds,
            rounds: stage.rounds,
            cutoff: Some(stage.cutoff),
            rank_correlation: rank_correlation(&means, &next),
        }
    });
    let last = StageOutcome {
        settings: finalists.spec.settings.raced(),
        seeds: finalists.spec.seeds().len(),
        rounds: finalists.rounds,
        cutoff: None,
        rank_correlation: None,
    };
    earlier.chain([last]).collect()
}

fn rank_correlation(a: &[f64], b: &[f64]) -> Option<f64> {
    let [a, b] = [a, b].map(centred_ranks);
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let correlation = dot(&a, &b) / (dot(&a, &a) * dot(&b, &b)).sqrt();
    (a.len() >= LEAST_RANKED && correlation.is_finite()).then_some(correlation)
}

/// Each value's rank less the mean rank. Equal values share the mean of their ranks.
fn centred_ranks(values: &[f64]) -> Vec<f64> {
    let order = sorted_by_number(0..values.len(), |&at| values[at]).collect_vec();
    let (mut ranks, mut below) = (vec![0.0; values.len()], 0);
    for tied in order.chunk_by(|&a, &b| values[a] == values[b]) {
        let rank = below as f64 + (tied.len() as f64 - values.len() as f64) / 2.0;
        tied.iter().for_each(|&at| ranks[at] = rank);
        below += tied.len();
    }
    ranks
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The expected value is from scipy.stats.spearmanr.
    #[test]
    fn ties_share_their_ranks_and_a_constant_has_no_correlation() {
        let rising = [1.0, 2.0, 3.0, 4.0, 5.0];
        let found = rank_correlation(&rising, &[5.0, 6.0, 7.0, 8.0, 7.0]).unwrap();
        assert!((found - 0.820_782_681_668_123).abs() < 1e-12);
        assert_eq!(rank_correlation(&rising, &[2.0; 5]), None);
    }
}
