//! From TOML to a typed, validated description of a sweep. `docs/spec.md` is the reference.

mod axis;
mod block;
mod data;
mod document;
mod fields;
mod grid;

use std::path::Path;

use serde::Serialize;
use serde_json::json;

use self::block::Block;
pub(crate) use self::data::{Data, Seeds};
use self::document::{Node, Origin, Value};
use self::fields::Section;
pub(crate) use self::grid::{Grid, Settings};
use crate::error::Result;
use crate::learner::{Set, Side};
use crate::named::named_enum;
use crate::{limits, text_file};

named_enum! {
    /// What the learners are for. It sets their default parts and their figures.
    pub(crate) enum Task {
        Tracking = "tracking",
        Regression = "regression",
    }
}

impl Task {
    fn default_parts(self) -> (Set, Side) {
        match self {
            Self::Tracking => (Set::Simplex, Side::LogReturn),
            Self::Regression => (Set::Free, Side::None),
        }
    }
}

/// The `[evaluate]` section.
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Evaluate {
    pub warmup: u32,
    #[serde(skip)]
    warmup_origin: Option<Origin>,
}

impl Evaluate {
    fn read(node: &Node) -> Result<Self> {
        let mut section = Section::new(node.clone(), &["warmup"])?;
        let warmup = section.take("warmup");
        Ok(Self {
            warmup: warmup
                .as_ref()
                .map_or(Ok(0), |node| node.count("warmup", 0..=limits::ROUNDS))?,
            warmup_origin: warmup.map(|node| node.origin),
        })
    }

    /// Only the data can say whether the warm-up leaves anything to score.
    pub fn check_horizon(&self, rounds: u32) -> Result<()> {
        match &self.warmup_origin {
            Some(origin) if self.warmup >= rounds => Err(origin.fault(format!(
                "a warm-up of {} leaves none of the data's {rounds} rounds to score",
                self.warmup
            ))),
            _ => Ok(()),
        }
    }
}

/// A validated description of a sweep: its task, its data and its learners' settings.
#[derive(Clone, Debug)]
pub struct Spec {
    pub(crate) task: Task,
    pub(crate) data: Option<Data>,
    pub(crate) evaluate: Evaluate,
    pub(crate) settings: Settings,
    pub(crate) warnings: Vec<String>,
    resolved_blocks: Vec<serde_json::Value>,
}

impl Spec {
    /// Reads a spec from TOML text. A data file's path is relative to the working directory.
    ///
    /// # Errors
    ///
    /// [`Error::Input`](crate::Error::Input), showing the line at fault.
    pub fn parse(text: &str) -> Result<Self> {
        Self::read(Node::parse("spec", text)?, Path::new(""))
    }

    /// Reads a spec file, and applies `overrides` such as `data.rounds=1000`, in order. A data
    /// file's path is relative to the spec's folder.
    ///
    /// # Errors
    ///
    /// [`Error::Input`](crate::Error::Input), showing the line at fault.
    pub fn load(path: impl AsRef<Path>, overrides: &[String]) -> Result<Self> {
        let path = path.as_ref();
        let text = text_file::read(path, limits::SPEC_FILE_BYTES)?;
        let mut document = Node::parse(&path.display().to_string(), &text)?;
        overrides.iter().try_for_each(|assignment| document.set(assignment))?;
        Self::read(document, path.parent().unwrap_or(path))
    }

    fn read(document: Node, folder: &Path) -> Result<Self> {
        let mut root = Section::new(document, &["task", "data", "evaluate", "learner"])?;
        let task = root.read_or("task", Task::Tracking, Node::choice)?;
        let mut spec = Self {
            task,
            data: root.take("data").map(|node| Data::read(node, task, folder)).transpose()?,
            evaluate: root.read_or("evaluate", Evaluate::default(), Evaluate::read)?,
            settings: Settings::default(),
            warnings: Vec::new(),
            resolved_blocks: Vec::new(),
        };
        let blocks = root.require("learner", "a spec needs at least one [[learner]] block")?;
        match blocks.value {
            Value::List(nodes) if !nodes.is_empty() => {
                nodes.into_iter().try_for_each(|node| spec.add(Block::read(node, task)?))?;
                Ok(spec)
            }
            _ => Err(blocks.origin.fault("write each block as [[learner]], with two brackets")),
        }
    }

    fn add(&mut self, block: Block) -> Result<()> {
        block.grids.into_iter().for_each(|grid| self.settings.push(grid));
        if self.learners() > limits::LEARNERS {
            let limit = limits::LEARNERS;
            return Err(block
                .origin
                .fault(format!("settings × seeds passes the limit of {limit} learners")));
        }
        let number = self.resolved_blocks.len();
        for (count, cause) in block.left_out {
            self.warnings
                .push(format!("learner.{number}: left out {count} invalid settings: {cause}"));
        }
        self.resolved_blocks.push(block.resolved);
        Ok(())
    }

    pub(crate) fn seeds(&self) -> &Seeds {
        match &self.data {
            Some(Data::Market { seeds, .. }) => seeds,
            Some(Data::File { .. }) | None => &Seeds::Count(1),
        }
    }

    pub(crate) fn learners(&self) -> u64 {
        self.settings.len().saturating_mul(self.seeds().len().into())
    }

    /// The spec with its overrides applied and its defaults filled in.
    pub(crate) fn resolved(&self) -> serde_json::Value {
        json!({
            "task": self.task,
            "data": self.data,
            "evaluate": self.evaluate,
            "learner": self.resolved_blocks,
        })
    }
}

#[cfg(test)]
mod tests;
