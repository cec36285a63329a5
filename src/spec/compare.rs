//! Reads the `[compare]` section, which sets every other setting against a baseline, paired by
//! seed. `analysis::comparison` computes the differences.

use std::ops::Range;

use itertools::Itertools;
use serde::Serialize;

use super::Spec;
use super::document::TomlNode;
use super::fields::TomlSection;
use crate::error::Result;
use crate::learner::Metric;
use crate::limits;

#[derive(Clone, Debug, Serialize)]
pub struct CompareSpec {
    /// The name of the learner to compare with.
    pub baseline: String,
    pub value: Metric,
    /// The metric to match settings by. If it is given, the baseline is a curve, which is read
    /// where this metric equals the other setting's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at: Option<Metric>,
    /// The baseline's settings.
    #[serde(skip)]
    pub settings: Range<u64>,
}

impl CompareSpec {
    /// Reads the section for `spec`, whose learners have been read.
    pub(super) fn read(node: TomlNode, spec: &Spec) -> Result<Self> {
        let mut section = TomlSection::new(node, &["baseline", "value", "at"])?;
        let metric = |node: &TomlNode| node.choice_among(&spec.metrics());
        let value = metric(&section.require("value", "the metric to compare, such as \"rmse\"")?)?;
        let at = section.read_or("at", None, |node| metric(node).map(Some))?;
        let baseline = section.require("baseline", "the name of the learner to compare with")?;
        let name = baseline.text()?;

        let grids = spec.settings.grids().iter().filter(|grid| grid.name == name);
        let grid = grids.at_most_one().map_err(|_| "several learners have this name");
        let grid = grid.and_then(|grid| grid.ok_or("no learner has this name"));
        let grid = grid.map_err(|cause| baseline.origin.fault(cause))?;
        let varied = grid.varied().len();
        let fault = if at.is_none() && varied > 0 {
            "the baseline has several settings, so name in `at` the metric to match them by".into()
        } else if at.is_some() && varied != 1 {
            "with `at`, the baseline must vary exactly one parameter".into()
        } else if at == Some(value) {
            "`at` and `value` must be different metrics".into()
        } else if grid.len() == spec.settings.len() {
            "there is no other learner to compare".into()
        } else if spec.settings.len() > limits::COMPARED_SETTINGS {
            format!("a comparison takes at most {} settings", limits::COMPARED_SETTINGS)
        } else {
            return Ok(Self { baseline: name.into(), value, at, settings: grid.settings() });
        };
        Err(section.origin.fault(fault))
    }
}
