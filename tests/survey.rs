//! What a run makes of all its settings: the importance of its parameters, the advice, and the winner.

#[allow(dead_code, reason = "each test program uses a part of it")]
mod desk;

use std::collections::HashMap;

use desk::{Desk, Row, number};

/// The larger rates diverge.
const SWEEP: &str = "task = 'regression'
    data = { source = 'linear', features = 3, rounds = 60, seeds = 3 }
    [[learner]]
    algorithm = 'sgd'
    schedule = 'constant'
    rate = { log = [1e-3, 30], count = 70 }
    l2 = [0.3, 0.01, 0.1]";

/// The share of the variance of the logarithm of the RMSE that lies between groups of rows.
fn share(rows: &[Row], group: impl Fn(u64) -> u64) -> f64 {
    let value = |row: &Row| number(row, "rmse_mean").ln();
    let mean = |rows: &[&Row]| rows.iter().map(|row| value(row)).sum::<f64>() / rows.len() as f64;
    let sound: Vec<&Row> = rows.iter().filter(|row| row["status"] == "ok").collect();
    let mut groups = HashMap::<u64, Vec<&Row>>::new();
    sound
        .iter()
        .for_each(|row| groups.entry(group(number(row, "setting") as u64)).or_default().push(row));
    let overall = mean(&sound);
    let between: f64 =
        groups.values().map(|it| it.len() as f64 * (mean(it) - overall).powi(2)).sum();
    between / sound.iter().map(|row| (value(row) - overall).powi(2)).sum::<f64>()
}

#[test]
fn shares_are_those_of_the_table_and_the_same_with_keep_and_shards() {
    let desk = Desk::new(SWEEP);
    desk.expect(0, "run sweep.toml --out all");
    let (summary, found) = (desk.rows("all/summary.csv"), desk.rows("all/importance.csv"));
    assert!(summary.iter().any(|row| row["status"] == "diverged"));
    let expected =
        [("rate", share(&summary, |it| it / 3 * 32 / 70)), ("l2", share(&summary, |it| it % 3))];
    assert_eq!(found.len(), expected.len());
    for (row, (parameter, share)) in found.iter().zip(expected) {
        assert_eq!([&row["name"], &row["metric"], &row["parameter"]], ["sgd", "rmse", parameter]);
        assert!((number(row, "share") - share).abs() < 1e-8, "{parameter}: {share}");
    }

    for index in 0..3 {
        desk.expect(
            0,
            &format!("run sweep.toml --shard {index}/3 --out {index} --set output.keep=1"),
        );
    }
    desk.expect(0, "merge 2 0 1 --out merged");
    let files =
        ["importance.csv", "figures/rmse-by-rate-and-l2.svg", "figures/rmse-density-by-rate.svg"];
    let read = |out: &str| files.map(|name| desk.read(&format!("{out}/{name}")).unwrap());
    let whole = read("all");
    assert!(whole[1].contains(">diverged<") && whole[2].contains(">lowest rmse<"));
    assert!(read("merged") == whole);
    for out in ["all", "merged"] {
        desk.expect(0, &format!("report {out}"));
        assert!(read(out) == whole, "{out}");
    }
    desk.write("merged/survey.bin", "a torn file");
    assert!(desk.expect(2, "report merged").stderr.contains("checksum is wrong"));
}

#[test]
fn the_advice_can_be_followed_and_the_winner_runs_alone() {
    let desk = Desk::new(SWEEP);
    let narrow = "--set learner.0.rate=[1e-4,1e-3,1e-2]";
    let first = desk.expect(0, &format!("run sweep.toml --out first {narrow} --no-report")).stdout;
    assert!(first.contains("rate explains 100%") && first.contains("l2 hardly matters"), "{first}");
    let edge = first.lines().find(|line| line.contains("rate, 0.01, is at the upper end")).unwrap();
    let wider = edge.split('\'').nth_back(1).unwrap().replace(' ', "");
    desk.expect(0, &format!("run sweep.toml --out wider --set {wider} --no-report"));
    desk.expect(0, "run first/best.toml --out alone --no-report");

    let least = |out: &str| {
        let rows = desk.rows(&format!("{out}/summary.csv"));
        rows.iter().map(|row| number(row, "rmse_mean")).fold(f64::INFINITY, f64::min)
    };
    assert_eq!((desk.rows("alone/summary.csv").len(), least("alone")), (1, least("first")));
    assert!(least("wider") < least("first"));

    let table = desk.expect(0, "report first --table markdown").stdout;
    assert!(table.lines().nth(2).unwrap().contains("rate=0.01 l2=0.01"), "{table}");
}

#[test]
fn leaders_are_told_apart_by_their_paired_difference() {
    let advice = |lambdas: &str, aim: &str| {
        let desk = Desk::new(&format!(
            "data = {{ assets = 10, rounds = 50, seeds = 8 }}
             select.{aim}
             learner = [{{ algorithm = 'pas', epsilon = 0, lambda = {lambdas} }}]"
        ));
        desk.expect(0, "run sweep.toml --no-report").stdout
    };
    let cases = [
        ("[0.01, 10]", "minimise = 'rmse'", "the winner is ahead of setting 1"),
        ("[0.01, 10]", "maximise = 'excess_return'", "cannot be told apart"),
        ("[0.01, 0.01]", "minimise = 'rmse'", "exactly the same rmse as setting 1"),
    ];
    for (lambdas, aim, expected) in cases {
        let found = advice(lambdas, aim);
        assert!(found.contains(expected), "{found}");
    }
}

#[test]
fn a_parameter_that_matters_only_beside_another_is_not_dismissed() {
    // A decay helps a large rate as much as it harms a small one.
    let desk = Desk::new(
        "task = 'regression'
         data = { source = 'linear', features = 10, rounds = 2000, seeds = 2 }
         learner = [{ algorithm = 'adam', rate = { log = [1e-4, 0.5], count = 9 }, decay = [0, 0.5] }]",
    );
    let printed = desk.expect(0, "run sweep.toml --engine cpu --no-report").stdout;
    assert!(
        printed.contains("so decay may matter too") && !printed.contains("hardly"),
        "{printed}"
    );
}

#[test]
fn a_linear_loss_that_wins_by_its_error_is_pointed_to_its_own_loss() {
    let desk = Desk::new(
        "task = 'regression'
         data = { source = 'coin-flip', features = 2, rounds = 100 }
         learner = [{ algorithm = 'ogd', loss = 'linear', set = 'l2-ball', rate = [0.1, 1] }]",
    );
    let advice = "--set select.minimise=mean_loss";
    assert!(desk.expect(0, "run sweep.toml").stdout.contains(advice));
    assert!(!desk.expect(0, &format!("run sweep.toml --force {advice}")).stdout.contains(advice));
}
