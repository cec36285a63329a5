//! Published results, the specs that rebuild them, and our numbers beside theirs.
//!
//! The specs are those of `experiments/`, built into the program. They run as any other does.

mod catalogue;
mod claim;

pub use catalogue::CATALOGUE;
pub use claim::Evidence;

use self::claim::Claim;

/// A figure or a table.
#[derive(Debug)]
pub struct Item {
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    pub title: &'static str,
    /// The spec's name and text.
    pub spec: (&'static str, &'static str),
    /// Whether it runs on real prices, which the user supplies.
    pub needs_file: bool,
    pub variations: &'static [Variation],
    claims: &'static [Claim],
}

/// One run of an item's spec.
#[derive(Debug)]
pub struct Variation {
    /// Its folder within the item's; empty if it is the only one.
    pub name: &'static str,
    /// As for `--set`.
    pub overrides: &'static [&'static str],
}

impl Item {
    /// Rows of what is compared, the paper's value, and ours.
    pub fn judge(&self, evidence: &[Evidence]) -> Vec<[String; 3]> {
        self.claims.iter().flat_map(|claim| claim.judge(evidence)).collect()
    }
}
