//! Finds the chains of operations that one instruction runs, for `EntryAssembler`. Any rule gets
//! them. They are the parts of an adaptive step: its gradient, its moving averages, its momentum,
//! its rate and its proximal move.

use std::collections::HashMap;

use itertools::Itertools;

use crate::engine::cpu::rule::bytecode::Opcode;
use crate::rule::Operation::{self, *};
use crate::rule::{Input, Node, NodeId, Program, Variable};

pub struct Fusion {
    pub opcode: Opcode,
    /// The value that the instruction finds in the accumulator, if it needs one.
    pub start: Option<NodeId>,
    pub operands: Vec<NodeId>,
    /// The nodes inside the chain, which need no instruction of their own.
    pub inner: Vec<NodeId>,
}

/// A program's graph, with the number of times that each node is read.
pub struct Chains<'a> {
    program: &'a Program,
    reads: HashMap<NodeId, usize>,
    is_watched: bool,
}

impl<'a> Chains<'a> {
    pub fn new(program: &'a Program, is_watched: bool) -> Self {
        let operands = program.graph.nodes.iter().flat_map(Node::operands);
        let reads = operands.chain(program.results.iter().map(|(_, id)| id)).copied().counts();
        Self { program, reads, is_watched }
    }

    /// The chain that ends in node `id`, if there is one.
    pub fn ending_in(&self, id: NodeId) -> Option<Fusion> {
        match self.program.graph.nodes[id] {
            Node::Apply(AddProduct, [factor, vector, term]) => {
                self.blend(term, factor, vector).or_else(|| self.look_ahead(term, factor, vector))
            }
            Node::Apply(Divide, [dividend, divisor, _]) => self.divide_by_root(dividend, divisor),
            Node::Apply(Soft, [moved, threshold, _]) => self.proximal_step(moved, threshold),
            _ => None,
        }
    }

    /// `take * term + keep * state`, for two scalars and a vector of the state.
    fn blend(&self, scaled: NodeId, keep: NodeId, state: NodeId) -> Option<Fusion> {
        let (nodes, [take, term, _]) = (&self.program.graph.nodes, self.inner(Multiply, scaled)?);
        let is_state = matches!(nodes[state], Node::Read(Variable::Vector(_)));
        let (opcode, start, inner) = match self.inner(Multiply, term) {
            _ if !(is_state && self.is_scalar(take) && self.is_scalar(keep)) => return None,
            _ if nodes[term] == Node::Read(Variable::Input(Input::Row)) => {
                (Opcode::Gradient, None, vec![scaled])
            }
            Some([a, b, _]) if a == b => (Opcode::BlendSquare, Some(a), vec![scaled, term]),
            _ => (Opcode::Blend, Some(term), vec![scaled]),
        };
        Some(Fusion { opcode, start, operands: vec![take, keep, state], inner })
    }

    /// `term + reach * new`, where `new = keep * state + term` is a declared vector's next value.
    fn look_ahead(&self, term: NodeId, reach: NodeId, new: NodeId) -> Option<Fusion> {
        let Program { graph, results, passes, .. } = self.program;
        let Node::Apply(AddProduct, [keep, state, added]) = graph.nodes[new] else { return None };
        let Node::Read(variable @ Variable::Vector(1..)) = graph.nodes[state] else { return None };
        // The instruction overwrites the state, so nothing else may read its old or its new value.
        let is_private =
            results.contains(&(variable, new)) && [self.reads[&state], self.reads[&new]] == [1, 2];
        let is_fit =
            added == term && self.is_scalar(keep) && self.is_scalar(reach) && !self.is_scalar(term);
        (is_fit && is_private && passes.len() == 1).then(|| Fusion {
            opcode: Opcode::LookAhead { is_watched: self.is_watched },
            start: Some(term),
            operands: vec![keep, state, reach],
            inner: vec![new],
        })
    }

    /// `dividend / (sqrt(square) + offset)`, with a scalar offset or none.
    fn divide_by_root(&self, dividend: NodeId, divisor: NodeId) -> Option<Fusion> {
        let (root, offset) = match self.inner(Add, divisor) {
            Some([a, b, _]) if self.is_scalar(b) => (a, Some(b)),
            Some([a, b, _]) if self.is_scalar(a) => (b, Some(a)),
            _ => (divisor, None),
        };
        let [square, ..] = self.inner(Sqrt, root)?;
        Some(Fusion {
            opcode: Opcode::DivideByRoot { has_offset: offset.is_some() },
            start: Some(square),
            operands: [dividend].into_iter().chain(offset).collect(),
            inner: vec![divisor, root],
        })
    }

