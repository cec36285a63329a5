//! Reads the `[select]` section: which setting counts as best, and how that choice is tested.
//! `analysis` makes the choice.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::document::{SourceSpan, TomlNode};
use super::fields::TomlSection;
use super::{Spec, Task};
use crate::error::Result;
use crate::learner::Metric;
use crate::limits;
use crate::named::Named;

/// A metric, and the direction in which it is wanted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Goal {
    pub metric: Metric,
    pub is_higher_better: bool,
}

impl Goal {
    pub fn usual(metric: Metric) -> Self {
        Self { metric, is_higher_better: metric.is_higher_better() }
    }

    /// Reads `minimise` or `maximise`, if the section has one.
    pub(super) fn read(section: &mut TomlSection, spec: &Spec) -> Result<Option<Self>> {
        let read = |(node, is_higher_better): (TomlNode, bool)| {
            Ok(Self { metric: node.choice_among(&spec.metrics())?, is_higher_better })
        };
        either(section, ["minimise", "maximise"]).map(read).transpose()
    }

    pub(super) fn key(self) -> &'static str {
        if self.is_higher_better { "maximise" } else { "minimise" }
    }

    /// Signs a value of the metric so that less is better.
    pub fn cost(self, value: f64) -> f64 {
        if self.is_higher_better { -value } else { value }
    }
}

#[derive(Clone, Debug)]
pub struct SelectSpec {
    pub goal: Goal,
    /// A metric and a bound on it, which the best setting must keep.
    pub limit: Option<(Goal, f64)>,
    /// The Pareto front's second metric: the limit's, or else another leading metric.
    pub against: Option<Goal>,
    /// Number of walk-forward folds, or 0 for no test.
    pub folds: u32,
    /// Settings whose weights are written beside those of the best.
    pub also: Vec<u64>,
    /// Whether to write the weights of every round.
    pub history: bool,
    /// The number of unused seeds on which to run the leading settings again, or 0.
    pub confirm: u32,
    /// Whether the walk-forward test also holds SLAIT, with as many assets as the book may have.
    pub has_slait: bool,
    /// The file of what the user holds, from which the trades are listed.
    pub current: Option<PathBuf>,
    origin: SourceSpan,
}

impl SelectSpec {
    /// The selection that a section with only this goal makes.
    pub(super) fn by(goal: Goal, spec: &Spec) -> Result<Self> {
        Self::read(
            TomlNode::parse("select", &format!("{} = '{}'", goal.key(), goal.metric))?,
            spec,
            Path::new(""),
        )
    }

    /// Reads the section for `spec`, whose learners have been read. A path is taken from `folder`.
    pub(super) fn read(node: TomlNode, spec: &Spec, folder: &Path) -> Result<Self> {
        let keys = [
            "maximise", "minimise", "at_most", "at_least", "folds", "also", "history", "confirm",
            "baseline", "current",
        ];
        let (mut section, metrics) = (TomlSection::new(node, &keys)?, spec.metrics());
        let leading = spec.leading_metrics();
        let goal = Goal::read(&mut section, spec)?.unwrap_or(Goal::usual(leading[0]));
        let limit =
            either(&mut section, ["at_most", "at_least"]).map(|(node, is_higher_better)| {
                let (metric, bound) = read_limit(node, &metrics)?;
                Ok((Goal { metric, is_higher_better }, bound))
            });
        let limit = limit.transpose()?;
        let usual = leading.into_iter().find(|&metric| metric != goal.metric).map(Goal::usual);
        let setting = |node: &TomlNode| {
            node.count("a setting", 0..=spec.settings.len() as u32 - 1).map(u64::from)
        };
        let folds = section.read_or("folds", 0, |node| read_folds(node, spec))?;
        let select = Self {
            goal,
            limit,
            against: limit
                .map(|(goal, _)| goal)
                .or(usual)
                .filter(|other| other.metric != goal.metric),
            folds,
            also: section.read_or("also", Vec::new(), |node| node.distinct(setting))?,
            history: section.read_or("history", false, TomlNode::flag)?,
            confirm: section.read_or("confirm", 0, |node| read_confirm(node, spec))?,
            has_slait: section
                .read_or("baseline", false, |node| read_baseline(node, spec, folds))?,
            current: section.read_if_any("current", |node| match spec.backtest {
                Some(_) => Ok(folder.join(node.text()?)),
                None => Err(node.origin.fault("a list of trades needs a [backtest] section")),
            })?,
            origin: section.origin.clone(),
        };
        section.finish("beside its opposite").map(|()| select)
    }

