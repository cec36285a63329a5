//! Tests of rules on every engine: against outside oracles, the classic learners' own formulas, and
//! the reference.

use ndarray::{Array1, Array2, array};

use super::classics::race;
use super::precision;
use crate::data::Table;
use crate::engine::host::HostEngine;
use crate::engine::reference::loss;
use crate::engine::{Backend, EngineKind};
use crate::learner::Loss;
use crate::report::terminal;
use crate::rule::tests::random_rule;
use crate::testing::{OracleCases, assert_restores, assert_verifies, sweep, sweep_on};
use crate::verify;

pub fn the_catalogue_agrees_with_its_oracles(backend: &dyn Backend) {
    let (cases, host) =
        (OracleCases::read("catalogue.json"), HostEngine::new(None, &|| false).unwrap());
    for case in &cases.online {
        let (block, table) = (case.learner.to_string(), cases.table(case));
        let is_on_host = block.contains("rls");
        if backend.describe(1).engine != EngineKind::Reference && !is_on_host {
            let spec = format!("task = '{}'\n[[learner]]\n{block}", case.task);
            assert_verifies(&sweep_on(table.clone(), &spec), backend);
        }
        let (_, weights) =
            race(if is_on_host { &host } else { backend }, &case.task, &table, &block);
        let gap =
            (weights - Array1::from(case.weights.clone())).abs().fold(0.0, |most, it| it.max(most));
        // An oracle that computes in float32 cannot be met more closely than that.
        let allowed = precision(backend, if case.is_float32 { 2e-6 } else { 1e-9 }, 2e-5);
        assert!(gap < allowed, "off by {gap:e}:\n{block}");
    }
}

/// The classic learners' updates, as their papers have them.
pub fn the_classic_texts_follow_their_formulas(backend: &dyn Backend) {
    let cases = OracleCases::read("scikit-learn.json");
    let table = cases.table(cases.online.iter().find(|it| it.task == "regression").unwrap());
    let soft = |u: f64, c: f64| u.signum() * (u.abs() - c).max(0.0);
    let (l1, l2, delta, momentum) = (0.05, 0.1, 0.01, 0.6);
    // Each takes η, t, φ′·x, the weight and its memory, and returns the last two anew.
    type Formula<'a> = &'a dyn Fn(f64, f64, f64, f64, f64) -> (f64, f64);
    let formulas: [(&str, Formula); 5] = [
        ("algorithm = 'ogd'", &|rate, t, g, w, _| (w - rate / t.sqrt() * (g + l2 * w), 0.0)),
        (
            "algorithm = 'truncated-gradient', schedule = 'inverse', l1 = 0.05",
            &|rate, t, g, w, _| (soft(w - rate / t * (g + l2 * w), rate / t * l1), 0.0),
        ),
        ("algorithm = 'dual-averaging', l1 = 0.05", &|rate, t, g, _, sum| {
            let reach = rate * t.sqrt();
            (soft(-reach * (sum + g) / t, reach * l1) / (1.0 + reach * l2), sum + g)
        }),
        ("algorithm = 'adagrad', l1 = 0.05, delta = 0.01", &|rate, _, g, w, squares| {
            let squares = squares + (g + l2 * w).powi(2);
            let rate = rate / (delta + squares.sqrt());
            (soft(w - rate * (g + l2 * w), rate * l1), squares)
        }),
        (
            "algorithm = 'sgd', order = 'given', schedule = 'constant', momentum = 0.6",
            &|rate, _, g, w, m| {
                let m = momentum * m + g + l2 * w;
                (w - rate * (g + l2 * w + momentum * m), m)
            },
        ),
    ];
    for (keys, formula) in formulas {
        let [mut w, mut memory] = [(); 2].map(|()| Array1::zeros(table.features().ncols()));
        for (t, (x, y)) in (1..).zip(table.iter()) {
            let slope = loss::slope(Loss::Squared, w.dot(&x), y);
            for at in 0..w.len() {
                (w[at], memory[at]) = formula(0.02, t.into(), slope * x[at], w[at], memory[at]);
            }
        }
        let block = format!("{keys}, rate = 0.02, l2 = 0.1").replace(", ", "\n");
        let gap = (race(backend, "regression", &table, &block).1 - &w).abs().sum();
        assert!(gap < precision(backend, 1e-12, 5e-6) && w.abs().sum() > 0.01, "{keys}: {gap:e}");
    }
}

pub fn the_papers_threshold_rule_as_text_is_apas(backend: &dyn Backend) {
    let sweep = sweep(
        "data = { assets = 20, rounds = 150, seeds = 2 }
         evaluate = { regret = true, regret_grid = 4 }
         learner = [{ algorithm = 'apas', threshold = ['gradient', 'paper'], lambda = [0.02, 0.2], gradient_bound = 3 }]
         [rule.paper]
         parameters = { gradient_bound = 10 }
         scalars = { travelled = 0 }
         threshold = '''
         epsilon -= clip(abs(r), epsilon_min, epsilon_max) * sqrt(epsilon_max / (epsilon_min * t)) / gradient_bound * g
         travelled += abs(g)'''",
    );
    let [built_in, written] = [[0, 1], [2, 3]].map(|it| sweep.batch(&it, vec![0, 1]));
    let [expected, found] = [&built_in, &written].map(|it| super::end_state(backend, it, 150).0);
    for (found, expected) in found.iter().zip(&expected) {
        let numbers = |it: &crate::engine::Tally| {
            [it.epsilon, it.squared_error, it.regret.as_ref().unwrap().total()]
        };
        for (found, expected) in numbers(found).into_iter().zip(numbers(expected)) {
            assert!(
                (found / expected - 1.0).abs() < precision(backend, 1e-10, 1e-4),
                "{found} is not {expected}"
            );
        }
    }
    assert_restores(backend, &written, 40);
    if backend.describe(1).engine != EngineKind::Reference {
        assert_verifies(&sweep, backend);
    }
}

