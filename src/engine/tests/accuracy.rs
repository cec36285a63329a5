//! Tests of the engines' numbers against outside oracles, and against the reference.

use ndarray::{Array1, Array2};
use serde::Deserialize;

use super::{batch, end_state, keys, precision, states};
use crate::Spec;
use crate::data::csv_file::tests::read_case;
use crate::data::{Source, Table, ValueKind};
use crate::engine::{Backend, Batch, Observers, windows};
use crate::learner::{Algorithm, Loss, Parameters, Structure, Threshold};
use crate::testing::{assert_verifies, case_file, sweep};

#[derive(Deserialize)]
struct Trajectory {
    learner: toml::Table,
    predictions: Vec<f64>,
    weights: Vec<f64>,
    /// ε in each round, where it is learned.
    #[serde(default)]
    epsilons: Vec<f64>,
}

pub fn follows_the_oracles_trajectories(backend: &dyn Backend) {
    let source =
        Source::Table(read_case(case_file("small-returns.csv"), "INDEX", ValueKind::Returns));
    let cases = std::fs::read(case_file("trajectories.json")).unwrap();
    let tolerance = precision(backend, 1e-8, 1e-6);
    for case in serde_json::from_slice::<Vec<Trajectory>>(&cases).unwrap() {
        let settings = Spec::parse(&format!("[[learner]]\n{}", case.learner)).unwrap().settings;
        let batch = batch(&source, settings.grid(0).structure, vec![settings.parameters(0)]);
        let states = states(backend, &batch, windows(0..60, 1));

        let tallies = || states.iter().map(|(tallies, _)| &tallies[0]);
        let pairs = (tallies().map(|tally| tally.prediction).zip(&case.predictions))
            .chain(tallies().map(|tally| tally.epsilon).zip(case.epsilons.iter().skip(1)))
            .chain(states[59].1.iter().copied().zip(&case.weights));
        for (found, expected) in pairs {
            assert!(
                (found - expected).abs() < tolerance,
                "{found} is not {expected} for\n{}",
                case.learner
            );
        }
    }
}

/// Plain float32 sums would err by 1e-3 here, and `log(1 + z)` by 1e-2.
pub fn sums_of_tiny_log_returns_stay_accurate(backend: &dyn Backend) {
    const ROUNDS: u32 = 100_000;
    let (x, y) = (f64::from(3e-6_f32), f64::from(1e-6_f32));
    let table = Table::new(
        Array2::from_elem((ROUNDS as usize, 1), x),
        Array1::from_elem(ROUNDS as usize, y),
    );
    let source = Source::Table(table.unwrap());
    let structure = Structure::tracking(Algorithm::Pa);
    let observers = Observers { excess_return: true, ..Observers::default() };
    let batch = Batch { observers, ..batch(&source, structure, vec![Parameters::default()]) };

    let tally = &end_state(backend, &batch, ROUNDS).0[0];
    let mean = |sum: f64| sum / f64::from(ROUNDS);
    assert!((mean(tally.squared_error) / (x - y).powi(2) - 1.0).abs() < 3e-7, "{tally:?}");
    assert!((mean(tally.excess_return) / (x.ln_1p() - y.ln_1p()) - 1.0).abs() < 3e-7, "{tally:?}");
}

pub fn every_structure_matches_the_reference(backend: &dyn Backend) {
    // Regret is taken for every other structure; hedge always runs its code.
    for (structure, regret) in Structure::all().into_iter().zip([true, false].into_iter().cycle()) {
        let spec = format!(
            "data = {{ assets = 37, rounds = 40, seeds = 2 }}
             evaluate = {{ warmup = 10, regret = {regret}{grid} }}
             [[learner]]
             lambda = [1e-3, 0.1, 3]
             {keys}",
            grid = if regret || structure.threshold == Threshold::Hedge {
                ", regret_grid = 6"
            } else {
                ""
            },
            keys = keys(structure, 37),
        );
        assert_verifies(&sweep(&spec), backend);
    }
}

pub fn every_width_matches_the_reference(backend: &dyn Backend) {
    for assets in [1, 2, 33, 100, 471, 5000, 8192] {
        let spec = format!(
            "data = {{ assets = {assets}, rounds = 34, seeds = 2 }}
             evaluate.regret_grid = 4
             learner = [{{ algorithm = 'apas', threshold = ['gradient', 'hedge'], lambda = [1e-3, 0.02, 0.5] }}]"
        );
        assert_verifies(&sweep(&spec), backend);
    }
}

