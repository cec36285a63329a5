//! A script is a rule's text as typed operations, in the order in which they were written and with
//! nothing optimised. The reference engine walks it, and `program` compiles it.

use super::{Graph, Node, NodeId, Stage, Variable};

#[derive(Clone, Debug)]
pub struct Script {
    pub graph: Graph,
    /// Each variable of the state, with its value at the end of the round.
    pub results: Vec<(Variable, NodeId)>,
    /// Each declared vector and scalar, with its value before the first round.
    pub starts: Vec<(Variable, NodeId)>,
}

impl Script {
    /// The number of vectors in the state, the weights included.
    pub fn vectors(&self) -> usize {
        self.results.iter().filter(|(it, _)| matches!(it, Variable::Vector(_))).count()
    }

    pub fn scalars(&self) -> usize {
        self.results.iter().filter(|(it, _)| matches!(it, Variable::Scalar(_))).count()
    }

    /// Whether rounding can flip one of the rule's comparisons or signs, and so a whole step.
    pub fn can_jump(&self) -> bool {
        self.graph.nodes.iter().zip(&self.graph.stages).any(|(node, &stage)| {
            matches!(node, Node::Apply(operation, _) if operation.can_jump())
                && stage > Stage::Round
        })
    }
}

/// An expression that gives one number, such as a bound on regret.
#[derive(Clone, Debug)]
pub struct Formula {
    pub graph: Graph,
    pub result: NodeId,
}

impl Formula {
    pub fn evaluate(&self, read: impl Fn(Variable) -> f64) -> f64 {
        self.graph.evaluate(|variable| vec![read(variable)])[self.result][0]
    }
}
