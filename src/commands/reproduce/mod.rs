//! Lists published results with the specs that rebuild them, and sets our numbers beside theirs.
//! `cli::reproduce` runs the experiments.
//!
//! The specs are those of `experiments/`, built into the program. They run as any other does.

macro_rules! spec {
    ($name:literal) => {
        ($name, include_str!(concat!("../../../experiments/", $name, ".toml")))
    };
    ($name:literal, $included:literal) => {
        (
            $name,
            concat!(
                include_str!(concat!("../../../experiments/", $name, ".toml")),
                include_str!(concat!("../../../experiments/", $included, ".toml"))
            ),
        )
    };
}

mod claim;
mod hard_sequences;
mod paper;
mod portfolios;
mod results;
mod textbook;

use std::path::Path;

use itertools::Itertools;

use self::claim::{PublishedClaim, Verdict};
pub use self::results::ExperimentResults;
use crate::error::Result;
use crate::named::named_enum;
use crate::report::plots::Chart;
use crate::spec::Spec;

const ONCE: &[ExperimentRun] = &[ExperimentRun { name: "", overrides: &[] }];

pub fn catalogue() -> impl Iterator<Item = &'static Experiment> {
    paper::EXPERIMENTS
        .iter()
        .chain(textbook::EXPERIMENTS)
        .chain(hard_sequences::EXPERIMENTS)
        .chain([&portfolios::EXPERIMENT])
}

named_enum! {
    /// Whose claims an experiment tests.
    pub enum ClaimSource {
        /// The APAS paper, whose data are markets.
        Paper = "paper",
        Theory = "theory",
        /// Findings of our own, which were worded after the results were seen.
        Manual = "manual",
        /// The papers on online portfolio selection, which need no index.
        Literature = "literature",
    }
}

/// A published figure, table or theorem, with the spec that rebuilds it and the claims to test.
#[derive(Debug)]
pub struct Experiment {
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    pub title: &'static str,
    /// The spec's name, and its text followed by that of any file that it includes.
    pub spec: (&'static str, &'static str),
    pub source: ClaimSource,
    /// Whether the experiment runs on real prices, which the user supplies.
    pub needs_file: bool,
    /// Whether the spec is for `falsify`, and not for `run`.
    pub is_search: bool,
    pub variations: &'static [ExperimentRun],
    claims: &'static [PublishedClaim],
    /// The name of a figure that spans the runs, and how to make it.
    pub figure: Option<(&'static str, ChartOfRuns)>,
}

type ChartOfRuns = fn(&[ExperimentResults]) -> Chart;

/// One run of an experiment's spec.
#[derive(Debug)]
pub struct ExperimentRun {
    /// The run's folder within the experiment's; empty if it is the only run.
    pub name: &'static str,
    /// Changes to the spec, written as for `--set`.
    pub overrides: &'static [&'static str],
}

impl Experiment {
    pub fn load(&self, overrides: &[String]) -> Result<Spec> {
        let (name, text) = self.spec;
        let text = text.lines().filter(|line| !line.starts_with("include = ")).join("\n");
        Spec::with_overrides(&format!("experiments/{name}.toml"), &text, overrides, Path::new(""))
    }

    /// For each claim, a sentence with the verdict, the claim, and what we find.
    pub fn sentences(&self, results: &[ExperimentResults]) -> Vec<String> {
        let sentence = |PublishedClaim(claim, test): &PublishedClaim| {
            let diverged = || ("a learner diverged".into(), Verdict::Untestable);
            let (found, verdict) = test.apply(results).unwrap_or_else(diverged);
            format!("{verdict}: the {} says that {claim}, and we find that {found}.", self.source)
        };
        self.claims.iter().map(sentence).collect()
    }
}
