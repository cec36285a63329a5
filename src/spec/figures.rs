//! Which figures of merit a spec measures.

use super::{Data, Grid, Spec, Task};
use crate::learner::{Algorithm, Figure, Parameter, Set, Structure};
use crate::named::Named;

impl Spec {
    /// In the order of the tables' columns.
    pub(crate) fn figures(&self) -> Vec<Figure> {
        Figure::ALL.iter().copied().filter(|&figure| self.measures(figure)).collect()
    }

    pub(crate) fn measures(&self, figure: Figure) -> bool {
        let (classifies, data) = (self.task == Task::Classification, self.data.as_ref());
        let any = |holds: fn(Structure) -> bool| {
            self.settings.grids().iter().any(|grid| holds(grid.structure))
        };
        let has = |algorithm| {
            self.settings.grids().iter().any(|grid| grid.structure.algorithm == algorithm)
        };
        let (holds_out, takes_regret) =
            (data.is_some_and(Data::holds_out), self.evaluate.takes_regret());
        match figure {
            Figure::Rmse | Figure::FinalEpsilon => !classifies,
            Figure::TrackingError | Figure::ExcessReturn => self.task == Task::Tracking,
            Figure::Turnover
            | Figure::NetExcessReturn
            | Figure::AnnualTrackingError
            | Figure::InformationRatio
            | Figure::MaxDrawdown
            | Figure::Holdings => self.backtest.is_some(),
            Figure::Mistakes => classifies,
            Figure::MistakeBound => {
                has(Algorithm::Perceptron) && data.and_then(Data::margins).is_some()
            }
            Figure::MeanLoss => any(Structure::has_loss),
            Figure::Updates => true,
            Figure::ZeroShare => classifies || self.settings.grids().iter().any(seeks_zeros),
            // It takes a pass over all training rows, which only those who make passes expect.
            Figure::Objective => {
                let makes_passes = data.is_some_and(|data| data.passes.is_some())
                    || has(Algorithm::Sgd)
                    || has(Algorithm::DualCoordinateDescent);
                makes_passes && any(Structure::has_loss)
            }
            Figure::DualityGap => has(Algorithm::DualCoordinateDescent),
            Figure::TestError => holds_out && classifies,
            Figure::TestRmse => holds_out && !classifies,
            Figure::Regret | Figure::BoundRatio | Figure::ObservedGradient => takes_regret,
            Figure::RegretBound | Figure::HindsightGap => {
                takes_regret && any(Structure::has_weight_regret)
            }
        }
    }

    /// Those for which a table for people has room.
    pub(crate) fn headline_figures(&self) -> Vec<Figure> {
        use Figure::*;
        if self.backtest.is_some() {
            return Figure::OF_BACKTEST.into();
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
        ];
        all.into_iter().filter(|&figure| self.measures(figure)).collect()
    }

    /// The figures by which settings are ranked and first drawn, the most telling first.
    pub(crate) fn leading_figures(&self) -> Vec<Figure> {
        use Figure::*;
        if self.backtest.is_some() {
            return vec![AnnualTrackingError, NetExcessReturn];
        }
        let all = [TestError, TestRmse, Rmse, Mistakes, ExcessReturn];
        all.into_iter().filter(|&figure| self.measures(figure)).collect()
    }
}

fn seeks_zeros(grid: &Grid) -> bool {
    let has_l1 = grid.axis(Parameter::L1).is_some_and(|axis| axis.extremes()[1] > 0.0);
    has_l1 || (grid.structure.is_gradient() && grid.structure.set == Set::L1Ball)
}
