//! The README, the tutorial and the guides work as they are written, in an empty folder.
//! `rules.rs`, `track.rs` and `portfolio.rs` follow the guides to their own subjects.

#[allow(dead_code, reason = "each test program uses a part of it")]
mod desk;

use std::fs;

use desk::{Desk, assert_quotes, number};

/// Runs the page's commands, and checks the output that it quotes.
#[track_caller]
fn follow(page: &str) -> Desk {
    let desk = Desk::new("");
    assert_quotes(page, &desk.follow(page));
    desk
}

#[test]
fn the_readme_races_its_rule_and_draws_its_picture() {
    let desk = Desk::new("");
    let printed = desk.follow("README.md");
    assert!(printed[0].contains("The winner is setting 21, my-descent"), "{}", printed[0]);
    assert!(desk.path("runs/sweep/report.html").is_file());
    assert!(desk.path("runs/sweep/figures/rmse-by-rate.svg").is_file());
}

#[test]
fn the_tutorial_writes_the_files_that_it_names() {
    let desk = follow("docs/tutorial.md");
    for file in ["summary.csv", "importance.csv", "best.toml", "run.json", "report.html"] {
        assert!(desk.path("runs/first").join(file).is_file(), "{file}");
    }
    assert_eq!(desk.rows("runs/first/results.csv").len(), 288);
    assert_eq!(desk.rows("runs/winner/weights.csv")[0]["asset"], "x0");
    assert!(desk.path("runs/regret/figures/regret.svg").is_file());
}

#[test]
fn the_large_sweep_keeps_halves_and_confirms() {
    let desk = follow("docs/guides/large-sweep.md");
    for figure in ["importance", "rmse-density-by-rate", "rmse-by-rate-and-beta1"] {
        assert!(desk.path(&format!("runs/grid/figures/{figure}.svg")).is_file(), "{figure}");
    }
    assert!(desk.path("runs/random/summary.parquet").is_file());
    assert_eq!(desk.rows("runs/halved/confirmation.csv").len(), 10);
}

#[test]
fn a_bound_that_holds_on_random_data_is_broken_by_a_cycle() {
    let desk = follow("docs/guides/testing-a-bound.md");
    assert!(number(&desk.rows("runs/bound/regret.csv")[1], "largest_ratio") < 1.0);
    assert_eq!(desk.rows("runs/attack/worst.csv")[1]["verdict"], "over-bound");
    assert_eq!(desk.rows("runs/attack/worst/1.csv").len(), 10_000);
}

#[test]
fn the_merged_shards_equal_the_whole_run() {
    let desk = follow("docs/guides/cluster.md");
    assert_eq!(desk.rows("runs/sweep/results.csv"), desk.rows("runs/whole/results.csv"));
}

#[test]
fn the_figures_for_a_paper_are_written_as_pdf() {
    let desk = follow("docs/guides/figures-for-a-paper.md");
    for file in ["runs/paper/figures/rates.pdf", "runs/reproduce/fig2b/figures/fig2b.pdf"] {
        assert!(fs::read(desk.path(file)).unwrap().starts_with(b"%PDF-"), "{file}");
    }
}
