//! Gives each expression its type and its operations, for the checker. The language's conveniences,
//! such as `mean` and `>`, are written here in terms of a few operations.

use std::ops::Range;

use super::scope::Scope;
use crate::limits;
use crate::named::{Named, advice};
use crate::rule::fault::TextFault;
use crate::rule::syntax::{ExpressionId, Form, Syntax};
use crate::rule::vocabulary::Function;
use crate::rule::{Graph, Input, Node, NodeId, Operation, Reduction, Variable};

type Checked<T> = Result<T, TextFault>;

/// A node, and whether it is a condition. Its graph knows whether it is a vector.
#[derive(Clone, Copy)]
pub struct Typed {
    pub node: NodeId,
    pub is_condition: bool,
}

impl Typed {
    pub fn kind(self, graph: &Graph) -> &'static str {
        match (self.is_condition, graph.is_vector(self.node)) {
            (false, false) => "a number",
            (false, true) => "a vector",
            (true, false) => "a condition",
            (true, true) => "a condition on each entry",
        }
    }

    pub fn number(self, span: &Range<usize>) -> Checked<NodeId> {
        let cause = "this is a condition; where(condition, 1, 0) makes a number of it";
        (!self.is_condition).then_some(self.node).ok_or_else(|| TextFault::new(span, cause))
    }
}

/// Appends to `values` those of the expressions that follow them, up to and including `last`.
pub fn follow(
    scope: &mut Scope,
    syntax: &Syntax,
    last: ExpressionId,
    values: &mut Vec<Typed>,
) -> Checked<()> {
    for expression in &syntax.expressions[values.len()..=last] {
        let span = &expression.span;
        if scope.graph.nodes.len() > limits::RULE_OPERATIONS {
            let cause = format!("a rule has at most {} operations", limits::RULE_OPERATIONS);
            return Err(TextFault::new(span, cause));
        }
        let mut typer = Typer { graph: &mut scope.graph, syntax, values };
        let value = match expression.form {
            Form::Name(name) => scope.read(name, span)?,
            Form::Number(value) => numeric(typer.graph.push(Node::constant(value))),
            Form::Prefix(operator, operand) => typer.prefix(operator, operand)?,
            Form::Infix(operator, operands) => typer.infix(operator, operands)?,
            Form::Call(name, ref arguments) => numeric(typer.call(name, arguments, span)?),
        };
        values.push(value);
    }
    Ok(())
}

fn numeric(node: NodeId) -> Typed {
    Typed { node, is_condition: false }
}

/// Makes the operations of one expression, whose operands have their `values` already.
struct Typer<'a> {
    graph: &'a mut Graph,
    syntax: &'a Syntax<'a>,
    values: &'a [Typed],
}

