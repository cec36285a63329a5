//! The `[data]` section.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::Task;
use super::document::{Node, Value};
use super::fields::Section;
use crate::data::csv_file::{Decimal, Values};
use crate::data::market::Tails;
use crate::error::Result;
use crate::limits;
use crate::named::named_enum;

const KEYS: [&str; 12] = [
    "source",
    "assets",
    "rounds",
    "seeds",
    "market_seed",
    "noise",
    "returns_df",
    "noise_df",
    "path",
    "target",
    "values",
    "decimal",
];

named_enum! {
    enum SourceName {
        Market = "market",
        Fitted = "fitted",
        File = "file",
    }
}

#[derive(Clone, Debug, Serialize)]
#[serde(tag = "source", rename_all = "lowercase")]
pub enum Data {
    Market {
        assets: u32,
        #[serde(flatten)]
        simulation: Simulation,
    },
    /// A market with the moments of a file's returns.
    Fitted {
        #[serde(flatten)]
        file: DataFile,
        /// All of the file's, if not given.
        #[serde(skip_serializing_if = "Option::is_none")]
        assets: Option<u32>,
        #[serde(flatten)]
        simulation: Simulation,
    },
    File(DataFile),
}

#[derive(Clone, Debug, Serialize)]
pub struct Simulation {
    pub rounds: u32,
    pub seeds: Seeds,
    pub market_seed: u32,
    pub noise: f64,
    #[serde(flatten)]
    pub tails: Tails,
}

#[derive(Clone, Debug, Serialize)]
pub struct DataFile {
    #[serde(serialize_with = "as_text")]
    pub path: PathBuf,
    pub target: String,
    pub values: Values,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decimal: Option<Decimal>,
}

/// The seeds on which each setting runs.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub enum Seeds {
    /// From 0.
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

    fn read(node: &Node) -> Result<Self> {
        match node.value {
            Value::List(_) => {
                node.distinct(|seed| seed.count("a seed", 0..=u32::MAX)).map(Self::List)
            }
            _ => node.count("seeds", 1..=limits::LEARNERS as u32).map(Self::Count),
        }
    }
}

impl Data {
    /// A relative `path` is taken from `folder`.
    pub fn read(node: Node, task: Task, folder: &Path) -> Result<Self> {
        let mut section = Section::new(node, &KEYS)?;
        let implied = if section.has("path") { SourceName::File } else { SourceName::Market };
        let source = section.read_or("source", implied, Node::choice)?;
        let assets = |most| move |node: &Node| node.count("assets", 1..=most);
        let data = match source {
            SourceName::Market => Self::Market {
                assets: section.read_or("assets", 100, assets(limits::FEATURES as u32))?,
                simulation: Simulation::read(&mut section)?,
            },
            SourceName::Fitted => Self::Fitted {
                file: DataFile::read(&mut section, Task::Tracking, folder)?,
                assets: section
                    .take("assets")
                    .as_ref()
                    .map(assets(limits::FITTED_ASSETS))
                    .transpose()?,
                simulation: Simulation::read(&mut section)?,
            },
            SourceName::File => Self::File(DataFile::read(&mut section, task, folder)?),
        };
        section.finish(&format!("with source = \"{source}\""))?;
        Ok(data)
    }
}

impl Simulation {
    fn read(section: &mut Section) -> Result<Self> {
        // With fewer degrees of freedom there is no variance to keep.
        let mut freedom = |key| {
            section.read_or(key, None, |node| {
                node.count(key, 3..=limits::DEGREES_OF_FREEDOM).map(Some)
            })
        };
        Ok(Self {
            tails: Tails { returns_df: freedom("returns_df")?, noise_df: freedom("noise_df")? },
            rounds: section
                .read_or("rounds", 200, |node| node.count("rounds", 1..=limits::ROUNDS))?,
            seeds: section.read_or("seeds", Seeds::Count(1), Seeds::read)?,
            market_seed: section
                .read_or("market_seed", 0, |node| node.count("market_seed", 0..=u32::MAX))?,
            // More, and the index would often lose everything in a round.
            noise: section.read_or("noise", 1e-3, |node| node.number("noise", 0.0..=0.1))?,
        })
    }
}

impl DataFile {
    fn read(section: &mut Section, task: Task, folder: &Path) -> Result<Self> {
        let path = folder.join(section.require("path", "the CSV file to read")?.text()?);
        let target = section.require("target", "the name of the column to predict")?.text()?.into();
        let values = match task {
            Task::Regression => section.read_or("values", Values::Features, Node::choice)?,
            Task::Tracking => {
                let node = section
                    .require("values", "say whether the file holds \"prices\" or \"returns\"")?;
                Some(node.choice()?).filter(|&values| values != Values::Features).ok_or_else(|| {
                    node.origin.fault("tracking and a fitted market need prices or returns; features are for task = \"regression\"")
                })?
            }
        };
        let decimal = section.read_or("decimal", None, |node| node.choice().map(Some))?;
        Ok(Self { path, target, values, decimal })
    }
}

/// A path need not be Unicode, and JSON must be.
fn as_text<S: serde::Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}