/// The rows are x = 1, 0, 2, 1 in every feature, with y = 1.
pub fn bad_state_is_a_divergence_in_its_round_and_an_unselected_value_is_harmless(
    backend: &dyn Backend,
) {
    let rows = Array2::from_shape_fn((4, 33), |(round, _)| [1.0, 0.0, 2.0, 1.0][round]);
    let table = Table::new(rows, array![1.0, 1.0, 1.0, 1.0]).unwrap();
    let cases = [
        ("m = a / x", Some(2)),
        ("m = where(x > 0, a / x, 0) + where(t > 9, log(-x), 0)", None),
        ("m = maximum(sqrt(a - x), 0)", Some(3)),
        ("m = x / (sqrt(a - x) + 1)", Some(3)),
        ("m = where(x < 2, x / sqrt(a - x), 0) + a / (sqrt(1 / x) + 1)", None),
        ("m = clip(0 * w, log(a - x - 0.5), 1)", Some(1)),
        ("s = 0**t + (-a)**t + 0**(t - 1)", None),
        ("s = max(sqrt(a - x))", Some(3)),
        ("s = where(sqrt(a - 2 * t) < 1, 1e15, 0)", None),
        ("s = 1e5 * (s + a)", Some(3)),
        ("m = 1e5 * (m + a)", Some(3)),
        ("u = a + 0 * x; m = 1e5 * m + u; w += 1e-30 * (u + a * m)", Some(4)),
        ("m = m + a * 4e13 * (1 + 0 * x)", Some(3)),
    ];
    let with_state = cases.map(|(line, round)| {
        (format!("vectors.m = 0\nscalars.s = 0\nupdate = 'w += 0 * x; {line}'"), round)
    });
    // This one is plain descent, whose fused loop does not look at the weights in every round.
    let of_descent = ("update = 'w += a * where(t == 4, 2e14, 1e-3) * x'".into(), Some(4));
    for (keys, expected) in with_state.into_iter().chain([of_descent]) {
        let block = format!(
            "algorithm = 'r'\na = {{ linear = [1.1, 1.2], count = 999 }}\n[rule.r]\nparameters.a = 1\n{keys}"
        );
        let (tallies, _) = race(backend, "regression", &table, &block);
        assert!(
            tallies.iter().all(|it| it.diverged_in == expected),
            "{keys}: {:?}",
            tallies[0].diverged_in
        );
    }
}

/// Its settings share a pack, in which only some lanes have a threshold.
pub fn an_adaptive_proximal_step_is_the_same_whatever_its_neighbours(backend: &dyn Backend) {
    let sweep = sweep(
        "task = 'regression'
         data = { source = 'linear', features = 33, rounds = 60 }
         learner = [{ algorithm = 'adagrad', rate = 0.1, l1 = [0, 0.5] }]",
    );
    let weights =
        |settings: &[u64]| super::end_state(backend, &sweep.batch(settings, vec![0]), 60).1;
    let together = weights(&[0, 1]);
    assert_eq!(together.row(0), weights(&[0]).row(0));
    assert_ne!(together.row(0), together.row(1));
    assert_verifies(&sweep, backend);
}

pub fn random_rules_match_the_reference(backend: &dyn Backend) {
    // A GPU compiles a kernel for each rule.
    let cases = if backend.describe(1).engine == EngineKind::Gpu { 10 } else { 150 };
    let cases = std::env::var("REGRETTA_CASES").map_or(cases, |count| count.parse().unwrap());
    let mut doubted = 0;
    for seed in 0..cases {
        let rounds = if seed % 4 == 3 { 200_000 } else { 20 };
        let spec = format!(
            "task = 'regression'
             data = {{ source = 'linear', features = {}, rounds = {rounds}, seeds = 3 }}
             learner = [{{ algorithm = 'random', a = [0.3, 0.9], l2 = [0, 0.1], set = '{}' }}]
             {}",
            [3, 33, 10, 70, 1][seed as usize % 5],
            ["free", "free", "box", "free", "l2-ball", "free", "simplex"][seed as usize % 7],
            random_rule(seed)
        );
        let sweep = sweep(&spec);
        let verification = verify::briefly(&sweep, backend).unwrap();
        assert!(verification.holds(), "{spec}\n{}", terminal::verification(&verification));
        assert_restores(backend, &sweep.first_batch(), 10);
        doubted += u64::from(!verification.doubts.is_empty());
    }
    assert!(10 * doubted <= cases, "{doubted} of {cases} rules could not be judged");
}
