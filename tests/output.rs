//! The `[output]` section: Parquet, and keeping only the leading settings.

#[allow(dead_code, reason = "each test program uses a part of it")]
mod desk;

use std::collections::BTreeSet;
use std::fs;

use desk::{Desk, Row, number};
use regretta::{Column, read_tables};

const KEEP: &str = "--set output.keep=3";
const PARQUET: &str = "--set output.format=parquet";

/// It has every table, a name that CSV must disarm, and learners that diverge.
fn desk() -> Desk {
    Desk::new(
        "data = { assets = 4, rounds = 120, seeds = 5 }
         evaluate = { regret = true, regret_grid = 3, curve_points = 3 }
         compare = { baseline = 'equal-weight', value = 'rmse' }
         select = { minimise = 'tracking_error', at_least.excess_return = 0.01, also = [7] }
         learner = [{ name = '=a, b', algorithm = 'apas', lambda = { log = [1e-3, 1], count = 60 } },
                    { algorithm = 'ogd', set = 'free', rate = [0.01, 1e9] },
                    { algorithm = 'equal-weight' }]",
    )
}

/// NaN is not equal to itself, but its text is.
fn tables(desk: &Desk, out: &str) -> String {
    format!("{:?}", read_tables(&desk.path(out)).unwrap())
}

/// The page, without what differs from run to run.
fn sections(desk: &Desk, out: &str) -> String {
    let page = desk.read(&format!("{out}/report.html")).unwrap();
    page[page.find("<thead>").unwrap()..page.find("<h2>The run").unwrap()].into()
}

fn manifest(desk: &Desk, out: &str) -> serde_json::Value {
    serde_json::from_str(&desk.read(&format!("{out}/run.json")).unwrap()).unwrap()
}

#[track_caller]
fn assert_same_files(desk: &Desk, a: &str, b: &str) {
    assert_eq!(desk.list(a), desk.list(b));
    for name in desk.list(a).iter().filter(|it| !["run.json", "report.html"].contains(&it.as_str()))
    {
        let [a, b] = [a, b].map(|folder| fs::read(desk.path(&format!("{folder}/{name}"))).ok());
        assert!(a == b, "{name} differs");
    }
}

/// The best three settings by each of `rmse` and `excess_return`, found by sorting all the rows.
fn leaders(rows: &[Row], suffix: &str) -> BTreeSet<u64> {
    let best = |(figure, sign): (&str, f64)| {
        let column = format!("{figure}{suffix}");
        let mut sound: Vec<&Row> = rows.iter().filter(|row| !row[&column].is_empty()).collect();
        sound.sort_by(|a, b| (sign * number(a, &column)).total_cmp(&(sign * number(b, &column))));
        sound.into_iter().take(3).map(|row| number(row, "setting") as u64)
    };
    [("rmse", 1.0), ("excess_return", -1.0)].into_iter().flat_map(best).collect()
}

#[track_caller]
fn assert_keeps(desk: &Desk, tables: &[&str], settings: &BTreeSet<u64>) {
    for table in tables {
        let [mut all, kept] = ["all", "kept"].map(|out| desk.rows(&format!("{out}/{table}.csv")));
        all.retain(|row| settings.contains(&(number(row, "setting") as u64)));
        assert!(!all.is_empty() && all == kept, "{table}.csv");
    }
}

