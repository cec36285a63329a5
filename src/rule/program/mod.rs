//! Compiles a script into the program that both float32 engines run. Common operations are merged,
//! costly ones are rewritten, whatever a setting alone decides is left to the host, and the rest is
//! cut into passes over the weights.

mod builder;
mod carry;
mod descent;
mod passes;
mod power;

use itertools::Itertools;

use self::builder::GraphBuilder;
pub use self::descent::Descent;
pub use self::passes::Pass;
use super::{Graph, Node, NodeId, Operation, Script, Stage, Variable};

#[derive(Debug)]
pub struct Program {
    pub graph: Graph,
    /// Each variable of the state with its next value, which is never a bare read of the state. So
    /// the results can be stored in any order once all are computed. Any carries come last.
    pub results: Vec<(Variable, NodeId)>,
    /// The first values of the declared vectors and scalars.
    pub starts: Vec<(Variable, NodeId)>,
    /// The nodes that a setting alone decides, and that a round or a start needs. The host computes
    /// them in float64, so that `1 - beta` loses no digits.
    pub coefficients: Vec<NodeId>,
    /// The last pass stores the vectors, and each other one ends in reductions.
    pub passes: Vec<Pass>,
    /// The step's scalars, if the rule is plain descent.
    pub descent: Option<Descent>,
    /// The number of vectors in the state, with the weights and any carries.
    pub vectors: usize,
    pub scalars: usize,
    /// The vector that is the carry of the weights, if they have one.
    pub carry_of_weights: Option<usize>,
    /// The most vectors that must be held at once, the row included.
    pub live_vectors: usize,
}

impl Program {
    pub fn new(script: &Script, has_carries: bool) -> Self {
        let (mut builder, new_ids) = GraphBuilder::rewrite(&script.graph);
        let [mut results, mut starts] = [&script.results, &script.starts].map(|assignments| {
            assignments.iter().map(|&(variable, id)| (variable, new_ids[id])).collect::<Vec<_>>()
        });
        let (mut descent, mut carry_of_weights) = (None, None);
        if has_carries {
            carry_of_weights = carry::add_carries(&mut builder, &mut results);
        } else if script.vectors() == 1 {
            descent = Descent::find(&mut builder, &mut results[0].1);
        }
        for (_, result) in &mut results {
            if let Node::Read(_) = builder.graph.nodes[*result] {
                *result = builder.insert(Node::apply(Operation::Copy, &[*result]));
            }
        }

        let mut graph = builder.graph;
        let roots = results.iter_mut().chain(&mut starts).map(|(_, id)| id);
        graph.prune(roots.chain(descent.iter_mut().flat_map(Descent::nodes)));
        let (passes, kept_vectors) = passes::cut(&graph, results.iter().map(|&(_, id)| id));
        let count = |is_vector: bool| {
            let state = results.iter().filter(|(it, _)| !matches!(it, Variable::Input(_)));
            state.filter(|(it, _)| matches!(it, Variable::Vector(_)) == is_vector).count()
        };
        let mut program = Self {
            descent: descent.filter(|_| passes.len() == 1),
            vectors: count(true),
            scalars: count(false),
            live_vectors: 1 + script.vectors() + kept_vectors,
            coefficients: Vec::new(),
            graph,
            results,
            starts,
            passes,
            carry_of_weights,
        };
        program.coefficients = program.frontier(Stage::Setting);
        program
    }

    /// The nodes within `stage` whose values are needed outside it.
    pub fn frontier(&self, stage: Stage) -> Vec<NodeId> {
        let is_within = |id: NodeId| self.graph.stages[id].join(stage) == stage;
        let later = self.graph.nodes.iter().enumerate().filter(|&(id, _)| !is_within(id));
        let roots = self.results.iter().chain(&self.starts).map(|(_, id)| id);
        let needed = later.flat_map(|(_, node)| node.operands()).chain(roots).copied();
        needed.filter(|&id| is_within(id)).unique().collect()
    }
}
