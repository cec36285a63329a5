//! Back-tests any sequence of weights on the host.
//! `analysis::walk_forward` calls this to test a selection, and `report` for a history of weights.

use ndarray::Array1;

use super::from_tallies;
use crate::data::Feed;
use crate::engine::reference::{book, trades};
use crate::engine::{BacktestSums, TradingTerms};
use crate::learner::{Metric, PerMetric};

/// A portfolio on one seed's stream, which drifts with the prices from one purchase to the next.
pub struct DriftingBook<'a> {
    feed: Feed<'a>,
    seed: u32,
    /// The round under way, and the weights that it began with.
    held: Option<(u32, Array1<f64>)>,
}

impl<'a> DriftingBook<'a> {
    pub fn new(feed: Feed<'a>, seed: u32) -> Self {
        Self { feed, seed, held: None }
    }

    /// The weights that `round` begins with: any `purchase`, or else what the round before left.
    /// There are none if that round was skipped.
    pub fn enter(&mut self, round: u32, purchase: Option<&Array1<f64>>) -> Option<&Array1<f64>> {
        let drifted = || {
            let (last, weights) = self.held.as_ref().filter(|(last, _)| last + 1 == round)?;
            let row = self.feed.rows(self.seed, *last..round);
            Some(book::carry_over(
                weights.view(),
                row.features().row(0),
                self.feed.source.eligible(round),
            ))
        };
        self.held = purchase.cloned().or_else(drifted).map(|weights| (round, weights));
        self.held.as_ref().map(|(_, weights)| weights)
    }
}

/// A back-test of weights that come in the order of their rounds, on one seed's stream.
pub struct HostBacktest<'a> {
    feed: Feed<'a>,
    seed: u32,
    trading: TradingTerms,
    first: u32,
    /// The weights held in the round under way.
    held: Option<Array1<f64>>,
    trades: BacktestSums,
    rounds: u32,
    /// False once everything was lost.
    is_sound: bool,
}

impl<'a> HostBacktest<'a> {
    /// A back-test that begins with the round `first`.
    pub fn new(feed: Feed<'a>, seed: u32, trading: TradingTerms, first: u32) -> Self {
        let trades = BacktestSums::default();
        Self { feed, seed, trading, first, held: None, trades, rounds: 0, is_sound: true }
    }

    /// Ends the round before `round` with a trade to `weights`. The first weights cost no fee.
    /// Returns that round's return after costs, less the index's.
    pub fn hold(&mut self, round: u32, weights: &Array1<f64>) -> Option<f64> {
        let (held, earlier) = (self.held.replace(weights.clone())?, self.trades.active);
        let row = self.feed.rows(self.seed, round - 1..round);
        let (x, y) = row.iter().next().expect("one row was asked for");
        self.is_sound &= trades::observe(
            &mut self.trades,
            self.trading.fee,
            [held.view(), weights.view()],
            x.view(),
            y,
        );
        self.rounds += 1;
        Some(self.trades.active - earlier)
    }

    /// The metrics of the rounds before `round`. All are missing unless the back-test has seen
    /// exactly those rounds, and has not lost everything.
    pub fn metrics(&self, round: u32) -> PerMetric<f64> {
        let mut found = PerMetric::default();
        if self.is_sound && self.rounds > 0 && self.first + self.rounds == round {
            let periods = self.trading.periods;
            let values = from_tallies::of_trades(&self.trades, self.rounds.into(), periods);
            Metric::OF_BACKTEST.into_iter().zip(values).for_each(|(it, value)| found[it] = value);
        }
        found
    }
}
