//! Runs that are killed, stopped and cut into shards.
#![cfg(unix)]

#[allow(dead_code, reason = "each test program uses a part of it")]
mod desk;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Command};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use desk::Desk;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use regretta::{Error, RunOptions, Spec, Sweep};

const TABLES: [&str; 6] = ["results", "summary", "curves", "regret", "comparison", "weights"];

/// It has several batches of each family, and everything that is gathered over seeds and settings.
fn desk(rounds: u32) -> Desk {
    Desk::new(&format!(
        "data = {{ assets = 6, rounds = {rounds}, seeds = 5 }}
         evaluate = {{ regret = true, regret_grid = 4, curve_points = 4 }}
         backtest.cost = 0.001
         compare = {{ baseline = 'equal-weight', value = 'rmse' }}
         select = {{}}
         learner = [{{ algorithm = 'apas', threshold = ['gradient', 'hedge'], lambda = [0.01, 0.03, 0.1] }},
                    {{ algorithm = ['ogd', 'adagrad'], rate = [0.001, 0.01] }},
                    {{ algorithm = 'equal-weight' }}]"
    ))
}

#[track_caller]
fn assert_same_tables(desk: &Desk, a: &str, b: &str) {
    for table in TABLES {
        let [a, b] = [a, b].map(|folder| desk.read(&format!("{folder}/{table}.csv")).unwrap());
        assert!(a == b, "{table}.csv differs");
    }
}

/// What the checkpoint in a folder holds: its finished learners, and its snapshots' paths.
fn saved(desk: &Desk, out: &str) -> (u64, Vec<String>) {
    let state = desk.read(&format!("{out}/checkpoint/state.json")).unwrap_or("{}".into());
    let learners = serde_json::from_str::<serde_json::Value>(&state).unwrap()["learners"].as_u64();
    let entries =
        fs::read_dir(desk.path(&format!("{out}/checkpoint"))).into_iter().flatten().flatten();
    let paths = entries.map(|entry| entry.path().display().to_string());
    (learners.unwrap_or(0), paths.filter(|path| path.ends_with(".snapshot")).collect())
}

fn start_and_await_a_snapshot(desk: &Desk, arguments: &str) -> Child {
    let mut run = desk.start(arguments);
    while saved(desk, "out").1.is_empty() {
        assert!(run.try_wait().unwrap().is_none(), "it ended before it saved anything");
        std::thread::sleep(Duration::from_millis(2));
    }
    run
}

fn signal(run: &Child, name: &str) {
    assert!(
        Command::new("sh")
            .args(["-c", &format!("kill -{name} {}", run.id())])
            .status()
            .unwrap()
            .success()
    );
}

#[test]
fn a_run_that_is_killed_at_twenty_points_resumes_to_the_same_bits() {
    assert_resumes_after_kills(20, "");
}

#[test]
fn a_run_with_keep_resumes_to_the_same_bits_too() {
    assert_resumes_after_kills(12, " --set output.keep=2");
}

/// The moments are shares of an unbroken run's time. Whenever a kill falls, the results must hold.
fn assert_resumes_after_kills(points: u32, options: &str) {
    let (desk, mut rng) = (desk(4000), ChaCha8Rng::seed_from_u64(8));
    let run = format!("run sweep.toml --engine cpu --no-report --checkpoint-every 0{options}");
    let started = Instant::now();
    desk.expect(0, &format!("{run} --out whole"));
    let (whole_time, mut with_records, mut with_snapshots) = (started.elapsed(), 0, 0);

    for point in 0..points {
        let mut victim = desk.start(&format!("{run} --out {point}"));
        std::thread::sleep(whole_time.mul_f64(rng.random()));
        victim.kill().and_then(|()| victim.wait()).unwrap();
        let (learners, snapshots) = saved(&desk, &point.to_string());
        with_records += usize::from(learners > 0);
        with_snapshots += usize::from(!snapshots.is_empty());

        desk.expect(0, &format!("{run} --out {point} --resume --threads {}", 1 + point % 3));
        assert_same_tables(&desk, "whole", &point.to_string());
        assert!(!desk.path(&format!("{point}/checkpoint/state.json")).exists());
    }
    assert!(with_records > 0 && with_snapshots > 0, "no kill fell within the run");
}

