//! What came of one learner.

use itertools::iproduct;

use crate::data::Source;
use crate::data::synthetic::Kind;
use crate::engine::{Batch, Tally, Trades};
use crate::figure::{Figure, Figures};
use crate::learner::{Algorithm, Parameter, Parameters, Threshold};

/// What came of one learner: a row of `results.csv`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Outcome {
    /// The setting's number, from 0 in the spec's order.
    pub setting: u64,
    /// The seed of its data and of its own draws.
    pub seed: u32,
    /// The round, from 1, in which it diverged. It has no figures from then on.
    pub diverged_in: Option<u32>,
    pub(crate) parameters: Parameters,
    pub(crate) figures: Figures,
    /// The figures at each of the sweep's earlier stops.
    pub(crate) history: Vec<Figures>,
}

impl Outcome {
    /// The outcomes after `rounds` rounds of a batch whose settings have the numbers `settings`.
    pub(crate) fn of_batch(
        batch: &Batch,
        settings: impl Iterator<Item = u64>,
        tallies: &[Tally],
        rounds: u32,
    ) -> Vec<Self> {
        let learners = iproduct!(settings.zip(&batch.settings), &batch.seeds);
        let outcome = |(((setting, &parameters), &seed), tally): (((_, _), _), &Tally)| Self {
            setting,
            seed,
            diverged_in: tally.diverged_in,
            parameters,
            figures: figures(batch, &parameters, tally, rounds),
            history: Vec::new(),
        };
        learners.zip(tallies).map(outcome).collect()
    }

    /// Moves on to a later tally, and keeps the figures so far as history.
    pub(crate) fn extend(&mut self, batch: &Batch, tally: &Tally, rounds: u32) {
        self.history.push(self.figures);
        self.figures = figures(batch, &self.parameters, tally, rounds);
        self.diverged_in = tally.diverged_in;
    }

    /// The value of a parameter. One that the learner does not use has its default.
    pub fn parameter(&self, parameter: Parameter) -> f64 {
        self.parameters[parameter]
    }

    /// `None` if the learner diverged, or if the sweep does not measure this figure of it.
    pub fn figure(&self, figure: Figure) -> Option<f64> {
        self.figures.get(figure)
    }

    /// The figure at each of [`Sweep::stops`](crate::Sweep::stops).
    pub fn curve(&self, figure: Figure) -> impl Iterator<Item = Option<f64>> {
        self.at_each_stop().map(move |figures| figures.get(figure))
    }

    pub(crate) fn at_each_stop(&self) -> impl Iterator<Item = &Figures> {
        self.history.iter().chain([&self.figures])
    }
}

/// Those that follow from a tally alone. An appraisal adds the rest.
fn figures(batch: &Batch, parameters: &Parameters, tally: &Tally, rounds: u32) -> Figures {
    let Batch { structure, observers, .. } = batch;
    let mut figures = Figures::default();
    if tally.diverged_in.is_some() {
        return figures;
    }
    if rounds > observers.warmup {
        let scored = f64::from(rounds - observers.warmup);
        if observers.mistakes {
            figures.set(Figure::Mistakes, f64::from(tally.mistakes));
        } else {
            figures.set(Figure::Rmse, (tally.squared_error / scored).sqrt());
        }
        if observers.excess_return {
            figures.set(Figure::TrackingError, tally.squared_error.sqrt() / scored);
            figures.set(Figure::ExcessReturn, tally.excess_return);
        }
        if let Some(trades) = &tally.trades {
            add_backtest(&mut figures, trades, scored, batch.trading.periods);
        }
        figures.set(Figure::MeanLoss, structure.has_loss().then(|| tally.loss / scored));
    }
    let counts_updates = match structure.has_loss() {
        true => structure.loss.can_be_passive(),
        false => structure.algorithm != Algorithm::EqualWeight,
    };
    figures.set(Figure::Updates, counts_updates.then_some(f64::from(tally.updates)));
    figures.set(Figure::MistakeBound, mistake_bound(batch));
    figures.set(Figure::FinalEpsilon, structure.has_epsilon().then_some(tally.epsilon));
    figures.set(Figure::ObservedGradient, tally.cost.map(|cost| cost.steepest));
    if let Some(regret) = &tally.regret {
        let has_bound = structure.threshold == Threshold::Gradient;
        figures.set(Figure::Regret, regret.total());
        figures
            .set(Figure::BoundRatio, has_bound.then(|| regret.peak / parameters.regret_bound(1)));
        figures.set(
            Figure::ObservedGradient,
            structure.has_convex_envelope().then_some(regret.steepest),
        );
    }
    figures
}

pub(super) fn add_backtest(figures: &mut Figures, trades: &Trades, rounds: f64, periods: f64) {
    let mean = trades.active / rounds;
    let variance = (trades.active_squares - trades.active * mean).max(0.0) / (rounds - 1.0);
    let error = (rounds > 1.0).then(|| (variance * periods).sqrt());
    figures.set(Figure::Turnover, trades.traded / rounds);
    figures.set(Figure::NetExcessReturn, trades.net_excess);
    figures.set(Figure::AnnualTrackingError, error);
    figures.set(
        Figure::InformationRatio,
        error.filter(|&error| error > 0.0).map(|error| mean * periods / error),
    );
    figures.set(Figure::MaxDrawdown, -(-trades.deepest).exp_m1());
    figures.set(Figure::Holdings, trades.holdings / rounds);
}

/// Novikoff's theorem. The rows have norm 1, to which an intercept adds.
fn mistake_bound(Batch { feed, structure, .. }: &Batch) -> Option<f64> {
    let is_separable =
        matches!(feed.source, Source::Synthetic(stream) if stream.kind == Kind::Separable);
    let squared_norm = if feed.has_intercept { 2.0 } else { 1.0 };
    (is_separable && structure.algorithm == Algorithm::Perceptron)
        .then(|| squared_norm / feed.margin / feed.margin)
}
