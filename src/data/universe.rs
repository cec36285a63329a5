//! A universe says which of a table's assets can be held in each round, as they are listed and
//! delisted. The CSV reader makes it, and the float64 learners keep to it.

use std::borrow::Cow;

use itertools::Itertools;
use ndarray::{Array1, Axis};

use super::Table;

#[derive(Clone, Debug, PartialEq)]
pub struct Universe {
    /// Each round in which the eligible assets change, with their positions from then on.
    changes: Vec<(u32, Vec<usize>)>,
}

impl Universe {
    /// Takes the ascending positions of the eligible assets in each round, and in the one after the last.
    pub fn new(rounds: impl Iterator<Item = Vec<usize>>) -> Self {
        Self { changes: (0..).zip(rounds).dedup_by(|a, b| a.1 == b.1).collect() }
    }

    pub fn members(&self, round: u32) -> &[usize] {
        &self.changes[self.changes.partition_point(|&(first, _)| first <= round) - 1].1
    }

    /// The least number of assets that are eligible at once.
    pub fn fewest(&self) -> usize {
        self.changes.iter().map(|(_, members)| members.len()).min().unwrap_or_default()
    }

    /// A phrase on how the universe changes.
    pub fn summary(&self) -> String {
        let most = self.changes.iter().map(|(_, members)| members.len()).max().unwrap_or_default();
        let lacking = |some: &[usize], others: &[usize]| {
            some.iter().filter(|it| others.binary_search(it).is_err()).count()
        };
        let steps =
            || self.changes.array_windows().map(|[(_, before), (_, after)]| (before, after));
        let entries: usize = steps().map(|(before, after)| lacking(after, before)).sum();
        let exits: usize = steps().map(|(before, after)| lacking(before, after)).sum();
        format!(
            "eligible at a time: {} to {most}; entries: {entries}; exits: {exits}",
            self.fewest()
        )
    }

    /// Numbers that differ between any two universes.
    pub(super) fn constants(&self) -> impl Iterator<Item = f64> {
        self.changes.iter().flat_map(|(first, members)| {
            [*first as usize, members.len()]
                .into_iter()
                .chain(members.iter().copied())
                .map(|it| it as f64)
        })
    }
}

/// The assets that can be held in one round. A vector is *narrow* if it has entries only for them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Eligible<'a> {
    All,
    Only {
        members: &'a [usize],
        /// The number of all assets.
        assets: usize,
    },
}

impl Eligible<'_> {
    pub fn contains(self, asset: usize) -> bool {
        match self {
            Self::All => true,
            Self::Only { members, .. } => members.binary_search(&asset).is_ok(),
        }
    }

    pub fn narrow(self, wide: &Array1<f64>) -> Array1<f64> {
        match self {
            Self::All => wide.clone(),
            Self::Only { members, .. } => wide.select(Axis(0), members),
        }
    }

    pub fn narrow_rows(self, rows: &Table) -> Cow<'_, Table> {
        match self {
            Self::All => Cow::Borrowed(rows),
            Self::Only { members, .. } => Cow::Owned(rows.of_assets(members)),
        }
    }

    /// Writes a narrow vector over the eligible entries of a wide one.
    pub fn overwrite(self, wide: &mut Array1<f64>, narrow: Array1<f64>) {
        match self {
            Self::All => *wide = narrow,
            Self::Only { members, .. } => {
                members.iter().zip(narrow).for_each(|(&at, it)| wide[at] = it)
            }
        }
    }

    /// A narrow vector with zeros for the other assets.
    pub fn widen(self, narrow: Array1<f64>) -> Array1<f64> {
        let Self::Only { assets, .. } = self else { return narrow };
        let mut wide = Array1::zeros(assets);
        self.overwrite(&mut wide, narrow);
        wide
    }

    /// The number of eligible assets among `assets`.
    pub fn count(self, assets: usize) -> usize {
        if let Self::Only { members, .. } = self { members.len() } else { assets }
    }

    /// Equal weights on the eligible ones among `assets`.
    pub fn equal_weights(self, assets: usize) -> Array1<f64> {
        let count = self.count(assets);
        self.widen(Array1::from_elem(count, 1.0 / count as f64))
    }
}
