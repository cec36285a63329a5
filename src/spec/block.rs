//! Expands one `[[learner]]` block into a grid for each structure that it names. `Spec::read` calls
//! this for each block.

use std::sync::Arc;

use itertools::Itertools;

use super::axis::{Axis, RandomSearch};
use super::choices::PartChoices;
use super::document::{SourceSpan, TomlEntry, TomlNode};
use super::factor::{GridFactor, TiedAxes};
use super::fields::TomlSection;
use super::grid::Grid;
use super::terms::PenaltyTermsSpec;
use super::{DataSpec, Spec};
use crate::error::Result;
use crate::learner::{Algorithm, Parameter, ParameterKey, Part, Structure};
use crate::named::Named;
use crate::rule::Rule;
use crate::values::sorted_by_number;

pub struct LearnerBlock {
    pub origin: SourceSpan,
    pub grids: Vec<Grid>,
    /// The rules that the block names.
    pub rules: Vec<&'static Rule>,
    /// How many settings were left out as invalid, and why.
    pub left_out: Vec<(u64, String)>,
    /// The block with its defaults filled in.
    pub resolved: serde_json::Value,
}

impl LearnerBlock {
    /// Reads a block of `spec`, whose `[data]` and `[evaluate]` have been read.
    pub fn read(node: TomlNode, spec: &Spec) -> Result<Self> {
        let (task, takes_regret) = (spec.task, spec.evaluate.takes_threshold_regret());
        let margins = spec.data.as_ref().and_then(DataSpec::margins);
        node.entries("expected a table with the keys algorithm, name and the learner's own")?;
        let algorithms = PartChoices::read_algorithms(&node, task, &spec.rules)?;
        let mut section = TomlSection::new(node.clone(), &known_keys(&node, &algorithms, spec))?;
        let origin = section.origin.clone();
        let choices = PartChoices::read(&mut section, algorithms, &spec.rules)?;
        let structures = choices.structures();
        let terms = Arc::new(PenaltyTermsSpec::read(&mut section, &structures)?);
        let keys = structures.iter().flat_map(|it| it.keys(takes_regret)).unique();
        let keys = sorted_by_number(keys, |&key| rank(key)).collect_vec();
        if margins.is_some() && keys.contains(&ParameterKey::Own("margin")) {
            return Err(origin.fault("these data have a `margin`, so rename the rule's parameter"));
        }
        let ties = TiedAxes::read(&mut section, &keys)?;
        let users = |key| structures.iter().filter(move |it| it.keys(takes_regret).contains(&key));
        let written = read_axes(section, ties.search, &keys, users)?;
        let unwritten =
            keys.iter().filter(|&&key| written.iter().all(|axis| axis.parameter != key));
        // The block has a default of its own only where its algorithms agree on one.
        let defaults = unwritten.clone().filter_map(|&key| {
            Some(Axis::single(key, users(key).map(|it| it.default_of(key)).all_equal_value().ok()?))
        });
        let axes = written.iter().cloned().chain(defaults).collect_vec();
        ties.check(&axes, &origin)?;

        let (mut grids, mut left_out) = (Vec::new(), Vec::new());
        for &structure in &structures {
            let is_used = |key: ParameterKey| structure.keys(takes_regret).contains(&key);
            let defaults = unwritten.clone().filter(|&&key| is_used(key));
            let defaults: Vec<Axis> =
                defaults.map(|&key| default_axis(structure, key, &origin)).try_collect()?;
            let written = written.iter().filter(|axis| is_used(axis.parameter));
            let used: Vec<&Axis> = margins.into_iter().chain(written).chain(&defaults).collect();
            let crossed = ties.crossings(&used);
            if let Some(fault) = task.fault(structure).or_else(|| structure.fault()) {
                left_out.push((crossed, fault));
                continue;
            }

            let factors = ties.factors(&used, &origin)?;
            let faults: Vec<String> = factors.iter().filter_map(GridFactor::fault).collect();
            let grid = Grid::new(&choices, structure, factors, terms.clone(), origin.clone());
            check_l2(&grid)?;
            left_out.extend(
                (grid.len() < crossed).then(|| (crossed - grid.len(), faults.join(", or "))),
            );
            grids.extend((grid.len() > 0).then_some(grid));
        }
        if grids.is_empty() {
            return Err(origin.fault(format!("the block has no valid setting: {}", left_out[0].1)));
        }
        let numbers = axes.iter().map(|axis| (axis.parameter.name(), axis.to_json()));
        let resolved =
            choices.to_json().chain(numbers).chain(ties.to_json()).chain(terms.to_json()).collect();
        Ok(Self { origin, grids, rules: choices.rules(), left_out, resolved })
    }
}

fn check_l2(grid: &Grid) -> Result<()> {
    let lacks_l2 = grid.axis(Parameter::L2).is_some_and(|axis| axis.extremes()[0] == 0.0);
    match lacks_l2 && grid.structure.algorithm == Algorithm::DualCoordinateDescent {
        true => Err(grid.origin.fault("dual-coordinate-descent needs l2 > 0")),
        false => Ok(()),
    }
}

/// Every key that the block may have: those of all learners, and those of the rules that it names.
fn known_keys(node: &TomlNode, algorithms: &[Structure], spec: &Spec) -> Vec<&'static str> {
    let thresholds = node
        .entry(Part::Threshold.name())
        .and_then(|entry| entry.node.one_or_more(|it| Ok(spec.rules.own(it.text()?))).ok());
    let rules = algorithms.iter().map(|it| it.own_rule).chain(thresholds.into_iter().flatten());
    let own =
        rules.flatten().flat_map(|rule| rule.definition.parameters.keys().map(String::as_str));
    let others = ["rho", "groups", "zip", "samples", "search_seed"];
    let common = Part::names().into_iter().chain(Parameter::names()).chain(others);
    ["name", "algorithm"].into_iter().chain(own).chain(common).unique().collect()
}

/// The order of the default axes: the common parameters as they are declared, and then the rules'.
fn rank(key: ParameterKey) -> f64 {
    match key {
        ParameterKey::Common(parameter) => parameter as usize as f64,
        ParameterKey::Own(_) => f64::INFINITY,
    }
}

/// The axes that the block writes, in their order. `users` are the structures that use a key.
fn read_axes<'a, I: Iterator<Item = &'a Structure>>(
    section: TomlSection,
    search: Option<RandomSearch>,
    keys: &[ParameterKey],
    users: impl Fn(ParameterKey) -> I,
) -> Result<Vec<Axis>> {
    let read = |entry: TomlEntry| {
        let key = keys.iter().find(|key| key.name() == entry.key);
        let key = *key.ok_or_else(|| entry.unused("by any learner of this block"))?;
        let domains = users(key).map(|structure| structure.domain_of(key));
        let domain = domains.reduce(|a, b| a.start().max(*b.start())..=a.end().min(*b.end()));
        Axis::read(entry.node, key, domain.expect("some learner uses the key"), search)
    };
    section.rest().into_iter().map(read).collect()
}

/// A rule's default may not suit a key that it shares, such as its set's `radius`.
fn default_axis(structure: Structure, key: ParameterKey, block: &SourceSpan) -> Result<Axis> {
    let default = structure.default_of(key);
    match structure.domain_of(key).contains(&default) {
        true => Ok(Axis::single(key, default)),
        false => Err(block
            .fault(format!("the rule's default, {key} = {default}, does not suit this learner"))),
    }
}
