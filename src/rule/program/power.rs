//! Rewrites `a**b` for the graph builder. SIMD has no power, and WGSL's is undefined for a base of
//! 0 or less.

use super::builder::GraphBuilder;
use crate::rule::Operation::*;
use crate::rule::{Input, Node, NodeId, Variable};

/// Whole exponents up to this size are multiplied out.
const GREATEST_EXPANDED: f64 = 16.0;
/// This stands for the logarithm of 0, so that `0**0` is 1. Times any round, it still fits float32.
const LOG_OF_ZERO: f64 = -1e28;

impl GraphBuilder {
    pub(super) fn power(&mut self, base: NodeId, exponent: NodeId) -> NodeId {
        let is_plain =
            |it: &f64| it.abs() == 0.5 || (it.fract() == 0.0 && it.abs() <= GREATEST_EXPANDED);
        let Some(exponent) = self.graph.constant(exponent).filter(is_plain) else {
            return self.by_logarithm(base, exponent);
        };
        let power = match exponent.abs() {
            0.5 => self.apply(Sqrt, &[base]),
            whole => self.by_squaring(base, whole as u32),
        };
        let one = self.constant(1.0);
        if exponent < 0.0 { self.apply(Divide, &[one, power]) } else { power }
    }

    fn by_squaring(&mut self, base: NodeId, exponent: u32) -> NodeId {
        if exponent == 0 {
            return self.constant(1.0);
        }
        let root = self.by_squaring(base, exponent / 2);
        let even = self.apply(Multiply, &[root, root]);
        if exponent % 2 == 1 { self.apply(Multiply, &[even, base]) } else { even }
    }

    fn by_logarithm(&mut self, base: NodeId, exponent: NodeId) -> NodeId {
        let is_positive = self.graph.nodes[base] == Node::Read(Variable::Input(Input::Round))
            || self.graph.constant(base) > Some(0.0);
        let size = if is_positive { base } else { self.apply(Abs, &[base]) };
        let mut logarithm = self.apply(Log, &[size]);
        if !is_positive {
            logarithm = self.with_constant(Maximum, logarithm, LOG_OF_ZERO);
        }
        let scaled = self.apply(Multiply, &[exponent, logarithm]);
        let power = self.apply(Exp, &[scaled]);
        if is_positive {
            return power;
        }
        let sign = self.apply(SignOfPower, &[base, exponent]);
        self.exactly(Multiply, &[sign, power])
    }

    /// `1 - power`, if `power` is an exponential. This way, `1 - 0.999**t` keeps its digits.
    pub(super) fn one_less_power(&mut self, power: NodeId) -> Option<NodeId> {
        let one = self.constant(1.0);
        let signed = self.operands_of(Multiply, power);
        let signed = signed.filter(|&[sign, _]| self.operands_of(SignOfPower, sign).is_some());
        let [sign, size] = signed.unwrap_or([one, power]);
        let [exponent, _] = self.operands_of(Exp, size)?;
        let (rest, rise) = (self.apply(Subtract, &[one, sign]), self.apply(Expm1, &[exponent]));
        Some(self.exactly(SubtractProduct, &[sign, rise, rest]))
    }
}
