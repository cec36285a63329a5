//! Tests of the back-test's sums.

use ndarray::{Array1, array};

use super::{apas, batch, end_state, precision};
use crate::data::{Market, Source, Table};
use crate::engine::{Backend, Batch, Book, Observers, Tally, TradingTerms};
use crate::learner::{Algorithm, Parameter, Parameters, Set, Structure, Vector};
use crate::report::terminal;
use crate::testing::{assert_verifies, hard_returns, sweep, sweep_on};
use crate::verify;

fn back_tested(batch: Batch, fee: f64) -> Batch {
    Batch {
        observers: Observers { trades: true, ..batch.observers },
        trading: TradingTerms { fee, periods: 1.0 },
        ..batch
    }
}

/// A learner that never steps stays at 50/50.
pub fn are_as_worked_by_hand(backend: &dyn Backend) {
    let trades = |returns: ndarray::Array2<f64>, fee| {
        let rounds = returns.nrows();
        let source = Source::Table(Table::new(returns, Array1::zeros(rounds)).unwrap());
        let passive = vec![Parameters::default().with(Parameter::Epsilon, 9.0)];
        let batch = back_tested(batch(&source, Structure::tracking(Algorithm::Pa), passive), fee);
        *end_state(backend, &batch, rounds as u32).0.remove(0).trades.unwrap()
    };
    let doubling = trades(array![[1.0, 0.0]], 0.03);
    let dip = trades(array![[-0.2, -0.2], [0.1, 0.1]], 0.03);
    let recovery = trades(array![[-0.1, -0.1], [0.5, 0.5], [-0.2, -0.2], [-0.25, -0.25]], 0.0);
    let pairs = [
        (doubling.traded, 1.0 / 3.0),
        (doubling.active, 1.5 * 0.99 - 1.0),
        (doubling.net_excess.exp(), 1.5 * 0.99),
        (doubling.holdings, 2.0),
        (dip.traded, 0.0),
        (1.0 - (-dip.deepest).exp(), 0.2),
        (dip.active_squares, 0.05),
        (1.0 - (-recovery.deepest).exp(), 0.4),
    ];
    for (found, expected) in pairs {
        assert!(
            (found - expected).abs() < precision(backend, 1e-14, 3e-7),
            "{found} is not {expected}"
        );
    }
}

/// A learner that never steps stays at equal weights, of which the book buys the first two.
pub fn of_a_book_are_as_worked_by_hand(backend: &dyn Backend) {
    let returns =
        array![[0.5, 0.0, 0.9], [1.0, 0.0, 0.9], [0.0, 1.0, 0.9], [1.0, 0.0, 0.9], [0.0, 0.5, 0.9]];
    let source = Source::Table(Table::new(returns, Array1::zeros(5)).unwrap());
    let passive = vec![Parameters::default().with(Parameter::Epsilon, 9.0)];
    let mut batch = back_tested(batch(&source, Structure::tracking(Algorithm::Pa), passive), 0.03);
    batch.observers.warmup = 1;
    batch.observers.book = Some(Book { rebalance: 3, max_holdings: Some(2) });
    let mut race = backend.start(&batch).unwrap();
    [0..2, 2..5].into_iter().for_each(|rounds| race.advance(rounds, &|_| {}).unwrap());

    // The holdings grow from (½, ½) to (2, 1), are evened out at a cost, and the second gains 50%.
    let (sums, book) =
        (race.tallies().unwrap().remove(0).trades.unwrap(), race.vectors(Vector::Book).unwrap());
    let found = [
        sums.traded,
        sums.net_excess.exp(),
        sums.holdings,
        book[[0, 0]],
        book[[0, 1]],
        book[[0, 2]],
    ];
    for (found, expected) in
        found.into_iter().zip([1.0 / 3.0, 3.0 * 0.99 * 1.25, 8.0, 0.4, 0.6, 0.0])
    {
        assert!(
            (found - expected).abs() < precision(backend, 1e-14, 1e-6),
            "{found} is not {expected}"
        );
    }
}

pub fn change_no_learner(backend: &dyn Backend) {
    let source = Source::Market(Market::new(40, 0, 1e-3));
    for structure in
        [apas(), Structure { set: Set::Free, ..apas() }, Structure::tracking(Algorithm::Sgd)]
    {
        let plain = Batch {
            seeds: (0..40).collect(),
            ..batch(&source, structure, vec![Parameters::default(); 9])
        };
        let (tallies, weights) = end_state(backend, &back_tested(plain.clone(), 0.01), 30);
        let tallies = tallies.into_iter().map(|tally| Tally { trades: None, ..tally }).collect();
        assert!((tallies, weights) == end_state(backend, &plain, 30), "{structure:?}");
    }
}

pub fn match_the_reference(backend: &dyn Backend) {
    for book in ["", ", rebalance = 4", ", rebalance = 3, max_holdings = 5"] {
        let sections = &format!(
            "backtest = {{ cost = 0.002{book} }}
             evaluate.warmup = 5
             learner = [{{ algorithm = 'apas', set = ['simplex', 'box'], lambda = [1e-3, 0.1] }},
                        {{ algorithm = 'pa', cap = [0.2, 0.21] }},
                        {{ algorithm = 'sgd', rate = 0.01, average = true }}]"
        );
        assert_verifies(
            &sweep(&format!("data = {{ assets = 150, rounds = 60, seeds = 3 }}\n{sections}")),
            backend,
        );
        for seed in 0..5 {
            let verification =
                verify::stepwise(&sweep_on(hard_returns(seed, 30, 7), sections), backend).unwrap();
            assert!(verification.holds(), "{book}\n{}", terminal::verification(&verification));
        }
    }
}

pub fn of_portfolios_match_the_reference(backend: &dyn Backend) {
    let spec = "task = 'portfolio'
                data = { assets = 37, rounds = 60, seeds = 3 }
                evaluate.regret = true
                learner = [{ algorithm = ['eg', 'pamr', 'olmar', 'buy-and-hold', 'ogd'] }]";
    assert_verifies(&sweep(spec), backend);
}
