//! One `[[learner]]` block, expanded into a grid for each structure that it names.

use serde_json::json;

use super::Task;
use super::axis::{Axis, one_or_more_json};
use super::document::{Node, Origin};
use super::fields::Section;
use super::grid::{Factor, Grid};
use crate::error::Result;
use crate::learner::{Algorithm, Parameter, Set, Side, Structure, Variant};
use crate::limits;
use crate::named::Named;

const PART_KEYS: [&str; 5] = ["name", "algorithm", "variant", "set", "side"];
const EMPTY_RANGE: &str = "epsilon_min is above epsilon_max";

pub struct Block {
    pub origin: Origin,
    pub grids: Vec<Grid>,
    /// How many settings were left out as invalid, and why.
    pub left_out: Vec<(u64, &'static str)>,
    /// The block with its defaults filled in.
    pub resolved: serde_json::Value,
}

/// The parts that a block names.
struct Parts {
    algorithms: Vec<Algorithm>,
    variants: Vec<Variant>,
    sets: Vec<Set>,
    /// Empty if no algorithm of the block takes a side loss.
    sides: Vec<Side>,
}

impl Block {
    pub fn read(node: Node, task: Task) -> Result<Self> {
        let mut section = Section::new(node, &[&PART_KEYS[..], &Parameter::names()].concat())?;
        let origin = section.origin.clone();
        let name = section.read_or("name", None, |node| Ok(Some(node.text()?.to_owned())))?;
        let parts = Parts::read(&mut section, task)?;
        let (mut grids, mut faults) = (Vec::new(), Vec::new());
        for (algorithm, composed) in parts.compose() {
            match composed {
                Ok(structure) => grids.push(Grid {
                    name: name.clone().unwrap_or_else(|| algorithm.to_string()),
                    label: parts.label(name.as_deref(), algorithm, structure),
                    algorithm,
                    structure,
                    used: Parameter::ALL
                        .iter()
                        .copied()
                        .filter(|&p| structure.uses(algorithm, p))
                        .collect(),
                    factors: Vec::new(),
                }),
                Err(fault) => faults.push(fault),
            }
        }
        let invalid = |fault| origin.fault(format!("the block has no valid setting: {fault}"));
        if grids.is_empty() {
            return Err(invalid(faults[0]));
        }

        let axes = read_axes(section, &grids)?;
        let crossed = |grid: &Grid| {
            let used = axes.iter().filter(|(parameter, _)| grid.used.contains(parameter));
            used.map(|(_, axis)| axis.len().into()).fold(1, u64::saturating_mul)
        };
        let largest = grids.iter().map(crossed).max().unwrap_or_default();
        let mut left_out: Vec<_> = faults.into_iter().map(|fault| (largest, fault)).collect();
        for grid in &mut grids {
            grid.factors = factors(&axes, &grid.used, &origin)?;
            left_out.push((crossed(grid) - grid.len(), EMPTY_RANGE));
        }
        left_out.retain(|&(count, _)| count > 0);
        grids.retain(|grid| grid.len() > 0);
        if grids.is_empty() {
            return Err(invalid(EMPTY_RANGE));
        }
        Ok(Self { origin, grids, left_out, resolved: parts.to_json(name, &axes) })
    }
}

impl Parts {
    fn read(section: &mut Section, task: Task) -> Result<Self> {
        let algorithms =
            section.require("algorithm", &format!("one of {}", Algorithm::names().join(", ")))?;
        let algorithms: Vec<Algorithm> = algorithms.distinct(Node::choice)?;
        let (set, side) = task.default_parts();
        let sides = if algorithms == [Algorithm::Pa] {
            Vec::new()
        } else {
            section.read_or("side", vec![side], |node| node.distinct(Node::choice))?
        };
        Ok(Self {
            algorithms,
            variants: section
                .read_or("variant", vec![Variant::Pa], |node| node.distinct(Node::choice))?,
            sets: section.read_or("set", vec![set], |node| node.distinct(Node::choice))?,
            sides,
        })
    }

