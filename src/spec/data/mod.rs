//! Reads the `[data]` section: where the rows come from, the seeds, and what is held out. `loading`
//! turns the result into a source of rounds.

mod cycle;
mod file;
mod stream;

use std::collections::HashSet;
use std::path::Path;

use serde::Serialize;

pub use self::cycle::CycleSpec;
pub use self::file::{DataFile, FileFormat};
use self::stream::StreamSpec;
use super::document::{SourceSpan, TomlNode, TomlValue};
use super::fields::TomlSection;
use super::{Axis, Task};
use crate::data::HoldoutSplit;
use crate::data::market::StudentTails;
use crate::data::synthetic::StreamKind;
use crate::error::Result;
use crate::learner::rounds_of;
use crate::limits;
use crate::named::named_enum;

const KEYS: [&[&str]; 6] = [
    &["source", "rounds", "seeds", "passes", "shuffle", "holdout", "bootstrap"],
    &["assets", "market_seed", "noise", "returns_df", "noise_df"],
    &["features", "nonzero", "scale_ratio", "truth_seed", "margin"],
    &["switch_every", "longest", "x", "y", "rows", "lead_in"],
    &["path", "target_path", "test", "format", "target", "values", "header", "decimal", "dates"],
    &["field", "columns", "exclude", "from", "to", "missing_codes", "missing", "booleans"],
];

