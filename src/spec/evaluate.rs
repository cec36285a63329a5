//! Reads the `[evaluate]` section: the warm-up, the curves and regret. `Sweep` takes from it what
//! the engines must tally, and `metrics` where the stops fall.

use serde_json::json;

use super::document::{SourceSpan, TomlNode, TomlValue};
use super::fields::TomlSection;
use super::grid::{Grid, Settings};
use crate::error::Result;
use crate::learner::{Loss, Parameter, Structure, Threshold, rounds_of};
use crate::limits;
use crate::named::named_enum;

/// The default number of fixed values of ε that regret is taken against.
const DEFAULT_GRID: u32 = 32;

named_enum! {
    /// What a learner's regret is taken against.
    pub enum RegretKind {
        /// The best fixed ε of a grid.
        Threshold = "threshold",
        /// The best fixed weights.
        Weight = "weight",
    }
}

/// A value and where it was written, or `None` for a default.
type Written<T> = (T, Option<SourceSpan>);

#[derive(Clone, Debug, Default)]
pub struct EvaluateSpec {
    /// Rounds that are learned from but not scored; below 1, a share of all rounds.
    warmup: Written<f64>,
    regret: Written<bool>,
    /// The one kind of regret to take, or `None` for each learner's usual kind.
    kind: Option<RegretKind>,
    regret_grid: Written<Option<u32>>,
    /// Whether a curve's point covers only the rounds since the point before.
    pub is_rolling: bool,
    pub curve_points: Option<u32>,
}

impl EvaluateSpec {
    pub fn read(node: &TomlNode) -> Result<Self> {
        fn written<T: Default>(
            section: &mut TomlSection,
            key: &str,
            read: impl Fn(&TomlNode) -> Result<T>,
        ) -> Result<Written<T>> {
            section.read_or(key, Written::default(), |node| {
                Ok((read(node)?, Some(node.origin.clone())))
            })
        }

        let section = &mut TomlSection::new(
            node.clone(),
            &["warmup", "curve_points", "regret", "regret_grid", "rolling"],
        )?;
        let points =
            |node: &TomlNode| node.count("curve_points", 2..=limits::CURVE_POINTS).map(Some);
        let (request, origin) = written(section, "regret", |node| match node.value {
            TomlValue::Flag(takes_regret) => Ok((takes_regret, None)),
            _ => Ok((true, Some(node.choice()?))),
        })?;
        let curve_points = section.read_or("curve_points", None, points)?;
        let is_rolling = section.read_or("rolling", false, |node| match node.flag()? {
            true if curve_points.is_none() => {
                Err(node.origin.fault("rolling curves need curve_points"))
            }
            is_rolling => Ok(is_rolling),
        })?;
        Ok(Self {
            kind: request.1,
            is_rolling,
            warmup: written(section, "warmup", |node| {
                node.rounds("warmup", 0.0..=limits::ROUNDS.into())
            })?,
            regret: (request.0, origin),
            regret_grid: written(section, "regret_grid", |node| {
                node.count("regret_grid", 2..=limits::REGRET_GRID).map(Some)
            })?,
            curve_points,
        })
    }

    pub fn warmup(&self, rounds: u32) -> u32 {
        rounds_of(self.warmup.0, rounds)
    }

    /// These terms without curves, and with the warm-up of a run of `rounds` rounds.
    pub(super) fn for_trial(&self, rounds: u32) -> Self {
        Self {
            warmup: (self.warmup(rounds).into(), None),
            curve_points: None,
            is_rolling: false,
            ..self.clone()
        }
    }

    pub fn takes_regret(&self) -> bool {
        self.regret.0
    }

    /// Whether the learners that have a threshold regret take it.
    pub fn takes_threshold_regret(&self) -> bool {
        self.takes_regret() && self.kind != Some(RegretKind::Weight)
    }

    /// The kind of regret that learners of this structure take, if any.
    pub fn regret_of(&self, structure: Structure) -> Option<RegretKind> {
        let takes_weight_regret = match self.kind {
            None => structure.sums_cost() && structure.loss != Loss::Logistic,
            Some(kind) => kind == RegretKind::Weight,
        };
        if self.takes_threshold_regret() && structure.has_envelope() {
            Some(RegretKind::Threshold)
        } else {
            (self.takes_regret() && takes_weight_regret && structure.has_weight_regret())
                .then_some(RegretKind::Weight)
        }
    }

