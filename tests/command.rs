//! The command, run as a user runs it.

#[allow(dead_code, reason = "each test program uses a part of it")]
mod desk;

use desk::{Desk, number};

const SPEC: &str = "data = { assets = 33, rounds = 40, seeds = 3 }
                    [[learner]]
                    name = '=1+1'
                    algorithm = 'apas'
                    lambda = [0.01, 0.1]
                    [[learner]]
                    algorithm = 'pa'
                    epsilon = [1e-3, 0.9]";

fn manifest(desk: &Desk) -> serde_json::Value {
    serde_json::from_str(&desk.read("runs/sweep/run.json").unwrap()).unwrap()
}

#[test]
fn a_run_writes_its_tables_and_manifest() {
    let desk = Desk::new(SPEC);
    let run = desk.expect(0, "run sweep.toml --set data.rounds=50");
    assert!(
        run.stdout.contains("Engine:  cpu on") && run.stdout.contains("Lowest rmse"),
        "{}",
        run.stdout
    );
    assert!(
        run.stderr.contains("1 of the settings never updated (the first is 3)"),
        "{}",
        run.stderr
    );

    let header = "setting,seed,name,algorithm,variant,set,side,threshold,engine,epsilon,lambda,c,epsilon_min,\
                  epsilon_max,gradient_bound,status,rmse,tracking_error,excess_return,final_epsilon,updates,diverged_round\n\
                  0,0,'=1+1,apas,pa,simplex,log-return,gradient,cpu,0.001,0.01,,0.0001,0.01,10,ok,";
    assert!(desk.read("runs/sweep/results.csv").unwrap().starts_with(header));
    let (results, summary) =
        (desk.rows("runs/sweep/results.csv"), desk.rows("runs/sweep/summary.csv"));
    assert_eq!((results.len(), summary.len()), (12, 4));
    for (seeds, summary) in results.chunks(3).zip(&summary) {
        let values: Vec<f64> = seeds.iter().map(|row| number(row, "rmse")).collect();
        let mean = values.iter().sum::<f64>() / 3.0;
        let deviation =
            (values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / 2.0).sqrt();
        let margin = 4.302_652_73 * deviation / 3_f64.sqrt();
        for (column, expected) in
            [("mean", mean), ("sd", deviation), ("low", mean - margin), ("high", mean + margin)]
        {
            assert!(
                (number(summary, &format!("rmse_{column}")) - expected).abs() < 1e-10,
                "{column}"
            );
        }
    }

    let manifest = manifest(&desk);
    assert_eq!(
        (&manifest["format_version"], &manifest["spec"]["data"]["rounds"]),
        (&1.into(), &50.into())
    );
    assert_eq!(manifest["engine"], "cpu");
    assert!(manifest["check"]["learners"].as_u64() > Some(0));
}

#[test]
fn a_result_is_replaced_only_by_force() {
    let desk = Desk::new(SPEC);
    desk.expect(0, "run sweep.toml");
    let first = desk.read("runs/sweep/results.csv");
    assert!(desk.expect(2, "run sweep.toml --set data.seeds=1").stderr.contains("--force"));
    desk.expect(2, "run sweep.toml --force --set data.seeds=0");
    assert_eq!(desk.read("runs/sweep/results.csv"), first);

    desk.expect(0, "run sweep.toml --force --set data.seeds=1");
    assert_eq!(desk.rows("runs/sweep/results.csv").len(), 4);
    assert_eq!(desk.read("runs/sweep/summary.csv"), None, "it belonged to the old run");
}

#[test]
fn a_diverged_learner_has_a_status_and_no_figures() {
    let desk = Desk::new(
        "task = 'regression'
         data = { path = 'data.csv', target = 'y' }
         learner = [{ algorithm = 'pa', variant = ['pa', 'pa1'] }]",
    );
    desk.write("data.csv", "x,y\n1e-6,1e6\n1e6,0\n1,0\n");
    let run = desk.expect(0, "run sweep.toml");
    assert!(run.stderr.contains("1 of the settings diverged"), "{}", run.stderr);
    let rows = desk.rows("runs/sweep/results.csv");
    assert_eq!(
        [&rows[0]["status"], &rows[0]["rmse"], &rows[0]["diverged_round"]],
        ["diverged", "", "2"]
    );
    assert_eq!(rows[1]["status"], "ok");
    assert!(!rows[1].contains_key("excess_return"));
}

