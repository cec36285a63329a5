//! This module plays one round of a back-test, as `docs/reference/backtest.md` writes it. The
//! reference and host engines, `metrics::backtest` and `verify` call it.

use ndarray::ArrayView1;

use super::book::drift;
use crate::engine::BacktestSums;
use crate::engine::numerics::LEAST_HOLDING;

/// Adds a round in which the portfolio `held` earns the returns x, and is then traded to `next`.
/// Returns false if it lost everything.
pub fn observe(
    trades: &mut BacktestSums,
    fee: f64,
    [held, next]: [ArrayView1<f64>; 2],
    x: ArrayView1<f64>,
    y: f64,
) -> bool {
    let growth = 1.0 + held.dot(&x);
    let traded = (&next - drift(held, x)).abs().sum();
    let net_growth = growth * (1.0 - fee * traded);
    let active = net_growth - 1.0 - y;

    trades.traded += traded;
    trades.net_excess += net_growth.ln() - y.ln_1p();
    trades.active += active;
    trades.active_squares += active * active;
    trades.holdings += held.iter().filter(|w| w.abs() > LEAST_HOLDING.into()).count() as f64;
    trades.drawdown = (trades.drawdown - net_growth.ln()).max(0.0);
    trades.deepest = trades.deepest.max(trades.drawdown);
    growth > 0.0 && net_growth > 0.0
}
