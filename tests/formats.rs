//! The samples in `tests/formats/` are as their versions wrote them, and must always open. Never
//! change one: a new format adds its own.

#[allow(dead_code, reason = "each test program uses a part of it")]
mod desk;

use desk::Desk;

fn version_1() -> Desk {
    Desk::with_copy_of("formats/1")
}

/// Another system's logarithms may differ in their last bits.
#[track_caller]
fn assert_like_the_stored_run(desk: &Desk, out: &str) {
    for table in ["results", "summary", "curves", "regret"] {
        let [stored, found] =
            ["run", out].map(|folder| desk.rows(&format!("{folder}/{table}.csv")));
        assert_eq!(stored.len(), found.len());
        for (stored, found) in stored.iter().zip(&found) {
            for (column, cell) in stored {
                let numbers = cell.parse::<f64>().ok().zip(found[column].parse::<f64>().ok());
                let is_near = numbers.is_some_and(|(a, b)| (a - b).abs() <= 1e-6 * a.abs());
                assert!(
                    is_near || *cell == found[column],
                    "{table}.csv, {column}: {}",
                    found[column]
                );
            }
        }
    }
}

#[test]
fn a_run_of_version_1_is_drawn_again() {
    let desk = version_1();
    desk.expect(0, "report run");
    assert!(desk.read("run/report.html").unwrap().contains("apas lambda=0.1"));
    assert_eq!(regretta::read_tables(&desk.path("run")).unwrap().len(), 4);
}

#[test]
fn shards_of_version_1_are_merged() {
    let desk = version_1();
    desk.expect(0, "merge shard-0 shard-1 --out merged --no-report");
    assert_like_the_stored_run(&desk, "merged");
}

#[test]
fn a_checkpoint_of_version_1_is_resumed() {
    let desk = version_1();
    let unfinished = desk.expect(2, "merge interrupted --out merged").stderr;
    assert!(unfinished.contains("has finished 2 of its 6 learners"), "{unfinished}");
    desk.expect(0, "run sweep.toml --engine reference --out interrupted --resume --no-report");
    assert_like_the_stored_run(&desk, "interrupted");
}

#[test]
fn a_parquet_run_and_shards_under_keep_of_version_1_open() {
    let desk = Desk::with_copy_of("formats/1-keep");
    desk.expect(0, "report run");
    let merge = desk.expect(0, "merge shard-0 shard-1 --out merged --no-report");
    assert!(
        merge.stderr.contains("kept no survey") && desk.rows("merged/importance.csv").is_empty()
    );
    let [stored, mut merged] =
        ["run", "merged"].map(|it| regretta::read_tables(&desk.path(it)).unwrap());
    // The regret table has since gained a last column.
    assert_eq!(merged[3].columns.pop().unwrap().0, "scope");
    let names: Vec<&str> = stored.iter().map(|table| table.name).collect();
    assert_eq!(
        names,
        ["results", "summary", "curves", "regret", "comparison", "pareto", "weights"]
    );
    // The weights are found anew, and another system's logarithms may differ in their last bits.
    assert_eq!(format!("{:?}", &stored[..5]), format!("{:?}", &merged[..5]));
}

#[test]
fn a_survey_of_version_1_and_digests_of_version_2_open() {
    let desk = Desk::with_copy_of("formats/2-keep");
    assert_eq!(desk.expect(0, "report run").stderr, "");
    desk.expect(0, "merge shard-0 shard-1 --out merged");
    assert_eq!(desk.list("run/figures"), desk.list("merged/figures"));
    assert_eq!(desk.rows("run/importance.csv"), desk.rows("merged/importance.csv"));
}

/// The first release knew no `best.toml`, so one beside its run is the user's own.
#[test]
fn a_newer_files_name_is_not_taken_for_part_of_an_older_run() {
    let desk = version_1();
    desk.write("run/best.toml", "mine");
    let refusal = desk.expect(2, "run sweep.toml --out run --force").stderr;
    assert!(refusal.contains("best.toml exists, and no run there recorded it"), "{refusal}");
}

/// The first release called a metric a figure.
#[test]
fn the_first_releases_names_still_work() {
    use regretta::Figure::{self, Rmse};
    use regretta::{EngineKind, Metric, Spec, Sweep};

    let spec = Spec::parse("data.rounds = 5\nlearner = [{ algorithm = 'pa' }]").unwrap();
    let sweep = Sweep::new(spec).unwrap();
    let outcome = sweep.run(&sweep.engine(EngineKind::Cpu).unwrap()).unwrap().remove(0);
    let figure: Figure = Rmse;
    assert_eq!(outcome.figure(figure).unwrap(), outcome.metric(Metric::Rmse).unwrap());
}
