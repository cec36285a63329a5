//! This module holds the rows that `[output] keep` spares: those of the leading settings by each
//! ranked metric. The digest builder merges and prunes them.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::SummaryColumns;
use crate::metrics::ResultBlock;
use crate::spec::Goal;
use crate::sweep::leaders::{least, order};

/// The rule for which settings keep their rows.
pub struct KeepQuota<'a> {
    /// The number of settings kept in each ranking.
    pub places: usize,
    pub goals: &'a [Goal],
    /// Settings that are kept whatever their rank, such as a selection's.
    pub pinned: Vec<u64>,
}

/// The rows of the settings that may yet be among the leaders.
#[derive(Default, Serialize, Deserialize)]
pub struct KeptRows {
    pieces: Vec<KeptBlock>,
    settings: usize,
    /// The number of settings after the last pruning.
    survivors: usize,
}

/// Some settings of one block.
#[derive(Serialize, Deserialize)]
struct KeptBlock {
    block: ResultBlock,
    /// The settings' costs, in one list for each ranking.
    costs: Vec<Vec<f64>>,
}

impl KeptRows {
    /// The leaders of one block. `cutoffs` are the costs that they must beat in each ranking.
    pub(super) fn of(
        block: &ResultBlock,
        summaries: &SummaryColumns,
        quota: &KeepQuota,
        cutoffs: &[f64],
    ) -> Self {
        let leaders = quota.goals.iter().zip(cutoffs).flat_map(|(&goal, &cutoff)| {
            least(&summaries.costs(goal), quota.places, cutoff).into_iter().map(|(_, row)| row)
        });
        let pinned = quota.pinned.iter().filter_map(|it| block.settings.binary_search(it).ok());
        let rows = leaders.chain(pinned).sorted_unstable().dedup().collect_vec();
        let costs = |goal: &Goal| {
            rows.iter().map(|&row| goal.cost(summaries.mean(goal.metric)[row])).collect()
        };
        let piece = || KeptBlock {
            block: block.select(&rows),
            costs: quota.goals.iter().map(costs).collect(),
        };
        let pieces = (!rows.is_empty()).then(piece).into_iter().collect();
        Self { pieces, settings: rows.len(), survivors: 0 }
    }

    pub(super) fn merge(&mut self, other: Self) {
        self.pieces.extend(other.pieces);
        self.settings += other.settings;
    }

    /// Whether it is time to prune. Waiting for the count to double keeps the time for each setting
    /// constant.
    pub(super) fn is_due(&self) -> bool {
        self.settings > 2 * self.survivors
    }

    /// Drops all but the leaders, and returns the cost that a later setting must beat in each
    /// ranking.
    pub(super) fn prune(&mut self, quota: &KeepQuota) -> Vec<f64> {
        self.pieces.sort_by_key(|piece| piece.block.settings[0]);
        let settings = self.pieces.iter().flat_map(|piece| &piece.block.settings);
        let mut stays = settings.map(|setting| quota.pinned.contains(setting)).collect_vec();
        let cutoff = |ranking: usize| {
            let costs = self.pieces.iter().flat_map(|piece| &piece.costs[ranking]).copied();
            let leaders = least(&costs.collect_vec(), quota.places, f64::INFINITY);
            leaders.iter().for_each(|&(_, position)| stays[position] = true);
            let last = leaders.iter().map(|&(cost, _)| cost).max_by(order);
            last.filter(|_| leaders.len() == quota.places).unwrap_or(f64::INFINITY)
        };
        let cutoffs = (0..quota.goals.len()).map(cutoff).collect();

        let mut stays = stays.into_iter();
        self.pieces.retain_mut(|piece| {
            let rows = stays.by_ref().take(piece.block.settings.len()).positions(|it| it);
            piece.retain(&rows.collect_vec())
        });
        self.settings = self.blocks().map(|block| block.settings.len()).sum();
        self.survivors = self.settings;
        cutoffs
    }

    /// The kept blocks, which are in the sweep's order after a pruning.
    pub fn blocks(&self) -> impl Iterator<Item = &ResultBlock> {
        self.pieces.iter().map(|piece| &piece.block)
    }

    pub fn settings(&self) -> usize {
        self.settings
    }
}

impl KeptBlock {
    /// Leaves only `rows`, and tells whether there are any.
    fn retain(&mut self, rows: &[usize]) -> bool {
        if (1..self.block.settings.len()).contains(&rows.len()) {
            self.block = self.block.select(rows);
            for costs in &mut self.costs {
                *costs = rows.iter().map(|&row| costs[row]).collect();
            }
        }
        !rows.is_empty()
    }
}
