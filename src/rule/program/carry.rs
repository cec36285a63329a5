//! Gives a carry to each variable that a rule adds to, for the program of a long run.
//!
//! A step of η/t falls below a weight's last digit after a million rounds or so. The weight then
//! stands still, and regret grows faster than it should. A carry gathers the steps until they amount
//! to a digit, as in Kahan's sum. It is one more variable of the state, so no engine need know.

use super::builder::GraphBuilder;
use crate::rule::Operation::*;
use crate::rule::{Node, NodeId, Variable};

/// Rewrites `results`, and appends the carries' own. Returns the vector that is the weights' carry.
pub fn add_carries(
    builder: &mut GraphBuilder,
    results: &mut Vec<(Variable, NodeId)>,
) -> Option<usize> {
    let mut of_weights = None;
    for at in 0..results.len() {
        let (variable, result) = results[at];
        let is_alike =
            |it: &Variable| std::mem::discriminant(it) == std::mem::discriminant(&variable);
        let number = results.iter().filter(|(it, _)| is_alike(it)).count();
        let carry = match variable {
            Variable::Vector(_) => Variable::Vector(number),
            Variable::Scalar(_) => Variable::Scalar(number),
            _ => continue,
        };
        let [old, old_carry] = [variable, carry].map(|it| builder.read(it));
        if let Some([new, new_carry]) = accrue(builder, [old, old_carry], result) {
            results[at].1 = new;
            results.push((carry, new_carry));
            of_weights = of_weights.or((variable == Variable::WEIGHTS).then_some(number));
        }
    }
    of_weights
}

/// The new value and carry, if `result` is `old` plus something, perhaps under a soft threshold.
fn accrue(
    builder: &mut GraphBuilder,
    [old, carry]: [NodeId; 2],
    result: NodeId,
) -> Option<[NodeId; 2]> {
    let Some([moved, threshold]) = builder.operands_of(Soft, result) else {
        let owed = substitute(builder, result, [old, carry])?;
        return Some(add_exactly(builder, old, owed));
    };
    let (owed, sign) = (substitute(builder, moved, [old, carry])?, builder.apply(Sign, &[moved]));
    let owed = builder.exactly(SubtractProduct, &[sign, threshold, owed]);
    let (size, zero) = (builder.apply(Abs, &[moved]), builder.constant(0.0));
    let vanishes = builder.apply(LessOrEqual, &[size, threshold]);
    Some(add_exactly(builder, old, owed).map(|it| builder.apply(Where, &[vanishes, zero, it])))
}

/// The sum `total` with `carry` in the place of its term `old`, if it has that term.
fn substitute(
    builder: &mut GraphBuilder,
    total: NodeId,
    [old, carry]: [NodeId; 2],
) -> Option<NodeId> {
    let mut substitutes: Vec<Option<NodeId>> = vec![None; total.max(old) + 1];
    substitutes[old] = Some(carry);
    for id in old + 1..=total {
        let Node::Apply(operation, mut operands) = builder.graph.nodes[id] else { continue };
        let terms: &[usize] = match operation {
            Add => &[0, 1],
            Subtract => &[0],
            AddProduct | SubtractProduct => &[2],
            _ => &[],
        };
        if let Some((at, term)) =
            terms.iter().find_map(|&at| Some((at, substitutes[operands[at]]?)))
        {
            operands[at] = term;
            substitutes[id] = Some(builder.exactly(operation, &operands[..operation.arity()]));
        }
    }
    substitutes[total].filter(|_| total != old)
}

/// `old + owed`, and what its rounding loses. Without the copies, compilers simplify that to 0.
fn add_exactly(builder: &mut GraphBuilder, old: NodeId, owed: NodeId) -> [NodeId; 2] {
    let mut rounded = |operation, operands: [NodeId; 2]| {
        let result = builder.exactly(operation, &operands);
        builder.exactly(Copy, &[result])
    };
    let new = rounded(Add, [old, owed]);
    let taken = rounded(Subtract, [new, old]);
    [new, builder.exactly(Subtract, &[owed, taken])]
}
