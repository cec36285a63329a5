//! Finds the portfolios that would have grown most, knowing all the rounds. The host engine holds
//! them as `best-asset` and `best-constant`, and `metrics` takes regret against the second.

use itertools::Itertools;
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis};

use super::HostLearner;
use super::quadratic::{self, Transfer};
use crate::engine::{Batch, ShouldStop, Tally};
use crate::learner::{Algorithm, Parameters};

/// The gap in log wealth at which the search ends.
const LEAST_GAP: f64 = 1e-10;
const MAX_NEWTON_STEPS: u32 = 50;
const MAX_HALVINGS: i32 = 30;
/// The tolerance of each step's quadratic model.
const MODEL_TOLERANCE: f64 = 1e-13;

/// The total loss `−Σ log(1 + w·x) + l2·‖w‖²/2` of a constant-rebalanced portfolio w.
pub struct LogWealthProblem<'a> {
    pub returns: ArrayView2<'a, f64>,
    pub cap: f64,
    pub l2: f64,
}

impl LogWealthProblem<'_> {
    pub fn value(&self, weights: &Array1<f64>) -> f64 {
        self.l2 * weights.dot(weights) / 2.0 - self.returns.dot(weights).ln_1p().sum()
    }

    /// Replaces a portfolio by the best, by Newton's method. Returns the most by which its loss may
    /// exceed the least.
    pub fn minimise(&self, weights: &mut Array1<f64>, should_stop: ShouldStop) -> f64 {
        let mut gap = f64::INFINITY;
        for _ in (0..MAX_NEWTON_STEPS).take_while(|_| !should_stop()) {
            let growths = self.returns.dot(weights) + 1.0;
            let scaled = &self.returns / &growths.insert_axis(Axis(1));
            let gradient = self.l2 * &*weights - scaled.sum_axis(Axis(0));
            gap = Transfer::steepest(&gradient, weights, self.cap).map_or(0.0, |it| it.gain);
            if gap <= LEAST_GAP {
                break;
            }
            let hessian = scaled.t().dot(&scaled) + Array2::<f64>::eye(weights.len()) * self.l2;
            let mut aim = weights.clone();
            quadratic::minimise(hessian.view(), gradient, self.cap, MODEL_TOLERANCE, &mut aim);

            // Near the optimum a step gains less than the loss's rounding, and is taken all the same.
            let acceptable = self.value(weights) + LEAST_GAP;
            let shares = (0..MAX_HALVINGS).map(|halvings| 0.5_f64.powi(halvings));
            let mut trials = shares.map(|share| &aim * share + &*weights * (1.0 - share));
            let Some(next) = trials.find(|it| self.value(it) <= acceptable) else { break };
            *weights = next;
        }
        gap
    }
}

/// A portfolio that is fitted to all scored rounds before the first is played.
pub struct BestPortfolio(Array1<f64>);

impl HostLearner<'_> for BestPortfolio {
    fn new(batch: &Batch, parameters: Parameters, seed: u32, should_stop: ShouldStop) -> Self {
        let rows = batch.feed.rows(seed, batch.observers.warmup..batch.feed.split.horizon());
        let (returns, assets) = (rows.features(), batch.feed.features());
        if batch.structure.algorithm == Algorithm::BestAsset {
            let growths = returns.ln_1p().sum_axis(Axis(0));
            let best = growths.iter().position_max_by(|a, b| a.total_cmp(b));
            return Self((0..assets).map(|asset| f64::from(Some(asset) == best)).collect());
        }
        let mut weights = Array1::from_elem(assets, 1.0 / assets as f64);
        let cap = parameters.cap(batch.structure);
        LogWealthProblem { returns, cap, l2: 0.0 }.minimise(&mut weights, should_stop);
        Self(weights)
    }

    fn learn(&mut self, _round: u32, _x: ArrayView1<f64>, _y: f64, _: &mut Tally) {}

    fn weights(&self) -> &Array1<f64> {
        &self.0
    }

    fn numbers(&mut self) -> impl Iterator<Item = &mut f64> {
        self.0.iter_mut()
    }
}
