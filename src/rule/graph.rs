//! A graph is a list of typed operations, each after its operands. A rule's script and its program
//! are both graphs. Being a list, a graph is never walked by recursion, however deep it is.

use super::{Input, Operation, Reduction};

/// A node's position in its graph.
pub type NodeId = usize;

/// Something that a rule can read, and in the case of its state also write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Variable {
    Parameter(usize),
    Input(Input),
    /// The weights for 0, and then the declared vectors.
    Vector(usize),
    Scalar(usize),
}

impl Variable {
    pub const WEIGHTS: Self = Self::Vector(0);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    /// The bits of a float64.
    Constant(u64),
    Read(Variable),
    /// The first operand fills the places that the operation does not use.
    Apply(Operation, [NodeId; 3]),
    Reduce(Reduction, NodeId),
}

impl Node {
    pub fn constant(value: f64) -> Self {
        Self::Constant(value.to_bits())
    }

    pub fn apply(operation: Operation, operands: &[NodeId]) -> Self {
        Self::Apply(operation, [0, 1, 2].map(|at| *operands.get(at).unwrap_or(&operands[0])))
    }

    pub fn operands(&self) -> &[NodeId] {
        match self {
            Self::Constant(_) | Self::Read(_) => &[],
            Self::Apply(operation, operands) => &operands[..operation.arity()],
            Self::Reduce(_, operand) => std::slice::from_ref(operand),
        }
    }
}

/// What a value depends on, and so how often it must be computed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Constant,
    /// One number for each setting, for the whole run.
    Setting,
    /// One number for each round, which all learners share.
    Round,
    /// One number for each learner in each round.
    Scalar,
    /// One number for each of a learner's weights in each round.
    Vector,
}

impl Stage {
    /// The stage of a value that is made of values of two stages.
    pub fn join(self, other: Self) -> Self {
        match (self.min(other), self.max(other)) {
            (Self::Setting, Self::Round) => Self::Scalar,
            (_, later) => later,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Graph {
    pub nodes: Vec<Node>,
    pub stages: Vec<Stage>,
}

impl Graph {
    pub fn push(&mut self, node: Node) -> NodeId {
        self.stages.push(match node {
            Node::Constant(_) => Stage::Constant,
            Node::Read(Variable::Parameter(_)) => Stage::Setting,
            Node::Read(Variable::Input(input)) => input.stage(),
            Node::Read(Variable::Vector(_)) => Stage::Vector,
            Node::Read(Variable::Scalar(_)) | Node::Reduce(..) => Stage::Scalar,
            Node::Apply(_, operands) => self.stage_of(&operands),
        });
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    pub fn stage_of(&self, operands: &[NodeId]) -> Stage {
        operands.iter().map(|&it| self.stages[it]).fold(Stage::Constant, Stage::join)
    }

    pub fn is_vector(&self, id: NodeId) -> bool {
        self.stages[id] == Stage::Vector
    }

    pub fn constant(&self, id: NodeId) -> Option<f64> {
        if let Node::Constant(bits) = self.nodes[id] { Some(f64::from_bits(bits)) } else { None }
    }

    pub fn reads(&self, variable: Variable) -> bool {
        self.nodes.contains(&Node::Read(variable))
    }

    /// Drops the nodes that no root needs, and renumbers the roots.
    pub fn prune<'a>(&mut self, roots: impl IntoIterator<Item = &'a mut NodeId>) {
        let roots: Vec<_> = roots.into_iter().collect();
        let mut is_needed = vec![false; self.nodes.len()];
        roots.iter().for_each(|root| is_needed[**root] = true);
        for (id, node) in self.nodes.iter().enumerate().rev() {
            node.operands().iter().for_each(|&operand| is_needed[operand] |= is_needed[id]);
        }
        let (old, mut new_ids) = (std::mem::take(self), vec![0; is_needed.len()]);
        for (id, &node) in old.nodes.iter().enumerate().filter(|&(id, _)| is_needed[id]) {
            new_ids[id] = self.push(match node {
                Node::Apply(operation, operands) => {
                    Node::Apply(operation, operands.map(|it| new_ids[it]))
                }
                Node::Reduce(reduction, operand) => Node::Reduce(reduction, new_ids[operand]),
                leaf => leaf,
            });
        }
        roots.into_iter().for_each(|root| *root = new_ids[*root]);
    }

    /// Every node's value in float64, as a list: of a vector's entries, or of one number.
    pub fn evaluate(&self, read: impl Fn(Variable) -> Vec<f64>) -> Vec<Vec<f64>> {
        self.evaluate_within(Stage::Vector, read)
    }

    /// Evaluates the nodes that depend on no more than `stage` does, and leaves the others empty.
    /// For an early stage, a list may just as well hold a number for each setting or round.
    pub fn evaluate_within(
        &self,
        stage: Stage,
        read: impl Fn(Variable) -> Vec<f64>,
    ) -> Vec<Vec<f64>> {
        let mut values: Vec<Vec<f64>> = Vec::with_capacity(self.nodes.len());
        for (&node, own_stage) in self.nodes.iter().zip(&self.stages) {
            values.push(match node {
                _ if own_stage.join(stage) != stage => Vec::new(),
                Node::Constant(bits) => vec![f64::from_bits(bits)],
                Node::Read(variable) => read(variable),
                Node::Apply(operation, operands) => {
                    operation.apply_each(operands.map(|it| &values[it][..]))
                }
                Node::Reduce(reduction, operand) => vec![reduction.apply(&values[operand])],
            });
        }
        values
    }
}
