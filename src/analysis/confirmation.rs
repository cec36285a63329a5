//! This module runs a selection's leading settings again on unused seeds. The best of many is partly
//! the luckiest, so only its value there is an honest estimate. The run writer calls it.

use std::sync::atomic::AtomicBool;

use itertools::Itertools;

use super::moments::{Moments, margin_factor};
use super::{MeanDifference, SelectionCandidate};
use crate::engine::Engine;
use crate::error::Result;
use crate::spec::SelectSpec;
use crate::sweep::{DriveOptions, Sweep};

/// A row of `confirmation.csv`. A setting that diverges on a fresh seed has no fresh values.
#[derive(Clone, Copy, Debug)]
pub struct ConfirmedSetting {
    pub setting: u64,
    /// The mean of the selection's metric on the sweep's own seeds.
    pub in_sweep: f64,
    pub fresh: Option<MeanDifference>,
    /// The fresh value less the chosen setting's, paired by seed.
    pub difference: Option<MeanDifference>,
}

/// Confirms `leaders`, of which the chosen setting is the first.
pub fn confirm(
    sweep: &Sweep,
    select: &SelectSpec,
    leaders: &[SelectionCandidate],
    engine: &Engine,
    stop: &AtomicBool,
) -> Result<Vec<ConfirmedSetting>> {
    let settings = leaders.iter().map(|leader| leader.setting).sorted_unstable().collect();
    let trial =
        sweep.trial(Some(settings), sweep.spec.seeds().unused(select.confirm), sweep.rounds);
    let options = DriveOptions { stop, ..DriveOptions::default() };
    let values = trial.values(engine, select.goal.metric, options)?;
    let seeds = select.confirm as usize;
    let fresh = |leader: &SelectionCandidate| {
        &values[trial.spec.settings.position(leader.setting) as usize * seeds..][..seeds]
    };
    let confirmed = |leader| ConfirmedSetting {
        fresh: mean(fresh(leader).iter().copied()),
        difference: mean(
            fresh(leader).iter().zip(fresh(&leaders[0])).map(|(own, best)| own - best),
        ),
        setting: leader.setting,
        in_sweep: leader.value,
    };
    Ok(leaders.iter().map(confirmed).collect())
}

fn mean(values: impl Iterator<Item = f64>) -> Option<MeanDifference> {
    let mut moments = Moments::default();
    values.for_each(|value| moments.add(value));
    let margin = moments.deviation().map(|deviation| deviation * margin_factor(moments.count));
    moments.mean.is_finite().then_some(MeanDifference { mean: moments.mean, margin })
}