#[test]
fn a_signal_stops_a_run_cleanly_and_says_how_to_go_on() {
    let desk = desk(30_000);
    desk.expect(0, "run sweep.toml --out whole --no-report");
    for name in ["INT", "TERM"] {
        let run = start_and_await_a_snapshot(
            &desk,
            "run sweep.toml --out out --force --no-report --checkpoint-every 0",
        );
        signal(&run, name);
        let ended = run.wait_with_output().unwrap();
        let message = String::from_utf8(ended.stderr).unwrap();
        assert_eq!(ended.status.code(), Some(130), "{message}");
        assert!(
            message.contains("run sweep.toml --out out --no-report --checkpoint-every 0 --resume"),
            "{message}"
        );
        assert!(desk.list("out").iter().all(|file| !file.ends_with(".partial")));
        let resumed = desk.expect(0, "run sweep.toml --out out --force --resume --no-report");
        assert!(resumed.stderr.contains("Resuming"), "{}", resumed.stderr);
        assert_same_tables(&desk, "whole", "out");
    }
    assert!(
        desk.expect(0, "run sweep.toml --out out --resume").stdout.contains("finished already")
    );
    assert!(
        desk.expect(2, "run sweep.toml --out out --resume --set data.seeds=2")
            .stderr
            .contains("data.seeds")
    );
}

#[test]
fn what_is_not_the_same_run_is_refused_by_name() {
    let desk = Desk::new(
        "task = 'regression'
         data = { path = 'data.csv', target = 'y', passes = 1e8 }
         learner = [{ algorithm = 'pa', epsilon = 0.1 }]",
    );
    desk.write("data.csv", "x,y\n1,2\n3,4");
    let refuses = |options: &str, cause: &str| {
        let message = desk.expect(2, &format!("run sweep.toml --out out {options}")).stderr;
        assert!(message.contains(cause), "{message}");
    };
    let mut run =
        start_and_await_a_snapshot(&desk, "run sweep.toml --out out --checkpoint-every 0");
    ["--resume", "--force"].into_iter().for_each(|flag| refuses(flag, "another run is using"));
    run.kill().and_then(|()| run.wait()).unwrap();

    refuses("--no-check", "go on with --resume");
    refuses(
        "--resume --set learner.0.epsilon=1",
        "another spec, which differs in learner.0.epsilon",
    );
    refuses("--resume --engine reference", "another engine, cpu, and not reference");
    refuses("--resume --shard 0/2", "shard 0/1, and not 0/2");
    desk.write("other.csv", "x,y\n1,2\n3,5");
    refuses("--resume --set data.path=other.csv", "other data");
    desk.write(&saved(&desk, "out").1[0], "torn");
    refuses("--resume", "snapshot is damaged");
    desk.write("out/checkpoint/state.json", "{");
    refuses("--resume", "state.json is damaged");
}

/// The first run is frozen while its folder is removed and a second run starts there.
#[test]
fn a_run_whose_folder_was_replaced_fails_and_touches_nothing() {
    let desk = desk(30_000);
    for (options, is_second_done) in [("--checkpoint-every 0", true), ("--no-checkpoint", false)] {
        let start = |options: &str| {
            let run = desk.start(&format!("run sweep.toml --out out --no-report {options}"));
            while !desk.path("out/results.csv.partial").exists() {
                std::thread::sleep(Duration::from_millis(2));
            }
            signal(&run, "STOP");
            run
        };
        let first = start(options);
        fs::remove_dir_all(desk.path("out")).unwrap();
        let mut second = start("--set data.noise=0");
        if is_second_done {
            signal(&second, "CONT");
            assert!(second.wait().unwrap().success());
        }
        let files = || {
            (desk.list("out"), desk.read("out/results.csv"), desk.read("out/checkpoint/state.json"))
        };
        let before = files();
        signal(&first, "CONT");
        let ended = first.wait_with_output().unwrap();
        let message = String::from_utf8(ended.stderr).unwrap();
        assert!(!ended.status.success() && message.contains("removed or replaced"), "{message}");
        assert!(files() == before);
        second.kill().and_then(|()| second.wait()).unwrap();
        fs::remove_dir_all(desk.path("out")).unwrap();
    }
}

/// Each of these would take many minutes. A library's caller has no signal that ends the process.
#[test]
fn work_that_cannot_be_saved_is_stopped_too() {
    let specs = [
        "data = { assets = 8192, rounds = 400 }\nlearner = [{ algorithm = 'slait', window = 200, rebalance = 1 }]",
        "task = 'regression'
         data = { source = 'linear', features = 512, rounds = 1e8 }
         evaluate.regret = true
         learner = [{ algorithm = 'ogd' }]",
    ];
    for spec in specs {
        let (sweep, stop) =
            (Sweep::new(Spec::parse(spec).unwrap()).unwrap(), AtomicBool::new(false));
        let outcome = std::thread::scope(|scope| {
            scope.spawn(|| {
                std::thread::sleep(Duration::from_secs(2));
                stop.store(true, Ordering::Relaxed);
            });
            sweep.run_into(&Desk::new("").path("out"), &RunOptions::default(), &stop)
        });
        assert!(matches!(outcome, Err(Error::Interrupted)), "{outcome:?}");
    }
}

