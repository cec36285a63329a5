//! Keeps track of what each name stands for, as the checker goes through a rule's assignments.

use std::ops::Range;

use indexmap::IndexMap;
use itertools::Itertools;

use super::typing::Typed;
use crate::named::{Named, nearest_name};
use crate::rule::fault::TextFault;
use crate::rule::syntax::Assignment;
use crate::rule::vocabulary::Function;
use crate::rule::{Graph, Input, Node, NodeId, RuleDefinition, Variable};

#[derive(Default)]
pub struct Scope<'a> {
    pub graph: Graph,
    pub(super) bindings: IndexMap<&'a str, Binding<'a>>,
}

pub struct Binding<'a> {
    value: Typed,
    is_parameter: bool,
    /// The name and the place of an assignment such as `+=` that changed this vector by another of
    /// its names. NumPy would change both, which no one means.
    changed_through: Option<(&'a str, Range<usize>)>,
}

impl<'a> Scope<'a> {
    pub fn new(definition: &'a RuleDefinition, inputs: &[Input]) -> Self {
        let mut scope = Self::default();
        scope.declare(definition, inputs);
        scope
    }

    /// Makes the parameters and some inputs known.
    pub fn declare(&mut self, definition: &'a RuleDefinition, inputs: &[Input]) {
        for (at, name) in definition.parameters.keys().enumerate() {
            self.bind(name, Variable::Parameter(at));
            self.bindings[name.as_str()].is_parameter = true;
        }
        inputs.iter().for_each(|&input| self.bind(input.name(), Variable::Input(input)));
    }

    pub fn bind(&mut self, name: &'a str, variable: Variable) {
        let node = self.graph.push(Node::Read(variable));
        self.bind_value(name, Typed { node, is_condition: false });
    }

    pub fn bind_value(&mut self, name: &'a str, value: Typed) {
        self.bindings.insert(name, Binding { value, is_parameter: false, changed_through: None });
    }

    /// The node of a name that is known to be bound.
    pub fn node(&self, name: &str) -> NodeId {
        self.bindings[name].value.node
    }

    pub fn read(&self, name: &str, span: &Range<usize>) -> Result<Typed, TextFault> {
        match self.bindings.get(name) {
            Some(Binding { value, changed_through: None, .. }) => Ok(*value),
            Some(Binding { changed_through: Some((other, span)), .. }) => Err(TextFault::new(
                span,
                format!(
                    "in NumPy this would change `{name}` too, as both name one array; write \
                     {other} = {other} …"
                ),
            )),
            None => Err(TextFault::new(span, self.unknown(name))),
        }
    }

    fn unknown(&self, name: &str) -> String {
        let known = self.bindings.keys().copied().collect_vec();
        match nearest_name(name, &known) {
            _ if Function::from_name(name).is_some() => format!("write {name}(…) to call `{name}`"),
            Some(nearest) => format!("unknown name `{name}`; did you mean `{nearest}`?"),
            None => format!(
                "unknown name `{name}`; declare it in `parameters`, `vectors` or `scalars`, or use \
                 one of {}",
                known.join(", ")
            ),
        }
    }

    pub fn assign(
        &mut self,
        assignment: &Assignment<'a>,
        value: Typed,
        value_span: &Range<usize>,
    ) -> Result<(), TextFault> {
        let Assignment { target, target_span, is_in_place, .. } = assignment;
        let refuse = |span, cause| Err(TextFault::new(span, cause));
        if Function::from_name(target).is_some() {
            return refuse(target_span, format!("`{target}` is a function; choose another name"));
        }
        if let Some(&Binding { value: old, is_parameter, .. }) = self.bindings.get(target) {
            let [was, is] = [old, value].map(|it| it.kind(&self.graph));
            if is_parameter {
                let cause = format!("`{target}` is a parameter; give the new value another name");
                return refuse(target_span, cause);
            } else if was != is {
                let advice = match (old.is_condition, value.is_condition) {
                    (false, false) if self.graph.is_vector(old.node) => "add 0 * w to spread it",
                    (false, false) => "reduce it with sum, mean, norm or @",
                    _ => "choose another name",
                };
                let cause = format!("`{target}` is {was}, but this is {is}; {advice}");
                return refuse(value_span, cause);
            } else if *is_in_place && self.graph.is_vector(old.node) {
                let aliases = self.bindings.values_mut().filter(|it| it.value.node == old.node);
                aliases.for_each(|it| it.changed_through = Some((target, target_span.clone())));
            }
        }
        self.bind_value(target, value);
        Ok(())
    }
}
