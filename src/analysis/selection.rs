//! This module finds the best setting at each round where `[select]` chooses, from the metrics as
//! they stood in that round. The digest builder calls it, and `report::decision` reads the picks.

use std::cmp::Ordering;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::front::ParetoFront;
use super::{SelectionCandidate, SettingSummary, SummaryColumns};
use crate::spec::{SelectSpec, Spec};
use crate::sweep::leaders::order;

/// A floor on the front's size limit, so that a small `keep` still leaves enough points to draw.
const LEAST_FRONT_LIMIT: usize = 1000;
/// The number of leading settings that `confirm` runs again.
const CONFIRMED: usize = 10;

/// What `[select]` has found among some of a sweep's settings.
#[derive(Default, Serialize, Deserialize)]
pub struct Selection {
    /// The best setting at each choice round, or `None` where no setting has the metrics.
    pub picks: Vec<Option<SelectionCandidate>>,
    /// The summary of the last pick, which has seen all rounds.
    pub chosen: Option<SettingSummary>,
    front: ParetoFront,
    /// The settings to confirm, best first. A checkpoint stores them after the rest of the digest.
    #[serde(skip)]
    pub leaders: Vec<SelectionCandidate>,
}

impl Selection {
    pub(super) fn of(summaries: &SummaryColumns, select: &SelectSpec) -> Self {
        let (stops, settings) = (&summaries.sweep.stops, summaries.settings);
        let candidates = |stop: usize| {
            let means = &summaries.means[stop];
            (0..)
                .zip(settings)
                .filter(|&(row, _)| !summaries.has_hindsight(row))
                .filter_map(move |(row, &it)| SelectionCandidate::new(select, it, means, row))
        };
        let picks: Vec<_> =
            stops.positions(&stops.choices).map(|stop| best(candidates(stop), select)).collect();
        let chosen = picks[picks.len() - 1].and_then(|it| settings.binary_search(&it.setting).ok());
        let (all, limit) = (candidates(summaries.last_stop()), front_limit(&summaries.sweep.spec));
        Self {
            picks,
            leaders: leaders(candidates(summaries.last_stop()), select),
            chosen: chosen.map(|row| summaries.get(row)),
            front: ParetoFront::new(all.collect(), select, limit),
        }
    }

    pub(super) fn merge(&mut self, other: Self, select: &SelectSpec, spec: &Spec) {
        self.picks.resize(select.folds as usize + 1, None);
        for (pick, rival) in self.picks.iter_mut().zip(other.picks) {
            *pick = best(pick.iter().copied().chain(rival), select);
        }
        let chosen = self.picks[self.picks.len() - 1].map(|pick| pick.setting);
        let rivals = self.chosen.take().into_iter().chain(other.chosen);
        self.chosen = rivals.into_iter().find(|summary| Some(summary.setting) == chosen);
        self.leaders = leaders(self.leaders.drain(..).chain(other.leaders), select);
        self.front.merge(other.front, select, front_limit(spec));
    }

    /// Takes out the Pareto front, as [`ParetoFront::finish`] returns it.
    pub fn take_front(
        &mut self,
        select: &SelectSpec,
        spec: &Spec,
    ) -> (Vec<SelectionCandidate>, bool) {
        std::mem::take(&mut self.front).finish(select, front_limit(spec))
    }
}

/// A candidate is better if it exceeds the limit less. Ties go to the better by the aim, and then to
/// the first.
fn compare(a: &SelectionCandidate, b: &SelectionCandidate, select: &SelectSpec) -> Ordering {
    let rank = |it: &SelectionCandidate| (it.excess, select.goal.cost(it.value), it.setting);
    order(&rank(a), &rank(b))
}

fn best(
    candidates: impl Iterator<Item = SelectionCandidate>,
    select: &SelectSpec,
) -> Option<SelectionCandidate> {
    candidates.min_by(|a, b| compare(a, b, select))
}

fn leaders(
    candidates: impl Iterator<Item = SelectionCandidate>,
    select: &SelectSpec,
) -> Vec<SelectionCandidate> {
    match select.confirm {
        0 => Vec::new(),
        _ => candidates.k_smallest_by(CONFIRMED, |a, b| compare(a, b, select)).collect(),
    }
}

fn front_limit(spec: &Spec) -> Option<usize> {
    spec.keep().map(|keep| keep.max(LEAST_FRONT_LIMIT))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Metric;
    use crate::learner::MetricColumns;

    /// Each point is a tracking error and a return.
    fn choose(limit: f64, points: &[[f64; 2]]) -> (u64, bool) {
        let spec = Spec::parse(&format!(
            "backtest = {{}}
             learner = [{{ algorithm = 'pa' }}]
             select = {{ maximise = 'net_excess_return', at_most.annual_tracking_error = {limit} }}"
        ));
        let select = spec.unwrap().select.unwrap();
        let means = MetricColumns::new(|metric| {
            points
                .iter()
                .map(|point| point[usize::from(metric == Metric::NetExcessReturn)])
                .collect()
        });
        let candidate = |row: usize| SelectionCandidate::new(&select, row as u64, &means, row);
        let best = best((0..points.len()).rev().filter_map(candidate), &select).unwrap();
        (best.setting, best.is_within_limit())
    }

    #[test]
    fn the_best_is_within_the_limit_or_else_nearest_to_it() {
        let points = [[3.0, 9.0], [2.0, 4.0], [2.0, 5.0], [1.0, -1.0], [2.5, 5.0], [2.0, 5.0]];
        assert_eq!(choose(2.0, &points), (2, true));
        assert_eq!(choose(0.5, &points), (3, false));
    }
}
