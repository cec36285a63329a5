//! Reads a block's `rho` and `groups`, the weights and groups of its penalty. They name assets, so
//! `Sweep` resolves them once the data are loaded.

use super::document::{SourceSpan, TomlEntry, TomlNode, TomlValue};
use super::fields::TomlSection;
use crate::error::Result;
use crate::learner::{Penalty, PenaltyTerms, Structure};
use crate::limits;
use crate::named::advice;

const GROUPS_EXAMPLE: &str = "each asset's group, as in [0, 0, 1], or each group's assets, as in { oil = [\"XOM\", \"CVX\"] }";

/// The keys `rho` and `groups` as they were written.
#[derive(Clone, Debug, Default)]
pub struct PenaltyTermsSpec {
    rho: Option<TomlNode>,
    groups: Option<TomlNode>,
}

impl PenaltyTermsSpec {
    /// Takes the keys that bear on some of `structures`.
    pub fn read(section: &mut TomlSection, structures: &[Structure]) -> Result<Self> {
        let penalties = || structures.iter().map(|structure| structure.penalty);
        let is_penalised = penalties().any(|penalty| penalty != Penalty::None);
        let is_grouped = penalties().any(|penalty| penalty == Penalty::Group);
        Ok(Self {
            rho: is_penalised.then(|| section.take("rho")).flatten(),
            groups: is_grouped.then(|| section.require("groups", GROUPS_EXAMPLE)).transpose()?,
        })
    }

    pub fn is_plain(&self) -> bool {
        self.rho.is_none() && self.groups.is_none()
    }

    pub fn to_json(&self) -> impl Iterator<Item = (&'static str, serde_json::Value)> {
        let keys = [("rho", &self.rho), ("groups", &self.groups)].into_iter();
        keys.filter_map(|(key, node)| Some((key, node.as_ref()?.to_json())))
    }

    pub fn resolve(&self, penalty: Penalty, assets: &[String]) -> Result<PenaltyTerms> {
        let assets = PenaltyTermNames { kind: "asset", names: assets };
        let Some(groups) = self.groups.as_ref().filter(|_| penalty == Penalty::Group) else {
            return Ok(PenaltyTerms {
                rho: self.read_rho(assets)?,
                ..PenaltyTerms::plain(assets.names.len())
            });
        };
        let (names, members) = read_groups(groups, assets)?;
        Ok(PenaltyTerms {
            rho: self.read_rho(PenaltyTermNames { kind: "group", names: &names })?,
            groups: members,
        })
    }

    /// Reads `rho`: a list with a number for each of `owners`, or a table of those that are not 1.
    fn read_rho(&self, owners: PenaltyTermNames) -> Result<Vec<f64>> {
        let number = |node: &TomlNode| node.number("rho", 0.0..=limits::MAGNITUDE);
        let mut rho = vec![None; owners.names.len()];
        match self.rho.as_ref().map(|node| (&node.value, node)) {
            None => {}
            Some((TomlValue::Table(entries), _)) => {
                for TomlEntry { key, key_origin, node } in entries {
                    if rho[owners.find(key, key_origin)?].replace(number(node)?).is_some() {
                        return Err(
                            key_origin.fault(format!("this {} is given twice", owners.kind))
                        );
                    }
                }
            }
            Some((_, node)) => return owners.one_for_each(node)?.iter().map(number).collect(),
        }
        Ok(rho.into_iter().map(|rho| rho.unwrap_or(1.0)).collect())
    }
}

/// Each group's name and members, in the order in which they first appear.
fn read_groups(
    node: &TomlNode,
    assets: PenaltyTermNames,
) -> Result<(Vec<String>, Vec<Vec<usize>>)> {
    let mut groups: Vec<(String, Vec<usize>)> = Vec::new();
    let mut is_placed = vec![false; assets.names.len()];
    let mut place = |name: &str, asset: usize, origin: &SourceSpan| {
        if std::mem::replace(&mut is_placed[asset], true) {
            return Err(origin.fault("this asset is in a group already, and groups cannot overlap"));
        }
        match groups.iter().position(|(known, _)| known == name) {
            Some(group) => groups[group].1.push(asset),
            None if groups.len() < limits::GROUPS => groups.push((name.into(), vec![asset])),
            None => return Err(origin.fault(format!("the limit is {} groups", limits::GROUPS))),
        }
        Ok(())
    };
    if let TomlValue::Table(entries) = &node.value {
        for TomlEntry { key, node, .. } in entries {
            node.one_or_more(|member| place(key, assets.find_value(member)?, &member.origin))?;
        }
    } else {
        for (asset, group) in assets.one_for_each(node)?.iter().enumerate() {
            let name = match group.value {
                TomlValue::Text(ref name) => name.clone(),
                _ => group.count("a group's number", 0..=u32::MAX)?.to_string(),
            };
            place(&name, asset, &group.origin)?;
        }
        // Numbered groups take a list of ρ in the order of their numbers.
        groups.sort_by_key(|(name, _)| name.parse::<u32>().ok());
    }
    match is_placed.iter().position(|&is_placed| !is_placed) {
        None => Ok(groups.into_iter().unzip()),
        Some(asset) => Err(node.origin.fault(format!(
            "{:?} is in no group; to leave assets unpenalised, put them in one whose rho is 0",
            assets.names[asset]
        ))),
    }
}

