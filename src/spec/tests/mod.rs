//! Holds what the tests of specs share.

mod axes;
mod faults;
mod overrides;

use super::*;
use crate::data::{HoldoutSplit, Market, Source};
use crate::learner::{Algorithm, Parameter, SideLoss, Variant};

fn block(keys: &str) -> Result<Spec> {
    Spec::parse(&format!("[[learner]]\n{}", keys.replace("; ", "\n")))
}

fn column(spec: &Spec, parameter: Parameter) -> Vec<f64> {
    (0..spec.settings.len()).map(|setting| spec.settings.parameters(setting)[parameter]).collect()
}

fn with_overrides(overrides: &[&str]) -> Result<Spec> {
    let text = "[[learner]]\nalgorithm = 'apas'\nlambda = { log = [1e-3, 1], count = 4 }";
    let overrides: Vec<String> = overrides.iter().map(|&assignment| assignment.into()).collect();
    Spec::with_overrides("spec", text, &overrides, Path::new(""))
}
