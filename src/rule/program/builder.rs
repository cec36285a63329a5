//! Builds a program's graph from a script's. Equal nodes are merged, and each operation is
//! rewritten into the cheapest that agrees with it to within rounding.

use std::collections::HashMap;

use crate::rule::Operation::{self, *};
use crate::rule::{Graph, Input, Node, NodeId, Reduction, Stage, Variable};

/// From here on, tanh is 1 in float32.
const TANH_SATURATES: f64 = 20.0;

#[derive(Default)]
pub struct GraphBuilder {
    pub graph: Graph,
    known: HashMap<Node, NodeId>,
}

impl GraphBuilder {
    /// The builder that has rewritten all of `graph`, and the new node of each old one.
    pub fn rewrite(graph: &Graph) -> (Self, Vec<NodeId>) {
        let (mut builder, mut new_ids) = (Self::default(), Vec::<NodeId>::new());
        for &node in &graph.nodes {
            new_ids.push(match node {
                Node::Apply(operation, operands) => {
                    builder.apply(operation, &operands.map(|it| new_ids[it])[..operation.arity()])
                }
                Node::Reduce(reduction, operand) => builder.reduce(reduction, new_ids[operand]),
                leaf => builder.insert(leaf),
            });
        }
        (builder, new_ids)
    }

    /// Adds a node as it is, unless the graph has it already.
    pub fn insert(&mut self, node: Node) -> NodeId {
        *self.known.entry(node).or_insert_with(|| self.graph.push(node))
    }

    pub fn constant(&mut self, value: f64) -> NodeId {
        self.insert(Node::constant(value))
    }

    pub fn read(&mut self, variable: Variable) -> NodeId {
        self.insert(Node::Read(variable))
    }

    /// Adds an operation as it is.
    pub fn exactly(&mut self, operation: Operation, operands: &[NodeId]) -> NodeId {
        self.insert(Node::apply(operation, operands))
    }

    pub fn apply(&mut self, operation: Operation, operands: &[NodeId]) -> NodeId {
        match (self.graph.stage_of(operands), operation, operands) {
            (Stage::Constant, ..) => {
                let value = |at| operands.get(at).and_then(|&it| self.graph.constant(it));
                self.constant(operation.apply([0, 1, 2].map(|at| value(at).unwrap_or(0.0))))
            }
            // The host computes these in float64, as they are written.
            (Stage::Setting, ..) => self.exactly(operation, operands),
            (_, Add, &[a, b]) => self.add(a, b),
            (_, Subtract, &[a, b]) => self.subtract(a, b),
            (_, Multiply, &[a, b]) => self.multiply(a, b),
            (_, Divide, &[a, b]) => self.divide(a, b),
            (_, Power, &[a, b]) => self.power(a, b),
            (_, Negate, &[a]) => self.with_constant(Multiply, a, -1.0),
            (_, Tanh, &[a]) => self.tanh(a),
            _ => self.exactly(operation, operands),
        }
    }

    pub fn with_constant(&mut self, operation: Operation, a: NodeId, b: f64) -> NodeId {
        let b = self.constant(b);
        self.apply(operation, &[a, b])
    }

    /// The operands of a node, if it is this operation on two.
    pub fn operands_of(&self, operation: Operation, id: NodeId) -> Option<[NodeId; 2]> {
        match self.graph.nodes[id] {
            Node::Apply(own, [a, b, _]) if own == operation => Some([a, b]),
            _ => None,
        }
    }

    /// The factors of a product, if it is computed as often as a sum of it and `other` is.
    fn fusible(&self, product: NodeId, other: NodeId) -> Option<[NodeId; 2]> {
        let is_as_late = self.graph.stages[product] == self.graph.stage_of(&[product, other]);
        self.operands_of(Multiply, product).filter(|_| is_as_late)
    }

