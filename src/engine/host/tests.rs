//! Tests of the host engine's learners: SLAIT, the greedy tracker, equal weights and dual coordinate descent.

use ndarray::{Array1, array};

use super::slait::fit;
use crate::data::{Market, Table};
use crate::engine::reference::loss;
use crate::learner::{ErrorMeasure, Parameter};
use crate::named::Named;
use crate::testing::{OracleCases, sweep, sweep_on};
use crate::{EngineKind, Metric};

fn window(assets: usize, rounds: u32) -> Table {
    Market::new(assets, 0, 1e-3).rows(0, 0..rounds)
}

/// The tracking error and its gradient, straight from their definition.
fn tracking_error(
    rows: &Table,
    measure: ErrorMeasure,
    weights: &Array1<f64>,
) -> (f64, Array1<f64>) {
    let mut shortfalls = &rows.targets() - &rows.features().dot(weights);
    if measure == ErrorMeasure::Dr {
        shortfalls.mapv_inplace(|shortfall| shortfall.max(0.0));
    }
    let rounds = shortfalls.len() as f64;
    (shortfalls.dot(&shortfalls) / rounds, rows.features().t().dot(&shortfalls) * (-2.0 / rounds))
}

/// No move of weight from one asset to another may lower the error.
#[test]
fn without_sparsity_slait_meets_the_optimality_conditions() {
    let shapes = [(1, 5, 1.0), (30, 200, 1.0), (30, 200, 0.05), (100, 100, 1.0), (200, 50, 0.02)];
    for ((assets, rounds, cap), &measure) in itertools::iproduct!(shapes, ErrorMeasure::ALL) {
        let rows = window(assets, rounds);
        let weights = fit(&rows, measure, cap, 0.0, &|| false);
        assert!((weights.sum() - 1.0).abs() < 1e-12);
        assert!(weights.iter().all(|weight| (0.0..=cap).contains(weight)));

        let (_, gradient) = tracking_error(&rows, measure, &weights);
        let slopes = || gradient.iter().zip(&weights);
        let to_sell = slopes().filter(|&(_, &w)| w > 0.0).map(|(&slope, _)| slope);
        let to_buy = slopes().filter(|&(_, &w)| w < cap).map(|(&slope, _)| slope);
        let gain = to_sell.fold(f64::MIN, f64::max) - to_buy.fold(f64::MAX, f64::min);
        // At equal weights the slopes differ by about 1e-5.
        assert!(gain < 1e-10, "{gain:e} for {measure} on {assets} × {rounds}");
    }
}

#[test]
fn slait_finds_the_few_assets_of_an_index() {
    let features = window(60, 40).features().to_owned();
    let mut truth = Array1::zeros(60);
    [(3, 0.5), (17, 0.3), (41, 0.2)].into_iter().for_each(|(at, weight)| truth[at] = weight);
    let rows = Table::new(features.clone(), features.dot(&truth)).unwrap();

    let weights = fit(&rows, ErrorMeasure::Ete, 1.0, 1e-7, &|| false);
    assert_eq!(weights.mapv(|weight| weight > 0.0), truth.mapv(|weight| weight > 0.0));
    assert!((weights - truth).iter().all(|gap| gap.abs() < 1e-3));
}

#[test]
fn sparsity_trades_error_for_holdings() {
    let rows = window(100, 126);
    for &measure in ErrorMeasure::ALL {
        let fits = [1e-8, 1e-7, 1e-6].map(|sparsity| {
            let weights = fit(&rows, measure, 1.0, sparsity, &|| false);
            let holdings = weights.iter().filter(|&&weight| weight > 0.0).count();
            (holdings, tracking_error(&rows, measure, &weights).0)
        });
        assert!(fits.is_sorted_by(|a, b| a.0 > b.0 && a.1 < b.1), "{fits:?}");
    }
}

