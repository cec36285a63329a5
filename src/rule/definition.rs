//! A definition is a `[rule.NAME]` section as it was written. `spec` and `catalogue` read it,
//! `checker` checks it, and a run's manifest stores it.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RuleDefinition {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub about: Option<String>,
    /// Where the rule was published.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub weakness: Option<String>,
    /// The choices without which the rule makes no sense, such as `loss = "hinge"`.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub needs: IndexMap<String, String>,
    /// Each parameter's default.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub parameters: IndexMap<String, f64>,
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub vectors: IndexMap<String, Start>,
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub scalars: IndexMap<String, Start>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub update: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub threshold: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub projected: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bound: Option<String>,
}

/// The value of a vector's entries, or of a scalar, before the first round.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Start {
    Number(f64),
    Text(String),
}

/// What a rule learns.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RuleKind {
    /// The weights, as a whole learner.
    Update,
    /// The threshold ε of APAS.
    Threshold,
}

impl RuleDefinition {
    pub fn kind(&self) -> RuleKind {
        if self.threshold.is_some() { RuleKind::Threshold } else { RuleKind::Update }
    }

    /// The assignments of one round.
    pub fn text(&self) -> &str {
        self.threshold.as_ref().or(self.update.as_ref()).map_or("", String::as_str)
    }

    /// Whether the engine projects the weights onto their set after the update.
    pub fn is_projected(&self) -> bool {
        self.projected.unwrap_or(true)
    }
}
