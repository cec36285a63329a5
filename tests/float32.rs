//! Where float32 is not enough, the user gets the right number or is told so.

#[allow(dead_code, reason = "each test program uses a part of it")]
mod desk;

use desk::{Desk, number};

fn cases() -> Desk {
    Desk::with_copy_of("cases/float32")
}

fn a_large_target_is_warned_of_and_fails_verification(engine: &str) {
    let desk = cases();
    let warnings =
        desk.expect(0, &format!("run large-target.toml --engine {engine} --out out")).stderr;
    for words in ["float32 is too coarse", "and 0.834", "--engine reference"] {
        assert!(
            warnings.contains(words) && desk.read("out/run.json").unwrap().contains(words),
            "{warnings}"
        );
    }
    let verified = desk.expect(1, &format!("verify large-target.toml --engine {engine}"));
    assert!(
        verified.stdout.contains("MISMATCH at setting 0, seed 0, where rmse is 1.76"),
        "{}",
        verified.stdout
    );
    assert!(!desk.expect(0, "run large-target.toml --engine reference").stderr.contains("warning"));
}

fn a_huge_step_is_projected_exactly(engine: &str) {
    let desk = cases();
    let cases = [
        ("1e8,0,0", "", [1.0, 0.0, 0.0]),
        ("-1e8,0.5,0", "", [0.0, 0.75, 0.25]),
        ("1e8,0.25,0", " --set learner.0.cap=0.5", [0.5, 0.375, 0.125]),
        ("-1e8,3,0", " --set learner.0.set=l1-ball --set learner.0.radius=2", [-2.0, 0.0, 0.0]),
    ];
    for (row, options, expected) in cases {
        desk.write("huge-step.csv", &format!("a,b,c,y\n{row},1"));
        desk.expect(0, &format!("run huge-step.toml --engine {engine} --out out --force{options}"));
        let found: Vec<f64> =
            desk.rows("out/weights.csv").iter().map(|it| number(it, "weight")).collect();
        assert!((0..3).all(|at| (found[at] - expected[at]).abs() < 1e-6), "{row}: {found:?}");
    }
}

fn a_quiet_first_round_is_no_mismatch(engine: &str) {
    for command in ["run", "verify"] {
        cases().expect(0, &format!("{command} quiet-first-round.toml --engine {engine}"));
    }
}

/// These steps are far below the weights' last digits for most of the run.
fn tiny_steps_still_move_the_weights(engine: &str) {
    let desk = Desk::new(
        "task = 'regression'
         data = { source = 'linear', features = 4, rounds = 100_001 }
         evaluate.regret = true
         select = { also = [0, 1, 2] }
         learner = [{ algorithm = 'ogd', set = ['simplex', 'budget'], schedule = 'constant', rate = 2e-9 },
                    { algorithm = 'ogd', set = 'box', lower = 1, upper = 2, schedule = 'constant', rate = 2e-9, loss = 'linear' }]",
    );
    let [found, expected] = [engine, "reference"].map(|engine| {
        desk.expect(0, &format!("run sweep.toml --engine {engine} --out {engine} --no-report"));
        desk.rows(&format!("{engine}/weights.csv"))
            .iter()
            .map(|it| number(it, "weight"))
            .collect::<Vec<_>>()
    });
    for (found, expected) in found.chunks(4).zip(expected.chunks(4)) {
        let moved = |it: &[f64]| it.iter().fold(0.0, |most: f64, w| most.max((w - it[0]).abs()));
        assert!(moved(expected) > 5e-5, "{expected:?}");
        assert!(
            (0..4).all(|at| (found[at] - expected[at]).abs() < 5e-7),
            "{found:?}, not {expected:?}"
        );
    }
}

macro_rules! on_both_engines {
    ($($test:ident),+) => {
        mod on_cpu {
            $(#[test] fn $test() { super::$test("cpu") })+
        }
        mod on_gpu {
            $(#[test] fn $test() { super::$test("gpu") })+
        }
    };
}

on_both_engines!(
    a_large_target_is_warned_of_and_fails_verification,
    a_huge_step_is_projected_exactly,
    a_quiet_first_round_is_no_mismatch,
    tiny_steps_still_move_the_weights
);

/// `--engine reference` gives 17,513 and 0.60; without carries, float32 gives 21,209 and 0.68.
#[test]
fn regret_is_right_after_ten_million_rounds() {
    let desk = cases();
    desk.expect(0, "run long-horizon.toml --engine cpu --out out --no-report");
    let row = &desk.rows("out/regret.csv")[0];
    assert!((number(row, "regret") / 17_513.0 - 1.0).abs() < 1e-3, "{row:?}");
    assert!((number(row, "exponent") - 0.60).abs() < 0.01, "{row:?}");
}

#[test]
fn a_regret_near_the_rounding_of_a_boundary_is_warned_of() {
    let options = "--set data.rounds=2e6 --set learner.0.set=l2-ball --set learner.0.radius=0.3";
    let warnings =
        cases().expect(0, &format!("run long-horizon.toml --no-report {options}")).stderr;
    assert!(warnings.contains("float32 rounds the boundary of its set"), "{warnings}");
}
