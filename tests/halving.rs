//! `[halving]` and `[select] confirm`, through the command and the library.

#[allow(dead_code, reason = "each test program uses a part of it")]
mod desk;

use std::time::Duration;

use desk::{Desk, number};
use regretta::{EngineKind, Metric, Spec, Sweep};

/// 66 settings in three runs that cannot share a batch, of which the last diverges.
const SWEEP: &str = "
    data = { assets = 6, rounds = 160, seeds = 16 }
    evaluate = { warmup = 0.2, curve_points = 3 }
    learner = [{ algorithm = 'pas', epsilon = { log = [1e-4, 2e-2], count = 8 }, lambda = { log = [1e-3, 1], count = 6 } },
               { algorithm = 'ogd', rate = { log = [0.1, 100], count = 16 } },
               { algorithm = 'ogd', set = 'free', rate = [1e8, 1e9] }]";

fn halved(halving: &str) -> Desk {
    Desk::new(&format!("halving = {{ {halving} }}\n{SWEEP}"))
}

fn column(desk: &Desk, file: &str, name: &str) -> Vec<String> {
    desk.rows(file).iter().map(|row| row[name].clone()).collect()
}

fn assert_finalists_match_the_full_sweep(engine: &str) {
    let full = Desk::new(SWEEP);
    full.expect(0, &format!("run sweep.toml --out out --no-report --engine {engine}"));
    for (over, budgets) in [("seeds", ["1", "4", "16"]), ("rounds", ["40", "64", "160"])] {
        let desk = halved(&format!("over = '{over}'"));
        desk.expect(0, &format!("run sweep.toml --out out --engine {engine}"));
        assert_eq!(column(&desk, "out/halving.csv", over), budgets);
        assert_eq!(column(&desk, "out/halving.csv", "settings"), ["66", "17", "5"]);

        for (table, rows) in [("results", 5 * 16), ("summary", 5), ("curves", 5 * 3)] {
            let [own, all] = [&desk, &full].map(|it| it.read(&format!("out/{table}.csv")).unwrap());
            assert_eq!(own.lines().count(), 1 + rows);
            assert!(own.lines().all(|line| all.lines().any(|other| other == line)), "{table}");
        }
        desk.expect(0, "report out");
        desk.expect(0, "run out/best.toml --out best --no-report");
    }
}

#[test]
fn the_finalists_have_the_rows_of_the_full_sweep() {
    ["cpu", "reference"].into_iter().for_each(assert_finalists_match_the_full_sweep);
}

#[test]
fn the_finalists_have_the_rows_of_the_full_sweep_on_gpu() {
    assert_finalists_match_the_full_sweep("gpu");
}

#[test]
fn a_stage_keeps_the_best_share_by_its_own_seeds_and_goal() {
    let desk = halved("maximise = 'excess_return', factor = 8, stages = 2");
    let run = desk.expect(0, "run sweep.toml --out out");
    assert!(run.stdout.contains("Sought: the highest excess_return"), "{}", run.stdout);

    let short =
        Sweep::new(Spec::parse(&SWEEP.replace("seeds = 16", "seeds = 2")).unwrap()).unwrap();
    let outcomes = short.run(&short.engine(EngineKind::Cpu).unwrap()).unwrap();
    let mean = |pair: &[regretta::Outcome]| {
        let [a, b] = [0, 1].map(|seed| pair[seed].metric(Metric::ExcessReturn));
        Some((pair[0].setting, (a? + b?) / 2.0))
    };
    let mut means: Vec<_> = outcomes.chunks(2).filter_map(mean).collect();
    means.sort_by(|a, b| b.1.total_cmp(&a.1));
    assert_eq!(number(&desk.rows("out/halving.csv")[0], "cutoff"), means[8].1);
    let mut best: Vec<u64> = means[..9].iter().map(|it| it.0).collect();
    best.sort_unstable();
    assert_eq!(
        column(&desk, "out/summary.csv", "setting"),
        Vec::from_iter(best.iter().map(u64::to_string))
    );

    let whole = Sweep::new(Spec::load(desk.path("sweep.toml"), &[]).unwrap()).unwrap();
    let outcomes = whole.run(&whole.engine(EngineKind::Cpu).unwrap()).unwrap();
    assert!(outcomes.iter().step_by(16).map(|it| it.setting).eq(best));
}

#[test]
fn a_ranking_by_noise_is_warned_of_and_one_by_error_is_not() {
    for (goal, is_noise) in [("minimise = 'rmse'", false), ("maximise = 'excess_return'", true)] {
        let desk = Desk::new(&format!(
            "data = {{ seeds = 64 }}
             halving = {{ {goal} }}
             learner = [{{ algorithm = 'pas', epsilon = {{ log = [1e-4, 1e-2], count = 16 }}, lambda = {{ log = [1e-3, 0.2], count = 16 }} }}]"
        ));
        let run = desk.expect(0, "run sweep.toml --out out --no-report");
        assert_eq!(run.stderr.contains("mostly noise"), is_noise, "{}", run.stdout);
    }
}