pub fn every_market_matches_the_reference(backend: &dyn Backend) {
    let path = toml::Value::from(case_file("small-returns.csv").to_str().unwrap());
    let fitted = format!("source = 'fitted', path = {path}, target = 'INDEX', values = 'returns'");
    for data in
        ["returns_df = 3, noise_df = 9", &fitted, &format!("{fitted}, assets = 3, returns_df = 4")]
    {
        let spec = format!(
            "data = {{ {data}, rounds = 50, seeds = 9 }}\nlearner = [{{ algorithm = 'apas' }}]"
        );
        assert_verifies(&sweep(&spec), backend);
    }
}

pub fn every_gradient_rule_matches_the_reference(backend: &dyn Backend) {
    for (structure, features) in
        Structure::gradient_rules().into_iter().zip([37, 3, 130].into_iter().cycle())
    {
        let is_bounded = structure.set.is_bounded() || structure.loss == Loss::Squared;
        let spec = format!(
            "task = 'classification'
             data = {{ source = 'linear', features = {features}, rounds = 40, seeds = 2 }}
             evaluate = {{ warmup = 10, regret = {regret} }}
             [[learner]]
             {keys}",
            regret = structure.has_weight_regret() && is_bounded,
            keys = keys(structure, features),
        );
        assert_verifies(&sweep(&spec), backend);
    }
}

pub fn every_stream_matches_the_reference(backend: &dyn Backend) {
    let path = toml::Value::from(case_file("small-returns.csv").to_str().unwrap());
    let file =
        format!("path = {path}, target = 'INDEX', shuffle = true, holdout = 0.2, passes = 2");
    let cases = [
        (
            "regression",
            "source = 'linear', features = 500, rounds = 50, nonzero = 9, scale_ratio = 1e3",
        ),
        ("regression", "assets = 8, rounds = 20, passes = 3"),
        ("regression", &file),
        ("regression", "source = 'cycle', features = 5, rounds = 50, longest = 9, y = [0, 3]"),
        ("regression", "source = 'cycle', rows = [[1, 0.1], [-0.3, 2]], rounds = 50"),
        ("classification", "source = 'cycle', features = 4, rounds = 30, passes = 2"),
        ("regression", "assets = 9, rounds = 50, switch_every = 7"),
        ("regression", "source = 'linear', features = 70, rounds = 50, switch_every = 1"),
        ("classification", "features = 4, rounds = 50, switch_every = 20, holdout = 5"),
        ("classification", "features = 2, rounds = 50, margin = [1e-3, 0.9]"),
        ("classification", "features = 100, rounds = 50"),
        ("classification", "source = 'coin-flip', features = 1, rounds = 50"),
    ];
    for (task, data) in cases {
        let spec = format!(
            "task = '{task}'
             data = {{ {data}, seeds = 9 }}
             learner = [{{ algorithm = 'pa', variant = 'pa1' }}, {{ algorithm = 'sgd', intercept = true }}]"
        );
        assert_verifies(&sweep(&spec), backend);
    }
}

pub fn a_long_run_matches_the_reference(backend: &dyn Backend) {
    let spec = "data = { assets = 33, rounds = 100_000 }
                evaluate.warmup = 1000
                learner = [{ algorithm = 'apas', lambda = [1e-3, 0.01, 0.1] }]";
    assert_verifies(&sweep(spec), backend);
}

pub fn every_rule_with_carries_matches_the_reference_and_is_restored(backend: &dyn Backend) {
    let learners = [
        "algorithm = 'sgd', average = true, l2 = 0.1",
        "algorithm = 'adagrad', l1 = 0.1",
        "algorithm = 'dual-averaging', l1 = 0.1",
        "algorithm = 'sgd', momentum = 0.9",
        "algorithm = 'ogd', set = 'l1-ball', radius = 0.3",
        "algorithm = 'ogd', set = 'l2-ball', radius = 0.3",
    ];
    for learner in learners {
        let sweep = sweep(&format!(
            "task = 'regression'
             data = {{ source = 'linear', features = 37, rounds = 1e6 }}
             learner = [{{ {learner} }}]"
        ));
        let verification = crate::verify::briefly(&sweep, backend).unwrap();
        assert!(
            verification.holds() && verification.doubts.is_empty(),
            "{learner}: {verification:?}"
        );
        assert!(sweep.first_batch().observers.is_compensated);
        crate::testing::assert_restores(backend, &sweep.first_batch(), 10_000);
    }
}
