//! Turns a learner that is written as text into typed operations. `spec` reads users' rules,
//! `catalogue` has those that ship, and each engine holds its own back end.
//! `docs/reference/rules.md` defines the language.
//!
//! ```text
//! text ─parser→ syntax ─checker→ script ─program→ passes over the weights
//!                                  │                 │
//!                           reference engine    CPU and GPU engines
//! ```

pub mod catalogue;
mod checker;
mod definition;
mod fault;
mod graph;
mod operation;
mod parser;
mod program;
mod script;
mod syntax;
mod vocabulary;

use std::collections::BTreeMap;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::{Mutex, OnceLock};

pub use self::definition::{RuleDefinition, RuleKind, Start};
pub use self::fault::{FaultPlace, RuleFault};
pub use self::graph::{Graph, Node, NodeId, Stage, Variable};
pub use self::operation::{Operation, Reduction};
pub use self::program::{Descent, Pass, Program};
pub use self::script::{Formula, Script};
pub use self::vocabulary::Input;
use crate::limits;

/// A rule that has passed every check.
///
/// Equal rules are one value that is never freed. A learner's structure can therefore refer to its
/// rule and still be copied and compared as a few bytes.
pub struct Rule {
    pub name: String,
    pub definition: RuleDefinition,
    pub script: Script,
    /// The rule's own bound on its regret, if it states one.
    pub bound: Option<Formula>,
    /// The program without carries, and the one with them.
    programs: [OnceLock<Program>; 2],
}

impl Rule {
    pub fn new(name: &str, definition: RuleDefinition) -> Result<&'static Self, RuleFault> {
        static KNOWN: Mutex<BTreeMap<String, &Rule>> = Mutex::new(BTreeMap::new());
        let key = serde_json::to_string(&(name, &definition)).expect("a definition is JSON");
        let mut known = KNOWN.lock().expect("checking a rule does not panic");
        if let Some(rule) = known.get(&key) {
            return Ok(rule);
        }
        let (script, bound) = checker::check(&definition)?;
        let rule = Self { name: name.into(), definition, script, bound, programs: <_>::default() };
        if rule.program(false).live_vectors > limits::RULE_LIVE_VECTORS {
            let limit = limits::RULE_LIVE_VECTORS;
            let cause = format!("the rule needs more than {limit} vectors at once");
            return Err(FaultPlace::Text(0..0).fault(cause));
        }
        Ok(known.entry(key).or_insert(Box::leak(Box::new(rule))))
    }

    /// The rule as the float32 engines run it. See `Observers::is_compensated` for carries.
    pub fn program(&self, has_carries: bool) -> &Program {
        self.programs[usize::from(has_carries)]
            .get_or_init(|| Program::new(&self.script, has_carries))
    }

    /// The position of a parameter among the rule's, if it has one of that name.
    pub fn parameter(&self, name: &str) -> Option<usize> {
        self.definition.parameters.get_index_of(name)
    }

    /// The name by which the text knows one of its vectors or scalars.
    pub fn name_of(&self, variable: Variable) -> &str {
        let RuleDefinition { parameters, vectors, scalars, .. } = &self.definition;
        let name = match variable {
            Variable::Parameter(at) => parameters.get_index(at).map(|(name, _)| name),
            Variable::Input(input) => return input.name(),
            Variable::Vector(0) => return "w",
            Variable::Vector(at) => vectors.get_index(at - 1).map(|(name, _)| name),
            Variable::Scalar(at) => scalars.get_index(at).map(|(name, _)| name),
        };
        name.expect("the rule has the variable")
    }
}

impl PartialEq for Rule {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Rule {}

impl Hash for Rule {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        std::ptr::hash(self, hasher);
    }
}

impl fmt::Debug for Rule {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {:?}", self.name, self.definition.text())
    }
}

#[cfg(test)]
pub mod tests;
