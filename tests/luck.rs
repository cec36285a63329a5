//! Telling an edge from luck: the bootstrap, and the deflated ratio.

#[allow(dead_code, reason = "each test program uses a part of it")]
mod desk;

use desk::{Desk, number};
use ndarray::{Array1, Array2, Axis};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use statrs::distribution::{ContinuousCDF, Normal};

const RETURNS: &str = include_str!("cases/small-returns.csv");

fn resampling_desk() -> Desk {
    let desk = Desk::new(
        "data = { path = 'returns.csv', target = 'INDEX', values = 'returns', bootstrap = 5, seeds = 8 }
         backtest.cost = 0.001
         learner = [{ algorithm = 'pa', epsilon = 1e-3 }, { algorithm = 'equal-weight' }]
         compare = { baseline = 'equal-weight', value = 'rmse' }
         select = { minimise = 'turnover', also = 0 }",
    );
    desk.write("returns.csv", RETURNS);
    desk
}

#[test]
fn each_seed_of_a_bootstrap_is_the_history_that_data_prints_and_the_weights_are_of_the_real_one() {
    let desk = resampling_desk();
    assert!(!desk.expect(0, "run sweep.toml --out resampled").stderr.contains("every seed"));
    let (summary, gap) =
        (&desk.rows("resampled/summary.csv")[0], &desk.rows("resampled/comparison.csv")[0]);
    assert!(number(summary, "rmse_low") < number(summary, "rmse_high"));
    assert!(number(gap, "difference_low") < number(gap, "difference_high"));

    let plain = |file: &str, target: &str| {
        let data = format!("data={{path='{file}',target='{target}',values='returns'}}");
        desk.expect(0, &format!("run sweep.toml --set {data} --out {target} --no-report"));
    };
    desk.write("third.csv", &desk.expect(0, "data sweep.toml --seed 3").stdout);
    plain("third.csv", "y");
    assert_eq!(
        desk.rows("y/results.csv")[0]["rmse"],
        desk.rows("resampled/results.csv")[3]["rmse"]
    );
    plain("returns.csv", "INDEX");
    assert_eq!(desk.read("INDEX/weights.csv"), desk.read("resampled/weights.csv"));
    assert!(desk.expect(2, "run sweep.toml --set select.folds=2").stderr.contains("real history"));
}

#[test]
fn resampled_rows_reach_the_kernel_on_gpu() {
    resampling_desk().expect(0, "verify sweep.toml --engine gpu");
}

/// Runs a selection on five assets whose mean is the index but for noise. The first gains `edge` more
/// in every round than the index has of it.
fn deflated_ratio(desk: &Desk, seed: u64, edge: f64) -> f64 {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let mut rows =
        Array2::from_shape_simple_fn((250, 6), || 0.01 * rng.sample::<f64, _>(StandardNormal));
    let index =
        rows.slice(ndarray::s![.., ..5]).mean_axis(Axis(1)).unwrap() + 0.1 * &rows.column(5);
    rows.column_mut(5).assign(&index);
    rows.column_mut(0).mapv_inplace(|x| x + edge);
    let line =
        |row: ndarray::ArrayView1<f64>| row.mapv(|x| x.to_string()).to_vec().join(",") + "\n";
    desk.write(
        "returns.csv",
        &format!("A,B,C,D,E,I\n{}", rows.outer_iter().map(line).collect::<String>()),
    );
    desk.expect(
        0,
        "run sweep.toml --out out --force --no-report --no-check --no-checkpoint --threads 1",
    );
    number(&desk.rows("out/strategies.csv")[1], "deflated_ratio")
}

fn selecting_desk() -> Desk {
    Desk::new(
        "data = { path = 'returns.csv', target = 'I', values = 'returns' }
         backtest.periods = 252
         learner = [{ algorithm = 'pas', lambda = { log = [0.01, 10], count = 8 }, epsilon = [1e-4, 1e-3, 1e-2, 1] }]
         select = { maximise = 'information_ratio', folds = 1, history = true }",
    )
}

#[test]
fn markets_without_an_edge_seldom_seem_to_have_one() {
    let desk = selecting_desk();
    let false_alarms = (0..200).filter(|&seed| deflated_ratio(&desk, seed, 0.0) > 0.95).count();
    assert!(false_alarms <= 10, "{false_alarms} of 200");
    assert!(deflated_ratio(&desk, 0, 0.005) > 0.95);
}

#[test]
fn the_deflated_ratio_follows_from_the_tables() {
    let desk = selecting_desk();
    let reported = deflated_ratio(&desk, 1, 0.001);
    let ratios: Array1<f64> =
        desk.rows("out/results.csv").iter().map(|row| number(row, "information_ratio")).collect();
    let held =
        desk.rows("out/weight-history.csv").into_iter().filter(|row| row["strategy"] == "fixed");
    let active = held.zip(desk.rows("returns.csv")).map(|(weights, row)| {
        ["A", "B", "C", "D", "E"]
            .map(|it| number(&weights, it) * number(&row, it))
            .iter()
            .sum::<f64>()
            - number(&row, "I")
    });
    let active: Array1<f64> = active.collect();
    let standard = (&active - active.mean().unwrap()) / active.std(0.0);
    let [skewness, kurtosis] = [3, 4].map(|power| standard.powi(power).mean().unwrap());
    // The expected greatest of 32 standard normals is 2.09987, by the paper's approximation.
    let (ratio, by_luck) =
        (active.mean().unwrap() / active.std(1.0), 2.09987 * ratios.std(1.0) / 252_f64.sqrt());
    let spread = 1.0 - skewness * ratio + (kurtosis - 1.0) / 4.0 * ratio * ratio;
    let expected = Normal::standard().cdf((ratio - by_luck) * (249.0 / spread).sqrt());
    assert!(
        (reported - expected).abs() < 1e-4 && (0.01..0.999).contains(&expected),
        "{reported} {expected}"
    );
}
