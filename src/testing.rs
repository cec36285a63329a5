//! Fixtures and assertions that the tests of several modules share.

use std::path::{Path, PathBuf};

use ndarray::{Array1, Array2};
use proptest::test_runner::{Config, RngSeed};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use serde::Deserialize;

use crate::engine::{Backend, Batch};
use crate::report::terminal;
use crate::{Spec, Sweep, Table, verify};

/// A proptest configuration that draws the same cases on every run.
pub fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(2024),
        failure_persistence: None,
        max_shrink_iters: 16,
        ..Config::default()
    }
}

pub fn case_file(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases").join(name)
}

/// Data, and other programs' weights for it, as a script in `benches/peers` wrote them.
#[derive(Deserialize)]
pub struct OracleCases {
    rows: Vec<Vec<f64>>,
    targets: Vec<f64>,
    /// Cases with the weights after one pass in the given order.
    pub online: Vec<OracleCase>,
    /// Cases with the weights at the optimum.
    #[serde(default)]
    pub batch: Vec<OracleCase>,
}

#[derive(Deserialize)]
pub struct OracleCase {
    pub task: String,
    pub learner: toml::Table,
    pub weights: Vec<f64>,
    #[serde(default)]
    pub is_float32: bool,
    /// The case's own rows, if it does not take the common ones.
    rows: Option<Vec<Vec<f64>>>,
}

impl OracleCases {
    pub fn read(name: &str) -> Self {
        serde_json::from_slice(&std::fs::read(case_file(name)).unwrap()).unwrap()
    }

    /// The data for `case`. A classifier's labels are the signs of the targets.
    pub fn table(&self, case: &OracleCase) -> Table {
        let rows = case.rows.as_ref().unwrap_or(&self.rows);
        let rows = Array2::from_shape_vec((rows.len(), rows[0].len()), rows.concat());
        let targets = Array1::from(self.targets.clone());
        Table::new(
            rows.unwrap(),
            if case.task == "regression" { targets } else { targets.signum() },
        )
        .unwrap()
    }
}

pub fn sweep(spec: &str) -> Sweep {
    Sweep::new(Spec::parse(spec).unwrap()).unwrap()
}

pub fn sweep_on(table: Table, spec: &str) -> Sweep {
    Sweep::with_table(Spec::parse(spec).unwrap(), table).unwrap()
}

#[track_caller]
pub fn assert_verifies(sweep: &Sweep, backend: &dyn Backend) {
    let verification = verify::thoroughly(sweep, backend, &|_| {}).unwrap();
    assert!(
        verification.holds(),
        "{:?}\n{}\n{}",
        sweep.spec.settings.grid(0).structure,
        terminal::size(sweep),
        terminal::verification(&verification)
    );
}

/// Checks that a race saved halfway to round `end`, and restored into another race, ends as the
/// unbroken one does.
pub fn assert_restores(backend: &dyn Backend, batch: &Batch, end: u32) {
    let middle = end / 2;
    let [mut unbroken, mut restored] = [(); 2].map(|()| backend.start(batch).unwrap());
    unbroken.advance(0..middle, &|_| {}).unwrap();
    let state = unbroken.save().unwrap();
    assert!(restored.restore(middle, &state[..state.len() - 4]).is_err());
    restored.restore(middle, &state).unwrap();
    let [unbroken, restored] = [unbroken, restored].map(|mut race| {
        race.advance(middle..end, &|_| {}).unwrap();
        (race.tallies().unwrap(), race.vectors(batch.structure.predictor()).unwrap())
    });
    assert!(unbroken == restored, "{:?}", batch.structure);
}

/// Returns that are hard on float32: huge, tiny, equal, tied, an ulp apart, or zero.
pub fn hard_returns(seed: u64, rounds: usize, features: usize) -> Table {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let mut rows = Array2::zeros((rounds, features));
    for mut row in rows.outer_iter_mut() {
        let (kind, [level, other]) =
            (rng.random_range(0..9), [(); 2].map(|()| rng.random_range(-0.9_f32..0.9)));
        row.map_inplace(|cell: &mut f64| {
            let draw = rng.random_range(-0.9_f32..0.9);
            *cell = f64::from(match kind {
                0 => 0.0,
                1 => level,
                2 => {
                    if draw < 0.0 {
                        level
                    } else {
                        other
                    }
                }
                3 => f32::from_bits(level.to_bits() + rng.random_range(0..3)),
                4 => {
                    if draw < -0.8 {
                        other
                    } else {
                        level + 1e-4 * draw
                    }
                }
                5 => 1e-6 * draw,
                6 => draw,
                _ => 0.03 * draw,
            });
        });
    }
    let mut target =
        || f64::from(rng.random_range(-0.9_f32..0.9) * [1.0, 0.02, 1e-6][rng.random_range(0..3)]);
    Table::new(rows, Array1::from_shape_simple_fn(rounds, &mut target)).unwrap()
}
