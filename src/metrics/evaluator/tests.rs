//! Tests the metrics of weights, the best weights in hindsight, and the bounds on regret.

use ndarray::{Array1, Array2, array};

use super::*;
use crate::engine::reference::project;
use crate::learner::{Parameters, Structure};
use crate::testing::{sweep, sweep_on};
use crate::{EngineKind, Outcome, Sweep, Table};

fn run(sweep: &Sweep) -> Vec<Outcome> {
    sweep.run(&sweep.engine(EngineKind::Cpu).unwrap()).unwrap()
}

#[track_caller]
fn assert_metrics(outcome: &Outcome, expected: &[(Metric, f64)]) {
    for &(metric, expected) in expected {
        let found = outcome.metric(metric).unwrap();
        assert!((found - expected).abs() < 1e-6, "{metric} is {found}, not {expected}");
    }
}

/// The perceptron errs on the first and third rows, and ends at (1, −1, 0).
#[test]
fn a_classifiers_metrics_are_as_worked_by_hand() {
    let rows = array![
        [1., 0., 0.],
        [2., 0., 0.],
        [0., 1., 0.],
        [1., 2., 0.],
        [0., 0., 1.],
        [3., 0., 0.],
        [0., 3., 0.]
    ];
    let table = Table::new(rows, array![1., 1., 0., 1., 1., 1., 0.]).unwrap();
    let spec = "task = 'classification'
                data = { source = 'table', holdout = 4, passes = 1 }
                learner = [{ algorithm = 'perceptron' }]";
    let expected = [
        (Metric::Mistakes, 2.0),
        (Metric::Updates, 2.0),
        (Metric::ZeroShare, 1.0 / 3.0),
        (Metric::Objective, 0.0),
        (Metric::TestError, 0.5),
    ];
    assert_metrics(&run(&sweep_on(table, spec))[0], &expected);
}

/// The weights are 0, 1 and then 1.25. In hindsight, `(w − 2)² + (w − 2)² + w²` is least at 4/3.
#[test]
fn weight_regret_and_its_bound_are_as_worked_by_hand() {
    let table = Table::new(Array2::ones((3, 1)), array![2.0, 2.0, 5.0]).unwrap();
    let spec = "task = 'regression'
                data = { source = 'table', holdout = 1, passes = 1 }
                evaluate.regret = true
                learner = [{ algorithm = 'ogd', schedule = 'constant', rate = 0.25, l2 = 1 }]";
    let (regret, bound) = (4.0 + 1.5 - 8.0 / 3.0, 16.0 / 9.0 / 0.5 + 0.25 * 16.0);
    let expected = [
        (Metric::Regret, regret),
        (Metric::RegretBound, bound),
        (Metric::BoundRatio, regret / bound),
        (Metric::ObservedGradient, 4.0),
        (Metric::MeanLoss, 2.5),
        (Metric::Objective, 0.75 * 0.75 + 1.25 * 1.25 / 2.0),
        (Metric::TestRmse, 3.75),
    ];
    assert_metrics(&run(&sweep_on(table, spec))[0], &expected);
}

/// A sweep of every set, under each loss and regulariser for which some weights are best. Its first
/// stops have fewer rounds than features.
fn every_problem() -> Sweep {
    let bounded = "['simplex', 'l1-ball', 'l2-ball', 'box']";
    sweep(&format!(
        "task = 'regression'
         data = {{ source = 'linear', features = 4, rounds = 200, seeds = 2, scale_ratio = 10, noise = 0.5 }}
         evaluate = {{ regret = true, curve_points = 6 }}
         learner = [
           {{ algorithm = 'ogd', set = {bounded}, loss = ['squared', 'linear'], l2 = [0, 0.5], radius = [0.3, 50] }},
           {{ algorithm = 'ogd', set = 'simplex', cap = 0.3, loss = ['squared', 'linear'] }},
           {{ algorithm = 'ogd', set = ['free', 'budget'], schedule = 'constant', l2 = [0, 0.5] }},
           {{ algorithm = 'ogd', set = ['l2-ball', 'budget'], loss = 'linear', schedule = 'inverse', l2 = 0.5, rate = 2 }},
           {{ algorithm = ['truncated-gradient', 'dual-averaging'], set = ['free', 'l2-ball'], schedule = 'constant', l1 = 0.1, l2 = [0, 0.5] }},
           {{ algorithm = ['dual-averaging', 'adagrad'], set = 'box', lower = [-1, 0.2], loss = ['squared', 'linear'], l1 = 0.1, rate = [0.01, 1] }},
         ]"
    ))
}

