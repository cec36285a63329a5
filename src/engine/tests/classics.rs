//! Tests of the gradient family and PA's classifiers, against scikit-learn and against arithmetic.

use ndarray::{Array1, Array2, array};

use super::{batch, end_state, precision};
use crate::data::{Source, Table};
use crate::engine::{Backend, Tally};
use crate::learner::{Parameter, Parameters, Structure};
use crate::testing::{OracleCases, sweep_on};

/// Races a `[[learner]]` block on a table. Returns the tallies and the final predicting weights.
pub fn race(
    backend: &dyn Backend,
    task: &str,
    table: &Table,
    block: &str,
) -> (Vec<Tally>, Array2<f64>) {
    let sweep = sweep_on(table.clone(), &format!("task = '{task}'\n[[learner]]\n{block}"));
    let batch = sweep.first_batch();
    let mut race = backend.start(&batch).unwrap();
    race.advance(0..sweep.rounds, &|_| {}).unwrap();
    (race.tallies().unwrap(), race.vectors(batch.structure.predictor()).unwrap())
}

#[track_caller]
fn assert_near(backend: &dyn Backend, found: &Array2<f64>, expected: &[f64], block: &str) {
    let is_near = |(found, expected): (&f64, &f64)| {
        (found - expected).abs() < precision(backend, 1e-12, 2e-6)
    };
    assert!(
        found.len() == expected.len() && found.iter().zip(expected).all(is_near),
        "{found} is not {expected:?} for\n{block}"
    );
}

pub fn end_with_scikit_learns_weights(backend: &dyn Backend) {
    let cases = OracleCases::read("scikit-learn.json");
    for case in &cases.online {
        let block = case.learner.to_string();
        let (_, weights) = race(backend, &case.task, &cases.table(case), &block);
        assert_near(backend, &weights, &case.weights, &block);
    }
}

/// Under linear loss, the gradients are (−3, 4) and then (−4, −3), plus l2·w.
pub fn follow_steps_worked_by_hand(backend: &dyn Backend) {
    let table = Table::new(array![[3.0, -4.0], [4.0, 3.0]], array![1.0, 1.0]).unwrap();
    let root = 0.5_f64.sqrt();
    let cases = [
        ("algorithm = 'ogd'", [3.0 + 4.0 * root, -4.0 + 3.0 * root]),
        ("algorithm = 'ogd', schedule = 'inverse', l2 = 1", [3.5, -0.5]),
        (
            "algorithm = 'ogd', schedule = 'constant', set = 'l2-ball', radius = 5",
            [7.0 * root, -root],
        ),
        ("algorithm = 'ogd', schedule = 'constant', set = 'l1-ball', radius = 3", [3.0, 0.0]),
        ("algorithm = 'ogd', schedule = 'constant', set = 'budget'", [4.5, -3.5]),
        ("algorithm = 'ogd', schedule = 'constant', set = 'simplex', cap = 0.75", [0.75, 0.25]),
        ("algorithm = 'truncated-gradient', schedule = 'constant', l1 = 2", [3.0, 0.0]),
        ("algorithm = 'dual-averaging', schedule = 'constant', l1 = 1, l2 = 2", [1.0, 0.0]),
        ("algorithm = 'dual-averaging'", [7.0 * root, -root]),
        ("algorithm = 'adagrad', delta = 0", [1.8, -0.4]),
        ("algorithm = 'adagrad', delta = 1, l1 = 1, set = 'box', upper = 0.9", [0.9, 0.0]),
        (
            "algorithm = 'sgd', order = 'given', schedule = 'constant', momentum = 0.5",
            [11.25, -2.5],
        ),
        ("algorithm = 'sgd', order = 'given', schedule = 'constant', average = true", [5.0, -2.5]),
    ];
    for (keys, expected) in cases {
        let block = format!("{keys}, loss = 'linear', rate = 1").replace(", ", "\n");
        assert_near(backend, &race(backend, "regression", &table, &block).1, &expected, &block);
    }
}

pub fn one_rate_converges_while_another_diverges(backend: &dyn Backend) {
    let table = Table::new(Array2::from_elem((2000, 1), 10.0), Array1::ones(2000)).unwrap();
    for schedule in ["constant", "inverse-sqrt"] {
        let block = format!("algorithm = 'ogd'\nschedule = '{schedule}'\nrate = [0.001, 1]");
        let (tallies, weights) = race(backend, "regression", &table, &block);
        assert!((weights[[0, 0]] - 0.1).abs() < 2e-6, "{weights}");
        // The gradient starts at 20, and each round multiplies it by 1 − 200·ηₜ until it is 1e14.
        let round = if schedule == "constant" { 7 } else { 8 };
        assert_eq!([tallies[0].diverged_in, tallies[1].diverged_in], [None, Some(round)]);
    }
}

pub fn adagrad_leaves_a_weight_without_a_gradient_at_zero(backend: &dyn Backend) {
    let table =
        Table::new(array![[1.0, 0.0], [-2.0, 0.0], [3.0, 0.0]], array![1.0, 0.5, 2.0]).unwrap();
    let block =
        "algorithm = 'adagrad'\nrate = [0.1, 1e12]\ndelta = [0, 1e-8]\nl1 = [0, 0.1]\nset = 'box'";
    let (tallies, weights) = race(backend, "regression", &table, block);
    assert!(tallies.iter().all(|tally| tally.diverged_in.is_none()));
    assert!(weights.outer_iter().all(|w| w[0].is_finite() && w[1] == 0.0), "{weights}");
    assert!(weights[[0, 0]] > 0.0);
}

pub fn a_row_of_zeros_changes_no_rule(backend: &dyn Backend) {
    let rows = array![[0.7, -2.0, 1.0], [1.0, 0.3, -0.2], [0.0; 3], [0.0; 3]];
    let source = Source::Table(Table::new(rows, array![1.0, -1.0, 1.0, -1.0]).unwrap());
    let numbers = [
        (Parameter::Rate, 0.5),
        (Parameter::L1, 0.1),
        (Parameter::L2, 0.2),
        (Parameter::Momentum, 0.9),
        (Parameter::Cap, 0.5),
    ];
    for structure in Structure::gradient_rules() {
        let used = numbers.into_iter().filter(|&(parameter, _)| structure.uses(parameter, false));
        let parameters =
            used.fold(Parameters::default(), |all, (parameter, value)| all.with(parameter, value));
        let batch = batch(&source, structure, vec![parameters]);
        let [(earlier, before), (later, after)] =
            [2, 4].map(|rounds| end_state(backend, &batch, rounds));
        assert_eq!(before, after, "{structure:?}");
        assert_eq!((later[0].diverged_in, later[0].updates), (None, earlier[0].updates));
        assert!((later[0].squared_error - earlier[0].squared_error - 2.0).abs() < 1e-5);
    }
}
