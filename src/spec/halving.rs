//! Reads the `[halving]` section, which drops the worse settings in stages of growing length.
//! `sweep::halving` runs the stages.

use serde_json::json;

use super::document::{SourceSpan, TomlNode};
use super::fields::TomlSection;
use super::{Goal, Spec};
use crate::error::Result;
use crate::limits;
use crate::named::named_enum;

/// A spread needs two rounds, so a first stage of fewer would rank nothing by some metrics.
const LEAST_ROUNDS: u32 = 2;

named_enum! {
    /// What the early stages have less of.
    pub enum HalvedResource {
        Seeds = "seeds",
        Rounds = "rounds",
    }
}

#[derive(Clone, Debug)]
pub struct HalvingSpec {
    pub goal: Goal,
    pub over: HalvedResource,
    /// Each stage has this many times the resource of the one before, and as many times fewer
    /// settings.
    pub factor: u32,
    pub stages: u32,
    origin: SourceSpan,
}

impl HalvingSpec {
    /// Reads the section for `spec`, whose learners and selection have been read.
    pub(super) fn read(node: TomlNode, spec: &Spec) -> Result<Self> {
        let keys = ["minimise", "maximise", "over", "factor", "stages"];
        let (mut section, seeds) = (TomlSection::new(node, &keys)?, spec.seeds().len());
        let usual = if seeds > 1 { HalvedResource::Seeds } else { HalvedResource::Rounds };
        let halving = Self {
            goal: Goal::read(&mut section, spec)?.unwrap_or_else(|| spec.aim()),
            over: section.read_or("over", usual, TomlNode::choice)?,
            factor: section.read_or("factor", 4, |node| node.count("factor", 2..=1000))?,
            stages: section.read_or("stages", 3, |it| it.count("stages", 2..=limits::STAGES))?,
            origin: section.origin.clone(),
        };
        section.finish("beside its opposite")?;
        let fault = if spec.compare.is_some() {
            "halving could drop the baseline of [compare]; use only one of the two".into()
        } else if spec.select.as_ref().is_some_and(|select| select.folds > 0) {
            "halving looks at later rounds than a walk-forward test may; set folds = 0".into()
        } else if spec.settings.grids().iter().any(|it| it.structure.algorithm.has_hindsight()) {
            "halving ranks every learner, and the best portfolios in hindsight cannot be ranked"
                .into()
        } else if spec.settings.len() > limits::HALVED_SETTINGS {
            format!("halving takes at most {} settings", limits::HALVED_SETTINGS)
        } else if halving.over == HalvedResource::Seeds {
            return halving.check_enough(seeds, 1).map(|()| halving);
        } else {
            return Ok(halving);
        };
        Err(halving.origin.fault(fault))
    }

    /// Refuses data whose `scored` rounds are too few, which only their length can show.
    pub(super) fn check_rounds(&self, scored: u32) -> Result<()> {
        match self.over {
            HalvedResource::Rounds => self.check_enough(scored, LEAST_ROUNDS),
            HalvedResource::Seeds => Ok(()),
        }
    }

    fn check_enough(&self, whole: u32, least: u32) -> Result<()> {
        let Self { over, factor, stages, .. } = self;
        match self.share(whole, 1) >= least {
            true => Ok(()),
            false => Err(self.origin.fault(format!(
                "{stages} stages with factor {factor} need {} scored {over}, and there are {whole}",
                f64::from(least) * f64::from(*factor).powf((stages - 1).into())
            ))),
        }
    }

    /// How much of the `whole` resource a stage gets. Stages are counted from 1.
    pub fn share(&self, whole: u32, stage: u32) -> u32 {
        self.factor.checked_pow(self.stages - stage).map_or(0, |divisor| whole / divisor)
    }

    /// How many of a stage's `settings` go on to the next.
    pub fn survivors(&self, settings: u64) -> u64 {
        settings.div_ceil(self.factor.into())
    }

    pub(super) fn to_json(&self) -> serde_json::Value {
        let Self { goal, over, factor, stages, .. } = self;
        json!({ goal.key(): goal.metric, "over": over, "factor": factor, "stages": stages })
    }
}