#[test]
fn a_run_that_is_killed_in_any_stage_resumes_to_the_same_tables() {
    let desk = halved("stages = 3");
    let run = "run sweep.toml --set data.rounds=4000 --set select.confirm=2 --set output.keep=2 --no-report --no-check";
    desk.expect(0, &format!("{run} --out whole"));
    let mut kills = 0;
    for sign in ["stage-1/checkpoint/state.json", "stage-2/checkpoint/state.json"] {
        let mut child = desk.start(&format!("{run} --out out --resume --checkpoint-every 0"));
        while !desk.path(&format!("out/checkpoint/{sign}")).exists() {
            assert!(child.try_wait().unwrap().is_none(), "it ended before {sign}");
            std::thread::sleep(Duration::from_millis(1));
        }
        std::thread::sleep(Duration::from_millis(20));
        child.kill().unwrap();
        kills += u32::from(!child.wait().unwrap().success());
    }
    assert_eq!(kills, 2);
    assert!(desk.expect(2, &format!("{run} --out out")).stderr.contains("--resume"));
    desk.expect(0, &format!("{run} --out out --resume"));
    for table in ["results", "halving", "confirmation"] {
        let [resumed, whole] = ["out", "whole"].map(|it| desk.read(&format!("{it}/{table}.csv")));
        assert!(whole.is_some() && resumed == whole, "{table}");
    }
    assert!(!desk.path("out/checkpoint").exists());
}

#[test]
fn what_halving_cannot_do_is_refused_by_name() {
    let cases = [
        ("--shard 0/2", "cannot run with --shard"),
        ("--set halving.stages=4", "4 stages with factor 4 need 64 scored seeds, and there are 16"),
        (
            "--set halving.over=rounds --set halving.factor=9",
            "need 162 scored rounds, and there are 128",
        ),
        ("--set halving.stages=30 --set halving.factor=1000", "scored seeds"),
        ("--set halving.minimise=regret", "\"regret\" is not a choice"),
        ("--set backtest.cost=0 --set data.seeds=1 --set select.folds=2", "set folds = 0"),
    ];
    for (flags, cause) in cases {
        let run = halved("").expect(2, &format!("run sweep.toml --out out {flags}"));
        assert!(run.stderr.contains(cause), "{}", run.stderr);
    }
}

#[test]
fn the_leaders_are_confirmed_on_the_seeds_that_the_sweep_left_unused() {
    let spec = SWEEP.replace("seeds = 16", "seeds = [3, 1]");
    let desk =
        Desk::new(&format!("select = {{ maximise = 'excess_return', confirm = 5 }}\n{spec}"));
    let run = desk.expect(0, "run sweep.toml --out out");
    assert!(
        run.stdout.contains("in the sweep that chose it. On 5 fresh seeds it is"),
        "{}",
        run.stdout
    );
    assert!(desk.read("out/report.html").unwrap().contains("Confirmation"));
    desk.write("fresh.toml", &SWEEP.replace("seeds = 16", "seeds = [0, 2, 4, 5, 6]"));
    desk.expect(0, "run fresh.toml --out fresh --no-report");

    let (confirmed, fresh) = (desk.rows("out/confirmation.csv"), desk.rows("fresh/summary.csv"));
    let mut own = desk.rows("out/summary.csv");
    own.retain(|row| !row["excess_return_mean"].is_empty());
    own.sort_by(|a, b| number(b, "excess_return_mean").total_cmp(&number(a, "excess_return_mean")));
    assert_eq!(confirmed.len(), 10);
    for (row, own) in confirmed.iter().zip(&own) {
        assert_eq!(
            (&row["setting"], &row["in_sweep"]),
            (&own["setting"], &own["excess_return_mean"])
        );
        let fresh = &fresh[number(row, "setting") as usize];
        for (name, end) in [("fresh", "mean"), ("fresh_low", "low"), ("fresh_high", "high")] {
            assert!(
                (number(row, name) - number(fresh, &format!("excess_return_{end}"))).abs() < 1e-12
            );
        }
        let gap = number(row, "fresh") - number(&confirmed[0], "fresh");
        assert!((number(row, "difference") - gap).abs() < 1e-12);
    }
}

#[test]
fn a_file_has_no_fresh_seeds_to_confirm_on() {
    let desk = Desk::new(
        "data = { path = 'a.csv', target = 'y', values = 'returns' }\nselect.confirm = 9\nlearner = [{ algorithm = 'pa' }]",
    );
    assert!(desk.expect(2, "run sweep.toml").stderr.contains("every seed gives the same"));
}

#[test]
fn the_guide_runs() {
    let printed = Desk::new("").follow("docs/reference/halving.md");
    assert!(printed[0].contains("On 200 fresh seeds"), "{}", printed[0]);
}