    /// Of two products, the one to fuse is that of stored values, so that the other one can go on
    /// from the operation before it.
    fn add(&mut self, a: NodeId, b: NodeId) -> NodeId {
        let is_stored = |factors: [NodeId; 2]| {
            let is_computed = |id| matches!(self.graph.nodes[id], Node::Apply(..));
            !factors.into_iter().any(|id| self.graph.is_vector(id) && is_computed(id))
        };
        match (self.fusible(a, b), self.fusible(b, a)) {
            (Some([c, d]), None) => self.exactly(AddProduct, &[c, d, b]),
            (Some([c, d]), Some(second)) if is_stored([c, d]) && !is_stored(second) => {
                self.exactly(AddProduct, &[c, d, b])
            }
            (_, Some([c, d])) => self.exactly(AddProduct, &[c, d, a]),
            (None, None) => self.exactly(Add, &[a, b]),
        }
    }

    fn subtract(&mut self, a: NodeId, b: NodeId) -> NodeId {
        if self.graph.constant(a) == Some(1.0)
            && let Some(complement) = self.one_less_power(b)
        {
            return complement;
        }
        match self.fusible(b, a).filter(|_| a != b) {
            Some([c, d]) => self.exactly(SubtractProduct, &[c, d, a]),
            None => self.exactly(Subtract, &[a, b]),
        }
    }

    /// The factor that is known earlier goes first, and early factors are multiplied together.
    fn multiply(&mut self, a: NodeId, b: NodeId) -> NodeId {
        let stages = &self.graph.stages;
        let [early, late] = if stages[b] < stages[a] { [b, a] } else { [a, b] };
        let is_hoistable = |&[factor, _]: &[NodeId; 2]| {
            self.graph.stage_of(&[early, factor]) < self.graph.stages[late]
        };
        match self.operands_of(Multiply, late).filter(is_hoistable) {
            _ if self.graph.constant(early) == Some(1.0) => late,
            Some([factor, rest]) => {
                let factor = self.apply(Multiply, &[early, factor]);
                self.exactly(Multiply, &[factor, rest])
            }
            None => self.exactly(Multiply, &[early, late]),
        }
    }

    /// A divisor that is known early becomes a factor, as dividing is slow.
    fn divide(&mut self, a: NodeId, b: NodeId) -> NodeId {
        let stage = self.graph.stage_of(&[a, b]);
        let scaled = self.operands_of(Multiply, a).filter(|&[it, _]| !self.graph.is_vector(it));
        if self.graph.stages[b] < stage {
            let one = self.constant(1.0);
            let reciprocal = self.apply(Divide, &[one, b]);
            self.multiply(a, reciprocal)
        } else if let Some([factor, rest]) = scaled.filter(|_| self.graph.is_vector(a)) {
            // With its factor outside, the quotient can fuse with the sum that follows.
            let quotient = self.exactly(Divide, &[rest, b]);
            self.exactly(Multiply, &[factor, quotient])
        } else {
            self.exactly(Divide, &[a, b])
        }
    }

    /// `e / (e + 2)` for `e = exp(2a) - 1`, which keeps its digits near 0.
    fn tanh(&mut self, a: NodeId) -> NodeId {
        let a = self.with_constant(Minimum, a, TANH_SATURATES);
        let twice = self.with_constant(Multiply, a, 2.0);
        let rise = self.apply(Expm1, &[twice]);
        let divisor = self.with_constant(Add, rise, 2.0);
        self.apply(Divide, &[rise, divisor])
    }

    fn reduce(&mut self, reduction: Reduction, operand: NodeId) -> NodeId {
        const ROW: Node = Node::Read(Variable::Input(Input::Row));
        const WEIGHTS: Node = Node::Read(Variable::WEIGHTS);
        let factors = self.operands_of(Multiply, operand).filter(|_| reduction == Reduction::Sum);
        match factors.map(|factors| factors.map(|it| self.graph.nodes[it])) {
            Some([ROW, ROW]) => self.read(Variable::Input(Input::SquaredNorm)),
            Some([ROW, WEIGHTS] | [WEIGHTS, ROW]) => self.read(Variable::Input(Input::Prediction)),
            _ => self.insert(Node::Reduce(reduction, operand)),
        }
    }
}
