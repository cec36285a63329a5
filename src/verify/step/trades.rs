//! This module checks one round of a back-test for `StepCheck`. The reference does the accounts
//! from the engine's own weights before and after the round.

use super::{ComparedValue, StepCheck};
use crate::data::Eligible;
use crate::engine::reference::{RoundInput, trades};
use crate::verify::tolerance::{
    ROUNDING, SUM_ROUNDING, Tolerances, UNDERFLOW, greatest, of_weight_sum,
};

impl StepCheck<'_> {
    /// Compares the book with one that follows the engine's own weights.
    pub(super) fn compare_book(&self) -> Option<ComparedValue> {
        let Self { before, after, input: RoundInput { round, x, y, .. } } = *self;
        let mut wanted = before.book.clone().filter(|_| after.tally.diverged_in.is_none())?;
        let learned = after.vector(after.structure.predictor());
        wanted.advance(round, x, learned, Eligible::All);

        let (allowed, held) = (Tolerances::of_portfolio(before, x, y), before.portfolio());
        let growth = (1.0 + held.dot(&x)).abs();
        let tolerance = match before.observers.trades_before(round + 1) {
            // The rounding of the sum, the learner's own included, may fall on a single weight.
            true => of_weight_sum(learned.view()),
            false => {
                (allowed.unit * (1.0 + greatest(x)) * greatest(held.view())
                    + allowed.prediction * greatest(wanted.weights.view()))
                    / growth.min(1.0)
            }
        };
        Some(("book", greatest((after.portfolio() - wanted.weights).view()), tolerance))
    }

    pub(super) fn compare_trades(&self) -> Vec<ComparedValue> {
        let Self { before, after, input: RoundInput { round, x, y, .. } } = *self;
        let fee = before.fee;
        let (Some(earlier), Some(found), None) =
            (&before.tally.trades, &after.tally.trades, after.tally.diverged_in)
        else {
            return Vec::new();
        };
        let (held, next) = (before.portfolio(), after.portfolio());
        let mut wanted = **earlier;
        if round >= before.observers.warmup {
            trades::observe(&mut wanted, fee, [held.view(), next.view()], x, y);
        }

        let (allowed, growth) = (Tolerances::of_portfolio(before, x, y), 1.0 + held.dot(&x));
        let (size, traded) = (held.abs().sum(), wanted.traded - earlier.traded);
        let drift = (held.abs().dot(&x.abs()) + size * (growth - 1.0).abs()) / growth;
        // An average or a book is rounded as it is formed.
        let of_forming =
            if before.structure.is_averaged || before.book.is_some() { size } else { 0.0 };
        let of_traded = allowed.unit * (traded + drift + of_forming)
            + allowed.prediction * (size + drift) / growth;
        // The reference rounds too, as it takes a return from 1 plus it.
        let of_reference = 4.0 * f64::EPSILON * growth.abs();
        let of_return =
            allowed.prediction * (1.0 + fee * traded) + fee * growth * of_traded + of_reference;
        let active = wanted.active - earlier.active;
        let of_logarithm = of_return / (1.0 + y + active).abs()
            + ROUNDING * (wanted.net_excess - earlier.net_excess).abs();
        let sum = |name, found: f64, wanted: f64, of_term: f64| {
            (name, found - wanted, of_term + SUM_ROUNDING * wanted.abs() + UNDERFLOW)
        };
        vec![
            sum("turnover", found.traded, wanted.traded, of_traded),
            sum("net return", found.net_excess, wanted.net_excess, of_logarithm),
            sum("net return", found.active, wanted.active, of_return),
            sum(
                "net return",
                found.active_squares,
                wanted.active_squares,
                of_return * (2.0 * active.abs() + of_return),
            ),
            sum("holdings", found.holdings, wanted.holdings, 0.0),
            sum(
                "drawdown",
                found.drawdown,
                wanted.drawdown,
                of_logarithm + ROUNDING * wanted.deepest,
            ),
            sum(
                "drawdown",
                found.deepest,
                wanted.deepest,
                of_logarithm + ROUNDING * wanted.deepest,
            ),
        ]
    }
}
