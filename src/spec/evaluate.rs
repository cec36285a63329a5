//! Reads the `[evaluate]` section: the warm-up, the curves and regret. `Sweep` takes from it what
//! the engines must tally, and `metrics` where the stops fall.

use serde_json::json;

use super::document::{SourceSpan, TomlNode};
use super::fields::TomlSection;
use super::grid::{Grid, Settings};
use crate::error::Result;
use crate::learner::{Structure, Threshold, rounds_of};
use crate::limits;

/// The default number of fixed values of ε that regret is taken against.
const DEFAULT_GRID: u32 = 32;

/// A value and where it was written, or `None` for a default.
type Written<T> = (T, Option<SourceSpan>);

#[derive(Clone, Debug, Default)]
pub struct EvaluateSpec {
    /// Rounds that are learned from but not scored; below 1, a share of all rounds.
    warmup: Written<f64>,
    regret: Written<bool>,
    regret_grid: Written<Option<u32>>,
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
            &["warmup", "curve_points", "regret", "regret_grid"],
        )?;
        let points =
            |node: &TomlNode| node.count("curve_points", 2..=limits::CURVE_POINTS).map(Some);
        Ok(Self {
            warmup: written(section, "warmup", |node| {
                node.rounds("warmup", 0.0..=limits::ROUNDS.into())
            })?,
            regret: written(section, "regret", TomlNode::flag)?,
            regret_grid: written(section, "regret_grid", |node| {
                node.count("regret_grid", 2..=limits::REGRET_GRID).map(Some)
            })?,
            curve_points: section.read_or("curve_points", None, points)?,
        })
    }

    pub fn warmup(&self, rounds: u32) -> u32 {
        rounds_of(self.warmup.0, rounds)
    }

    /// These terms without curves, and with the warm-up of a run of `rounds` rounds.
    pub(super) fn for_trial(&self, rounds: u32) -> Self {
        Self { warmup: (self.warmup(rounds).into(), None), curve_points: None, ..self.clone() }
    }

    pub fn takes_regret(&self) -> bool {
        self.regret.0
    }

    pub fn regret_grid(&self) -> u32 {
        self.regret_grid.0.unwrap_or(DEFAULT_GRID)
    }

    /// Refuses keys that have no bearing on these learners.
    pub(super) fn check_learners(&self, settings: &Settings) -> Result<()> {
        let has_regret = settings.grids().iter().any(|grid| grid.structure.has_regret());
        match (&self.regret, &self.regret_grid) {
            ((true, Some(origin)), _) if !has_regret => {
                Err(origin.fault("only pas and apas have a threshold regret, and only gradient learners under \
                 loss \"squared\" or \"linear\" a weight regret"))
            }
            (_, (_, Some(origin))) if !self.uses_grid(settings) => Err(origin
                .fault("`regret_grid` is not used without the regret of pas or apas, or threshold = \"hedge\"")),
            _ => Ok(()),
        }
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
        structure.threshold == Threshold::Hedge || (self.takes_regret() && structure.has_envelope())
    }

    /// The section for a spec that has only one of this spec's grids.
    pub(super) fn to_json_for(&self, grid: &Grid) -> serde_json::Value {
        let (mut own, mut settings) = (self.clone(), Settings::default());
        own.regret.0 &= grid.structure.has_regret();
        settings.push(grid.clone(), 0);
        own.to_json(&settings)
    }

    pub(super) fn to_json(&self, settings: &Settings) -> serde_json::Value {
        let warmup = self.warmup.0;
        let warmup = if warmup.fract() == 0.0 { json!(warmup as u32) } else { json!(warmup) };
        let mut section = json!({ "warmup": warmup, "regret": self.takes_regret() });
        if self.uses_grid(settings) {
            section["regret_grid"] = self.regret_grid().into();
        }
        if let Some(points) = self.curve_points {
            section["curve_points"] = points.into();
        }
        section
    }
}
