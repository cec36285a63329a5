//! Recognises plain descent, however it is written, for `Program::new`. The CPU engine has a fused
//! loop for rules of this form.

use super::builder::GraphBuilder;
use crate::rule::Operation::*;
use crate::rule::{Input, Node, NodeId, Variable};

/// The scalars of a step `w = soft(w + decay * w + push * x, threshold)`.
#[derive(Clone, Copy, Debug)]
pub struct Descent {
    pub push: NodeId,
    pub decay: NodeId,
    pub threshold: Option<NodeId>,
}

/// A vector of the form `w + of_weights * w + of_row * x`, with or without its first term.
#[derive(Clone, Copy, Default)]
struct Combination {
    adds_weights: bool,
    /// The factors of w and of x, where they are not 0.
    factors: [Option<NodeId>; 2],
}

impl Descent {
    /// If the new `weights` are a step of descent, this rewrites them as the fused loop takes it,
    /// so that every engine rounds alike.
    pub(super) fn find(builder: &mut GraphBuilder, weights: &mut NodeId) -> Option<Self> {
        let soft = builder.operands_of(Soft, *weights);
        let soft = soft.filter(|&[_, threshold]| !builder.graph.is_vector(threshold));
        let moved = soft.map_or(*weights, |[moved, _]| moved);
        let mut combinations = Vec::new();
        for id in 0..=moved {
            combinations.push(Combination::of(builder, id, &combinations));
        }
        let factors = combinations[moved].filter(|it| it.adds_weights)?.factors;
        let [decay, push] = factors.map(|factor| factor.unwrap_or_else(|| builder.constant(0.0)));

        let [w, x] = [Variable::WEIGHTS, Variable::Input(Input::Row)].map(|it| builder.read(it));
        let decayed = builder.exactly(AddProduct, &[decay, w, w]);
        let moved = builder.exactly(AddProduct, &[push, x, decayed]);
        let threshold = soft.map(|[_, threshold]| threshold);
        *weights = threshold.map_or(moved, |threshold| builder.exactly(Soft, &[moved, threshold]));
        Some(Self { push, decay, threshold })
    }

    pub(super) fn nodes(&mut self) -> impl Iterator<Item = &mut NodeId> {
        [&mut self.push, &mut self.decay].into_iter().chain(&mut self.threshold)
    }
}

impl Combination {
    /// The form of node `id`, given those of the `earlier` nodes.
    fn of(builder: &mut GraphBuilder, id: NodeId, earlier: &[Option<Self>]) -> Option<Self> {
        let product = |builder: &mut GraphBuilder, a: NodeId, b: NodeId| {
            let [scalar, vector] = if builder.graph.is_vector(a) { [b, a] } else { [a, b] };
            let vector = earlier[vector].filter(|_| !builder.graph.is_vector(scalar))?;
            Some(vector.times(builder, scalar))
        };
        match builder.graph.nodes[id] {
            Node::Read(Variable::WEIGHTS) => Some(Self { adds_weights: true, ..Self::default() }),
            Node::Read(Variable::Input(Input::Row)) => {
                Some(Self { factors: [None, Some(builder.constant(1.0))], ..Self::default() })
            }
            Node::Apply(Multiply, [a, b, _]) => product(builder, a, b),
            Node::Apply(Add, [a, b, _]) => Some(earlier[a]?.plus(builder, earlier[b]?)),
            Node::Apply(Subtract, [a, b, _]) => Some(earlier[a]?.less(builder, earlier[b]?)),
            Node::Apply(AddProduct, [a, b, c]) => {
                let term = product(builder, a, b)?;
                Some(earlier[c]?.plus(builder, term))
            }
            Node::Apply(SubtractProduct, [a, b, c]) => {
                // The sign goes into the scalar, which is mostly known before the slope is.
                let [scalar, vector] = if builder.graph.is_vector(a) { [b, a] } else { [a, b] };
                let negated = builder.apply(Negate, &[scalar]);
                let term = product(builder, negated, vector)?;
                Some(earlier[c]?.plus(builder, term))
            }
            _ => None,
        }
    }

    fn times(self, builder: &mut GraphBuilder, scalar: NodeId) -> Self {
        let factors = self.factors.map(|it| Some(builder.apply(Multiply, &[scalar, it?])));
        let own = Self { factors: [self.adds_weights.then_some(scalar), None], ..Self::default() };
        own.plus(builder, Self { adds_weights: false, factors })
    }

    fn plus(self, builder: &mut GraphBuilder, mut other: Self) -> Self {
        if self.adds_weights && other.adds_weights {
            let one = builder.constant(1.0);
            other = other.times(builder, one);
        }
        let factors = [0, 1].map(|at| match [self.factors[at], other.factors[at]] {
            [Some(a), Some(b)] => Some(builder.apply(Add, &[a, b])),
            [a, b] => a.or(b),
        });
        Self { adds_weights: self.adds_weights || other.adds_weights, factors }
    }

    fn less(self, builder: &mut GraphBuilder, other: Self) -> Self {
        let minus_one = builder.constant(-1.0);
        let negated = other.times(builder, minus_one);
        self.plus(builder, negated)
    }
}