    /// `soft(from - rate * direction, rate * l1)`, with a rate for each entry.
    fn proximal_step(&self, moved: NodeId, threshold: NodeId) -> Option<Fusion> {
        let [l1, rate, _] = self.inner(Multiply, threshold)?;
        let [a, b, from] = self.inner(SubtractProduct, moved)?;
        let (_, direction) = [(a, b), (b, a)].into_iter().find(|&(it, _)| it == rate)?;
        let is_fit = self.is_scalar(l1) && !self.is_scalar(direction) && !self.is_scalar(from);
        is_fit.then(|| Fusion {
            opcode: Opcode::ProximalStep,
            start: Some(rate),
            operands: vec![direction, from, l1],
            inner: vec![moved, threshold],
        })
    }

    /// The operands of a vector, if it is this operation and only the chain reads it.
    fn inner(&self, operation: Operation, id: NodeId) -> Option<[NodeId; 3]> {
        match self.program.graph.nodes[id] {
            Node::Apply(own, operands) if own == operation && !self.is_scalar(id) => {
                (self.reads[&id] == 1).then_some(operands)
            }
            _ => None,
        }
    }

    fn is_scalar(&self, id: NodeId) -> bool {
        !self.program.graph.is_vector(id)
    }
}

#[cfg(test)]
mod tests {
    use crate::engine::Engine;
    use crate::engine::cpu::rule::Bytecode;
    use crate::engine::cpu::rule::bytecode::Opcode::*;
    use crate::testing::{assert_verifies, sweep};

    #[test]
    fn a_chain_is_fused_unless_something_else_reads_its_middle_and_matches_the_reference() {
        let (root, offset_root) =
            (DivideByRoot { has_offset: false }, DivideByRoot { has_offset: true });
        let cases = [
            ("v += g; w -= a * v", Gradient, true),
            ("v = 0.9 * v + 0.1 * g; w -= a * v", Blend, true),
            ("old = v; v = 0.9 * v + 0.1 * g; w -= a * (v - old)", Blend, true),
            ("v = 0.9 * v + 0.1 * g**2; w -= a * g / v", BlendSquare, true),
            ("v = 0.9 * v + 0.1 * g**2; w -= a * g / maximum(v, g**2)", BlendSquare, false),
            ("v = 0.9 * v + g; w -= a * (g + 0.8 * v)", LookAhead { is_watched: true }, true),
            (
                "v = 0.9 * v + g; w -= a * (g + 0.8 * v) + a * v",
                LookAhead { is_watched: true },
                false,
            ),
            ("v += g**2; w -= a * g / (1e-8 + sqrt(v))", offset_root, true),
            ("v += g**2; w -= a * (x / sqrt(v)) + a * (v / sqrt(v + 1))", root, true),
            ("v += g**2; w -= a * (g / sqrt(v) + sqrt(v))", root, false),
            ("v += g**2; w = soft(w - g * (a / v), l1 * (a / v))", ProximalStep, true),
            ("v = -v; w = soft(w - g * (a / v), l1 * (a / v))", ProximalStep, true),
            ("v += g**2; w = soft(w - g * (a / v), l1 * abs(w))", ProximalStep, false),
        ];
        let engine = Engine::cpu(None).unwrap();
        for (update, opcode, is_fused) in cases {
            let l1 = if update.contains("l1") { ", l1 = [0, 0.1]" } else { "" };
            let sweep = sweep(&format!(
                r#"task = "regression"
                   data = {{ source = "linear", features = 33, rounds = 20 }}
                   learner = [{{ algorithm = "r", l2 = [0, 0.1]{l1} }}]
                   rule.r = {{ parameters.a = 1e-3, vectors.v = 1, update = "{update}" }}"#
            ));
            let code = Bytecode::of(&sweep.first_batch()).unwrap();
            let has_it = code.passes[0].instructions.iter().any(|it| it.opcode == opcode);
            assert_eq!(has_it, is_fused, "{update}");
            assert_verifies(&sweep, &*engine.backend);
        }
    }
}
