//! Reads the keys of a `[[learner]]` block that choose code: its algorithms and their parts.
//! `block` makes a grid for each structure that results.

use itertools::Itertools;

use super::Task;
use super::axis::one_or_more_json;
use super::document::TomlNode;
use super::fields::TomlSection;
use super::rules::RuleBook;
use crate::error::Result;
use crate::learner::{Algorithm, Parameter, Part, Structure, flag_name};
use crate::named::Named;
use crate::rule::catalogue::ShippedRule;
use crate::rule::{Rule, RuleKind};

/// The algorithms of a block, and the choices that it lists for each of their parts.
pub struct PartChoices {
    pub name: Option<String>,
    /// Each algorithm's default structure for the task.
    algorithms: Vec<Structure>,
    /// The choices for each part that some algorithm of the block has. A part is absent if the
    /// block does not set it and the algorithms' defaults differ.
    parts: Vec<(Part, Vec<&'static str>)>,
    /// The rules among the choices of `threshold`.
    threshold_rules: Vec<&'static Rule>,
    has_cap: bool,
    has_momentum: bool,
}

impl PartChoices {
    /// The default structures of the algorithms that a block's `node` names.
    pub fn read_algorithms(
        node: &TomlNode,
        task: Task,
        rules: &RuleBook,
    ) -> Result<Vec<Structure>> {
        let built_in = Algorithm::built_in().map(Algorithm::name);
        let names = built_in.chain(rules.names(RuleKind::Update)).unique().collect_vec();
        let read = |node: &TomlNode| {
            let own = rules.own(node.text()?);
            if own.is_some_and(|rule| rule.definition.kind() == RuleKind::Threshold)
                && !names.contains(&node.text()?)
            {
                return Err(node
                    .origin
                    .fault("this is a threshold rule; name it as the `threshold` of apas"));
            }
            if node.text()? == "nesterov" && own.is_none() {
                return Err(node
                    .origin
                    .fault("this is algorithm = \"sgd\" with a `momentum`, such as 0.9"));
            }
            let name = node.word_among(&names)?;
            let own =
                own.filter(|rule| rule.definition.kind() == RuleKind::Update).map(Structure::from);
            let built_in =
                || Algorithm::built_in().find(|it| it.name() == name).map(Structure::from);
            let shipped = || ShippedRule::named(name).map(|it| it.rule().into());
            Ok(task.default_structure(
                own.or_else(built_in).or_else(shipped).expect("the name is known"),
            ))
        };
        match node.entry("algorithm") {
            Some(entry) => entry.node.distinct(read),
            None => Err(node
                .origin
                .fault(format!("`algorithm` is missing: one of {}", names.join(", ")))),
        }
    }

    pub fn read(
        section: &mut TomlSection,
        algorithms: Vec<Structure>,
        rules: &RuleBook,
    ) -> Result<Self> {
        section.take("algorithm");
        let name = section.read_or("name", None, |node| node.label().map(Some))?;
        let mut parts = Vec::new();
        for &part in Part::ALL {
            let owners = || algorithms.iter().filter(|each| each.has(part));
            if owners().next().is_some() {
                let defaults = owners().map(|owner| owner.choice(part));
                let default = defaults.dedup().exactly_one().ok().map(|choice| vec![choice]);
                let read =
                    |node: &TomlNode| node.distinct(|it| read_choice(it, part, rules)).map(Some);
                parts.extend(section.read_or(part.name(), default, read)?.map(|read| (part, read)));
            }
        }
        let thresholds =
            parts.iter().filter(|(part, _)| *part == Part::Threshold).flat_map(|(_, it)| it);
        let threshold_rules = thresholds.filter_map(|name| rules.own(name));
        let threshold_rules =
            threshold_rules.filter(|it| it.definition.kind() == RuleKind::Threshold).collect();
        let [has_cap, has_momentum] =
            [Parameter::Cap, Parameter::Momentum].map(|parameter| section.has(parameter.name()));
        Ok(Self { name, algorithms, parts, threshold_rules, has_cap, has_momentum })
    }

    /// The rules that the block names.
    pub fn rules(&self) -> Vec<&'static Rule> {
        let updates = self.algorithms.iter().filter_map(|it| it.own_rule);
        updates.chain(self.threshold_rules.iter().copied()).collect()
    }

    /// Every crossing of the choices. An algorithm ignores the parts that it lacks.
    pub fn structures(&self) -> Vec<Structure> {
        let crossed =
            self.parts.iter().fold(self.algorithms.clone(), |structures, &(part, ref choices)| {
                let choose = |(structure, &choice): (Structure, &&str)| match self
                    .threshold_rules
                    .iter()
                    .find(|it| part == Part::Threshold && it.name == choice)
                {
                    Some(rule) => structure.with_threshold_rule(rule),
                    None => structure.with(part, choice),
                };
                structures.into_iter().cartesian_product(choices).map(choose).unique().collect()
            });
        let crossed =
            crossed.into_iter().map(|each| if self.has_cap { each.capped() } else { each });
        crossed.map(|each| if self.has_momentum { each.accelerated() } else { each }).collect()
    }

    /// The label of a structure in tables and legends. A choice is shown if the block varies it, or
    /// if it is unusual and the block has no name.
    pub fn label(&self, structure: Structure) -> String {
        let usual =
            self.algorithms.iter().find(|it| it.name() == structure.name()).unwrap_or(&structure);
        let shows = |choices: usize, is_unusual| choices > 1 || (self.name.is_none() && is_unusual);
        let algorithm = shows(self.algorithms.len(), true).then(|| structure.name().into());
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
        let algorithms = self.algorithms.iter().map(|it| it.name()).collect_vec();
        name.into_iter().chain([("algorithm", one_or_more_json(&algorithms))]).chain(parts)
    }
}

fn read_choice(node: &TomlNode, part: Part, rules: &RuleBook) -> Result<&'static str> {
    match part {
        _ if part.is_flag() => node.flag().map(flag_name),
        Part::Threshold => {
            node.word_among(&[part.choices(), rules.names(RuleKind::Threshold)].concat())
        }
        _ => node.word_among(&part.choices()),
    }
}