    pub fn takes_weight_regret(&self, structure: Structure) -> bool {
        self.regret_of(structure) == Some(RegretKind::Weight)
    }

    pub fn regret_grid(&self) -> u32 {
        self.regret_grid.0.unwrap_or(DEFAULT_GRID)
    }

    /// Takes weight regret if no learner has a usual kind, and refuses keys that have no bearing on
    /// these learners.
    pub(super) fn settle(&mut self, settings: &Settings) -> Result<()> {
        let has_regret =
            |it: &Self| settings.grids().iter().any(|grid| it.regret_of(grid.structure).is_some());
        if self.takes_regret() && !has_regret(self) {
            self.kind.get_or_insert(RegretKind::Weight);
        }
        let mut weighed =
            settings.grids().iter().filter(|it| self.takes_weight_regret(it.structure));
        weighed.try_for_each(|grid| self.check_weight_regret(grid))?;
        match (&self.regret, &self.regret_grid) {
            ((true, Some(origin)), _) if !has_regret(self) => Err(origin.fault(
                "only pas and apas have a threshold regret, and a weight regret needs the loss \
                 \"squared\", \"linear\" or \"logistic\"",
            )),
            (_, (_, Some(origin))) if !self.uses_grid(settings) => Err(origin
                .fault("`regret_grid` is not used without the regret of pas or apas, or threshold = \"hedge\"")),
            _ => Ok(()),
        }
    }

    fn check_weight_regret(&self, grid: &Grid) -> Result<()> {
        let Structure { loss, set, .. } = grid.structure;
        let lacks_l2 = grid.axis(Parameter::L2).is_none_or(|axis| axis.extremes()[0] == 0.0);
        let fault = if loss != Loss::Squared && !set.is_bounded() && lacks_l2 {
            format!(
                "under {loss} loss there may be no best weights in hindsight; regret needs a bounded set or l2 > 0"
            )
        } else if !grid.structure.sums_cost() && self.warmup.0 > 0.0 {
            format!(
                "the weight regret of {} counts from round 1, and so needs warmup = 0",
                grid.label
            )
        } else {
            return Ok(());
        };
        Err(grid.origin.fault(fault))
    }

    /// Refuses a warm-up that leaves nothing to score, which only the data's length can show.
    pub(super) fn check_horizon(&self, rounds: u32) -> Result<()> {
        match (self.warmup(rounds), &self.warmup.1) {
            (warmup, Some(origin)) if warmup >= rounds => Err(origin.fault(format!(
                "a warm-up of {warmup} leaves none of the data's {rounds} rounds to score"
            ))),
            _ => Ok(()),
        }
    }

    fn uses_grid(&self, settings: &Settings) -> bool {
        settings.grids().iter().any(|grid| self.needs_grid(grid.structure))
    }

    /// Whether learners of this structure try every ε of the regret grid in each round.
    pub fn needs_grid(&self, structure: Structure) -> bool {
        structure.threshold == Threshold::Hedge
            || self.regret_of(structure) == Some(RegretKind::Threshold)
    }

    /// The section for a spec that has only one of this spec's grids.
    pub(super) fn to_json_for(&self, grid: &Grid) -> serde_json::Value {
        let (mut own, mut settings) = (self.clone(), Settings::default());
        own.regret.0 = self.regret_of(grid.structure).is_some();
        settings.push(grid.clone(), 0);
        own.to_json(&settings)
    }

    pub(super) fn to_json(&self, settings: &Settings) -> serde_json::Value {
        let warmup = self.warmup.0;
        let warmup = if warmup.fract() == 0.0 { json!(warmup as u32) } else { json!(warmup) };
        let mut section = json!({ "warmup": warmup, "regret": self.takes_regret() });
        if let Some(kind) = self.kind.filter(|_| self.takes_regret()) {
            section["regret"] = json!(kind);
        }
        if self.is_rolling {
            section["rolling"] = true.into();
        }
        if self.uses_grid(settings) {
            section["regret_grid"] = self.regret_grid().into();
        }
        if let Some(points) = self.curve_points {
            section["curve_points"] = points.into();
        }
        section
    }
}
