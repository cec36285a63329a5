//! Published results, the specs that rebuild them, and our numbers beside theirs.
//!
//! The specs are those of `experiments/`, built into the program. They run as any other does.

macro_rules! spec {
    ($name:literal) => {
        ($name, include_str!(concat!("../../../experiments/", $name, ".toml")))
    };
}

mod claim;
mod paper;
mod results;
mod textbook;

use self::claim::Claim;
pub use self::results::ExperimentResults;
use crate::named::named_enum;

const ONCE: &[ExperimentRun] = &[ExperimentRun { name: "", overrides: &[] }];

pub fn catalogue() -> impl Iterator<Item = &'static Experiment> {
    paper::ITEMS.iter().chain(textbook::ITEMS)
}

named_enum! {
    /// Whose claims an item tests.
    pub enum ClaimSource {
        /// The APAS paper's, whose data are markets.
        Paper = "paper",
        Theory = "theory",
    }
}

/// A figure or a table.
#[derive(Debug)]
pub struct Experiment {
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    pub title: &'static str,
    /// The spec's name and text.
    pub spec: (&'static str, &'static str),
    pub authority: ClaimSource,
    /// Whether it runs on real prices, which the user supplies.
    pub needs_file: bool,
    pub variations: &'static [ExperimentRun],
    claims: &'static [Claim],
}

/// One run of an item's spec.
#[derive(Debug)]
pub struct ExperimentRun {
    /// Its folder within the item's; empty if it is the only one.
    pub name: &'static str,
    /// As for `--set`.
    pub overrides: &'static [&'static str],
}

impl Experiment {
    /// Rows of what is compared, what is claimed, and what we find.
    pub fn judge(&self, results: &[ExperimentResults]) -> Vec<[String; 3]> {
        self.claims.iter().flat_map(|claim| claim.judge(results)).collect()
    }
}
