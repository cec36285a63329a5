//! Faults are planted in the GPU engine, and verification must catch each.

use std::ops::Range;

use ndarray::Array2;

use super::*;
use crate::data::{Feed, Table};
use crate::engine::gpu::GpuEngine;
use crate::engine::{Batch, Description, EngineOptions, Observers, Race, Tally};
use crate::learner::{Structure, Vector};
use crate::testing::sweep;

fn apas_sweep() -> Sweep {
    sweep(
        "data = { rounds = 120, seeds = 4 }
         evaluate.warmup = 10
         learner = [{ algorithm = 'apas', epsilon_min = 5e-4, lambda = { log = [1e-3, 0.2], count = 300 } }]",
    )
}

fn failures(verification: &Verification) -> Vec<&'static str> {
    verification.checks.iter().filter(|check| !check.holds()).map(|check| check.name).collect()
}

/// Both the brief check and the thorough one must fail at `check`.
#[track_caller]
fn assert_caught(backend: &dyn Backend, check: &str) {
    for verification in
        [briefly(&apas_sweep(), backend), thoroughly(&apas_sweep(), backend, &|_| {})]
    {
        let failures = failures(&verification.unwrap());
        assert!(failures.contains(&check), "only {failures:?} failed");
    }
}

mod on_gpu {
    use super::*;

    #[test]
    fn the_honest_engine_passes_and_every_branch_is_tried() {
        let engine = GpuEngine::for_tests(&EngineOptions::default());
        assert!(briefly(&apas_sweep(), &engine).unwrap().holds());
        let verification = thoroughly(&apas_sweep(), &engine, &|_| {}).unwrap();
        assert_eq!((failures(&verification), verification.learners), (vec![], 128));
        for branch in ["passive", "aggressive", "|r| ≤ ν", "ε < ζ", "ε ≥ ζ"] {
            assert!(verification.branches[branch] > 100, "{branch}");
        }
    }

    #[test]
    fn lambda_off_by_a_thousandth() {
        let load = "setting = settings[place.setting];";
        assert_caught(
            &GpuEngine::with_patch(
                load,
                "setting = settings[place.setting]; setting.lambda *= 1.001;",
            ),
            "weights",
        );
    }

    #[test]
    fn a_fault_in_each_part_of_a_gradient_step() {
        let sweep = sweep(
            "task = 'regression'
             data = { source = 'linear', rounds = 60 }
             evaluate.regret = true
             learner = [{ algorithm = 'adagrad', l1 = 0.1 }, { algorithm = 'sgd', average = true }]",
        );
        let faults = [
            ("rate *= inverseSqrt(t);", "rate *= inverseSqrt(t + 0.01);", "weights"),
            ("+= gradient * gradient;", "+= gradient * gradient * 1.001;", "memory"),
            ("-1.0 / taken.round", "-1.0 / (taken.round + 0.01)", "average"),
            ("setting.l1 * sums.x", "0.0", "cost"),
            (
                "add(tally.loss, loss_value(prediction))",
                "add(tally.loss, 0.5 * error * error)",
                "loss",
            ),
        ];
        for (old, new, check) in faults {
            let found = failures(&briefly(&sweep, &GpuEngine::with_patch(old, new)).unwrap());
            assert!(found.contains(&check), "only {found:?} failed, not {check}");
        }
    }

    #[test]
    fn the_case_of_a_residual_under_nu_missing() {
        assert_caught(&GpuEngine::with_patch(" || size <= setting.epsilon_min", ""), "epsilon");
    }

    #[test]
    fn a_round_skipped_at_the_end_of_a_long_chunk() {
        let skip = "if offset > 0u && offset + 1u == chunk.rounds { tally.rounds_played++; continue; } play(chunk.first_round + offset);";
        assert_caught(
            &GpuEngine::with_patch("play(chunk.first_round + offset);", skip),
            "replay, bit for bit",
        );
    }

    #[test]
    fn the_warm_up_one_round_too_long() {
        assert_caught(
            &GpuEngine::with_patch("round < chunk.warmup", "round <= chunk.warmup"),
            "squared error",
        );
    }

    #[test]
    fn streams_read_in_the_wrong_order() {
        let patch = GpuEngine::with_patch(
            "offset * chunk.streams + place.stream",
            "offset * chunk.streams",
        );
        let verification = thoroughly(&apas_sweep(), &patch, &|_| {}).unwrap();
        assert!(failures(&verification).contains(&"prediction"));
    }