    fn compose(&self) -> Vec<(Algorithm, Result<Structure, &'static str>)> {
        let mut composed = Vec::new();
        for &algorithm in &self.algorithms {
            let sides = if algorithm == Algorithm::Pa { &[Side::None] } else { &self.sides[..] };
            for &variant in &self.variants {
                for &set in &self.sets {
                    composed.extend(
                        sides.iter().map(|&side| {
                            (algorithm, Structure::new(algorithm, variant, set, side))
                        }),
                    );
                }
            }
        }
        composed
    }

    fn label(&self, name: Option<&str>, algorithm: Algorithm, structure: Structure) -> String {
        let words = [
            name,
            (name.is_none() || self.algorithms.len() > 1).then(|| algorithm.name()),
            (self.variants != [Variant::Pa] && (name.is_none() || self.variants.len() > 1))
                .then(|| structure.variant.name()),
            (self.sets.len() > 1).then(|| structure.set.name()),
            (self.sides.len() > 1).then(|| structure.side.name()),
        ];
        words.into_iter().flatten().collect::<Vec<_>>().join(" ")
    }

    fn to_json(&self, name: Option<String>, axes: &[(Parameter, Axis)]) -> serde_json::Value {
        let mut block = name.map_or(json!({}), |name| json!({ "name": name }));
        block["algorithm"] = one_or_more_json(&self.algorithms);
        block["variant"] = one_or_more_json(&self.variants);
        block["set"] = one_or_more_json(&self.sets);
        if !self.sides.is_empty() {
            block["side"] = one_or_more_json(&self.sides);
        }
        for (parameter, axis) in axes {
            block[parameter.name()] = axis.to_json();
        }
        block
    }
}

/// An axis for each parameter that some grid uses: those written, in order, then the defaults.
fn read_axes(section: Section, grids: &[Grid]) -> Result<Vec<(Parameter, Axis)>> {
    let is_used = |parameter: &Parameter| grids.iter().any(|grid| grid.used.contains(parameter));
    let mut axes = Vec::new();
    for entry in section.rest() {
        let parameter = Parameter::from_name(&entry.key).filter(is_used);
        let parameter = parameter.ok_or_else(|| entry.unused("by any learner of this block"))?;
        axes.push((parameter, Axis::read(entry.node, parameter)?));
    }
    for parameter in Parameter::ALL.iter().copied().filter(is_used) {
        if axes.iter().all(|&(written, _)| written != parameter) {
            axes.push((parameter, Axis::List(vec![parameter.default_value()])));
        }
    }
    Ok(axes)
}

/// The `used` axes. ν and D become one factor, in the place of the one written first.
fn factors(axes: &[(Parameter, Axis)], used: &[Parameter], block: &Origin) -> Result<Vec<Factor>> {
    let is_end = |parameter| matches!(parameter, Parameter::EpsilonMin | Parameter::EpsilonMax);
    let axes: Vec<_> = axes.iter().filter(|(parameter, _)| used.contains(parameter)).collect();
    let others = axes.iter().filter(|(parameter, _)| !is_end(*parameter));
    let mut factors: Vec<_> =
        others.map(|(parameter, axis)| Factor::Axis(*parameter, axis.clone())).collect();

    let ends: Vec<_> =
        axes.iter().enumerate().filter(|(_, (parameter, _))| is_end(*parameter)).collect();
    if let [(place, (first, outer)), (_, (_, inner))] = ends[..] {
        if u64::from(outer.len()) * u64::from(inner.len()) > limits::THRESHOLD_RANGES {
            let limit = limits::THRESHOLD_RANGES;
            return Err(block
                .fault(format!("epsilon_min × epsilon_max is past the limit of {limit} pairs")));
        }
        let pairs = (0..outer.len())
            .flat_map(|i| (0..inner.len()).map(move |j| [outer.get(i), inner.get(j)]))
            .map(|[a, b]| if *first == Parameter::EpsilonMin { [a, b] } else { [b, a] })
            .filter(|[least, greatest]| least <= greatest);
        factors.insert(place, Factor::ThresholdRanges(pairs.collect()));
    }
    Ok(factors)
}
