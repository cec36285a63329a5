//! Computes the metrics that follow from an engine's tallies alone. `ResultBlock::add_stop` calls
//! this, and `evaluator` adds the rest.

use crate::data::Source;
use crate::data::synthetic::StreamKind;
use crate::engine::{BacktestSums, Batch, Tallies, TallyField};
use crate::learner::{Algorithm, Loss, Metric, MetricColumns, Parameter, Threshold};
use crate::named::Named;
use crate::values::Values;

/// The metrics of a batch's learners after `rounds` rounds, whether or not they have diverged.
pub fn of_tallies(batch: &Batch, tallies: &Tallies, rounds: u32) -> MetricColumns {
    let Batch { structure, observers, .. } = batch;
    let mut metrics = MetricColumns::default();
    let copy = |field| tallies.get(field).clone();
    if rounds > observers.warmup {
        let scored = f64::from(rounds - observers.warmup);
        let squares = tallies.get(TallyField::SquaredError);
        if observers.mistakes {
            metrics[Metric::Mistakes] = copy(TallyField::Mistakes);
        } else {
            metrics[Metric::Rmse] = squares.map(|squares| (squares / scored).sqrt());
        }
        if observers.excess_return {
            metrics[Metric::TrackingError] = squares.map(|squares| squares.sqrt() / scored);
            metrics[Metric::ExcessReturn] = copy(TallyField::ExcessReturn);
        }
        if observers.trades {
            add_backtest(&mut metrics, batch, tallies, scored);
        }
        if structure.has_loss() {
            metrics[Metric::MeanLoss] = tallies.get(TallyField::Loss).map(|loss| loss / scored);
        }
    }
    let counts_updates = match structure.has_loss() {
        true => structure.loss.can_be_passive(),
        false => structure.algorithm != Algorithm::EqualWeight,
    };
    if counts_updates {
        metrics[Metric::Updates] = copy(TallyField::Updates);
    }
    if structure.has_epsilon() {
        metrics[Metric::FinalEpsilon] = copy(TallyField::Epsilon);
    }
    if observers.cost {
        metrics[Metric::ObservedGradient] = copy(TallyField::SteepestGradient);
    }
    metrics[Metric::MistakeBound] = mistake_bound(batch).map_or(Values::MISSING, Values::Same);
    if batch.grid_points() > 0 {
        add_threshold_regret(&mut metrics, batch, tallies);
    }
    if structure.loss == Loss::LogWealth { without_index(metrics) } else { metrics }
}

fn without_index(mut metrics: MetricColumns) -> MetricColumns {
    for &metric in Metric::ALL {
        let column = std::mem::replace(&mut metrics[metric], Values::MISSING);
        if let Some(renamed) = metric.without_index().filter(|_| !column.is_missing()) {
            metrics[renamed] = column;
        }
    }
    metrics
}

/// A back-test's metrics after `rounds` rounds, in the order of [`Metric::OF_BACKTEST`].
pub fn of_trades(trades: &BacktestSums, rounds: f64, periods: f64) -> [Option<f64>; 6] {
    let mean = trades.active / rounds;
    let variance = (trades.active_squares - trades.active * mean).max(0.0) / (rounds - 1.0);
    let error = (rounds > 1.0).then(|| (variance * periods).sqrt());
    [
        Some(trades.net_excess),
        error,
        error.filter(|&error| error > 0.0).map(|error| mean * periods / error),
        Some(-(-trades.deepest).exp_m1()),
        Some(trades.traded / rounds),
        Some(trades.holdings / rounds),
    ]
}

fn add_backtest(metrics: &mut MetricColumns, batch: &Batch, tallies: &Tallies, rounds: f64) {
    use TallyField::{Active, ActiveSquares, Deepest, Holdings, NetExcess, Traded};
    let sums =
        [Traded, NetExcess, Active, ActiveSquares, Holdings, Deepest].map(|it| tallies.get(it));
    let row = |learner: usize| {
        let [traded, net_excess, active, active_squares, holdings, deepest] =
            sums.map(|column| column[learner]);
        let trades = BacktestSums {
            traded,
            net_excess,
            active,
            active_squares,
            holdings,
            deepest,
            drawdown: 0.0,
        };
        of_trades(&trades, rounds, batch.trading.periods)
    };
    let rows: Vec<_> = (0..batch.learners()).map(row).collect();
    for (at, metric) in Metric::OF_BACKTEST.into_iter().enumerate() {
        metrics[metric] = rows.iter().map(|row| row[at].unwrap_or(f64::NAN)).collect();
    }
}

fn add_threshold_regret(metrics: &mut MetricColumns, batch: &Batch, tallies: &Tallies) {
    let against = (0..batch.grid_points()).map(|point| tallies.get(TallyField::Against(point)));
    metrics[Metric::Regret] =
        against.fold(Values::Same(f64::NEG_INFINITY), |best, other| best.zip(other, f64::max));
    if batch.structure.threshold == Threshold::Gradient {
        use Parameter::{EpsilonMax, EpsilonMin, GradientBound};
        let inputs = [EpsilonMin, EpsilonMax, GradientBound];
        let bounds = batch.settings.derive(&inputs, |parameters| parameters.regret_bound(1));
        let bounds = bounds.repeat_each(batch.seeds.len());
        metrics[Metric::BoundRatio] =
            tallies.get(TallyField::Peak).zip(&bounds, |peak, it| peak / it);
    }
    if batch.structure.has_convex_envelope() {
        metrics[Metric::ObservedGradient] = tallies.get(TallyField::SteepestDerivative).clone();
    }
}

/// The perceptron's mistake bound, by Novikoff's theorem. The rows have squared norm 1, and an
/// intercept adds 1. Under drift no one set of weights separates them.
fn mistake_bound(Batch { feed, structure, .. }: &Batch) -> Option<f64> {
    let is_separable = matches!(feed.source, Source::Synthetic(stream) if stream.kind == StreamKind::Separable && stream.drift.is_none());
    let squared_norm = if feed.has_intercept { 2.0 } else { 1.0 };
    (is_separable && structure.algorithm == Algorithm::Perceptron)
        .then(|| squared_norm / feed.margin / feed.margin)
}
