//! These tests check that verification catches faults planted in the GPU engine, and raises no
//! false alarm on chaos or ties.

use std::ops::Range;

use ndarray::{Array2, array};

use super::*;
use crate::data::Table;
use crate::engine::cpu::CpuEngine;
use crate::engine::gpu::GpuEngine;
use crate::engine::{Batch, EngineInfo, EngineOptions, Observers, Race, Tally};
use crate::learner::{Structure, Vector};
use crate::testing::{sweep, sweep_on};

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

/// The checks that must fail on Adam, and no others.
#[track_caller]
fn assert_names_the_variable(backend: &dyn Backend, checks: &[&str]) {
    let sweep =
        sweep("task = 'regression'\ndata.source = 'linear'\nlearner = [{ algorithm = 'adam' }]");
    assert_eq!(failures(&briefly(&sweep, backend).unwrap()), checks);
}

#[test]
fn a_thousandth_in_the_interpreter_is_caught_and_its_variable_is_named() {
    let mut engine = CpuEngine::new(None, fearless_simd::Level::new()).unwrap();
    assert_names_the_variable(&engine, &[]);
    engine.is_skewed = true;
    assert_names_the_variable(&engine, &["w of adam", "m of adam", "v of adam"]);
}

#[test]
fn a_rule_that_leaves_its_set_or_overflows_is_said_to_be_unjudged() {
    let cases = [
        ("projected = false\nupdate = 'w -= 100 * g'", "leave their set"),
        ("update = 'w -= g / (1 + exp(99 + y))'", "overflows"),
    ];
    for (keys, doubt) in cases {
        let sweep =
            sweep(&format!("data = {{}}\nlearner = [{{ algorithm = 'r' }}]\n[rule.r]\n{keys}"));
        let verification = briefly(&sweep, &*crate::Engine::cpu(None).unwrap().backend).unwrap();
        assert!(
            verification.holds() && verification.warnings()[0].contains(doubt),
            "{verification:?}"
        );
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
            ("RuleInputs(f32(round + 1u),", "RuleInputs(f32(round + 1u) + 0.01,", "weights"),
            ("prediction, slope, 0.0, 0.0)", "prediction, slope * 1.001, 0.0, 0.0)", "memory"),
            ("share = -1.0 / t;", "share = -1.0 / (t + 0.01);", "average"),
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
    fn a_thousandth_in_the_generated_code_is_caught_and_its_variable_is_named() {
        assert_names_the_variable(
            &GpuEngine::with_patch(
                "vector1[quad] = select(vec4f(), ",
                "vector1[quad] = 1.001 * select(vec4f(), ",
            ),
            &["m of adam"],
        );
        assert_names_the_variable(
            &GpuEngine::with_patch(" = sqrt(n", " = 1.001 * sqrt(n"),
            &["w of adam"],
        );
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

    /// Between the stepped windows, only whole runs can see a fault.
    #[test]
    fn a_fault_in_unstepped_rounds_of_each_kind_of_metric() {
        let tracking = "data = { assets = 5, rounds = 2000, noise = 1e-6 }
                        backtest.cost = 0.001
                        learner = [{ algorithm = 'pa', epsilon = [0, 1e-7, 1e-6] }]";
        let regression = "task = 'regression'
                          data = { source = 'linear', features = 4, rounds = 2000 }
                          evaluate.regret = true
                          learner = [{ algorithm = 'ogd', rate = 0.1 }]";
        let faults = [
            // One learner of three, and by far less than the targets' size.
            (
                tracking,
                "place.setting == 2u { tally.squared_error.rounded *= 1.01; }",
                "whole run, 99%",
            ),
            (tracking, "true { trades.traded.rounded *= 1.1; }", "whole run, back-test"),
            (regression, "true { tally.cost.rounded += 1.0; }", "whole run, regret"),
        ];
        for (spec, fault, check) in faults {
            let round = "play(chunk.first_round + offset);";
            let planted =
                format!("{round} if chunk.first_round + offset == 500u && {fault}").leak();
            let verification =
                thoroughly(&sweep(spec), &GpuEngine::with_patch(round, planted), &|_| {});
            let failures = failures(&verification.unwrap());
            assert!(failures.contains(&check), "only {failures:?} failed, not {check}");
            assert!(failures.iter().all(|name| name.starts_with("whole run")), "{failures:?}");
        }
    }

    #[test]
    fn a_wrong_step_within_a_vast_tolerance_is_said_to_be_unjudged() {
        let sweep = sweep_on(
            Table::new(array![[1e8, 0.0, 0.0]], array![1.0]).unwrap(),
            "task = 'regression'
             learner = [{ algorithm = 'ogd', loss = 'linear', set = 'simplex', rate = 1 }]",
        );
        let doubts = |engine| briefly(&sweep, &engine).unwrap().doubts.len();
        assert_eq!(doubts(GpuEngine::for_tests(&EngineOptions::default())), 0);
        assert_eq!(doubts(GpuEngine::with_patch("bring_near(has_moved);", "true;")), 1);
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
    fn describe(&self, features: usize) -> EngineInfo {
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

    fn rows(&self, batch: &Batch, seed: u32, rounds: Range<u32>) -> Result<Table> {
        self.inner.rows(batch, seed, rounds)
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
fn a_sample_that_is_all_chaos_is_said_to_be_unjudged() {
    let sweep = sweep("data.rounds = 5000\nlearner = [{ algorithm = 'apas', lambda = 1e-5 }]");
    let verification = sweep.verify(&sweep.engine(crate::EngineKind::Cpu).unwrap()).unwrap();
    assert!(verification.warnings()[0].contains("is chaotic"), "{verification:?}");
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