impl Typer<'_> {
    fn prefix(&mut self, operator: &str, operand: ExpressionId) -> Checked<Typed> {
        Ok(match operator {
            "~" => Typed { node: self.not(self.condition(operand)?), is_condition: true },
            "-" => numeric(self.apply(Operation::Negate, &[self.number(operand)?])),
            _ => numeric(self.apply(Operation::Copy, &[self.number(operand)?])),
        })
    }

    fn infix(&mut self, operator: &str, [left, right]: [ExpressionId; 2]) -> Checked<Typed> {
        use Operation::*;
        let [a, b] = match operator {
            "&" | "|" => [self.condition(left)?, self.condition(right)?],
            "@" => return Ok(numeric(self.dot([self.vector(left)?, self.vector(right)?]))),
            _ => [self.number(left)?, self.number(right)?],
        };
        let (operation, operands, is_condition) = match operator {
            "+" => (Add, [a, b], false),
            "-" => (Subtract, [a, b], false),
            "*" => (Multiply, [a, b], false),
            "/" => (Divide, [a, b], false),
            "**" => (Power, [a, b], false),
            "&" => (Minimum, [a, b], true),
            "|" => (Maximum, [a, b], true),
            "<" => (Less, [a, b], true),
            ">" => (Less, [b, a], true),
            "<=" => (LessOrEqual, [a, b], true),
            ">=" => (LessOrEqual, [b, a], true),
            _ => (Equal, [a, b], true),
        };
        let node = self.apply(operation, &operands);
        Ok(Typed { node: if operator == "!=" { self.not(node) } else { node }, is_condition })
    }

    fn call(&mut self, name: &str, given: &[ExpressionId], span: &Range<usize>) -> Checked<NodeId> {
        let function = Function::from_name(name).ok_or_else(|| {
            let cause = format!("unknown function `{name}`; {}", advice(name, &Function::names()));
            TextFault::new(&(span.start..span.start + name.len()), cause)
        })?;
        if given.len() != function.arguments().len() {
            let cause = match function {
                Function::Max => "max takes one vector; write maximum(a, b) for the greater".into(),
                Function::Min => "min takes one vector; write minimum(a, b) for the lesser".into(),
                Function::Norm => "norm is the 2-norm; write sum(abs(a)) for the 1-norm".into(),
                _ => format!("write {name}({})", function.arguments().join(", ")),
            };
            return Err(TextFault::new(span, cause));
        }
        let check = |(at, &argument)| match function {
            Function::Where if at == 0 => self.condition(argument),
            Function::Where | Function::Clip => self.number(argument),
            _ if function.operation().is_some() => self.number(argument),
            _ => self.vector(argument),
        };
        let operands: Vec<NodeId> = given.iter().enumerate().map(check).collect::<Checked<_>>()?;
        Ok(self.function(function, &operands))
    }

    fn function(&mut self, function: Function, operands: &[NodeId]) -> NodeId {
        use Operation::*;
        let first = operands[0];
        match function {
            Function::Where => self.apply(Where, operands),
            Function::Clip => {
                let raised = self.apply(Maximum, &operands[..2]);
                self.apply(Minimum, &[raised, operands[2]])
            }
            Function::Sum => self.graph.push(Node::Reduce(Reduction::Sum, first)),
            Function::Max => self.graph.push(Node::Reduce(Reduction::Max, first)),
            Function::Dot => self.dot([first, operands[1]]),
            Function::Mean => {
                let sum = self.function(Function::Sum, operands);
                let count = self.graph.push(Node::Read(Variable::Input(Input::Features)));
                self.apply(Divide, &[sum, count])
            }
            Function::Min => {
                let negated = self.apply(Negate, operands);
                let greatest = self.function(Function::Max, &[negated]);
                self.apply(Negate, &[greatest])
            }
            Function::Norm => {
                let squares = self.dot([first; 2]);
                self.apply(Sqrt, &[squares])
            }
            _ => self.apply(function.operation().expect("the others are listed"), operands),
        }
    }

    fn dot(&mut self, vectors: [NodeId; 2]) -> NodeId {
        let products = self.apply(Operation::Multiply, &vectors);
        self.graph.push(Node::Reduce(Reduction::Sum, products))
    }

    fn not(&mut self, condition: NodeId) -> NodeId {
        let one = self.graph.push(Node::constant(1.0));
        self.apply(Operation::Subtract, &[one, condition])
    }

    fn apply(&mut self, operation: Operation, operands: &[NodeId]) -> NodeId {
        self.graph.push(Node::apply(operation, operands))
    }

    fn number(&self, id: ExpressionId) -> Checked<NodeId> {
        self.values[id].number(&self.syntax.expressions[id].span)
    }

    fn vector(&self, id: ExpressionId) -> Checked<NodeId> {
        let node = self.number(id)?;
        self.require(id, self.graph.is_vector(node), "a vector")
    }

    fn condition(&self, id: ExpressionId) -> Checked<NodeId> {
        self.require(id, self.values[id].is_condition, "a condition in brackets, such as (a < b),")
    }

    fn require(&self, id: ExpressionId, holds: bool, wanted: &str) -> Checked<NodeId> {
        let (value, span) = (self.values[id], &self.syntax.expressions[id].span);
        let cause = || format!("this is {}, but {wanted} is needed", value.kind(self.graph));
        holds.then_some(value.node).ok_or_else(|| TextFault::new(span, cause()))
    }
}
