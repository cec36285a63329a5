//! Cuts a program's operations into passes over the weights, for `Program::new`. A reduction ends
//! a pass, as whatever uses its result must wait for all the entries.

use crate::rule::{Graph, Node, NodeId, Stage};

/// Some scalar operations, and then one loop over the entries.
#[derive(Clone, Debug, Default)]
pub struct Pass {
    pub scalars: Vec<NodeId>,
    /// The operations on each entry, reductions included.
    pub entries: Vec<NodeId>,
    /// The vectors that this pass computes and a later one needs.
    pub kept: Vec<NodeId>,
}

/// The passes, and the most vectors that are kept from one to another at any time. Scalars are
/// computed as early as they can be, and vectors as late.
pub fn cut(graph: &Graph, results: impl Iterator<Item = NodeId>) -> (Vec<Pass>, usize) {
    let mut earliest: Vec<usize> = Vec::new();
    for node in &graph.nodes {
        let ready = node.operands().iter().map(|&it| earliest[it]).max().unwrap_or(0);
        earliest.push(ready + usize::from(matches!(node, Node::Reduce(..))));
    }
    let last = earliest.iter().copied().max().unwrap_or(0);

    // The first and the last pass that need each vector. Results wait for the last pass of all.
    let mut needs: Vec<Option<[usize; 2]>> = vec![None; graph.nodes.len()];
    results.for_each(|id| needs[id] = Some([last; 2]));
    let (mut passes, mut kept_after) = (vec![Pass::default(); last + 1], vec![0; last + 1]);
    for (id, node) in graph.nodes.iter().enumerate().rev() {
        let [first_need, last_need] = needs[id].unwrap_or([last; 2]);
        let pass = match node {
            Node::Reduce(..) => earliest[id] - 1,
            Node::Apply(..) if graph.is_vector(id) => first_need,
            Node::Apply(..) if graph.stages[id] > Stage::Setting => {
                passes[earliest[id]].scalars.insert(0, id);
                continue;
            }
            _ => continue,
        };
        passes[pass].entries.insert(0, id);
        if graph.is_vector(id) && last_need > pass {
            passes[pass].kept.push(id);
            kept_after[pass..last_need].iter_mut().for_each(|count| *count += 1);
        }
        for &operand in node.operands() {
            let [first, last] = needs[operand].unwrap_or([pass; 2]);
            needs[operand] = Some([first.min(pass), last.max(pass)]);
        }
    }
    (passes, kept_after.into_iter().max().unwrap_or(0))
}
