//! Running chosen learners again for their weights, and back-testing any sequence of weights.

use std::ops::Range;

use ndarray::Array1;

use super::{Sweep, figures};
use crate::engine::host::HostEngine;
use crate::engine::reference::trades;
use crate::engine::{Backend, Engine, Trades};
use crate::error::Result;
use crate::figure::{Figure, PerFigure};

/// One setting's weights in some rounds, counted from 0. The round past the last is tomorrow.
#[derive(Clone, Debug)]
pub struct Stint {
    pub setting: u64,
    pub rounds: Range<u32>,
}

impl Sweep {
    /// Shows `hold` the weights that each round of a stint begins with, on the first seed. It stops
    /// early if the learner diverges.
    pub(crate) fn replay(
        &self,
        engine: &Engine,
        stint: &Stint,
        mut hold: impl FnMut(u32, &Array1<f64>) -> Result<()>,
    ) -> Result<()> {
        let batch = self.batch(&[stint.setting], self.seeds(0..1));
        let host = batch
            .structure
            .algorithm
            .is_host_job()
            .then(|| HostEngine::new(engine.threads))
            .transpose()?;
        let mut race =
            host.as_ref().map_or(&*engine.backend, |host| host as &dyn Backend).start(&batch)?;
        let (features, mut played) = (batch.feed.features(), 0);
        for round in stint.rounds.clone() {
            if round == 0 {
                // A device has no weights before its first round.
                hold(
                    0,
                    &Array1::from_elem(
                        features,
                        batch.settings.get(0).initial_weight(batch.structure, features),
                    ),
                )?;
                continue;
            }
            race.advance(std::mem::replace(&mut played, round)..round, &|_| {})?;
            if race.tallies()?[0].diverged_in.is_some() {
                break;
            }
            hold(round, &race.vectors(batch.structure.predictor())?.row(0).to_owned())?;
        }
        Ok(())
    }
}

/// A back-test of weights that come in the order of their rounds, on the sweep's first seed.
pub struct Ledger<'a> {
    sweep: &'a Sweep,
    first: u32,
    /// Those of the round under way.
    held: Option<Array1<f64>>,
    trades: Trades,
    rounds: u32,
    /// False once everything was lost.
    is_sound: bool,
}

impl<'a> Ledger<'a> {
    /// It begins with the round `first`.
    pub fn new(sweep: &'a Sweep, first: u32) -> Self {
        Self { sweep, first, held: None, trades: Trades::default(), rounds: 0, is_sound: true }
    }

    /// Ends the round before `round` with a trade to `weights`. The first are bought for nothing.
    pub fn hold(&mut self, round: u32, weights: &Array1<f64>) {
        if let Some(held) = self.held.replace(weights.clone()) {
            let row =
                self.sweep.plain_feed().rows(self.sweep.spec.seeds().get(0), round - 1..round);
            let (x, y) = row.iter().next().expect("one row was asked for");
            self.is_sound &= trades::observe(
                &mut self.trades,
                self.sweep.trading().fee,
                [held.view(), weights.view()],
                x.view(),
                y,
            );
            self.rounds += 1;
        }
    }

    /// Of the rounds before `round`; none unless it has had them all.
    pub fn figures(&self, round: u32) -> PerFigure<f64> {
        let mut found = PerFigure::default();
        if self.is_sound && self.rounds > 0 && self.first + self.rounds == round {
            let periods = self.sweep.trading().periods;
            let values = figures::of_trades(&self.trades, self.rounds.into(), periods);
            Figure::OF_BACKTEST.into_iter().zip(values).for_each(|(it, value)| found[it] = value);
        }
        found
    }
}
