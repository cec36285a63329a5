//! This module keeps a book in float64, as `docs/reference/backtest.md` writes it. The reference
//! and host engines hold one for each learner, and `sweep::replay` buys one from any engine's
//! weights.

use itertools::Itertools;
use ndarray::{Array1, ArrayView1, Axis};

use super::set::project_under_cap;
use crate::data::Eligible;
use crate::engine::Observers;

/// Weights whose sum is this near to 1 are a portfolio already, but for float32's rounding.
const SUM_SLACK: f64 = 1e-5;

/// One learner's book.
#[derive(Clone, Debug)]
pub struct HeldBook {
    observers: Observers,
    cap: f64,
    pub weights: Array1<f64>,
    /// The least gap so far between the last weight bought and the first left out, as a share of
    /// their size. Exact ties do not count, as every engine breaks them alike.
    pub nearest_cut: f64,
}

impl HeldBook {
    /// Buys a book from a learner's first weights, or returns `None` if the observers keep none.
    pub fn open(
        observers: Observers,
        cap: f64,
        learned: &Array1<f64>,
        eligible: Eligible,
    ) -> Option<Self> {
        let weights = purchase(learned, observers.book?.max_holdings, cap, eligible);
        Some(Self { observers, cap, weights, nearest_cut: f64::INFINITY })
    }

    /// Ends a round with the returns x, after which the learner has the weights `learned` and some
    /// assets are `eligible`. Nothing is scored in the warm-up, so the book rests until its last round.
    pub fn advance(
        &mut self,
        round: u32,
        x: ArrayView1<f64>,
        learned: &Array1<f64>,
        eligible: Eligible,
    ) {
        let max_holdings = self.observers.book.and_then(|book| book.max_holdings);
        if round + 1 < self.observers.warmup {
            return;
        } else if !self.observers.trades_before(round + 1) {
            self.weights = carry_over(self.weights.view(), x, eligible);
            return;
        }
        self.weights = purchase(learned, max_holdings, self.cap, eligible);
        let around =
            max_holdings.and_then(|most| descending(learned).skip(most as usize - 1).next_array());
        if let Some([last, next]) =
            around.map(|it| it.map(|at| learned[at])).filter(|[a, b]| a != b)
        {
            self.nearest_cut = self.nearest_cut.min((last - next) / last.abs().max(next.abs()));
        }
    }
}

/// What a book buys: the `max_holdings` largest weights, projected onto the simplex under `cap`.
/// Without such a limit, it buys the weights as they are.
pub fn purchase(
    learned: &Array1<f64>,
    max_holdings: Option<u32>,
    cap: f64,
    eligible: Eligible,
) -> Array1<f64> {
    let Some(most) = max_holdings else { return learned.clone() };
    eligible.widen(largest(eligible.narrow(learned), most, cap))
}

fn largest(learned: Array1<f64>, most: u32, cap: f64) -> Array1<f64> {
    let held = learned.iter().filter(|&&weight| weight != 0.0).count();
    let is_within = |weight: &f64| (0.0..=cap).contains(weight);
    // Projecting these would only spread the rounding of their sum over assets that have no weight.
    if held <= most as usize
        && learned.iter().all(is_within)
        && (learned.sum() - 1.0).abs() < SUM_SLACK
    {
        return learned;
    }
    let chosen = descending(&learned).take(most as usize).collect_vec();
    let mut book = Array1::zeros(learned.len());
    let projected = project_under_cap(&learned.select(Axis(0), &chosen), cap);
    chosen.into_iter().zip(projected).for_each(|(at, weight)| book[at] = weight);
    book
}

/// The positions of the weights, the largest first. A tie goes to the earlier.
fn descending(weights: &Array1<f64>) -> impl Iterator<Item = usize> {
    // Adding zero turns −0 into 0.
    (0..weights.len()).sorted_by(|&a, &b| (weights[b] + 0.0).total_cmp(&(weights[a] + 0.0)))
}

/// What a book holds after a round without a trade. An asset that is no longer `eligible` is sold all
/// the same, for cash.
pub fn carry_over(held: ArrayView1<f64>, x: ArrayView1<f64>, eligible: Eligible) -> Array1<f64> {
    eligible.widen(eligible.narrow(&drift(held, x)))
}

/// The weights that a portfolio has after the returns x, if nothing is traded.
pub fn drift(held: ArrayView1<f64>, x: ArrayView1<f64>) -> Array1<f64> {
    // The terms are added in turn, so that an asset without weight changes no bit of the sum.
    let gross: f64 = held.iter().zip(x).map(|(w, x)| w * x).sum();
    &held * (1.0 + &x) / (1.0 + gross)
}
