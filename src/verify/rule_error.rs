//! This module bounds float32's error in every value of a rule's round, and so gives `step` the
//! tolerances of any rule. It follows the reference's walk: each operation passes on the errors of
//! its operands, and adds its own rounding.

use super::tolerance::UNDERFLOW;
use crate::engine::numerics::DIVERGED;
use crate::engine::reference::RuleWalk;
use crate::rule::{Node, NodeId, Operation, Reduction, Stage, Variable};

/// The relative error of one rounding to float32.
pub const ONE_ROUNDING: f64 = f32::EPSILON as f64 / 2.0;
/// Every rounding counts this many times, as compilers regroup what was written.
const REGROUPING: f64 = 4.0;
/// The roundings that WGSL allows a quotient or a root, and that our own logarithm needs.
const INEXACT_FUNCTION: f64 = 5.0;
/// A value past this may overflow on its way.
const OVERFLOW: f64 = 1e38;

/// A bound on the error of each value of a walk. It is infinite where float32 may give anything.
pub struct RuleErrors<'a> {
    walk: &'a RuleWalk,
    errors: Vec<Vec<f64>>,
}

/// The rounding of a number, with the factor for regrouping.
pub fn rounding(value: f64) -> f64 {
    REGROUPING * ONE_ROUNDING * value.abs()
}

impl<'a> RuleErrors<'a> {
    /// `of_input` gives the error in the engine's own value of a variable that the rule reads.
    pub fn new(walk: &'a RuleWalk, of_input: impl Fn(Variable, f64) -> f64) -> Self {
        let (mut all, graph) = (Self { walk, errors: Vec::new() }, &walk.rule.script.graph);
        for (id, values) in walk.values.iter().enumerate() {
            let error = |(at, &value): (usize, &f64)| {
                let error = match graph.nodes[id] {
                    Node::Constant(_) => of_given(value),
                    node if is_given(node, graph.stages[id]) => of_given(value),
                    Node::Read(variable) => of_input(variable, value),
                    Node::Apply(operation, operands) => {
                        all.of_operation(operation, operands, at, value)
                    }
                    Node::Reduce(reduction, operand) => all.of_reduction(reduction, operand),
                };
                let may_overflow = value.is_finite() && value.abs() + error > OVERFLOW;
                if error.is_nan() || may_overflow { f64::INFINITY } else { error }
            };
            let errors = values.iter().enumerate().map(error).collect();
            all.errors.push(errors);
        }
        all
    }

    /// Each variable of the state, with its new values and their errors.
    pub fn results(&self) -> impl Iterator<Item = (Variable, &[f64], &[f64])> {
        let results = self.walk.rule.script.results.iter();
        results.map(|&(variable, id)| (variable, &self.walk.values[id][..], &self.errors[id][..]))
    }

    /// Whether rounding may decide if the new state is within the limit.
    pub fn is_status_open(&self) -> bool {
        let entries = || self.results().flat_map(|(_, values, errors)| values.iter().zip(errors));
        let is_beyond = |size: f64| size.is_nan() || size >= f64::from(DIVERGED);
        entries().any(|(value, error)| is_beyond(value.abs() + error))
            && !entries().any(|(value, error)| error.is_finite() && is_beyond(value.abs() - error))
    }

    /// A node's value and error at an entry. A scalar has the same at all.
    fn entry(&self, id: NodeId, at: usize) -> (f64, f64) {
        let at = at.min(self.errors[id].len() - 1);
        (self.walk.values[id][at], self.errors[id][at])
    }

    fn of_operation(
        &self,
        operation: Operation,
        operands: [NodeId; 3],
        at: usize,
        value: f64,
    ) -> f64 {
        use Operation::*;
        let entries @ [(a, of_a), (b, of_b), (c, of_c)] = operands.map(|it| self.entry(it, at));
        let is_lost = entries.iter().any(|(_, error)| error.is_infinite());
        let passed_on = match operation {
            // A condition's error is 1 if it may go either way, and then either branch will do.
            Where if of_a > 0.5 => distance(b, c) + of_b.max(of_c),
            Where => [of_c, of_b][usize::from(a != 0.0)],
            Less | LessOrEqual | Equal if is_lost => 1.0,
            Equal => f64::from(of_a + of_b > 0.0 && (a - b).abs() <= of_a + of_b),
            Divide if of_b > 0.0 && b.abs() <= of_b => f64::INFINITY,
            Power if of_a > 0.0 && a.abs() <= of_a && b < 0.0 => f64::INFINITY,
            _ if is_lost => f64::INFINITY,
            _ => spread(operation, entries, value),
        };
        let roundings = match operation {
            Add | Subtract | Multiply | Soft => 1.0,
            Divide | Sqrt | Log | Log1p => INEXACT_FUNCTION,
            Tanh => 3.0 * INEXACT_FUNCTION,
            // An exponential errs by the rounding of its argument.
            Exp => INEXACT_FUNCTION * (1.0 + a.abs()),
            Power if b == 2.0 => 1.0,
            Power => INEXACT_FUNCTION * (1.0 + value.abs().ln().abs()) + b.abs().min(16.0),
            _ => return passed_on,
        };
        match value == 0.0 || !value.is_finite() {
            true => passed_on + if passed_on > 0.0 { UNDERFLOW } else { 0.0 },
            false => passed_on + roundings * rounding(value) + UNDERFLOW,
        }
    }

    fn of_reduction(&self, reduction: Reduction, operand: NodeId) -> f64 {
        let (values, errors) = (&self.walk.values[operand], &self.errors[operand]);
        // No engine takes a term through more additions than this.
        let additions = values.len().min(16 + values.len() / 10) as f64;
        let own = values.iter().filter(|it| it.is_finite()).map(|it| it.abs()).sum::<f64>()
            * additions
            * ONE_ROUNDING;
        reduction.apply(errors) + if reduction == Reduction::Sum { own } else { 0.0 }
    }
}

/// Whether an engine is handed this node's value, and does not compute it.
fn is_given(node: Node, stage: Stage) -> bool {
    stage <= Stage::Setting || (stage == Stage::Round && matches!(node, Node::Read(_)))
}

/// The error of a value that the host computes in float64, and rounds once.
fn of_given(value: f64) -> f64 {
    if value.is_nan() || f64::from(value as f32) == value {
        0.0
    } else {
        rounding(value) + UNDERFLOW
    }
}

/// How far `value` moves when each operand moves by its error, up or down.
fn spread(operation: Operation, entries: [(f64, f64); 3], value: f64) -> f64 {
    let [(a, of_a), (b, of_b), _] = entries;
    // A sum of squares is never negative, however it is rounded.
    let is_root = matches!(operation, Operation::Sqrt | Operation::Power) && a >= 0.0;
    let least = if is_root { (a - of_a).max(0.0) } else { a - of_a };
    let corners = itertools::iproduct!([least, a + of_a], [b - of_b, b + of_b]);
    corners.map(|(a, b)| distance(operation.apply([a, b, a]), value)).fold(0.0, f64::max)
}

/// The distance between two values, of which either may be infinite or NaN.
fn distance(a: f64, b: f64) -> f64 {
    match (a - b).abs() {
        _ if a == b || (a.is_nan() && b.is_nan()) => 0.0,
        gap if gap.is_nan() => f64::INFINITY,
        gap => gap,
    }
}
