//! Names the metrics, and provides containers with a value or a column for each. `metrics` fills
//! them, and `analysis` and `report` read them.

use std::collections::HashMap;
use std::ops::{Index, IndexMut};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::named::{Named, named_enum};
use crate::values::Values;

named_enum! {
    /// A number that scores a learner. The metrics up to `holdings` cover the T′ rounds after the
    /// warm-up, with residuals r = y − p; the others count from the first round, or score the
    /// latest weights.
    #[derive(PartialOrd, Ord)]
    #[non_exhaustive]
    pub enum Metric {
        /// √(Σr²/T′)
        Rmse = "rmse",
        /// √(Σr²)/T′, as the APAS paper defines it. For tracking only.
        TrackingError = "tracking_error",
        /// Σ log(1 + p) − Σ log(1 + y). For tracking only.
        ExcessReturn = "excess_return",
        /// Rounds with `y·p ≤ 0`. For classification only.
        Mistakes = "mistakes",
        /// The most mistakes that the perceptron can make on a separable stream: (max‖x‖/γ)².
        MistakeBound = "mistake_bound",
        /// The mean of the learner's own loss φ(p, y).
        MeanLoss = "mean_loss",
        /// The mean of Σ|w⁺ − w̃|, where w̃ is w after drifting with the round's returns. This
        /// metric and the next five are for a back-test.
        Turnover = "turnover",
        /// Σ log(1 + n) − Σ log(1 + y), where n is the return after costs.
        NetExcessReturn = "net_excess_return",
        /// The standard deviation of n − y, times the root of the rounds in a year.
        AnnualTrackingError = "annual_tracking_error",
        /// The annualised mean of n − y, divided by the annual tracking error.
        InformationRatio = "information_ratio",
        /// The greatest share of its peak that the portfolio lost, after costs.
        MaxDrawdown = "max_drawdown",
        /// The mean number of weights above 1e-6 in size.
        Holdings = "holdings",
        /// ε after the last round.
        FinalEpsilon = "final_epsilon",
        /// Rounds that took a step, for learners that can be passive; or SLAIT's fits.
        Updates = "updates",
        /// The share of the weights that are exactly 0.
        ZeroShare = "zero_share",
        /// The mean loss on the training rows, with the l1 and l2 terms.
        Objective = "objective",
        /// The objective minus the dual objective: an upper bound on its distance from the optimum.
        DualityGap = "duality_gap",
        /// The share of the held-out rows with `y·p ≤ 0`.
        TestError = "test_error",
        /// The RMSE on the held-out rows.
        TestRmse = "test_rmse",
        /// Regret against the best fixed ε of a grid or against the best fixed weights.
        Regret = "regret",
        /// The textbook bound on weight regret, where its assumptions hold.
        RegretBound = "regret_bound",
        /// The greatest ratio so far of regret to its bound.
        BoundRatio = "bound_ratio",
        /// The greatest gradient in any round: the least G for which a bound is claimed.
        ObservedGradient = "observed_gradient",
        /// The most by which the best fixed weights may be better than those found.
        HindsightGap = "hindsight_gap",
        /// Under drift, the loss after the warm-up less that of each round's own true weights.
        DynamicRegret = "dynamic_regret",
        /// Σ log(1 + p) after the warm-up. This metric and the next two are for a portfolio without
        /// an index.
        LogWealth = "log_wealth",
        /// Σ log(1 + n), where n is the return after costs.
        NetLogWealth = "net_log_wealth",
        /// The annualised mean of n, divided by its annualised standard deviation.
        SharpeRatio = "sharpe_ratio",
    }
}

impl Metric {
    /// The metrics of a back-test, the most telling first.
    pub(crate) const OF_BACKTEST: [Self; 6] = [
        Self::NetExcessReturn,
        Self::AnnualTrackingError,
        Self::InformationRatio,
        Self::MaxDrawdown,
        Self::Turnover,
        Self::Holdings,
    ];

    /// What this metric becomes where there is no index, which the engines take for one that returns
    /// 0. An error in following it means nothing.
    pub(crate) fn without_index(self) -> Option<Self> {
        match self {
            Self::Rmse | Self::TrackingError | Self::AnnualTrackingError => None,
            Self::ExcessReturn => Some(Self::LogWealth),
            Self::NetExcessReturn => Some(Self::NetLogWealth),
            Self::InformationRatio => Some(Self::SharpeRatio),
            other => Some(other),
        }
    }

    pub(crate) fn is_higher_better(self) -> bool {
        matches!(
            self,
            Self::ExcessReturn
                | Self::NetExcessReturn
                | Self::InformationRatio
                | Self::ZeroShare
                | Self::LogWealth
                | Self::NetLogWealth
                | Self::SharpeRatio
        )
    }
}

/// A value, or none, for each [`Metric`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PerMetric<T>([Option<T>; Metric::ALL.len()]);

impl<T: Copy> Default for PerMetric<T> {
    fn default() -> Self {
        Self([None; _])
    }
}

impl<T> PerMetric<T> {
    pub fn from_fn(mut value: impl FnMut(Metric) -> Option<T>) -> Self {
        Self(std::array::from_fn(|position| value(Metric::ALL[position])))
    }
}

impl<T> Index<Metric> for PerMetric<T> {
    type Output = Option<T>;

    fn index(&self, metric: Metric) -> &Option<T> {
        &self.0[metric as usize]
    }
}

impl<T> IndexMut<Metric> for PerMetric<T> {
    fn index_mut(&mut self, metric: Metric) -> &mut Option<T> {
        &mut self.0[metric as usize]
    }
}

/// The values are stored as a map by name, so that a file still opens after metrics are added.
impl<T: Serialize> Serialize for PerMetric<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let entries = Metric::ALL.iter().filter_map(|&it| Some((it.name(), self[it].as_ref()?)));
        serializer.collect_map(entries.collect::<Vec<_>>())
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for PerMetric<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut entries = HashMap::<String, T>::deserialize(deserializer)?;
        Ok(Self::from_fn(|metric| entries.remove(metric.name())))
    }
}

/// A column for each [`Metric`]. A metric that was not measured has a missing column.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(from = "PerMetric<Values<f64>>", into = "PerMetric<Values<f64>>")]
pub struct MetricColumns([Values<f64>; Metric::ALL.len()]);

impl MetricColumns {
    pub fn new(mut column: impl FnMut(Metric) -> Values<f64>) -> Self {
        Self(std::array::from_fn(|position| column(Metric::ALL[position])))
    }

    pub fn row(&self, row: usize) -> PerMetric<f64> {
        PerMetric::from_fn(|metric| self[metric].number(row))
    }
}

impl From<PerMetric<Values<f64>>> for MetricColumns {
    fn from(columns: PerMetric<Values<f64>>) -> Self {
        Self(columns.0.map(|column| column.unwrap_or(Values::MISSING)))
    }
}

impl From<MetricColumns> for PerMetric<Values<f64>> {
    fn from(columns: MetricColumns) -> Self {
        Self(columns.0.map(|column| Some(column).filter(|column| !column.is_missing())))
    }
}

impl Default for MetricColumns {
    fn default() -> Self {
        Self([Values::MISSING; _])
    }
}

impl Index<Metric> for MetricColumns {
    type Output = Values<f64>;

    fn index(&self, metric: Metric) -> &Values<f64> {
        &self.0[metric as usize]
    }
}

impl IndexMut<Metric> for MetricColumns {
    fn index_mut(&mut self, metric: Metric) -> &mut Values<f64> {
        &mut self.0[metric as usize]
    }
}
