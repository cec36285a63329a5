//! The `[evaluate]` section.

use serde_json::json;

use super::document::{Node, Origin};
use super::fields::Section;
use super::grid::Settings;
use crate::error::Result;
use crate::learner::Threshold;
use crate::limits;

const DEFAULT_GRID: u32 = 32;

/// A value, and where it was written if it was.
type Written<T> = (T, Option<Origin>);

#[derive(Clone, Debug, Default)]
pub struct Evaluate {
    warmup: Written<u32>,
    regret: Written<bool>,
    regret_grid: Written<Option<u32>>,
    pub curve_points: Option<u32>,
}

impl Evaluate {
    pub fn read(node: &Node) -> Result<Self> {
        fn written<T: Default>(
            section: &mut Section,
            key: &str,
            read: impl Fn(&Node) -> Result<T>,
        ) -> Result<Written<T>> {
            section.read_or(key, Written::default(), |node| {
                Ok((read(node)?, Some(node.origin.clone())))
            })
        }

        let section =
            &mut Section::new(node.clone(), &["warmup", "curve_points", "regret", "regret_grid"])?;
        let points = |node: &Node| node.count("curve_points", 2..=limits::CURVE_POINTS).map(Some);
        Ok(Self {
            warmup: written(section, "warmup", |node| node.count("warmup", 0..=limits::ROUNDS))?,
            regret: written(section, "regret", Node::flag)?,
            regret_grid: written(section, "regret_grid", |node| {
                node.count("regret_grid", 2..=limits::REGRET_GRID).map(Some)
            })?,
            curve_points: section.read_or("curve_points", None, points)?,
        })
    }

    pub fn warmup(&self) -> u32 {
        self.warmup.0
    }

    pub fn takes_regret(&self) -> bool {
        self.regret.0
    }

    pub fn regret_grid(&self) -> u32 {
        self.regret_grid.0.unwrap_or(DEFAULT_GRID)
    }

    /// Refuses keys that have no bearing on these learners.
    pub(super) fn check_learners(&self, settings: &Settings) -> Result<()> {
        let has_envelope = settings.grids().iter().any(|grid| grid.structure.has_envelope());
        match (&self.regret, &self.regret_grid) {
            ((true, Some(origin)), _) if !has_envelope => {
                Err(origin.fault("only pas and apas have a threshold regret"))
            }
            (_, (_, Some(origin))) if !self.uses_grid(settings) => Err(origin
                .fault("`regret_grid` is not used without regret = true or threshold = \"hedge\"")),
            _ => Ok(()),
        }
    }

    /// Only the data can say whether the warm-up leaves anything to score.
    pub fn check_horizon(&self, rounds: u32) -> Result<()> {
        match &self.warmup {
            (warmup, Some(origin)) if *warmup >= rounds => Err(origin.fault(format!(
                "a warm-up of {warmup} leaves none of the data's {rounds} rounds to score"
            ))),
            _ => Ok(()),
        }
    }

    fn uses_grid(&self, settings: &Settings) -> bool {
        self.takes_regret()
            || settings.grids().iter().any(|grid| grid.structure.threshold == Threshold::Hedge)
    }

    pub(super) fn to_json(&self, settings: &Settings) -> serde_json::Value {
        let mut section = json!({ "warmup": self.warmup(), "regret": self.takes_regret() });
        if self.uses_grid(settings) {
            section["regret_grid"] = self.regret_grid().into();
        }
        if let Some(points) = self.curve_points {
            section["curve_points"] = points.into();
        }
        section
    }
}
