//! This module measures, for `whole_runs`, how far each metric of a float32 run is from its float64
//! value, and how much of that difference rounding explains.

use ndarray::Array1;

use super::tolerance::{NOTABLE_ERROR, ROUNDING};
use crate::data::Table;
use crate::engine::reference::Learner;
use crate::learner::{Loss, Metric, Parameter, Penalty};
use crate::metrics::Outcome;

/// A residual under this share of its terms' size is float64's own rounding, and so an exact fit.
const EXACT_FIT: f64 = 1e-12;

/// A group of metrics that are checked together.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MetricGroup {
    Scores,
    Backtest,
    Regret,
}

/// The scales against which errors in one learner's metrics are measured. They come from its run on
/// the reference.
pub struct ErrorScales<'a> {
    pub expected: &'a Outcome,
    metrics: Vec<ErrorScale>,
    /// The share of the rounding that is inherent in the data. A large constant in the targets
    /// causes the rest, which the user can remove and so must be told of.
    innate_share: f64,
    /// The share of the rounds whose branch hung on the data's own rounding.
    pub tied_share: f64,
}

#[derive(Clone, Copy)]
struct ErrorScale {
    group: MetricGroup,
    metric: Metric,
    /// A floor on the size by which an error is divided, as a sum may be near 0 by chance.
    least_size: f64,
    /// How far the rounding of the residuals alone can move the metric.
    rounding: f64,
}

/// The difference in one metric between a run on the engine and one on the reference.
#[derive(Clone, Copy)]
pub struct Discrepancy {
    pub group: MetricGroup,
    pub metric: Metric,
    /// The difference, as a share of the metric's size.
    pub share: f64,
    /// The part of `share` beyond the residuals' rounding, which excuses at most [`NOTABLE_ERROR`].
    pub unexplained: f64,
    /// Whether both values are 0 as nearly as float32 can tell, so that their ratio says nothing.
    pub is_lost_in_rounding: bool,
}

impl<'a> ErrorScales<'a> {
    /// `learner` has played all rounds, of which `rows` are the last few.
    pub fn new(
        expected: &'a Outcome,
        learner: &Learner,
        rows: &Table,
        rounds: u32,
        periods: f64,
    ) -> Self {
        use Metric::*;
        let sizes = Magnitudes::new(learner, rows, rounds);
        let Magnitudes { targets, rmse, residual: rounding, scored_rounds, .. } = sizes;
        // Errors of random sign grow as the root of their number, but every trade adds to the fees.
        let (root, of_trade) = (scored_rounds.sqrt(), ROUNDING * learner.weights.abs().sum());
        let (of_net, of_net_sum) = (
            rounding + learner.fee * of_trade,
            rounding * root + learner.fee * of_trade * scored_rounds,
        );
        // A variance is a difference of two sums, and keeps their rounding.
        let squares = learner.tally.trades.as_ref().map_or(0.0, |trades| trades.active_squares);
        let of_variance = (ROUNDING * squares / scored_rounds).sqrt();
        let slope = sizes.slope_of_loss(learner);
        // A mean of log returns may be near 0 by chance.
        let least_loss = if learner.structure.loss == Loss::LogWealth { rmse / root } else { 0.0 };
        let all = [
            (MetricGroup::Scores, Rmse, (0.0, rounding)),
            (MetricGroup::Scores, TestRmse, (0.0, rounding)),
            (MetricGroup::Scores, ExcessReturn, (rmse * root, rounding * root)),
            // A prediction within rounding of 0 may count either way.
            (MetricGroup::Scores, Mistakes, (1.0, 1.0)),
            (MetricGroup::Scores, MeanLoss, (least_loss, rounding * slope)),
            (
                MetricGroup::Regret,
                DynamicRegret,
                (slope * rmse * root, slope * rounding * scored_rounds),
            ),
            (MetricGroup::Backtest, NetExcessReturn, (rmse * root, of_net_sum)),
            (
                MetricGroup::Backtest,
                AnnualTrackingError,
                (0.0, (of_net + of_variance) * periods.sqrt()),
            ),
            (MetricGroup::Backtest, MaxDrawdown, (targets, of_net_sum)),
            (MetricGroup::Backtest, Turnover, (0.0, of_trade)),
            (MetricGroup::Scores, LogWealth, (rmse * root, rounding * root)),
            (MetricGroup::Backtest, NetLogWealth, (rmse * root, of_net_sum)),
            (MetricGroup::Regret, Regret, sizes.of_regret(learner)),
        ];
        let scale = |(group, metric, (least_size, rounding))| ErrorScale {
            group,
            metric,
            least_size,
            rounding,
        };
        let variation = rows.targets().std(0.0) / targets;
        let is_offset = (EXACT_FIT..NOTABLE_ERROR).contains(&variation) && !sizes.is_exact_fit;
        let innate_share = if is_offset { variation } else { 1.0 };
        Self {
            expected,
            metrics: all.into_iter().map(scale).collect(),
            innate_share,
            tied_share: f64::from(learner.ties) / f64::from(rounds) * innate_share,
        }
    }