/// The index is the first asset for three rounds and then the second.
#[test]
fn slait_holds_each_fit_until_the_next_and_sees_only_the_past() {
    let features = Array1::from_iter([0.1, -0.1].repeat(8)).into_shape_with_order((8, 2)).unwrap();
    let targets = array![0.1, 0.1, 0.1, -0.1, -0.1, -0.1, -0.1, -0.1];
    let spec = "evaluate.curve_points = 8
                learner = [{ algorithm = ['slait', 'equal-weight'], window = 2, rebalance = 3 }]";
    let sweep = sweep_on(Table::new(features, targets).unwrap(), spec);
    let outcomes = sweep.run(&sweep.engine(EngineKind::Cpu).unwrap()).unwrap();

    // Equal weights err by 0.1, the first fit by 0.2 once the index changes, and the next by 0.
    let squares = [[1, 2, 2, 6, 10, 10, 10, 10], [1, 2, 3, 4, 5, 6, 7, 8]];
    for (outcome, squares) in outcomes.iter().zip(squares) {
        for ((rounds, rmse), squares) in (1..).zip(outcome.curve(Metric::Rmse)).zip(squares) {
            let expected = 0.1 * (f64::from(squares) / f64::from(rounds)).sqrt();
            assert!((rmse.unwrap() - expected).abs() < 1e-6, "{rmse:?} after {rounds}");
        }
    }
    assert_eq!(
        outcomes.iter().map(|each| each.metric(Metric::Updates)).collect::<Vec<_>>(),
        [Some(3.0), None]
    );
}

/// The index is three of 30 assets for 40 rounds, and then the last of them gives way to a fourth.
#[test]
fn the_greedy_tracker_finds_an_index_and_leaves_it_later_the_more_loyal_it_is() {
    let features = window(30, 100).features().to_owned();
    let index = |(round, x): (usize, ndarray::ArrayView1<f64>)| {
        0.5 * x[3] + 0.3 * x[17] + 0.2 * x[if round < 40 { 8 } else { 21 }]
    };
    let targets = features.outer_iter().enumerate().map(index).collect();
    let spec = "evaluate = { warmup = 30, curve_points = 7 }
                backtest.max_holdings = 4
                learner = [{ algorithm = 'greedy', window = 30, rebalance = 10, loyalty = [0, 1e9] }]";
    let sweep = sweep_on(Table::new(features, targets).unwrap(), spec);
    let outcomes = sweep.run(&sweep.engine(EngineKind::Cpu).unwrap()).unwrap();
    let squares = |setting: usize| {
        let curve = outcomes[setting].curve(Metric::Rmse).zip(1..);
        curve.map(|(rmse, stop)| rmse.unwrap().powi(2) * f64::from(10 * stop)).collect::<Vec<_>>()
    };
    let (fickle, loyal) = (squares(0), squares(1));
    assert!(fickle[0] < 1e-14 && fickle[1] > 1e-5 && fickle[6] - fickle[3] < 1e-14, "{fickle:?}");
    assert!(loyal[6] > fickle[6], "{loyal:?}");
}

#[test]
fn a_baselines_bits_depend_on_neither_engine_nor_threads() {
    let sweep = sweep(
        "data = { assets = 12, rounds = 60, seeds = 3 }
         learner = [{ algorithm = 'slait', measure = ['ete', 'dr'], window = 0.5, cap = 0.2 }]",
    );
    let [one, many] = [(EngineKind::Cpu, 1), (EngineKind::Reference, 5)].map(|(kind, threads)| {
        let options = crate::EngineOptions { threads: threads.try_into().ok(), ..kind.into() };
        sweep.run(&sweep.engine(options).unwrap()).unwrap()
    });
    assert_eq!(one, many);
}

#[test]
fn dual_coordinate_descent_reaches_scikit_learns_optimum_and_its_gap_says_how_far_it_is() {
    let cases = OracleCases::read("scikit-learn.json");
    for case in &cases.batch {
        let spec = format!(
            "task = '{}'
             data = {{ source = 'table', passes = 400 }}
             evaluate.curve_points = 400
             [[learner]]\n{}",
            case.task, case.learner
        );
        let (table, best) = (cases.table(case), Array1::from(case.weights.clone()));
        let sweep = sweep_on(table.clone(), &spec);
        let batch = sweep.first_batch();
        let losses = table.iter().map(|(x, y)| loss::value(batch.structure.loss, best.dot(&x), y));
        let optimum = losses.sum::<f64>() / f64::from(table.rounds())
            + batch.settings.get(0)[Parameter::L2] * best.dot(&best) / 2.0;

        let outcome = &sweep.run(&sweep.engine(crate::EngineKind::Cpu).unwrap()).unwrap()[0];
        let [objectives, gaps] = [Metric::Objective, Metric::DualityGap]
            .map(|metric| outcome.curve(metric).flatten().collect::<Vec<_>>());
        assert!(
            objectives.iter().zip(&gaps).all(|(objective, gap)| objective - gap <= optimum + 1e-12)
        );
        assert!(gaps[0] > 1e-3 && gaps[399] < 1e-10 && (objectives[399] - optimum).abs() < 1e-9);
    }
}
