//! Tests of the back-test's sums.

use ndarray::{Array1, array};

use super::{apas, batch, end_state, precision};
use crate::data::{Market, Source, Table};
use crate::engine::{Backend, Batch, Observers, Tally, TradingTerms};
use crate::learner::{Algorithm, Parameter, Parameters, Set, Structure};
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
    let sections = "backtest.cost = 0.002
                    evaluate.warmup = 5
                    learner = [{ algorithm = 'apas', set = ['simplex', 'box'], lambda = [1e-3, 0.1] },
                               { algorithm = 'sgd', rate = 0.01, average = true }]";
    assert_verifies(
        &sweep(&format!("data = {{ assets = 150, rounds = 60, seeds = 3 }}\n{sections}")),
        backend,
    );
    for seed in 0..5 {
        let verification =
            verify::stepwise(&sweep_on(hard_returns(seed, 30, 7), sections), backend).unwrap();
        assert!(verification.holds(), "{}", terminal::verification(&verification));
    }
}
