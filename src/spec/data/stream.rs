//! Reads the keys of `[data]` that describe one of the textbook streams. `loading` builds the
//! stream from them.

use serde::Serialize;

use crate::data::synthetic::{StreamKind, StreamOptions};
use crate::error::Result;
use crate::learner::Parameter;
use crate::limits;
use crate::spec::Axis;
use crate::spec::document::TomlNode;
use crate::spec::fields::TomlSection;

#[derive(Clone, Debug, Serialize)]
pub struct StreamSpec {
    #[serde(skip)]
    kind: StreamKind,
    features: u32,
    pub rounds: u32,
    #[serde(flatten)]
    truth: Option<TruthSpec>,
    #[serde(flatten)]
    line: Option<LinearSpec>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) margin: Option<Axis>,
}

/// The keys of a stream's hidden true weights. Coin flips have none.
#[derive(Clone, Copy, Debug, Serialize)]
struct TruthSpec {
    nonzero: u32,
    truth_seed: u32,
}

/// The keys that only a linear stream has.
#[derive(Clone, Copy, Debug, Serialize)]
struct LinearSpec {
    noise: f64,
    scale_ratio: f64,
}

impl StreamSpec {
    pub(super) fn read(section: &mut TomlSection, kind: StreamKind) -> Result<Self> {
        let mut count =
            |key, default, domain| section.read_or(key, default, |node| node.count(key, domain));
        let features = count("features", 20, 1..=limits::FEATURES as u32)?;
        let rounds = count("rounds", 1000, 1..=limits::ROUNDS)?;
        let mut stream = Self { kind, features, rounds, truth: None, line: None, margin: None };
        if kind == StreamKind::CoinFlip {
            return Ok(stream);
        }
        let nonzero = count("nonzero", features, 1..=features)?;
        stream.truth =
            Some(TruthSpec { nonzero, truth_seed: count("truth_seed", 0, 0..=u32::MAX)? });
        if kind == StreamKind::Separable {
            stream.margin = Some(section.read_or(
                "margin",
                Axis::single(Parameter::Margin.into(), Parameter::Margin.default_value()),
                read_margins,
            )?);
        } else {
            let mut number = |key, default, domain| {
                section.read_or(key, default, |node| node.number(key, domain))
            };
            stream.line = Some(LinearSpec {
                noise: number("noise", 0.1, 0.0..=1e6)?,
                scale_ratio: number("scale_ratio", 1.0, 1.0..=1e6)?,
            });
        }
        Ok(stream)
    }

    pub fn options(&self) -> StreamOptions {
        let Self { kind, features, .. } = *self;
        let TruthSpec { nonzero, truth_seed } =
            self.truth.unwrap_or(TruthSpec { nonzero: features, truth_seed: 0 });
        let LinearSpec { noise, scale_ratio } =
            self.line.unwrap_or(LinearSpec { noise: 0.0, scale_ratio: 1.0 });
        StreamOptions { kind, features, nonzero, scale_ratio, noise, truth_seed }
    }
}

fn read_margins(node: &TomlNode) -> Result<Axis> {
    let margins =
        Axis::read(node.clone(), Parameter::Margin.into(), Parameter::Margin.domain(), None)?;
    let fault = || node.origin.fault(format!("a sweep takes at most {} margins", limits::MARGINS));
    (margins.len() <= limits::MARGINS).then_some(margins).ok_or_else(fault)
}
