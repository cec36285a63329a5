//! Reads a spec's `[rule.NAME]` sections and the files that it includes. `choices` looks up a
//! block's algorithms and thresholds here.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use super::document::{SourceSpan, TomlEntry, TomlNode, TomlValue};
use super::fields::TomlSection;
use crate::data::text_file;
use crate::error::{Error, Result};
use crate::learner::{Metric, Part};
use crate::limits;
use crate::named::Named;
use crate::rule::catalogue;
use crate::rule::{FaultPlace, Rule, RuleDefinition, RuleFault, RuleKind, Start};

const KEYS: [&str; 11] = [
    "about",
    "source",
    "weakness",
    "needs",
    "parameters",
    "vectors",
    "scalars",
    "update",
    "threshold",
    "projected",
    "bound",
];

/// The keys of a `[[learner]]` block and the columns of the tables, beside the parts and the
/// metrics. A parameter is both a key and a column, so it cannot have one of these names.
const TAKEN: &str = "name algorithm groups zip samples search_seed setting seed seeds engine status \
                     diverged diverged_round kind bound largest_ratio exponent exponent_low \
                     exponent_high crossing_round verdict growth at difference beyond period rounds \
                     in_sweep fresh";

/// The rules that a spec's author has written.
#[derive(Clone, Debug, Default)]
pub struct RuleBook {
    rules: IndexMap<String, &'static Rule>,
    pub included: Vec<PathBuf>,
}

impl RuleBook {
    /// Takes `include` and `rule` from the top of a spec. Paths are relative to `folder`.
    pub fn read(root: &mut TomlSection, folder: &Path) -> Result<Self> {
        let mut book = Self::default();
        let paths = root.read_or("include", Vec::new(), |node| {
            node.one_or_more(|it| Ok((folder.join(it.text()?), it.origin.clone())))
        })?;
        for (path, origin) in paths {
            let text = text_file::read(&path, limits::SPEC_FILE_BYTES)
                .map_err(|cause| origin.fault(cause.to_string()))?;
            let file = TomlNode::parse(&path.display().to_string(), &text)?;
            book.add(
                TomlSection::new(file, &["rule"])?
                    .require("rule", "an included file holds rules")?,
            )?;
            book.included.push(path);
        }
        root.take("rule").map_or(Ok(()), |node| book.add(node)).map(|()| book)
    }

    fn add(&mut self, node: TomlNode) -> Result<()> {
        for TomlEntry { key, key_origin, node } in node.entries("write each rule as [rule.NAME]")? {
            let is_plain = key.chars().all(|it| it.is_ascii_alphanumeric() || "-_".contains(it));
            if !is_plain || !(1..=60).contains(&key.len()) {
                return Err(key_origin.fault("a rule's name is 1 to 60 letters, digits, - and _"));
            } else if self.rules.len() == limits::RULES {
                return Err(key_origin.fault(format!("a spec has at most {} rules", limits::RULES)));
            } else if self.rules.insert(key.clone(), read_rule(key, node)?).is_some() {
                return Err(key_origin.fault(format!("an included file has a rule {key} already")));
            }
        }
        Ok(())
    }

    /// The user's rule of this name, which hides anything that ships under it.
    pub fn own(&self, name: &str) -> Option<&'static Rule> {
        self.rules.get(name).copied()
    }

    /// The names of the user's rules of one kind, and of the catalogue's.
    pub fn names(&self, kind: RuleKind) -> Vec<&'static str> {
        let own = self.rules.values().filter(|rule| rule.definition.kind() == kind);
        let shipped = catalogue::ALL.iter().filter(|it| !it.is_classic && kind == RuleKind::Update);
        own.map(|rule| rule.name.as_str()).chain(shipped.map(|it| it.name)).collect()
    }
}

