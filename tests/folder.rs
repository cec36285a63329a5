//! A run replaces only what an earlier run wrote, and never what is someone else's.

#[allow(dead_code, reason = "each test program uses a part of it")]
mod desk;

use desk::Desk;

const RETURNS: &str = "A,B,Y\n0.01,0.02,0.015\n-0.01,0,-0.004\n0.02,-0.01,0.003\n0,0.01,0.004\n-0.02,0,-0.01\n0.01,0,0\n";

fn desk() -> Desk {
    let desk = Desk::new(
        "data = { path = 'weights.csv', target = 'Y', values = 'returns' }\n[[learner]]\nalgorithm = 'pa'",
    );
    desk.write("weights.csv", RETURNS);
    desk
}

#[test]
fn force_leaves_the_users_files_whatever_their_names() {
    let desk = desk();
    let own = ["summary.csv", "results.parquet", "report.html", "spec.toml"];
    own.iter().for_each(|name| desk.write(name, "mine"));
    for _ in 0..2 {
        desk.expect(0, "run sweep.toml --out . --force --no-report");
    }
    let refuses = |command: &str, cause: &str| {
        let message = desk.expect(2, &format!("{command} --out . --force")).stderr;
        assert!(message.contains(cause), "{message}");
    };
    refuses("run sweep.toml", "report.html exists, and no run there recorded it");
    refuses("run sweep.toml --no-report --set output.format=parquet", "results.parquet exists");
    refuses(
        "run sweep.toml --no-report --set select.history=false",
        "weights.csv is an input of this run",
    );
    refuses("track weights.csv --index Y --values returns", "weights.csv is an input of this run");
    assert!(own.iter().all(|name| desk.read(name).unwrap() == "mine"));
    assert_eq!(desk.read("weights.csv").unwrap(), RETURNS);
}

#[test]
fn force_removes_the_earlier_runs_files_unless_they_are_now_an_input() {
    let desk = desk();
    desk.expect(0, "run sweep.toml --out out --set select.history=true");
    desk.write("out/weights.csv", RETURNS);
    desk.expect(0, "run sweep.toml --out out --force --no-report --set data.path=out/weights.csv");
    assert_eq!(desk.list("out"), ["figures", "results.csv", "run.json", "weights.csv"]);
}

#[test]
fn a_run_of_version_1_is_replaced_whole() {
    let desk = Desk::with_copy_of("formats/1");
    desk.write("small.toml", "data.rounds = 5\nlearner = [{ algorithm = 'pa' }]");
    desk.expect(0, "run small.toml --out run --force --no-report");
    assert_eq!(desk.list("run"), ["results.csv", "run.json"]);
}

#[test]
fn a_run_that_was_cut_off_while_renaming_its_files_can_be_replaced() {
    let desk = desk();
    for name in ["run.json.replaced", "run.json.partial"] {
        desk.expect(0, "run sweep.toml --out out --force --no-report");
        std::fs::rename(desk.path("out/run.json"), desk.path(&format!("out/{name}"))).unwrap();
    }
    desk.expect(0, "run sweep.toml --out out --force --no-report");
    assert_eq!(desk.list("out"), ["results.csv", "run.json"]);
}
