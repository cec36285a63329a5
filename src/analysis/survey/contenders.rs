//! This module keeps the leading settings' values on each group of seeds. `report::advice` asks
//! which of them the winner does not clearly beat.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::analysis::comparison::gap;
use crate::analysis::highlights::PLACES;
use crate::analysis::{MeanDifference, SummaryColumns};
use crate::spec::Goal;
use crate::sweep::leaders::{least, order};

/// The best few settings by the spec's aim, best first.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Contenders(Vec<Contender>);

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Contender {
    cost: f64,
    setting: u64,
    /// The number of seeds in each group, and the metric's mean over them.
    groups: Vec<(u32, f64)>,
}

impl Contenders {
    pub(super) fn of(summaries: &SummaryColumns, aim: Goal) -> Self {
        let width = summaries.aim_groups.len() / summaries.settings.len();
        let leaders = least(&summaries.costs(aim), PLACES, f64::INFINITY);
        let contender = |(cost, row): (f64, usize)| Contender {
            cost,
            setting: summaries.settings[row],
            groups: match width {
                0 => vec![(1, aim.cost(cost))],
                _ => summaries.aim_groups[row * width..][..width].into(),
            },
        };
        Self(leaders.into_iter().sorted_unstable_by(order).map(contender).collect())
    }

    pub(super) fn merge(&mut self, other: Self) {
        self.0.extend(other.0);
        self.0.sort_unstable_by(|a, b| order(&(a.cost, a.setting), &(b.cost, b.setting)));
        self.0.truncate(PLACES);
    }

    /// Each runner-up, with its metric less that of `winner`, paired by seed. There are none unless
    /// `winner` is the best of the contenders.
    pub fn behind(&self, winner: u64) -> Vec<(u64, MeanDifference)> {
        let Some((best, rest)) = self.0.split_first().filter(|it| it.0.setting == winner) else {
            return Vec::new();
        };
        let difference = |other: &Contender| {
            let pairs = other.groups.iter().zip(&best.groups);
            let gaps = pairs.map(|(&(seeds, own), (_, best))| (seeds.into(), own - best));
            (other.setting, gap(&gaps.collect_vec()))
        };
        rest.iter().map(difference).collect()
    }
}
