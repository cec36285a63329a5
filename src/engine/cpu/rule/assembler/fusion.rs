//! Finds the chains of operations that one instruction runs, for `EntryAssembler`. Any rule gets
//! them, and they are the parts of an adaptive step: its gradient, its rate and its proximal move.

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
}

impl<'a> Chains<'a> {
    pub fn new(program: &'a Program) -> Self {
        let operands = program.graph.nodes.iter().flat_map(Node::operands);
        let reads = operands.chain(program.results.iter().map(|(_, id)| id)).copied().counts();
        Self { program, reads }
    }

    /// The chain that ends in node `id`, if there is one.
    pub fn ending_in(&self, id: NodeId) -> Option<Fusion> {
        match self.program.graph.nodes[id] {
            Node::Apply(AddProduct, [l2, state, scaled]) => self.gradient(scaled, l2, state),
            Node::Apply(Divide, [dividend, divisor, _]) => self.divide_by_root(dividend, divisor),
            Node::Apply(Soft, [moved, threshold, _]) => self.proximal_step(moved, threshold),
            _ => None,
        }
    }

    /// `slope * x + l2 * state`, for scalars and a vector of the state.
    fn gradient(&self, scaled: NodeId, l2: NodeId, state: NodeId) -> Option<Fusion> {
        let (nodes, [slope, row, _]) = (&self.program.graph.nodes, self.inner(Multiply, scaled)?);
        let is_fit = nodes[row] == Node::Read(Variable::Input(Input::Row))
            && matches!(nodes[state], Node::Read(Variable::Vector(_)))
            && self.is_scalar(slope)
            && self.is_scalar(l2);
        is_fit.then(|| Fusion {
            opcode: Opcode::Gradient,
            start: None,
            operands: vec![slope, l2, state],
            inner: vec![scaled],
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
    use crate::engine::cpu::rule::Bytecode;
    use crate::engine::cpu::rule::bytecode::Opcode::{DivideByRoot, Gradient, ProximalStep};
    use crate::testing::sweep;

    #[test]
    fn a_chain_is_fused_unless_something_else_reads_its_middle() {
        let cases: [(_, &[_]); 5] = [
            ("w -= g / (1e-8 + sqrt(v))", &[DivideByRoot { has_offset: true }]),
            ("w -= g / sqrt(v)", &[DivideByRoot { has_offset: false }]),
            ("w = soft(w - g * v, l1 * v)", &[ProximalStep]),
            ("w -= g / sqrt(v) + sqrt(v)", &[]),
            ("w = soft(w - g * v, l1 * w)", &[]),
        ];
        for (step, expected) in cases {
            let sweep = sweep(&format!(
                "data = {{}}
                 learner = [{{ algorithm = 'r' }}]
                 rule.r = {{ vectors.v = 1, update = 'v += g**2; {step}' }}"
            ));
            let code = Bytecode::of(&sweep.first_batch()).unwrap();
            let mut opcodes = code.passes[0].instructions.iter().map(|it| it.opcode);
            assert_eq!(opcodes.next(), Some(Gradient));
            let fused = opcodes.filter(|it| matches!(it, DivideByRoot { .. } | ProximalStep));
            assert_eq!(fused.collect::<Vec<_>>(), expected, "{step}");
        }
    }
}