/// The names of the assets, or of the groups, that a key may refer to.
#[derive(Clone, Copy)]
struct PenaltyTermNames<'a> {
    kind: &'static str,
    names: &'a [String],
}

impl PenaltyTermNames<'_> {
    /// Finds an asset or a group by name, or else by position from 0.
    fn find(self, key: &str, origin: &SourceSpan) -> Result<usize> {
        let position = key.parse().ok().filter(|&position| position < self.names.len());
        self.names.iter().position(|name| name == key).or(position).ok_or_else(|| {
            let names: Vec<&str> = self.names.iter().map(String::as_str).collect();
            let (kind, last) = (self.kind, names.len() - 1);
            let advice = advice(key, &names);
            origin.fault(format!("no {kind} has this name or position (0 to {last}); {advice}"))
        })
    }

    fn find_value(self, node: &TomlNode) -> Result<usize> {
        match &node.value {
            TomlValue::Text(name) => self.find(name, &node.origin),
            _ => Ok(node.count("a position", 0..=self.names.len() as u32 - 1)? as usize),
        }
    }

    fn one_for_each(self, node: &TomlNode) -> Result<&[TomlNode]> {
        let (kind, count) = (self.kind, self.names.len());
        match &node.value {
            TomlValue::List(items) if items.len() == count => Ok(items),
            _ => Err(node.origin.fault(format!(
                "expected a list with an entry for each {kind}, {count} in all, or a table by name"
            ))),
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::learner::PenaltyTerms;
    use crate::{Result, Spec};

    fn resolve(keys: &str) -> Result<PenaltyTerms> {
        let spec = Spec::parse(&format!("learner = [{{ algorithm = 'pas', {keys} }}]"))?;
        let grid = spec.settings.grid(0);
        grid.terms.resolve(grid.structure.penalty, &["AAPL", "XOM", "0", "CVX"].map(String::from))
    }

    #[test]
    fn assets_and_groups_are_found_by_name_or_position() {
        for rho in ["[1, 5, 0, 1]", "{ XOM = 5, 2 = 0 }", "{ 0 = 0, 1 = 5 }"] {
            let terms = resolve(&format!("penalty = 'l1', rho = {rho}")).unwrap();
            assert_eq!(
                terms,
                PenaltyTerms { rho: vec![1.0, 5.0, 0.0, 1.0], ..PenaltyTerms::plain(4) }
            );
        }
        let spellings = [
            "groups = [7, 3, 7, 3], rho = [2, 1]",
            "groups = [7, 3, 7, 3], rho = { 3 = 2 }",
            "groups = { oil = ['XOM', 3], tech = [0, '0'] }, rho = { oil = 2 }",
        ];
        for keys in spellings {
            let terms = resolve(&format!("penalty = 'group', {keys}")).unwrap();
            assert_eq!(
                terms,
                PenaltyTerms { rho: vec![2.0, 1.0], groups: vec![vec![1, 3], vec![0, 2]] }
            );
        }
        let by_label = resolve("penalty = 'group', groups = ['b', 'a', 'b', 'a']").unwrap();
        assert_eq!(by_label.groups, [[0, 2], [1, 3]]);
    }

    #[test]
    fn faulty_terms_are_refused_with_the_cause() {
        let cases = [
            ("rho = [1, 1, 1, 1]", "`rho` is not used"),
            ("penalty = 'l1', groups = [0, 0, 1, 1]", "`groups` is not used"),
            ("penalty = 'l1', rho = [1, 2]", "each asset, 4 in all"),
            ("penalty = 'l1', rho = { APPL = 2 }", "did you mean `AAPL`?"),
            ("penalty = 'l1', rho = { 4 = 2 }", "(0 to 3)"),
            ("penalty = 'l1', rho = { XOM = 2, 1 = 3 }", "given twice"),
            ("penalty = 'l1', rho = { XOM = -1 }", "rho must be a number from 0"),
            ("penalty = 'group'", "`groups` is missing"),
            ("penalty = 'group', groups = { a = [0, 1], b = [1, 2, 3] }", "cannot overlap"),
            ("penalty = 'group', groups = { a = [0, 1, 2] }", "\"CVX\" is in no group"),
            ("penalty = 'group', groups = [0, 0, 1, 1], rho = [1]", "each group, 2 in all"),
        ];
        for (keys, cause) in cases {
            let message = resolve(keys).unwrap_err().to_string();
            assert!(message.contains(cause) && message.contains("spec:1:"), "{message}");
        }
    }
}