    /// Yields a discrepancy for each metric that either run has.
    pub fn measure(&self, found: &Outcome) -> impl Iterator<Item = Discrepancy> {
        self.metrics.iter().filter_map(|&ErrorScale { group, metric, least_size, rounding }| {
            let (difference, size) = match (found.metric(metric), self.expected.metric(metric)) {
                (Some(found), Some(expected)) => {
                    ((found - expected).abs(), expected.abs().max(least_size))
                }
                (None, None) => return None,
                _ => (f64::INFINITY, 1.0),
            };
            let size = size.max(f64::MIN_POSITIVE);
            let excusable =
                rounding * if metric == Metric::Mistakes { 1.0 } else { self.innate_share };
            Some(Discrepancy {
                group,
                metric,
                share: difference / size,
                unexplained: (difference - rounding.min(NOTABLE_ERROR * size)).max(0.0) / size,
                is_lost_in_rounding: difference > NOTABLE_ERROR * size && difference <= excusable,
            })
        })
    }
}

/// The typical sizes of the numbers in one learner's rounds.
#[derive(Clone, Copy)]
struct Magnitudes {
    rounds: f64,
    scored_rounds: f64,
    targets: f64,
    /// The mean of ‖x‖².
    squared_norm: f64,
    /// How far rounding can move one residual.
    residual: f64,
    /// The RMSE, raised to `residual` if it is smaller.
    rmse: f64,
    is_exact_fit: bool,
}

impl Magnitudes {
    fn new(learner: &Learner, rows: &Table, rounds: u32) -> Self {
        let rms = |values: Array1<f64>| values.pow2().mean().unwrap_or_default().sqrt();
        let terms = rms(rows.features().abs().dot(&learner.weights.abs()) + rows.targets().abs());
        let scored_rounds = f64::from(rounds - learner.observers.warmup);
        let rmse = (learner.tally.squared_error / scored_rounds).sqrt();
        Self {
            rounds: rounds.into(),
            scored_rounds,
            targets: rms(rows.targets().to_owned()),
            squared_norm: rows.features().pow2().sum() / f64::from(rows.rounds()),
            residual: ROUNDING * terms,
            rmse: rmse.max(ROUNDING * terms),
            is_exact_fit: rmse <= EXACT_FIT * terms,
        }
    }

    fn slope_of_loss(self, learner: &Learner) -> f64 {
        match learner.structure.loss {
            Loss::Squared => 2.0 * self.rmse,
            Loss::Linear => self.targets,
            _ => 1.0,
        }
    }

    /// The least size and the rounding of regret. A round's loss moves by its slope times the
    /// residual's error, and by its own rounding.
    fn of_regret(self, learner: &Learner) -> (f64, f64) {
        let root = self.rounds.sqrt();
        let Some(regret) = &learner.tally.regret else {
            let loss = learner.tally.cost.map_or(0.0, |cost| cost.total.abs() / self.rounds);
            return (0.0, (self.slope_of_loss(learner) * self.residual + ROUNDING * loss) * root);
        };
        // A Moreau envelope is about λ‖x‖² + r²/(λ‖x‖²), and the reference adds a logarithm to it.
        let reach = learner.parameters[Parameter::Lambda] * self.squared_norm;
        let slope = regret.steepest.max(1.0 + self.rmse / reach.max(f64::MIN_POSITIVE));
        let greatest = regret.against.iter().fold(0.0, |most, it| it.abs().max(most));
        // A penalty adds its value to it.
        let penalty = match learner.structure.penalty {
            Penalty::None => 0.0,
            _ => learner.parameters[Parameter::PenaltyWeight] * learner.terms.greatest_rho(),
        };
        let envelope = reach + penalty * learner.weights.abs().sum();
        (greatest, (slope * self.residual + ROUNDING * envelope + f64::EPSILON) * root)
    }
}
