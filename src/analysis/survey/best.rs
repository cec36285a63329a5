//! This module finds the best setting in each cell of a table over one or two binned axes. The
//! survey keeps it for heat maps, and for the line of a density plot.

use serde::{Deserialize, Serialize};

/// A cell's best setting. Ties go to the earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct BestCell {
    /// The setting's cost, which is infinite while the cell has no setting.
    cost: f64,
    setting: u32,
    /// How many of the cell's settings diverged.
    pub diverged: u32,
}

impl BestCell {
    const EMPTY: Self = Self { cost: f64::INFINITY, setting: 0, diverged: 0 };

    /// The best setting and its cost, if any setting of the cell has the metric.
    pub fn best(&self) -> Option<(u64, f64)> {
        self.cost.is_finite().then_some((self.setting.into(), self.cost))
    }
}

/// The cells of a table, row after row.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct BestCells(pub Vec<BestCell>);

impl BestCells {
    /// Makes a table of `count` cells from ascending `settings`, each of which lies in one of
    /// `cells`. A setting that lacks the metric has a cost of NaN.
    pub fn of(
        count: usize,
        cells: impl Iterator<Item = usize>,
        settings: &[u64],
        costs: &[f64],
        has_diverged: impl Fn(usize) -> bool,
    ) -> Self {
        let mut table = vec![BestCell::EMPTY; count];
        for (row, (cell, &cost)) in cells.zip(costs).enumerate() {
            let cell = &mut table[cell];
            if cost < cell.cost {
                (cell.cost, cell.setting) = (cost, settings[row] as u32);
            } else if cost.is_nan() {
                cell.diverged += u32::from(has_diverged(row));
            }
        }
        Self(table)
    }

    pub(super) fn merge(&mut self, other: Self) {
        for (own, other) in self.0.iter_mut().zip(other.0) {
            own.diverged += other.diverged;
            if (other.cost, other.setting) < (own.cost, own.setting) {
                (own.cost, own.setting) = (other.cost, other.setting);
            }
        }
    }
}
