//! Rules as a user meets them: in the manual, in included files, in shards and in checkpoints.

#[allow(dead_code, reason = "each test program uses a part of it")]
mod desk;

use desk::{Desk, assert_quotes, number};

#[test]
fn the_guide_leads_from_a_formula_to_a_verdict() {
    let desk = Desk::new("");
    let printed = desk.follow("docs/guides/your-own-learner.md");
    assert_quotes("docs/guides/your-own-learner.md", &printed);
    for row in desk.rows("runs/norm/regret.csv") {
        assert!(
            (number(&row, "exponent") - 0.5).abs() < 0.1 && number(&row, "largest_ratio") < 1.0,
            "{row:?}"
        );
    }
    assert!(desk.rows("runs/too-good/regret.csv").iter().all(|row| row["verdict"] == "over-bound"));
    assert!(printed[2].contains("squares of adagrad-norm") && printed[3].contains("amsgrad"));
    let rows = desk.rows("runs/race/summary.csv");
    let has_beta =
        |name: &str| rows.iter().any(|row| row["algorithm"] == name && !row["beta1"].is_empty());
    assert_eq!((rows.len(), has_beta("adam"), has_beta("rmsprop")), (600, true, false));
}

#[test]
fn the_papers_threshold_rule_has_the_regret_and_the_bound_of_the_built_in_one() {
    let desk = Desk::new("");
    desk.follow("docs/reference/rules.md");
    let rows = desk.rows("runs/threshold/regret.csv");
    assert_eq!([&rows[0]["threshold"], &rows[1]["threshold"]], ["paper", "gradient"]);
    for column in ["regret", "bound"] {
        assert!(
            (number(&rows[0], column) / number(&rows[1], column) - 1.0).abs() < 1e-3,
            "{rows:?}"
        );
    }
}

#[test]
fn a_run_carries_its_rules_so_shards_merge_without_the_file_and_an_edit_is_another_run() {
    let desk = Desk::new(
        "include = 'mine.toml'
         data = { assets = 7, rounds = 50, seeds = 3 }
         backtest.cost = 0.001
         learner = [{ algorithm = ['mine', 'amsgrad'], pull = [1, 2, 3] }]
         figure = [{ kind = 'profile', value = 'rmse', x = 'pull' }]",
    );
    let rule = "[rule.mine]\nparameters.pull = 1\nscalars.total = 1\nupdate = 'total += norm(g); w -= pull * g / total'";
    desk.write("mine.toml", rule);
    desk.expect(0, "run sweep.toml --out whole");
    for shard in 0..2 {
        desk.expect(0, &format!("run sweep.toml --shard {shard}/2 --out {shard}"));
    }
    desk.write("mine.toml", &rule.replace("norm", "max"));
    let refusal = desk.expect(2, "run sweep.toml --shard 0/2 --out 0 --resume").stderr;
    assert!(refusal.contains("differs in rule.mine.update"), "{refusal}");

    desk.write("mine.toml", "[rule.mine]\nupdate = 'w -= h'");
    assert!(desk.expect(2, "run sweep.toml").stderr.contains("mine.toml:2:16"));
    desk.expect(0, "merge 0 1 --out merged");
    assert_eq!(desk.read("merged/results.csv"), desk.read("whole/results.csv"));
    desk.expect(0, "report merged");
    assert!(desk.read("merged/figures/rmse-by-pull.svg").is_some());
}

/// Adam's teams are wider than the usual ones, and so sum a market's index in another order.
#[test]
fn a_rule_with_many_vectors_is_checked_against_the_rows_that_it_saw_on_gpu() {
    let desk =
        Desk::new("data = { assets = 30, rounds = 300 }\nlearner = [{ algorithm = 'adam' }]");
    desk.expect(0, "verify sweep.toml --engine gpu");
}
