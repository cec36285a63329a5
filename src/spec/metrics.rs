//! Decides which metrics a spec measures. `metrics`, `analysis` and `report` ask here what to
//! compute, rank by and show.

use super::{DataSpec, Grid, Spec, Task};
use crate::learner::{Algorithm, Metric, Parameter, Set, Structure};
use crate::named::Named;

impl Spec {
    /// The measured metrics, in the order of the tables' columns.
    pub(crate) fn metrics(&self) -> Vec<Metric> {
        Metric::ALL.iter().copied().filter(|&metric| self.measures(metric)).collect()
    }

    pub(crate) fn measures(&self, metric: Metric) -> bool {
        let (classifies, data) = (self.task == Task::Classification, self.data.as_ref());
        let is_portfolio = self.task == Task::Portfolio;
        let any = |holds: fn(Structure) -> bool| {
            self.settings.grids().iter().any(|grid| holds(grid.structure))
        };
        let has = |algorithm| {
            self.settings.grids().iter().any(|grid| grid.structure.algorithm == algorithm)
        };
        let (holds_out, takes_regret) =
            (data.is_some_and(DataSpec::holds_out), self.evaluate.takes_regret());
        let takes_weight_regret = self
            .settings
            .grids()
            .iter()
            .any(|grid| self.evaluate.takes_weight_regret(grid.structure));
        let drifts = data.is_some_and(|data| data.switch_every.is_some());
        match metric {
            _ if self.task.own_metric(metric) != Some(metric) => false,
            Metric::LogWealth | Metric::NetLogWealth | Metric::SharpeRatio => is_portfolio,
            Metric::Rmse | Metric::FinalEpsilon => !(classifies || is_portfolio),
            Metric::TrackingError | Metric::ExcessReturn => self.task == Task::Tracking,
            Metric::Turnover
            | Metric::NetExcessReturn
            | Metric::AnnualTrackingError
            | Metric::InformationRatio
            | Metric::MaxDrawdown
            | Metric::Holdings => self.backtest.is_some(),
            Metric::Mistakes => classifies,
            Metric::MistakeBound => {
                has(Algorithm::Perceptron) && data.and_then(DataSpec::margins).is_some() && !drifts
            }
            Metric::MeanLoss => any(Structure::has_loss),
            Metric::Updates => !is_portfolio,
            Metric::ZeroShare => classifies || self.settings.grids().iter().any(seeks_zeros),
            // The objective costs a pass over all training rows, so only runs in passes get it.
            Metric::Objective => {
                let makes_passes = data.is_some_and(|data| data.passes.is_some())
                    || has(Algorithm::Sgd)
                    || has(Algorithm::DualCoordinateDescent);
                makes_passes && any(Structure::has_loss)
            }
            Metric::DualityGap => has(Algorithm::DualCoordinateDescent),
            Metric::TestError => holds_out && classifies,
            Metric::TestRmse => holds_out && !classifies,
            Metric::Regret | Metric::BoundRatio | Metric::ObservedGradient => takes_regret,
            Metric::RegretBound => {
                let states_bound =
                    |it: Structure| it.own_rule.is_some_and(|rule| rule.bound.is_some());
                takes_weight_regret || (takes_regret && any(states_bound))
            }
            Metric::HindsightGap => takes_weight_regret,
            Metric::DynamicRegret => drifts,
        }
    }

    /// The metrics of a back-test in this task. The first is the logarithm of what it earned.
    pub(crate) fn backtest_metrics(&self) -> Vec<Metric> {
        Metric::OF_BACKTEST.into_iter().filter_map(|it| self.task.own_metric(it)).collect()
    }

    /// The few metrics shown in the terminal and on the report's page.
    pub(crate) fn headline_metrics(&self) -> Vec<Metric> {
        use Metric::*;
        if self.backtest.is_some() {
            let gross = self.measures(LogWealth).then_some(LogWealth);
            return gross.into_iter().chain(self.backtest_metrics()).collect();
        }
        let all = [
            Rmse,
            TrackingError,
            ExcessReturn,
            Mistakes,
            ZeroShare,
            Objective,
            TestError,
            TestRmse,
            DynamicRegret,
        ];
        all.into_iter().filter(|&metric| self.measures(metric)).collect()
    }

    /// The metrics by which settings are ranked and first drawn, the most telling first.
    pub(crate) fn leading_metrics(&self) -> Vec<Metric> {
        use Metric::*;
        if self.task == Task::Portfolio {
            return vec![NetLogWealth, SharpeRatio];
        } else if self.backtest.is_some() {
            return vec![AnnualTrackingError, NetExcessReturn];
        }
        let all = [TestError, TestRmse, Rmse, Mistakes, ExcessReturn];
        all.into_iter().filter(|&metric| self.measures(metric)).collect()
    }
}

fn seeks_zeros(grid: &Grid) -> bool {
    let has_l1 = grid.axis(Parameter::L1).is_some_and(|axis| axis.extremes()[1] > 0.0);
    has_l1 || (grid.structure.is_gradient() && grid.structure.set == Set::L1Ball)
}
