//! This module records everything that the bits of a run's results depend on. Resuming and merging
//! compare these identities, as two runs can be joined only if they agree.

use std::path::Path;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::engine::EngineInfo;
use crate::error::Result;
use crate::spec::Spec;
use crate::sweep::Sweep;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RunIdentity {
    spec: Value,
    /// The directory that the spec's paths are relative to.
    directory: String,
    data_sha256: String,
    /// The checksum of the features' names, to which a spec may refer.
    names_crc32: u32,
    #[serde(flatten)]
    pub description: EngineInfo,
}

impl RunIdentity {
    pub fn new(sweep: &Sweep, description: EngineInfo) -> Self {
        Self {
            spec: sweep.spec.resolved(),
            directory: std::env::current_dir().unwrap_or_default().display().to_string(),
            data_sha256: sweep.source.hash(),
            names_crc32: crc32fast::hash(sweep.source.names().join("\n").as_bytes()),
            description,
        }
    }

    pub fn spec(&self) -> Result<Spec> {
        Spec::from_value("the checkpoint's spec", self.spec.clone(), Path::new(&self.directory))
    }

    /// The first difference that makes `other` another run, in words, if there is one.
    pub fn difference(&self, other: &Self) -> Result<Option<String>> {
        let (own, their) = (&self.description, &other.description);
        Ok(if let Some(key) = spec_difference(&self.spec()?, &other.spec()?) {
            Some(format!("another spec, which differs in {key}"))
        } else if (&self.data_sha256, self.names_crc32) != (&other.data_sha256, other.names_crc32) {
            Some("other data".into())
        } else if own.engine != their.engine {
            Some(format!("another engine, {}, and not {}", their.engine, own.engine))
        } else if own.lanes != their.lanes {
            Some(format!("another lane count, {}, and not {}", their.lanes, own.lanes))
        } else {
            let (own, their) = (kind_of(&own.device), kind_of(&their.device));
            (own != their).then(|| format!("another kind of device, {their}, and not {own}"))
        })
    }
}

/// A device's name without what changes no bit of the results: the number of threads or devices,
/// and the width of x86's fused lanes.
fn kind_of(device: &str) -> String {
    without_count(device).replace("AVX512", "AVX2")
}

/// A device's name, less the number of threads or devices that follows it.
pub fn without_count(device: &str) -> &str {
    device.split_once(" × ").map_or(device, |(name, _)| name)
}

/// The first key in which two specs differ. Figures and data paths are ignored, as figures can be
/// drawn anew and files may move.
pub fn spec_difference(a: &Spec, b: &Spec) -> Option<String> {
    let [a, b] = [a, b].map(|spec| {
        let mut sections = spec.resolved();
        sections["figure"] = Value::Null;
        ["path", "target_path", "test"]
            .into_iter()
            .for_each(|key| sections["data"][key] = Value::Null);
        sections
    });
    let keys = |value: &Value| {
        value["learner"]
            .as_array()
            .into_iter()
            .flatten()
            .flat_map(|block| block.as_object())
            .flat_map(|block| block.keys().cloned())
            .collect_vec()
    };
    let in_order = || (keys(&a) != keys(&b)).then(|| "the order of a learner's axes".into());
    path_to_difference(&a, &b).map(|path| path.trim_end_matches('.').into()).or_else(in_order)
}

fn path_to_difference(a: &Value, b: &Value) -> Option<String> {
    let within =
        |key: &dyn std::fmt::Display, a, b| Some(format!("{key}.{}", path_to_difference(a, b)?));
    match (a, b) {
        (Value::Object(own), Value::Object(their)) => {
            own.keys().chain(their.keys()).find_map(|key| within(key, &a[key], &b[key]))
        }
        (Value::Array(own), Value::Array(their)) if own.len() == their.len() => {
            (0..own.len()).find_map(|at| within(&at, &a[at], &b[at]))
        }
        _ => (a != b).then(String::new),
    }
}