    pub(super) fn check_size(&self, features: usize, rounds: u32, warmup: u32) -> Result<()> {
        // A tracking error needs two rounds.
        let (folds, needed, scored) = (self.folds, 2 * (self.folds + 1), rounds - warmup);
        if folds > 0 && scored < needed {
            Err(format!(
                "{folds} folds need {needed} rounds after the warm-up, and there are {scored}"
            ))
        } else if (folds > 0 || self.history) && rounds > limits::REPLAYED_ROUNDS {
            Err(format!("folds and a history take at most {} rounds", limits::REPLAYED_ROUNDS))
        } else {
            let histories = if self.history { 1 + self.also.len() } else { 0 };
            limits::check_cells(rounds as usize * histories, features)
                .map_err(|cause| format!("the history's {cause}"))
        }
        .map_err(|cause| self.origin.fault(cause))
    }

    pub(super) fn to_json(&self) -> serde_json::Value {
        let goal = (self.goal.key(), json!(self.goal.metric));
        let limit = self.limit.map(|(goal, bound)| {
            let key = if goal.is_higher_better { "at_least" } else { "at_most" };
            (key, json!({ goal.metric.name(): bound }))
        });
        let also = (!self.also.is_empty()).then(|| ("also", json!(self.also)));
        let confirm = (self.confirm > 0).then(|| ("confirm", json!(self.confirm)));
        let baseline = self.has_slait.then(|| ("baseline", json!("slait")));
        let current = self.current.as_ref().map(|path| ("current", json!(path.to_string_lossy())));
        let rest = [("folds", json!(self.folds)), ("history", json!(self.history))];
        [goal]
            .into_iter()
            .chain(limit)
            .chain(rest)
            .chain(also)
            .chain(confirm)
            .chain(baseline)
            .chain(current)
            .collect()
    }
}

/// Takes the first of two keys that is present, and says whether it was the second of `keys`.
fn either(section: &mut TomlSection, keys: [&str; 2]) -> Option<(TomlNode, bool)> {
    keys.into_iter()
        .zip([false, true])
        .find_map(|(key, is_second)| Some((section.take(key)?, is_second)))
}

fn read_limit(node: TomlNode, metrics: &[Metric]) -> Result<(Metric, f64)> {
    let section =
        TomlSection::new(node, &metrics.iter().map(|metric| metric.name()).collect::<Vec<_>>())?;
    let origin = section.origin.clone();
    let [entry] = &section.rest()[..] else {
        return Err(
            origin.fault("a limit names one metric, as in { annual_tracking_error = 0.02 }")
        );
    };
    let metric = Metric::from_name(&entry.key).expect("the key is a metric's name");
    Ok((metric, entry.node.number(&entry.key, -limits::MAGNITUDE..=limits::MAGNITUDE)?))
}

fn read_baseline(node: &TomlNode, spec: &Spec, folds: u32) -> Result<bool> {
    node.word_among(&["slait"])?;
    match spec.task == Task::Tracking && folds > 0 && spec.max_holdings().is_some() {
        true => Ok(true),
        false => Err(node
            .origin
            .fault("this baseline needs an index, `folds`, and max_holdings in [backtest]")),
    }
}

fn read_folds(node: &TomlNode, spec: &Spec) -> Result<u32> {
    match node.count("folds", 0..=limits::FOLDS)? {
        1.. if spec.backtest.is_none() => {
            Err(node.origin.fault("a walk-forward test needs a [backtest] section"))
        }
        1.. if spec.data.as_ref().is_some_and(|data| data.bootstrap.is_some()) => Err(node
            .origin
            .fault("a walk-forward test follows the real history, so it takes no `bootstrap`")),
        1.. if spec.seeds().len() > 1 => Err(node
            .origin
            .fault("a walk-forward test follows one path, so it needs a single seed")),
        folds => Ok(folds),
    }
}

fn read_confirm(node: &TomlNode, spec: &Spec) -> Result<u32> {
    let seeds = node.count("confirm", 2..=limits::CONFIRMING_SEEDS)?;
    let fault = "confirm needs fresh data, and every seed gives the same here";
    spec.seeds_matter().then_some(seeds).ok_or_else(|| node.origin.fault(fault))
}