/// A random search, which knows nothing of the solver, must approach its result but not beat it.
#[test]
fn no_weights_beat_the_best_in_hindsight() {
    use rand::{RngExt, SeedableRng};

    let (sweep, mut rng) = (every_problem(), rand::rngs::ChaCha8Rng::seed_from_u64(0));
    for setting in 0..sweep.spec.settings.len() {
        let batch = sweep.batch(&[setting], sweep.seeds(0..1));
        let (structure, parameters): (Structure, Parameters) =
            (batch.structure, batch.settings.get(0));
        let comparators = HindsightCache::default().comparators(&batch, &[2, 30], &|| false);
        for (stop, rounds) in [2, 30].into_iter().enumerate() {
            let (best, rows) = (comparators.get(0, 0, stop), batch.feed.rows(0, 0..rounds));
            let total = |w: &Array1<f64>| {
                let penalty = parameters[Parameter::L1] * w.abs().sum()
                    + parameters[Parameter::L2] * w.dot(w) / 2.0;
                rows.iter()
                    .map(|(x, y)| loss::value(structure.loss, w.dot(&x), y) + penalty)
                    .sum::<f64>()
            };
            let mut rival = project(structure, &parameters, Array1::zeros(4));
            let mut least = total(&rival);
            for _ in 0..6000 {
                let reach = 10_f64.powf(rng.random_range(-4.0..2.0));
                let moved = rival.mapv(|w| {
                    w + reach * f64::from(rng.random_range(-1..=1)) * rng.random::<f64>()
                });
                let moved = project(structure, &parameters, moved);
                if total(&moved) < least {
                    (least, rival) = (total(&moved), moved);
                }
            }
            let place =
                format!("{structure:?} {parameters:?} at {rounds}: {best:?} against {least}");
            assert!(best.gap < 1e-8 && best.value - best.gap <= least + 1e-11, "{place}");
            assert!(least - best.value < 2e-2 * (1.0 + least.abs()), "{place}");
        }
    }
}

#[test]
fn no_learner_passes_its_textbook_bound() {
    let outcomes = run(&every_problem());
    let ratios: Vec<f64> =
        outcomes.iter().map(|each| each.metric(Metric::BoundRatio).unwrap()).collect();
    let greatest = ratios.into_iter().fold(0.0, f64::max);
    assert!(greatest <= 1.0, "{greatest}");
    assert!(greatest > 0.5, "the bounds say nothing");
}

#[test]
fn no_bound_is_claimed_where_its_assumptions_fail() {
    let spec = "task = 'regression'
                data = { source = 'linear', rounds = 20 }
                evaluate.regret = true
                learner = [{ algorithm = ['ogd', 'adagrad'] },
                           { algorithm = 'ogd', schedule = 'inverse', rate = 0.1, l2 = 9 },
                           { algorithm = 'sgd', schedule = 'constant', average = true },
                           { algorithm = 'sgd', schedule = 'constant', momentum = 0.5 }]";
    for outcome in run(&sweep(spec)) {
        assert!(
            outcome.metric(Metric::Regret).is_some()
                && outcome.metric(Metric::RegretBound).is_none()
        );
    }
}

#[test]
fn a_learners_metrics_do_not_depend_on_its_batch() {
    let outcomes = |rates: &str, seeds: &str| {
        run(&sweep(&format!(
            "task = 'regression'
             data = {{ source = 'linear', features = 5, rounds = 300, holdout = 0.1, seeds = {seeds} }}
             evaluate.regret = true
             learner = [{{ algorithm = 'sgd', rate = {rates} }}]"
        )))
    };
    let (all, one) =
        (outcomes("{ log = [1e-4, 0.01], count = 4000 }", "3"), outcomes("0.01", "[2]"));
    assert_eq!(all[all.len() - 1].metrics, one[0].metrics);
    assert!(one[0].metric(Metric::TestRmse).is_some());
}
