//! The `[data]` section.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::Task;
use super::document::{Node, Value};
use super::fields::Section;
use crate::data::csv_file::{Decimal, Values};
use crate::error::Result;
use crate::limits;
use crate::named::named_enum;

const KEYS: [&str; 10] = [
    "source",
    "assets",
    "rounds",
    "seeds",
    "market_seed",
    "noise",
    "path",
    "target",
    "values",
    "decimal",
];

named_enum! {
    enum SourceName {
        Market = "market",
        File = "file",
    }
}

#[derive(Clone, Debug, Serialize)]
#[serde(tag = "source", rename_all = "lowercase")]
pub enum Data {
    Market {
        assets: u32,
        rounds: u32,
        seeds: Seeds,
        market_seed: u32,
        noise: f64,
    },
    File {
        #[serde(serialize_with = "as_text")]
        path: PathBuf,
        target: String,
        values: Values,
        #[serde(skip_serializing_if = "Option::is_none")]
        decimal: Option<Decimal>,
    },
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
        let data = match source {
            SourceName::Market => Self::read_market(&mut section)?,
            SourceName::File => Self::read_file(&mut section, task, folder)?,
        };
        section.finish(&format!("with source = \"{source}\""))?;
        Ok(data)
    }

    fn read_market(section: &mut Section) -> Result<Self> {
        Ok(Self::Market {
            assets: section
                .read_or("assets", 100, |node| node.count("assets", 1..=limits::FEATURES as u32))?,
            rounds: section
                .read_or("rounds", 200, |node| node.count("rounds", 1..=limits::ROUNDS))?,
            seeds: section.read_or("seeds", Seeds::Count(1), Seeds::read)?,
            market_seed: section
                .read_or("market_seed", 0, |node| node.count("market_seed", 0..=u32::MAX))?,
            // More, and the index could lose over 100% in a round.
            noise: section.read_or("noise", 1e-3, |node| node.number("noise", 0.0..=0.1))?,
        })
    }

    fn read_file(section: &mut Section, task: Task, folder: &Path) -> Result<Self> {
        let path = folder.join(section.require("path", "the CSV file to read")?.text()?);
        let target = section.require("target", "the name of the column to predict")?.text()?.into();
        let values = match task {
            Task::Regression => section.read_or("values", Values::Features, Node::choice)?,
            Task::Tracking => {
                let node = section
                    .require("values", "say whether the file holds \"prices\" or \"returns\"")?;
                Some(node.choice()?).filter(|&values| values != Values::Features).ok_or_else(|| {
                    node.origin.fault("tracking needs prices or returns; for features, set task = \"regression\"")
                })?
            }
        };
        let decimal = section.read_or("decimal", None, |node| node.choice().map(Some))?;
        Ok(Self::File { path, target, values, decimal })
    }
}

/// A path need not be Unicode, and JSON must be.
fn as_text<S: serde::Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}