#[test]
fn parquet_holds_what_csv_holds_and_gives_the_same_report() {
    let desk = desk();
    desk.expect(0, "run sweep.toml --out csv");
    desk.expect(0, &format!("run sweep.toml --out parquet {PARQUET}"));
    let large = desk.list("parquet").into_iter().filter(|name| name.ends_with(".parquet"));
    assert!(large.eq(["curves", "regret", "results", "summary"].map(|it| format!("{it}.parquet"))));
    assert!(tables(&desk, "csv") == tables(&desk, "parquet"));
    assert!(tables(&desk, "parquet").contains(r#"["=a, b", "ogd", "equal-weight"]"#));

    let drawn = sections(&desk, "csv");
    for out in ["csv", "parquet"] {
        desk.expect(0, &format!("report {out}"));
        assert!(sections(&desk, out) == drawn, "{out}");
    }
    desk.write("parquet/summary.parquet", "torn");
    assert!(desk.expect(2, "report parquet").stderr.contains("summary.parquet"));
    assert!(read_tables(&desk.path("parquet")).is_err());
}

#[test]
fn parquet_of_several_row_groups_has_the_same_bytes_however_the_sweep_is_cut() {
    let desk = Desk::new(
        "data = { assets = 2, rounds = 2 }
         output.format = 'parquet'
         learner = [{ algorithm = ['pas', 'apas'], lambda = { log = [1e-3, 1], count = 150_000 } }]",
    );
    desk.expect(0, "run sweep.toml --out whole --no-report");
    for index in 0..3 {
        desk.expect(0, &format!("run sweep.toml --shard {index}/3 --out {index} --threads 1"));
    }
    desk.expect(0, "merge 0 1 2 --out merged --no-report");
    assert_same_files(&desk, "whole", "merged");
    desk.expect(0, "run sweep.toml --out csv --no-report --set output.format=csv");
    assert!(tables(&desk, "csv") == tables(&desk, "whole"));
    let results = &read_tables(&desk.path("whole")).unwrap()[0];
    assert!(results.columns[0].1 == Column::Counts((0..300_000).collect()));
}

#[test]
fn keep_leaves_the_leaders_rows_and_changes_no_conclusion() {
    let desk = desk();
    let all = desk.expect(0, "run sweep.toml --out all");
    let kept = desk.expect(0, &format!("run sweep.toml --out kept {KEEP}"));
    let mut settings = leaders(&desk.rows("all/summary.csv"), "_mean");
    settings.extend([7, manifest(&desk, "all")["selected"].as_u64().unwrap()]);
    assert_keeps(&desk, &["results", "summary", "curves", "regret"], &settings);
    for table in ["comparison", "pareto", "weights"] {
        assert_eq!(desk.read(&format!("all/{table}.csv")), desk.read(&format!("kept/{table}.csv")));
    }
    for key in ["best", "selected", "warnings"] {
        assert_eq!(manifest(&desk, "all")[key], manifest(&desk, "kept")[key]);
    }
    assert_eq!(all.stdout.split_once("\n\n").unwrap().1, kept.stdout.split_once("\n\n").unwrap().1);

    let said = format!("the rows of {} of the 63 settings", settings.len());
    assert!(kept.stdout.contains(&said) && desk.read("kept/report.html").unwrap().contains(&said));
    assert_eq!(manifest(&desk, "kept")["kept"], settings.len());
    assert!(sections(&desk, "kept") == sections(&desk, "all"));
    desk.expect(0, "report kept");
    assert!(sections(&desk, "kept") == sections(&desk, "all"));
}

#[test]
fn a_figure_that_is_asked_for_later_says_what_keep_left_out() {
    let desk = desk();
    let curves = "--set figure=[{kind='curves',value='rmse'}]";
    desk.expect(0, &format!("run sweep.toml --out kept {KEEP} {curves}"));
    let profile = "--set figure=[{kind='profile',value='rmse',x='lambda'}]";
    let warning = desk.expect(0, &format!("report kept {profile}")).stderr;
    assert!(warning.contains("of its 48 settings, as `keep` left their rows out"), "{warning}");
}

#[test]
fn shards_under_keep_merge_to_the_single_run() {
    let desk = desk();
    desk.expect(0, &format!("run sweep.toml --out whole {KEEP} {PARQUET}"));
    for index in 0..4 {
        desk.expect(0, &format!("run sweep.toml --shard {index}/4 --out {index} {KEEP} {PARQUET}"));
    }
    desk.expect(0, "merge 3 0 2 1 --out merged");
    assert_same_files(&desk, "whole", "merged");
    assert!(sections(&desk, "whole") == sections(&desk, "merged"));

    let digest = desk.list("2/checkpoint").into_iter().find(|name| name.ends_with(".digest"));
    desk.write(&format!("2/checkpoint/{}", digest.unwrap()), "torn");
    assert!(desk.expect(2, "merge 0 1 2 3 --out again").stderr.contains("digest is damaged"));
}

/// Along λ, each batch's leaders beat the last one's by one figure, and lose by the other.
#[test]
fn the_leaders_of_many_batches_are_those_of_a_sort() {
    let desk = Desk::new(
        "data = { assets = 3, rounds = 4 }
         learner = [{ algorithm = 'pas', lambda = { log = [1e-3, 1], count = 30_000 }, epsilon = [0, 1] }]",
    );
    desk.expect(0, "run sweep.toml --out all --no-report");
    desk.expect(0, &format!("run sweep.toml --out kept --no-report --threads 1 {KEEP}"));
    assert_keeps(&desk, &["results"], &leaders(&desk.rows("all/results.csv"), ""));
}

#[test]
fn a_setting_with_more_seeds_than_a_block_holds_is_summarised_and_kept_whole() {
    let desk = Desk::new(
        "data = { assets = 2, rounds = 50, seeds = 6000 }
         evaluate.curve_points = 50
         learner = [{ algorithm = 'pa', epsilon = { log = [1e-4, 1e-2], count = 7 } }]",
    );
    desk.expect(0, "run sweep.toml --out all --no-report");
    desk.expect(0, &format!("run sweep.toml --out kept --no-report {KEEP}"));
    let (results, summary) = (desk.rows("all/results.csv"), desk.rows("all/summary.csv"));
    let mean = results[6000..12_000].iter().map(|row| number(row, "rmse")).sum::<f64>() / 6000.0;
    assert!((number(&summary[1], "rmse_mean") / mean - 1.0).abs() < 1e-12);
    assert_keeps(&desk, &["results", "summary", "curves"], &leaders(&summary, "_mean"));
}

#[test]
fn keep_writes_an_empty_table_if_every_setting_diverges() {
    let desk = Desk::new(
        "task = 'regression'
         data = { assets = 4, rounds = 99 }
         output = { keep = 1, format = 'parquet' }
         learner = [{ algorithm = 'ogd', rate = [1e9, 1e10] }]",
    );
    assert!(
        desk.expect(0, "run sweep.toml --out out").stderr.contains("2 of the settings diverged")
    );
    assert_eq!(read_tables(&desk.path("out")).unwrap()[0].columns[0].1, Column::Counts(vec![]));
    desk.expect(0, "report out");
}

#[test]
fn a_run_that_no_disk_can_hold_is_refused_at_once() {
    let desk = Desk::new(
        "data = { assets = 2, rounds = 1000, seeds = 2 }
         evaluate = { curve_points = 1000, regret = true }
         learner = [{ algorithm = 'pas', lambda = { log = [1e-3, 1], count = 500_000_000 } }]",
    );
    let message = desk.expect(2, "run sweep.toml --out out").stderr;
    assert!(message.contains("TB") && message.contains("keep = 1000"), "{message}");
    assert!(!desk.path("out/checkpoint").exists());
}
