//! A spec's `task` says what its learners are for. `choices` takes their default parts from it, and
//! `block` leaves out those that cannot do it.

use crate::learner::{Algorithm, Loss, Metric, Order, Parameter, Structure};
use crate::named::named_enum;

named_enum! {
    /// The kind of problem, which sets the learners' default parts and their metrics.
    pub enum Task {
        Tracking = "tracking",
        Regression = "regression",
        Classification = "classification",
        /// Growing a portfolio's wealth, with no index to follow.
        Portfolio = "portfolio",
    }
}

impl Task {
    /// Whether the features are assets' returns, the weights a portfolio, and the rounds in order.
    pub fn holds_assets(self) -> bool {
        matches!(self, Self::Tracking | Self::Portfolio)
    }

    /// The task as whose data the file behind a fitted market is read.
    pub(super) fn of_fitting(self) -> Self {
        if self == Self::Portfolio { self } else { Self::Tracking }
    }

    /// What a metric of index tracking is called in this task, if it means anything there.
    pub fn own_metric(self, metric: Metric) -> Option<Metric> {
        if self == Self::Portfolio { metric.without_index() } else { Some(metric) }
    }

    pub(super) fn default_structure(self, plain: Structure) -> Structure {
        match self {
            Self::Tracking => Structure::tracking(plain),
            Self::Regression => Structure::regression(plain),
            Self::Classification => Structure::classification(plain),
            Self::Portfolio => Structure::portfolio(plain),
        }
    }

    /// Why a learner of this structure cannot do the task, if it cannot.
    pub(super) fn fault(self, structure: Structure) -> Option<String> {
        use Algorithm::{
            Apas, DualCoordinateDescent, EqualWeight, Greedy, Pa, Pas, Perceptron, Rls, Slait,
        };
        let Structure { algorithm, loss, order, .. } = structure;
        let (name, is_portfolio) = (structure.name(), self == Self::Portfolio);
        let reads_cap = || structure.declared_keys().any(|key| key == Parameter::Cap);
        Some(match (self, algorithm) {
            _ if !is_portfolio && (loss == Loss::LogWealth || algorithm.seeks_wealth()) => {
                format!("{name} under loss \"log-wealth\" needs task = \"portfolio\"")
            }
            (Self::Portfolio, Pa | Pas | Apas | Slait | Greedy | DualCoordinateDescent | Rls) => {
                format!("{name} follows a target, which a portfolio does not have; try pamr or eg")
            }
            (Self::Portfolio, _) if loss != Loss::LogWealth => {
                format!(
                    "{name} under loss \"{loss}\" needs a target, which a portfolio does not have"
                )
            }
            (Self::Portfolio, _)
                if structure.is_gradient()
                    && structure.is_capped
                    && !structure.is_projected()
                    && !reads_cap() =>
            {
                format!("{name} is not projected, so it would ignore a cap")
            }
            (Self::Classification, Pas | Apas | Slait | Greedy | EqualWeight) => {
                format!("{algorithm} does not classify")
            }
            (Self::Classification, _) => return None,
            (_, Perceptron) => "the perceptron needs task = \"classification\"".into(),
            _ if loss.needs_labels() => format!("loss \"{loss}\" needs task = \"classification\""),
            _ if self.holds_assets() && structure.has_intercept => {
                "a portfolio has no intercept".into()
            }
            _ if self.holds_assets() && order != Order::Given => {
                format!("order \"{order}\" would look ahead in {self}")
            }
            _ => return None,
        })
    }
}
