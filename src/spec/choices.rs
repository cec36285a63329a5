//! Reads the keys of a `[[learner]]` block that choose code: its algorithms and their parts.
//! `block` makes a grid for each structure that results.

use itertools::Itertools;

use super::Task;
use super::axis::one_or_more_json;
use super::document::TomlNode;
use super::fields::TomlSection;
use crate::error::Result;
use crate::learner::{Algorithm, Parameter, Part, Structure, flag_name};
use crate::named::Named;

/// The algorithms of a block, and the choices that it lists for each of their parts.
pub struct PartChoices {
    task: Task,
    pub name: Option<String>,
    algorithms: Vec<Algorithm>,
    /// The choices for each part that some algorithm of the block has. A part is absent if the
    /// block does not set it and the algorithms' defaults differ.
    parts: Vec<(Part, Vec<&'static str>)>,
    has_cap: bool,
    has_momentum: bool,
}

impl PartChoices {
    pub fn read(section: &mut TomlSection, task: Task) -> Result<Self> {
        let algorithms =
            section.require("algorithm", &format!("one of {}", Algorithm::names().join(", ")))?;
        let algorithms: Vec<Algorithm> = algorithms.distinct(TomlNode::choice)?;
        let name = section.read_or("name", None, |node| node.label().map(Some))?;
        let mut parts = Vec::new();
        for &part in Part::ALL {
            let owners = || algorithms.iter().filter(|each| each.parts().contains(&part));
            if owners().next().is_some() {
                let defaults = owners().map(|&owner| task.default_structure(owner).choice(part));
                let default = defaults.dedup().exactly_one().ok().map(|choice| vec![choice]);
                let read =
                    |node: &TomlNode| node.distinct(|choice| read_choice(choice, part)).map(Some);
                parts.extend(section.read_or(part.name(), default, read)?.map(|read| (part, read)));
            }
        }
        let [has_cap, has_momentum] =
            [Parameter::Cap, Parameter::Momentum].map(|parameter| section.has(parameter.name()));
        Ok(Self { task, name, algorithms, parts, has_cap, has_momentum })
    }

    /// Every crossing of the choices. An algorithm ignores the parts that it lacks.
    pub fn structures(&self) -> Vec<Structure> {
        let plain = self.algorithms.iter().map(|&algorithm| self.task.default_structure(algorithm));
        let crossed = self.parts.iter().fold(plain.collect_vec(), |structures, (part, choices)| {
            let crossings = structures.into_iter().cartesian_product(choices);
            crossings.map(|(structure, choice)| structure.with(*part, choice)).unique().collect()
        });
        let crossed =
            crossed.into_iter().map(|each| if self.has_cap { each.capped() } else { each });
        crossed.map(|each| if self.has_momentum { each.accelerated() } else { each }).collect()
    }

    /// The label of a structure in tables and legends. A choice is shown if the block varies it, or
    /// if it is unusual and the block has no name.
    pub fn label(&self, structure: Structure) -> String {
        let usual = self.task.default_structure(structure.algorithm);
        let shows = |choices: usize, is_unusual| choices > 1 || (self.name.is_none() && is_unusual);
        let algorithm = shows(self.algorithms.len(), true).then(|| structure.algorithm.to_string());
        let parts = self.parts.iter().filter_map(|&(part, ref choices)| {
            let choice = structure.choice(part);
            let is_shown =
                structure.has(part) && shows(choices.len(), choice != usual.choice(part));
            is_shown.then(|| match choice {
                "none" | "false" => format!("no-{part}"),
                "true" => part.to_string(),
                _ => choice.into(),
            })
        });
        self.name.iter().cloned().chain(algorithm).chain(parts).join(" ")
    }

    pub fn to_json(&self) -> impl Iterator<Item = (&'static str, serde_json::Value)> {
        let name = self.name.as_deref().map(|name| ("name", name.into()));
        let parts = self.parts.iter().map(|(part, choices)| {
            let flags = || choices.iter().map(|&choice| choice == flag_name(true)).collect_vec();
            (
                part.name(),
                if part.is_flag() { one_or_more_json(&flags()) } else { one_or_more_json(choices) },
            )
        });
        name.into_iter().chain([("algorithm", one_or_more_json(&self.algorithms))]).chain(parts)
    }
}

fn read_choice(node: &TomlNode, part: Part) -> Result<&'static str> {
    if part.is_flag() { node.flag().map(flag_name) } else { node.word_among(&part.choices()) }
}