#[test]
fn a_merge_needs_few_open_files_however_many_shards_it_has() {
    let desk =
        Desk::new("data = { assets = 2, rounds = 3, seeds = 50 }\n[[learner]]\nalgorithm = 'pa'");
    for index in 0..40 {
        desk.expect(0, &format!("run sweep.toml --shard {index}/40 --no-check"));
    }
    let merge = format!(
        "ulimit -n 24 && '{}' merge runs/sweep/* --out out",
        env!("CARGO_BIN_EXE_regretta")
    );
    let merged =
        Command::new("sh").args(["-c", &merge]).current_dir(desk.path("")).output().unwrap();
    assert!(merged.status.success(), "{merged:?}");
    assert_eq!(desk.rows("out/results.csv").len(), 50);
}

#[test]
fn the_slurm_script_throttles_the_shards_and_not_the_merge() {
    let desk = desk(5);
    desk.write("sbatch", "#!/bin/sh\ncat >/dev/null; echo \"$*\" >>calls; echo 7");
    fs::set_permissions(desk.path("sbatch"), PermissionsExt::from_mode(0o755)).unwrap();
    let submit = |arguments: &str| {
        let mut script =
            Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/regretta-slurm"));
        let path = format!("{}:{}", desk.path("").display(), std::env::var("PATH").unwrap());
        script.env("PATH", path).env("REGRETTA", env!("CARGO_BIN_EXE_regretta"));
        script.args(arguments.split(' ')).current_dir(desk.path("")).output().unwrap().status.code()
    };
    for wrong in ["sweep.toml 501 out", "sweep.toml 8 out --array=0-3"] {
        assert_eq!((submit(wrong), desk.read("calls")), (Some(2), None));
    }
    for throttle in ["--array=%4", "--array=0-7%4", "-a %4"] {
        assert_eq!(submit(&format!("sweep.toml 8 out {throttle} --time=5")), Some(0));
        let calls = desk.read("calls").unwrap();
        let [merge, shards, ..] = calls.lines().rev().collect::<Vec<_>>()[..] else {
            panic!("{calls}")
        };
        assert!(shards.contains("--time=5 --array=0-7%4") && !merge.contains("%4"), "{calls}");
    }
}

#[test]
fn one_three_and_seven_shards_merge_to_the_single_run() {
    let desk = desk(300);
    desk.expect(0, "run sweep.toml --out whole --no-report");
    for count in [1, 3, 7] {
        let folders = (0..count).rev().map(|index| {
            desk.expect(0, &format!("run sweep.toml --shard {index}/{count} --threads 1"));
            format!("runs/sweep/shard-{index}-of-{count}")
        });
        let shards = folders.collect::<Vec<_>>().join(" ");
        desk.expect(0, &format!("merge {shards} --out merged --force --no-report"));
        assert_same_tables(&desk, "whole", "merged");
    }
}

#[test]
fn missing_repeated_foreign_and_damaged_shards_are_named() {
    let desk = desk(50);
    for (out, options) in [
        ("a", "0/3"),
        ("b", "1/3"),
        ("c", "2/3"),
        ("halves", "1/2"),
        ("spec", "2/3 --set data.noise=0"),
        ("engine", "2/3 --engine reference"),
    ] {
        desk.expect(0, &format!("run sweep.toml --out {out} --shard {options}"));
    }
    let refuses = |shards: &str, cause: &str| {
        let message = desk.expect(2, &format!("merge {shards} --out merged")).stderr;
        assert!(message.contains(cause) && !desk.path("merged").exists(), "{message}");
    };
    refuses("b", "missing: 0/3, 2/3");
    refuses("a b c b", "shard 1/3 is repeated");
    refuses("a b absent", "absent holds no shard");
    refuses("a halves", "2 shards, and not 3");
    refuses(
        "a b spec",
        "spec is foreign to a: it is a run of another spec, which differs in data.noise",
    );
    refuses("a b engine", "another engine");
    desk.write("c/checkpoint/outcomes.bin", "torn");
    refuses("a b c", "outcomes.bin is damaged");
}

mod on_gpu {
    use super::*;

    #[test]
    fn shards_of_another_lane_count_are_foreign_and_those_of_two_devices_are_not() {
        let desk = desk(50);
        desk.expect(0, "run sweep.toml --out whole --engine gpu --no-report");
        for (out, options) in
            [("a", "0/2 --device all"), ("b", "1/2 --device 0,0"), ("wide", "1/2 --lanes 2")]
        {
            desk.expect(0, &format!("run sweep.toml --out {out} --shard {options}"));
        }
        assert!(
            desk.expect(2, "merge a wide --out merged").stderr.contains("another lane count, 2")
        );
        desk.expect(0, "merge a b --out merged --no-report");
        assert_same_tables(&desk, "whole", "merged");
    }
}
