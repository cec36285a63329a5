//! Checks a whole definition, and makes its script and its bound. `Rule::new` calls it.

mod scope;
mod typing;

use itertools::Itertools;

use self::scope::Scope;
use self::typing::Typed;
use super::fault::TextFault;
use super::parser::{is_name, parse_assignments, parse_expression};
use super::vocabulary::{Function, keyword_advice};
use super::{
    FaultPlace, Formula, Input, Node, NodeId, Operation, RuleDefinition, RuleFault, RuleKind,
    Script, Start, Variable,
};
use crate::limits;
use crate::named::Named;

pub fn check(definition: &RuleDefinition) -> Result<(Script, Option<Formula>), RuleFault> {
    check_names(definition)?;
    let script = script(definition)?;
    let bound = |text: &str| {
        let mut scope = Scope::new(definition, Input::of_bound(definition.kind()));
        let mut result = number(&mut scope, text).map_err(|it| it.within(FaultPlace::Bound))?;
        scope.graph.prune([&mut result]);
        Ok(Formula { graph: scope.graph, result })
    };
    let bound = definition.bound.as_deref().map(bound).transpose()?;

    let graphs = || [&script.graph].into_iter().chain(bound.iter().map(|it| &it.graph));
    let is_idle = |&(at, _): &(usize, _)| !graphs().any(|it| it.reads(Variable::Parameter(at)));
    match definition.parameters.keys().enumerate().find(is_idle) {
        Some((_, name)) => Err(FaultPlace::Name(name.clone()).fault(format!(
            "the parameter `{name}` is never read, or nothing comes of it; use it or remove it"
        ))),
        None => Ok((script, bound)),
    }
}

fn check_names(definition: &RuleDefinition) -> Result<(), RuleFault> {
    let RuleDefinition { parameters, vectors, scalars, .. } = definition;
    let (kind, names) = (definition.kind(), parameters.keys().chain(vectors.keys()));
    let names = names.chain(scalars.keys());
    let fault = |name: &String, cause: String| Err(FaultPlace::Name(name.clone()).fault(cause));
    let inputs = Input::of_text(kind).iter().chain(Input::of_bound(kind)).map(|it| it.name());
    let inputs = inputs.chain(["w", "g"]).collect_vec();

    let most_vectors = if kind == RuleKind::Update { limits::RULE_VECTORS } else { 0 };
    let surplus = [
        (parameters.keys().nth(limits::RULE_PARAMETERS), limits::RULE_PARAMETERS, "parameters"),
        (vectors.keys().nth(most_vectors), most_vectors, "vectors"),
        (scalars.keys().nth(limits::RULE_SCALARS), limits::RULE_SCALARS, "scalars"),
    ];
    match surplus.into_iter().find(|(name, ..)| name.is_some()) {
        Some((Some(name), 0, _)) => return fault(name, "a threshold rule has only scalars".into()),
        Some((Some(name), most, what)) => {
            return fault(name, format!("a rule has at most {most} {what}"));
        }
        _ => {}
    }
    for name in names.clone() {
        if !is_name(name) || name.len() > limits::RULE_NAME_BYTES {
            let most = limits::RULE_NAME_BYTES;
            return fault(
                name,
                format!("a name is up to {most} letters, digits and _, as in Python"),
            );
        } else if let Some(advice) = keyword_advice(name) {
            return fault(name, advice);
        } else if inputs.contains(&name.as_str()) {
            return fault(name, format!("`{name}` is an input that every rule has; rename this"));
        } else if Function::from_name(name).is_some() {
            return fault(name, format!("`{name}` is a function; rename this"));
        }
    }
    names.duplicates().try_for_each(|name| fault(name, format!("`{name}` is declared twice")))
}

fn script(definition: &RuleDefinition) -> Result<Script, RuleFault> {
    let RuleDefinition { vectors, scalars, .. } = definition;
    let declared = (vectors.iter().zip((1..).map(Variable::Vector)))
        .chain(scalars.iter().zip((0..).map(Variable::Scalar)));

    let (mut scope, mut starts) = (Scope::new(definition, &[Input::Features]), Vec::new());
    for ((name, start), variable) in declared.clone() {
        let within = |it: TextFault| it.within(|span| FaultPlace::Start(name.clone(), span));
        let node = match start {
            Start::Number(value) => scope.graph.push(Node::constant(*value)),
            Start::Text(text) => number(&mut scope, text).map_err(within)?,
        };
        starts.push((variable, node));
    }

    let mut scope = Scope { graph: scope.graph, ..Scope::default() };
    scope.declare(definition, Input::of_text(definition.kind()));
    let learned = match definition.kind() {
        RuleKind::Update => ("w", Variable::WEIGHTS),
        RuleKind::Threshold => ("epsilon", Variable::Input(Input::Epsilon)),
    };
    let state = declared.map(|((name, _), variable)| (name.as_str(), variable));
    let state = [learned].into_iter().chain(state).collect_vec();
    state.iter().for_each(|&(name, variable)| scope.bind(name, variable));
    if definition.kind() == RuleKind::Update {
        bind_gradient(&mut scope);
    }

    let mut results =
        run(&mut scope, definition.text(), &state).map_err(|it| it.within(FaultPlace::Text))?;
    scope.graph.prune(results.iter_mut().chain(&mut starts).map(|(_, node)| node));
    Ok(Script { graph: scope.graph, results, starts })
}

/// `g = slope * x + l2 * w`
fn bind_gradient(scope: &mut Scope) {
    let [of_loss, of_l2] = [["slope", "x"], ["l2", "w"]].map(|names| {
        let factors = names.map(|name| scope.node(name));
        scope.graph.push(Node::apply(Operation::Multiply, &factors))
    });
    let node = scope.graph.push(Node::apply(Operation::Add, &[of_loss, of_l2]));
    scope.bind_value("g", Typed { node, is_condition: false });
}

/// Follows the assignments of `text`, and returns the last value of each variable of the `state`.
fn run<'a>(
    scope: &mut Scope<'a>,
    text: &'a str,
    state: &[(&str, Variable)],
) -> Result<Vec<(Variable, NodeId)>, TextFault> {
    let (syntax, mut values) = (parse_assignments(text)?, Vec::new());
    for assignment in &syntax.assignments {
        typing::follow(scope, &syntax, assignment.value, &mut values)?;
        let value_span = &syntax.expressions[assignment.value].span;
        scope.assign(assignment, values[assignment.value], value_span)?;
    }
    let (learned, _) = state[0];
    if syntax.assignments.iter().all(|it| it.target != learned) {
        let cause = format!("the rule never assigns `{learned}`, so it would learn nothing");
        return Err(TextFault::new(&(0..text.trim_end().len()), cause));
    }
    state.iter().map(|&(name, it)| Ok((it, scope.read(name, &(0..0))?.node))).collect()
}

/// The node of a text that is one number.
fn number(scope: &mut Scope, text: &str) -> Result<NodeId, TextFault> {
    let (syntax, mut values) = (parse_expression(text)?, Vec::new());
    let last = syntax.expressions.len() - 1;
    typing::follow(scope, &syntax, last, &mut values)?;
    values[last].number(&syntax.expressions[last].span)
}
