//! Reads TOML into a [`Spec`], the typed and validated description of a sweep.
//!
//! `cli` and callers of the library parse a spec, and `sweep` joins it to its data. `document` and
//! `fields` read the TOML, each section has a module, and `grid` numbers the settings.
//! `docs/reference/spec.md` is the reference.

mod advice;
mod axis;
mod backtest;
mod block;
mod choices;
mod compare;
mod data;
mod document;
mod evaluate;
mod factor;
mod fields;
mod grid;
mod halving;
pub mod loading;
mod metrics;
mod output;
mod plot;
mod plot_style;
mod rules;
mod select;
mod spacing;
mod suitability;
mod task;
mod terms;
mod universe;
mod winner;
mod writing;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;
use serde_json::json;

pub(crate) use self::axis::Axis;
pub(crate) use self::backtest::{BacktestSpec, TRADING_DAYS};
use self::block::LearnerBlock;
pub(crate) use self::compare::CompareSpec;
pub(crate) use self::data::{
    CycleSpec, DataFile, DataSource, DataSpec, FileFormat, MarketSpec, Seeds,
};
use self::document::TomlNode;
pub(crate) use self::evaluate::{EvaluateSpec, RegretKind};
pub(crate) use self::factor::Coordinates;
use self::fields::TomlSection;
pub(crate) use self::grid::{Grid, Settings};
pub(crate) use self::halving::{HalvedResource, HalvingSpec};
use self::output::OutputSpec;
pub(crate) use self::output::TableFormat;
pub(crate) use self::plot::{PlotKind, PlotQuantity, PlotSpec};
pub(crate) use self::plot_style::PlotScale;
use self::rules::RuleBook;
pub(crate) use self::select::{Goal, SelectSpec};
pub(crate) use self::task::Task;
pub(crate) use self::writing::to_toml;
use crate::data::{csv_file, text_file};
use crate::error::{Error, Result};
use crate::limits;
use crate::rule::RuleDefinition;

/// A validated description of a sweep: its task, its data and its learners' settings.
#[derive(Clone, Debug)]
pub struct Spec {
    pub(crate) task: Task,
    pub(crate) data: Option<DataSpec>,
    pub(crate) evaluate: EvaluateSpec,
    pub(crate) backtest: Option<BacktestSpec>,
    pub(crate) settings: Settings,
    pub(crate) compare: Option<CompareSpec>,
    pub(crate) select: Option<SelectSpec>,
    pub(crate) halving: Option<HalvingSpec>,
    pub(crate) output: OutputSpec,
    /// The declared plots. If there are none, the report chooses some.
    pub(crate) plots: Vec<PlotSpec>,
    pub(crate) warnings: Vec<String>,
    rules: RuleBook,
    /// The rules that the blocks name, whose texts a run's results depend on.
    named_rules: IndexMap<&'static str, &'static RuleDefinition>,
    /// The `[[learner]]` blocks with their defaults filled in.
    resolved_blocks: Vec<serde_json::Value>,
    /// The file that the spec was read from, if any.
    path: Option<PathBuf>,
}

impl Spec {
    /// Reads a spec from TOML text. A data file's path is relative to the working directory.
    ///
    /// # Errors
    ///
    /// [`Error::Input`], showing the line at fault.
    pub fn parse(text: &str) -> Result<Self> {
        Self::read(TomlNode::parse("spec", text)?, Path::new(""))
    }

    /// Reads a spec file, and applies `overrides` such as `data.rounds=1000`, in order. A data
    /// file's path is relative to the spec's folder.
    ///
    /// # Errors
    ///
    /// [`Error::Input`], showing the line at fault.
    pub fn load(path: impl AsRef<Path>, overrides: &[String]) -> Result<Self> {
        let path = path.as_ref();
        let text = text_file::read(path, limits::SPEC_FILE_BYTES)?;
        let (name, folder) = (path.display().to_string(), path.parent().unwrap_or(path));
        let spec = Self::with_overrides(&name, &text, overrides, folder).map_err(|error| {
            match path.extension().is_some_and(|it| it.eq_ignore_ascii_case("csv")) {
                true => Error::Input(format!("{name} is data, and no spec; write a TOML file whose [data] has path = {name:?}")),
                false => error,
            }
        })?;
        Ok(Self { path: Some(path.into()), ..spec })
    }

