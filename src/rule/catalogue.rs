//! Holds the rules that ship with the program, one for each file under `rules/`. `spec` finds an
//! algorithm here by name, `learner` takes the classic learners' updates, and `cli` lists them all.

use std::collections::HashMap;
use std::sync::{LazyLock, OnceLock};

use super::{Rule, RuleDefinition};

/// Each file's path under `rules/` without its extension, and its text. `build.rs` lists them.
const FILES: &[(&str, &str)] = &include!(concat!(env!("OUT_DIR"), "/rules.rs"));

/// One file of the catalogue.
pub struct ShippedRule {
    pub name: &'static str,
    pub text: &'static str,
    /// Whether this is the update of a classic learner, whose keys `learner` declares.
    pub is_classic: bool,
    rule: OnceLock<&'static Rule>,
}

pub static ALL: LazyLock<Vec<ShippedRule>> = LazyLock::new(|| {
    let shipped = |&(path, text): &(&'static str, &'static str)| {
        let classic = path.strip_prefix("classic/");
        let name = classic.unwrap_or(path);
        ShippedRule { name, text, is_classic: classic.is_some(), rule: OnceLock::new() }
    };
    FILES.iter().map(shipped).collect()
});

impl ShippedRule {
    pub fn named(name: &str) -> Option<&'static Self> {
        ALL.iter().find(|shipped| shipped.name == name)
    }

    pub fn rule(&self) -> &'static Rule {
        self.rule.get_or_init(|| self.checked(self.definition()))
    }

    /// The rule with a constant for its parameter `decay`, if it has that. This is how a classic
    /// learner's schedule costs a square root at most, and not a power.
    pub fn with_decay(&self, decay: f64) -> &'static Rule {
        let mut definition = self.definition();
        if definition.parameters.shift_remove("decay").is_some() {
            definition.update = Some(format!("decay = {decay}\n{}", definition.text()));
        }
        self.checked(RuleDefinition { bound: None, ..definition })
    }

    fn definition(&self) -> RuleDefinition {
        let file: Result<HashMap<String, HashMap<String, RuleDefinition>>, _> =
            toml::from_str(self.text);
        let own = file.ok().and_then(|mut file| file.remove("rule")?.remove(self.name));
        own.unwrap_or_else(|| panic!("the file of {0} must be a valid [rule.{0}]", self.name))
    }

    fn checked(&self, definition: RuleDefinition) -> &'static Rule {
        Rule::new(self.name, definition).unwrap_or_else(|fault| panic!("{}: {fault:?}", self.name))
    }
}
