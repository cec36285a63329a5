//! This module finds what a user wants to hear first: the best settings, and those that went wrong.
//! Every digest has these highlights, and `report` prints them.

use serde::{Deserialize, Serialize};

use super::{RegretVerdict, SettingSummary, SummaryColumns};
use crate::learner::Metric;
use crate::named::Named;
use crate::spec::Goal;
use crate::sweep::leaders::{least, order};
use crate::values::sorted_by_number;

/// The number of settings in each ranking.
pub(super) const PLACES: usize = 5;
/// The most settings whose regret is listed one by one.
const LISTED_REGRETS: usize = 16;

/// The number of settings with some problem, and the first of them.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct AffectedSettings {
    pub count: u64,
    pub first: Option<u64>,
}

impl AffectedSettings {
    fn among(settings: &[u64], befell: impl Fn(usize) -> bool) -> Self {
        let mut rows = (0..settings.len()).filter(|&row| befell(row)).peekable();
        Self { first: rows.peek().map(|&row| settings[row]), count: rows.count() as u64 }
    }

    fn merge(&mut self, other: Self) {
        self.count += other.count;
        self.first = self.first.into_iter().chain(other.first).min();
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct LeadersAndCounts {
    /// A ranking for each of the spec's leading metrics: the best settings by its mean, best first.
    /// Ties go to the earlier setting.
    pub rankings: Vec<Vec<SettingSummary>>,
    /// Settings that diverged on some seed.
    pub diverged: AffectedSettings,
    /// Settings whose ε was above every residual on every seed.
    pub never_updated: AffectedSettings,
    /// The first settings that have a regret.
    pub regrets: Vec<SettingSummary>,
    /// How many settings got each verdict.
    pub verdicts: [u64; RegretVerdict::ALL.len()],
}

impl LeadersAndCounts {
    /// The best setting of each ranking, then the second best, and so on. A setting may recur.
    pub fn leaders(&self) -> impl Iterator<Item = &SettingSummary> {
        (0..PLACES).flat_map(|place| self.rankings.iter().filter_map(move |it| it.get(place)))
    }

    pub(super) fn of(summaries: &SummaryColumns, goals: &[Goal]) -> Self {
        let ranking = |&goal: &Goal| {
            let mut leaders = least(&summaries.costs(goal), PLACES, f64::INFINITY);
            leaders.sort_unstable_by(order);
            leaders.into_iter().map(|(_, row)| summaries.get(row)).collect()
        };
        let mut verdicts = [0; _];
        summaries.regrets.iter().flatten().for_each(|it| verdicts[it.verdict as usize] += 1);
        let with_regret = (0..).zip(&summaries.regrets).filter(|(_, finding)| finding.is_some());
        let updates = summaries.mean(Metric::Updates);
        Self {
            rankings: goals.iter().map(ranking).collect(),
            diverged: AffectedSettings::among(summaries.settings, |row| {
                summaries.diverged[row] > 0
            }),
            never_updated: AffectedSettings::among(summaries.settings, |row| updates[row] == 0.0),
            regrets: with_regret.take(LISTED_REGRETS).map(|(row, _)| summaries.get(row)).collect(),
            verdicts,
        }
    }

    pub(super) fn merge(&mut self, other: Self, goals: &[Goal]) {
        self.rankings.resize_with(goals.len(), Vec::new);
        for (leaders, others, goal) in itertools::izip!(&mut self.rankings, other.rankings, goals) {
            let rank = |leader: &SettingSummary| {
                (leader.estimates[goal.metric].map(|it| goal.cost(it.mean)), leader.setting)
            };
            leaders.extend(others);
            leaders.sort_by(|a, b| order(&rank(a), &rank(b)));
            leaders.truncate(PLACES);
        }
        self.diverged.merge(other.diverged);
        self.never_updated.merge(other.never_updated);
        let regrets = self.regrets.drain(..).chain(other.regrets);
        self.regrets =
            sorted_by_number(regrets, |it| it.setting as f64).take(LISTED_REGRETS).collect();
        self.verdicts.iter_mut().zip(other.verdicts).for_each(|(count, more)| *count += more);
    }
}
