//! This module back-tests a pack's weights as portfolios, for both families of learners. Its twin
//! is `shaders/trades.wgsl`.

use fearless_simd::prelude::*;

use super::book::purchase;
use super::dot::{BLOCK, RowValue, dot};
use super::pack::widen;
use super::rows::Row;
use super::sum::KahanSum;
use crate::engine::numerics::LEAST_HOLDING;
use crate::engine::{Batch, TallyField};
use crate::vector_math::ln_1p;

/// A back-test's sums, a lane for each learner. See [`BacktestSums`](crate::engine::BacktestSums).
pub struct BacktestSums<S: Simd> {
    /// The portfolio of the round under way.
    pub held: Vec<S::f32s>,
    /// The greatest weight that a book of limited holdings buys.
    cap: S::f32s,
    traded: KahanSum<S>,
    net_excess: KahanSum<S>,
    active: KahanSum<S>,
    active_squares: KahanSum<S>,
    holdings: KahanSum<S>,
    drawdown: S::f32s,
    deepest: S::f32s,
}

impl<S: Simd> BacktestSums<S> {
    /// Starts a back-test from `weights`, or returns `None` if the batch asks for none.
    pub fn new(batch: &Batch, weights: &[S::f32s], upper: S::f32s) -> Option<Box<Self>> {
        let (none, zero) =
            (KahanSum::zero(weights[0].token()), S::f32s::splat(weights[0].token(), 0.0));
        batch.observers.trades.then(|| {
            let (mut held, cap) =
                (weights.to_vec(), if batch.structure.is_capped { upper } else { zero + 1.0 });
            if let Some(most) = batch.observers.book.and_then(|book| book.max_holdings) {
                purchase::<S>(&mut held, most, cap);
            }
            Box::new(Self {
                held,
                cap,
                traded: none,
                net_excess: none,
                active: none,
                active_squares: none,
                holdings: none,
                drawdown: zero,
                deepest: zero,
            })
        })
    }

    /// Ends a round, after which the learner has `weights` plus any `lag`. Returns false where
    /// everything was lost. This is compiled apart from the round's loop, so that a sweep without a
    /// back-test does not pay for its registers.
    #[inline(never)]
    pub fn observe<X: RowValue<S>>(
        &mut self,
        batch: &Batch,
        round: u32,
        row: &Row<S, X>,
        [weights, lag]: [&[S::f32s]; 2],
    ) -> S::mask32s {
        let (simd, y) = (row.summary.target.token(), row.summary.target);
        simd.vectorize(
            #[inline(always)]
            || {
                let Batch { observers, .. } = batch;
                if round + 1 < observers.warmup {
                    return S::mask32s::splat(simd, true);
                }
                let gross = dot(simd, &self.held, row.features);
                let [traded, holdings] = match observers.book.and_then(|book| book.max_holdings) {
                    _ if !observers.trades_before(round + 1) => self.drift(row.features, gross),
                    None => self.trade(row.features, gross, [weights, lag]),
                    Some(most) => {
                        let mut next = weights.to_vec();
                        next.iter_mut().zip(lag).for_each(|(next, &lag)| *next += lag);
                        purchase::<S>(&mut next, most, self.cap);
                        self.trade(row.features, gross, [&next, &[]])
                    }
                };
                if round < observers.warmup {
                    return S::mask32s::splat(simd, true);
                }
                let paid = (gross + 1.0) * traded * batch.trading.fee as f32;
                let (net, active) = (gross - paid, gross - y - paid);
                self.traded.add(traded);
                self.net_excess.add(ln_1p::<S>(active / (y + 1.0)));
                self.active.add(active);
                self.active_squares.add(active * active);
                self.holdings.add(holdings);
                self.drawdown = (self.drawdown - ln_1p::<S>(net)).max(0.0);
                self.deepest = self.deepest.max(self.drawdown);
                gross.simd_gt(-1.0) & net.simd_gt(-1.0)
            },
        )
    }

    /// Replaces what is held. Returns how much was traded, and the number of holdings before.
    #[inline(always)]
    fn trade<X: RowValue<S>>(
        &mut self,
        returns: &[X],
        gross: S::f32s,
        [weights, lag]: [&[S::f32s]; 2],
    ) -> [S::f32s; 2] {
        let zero = S::f32s::splat(gross.token(), 0.0);
        let (shrink, mut traded, mut holdings) = ((zero + 1.0) / (gross + 1.0), zero, zero);
        for (block, held) in self.held.chunks_mut(BLOCK).enumerate() {
            let mut in_block = zero;
            for (at, held) in (block * BLOCK..).zip(held) {
                let (next, x): (_, S::f32s) = (
                    weights[at] + lag.get(at).copied().unwrap_or(zero),
                    returns[at].simd_into(gross.token()),
                );
                // The step less the drift. A difference of whole weights would lose their digits.
                in_block += (next - *held - *held * (x - gross) * shrink).abs();
                holdings += held.abs().simd_gt(LEAST_HOLDING).select(zero + 1.0, zero);
                *held = next;
            }
            traded += in_block;
        }
        [traded, holdings]
    }

    /// Works like [`Self::trade`], for a round in which nothing is traded.
    #[inline(always)]
    fn drift<X: RowValue<S>>(&mut self, returns: &[X], gross: S::f32s) -> [S::f32s; 2] {
        let zero = S::f32s::splat(gross.token(), 0.0);
        let (shrink, mut holdings) = ((zero + 1.0) / (gross + 1.0), zero);
        for (held, &x) in self.held.iter_mut().zip(returns) {
            let x: S::f32s = x.simd_into(gross.token());
            holdings += held.abs().simd_gt(LEAST_HOLDING).select(zero + 1.0, zero);
            *held += *held * (x - gross) * shrink;
        }
        [zero, holdings]
    }

    pub fn visit_state(&mut self, visit: &mut impl FnMut(&mut S::f32s)) {
        let Self {
            held,
            traded,
            net_excess,
            active,
            active_squares,
            holdings,
            drawdown,
            deepest,
            cap: _,
        } = self;
        for sum in [traded, net_excess, active, active_squares, holdings] {
            sum.visit_state(visit);
        }
        held.iter_mut().chain([drawdown, deepest]).for_each(visit);
    }

    pub fn read(&self, field: TallyField, into: &mut [f64]) {
        match field {
            TallyField::Traded => self.traded.read(into),
            TallyField::NetExcess => self.net_excess.read(into),
            TallyField::Active => self.active.read(into),
            TallyField::ActiveSquares => self.active_squares.read(into),
            TallyField::Holdings => self.holdings.read(into),
            TallyField::Drawdown => widen(self.drawdown.as_slice(), into),
            TallyField::Deepest => widen(self.deepest.as_slice(), into),
            _ => {}
        }
    }
}
