//! One `[[learner]]` block, expanded into a grid for each structure that it names.

use itertools::{Itertools, iproduct};
use serde_json::json;

use super::Task;
use super::axis::{Axis, one_or_more_json};
use super::document::{Node, Origin};
use super::fields::Section;
use super::grid::{Factor, Grid};
use crate::error::Result;
use crate::learner::{Algorithm, Parameter, Set, Side, Structure, Threshold, Variant};
use crate::limits;
use crate::named::Named;

const PART_KEYS: [&str; 6] = ["name", "algorithm", "variant", "set", "side", "threshold"];
const EMPTY_RANGE: &str = "epsilon_min is above epsilon_max";

pub struct Block {
    pub origin: Origin,
    pub grids: Vec<Grid>,
    /// How many settings were left out as invalid, and why.
    pub left_out: Vec<(u64, &'static str)>,
    /// The block with its defaults filled in.
    pub resolved: serde_json::Value,
}

/// The parts that a block names. A list is empty if no algorithm of the block has that part.
struct Parts {
    name: Option<String>,
    algorithms: Vec<Algorithm>,
    variants: Vec<Variant>,
    sets: Vec<Set>,
    sides: Vec<Side>,
    thresholds: Vec<Threshold>,
}

impl Block {
    pub fn read(node: Node, task: Task, takes_regret: bool) -> Result<Self> {
        let mut section = Section::new(node, &[&PART_KEYS[..], &Parameter::names()].concat())?;
        let origin = section.origin.clone();
        let parts = Parts::read(&mut section, task)?;
        let structures = parts.compose();
        let is_used =
            |parameter| structures.iter().any(|structure| structure.uses(parameter, takes_regret));
        let axes = read_axes(section, is_used)?;

        let (mut grids, mut left_out) = (Vec::new(), Vec::new());
        for &structure in &structures {
            let used: Vec<&Axis> =
                axes.iter().filter(|axis| structure.uses(axis.parameter, takes_regret)).collect();
            let crossed = used.iter().map(|axis| axis.len().into()).fold(1, u64::saturating_mul);
            if let Some(fault) = structure.fault() {
                left_out.push((crossed, fault));
                continue;
            }

            let grid = Grid::new(
                parts.name.clone(),
                parts.label(structure),
                structure,
                factors(&used, &origin)?,
            );
            left_out.extend((grid.len() < crossed).then(|| (crossed - grid.len(), EMPTY_RANGE)));
            grids.extend((grid.len() > 0).then_some(grid));
        }
        if grids.is_empty() {
            return Err(origin.fault(format!("the block has no valid setting: {}", left_out[0].1)));
        }
        Ok(Self { origin, grids, left_out, resolved: parts.to_json(&axes) })
    }
}

impl Parts {
    fn read(section: &mut Section, task: Task) -> Result<Self> {
        let algorithms =
            section.require("algorithm", &format!("one of {}", Algorithm::names().join(", ")))?;
        let algorithms: Vec<Algorithm> = algorithms.distinct(Node::choice)?;
        let (set, side) = task.default_parts();
        let mut parts = Self {
            name: section.read_or("name", None, |node| node.label().map(Some))?,
            variants: section
                .read_or("variant", vec![Variant::Pa], |node| node.distinct(Node::choice))?,
            sets: section.read_or("set", vec![set], |node| node.distinct(Node::choice))?,
            sides: Vec::new(),
            thresholds: Vec::new(),
            algorithms,
        };
        if parts.algorithms != [Algorithm::Pa] {
            parts.sides =
                section.read_or("side", vec![side], |node| node.distinct(Node::choice))?;
        }
        if parts.algorithms.contains(&Algorithm::Apas) {
            let rules = |node: &Node| node.distinct(|rule| rule.choice_among(Threshold::LEARNED));
            parts.thresholds = section.read_or("threshold", vec![Threshold::Gradient], rules)?;
        }
        Ok(parts)
    }