    #[test]
    fn faults_in_regret_and_hedge() {
        let sweep = sweep(
            "data = { rounds = 60, seeds = 2 }
             evaluate = { regret = true, regret_grid = 8 }
             learner = [{ algorithm = 'apas', threshold = 'hedge', lambda = [0.01, 0.1] }]",
        );
        let faults = [
            ("(2.0 * setting.lambda)", "(2.002 * setting.lambda)", "regret"),
            ("steeper, is_sloped)", "steeper, point == 1u)", "observed gradient"),
            ("ln(f32(GRID))", "ln(f32(GRID + 1u))", "mixability gap"),
            ("seeds[place.stream]", "seeds[0]", "epsilon"),
        ];
        for (old, new, check) in faults {
            let verification =
                thoroughly(&sweep, &GpuEngine::with_patch(old, new), &|_| {}).unwrap();
            assert!(
                failures(&verification).contains(&check),
                "{new}: {:?}",
                failures(&verification)
            );
        }
    }

    #[test]
    fn two_learners_rows_swapped() {
        let swapping = |from_learners| Swapping {
            inner: GpuEngine::for_tests(&EngineOptions::default()),
            from_learners,
        };
        assert_caught(&swapping(2), "prediction");
        // Only the sweep's own batches are this large, and not the sample's.
        let verification = thoroughly(&apas_sweep(), &swapping(1000), &|_| {}).unwrap();
        assert!(failures(&verification).contains(&"replay, bit for bit"));
    }
}

/// Swaps the first two tallies of every batch of at least `from_learners`.
struct Swapping<T> {
    inner: T,
    from_learners: usize,
}

impl Backend for Swapping<GpuEngine> {
    fn describe(&self, features: usize) -> Description {
        self.inner.describe(features)
    }

    fn batch_limit(&self, features: usize, structure: Structure, observers: Observers) -> usize {
        self.inner.batch_limit(features, structure, observers)
    }

    fn start<'a>(&'a self, batch: &'a Batch) -> Result<Box<dyn Race + 'a>> {
        Ok(Box::new(Swapping {
            inner: self.inner.start(batch)?,
            from_learners: self.from_learners,
        }))
    }

    fn rows(&self, feed: Feed, seed: u32, rounds: Range<u32>) -> Result<Table> {
        self.inner.rows(feed, seed, rounds)
    }
}

impl Race for Swapping<Box<dyn Race + '_>> {
    fn advance(&mut self, rounds: Range<u32>, progress: Progress) -> Result<()> {
        self.inner.advance(rounds, progress)
    }

    fn tallies(&self) -> Result<Vec<Tally>> {
        let mut tallies = self.inner.tallies()?;
        if tallies.len() >= self.from_learners {
            tallies.swap(0, 1);
        }
        Ok(tallies)
    }

    fn save(&mut self) -> Result<Vec<u8>> {
        self.inner.save()
    }

    fn restore(&mut self, rounds: u32, state: &[u8]) -> Result<()> {
        self.inner.restore(rounds, state)
    }

    fn vectors(&self, vector: Vector) -> Result<Array2<f64>> {
        self.inner.vectors(vector)
    }
}

#[test]
fn an_error_that_is_no_number_fails() {
    let mut verification = Verification::default();
    for error in [0.5, f64::NAN, 0.9] {
        verification.record("weights", error, 1.0, String::new);
    }
    assert!(!verification.holds());
}

#[test]
fn chaotic_learners_are_counted_and_raise_no_false_alarm() {
    let sweep = sweep(
        "data = { rounds = 1500, seeds = 8 }
         learner = [{ algorithm = 'apas', lambda = { log = [1e-5, 1e-2], count = 8 } }]",
    );
    let verification = sweep.verify(&sweep.engine(crate::EngineKind::Cpu).unwrap()).unwrap();
    assert_eq!(failures(&verification), [""; 0]);
    assert!((1..verification.learners / 2).contains(&verification.chaotic), "{verification:?}");
}

#[test]
fn a_residual_of_zero_in_one_precision_only_is_a_tie() {
    let sweep = sweep(
        "data = { assets = 2, rounds = 1000, seeds = 3, noise = 0 }
         learner = [{ algorithm = 'pa', set = ['free', 'simplex'], epsilon = [0, 1e-12] }]",
    );
    let verification = sweep.verify(&sweep.engine(crate::EngineKind::Cpu).unwrap()).unwrap();
    assert_eq!(failures(&verification), [""; 0]);
    assert!(verification.branches["tie decided the other way"] > 0);
}