#[test]
fn wrong_input_exits_with_2_before_any_output() {
    let desk = Desk::new(SPEC);
    desk.write("file.toml", "data = { path = 'prices.csv', target = 'I', values = 'prices' }\nlearner = [{ algorithm = 'pa' }]");
    desk.write("prices.csv", "A,I\n1,2\n0,3\n");
    let cases = [
        ("run absent.toml", "cannot read absent.toml"),
        ("run file.toml", "prices.csv:3: column \"A\": 0 is not a positive price"),
        ("run file.toml --set data.target=J", "prices.csv:1: no column"),
        ("run file.toml --set data.path=absent.csv", "cannot read absent.csv"),
        ("run prices.csv", "prices.csv is data, and no spec"),
        ("run sweep.toml --set evaluate.warmup=40", "leaves none of the data's 40 rounds"),
        ("run sweep.toml --set data.seeds=1e9", "sweep.toml:2"),
        ("run sweep.toml --engine quantum", "possible values"),
        ("run sweep.toml --threads 99999", "limit"),
        ("run sweep.toml --out prices.csv", "cannot make the folder"),
        ("verify sweep.toml --engine reference", "choose --engine gpu or cpu"),
    ];
    for (arguments, cause) in cases {
        let run = desk.expect(2, arguments);
        assert!(run.stderr.contains(cause) && run.stdout.is_empty(), "{arguments}\n{}", run.stderr);
        assert!(!desk.list(".").contains(&"runs".into()));
    }
}

#[test]
fn the_printed_data_give_the_markets_results() {
    let desk = Desk::new("data = { assets = 7, seeds = [5] }\nlearner = [{ algorithm = 'apas' }]");
    desk.write("data.csv", &desk.expect(0, "data sweep.toml").stdout);
    desk.expect(0, "run sweep.toml");
    desk.expect(
        0,
        "run sweep.toml --out file --set data={path='data.csv',target='y',values='returns'}",
    );
    assert_eq!(
        desk.rows("file/results.csv")[0]["rmse"],
        desk.rows("runs/sweep/results.csv")[0]["rmse"]
    );
}

#[test]
fn without_an_adapter_the_gpu_engine_advises_and_nothing_stands_in() {
    let desk = Desk::new(SPEC);
    for arguments in ["run sweep.toml --engine gpu", "devices"] {
        let run = desk.expect_with(&[("WGPU_BACKEND", "noop")], 1, arguments);
        let remedies = ["mesa-vulkan-drivers", "NVIDIA"];
        assert!(remedies.iter().any(|remedy| run.stderr.contains(remedy)), "{}", run.stderr);
    }
}

#[test]
fn completions_know_the_commands_and_their_flags() {
    for shell in ["bash", "zsh", "fish"] {
        let script = Desk::new("").expect(0, &format!("completions {shell}")).stdout;
        assert!(script.contains("merge") && script.contains("max-tracking-error"), "{shell}");
    }
}

/// These need lavapipe, whose subgroup width can be chosen, even beside a hardware GPU.
mod on_gpu {
    use super::*;

    #[test]
    fn a_software_adapter_is_called_so_everywhere() {
        let desk = Desk::new(SPEC);
        assert!(desk.expect(0, "devices").stdout.contains("software"));
        assert!(
            desk.expect(0, "run sweep.toml --device llvmpipe")
                .stdout
                .contains("gpu on software adapter")
        );
        assert_eq!(manifest(&desk)["software"], true);
    }

    #[test]
    fn every_subgroup_width_matches_the_reference() {
        let desk = Desk::new(SPEC);
        for (bits, width) in [("128", " 4 "), ("256", " 8 "), ("512", " 16 ")] {
            let environment = [("LP_NATIVE_VECTOR_WIDTH", bits)];
            let devices = desk.expect_with(&environment, 0, "devices").stdout;
            assert!(
                devices.lines().any(|line| line.contains("llvmpipe") && line.contains(width)),
                "{devices}"
            );
            for assets in [1, 2, 33, 100, 471, 5000] {
                desk.expect_with(
                    &environment,
                    0,
                    &format!("verify sweep.toml --device llvmpipe --set data.assets={assets}"),
                );
            }
        }
    }

    /// At this width lavapipe claims 32 lanes and computes garbage.
    #[test]
    fn a_broken_driver_yields_no_results() {
        let desk = Desk::new(SPEC);
        for command in ["run", "verify"] {
            let arguments =
                format!("{command} sweep.toml --device llvmpipe --set data.assets=1000");
            desk.expect_with(&[("LP_NATIVE_VECTOR_WIDTH", "1024")], 1, &arguments);
        }
        assert_eq!(desk.read("runs/sweep/results.csv"), None);
    }
}
