//! Portfolios without an index, against NumPy and against answers worked by hand.

#[allow(dead_code, reason = "each test program uses a part of it")]
mod desk;

use desk::{Desk, assert_quotes, number};

const RETURNS: &str = include_str!("cases/small-returns.csv");

/// The papers' formulas in NumPy, on the six assets of `RETURNS`. SciPy's SLSQP solved the programs
/// of `ons` and `best-constant`.
const LOG_WEALTHS: [(&str, f64); 8] = [
    ("buy-and-hold", 0.015_456_80),
    ("equal-weight", 0.014_217_06),
    ("eg", 0.014_238_04),
    ("pamr", -0.082_698_26),
    ("olmar", -0.092_314_01),
    ("ons", 0.012_723_61),
    ("best-asset", 0.319_944_69),
    ("best-constant", 0.319_944_69),
];

fn desk_with_every_learner() -> Desk {
    let desk = Desk::new(&format!(
        "task = 'portfolio'
         data = {{ path = 'returns.csv', values = 'returns', exclude = 'INDEX' }}
         evaluate.regret = true
         learner = [{{ algorithm = {:?} }}]",
        LOG_WEALTHS.map(|(name, _)| name)
    ));
    desk.write("returns.csv", RETURNS);
    desk
}

fn assert_agrees_with_numpy(engine: &str, tolerance: f64) {
    let desk = desk_with_every_learner();
    desk.expect(0, &format!("run sweep.toml --engine {engine} --out out --no-report"));
    desk.expect(0, "verify sweep.toml --engine cpu");
    let (rows, best) = (desk.rows("out/results.csv"), LOG_WEALTHS[7].1);
    assert!(rows.len() == 8 && !rows[0].contains_key("rmse"));
    for (row, (name, expected)) in rows.iter().zip(LOG_WEALTHS) {
        let pairs =
            [("log_wealth", expected), ("net_log_wealth", expected), ("regret", best - expected)];
        for (column, expected) in pairs {
            assert!(
                (number(row, column) - expected).abs() < tolerance,
                "{name}, {column}: {row:?}"
            );
        }
    }
    assert!(number(&rows[0], "turnover") < 1e-6, "buy-and-hold never trades");
}

#[test]
fn every_learner_agrees_with_numpy() {
    assert_agrees_with_numpy("reference", 1e-7);
    assert_agrees_with_numpy("cpu", 1e-5);
}

#[test]
fn every_learner_agrees_with_numpy_on_gpu() {
    assert_agrees_with_numpy("gpu", 1e-5);
}

/// Beside cash, a stock doubles and then loses 60%. The best share of it is a third.
#[test]
fn the_best_constant_portfolio_is_as_worked_by_hand() {
    let desk = Desk::new(
        "task = 'portfolio'
         data = { path = 'relatives.csv', values = 'relatives' }
         backtest.periods = 4
         learner = [{ algorithm = 'best-asset' }, { algorithm = 'best-constant', cap = [1, 0.6] }]",
    );
    desk.write("relatives.csv", "cash;stock\n1,0;2,0\n1,0;0,4\n");
    desk.expect(0, "run sweep.toml --out out");
    let rows = desk.rows("out/results.csv");
    for (row, wealth) in rows.iter().zip([1.0, 16.0 / 15.0, 1.4 * 0.76]) {
        assert!((number(row, "log_wealth").exp() - wealth).abs() < 1e-12, "{row:?}");
    }
    // Its returns are 1/3 and −1/5, whose mean is 1/15 and whose deviation is 8/15 over √2.
    assert!((number(&rows[1], "sharpe_ratio") - 2.0 * 2_f64.sqrt() / 8.0).abs() < 1e-8);
}

#[test]
fn hindsight_is_shown_but_never_ranked_or_chosen() {
    let desk = desk_with_every_learner();
    let ranked = desk.expect(0, "run sweep.toml --set evaluate.regret=false --out ranked").stdout;
    assert!(ranked.contains("buy-and-hold") && !ranked.contains("best-"), "{ranked}");
    assert!(desk.read("ranked/report.html").unwrap().contains("best-constant"));

    desk.expect(0, "run sweep.toml --set select.folds=3 --out chosen");
    assert_eq!(desk.rows("chosen/weights.csv")[0]["learner"], "buy-and-hold");
    assert!(desk.rows("chosen/folds.csv").iter().all(|row| !row["algorithm"].starts_with("best")));
    assert!(number(&desk.rows("chosen/strategies.csv")[0], "net_log_wealth").is_finite());
}

#[test]
fn the_manuals_example_has_curves_of_wealth_and_a_regret_within_its_bound() {
    let desk = Desk::new("");
    let page = "docs/guides/portfolios.md";
    assert_quotes(page, &desk.follow(page));
    assert!(desk.rows("runs/wealth/curves.csv")[0].contains_key("net_log_wealth_mean"));
    let of_eg = &desk.rows("runs/wealth/regret.csv")[0];
    assert!((0.0..number(of_eg, "bound")).contains(&number(of_eg, "regret")), "{of_eg:?}");
}

#[test]
fn a_markets_index_takes_no_part() {
    let desk = Desk::new(
        "task = 'portfolio'
         data = { assets = 1, rounds = 30 }
         learner = [{ algorithm = 'eg' }]",
    );
    let printed = desk.expect(0, "data sweep.toml").stdout;
    let returns = printed.lines().skip(1).map(|line| line.split(',').next().unwrap());
    let expected: f64 = returns.map(|it| it.parse::<f64>().unwrap().ln_1p()).sum();
    desk.expect(0, "run sweep.toml --out out --no-report");
    assert!((number(&desk.rows("out/results.csv")[0], "log_wealth") - expected).abs() < 1e-6);
}

#[test]
fn a_learner_in_the_wrong_task_is_refused_with_the_cause() {
    let cases = [
        ("task = 'portfolio'\nlearner = [{ algorithm = 'pa' }]", "follows a target"),
        ("task = 'portfolio'\nlearner = [{ algorithm = 'eg', cap = 0.5 }]", "ignore a cap"),
        ("task = 'portfolio'\nlearner = [{ algorithm = 'ogd', set = 'free' }]", "\"simplex\""),
        ("task = 'portfolio'\ndata = { path = 'a.csv', target = 'I' }", "`exclude`"),
        ("learner = [{ algorithm = 'pamr' }]", "task = \"portfolio\""),
        ("learner = [{ algorithm = 'best-asset' }]", "task = \"portfolio\""),
    ];
    for (spec, cause) in cases {
        let refusal = Desk::new(spec).expect(2, "run sweep.toml").stderr;
        assert!(refusal.contains(cause), "{refusal}");
    }
}

/// The two assets take turns to rise and fall by 0.6%, which mean reversion earns in every round
/// by trading all that it has.
#[test]
fn reproduce_finds_the_cost_that_takes_mean_reversions_profit() {
    let desk = Desk::new("");
    desk.write("prices.csv", &format!("A,B\n{}", "100,100.6\n100.6,100\n".repeat(20)));
    let printed = desk.expect(0, "reproduce portfolios --data prices.csv --out out").stdout;
    let of_pamr = printed.lines().find(|line| line.contains("PAMR")).unwrap();
    assert!(
        of_pamr.starts_with("- Reproduced") && of_pamr.contains("behind at a cost of 0.5%"),
        "{printed}"
    );
    assert!(desk.read("out/portfolios/wealth-by-cost.svg").unwrap().contains("olmar"));
    assert!(desk.expect(2, "reproduce fig4 --data prices.csv").stderr.contains("--index"));
}
