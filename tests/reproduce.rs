//! `regretta reproduce`, in a folder far from the checkout.

#[allow(dead_code, reason = "each test program uses a part of it")]
mod desk;

use desk::{Desk, number};

const RETURNS: &str = include_str!("cases/small-returns.csv");

#[test]
fn table_2_is_near_the_papers_and_rises_with_lambda() {
    let desk = Desk::new("");
    let run = desk.expect(0, "reproduce table2 --out out");
    assert!(
        run.stdout.contains("- Reproduced: the paper says that the tracking error rises"),
        "{}",
        run.stdout
    );
    assert!(desk.read("out/table2/beside-the-paper.txt").unwrap().contains("3.46e-4"));

    let papers = [
        ("gaussian", [157e-6, 198e-6, 261e-6, 354e-6]),
        ("t-both", [174e-6, 204e-6, 261e-6, 346e-6]),
    ];
    for (variation, paper) in papers {
        let rows = desk.rows(&format!("out/table2/{variation}/summary.csv"));
        let ours: Vec<f64> = rows.iter().map(|row| number(row, "tracking_error_mean")).collect();
        assert!(ours.len() == 4 && ours.is_sorted(), "{ours:?}");
        assert!(ours.iter().zip(paper).all(|(ours, paper)| (ours / paper - 1.0).abs() < 0.3));
    }
    assert!(desk.expect(2, "reproduce table3 table2 --out out").stderr.contains("--force"));
    assert_eq!(desk.list("out"), ["table2"], "nothing runs unless everything can");
}

#[test]
fn the_ablation_is_an_ordinary_spec_with_paired_intervals() {
    let desk = Desk::new("");
    desk.expect(0, "reproduce fig2b --out out");
    let run = desk.expect(0, "run out/fig2b/spec.toml --out again");
    assert!(run.stdout.contains("less that of APAS at the same tracking_error"), "{}", run.stdout);
    for file in ["results.csv", "comparison.csv", "figures/fig2b.svg", "figures/fig2b-paired.svg"] {
        assert_eq!(
            desk.read(&format!("out/fig2b/{file}")).unwrap(),
            desk.read(&format!("again/{file}")).unwrap()
        );
    }

    let (summary, comparison) = (desk.rows("again/summary.csv"), desk.rows("again/comparison.csv"));
    assert_eq!(comparison.len(), 4 * 8);
    let (outside, inside): (Vec<_>, Vec<_>) =
        comparison.iter().partition(|row| row["verdict"] == "out-of-range");
    assert!(!outside.is_empty() && !inside.is_empty());
    for row in outside {
        assert!(row["difference"].is_empty() && number(row, "beyond") != 0.0);
    }
    for row in inside {
        let own = &summary[number(row, "setting") as usize];
        let unpaired = number(own, "excess_return_high") - number(own, "excess_return_low");
        assert!(number(row, "difference_high") - number(row, "difference_low") < unpaired);
    }
}

#[test]
fn real_prices_are_asked_for_and_used() {
    let desk = Desk::new("");
    assert!(desk.expect(0, "reproduce fig5").stdout.contains("Skipped, as it needs --data FILE"));

    desk.write("returns.csv", RETURNS);
    let command = "reproduce fig4 --data returns.csv --index INDEX";
    assert!(desk.expect(2, command).stderr.contains("pass --values \"returns\""));
    desk.expect(0, &format!("{command} --values returns"));
    let rows = desk.rows("runs/reproduce/fig4/results.csv");
    let engines: Vec<&str> = rows.iter().map(|row| &*row["engine"]).collect();
    assert_eq!(engines, [["cpu"; 3], ["host-float64"; 3]].concat());
    assert_eq!((&*rows[4]["measure"], &*rows[4]["updates"], &*rows[4]["lambda"]), ("dr", "4", ""));

    let fitted = "reproduce table2 --fitted --data returns.csv --index INDEX --values returns";
    assert!(desk.expect(2, fitted).stderr.contains("a market fitted to it cannot have 100"));
}
