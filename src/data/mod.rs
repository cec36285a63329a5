//! This module supplies the rounds that learners play, from a file's table or from a generator.
//! `spec::loading` builds a [`Source`], and the engines read it through a [`Feed`].

pub mod audit;
pub mod calendar;
pub mod csv_file;
pub mod cycle;
pub mod dates;
mod drift;
mod feed;
mod labels;
pub mod libsvm_file;
pub mod market;
pub mod normal;
mod split;
pub mod student;
pub mod synthetic;
mod table;
pub mod text_file;
pub mod threefry;
pub mod uniform;
mod universe;

use self::calendar::Calendar;
pub use self::cycle::{Cycle, Cycles};
pub use self::drift::Drift;
pub use self::feed::Feed;
pub use self::labels::Labels;
pub use self::market::Market;
pub use self::split::HoldoutSplit;
pub use self::synthetic::SyntheticStream;
pub use self::table::{Table, ValueKind};
pub use self::universe::{Eligible, Universe};

/// The source of a sweep's rounds. A [`Feed`] makes a stream of it for each seed.
#[derive(Debug)]
pub enum Source {
    /// The same rows, whatever the seed.
    Table(Table),
    Market(Market),
    Synthetic(SyntheticStream),
    Cycles(Cycles),
}

impl Source {
    pub fn features(&self) -> usize {
        match self {
            Self::Table(table) => table.features().ncols(),
            Self::Market(market) => market.assets().len(),
            Self::Synthetic(stream) => stream.truth.len(),
            Self::Cycles(cycles) => cycles.features(),
        }
    }

    /// Each feature's name: a file's, or else x0, x1 and so on.
    pub fn names(&self) -> Vec<String> {
        let given = match self {
            Self::Table(table) => table.names(),
            Self::Market(market) => market.names(),
            Self::Synthetic(_) | Self::Cycles(_) => &[],
        };
        let name = |at: usize| given.get(at).cloned().unwrap_or_else(|| format!("x{at}"));
        (0..self.features()).map(name).collect()
    }

    pub fn drift(&self) -> Option<&Drift> {
        match self {
            Self::Market(market) => market.drift(),
            Self::Synthetic(stream) => stream.drift.as_ref(),
            Self::Table(_) | Self::Cycles(_) => None,
        }
    }

    pub fn calendar(&self) -> &Calendar {
        static NONE: Calendar = Calendar(Vec::new());
        if let Self::Table(table) = self { table.calendar() } else { &NONE }
    }

    /// The positions of the assets that can no longer be bought.
    pub fn delisted(&self) -> &[usize] {
        if let Self::Table(table) = self { table.delisted() } else { &[] }
    }

    pub fn universe(&self) -> Option<&Universe> {
        if let Self::Table(table) = self { table.universe() } else { None }
    }

    /// The assets that can be held in a round, which may be the one after the last.
    pub fn eligible(&self, round: u32) -> Eligible<'_> {
        let only =
            |it| Eligible::Only { members: Universe::members(it, round), assets: self.features() };
        self.universe().map_or(Eligible::All, only)
    }

    /// The assets that can be held in a round, and those that can in the next.
    pub fn eligible_around(&self, round: u32) -> [Eligible<'_>; 2] {
        [round, round + 1].map(|round| self.eligible(round))
    }

    /// The SHA-256 of the numbers that define the streams, in hexadecimal.
    pub fn hash(&self) -> String {
        use sha2::{Digest, Sha256};

        let mut hasher = Sha256::new();
        hasher.update((self.features() as u64).to_le_bytes());
        let absorb = |value: f64| hasher.update(value.to_le_bytes());
        match self {
            Self::Table(table) => table
                .values()
                .chain(table.universe().into_iter().flat_map(Universe::constants))
                .for_each(absorb),
            Self::Market(market) => market.constants().for_each(absorb),
            Self::Synthetic(stream) => stream.constants().for_each(absorb),
            Self::Cycles(cycles) => cycles.constants().into_iter().for_each(absorb),
        }
        self.drift()
            .into_iter()
            .flat_map(Drift::constants)
            .for_each(|it| hasher.update(it.to_le_bytes()));
        hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
    }
}
