//! Runs chosen learners again to get their weights and the portfolios that they buy, which a sweep
//! does not keep. `weights`, `analysis::walk_forward` and `report::decision` call this.

use std::ops::Range;

use ndarray::{Array1, Axis};

use super::Sweep;
use super::slicer::{SLICE, TimeSlicer};
use crate::engine::reference::{book, project};
use crate::engine::{Backend, Batch, Engine, ShouldStop};
use crate::error::Result;

/// A setting, and the rounds, counted from 0, in which its weights are wanted. The round after the
/// data's last gives the weights to hold next.
#[derive(Clone, Debug)]
pub struct ReplaySpan {
    pub setting: u64,
    pub rounds: Range<u32>,
    /// A round before which a book buys, whether or not that is on its schedule.
    pub extra_purchase: u32,
}

/// Runs a sweep's chosen learners again.
#[derive(Clone, Copy)]
pub struct Replayer<'a> {
    pub sweep: &'a Sweep,
    pub engine: &'a Engine,
    pub should_stop: ShouldStop<'a>,
}

impl<'a> Replayer<'a> {
    /// The weights with which a learner predicts after the last round, unless it has diverged.
    pub fn last_weights(self, setting: u64, seed: u32) -> Result<Option<Array1<f64>>> {
        let batch = self.sweep.batch(&[setting], vec![seed]);
        let host = self.host_for(&batch)?;
        let mut race = host.as_deref().unwrap_or(&*self.engine.backend).start(&batch)?;
        TimeSlicer::new(&batch, SLICE).play(&mut *race, 0..self.sweep.rounds, self.should_stop)?;
        let has_diverged = race.tallies()?[0].diverged_in.is_some();
        let weights = race.vectors(batch.structure.predictor())?.row(0).to_owned();
        // The last step can overflow the weights, and no later round shows it.
        Ok((!has_diverged && weights.iter().all(|it| it.is_finite())).then_some(weights))
    }

    /// The host engine, if the batch runs on it.
    fn host_for(self, batch: &Batch) -> Result<Option<Box<dyn Backend + 'a>>> {
        match self.sweep.spec.runs_on_host(batch.structure) {
            true => self.sweep.host(self.engine, self.should_stop),
            false => Ok(None),
        }
    }

    /// Calls `hold` for each round of `span` on the first seed, with what is bought just before it,
    /// or `None` if the book is left to drift. Stops early if the learner diverges.
    pub fn replay(
        self,
        span: &ReplaySpan,
        mut hold: impl FnMut(u32, Option<&Array1<f64>>) -> Result<()>,
    ) -> Result<()> {
        let Self { sweep, should_stop, .. } = self;
        let mut batch = sweep.batch(&[span.setting], sweep.seeds(0..1));
        // Weights that are to be held must come from the real history.
        batch.feed.split.bootstrap = None;
        let host = self.host_for(&batch)?;
        let mut race = host.as_deref().unwrap_or(&*self.engine.backend).start(&batch)?;
        let Batch { structure, observers, feed, .. } = batch;
        let (parameters, features) = (batch.settings.get(0), feed.features());
        let (mut played, mut slicer) = (0, TimeSlicer::new(&batch, SLICE));
        for round in span.rounds.clone() {
            if round != span.extra_purchase && !observers.trades_before(round) {
                hold(round, None)?;
                continue;
            }
            slicer.play(&mut *race, std::mem::replace(&mut played, round)..round, should_stop)?;
            let learned = if round == 0 && host.is_none() {
                // A device has no weights before its first round.
                Array1::from_elem(features, parameters.initial_weight(structure, features))
            } else if race.tallies()?[0].diverged_in.is_none() {
                race.vectors(structure.predictor())?.row(0).to_owned()
            } else {
                break;
            };
            let (limit, eligible) = (sweep.spec.max_holdings(), sweep.source.eligible(round));
            hold(
                round,
                Some(&book::purchase(&learned, limit, parameters.cap(structure), eligible)),
            )?;
        }
        Ok(())
    }

    /// A setting's last `weights`, with none on an asset that can no longer be bought. Where they
    /// must sum to 1, the others grow in proportion, as far as any cap lets them.
    pub fn tradable(self, setting: u64, weights: &Array1<f64>) -> Array1<f64> {
        let (delisted, grid) =
            (self.sweep.source.delisted(), self.sweep.spec.settings.grid(setting));
        if delisted.iter().all(|&asset| weights[asset] == 0.0) {
            return weights.clone();
        }
        let is_limited = self.sweep.spec.max_holdings().is_some();
        let may_hold = |it: &usize| {
            delisted.binary_search(it).is_err() && !(is_limited && weights[*it] == 0.0)
        };
        let listed: Vec<usize> = (0..weights.len()).filter(may_hold).collect();
        let (mut own, parameters) = (weights.select(Axis(0), &listed), grid.parameters(setting));
        let [_, cap] = parameters.bounds(grid.structure);
        if grid.structure.set.sums_to_one() && cap * listed.len() as f64 >= 1.0 {
            let sum = own.sum();
            own /= if sum > 0.0 { sum } else { 1.0 };
            if sum <= 0.0 || own.iter().any(|&weight| weight > cap) {
                own = project(grid.structure, &parameters, own);
            }
        }
        let mut tradable = Array1::zeros(weights.len());
        listed.into_iter().zip(own).for_each(|(asset, weight)| tradable[asset] = weight);
        tradable
    }
}