    /// Reads a spec whose sections and keys are given as JSON.
    ///
    /// ```
    /// let spec = regretta::Spec::from_json(r#"{ "data": {}, "learner": [{ "algorithm": "apas" }] }"#)?;
    /// assert!(regretta::Sweep::new(spec)?.warnings().is_empty());
    /// # Ok::<(), regretta::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`Self::parse`].
    pub fn from_json(text: &str) -> Result<Self> {
        let sections = serde_json::from_str(text)
            .map_err(|cause| Error::Input(format!("the spec is not JSON: {cause}")))?;
        Self::from_value("the spec", sections, Path::new(""))
    }

    /// Reads sections that a program has put together, as [`Self::with_overrides`] reads text.
    pub(crate) fn from_value(
        name: &str,
        sections: serde_json::Value,
        folder: &Path,
    ) -> Result<Self> {
        let sections = serde_json::from_value(sections).map_err(|_| {
            Error::Input(format!("{name} must be a table of finite numbers, texts and lists"))
        })?;
        Self::with_overrides(name, &to_toml(&sections), &[], folder)
    }

    /// Reads `text`, which errors call `name`. A data file's path is relative to `folder`.
    pub(crate) fn with_overrides(
        name: &str,
        text: &str,
        overrides: &[String],
        folder: &Path,
    ) -> Result<Self> {
        let mut document = TomlNode::parse(name, text)?;
        overrides.iter().try_for_each(|assignment| document.set(assignment))?;
        Self::read(document, folder)
    }

    fn read(document: TomlNode, folder: &Path) -> Result<Self> {
        let mut root = TomlSection::new(
            document,
            &[
                "task", "data", "evaluate", "backtest", "learner", "compare", "select", "output",
                "figure", "include", "rule", "halving",
            ],
        )?;
        let task = root.read_or("task", Task::Tracking, TomlNode::choice)?;
        let mut spec = Self {
            task,
            data: root.take("data").map(|node| DataSpec::read(node, task, folder)).transpose()?,
            evaluate: root.read_or("evaluate", EvaluateSpec::default(), EvaluateSpec::read)?,
            backtest: root
                .take("backtest")
                .map(|node| BacktestSpec::read(node, task))
                .transpose()?
                .or_else(|| (task == Task::Portfolio).then(BacktestSpec::default)),
            settings: Settings::default(),
            compare: None,
            select: None,
            halving: None,
            output: root.read_or("output", OutputSpec::default(), OutputSpec::read)?,
            plots: Vec::new(),
            warnings: Vec::new(),
            rules: RuleBook::read(&mut root, folder)?,
            named_rules: IndexMap::new(),
            resolved_blocks: Vec::new(),
            path: None,
        };
        let blocks = root.require("learner", "a spec needs at least one [[learner]] block")?;
        for node in blocks.blocks("learner")? {
            spec.add(LearnerBlock::read(node, &spec)?)?;
        }
        spec.evaluate.settle(&spec.settings)?;
        spec.check_universe()?;
        spec.warnings.extend(advice::idle_seeds(&spec).map(String::from));
        spec.compare =
            root.take("compare").map(|node| CompareSpec::read(node, &spec)).transpose()?;
        spec.select =
            root.take("select").map(|node| SelectSpec::read(node, &spec, folder)).transpose()?;
        spec.halving =
            root.take("halving").map(|node| HalvingSpec::read(node, &spec)).transpose()?;
        // The finalists' winner must be chosen by the goal that made them finalists.
        let goal = spec.halving.as_ref().map(|it| it.goal).filter(|&goal| goal != spec.aim());
        if let Some(goal) = goal.filter(|_| spec.select.is_none()) {
            spec.select = Some(SelectSpec::by(goal, &spec)?);
        }
        spec.warnings.extend(advice::selection_on_held_out_rows(&spec));
        spec.warnings.extend(advice::limit_on_mean_holdings(&spec).map(String::from));
        for node in root.take("figure").map_or(Ok(Vec::new()), |blocks| blocks.blocks("figure"))? {
            if spec.plots.len() == limits::PLOTS {
                return Err(node
                    .origin
                    .fault(format!("a spec has at most {} figures", limits::PLOTS)));
            }
            spec.plots.push(PlotSpec::read(node, &spec)?);
        }
        Ok(spec)
    }

