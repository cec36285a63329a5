//! The keys of a `[[learner]]` block that choose code: its algorithms and their parts.

use itertools::Itertools;

use super::Task;
use super::axis::one_or_more_json;
use super::document::Node;
use super::fields::Section;
use crate::error::Result;
use crate::learner::{Algorithm, Parameter, Part, Structure};
use crate::named::Named;

pub struct Choices {
    task: Task,
    pub name: Option<String>,
    algorithms: Vec<Algorithm>,
    /// For each part that some algorithm of the block has.
    parts: Vec<(Part, Vec<&'static str>)>,
    has_cap: bool,
}

impl Choices {
    pub fn read(section: &mut Section, task: Task) -> Result<Self> {
        let algorithms =
            section.require("algorithm", &format!("one of {}", Algorithm::names().join(", ")))?;
        let algorithms: Vec<Algorithm> = algorithms.distinct(Node::choice)?;
        let name = section.read_or("name", None, |node| node.label().map(Some))?;
        let mut parts = Vec::new();
        for &part in Part::ALL {
            if let Some(&owner) = algorithms.iter().find(|each| each.parts().contains(&part)) {
                let default = vec![task.default_structure(owner).choice(part)];
                let read = |node: &Node| node.distinct(|choice| choice.word_among(&part.choices()));
                parts.push((part, section.read_or(part.name(), default, read)?));
            }
        }
        Ok(Self { task, name, algorithms, parts, has_cap: section.has(Parameter::Cap.name()) })
    }

    /// Every crossing of the choices. An algorithm ignores the parts that it lacks.
    pub fn structures(&self) -> Vec<Structure> {
        let plain = self.algorithms.iter().map(|&algorithm| self.task.default_structure(algorithm));
        let crossed = self.parts.iter().fold(plain.collect_vec(), |structures, (part, choices)| {
            let crossings = structures.into_iter().cartesian_product(choices);
            crossings.map(|(structure, choice)| structure.with(*part, choice)).unique().collect()
        });
        crossed.into_iter().map(|each| if self.has_cap { each.capped() } else { each }).collect()
    }

    /// A choice is shown if the block varies it, or if it is unusual and the block has no name.
    pub fn label(&self, structure: Structure) -> String {
        let usual = self.task.default_structure(structure.algorithm);
        let shows = |choices: usize, is_unusual| choices > 1 || (self.name.is_none() && is_unusual);
        let algorithm = shows(self.algorithms.len(), true).then(|| structure.algorithm.to_string());
        let parts = self.parts.iter().filter_map(|&(part, ref choices)| {
            let choice = structure.choice(part);
            let is_shown =
                structure.has(part) && shows(choices.len(), choice != usual.choice(part));
            is_shown.then(|| if choice == "none" { format!("no-{part}") } else { choice.into() })
        });
        self.name.iter().cloned().chain(algorithm).chain(parts).join(" ")
    }

    pub fn to_json(&self) -> impl Iterator<Item = (&'static str, serde_json::Value)> {
        let name = self.name.as_deref().map(|name| ("name", name.into()));
        let parts =
            self.parts.iter().map(|(part, choices)| (part.name(), one_or_more_json(choices)));
        name.into_iter().chain([("algorithm", one_or_more_json(&self.algorithms))]).chain(parts)
    }
}