    fn compose(&self) -> Vec<Structure> {
        let compose = |&algorithm| {
            Structure::compositions(
                algorithm,
                &self.variants,
                &self.sets,
                &self.sides,
                &self.thresholds,
            )
        };
        self.algorithms.iter().flat_map(compose).collect()
    }

    /// A part is shown if the block varies it, or if it is unusual and the block has no name.
    fn label(&self, structure: Structure) -> String {
        let is_unnamed = self.name.is_none();
        let shows = |choices: usize, is_unusual: bool| choices > 1 || (is_unnamed && is_unusual);
        let words = [
            self.name.as_deref(),
            shows(self.algorithms.len(), true).then(|| structure.algorithm.name()),
            shows(self.variants.len(), structure.variant != Variant::Pa)
                .then(|| structure.variant.name()),
            shows(self.sets.len(), false).then(|| structure.set.name()),
            shows(self.sides.len(), false).then(|| structure.side.name()),
            shows(self.thresholds.len(), structure.threshold == Threshold::Hedge)
                .then(|| structure.threshold.name()),
        ];
        words.into_iter().flatten().join(" ")
    }

    fn to_json(&self, axes: &[Axis]) -> serde_json::Value {
        let parts = [
            ("name", one_or_more_json(self.name.as_slice())),
            ("algorithm", one_or_more_json(&self.algorithms)),
            ("variant", one_or_more_json(&self.variants)),
            ("set", one_or_more_json(&self.sets)),
            ("side", one_or_more_json(&self.sides)),
            ("threshold", one_or_more_json(&self.thresholds)),
        ];
        let parts = parts.into_iter().filter(|(_, value)| *value != json!([]));
        parts.chain(axes.iter().map(|axis| (axis.parameter.name(), axis.to_json()))).collect()
    }
}

/// An axis for each parameter in use: those written, in order, and then the defaults.
fn read_axes(section: Section, is_used: impl Fn(Parameter) -> bool) -> Result<Vec<Axis>> {
    let mut axes = Vec::new();
    for entry in section.rest() {
        let parameter = Parameter::from_name(&entry.key).filter(|&parameter| is_used(parameter));
        let parameter = parameter.ok_or_else(|| entry.unused("by any learner of this block"))?;
        axes.push(Axis::read(entry.node, parameter)?);
    }
    for &parameter in Parameter::ALL {
        if is_used(parameter) && axes.iter().all(|axis| axis.parameter != parameter) {
            axes.push(Axis::default_of(parameter));
        }
    }
    Ok(axes)
}

/// A factor for each axis, except that ν and D share one, in the place of the first.
fn factors(axes: &[&Axis], block: &Origin) -> Result<Vec<Factor>> {
    let is_end =
        |axis: &&Axis| matches!(axis.parameter, Parameter::EpsilonMin | Parameter::EpsilonMax);
    let (ends, others): (Vec<&Axis>, Vec<&Axis>) = axes.iter().copied().partition(is_end);
    let mut factors: Vec<Factor> = others.into_iter().cloned().map(Factor::Single).collect();
    if let (&[outer, inner], Some(place)) = (&ends[..], axes.iter().position(is_end)) {
        if u64::from(outer.len()) * u64::from(inner.len()) > limits::THRESHOLD_RANGES {
            let limit = limits::THRESHOLD_RANGES;
            return Err(block
                .fault(format!("epsilon_min × epsilon_max is past the limit of {limit} pairs")));
        }
        let sign = if outer.parameter == Parameter::EpsilonMin { 1.0 } else { -1.0 };
        let valid = iproduct!(0..outer.len(), 0..inner.len())
            .filter(|&(i, j)| sign * outer.get(i) <= sign * inner.get(j));
        factors.insert(
            place,
            Factor::Pairs([outer.clone(), inner.clone()], valid.map(<[u32; 2]>::from).collect()),
        );
    }
    Ok(factors)
}