    fn add(&mut self, block: LearnerBlock) -> Result<()> {
        let number = self.resolved_blocks.len();
        let doubts = block.grids.iter().flat_map(advice::doubts).unique();
        self.warnings.extend(doubts.map(|doubt| format!("learner.{number}: {doubt}")));
        block.grids.into_iter().for_each(|grid| self.settings.push(grid, number));
        if self.settings.grids().len() > limits::GRIDS {
            return Err(block.origin.fault(format!(
                "a spec has at most {} [[learner]] blocks, where a list of parts counts as a block for \
                 each; a list or a range of numbers in one block has no such limit",
                limits::GRIDS
            )));
        }
        if self.learners() > limits::LEARNERS {
            let limit = limits::LEARNERS;
            return Err(block
                .origin
                .fault(format!("settings × seeds passes the limit of {limit} learners")));
        }
        for (count, cause) in block.left_out {
            self.warnings
                .push(format!("learner.{number}: left out {count} invalid settings: {cause}"));
        }
        self.named_rules
            .extend(block.rules.into_iter().map(|it| (it.name.as_str(), &it.definition)));
        self.resolved_blocks.push(block.resolved);
        Ok(())
    }

    /// Whether the learners predict a target, as they do in every task but a portfolio.
    pub fn has_target(&self) -> bool {
        self.task != Task::Portfolio
    }

    pub(crate) fn seeds(&self) -> &Seeds {
        self.data.as_ref().map_or(&Seeds::Count(1), DataSpec::seeds)
    }

    pub(crate) fn learners(&self) -> u64 {
        self.settings.raced().saturating_mul(self.seeds().len().into())
    }

    /// This spec as a bare race of some ascending `settings` on other `seeds`, with the warm-up
    /// that it has in a run of `rounds` rounds.
    pub(crate) fn trial(&self, settings: Option<Arc<[u64]>>, seeds: Seeds, rounds: u32) -> Self {
        Self {
            data: self.data.clone().map(|data| data.with_seeds(seeds)),
            evaluate: self.evaluate.for_trial(rounds),
            settings: self.settings.only(settings),
            compare: None,
            select: None,
            halving: None,
            output: OutputSpec::default(),
            ..self.clone()
        }
    }

    /// The spec's own file, the files that it includes, and its data files. A run never replaces one.
    pub(crate) fn inputs(&self) -> Vec<PathBuf> {
        let of_data = match self.data.as_ref().map(|data| &data.source) {
            Some(DataSource::File(file) | DataSource::Fitted { file, .. }) => {
                let others = file.target_path.iter().chain(&file.test).cloned();
                csv_file::files_read(&file.paths).into_iter().chain(others).collect()
            }
            _ => Vec::new(),
        };
        let held = self.select.iter().flat_map(|select| &select.current);
        self.path.iter().chain(&self.rules.included).chain(held).cloned().chain(of_data).collect()
    }

    /// How many leading settings to keep by each ranked metric, unless that is all of them.
    pub(crate) fn keep(&self) -> Option<usize> {
        self.output.keep.filter(|&keep| u64::from(keep) < self.settings.len()).map(|it| it as usize)
    }

    /// Whether the tables may lack the rows of some settings.
    pub(crate) fn leaves_out_rows(&self) -> bool {
        self.keep().is_some() || self.halving.is_some()
    }

    /// The text of [`Self::resolved`].
    pub(crate) fn resolved_text(&self) -> String {
        to_toml(&serde_json::from_value(self.resolved()).expect("a resolved spec is TOML"))
    }

    /// This spec read again with more `overrides`.
    pub(crate) fn overridden(&self, overrides: &[String]) -> Result<Self> {
        Self::with_overrides("the spec", &self.resolved_text(), overrides, Path::new(""))
    }

    /// The spec with its overrides applied and its defaults filled in.
    pub(crate) fn resolved(&self) -> serde_json::Value {
        let sections = [
            ("task", json!(self.task)),
            ("data", json!(self.data)),
            ("evaluate", self.evaluate.to_json(&self.settings)),
            ("backtest", json!(self.backtest)),
            ("rule", json!(Some(&self.named_rules).filter(|rules| !rules.is_empty()))),
            ("learner", json!(self.resolved_blocks)),
            ("compare", json!(self.compare)),
            ("select", json!(self.select.as_ref().map(SelectSpec::to_json))),
            ("halving", json!(self.halving.as_ref().map(HalvingSpec::to_json))),
            ("output", json!(Some(self.output).filter(|&output| output != OutputSpec::default()))),
            ("figure", json!(self.plots)),
        ];
        sections
            .into_iter()
            .filter(|(_, section)| !section.is_null() && *section != json!([]))
            .collect()
    }
}

#[cfg(test)]
mod tests;
