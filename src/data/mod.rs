//! Sources of rounds: a table, or the parameters of a generator.

pub mod csv_file;
pub mod market;
pub mod normal;
pub mod student;
mod table;
pub mod threefry;
pub mod uniform;

use std::ops::Range;

pub use market::Market;
pub use table::Table;

/// Where a sweep's rounds come from. A seed picks one stream of rounds from it.
#[derive(Debug)]
pub enum Source {
    /// One stream, whatever the seed.
    Table(Table),
    Market(Market),
}

impl Source {
    pub fn features(&self) -> usize {
        match self {
            Self::Table(table) => table.features().ncols(),
            Self::Market(market) => market.assets().len(),
        }
    }

    /// Each feature's name: a file's, or else x0, x1 and so on.
    pub fn names(&self) -> Vec<String> {
        let given = match self {
            Self::Table(table) => table.names(),
            Self::Market(market) => market.names(),
        };
        let name = |at: usize| given.get(at).cloned().unwrap_or_else(|| format!("x{at}"));
        (0..self.features()).map(name).collect()
    }

    /// Some consecutive rounds of one stream.
    pub fn rows(&self, seed: u32, rounds: Range<u32>) -> Table {
        match self {
            Self::Table(table) => table.slice(rounds),
            Self::Market(market) => market.rows(seed, rounds),
        }
    }

    /// The SHA-256 of the numbers that define the streams, in hexadecimal.
    pub fn hash(&self) -> String {
        use sha2::{Digest, Sha256};

        let mut hasher = Sha256::new();
        hasher.update((self.features() as u64).to_le_bytes());
        let absorb = |value: f64| hasher.update(value.to_le_bytes());
        match self {
            Self::Table(table) => table.values().for_each(absorb),
            Self::Market(market) => market.constants().for_each(absorb),
        }
        hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
    }
}
