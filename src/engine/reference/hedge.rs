//! AdaHedge draws ε from a grid (de Rooij, van Erven, Grünwald and Koolen, JMLR 2014). The
//! reference `Learner` uses it when its threshold is `hedge`.

use ndarray::Array1;

use super::round::EpsilonTrial;
use crate::engine::ThresholdRegret;
use crate::engine::numerics::LEAST_MIXABILITY_GAP;

/// One round's probability distribution over the grid.
pub struct Hedge {
    rate: f64,
    /// Each point's total loss so far, less the best one's.
    behind: Array1<f64>,
}

impl Hedge {
    pub fn new(regret: &ThresholdRegret) -> Self {
        let points = regret.against.len() as f64;
        let rate = points.ln() / regret.mixability_gap.max(LEAST_MIXABILITY_GAP.into());
        Self {
            rate,
            behind: regret.against.iter().map(|against| regret.total() - against).collect(),
        }
    }

    fn probabilities(&self) -> Array1<f64> {
        let weights = (-self.rate * &self.behind).exp();
        &weights / weights.sum()
    }

    /// The point that a uniform draw from [0, 1) picks.
    pub fn pick(&self, uniform: f64) -> usize {
        let mut cumulative = self.probabilities();
        cumulative.accumulate_axis_inplace(ndarray::Axis(0), |before, sum| *sum += before);
        cumulative.iter().position(|&sum| uniform < sum).unwrap_or(cumulative.len() - 1)
    }

    /// The round's expected loss, less its mix loss.
    pub fn mixability_gap(&self, trials: &[EpsilonTrial]) -> f64 {
        let losses: Array1<f64> = trials.iter().map(|trial| trial.loss - trials[0].loss).collect();
        let mix_loss =
            self.soft_minimum(&self.behind + &losses) - self.soft_minimum(self.behind.clone());
        (self.probabilities().dot(&losses) - mix_loss).max(0.0)
    }

    fn soft_minimum(&self, totals: Array1<f64>) -> f64 {
        let least = totals.fold(f64::INFINITY, |least, &total| least.min(total));
        least - (-self.rate * (totals - least)).exp().sum().ln() / self.rate
    }
}
