//! This module is AdaGrad's pass over the weights, for `GradientStep::apply`. It waits on the CPU's
//! one unit for roots and quotients, so two weights share each division, and the next round's
//! prediction is summed meanwhile.

use fearless_simd::prelude::*;

use super::rates::{RuleParameters, soft};
use crate::engine::cpu::dot::{BLOCK, RowValue, SUMS};

/// One round's scalars. Without a penalty, l1 and l2 are 0, and skipping them changes no bit.
pub struct AdagradPass<S: Simd, const HAS_PENALTY: bool> {
    pub slope: S::f32s,
    pub rates: RuleParameters<S>,
}

impl<S: Simd, const HAS_PENALTY: bool> AdagradPass<S, HAS_PENALTY> {
    /// Takes the step, and returns what `dot` would with `next`, bit for bit.
    #[inline(always)]
    pub fn update_and_dot<X: RowValue<S>>(
        &self,
        weights: &mut [S::f32s],
        squares: &mut [S::f32s],
        [current, next]: [&[X]; 2],
    ) -> S::f32s {
        let zero = S::f32s::splat(self.slope.token(), 0.0);
        let mut whole = zero;
        for (block, current) in current.chunks(BLOCK).enumerate() {
            let span = block * BLOCK..block * BLOCK + current.len();
            let (weights, last_weights) = weights[span.clone()].as_chunks_mut::<SUMS>();
            let (squares, last_squares) = squares[span.clone()].as_chunks_mut::<SUMS>();
            let ((current, last_current), (next, last_next)) =
                (current.as_chunks::<SUMS>(), next[span].as_chunks::<SUMS>());
            let mut sums = [zero; SUMS];
            for ((w, squares), (x, next)) in
                weights.iter_mut().zip(squares).zip(current.iter().zip(next))
            {
                for [a, b] in [[0, 1], [2, 3]] {
                    let (gradient_a, divisor_a) = self.observe(w[a], &mut squares[a], x[a]);
                    let (gradient_b, divisor_b) = self.observe(w[b], &mut squares[b], x[b]);
                    let shared = self.rates.rate / (divisor_a * divisor_b);
                    w[a] = self.descend(w[a], gradient_a, shared * divisor_b);
                    w[b] = self.descend(w[b], gradient_b, shared * divisor_a);
                    (sums[a], sums[b]) =
                        (w[a].mul_add(next[a], sums[a]), w[b].mul_add(next[b], sums[b]));
                }
            }
            for ((w, squares), (&x, &next)) in
                last_weights.iter_mut().zip(last_squares).zip(last_current.iter().zip(last_next))
            {
                let (gradient, divisor) = self.observe(*w, squares, x);
                *w = self.descend(*w, gradient, self.rates.rate / divisor);
                sums[0] = w.mul_add(next, sums[0]);
            }
            whole += (sums[0] + sums[1]) + (sums[2] + sums[3]);
        }
        whole
    }

    /// Adds a weight's squared gradient to `squares`. Returns the gradient and the new divisor.
    #[inline(always)]
    fn observe<X: RowValue<S>>(
        &self,
        w: S::f32s,
        squares: &mut S::f32s,
        x: X,
    ) -> (S::f32s, S::f32s) {
        let x: S::f32s = x.simd_into(w.token());
        let gradient =
            if HAS_PENALTY { self.slope.mul_add(x, self.rates.l2 * w) } else { self.slope * x };
        *squares = gradient.mul_add(gradient, *squares);
        (gradient, squares.sqrt() + self.rates.delta)
    }

    #[inline(always)]
    fn descend(&self, w: S::f32s, gradient: S::f32s, rate: S::f32s) -> S::f32s {
        let moved = (-rate).mul_add(gradient, w);
        if HAS_PENALTY { soft::<S>(moved, rate * self.rates.l1) } else { moved }
    }
}
