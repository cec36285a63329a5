//! These tests check that degenerate but ordinary data are never taken for a fault of the engine.

use ndarray::{Array1, Array2, Axis};
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

use super::*;
use crate::engine::EngineOptions;
use crate::engine::gpu::GpuEngine;
use crate::report::terminal;
use crate::testing::sweep_on;
use crate::{Engine, Table};

/// A random table of returns of size 1e-6 to 0.5. Some tables have quiet rounds, repeated rows,
/// identical columns, few decimals, or an index that is the mean of its assets or one of them.
fn table(rng: &mut ChaCha8Rng) -> Table {
    let (rounds, assets) = (rng.random_range(3..60), *[1, 2, 3, 5, 12].choose(rng).unwrap());
    let scale = 10_f64.powf(rng.random_range(-6.0..-0.7));
    let [has_quiet, has_repeats, has_twins, is_rounded] = [(); 4].map(|()| rng.random_bool(0.4));
    let mut rows = Array2::<f64>::zeros((rounds, assets));
    for round in 0..rounds {
        let size =
            scale * if has_quiet { *[0.0, 0.01, 1.0, 1.0].choose(rng).unwrap() } else { 1.0 };
        let mut row = Array1::from_shape_simple_fn(assets, || {
            let r = (size * rng.sample::<f64, _>(StandardNormal)).clamp(-0.5, 0.5);
            let unit = 10_f64.powf(scale.log10().floor() - 1.0);
            if is_rounded { (r / unit).round() * unit } else { r }
        });
        if has_twins {
            row[assets - 1] = row[0];
        }
        if has_repeats && round > 0 && rng.random_bool(0.5) {
            row.assign(&rows.row(round - 1));
        }
        rows.row_mut(round).assign(&row);
    }
    let mean = rows.mean_axis(Axis(1)).unwrap();
    let targets = match rng.random_range(0..3) {
        0 => mean,
        1 => rows.column(0).to_owned(),
        _ => mean.mapv(|mean| {
            (mean + 0.1 * scale * rng.sample::<f64, _>(StandardNormal)).clamp(-0.5, 0.5)
        }),
    };
    Table::new(rows, targets).unwrap()
}

/// The learners under test have few structures, as each structure is a kernel to compile.
const LEARNERS: [&str; 7] = [
    "algorithm = 'pa', epsilon = [0, 1e-9, 1e-4]",
    "algorithm = 'pa', set = 'free', variant = 'pa2', epsilon = [0, 1e-4]",
    "algorithm = 'pas', lambda = [1e-4, 0.1], epsilon = [0, 1e-4]",
    "algorithm = 'apas', lambda = [1e-4, 1e-2, 1]",
    "algorithm = 'apas', lambda = [1e-6, 0.1], epsilon_min = [1e-12, 1e-8], epsilon_max = 1e-6",
    "algorithm = 'apas', penalty = 'switching', penalty_weight = 1e-3, lambda = [1e-3, 0.1]",
    "algorithm = 'ogd', set = 'simplex', rate = [0.01, 10]",
];

/// Each case has its own seed. `REGRETTA_CASES` asks for more of them.
fn assert_no_false_alarm(backend: &dyn Backend, cases: u64) {
    let cases = std::env::var("REGRETTA_CASES").map_or(cases, |count| count.parse().unwrap());
    let alarm = |seed| {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let learner = LEARNERS.choose(&mut rng).unwrap();
        let extra = *["", "backtest.cost = 0.001", "regret"].choose(&mut rng).unwrap();
        let extra = match extra {
            "regret" if learner.contains("pas'") => "evaluate = { regret = true, regret_grid = 3 }",
            "regret" if learner.contains("ogd") => "evaluate.regret = true",
            "regret" => "",
            other => other,
        };
        let spec = format!("{extra}\nlearner = [{{ {learner} }}]");
        let sweep = sweep_on(table(&mut rng), &spec);
        let verification = thoroughly(&sweep, backend, &|_| {}).unwrap();
        let failed = verification.checks.iter().filter(|check| !check.holds());
        let failed: Vec<_> = failed.collect();
        (!failed.is_empty())
            .then(|| format!("seed {seed}: {}, {spec:?}: {failed:?}", terminal::size(&sweep)))
    };
    let alarms: Vec<String> = (0..cases).filter_map(alarm).collect();
    assert!(alarms.is_empty(), "{} alarms:\n{}", alarms.len(), alarms.join("\n"));
}

#[test]
fn degenerate_data_raise_no_false_alarm() {
    assert_no_false_alarm(&*Engine::cpu(None).unwrap().backend, 1000);
}

#[test]
fn degenerate_data_raise_no_false_alarm_on_gpu() {
    assert_no_false_alarm(&GpuEngine::for_tests(&EngineOptions::default()), 60);
}
