//! Finds the factors of plain descent's scalars, for the fused loop in `gradient/descent.rs`.

use std::collections::HashSet;

use super::Assembler;
use crate::engine::cpu::rule::bytecode::{DescentCode, ONE, Product, ScalarStep};
use crate::rule::{Descent, Node, NodeId, Operation, Stage};

impl Assembler {
    pub(super) fn descent(&self, descent: Descent, commits: &[ScalarStep]) -> DescentCode {
        let [push, decay] = [descent.push, descent.decay].map(|id| self.product(id));
        let threshold = descent.threshold.map(|id| self.product(id));
        let factors = [push, decay].into_iter().chain(threshold).flatten().map(|it| it as u32);
        let mut needed: HashSet<_> =
            factors.chain(commits.iter().map(|it| it.operands[0])).collect();
        let mut steps = Vec::new();
        for &step in self.code.passes[0].steps.iter().rev() {
            if needed.contains(&step.result) {
                needed.extend(step.operands);
                steps.insert(0, step);
            }
        }
        DescentCode { steps, push, decay, threshold }
    }

    /// A scalar as a product that has the same bits.
    fn product(&self, id: NodeId) -> Product {
        let Some([left, right]) = self.factors(id) else {
            return [self.register(id), ONE, ONE];
        };
        match [(left, right), (right, left)]
            .into_iter()
            .find_map(|(inner, last)| Some((self.factors(inner)?, last)))
        {
            Some(([first, second], last)) => [first, second, last].map(|it| self.register(it)),
            None => [self.register(left), self.register(right), ONE],
        }
    }

    /// The operands of a product that a step would compute in each round.
    fn factors(&self, id: NodeId) -> Option<[NodeId; 2]> {
        let graph = &self.code.program.graph;
        match (graph.nodes[id], graph.stages[id]) {
            (Node::Apply(Operation::Multiply, [a, b, _]), Stage::Scalar) => Some([a, b]),
            _ => None,
        }
    }
}