fn read_rule(name: &str, node: &TomlNode) -> Result<&'static Rule> {
    let mut section = TomlSection::new(node.clone(), &KEYS)?;
    let is_update = section.has("update");
    let mut label = |key| section.read_if_any(key, TomlNode::label);
    let (about, source, weakness) = (label("about")?, label("source")?, label("weakness")?);
    let text = |node: &TomlNode| node.text().map(String::from);
    let definition = RuleDefinition {
        about,
        source,
        weakness,
        needs: read_table(section.take_if("needs", is_update), read_need)?,
        parameters: read_table(section.take("parameters"), |entry| {
            read_parameter(entry, is_update)
        })?,
        vectors: read_table(section.take("vectors"), read_start)?,
        scalars: read_table(section.take("scalars"), read_start)?,
        update: section.read_if_any("update", text)?,
        threshold: match is_update {
            true => None,
            false => Some(text(&section.require("threshold", "").map_err(|_| {
                node.origin.fault("a rule needs an `update`, or else a `threshold`")
            })?)?),
        },
        projected: section.take_if("projected", is_update).map(|it| it.flag()).transpose()?,
        bound: section.read_if_any("bound", text)?,
    };
    section.finish(if is_update { "beside `update`" } else { "by a threshold rule" })?;
    Rule::new(name, definition).map_err(|fault| locate(fault, node))
}

fn read_table<T>(
    node: Option<TomlNode>,
    read: impl Fn(&TomlEntry) -> Result<T>,
) -> Result<IndexMap<String, T>> {
    let entries = node.as_ref().map(|it| it.entries("expected a table, such as { m = 0, v = 0 }"));
    let entries = entries.transpose()?.unwrap_or_default();
    entries.iter().map(|entry| Ok((entry.key.clone(), read(entry)?))).collect()
}

fn read_need(TomlEntry { key, key_origin, node }: &TomlEntry) -> Result<String> {
    let part = Part::from_name(key).filter(|it| [Part::Loss, Part::Set].contains(it));
    let part = part.ok_or_else(|| key_origin.fault("a rule can need a `loss` or a `set`"))?;
    node.word_among(&part.choices()).map(String::from)
}

fn read_parameter(TomlEntry { key, key_origin, node }: &TomlEntry, is_update: bool) -> Result<f64> {
    let stem = ["_mean", "_sd", "_low", "_high"].iter().find_map(|it| key.strip_suffix(it));
    let is_taken = TAKEN.split(' ').any(|it| it == key)
        || Part::from_name(key).is_some()
        || Metric::from_name(stem.unwrap_or(key)).is_some()
        || (key == "rho" && !is_update);
    if is_taken {
        return Err(key_origin
            .fault(format!("`{key}` is already a key or a column; rename this parameter")));
    }
    node.number("a parameter's default", -limits::MAGNITUDE..=limits::MAGNITUDE)
}

fn read_start(TomlEntry { node, .. }: &TomlEntry) -> Result<Start> {
    match &node.value {
        TomlValue::Text(text) => Ok(Start::Text(text.clone())),
        _ => node
            .number("a start that is no text", -limits::MAGNITUDE..=limits::MAGNITUDE)
            .map(Start::Number),
    }
}

/// The error that shows a fault in the section at `rule`.
fn locate(RuleFault { place, cause }: RuleFault, rule: &TomlNode) -> Error {
    let declared = |name: &str| {
        let tables =
            ["scalars", "vectors", "parameters"].into_iter().filter_map(|it| rule.entry(it));
        tables.filter_map(|table| table.node.entry(name)).next()
    };
    let within = |entry: Option<&TomlEntry>, span| Some(entry?.node.origin.within_text(span));
    let origin: Option<SourceSpan> = match place {
        FaultPlace::Text(span) => within(rule.entry("update").or(rule.entry("threshold")), span),
        FaultPlace::Bound(span) => within(rule.entry("bound"), span),
        FaultPlace::Start(name, span) => within(declared(&name), span),
        FaultPlace::Name(name) => declared(&name).map(|entry| entry.key_origin.clone()),
    };
    origin.as_ref().unwrap_or(&rule.origin).fault(cause)
}

#[cfg(test)]
mod tests;