named_enum! {
    enum SourceName {
        Market = "market",
        Fitted = "fitted",
        File = "file",
        Linear = "linear",
        Separable = "separable",
        CoinFlip = "coin-flip",
        Cycle = "cycle",
        Table = "table",
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct DataSpec {
    #[serde(flatten)]
    pub source: DataSource,
    /// The seeds, or `None` when tracking a file or a table whose rounds are fixed.
    #[serde(skip_serializing_if = "Option::is_none")]
    seeds: Option<Seeds>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub passes: Option<u32>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub shuffle: bool,
    /// The mean length of the blocks in which each seed resamples a file's rows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bootstrap: Option<u32>,
    /// Number of rows to hold out; below 1, their share of all rows.
    #[serde(skip_serializing_if = "Option::is_none")]
    holdout: Option<f64>,
    /// The number of rows after which a generator has new true weights.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub switch_every: Option<u32>,
    #[serde(skip)]
    origin: SourceSpan,
}

#[derive(Clone, Debug, Serialize)]
#[serde(tag = "source", rename_all = "kebab-case")]
pub enum DataSource {
    Market {
        assets: u32,
        #[serde(flatten)]
        simulation: MarketSpec,
    },
    /// A market with the moments of a file's returns.
    Fitted {
        #[serde(flatten)]
        file: DataFile,
        /// Number of assets, or `None` for all of the file's.
        #[serde(skip_serializing_if = "Option::is_none")]
        assets: Option<u32>,
        #[serde(flatten)]
        simulation: MarketSpec,
    },
    File(DataFile),
    Linear(StreamSpec),
    Separable(StreamSpec),
    CoinFlip(StreamSpec),
    Cycle(CycleSpec),
    /// The table that a program supplies.
    Table,
}

/// The keys that the built-in market and a fitted one share.
#[derive(Clone, Debug, Serialize)]
pub struct MarketSpec {
    pub rounds: u32,
    pub market_seed: u32,
    pub noise: f64,
    #[serde(flatten)]
    pub tails: StudentTails,
}

/// The seeds on which each setting runs.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub enum Seeds {
    /// This many seeds, counted from 0.
    Count(u32),
    List(Vec<u32>),
}

impl Seeds {
    pub fn len(&self) -> u32 {
        match self {
            Self::Count(count) => *count,
            Self::List(seeds) => seeds.len() as u32,
        }
    }

    pub fn get(&self, stream: u32) -> u32 {
        match self {
            Self::Count(_) => stream,
            Self::List(seeds) => seeds[stream as usize],
        }
    }

    pub fn first(&self, count: u32) -> Self {
        match self {
            Self::Count(_) => Self::Count(count),
            Self::List(seeds) => Self::List(seeds[..count as usize].into()),
        }
    }

    /// The `count` least seeds that are not among these.
    pub fn unused(&self, count: u32) -> Self {
        let (first, used) = match self {
            Self::Count(used) => (*used, HashSet::new()),
            Self::List(seeds) => (0, seeds.iter().collect()),
        };
        Self::List((first..).filter(|seed| !used.contains(seed)).take(count as usize).collect())
    }

    fn read(node: &TomlNode) -> Result<Self> {
        match node.value {
            TomlValue::List(_) => {
                node.distinct(|seed| seed.count("a seed", 0..=u32::MAX)).map(Self::List)
            }
            _ => node.count("seeds", 1..=limits::LEARNERS as u32).map(Self::Count),
        }
    }
}

impl DataSpec {
    /// Reads the section. A relative `path` is taken from `folder`.
    pub fn read(node: TomlNode, task: Task, folder: &Path) -> Result<Self> {
        let mut section = TomlSection::new(node, &KEYS.concat())?;
        let implied = match task {
            _ if section.has("path") => SourceName::File,
            Task::Classification => SourceName::Separable,
            Task::Tracking | Task::Portfolio | Task::Regression => SourceName::Market,
        };
        let name = section.read_or("source", implied, |node| read_name(node, task))?;
        let source = DataSource::read(&mut section, name, task, folder)?;
        let origin = section.origin.clone();
        let mut data = Self {
            source,
            seeds: None,
            passes: None,
            shuffle: false,
            bootstrap: None,
            holdout: None,
            switch_every: None,
            origin,
        };

        // Returns stay in their order, and so have no use for some keys.
        let (is_stored, is_free) =
            (matches!(name, SourceName::File | SourceName::Table), !task.holds_assets());
        if is_stored {
            data.bootstrap = section.read_if_any("bootstrap", |node| {
                node.count("bootstrap", 1..=limits::BLOCK_LENGTH)
            })?;
        }
        if is_free || !is_stored || data.bootstrap.is_some() {
            data.seeds = Some(section.read_or("seeds", Seeds::Count(1), Seeds::read)?);
        }
        if is_free && is_stored {
            data.shuffle = section.read_or("shuffle", false, TomlNode::flag)?;
        }
        if is_free {
            data.read_passes_and_holdout(&mut section)?;
        }
        if matches!(
            name,
            SourceName::Market | SourceName::Fitted | SourceName::Linear | SourceName::Separable
        ) && task != Task::Portfolio
        {
            let read = |node: &TomlNode| node.count("switch_every", 1..=limits::ROUNDS).map(Some);
            data.switch_every = section.read_or("switch_every", None, read)?;
        }
        data.check_universe(&data.origin)?;
        let unless =
            if section.has("seeds") { ", unless `bootstrap` resamples the rows" } else { "" };
        section.finish(&format!("with source = \"{name}\" in {task}{unless}"))?;
        Ok(data)
    }

    fn read_passes_and_holdout(&mut self, section: &mut TomlSection) -> Result<()> {
        self.passes = section
            .read_or("passes", None, |node| node.count("passes", 1..=limits::ROUNDS).map(Some))?;
        self.holdout = section.read_or("holdout", None, |node| match self.holds_out() {
            true => Err(node.origin.fault("the test file is what is held out; give only one")),
            false => node.rounds("holdout", 1e-9..=limits::ROUNDS.into()).map(Some),
        })?;
        Ok(())
    }

    pub fn seeds(&self) -> &Seeds {
        self.seeds.as_ref().unwrap_or(&Seeds::Count(1))
    }

    pub(super) fn with_seeds(self, seeds: Seeds) -> Self {
        Self { seeds: Some(seeds), ..self }
    }

    pub fn holds_out(&self) -> bool {
        self.holdout.is_some()
            || matches!(self.source, DataSource::File(DataFile { test: Some(_), .. }))
    }

    /// `switch_every`, unless `rows` rows of so many `features` would have too many true weights.
    pub(super) fn checked_switch(&self, rows: u32, features: usize) -> Result<Option<u32>> {
        let regimes = self.switch_every.map_or(0, |every| rows.div_ceil(every));
        match u64::from(regimes) * features as u64 {
            ..=limits::DRIFTING_WEIGHTS => Ok(self.switch_every),
            _ => Err(self.origin.fault(format!(
                "{regimes} truths of {features} weights are past the limit of {} weights; switch less often",
                limits::DRIFTING_WEIGHTS
            ))),
        }
    }

    /// The margins of a separable stream. Every learner runs on each.
    pub fn margins(&self) -> Option<&Axis> {
        if let DataSource::Separable(stream) = &self.source { stream.margin.as_ref() } else { None }
    }

    /// Splits the source's `rows` into training and held-out rows. Any `test_rows` follow them.
    pub fn split(&self, rows: u32, test_rows: u32) -> Result<HoldoutSplit> {
        let taken = self.holdout.map_or(0, |holdout| rounds_of(holdout, rows).max(1));
        let (training, passes) = (rows.saturating_sub(taken), self.passes.unwrap_or(1));
        let fault = if training == 0 {
            format!("holding out {taken} leaves none of the {rows} rows to learn from")
        } else if u64::from(training) * u64::from(passes) > limits::ROUNDS.into() {
            format!(
                "{passes} passes over {training} rows are past the limit of {} rounds",
                limits::ROUNDS
            )
        } else {
            let shuffled = if self.shuffle { rows } else { 0 };
            return Ok(HoldoutSplit {
                training,
                held_out: taken + test_rows,
                shuffled,
                passes,
                bootstrap: self.bootstrap,
            });
        };
        Err(self.origin.fault(fault))
    }
}

fn read_name(node: &TomlNode, task: Task) -> Result<SourceName> {
    use SourceName::*;
    match (node.choice()?, task) {
        (Market | Fitted, Task::Classification) => {
            Err(node.origin.fault("a market has no labels to classify"))
        }
        (Cycle, Task::Portfolio) => {
            Err(node.origin.fault("a cycle has a target, and a portfolio has none"))
        }
        (Linear | Separable | CoinFlip, Task::Tracking | Task::Portfolio) => Err(node
            .origin
            .fault("these are no returns; set task = \"regression\" or \"classification\"")),
        (name, _) => Ok(name),
    }
}

impl DataSource {
    fn read(
        section: &mut TomlSection,
        name: SourceName,
        task: Task,
        folder: &Path,
    ) -> Result<Self> {
        let assets = |most| move |node: &TomlNode| node.count("assets", 1..=most);
        let linear =
            if task == Task::Classification { StreamKind::NoisyLabels } else { StreamKind::Linear };
        Ok(match name {
            SourceName::Market => Self::Market {
                assets: section.read_or("assets", 100, assets(limits::FEATURES as u32))?,
                simulation: MarketSpec::read(section)?,
            },
            SourceName::Fitted => Self::Fitted {
                file: DataFile::read(section, task.of_fitting(), folder)?,
                assets: section
                    .take("assets")
                    .as_ref()
                    .map(assets(limits::FITTED_ASSETS))
                    .transpose()?,
                simulation: MarketSpec::read(section)?,
            },
            SourceName::File => Self::File(DataFile::read(section, task, folder)?),
            SourceName::Linear => Self::Linear(StreamSpec::read(section, linear)?),
            SourceName::Separable => {
                Self::Separable(StreamSpec::read(section, StreamKind::Separable)?)
            }
            SourceName::CoinFlip => {
                Self::CoinFlip(StreamSpec::read(section, StreamKind::CoinFlip)?)
            }
            SourceName::Cycle => Self::Cycle(CycleSpec::read(section, task)?),
            SourceName::Table => Self::Table,
        })
    }
}

impl MarketSpec {
    fn read(section: &mut TomlSection) -> Result<Self> {
        // With fewer degrees of freedom there is no variance to keep.
        let mut freedom = |key| {
            section.read_or(key, None, |node| {
                node.count(key, 3..=limits::DEGREES_OF_FREEDOM).map(Some)
            })
        };
        Ok(Self {
            tails: StudentTails {
                returns_df: freedom("returns_df")?,
                noise_df: freedom("noise_df")?,
            },
            rounds: section
                .read_or("rounds", 200, |node| node.count("rounds", 1..=limits::ROUNDS))?,
            market_seed: section
                .read_or("market_seed", 0, |node| node.count("market_seed", 0..=u32::MAX))?,
            // With more noise, the index would often lose everything in a round.
            noise: section.read_or("noise", 1e-3, |node| node.number("noise", 0.0..=0.1))?,
        })
    }
}
