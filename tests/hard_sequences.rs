//! Cycles, `regretta falsify`, the kinds of regret, and drift, through the command.

#[allow(dead_code, reason = "each test program uses a part of it")]
mod desk;

use desk::{Desk, number};

/// A smaller search than the default, for a build without optimisation.
const FALSIFY: &str = "falsify sweep.toml --out out --cycles 2000 --rounds 100000";

fn on_the_box(learners: &str) -> Desk {
    Desk::new(&format!(
        "task = 'regression'
         learner = [{{ loss = 'linear', set = 'box', lower = -1, upper = 1, {learners} }}]"
    ))
}

/// The rows of a data file with one feature.
fn rows(desk: &Desk, file: &str) -> Vec<[f64; 2]> {
    desk.rows(file).iter().map(|row| ["x0", "y"].map(|column| number(row, column))).collect()
}

fn data(desk: &Desk, flags: &str) -> Vec<[f64; 2]> {
    desk.write("data.csv", &desk.expect(0, format!("data sweep.toml {flags}").trim()).stdout);
    rows(desk, "data.csv")
}

#[track_caller]
fn assert_near(found: f64, expected: f64, share: f64) {
    assert!((found - expected).abs() <= share * expected.abs(), "{found} is not {expected}");
}

#[test]
fn the_search_breaks_adam_and_the_leader_and_not_the_sound_learners() {
    let desk = on_the_box(
        "algorithm = ['adam', 'follow-the-leader', 'amsgrad', 'ogd', 'adagrad'], rate = 1, decay = 0.5, beta1 = 0, beta2 = 0.5",
    );
    let printed = desk.expect(0, FALSIFY).stdout;
    assert!(
        printed.contains("Nothing was found for settings 2, 3 and 4")
            && printed.contains("no proof"),
        "{printed}"
    );
    let worst = desk.rows("out/worst.csv");
    for found in &worst[..2] {
        assert_eq!((&*found["verdict"], &*found["confirmed"]), ("faster-than-sqrt", "true"));
        assert!(number(found, "exponent") > 0.9 && number(found, "period") <= 8.0);
        let replay = format!(
            "run out/worst/{}.toml --out replay --force --engine reference --no-report",
            found["setting"]
        );
        desk.expect(0, &replay);
        let again = &desk.rows("replay/regret.csv")[0];
        assert_eq!((&again["verdict"], &*again["scope"]), (&found["verdict"], "sequence"));
        ["regret", "exponent"]
            .into_iter()
            .for_each(|it| assert_eq!(number(again, it), number(found, it)));
    }
    assert!(number(&worst[3], "bound_ratio") < 1.0);

    // Adam by its formulas, on the data file alone.
    let (mut w, mut v, mut loss, mut total) = (0.0_f64, 0.0_f64, 0.0, 0.0_f64);
    for (t, [x, y]) in (1..).zip(rows(&desk, "out/worst/0.csv")) {
        let g = -y * x;
        (loss, total, v) = (loss + g * w, total + g, 0.5 * v + 0.5 * g * g);
        w = (w - g / f64::from(t).sqrt() / ((v / (1.0 - 0.5_f64.powi(t))).sqrt() + 1e-8))
            .clamp(-1.0, 1.0);
    }
    assert_near((loss + total.abs()) * 10.0, number(&worst[0], "regret"), 0.1);

    // A cycle that was not simplified is the one that its seed names.
    let flags =
        format!("--set data.source=cycle --set data.rounds=10000 --seed {}", worst[3]["seed"]);
    assert_eq!(data(&desk, &flags), rows(&desk, "out/worst/3.csv"));
    assert!(desk.read("out/worst.svg").unwrap().contains("bound"));
    assert!(desk.expect(2, FALSIFY).stderr.contains("--force"));
}

const APAS: &str = "
    task = 'regression'
    data = { source = 'cycle', x = 1, y = [-4, 4] }
    evaluate = { regret = true, regret_grid = 2 }
    [[learner]]
    algorithm = 'apas'
    threshold = ['gradient', 'hedge']
    side = 'linear-return'
    lambda = 0.01
    epsilon = 1
    epsilon_min = 1
    epsilon_max = 2
    gradient_bound = 1";

#[test]
fn the_search_takes_apas_over_its_bound_only_within_its_assumption() {
    let desk = Desk::new(APAS);
    desk.expect(0, FALSIFY);
    let [apas, hedge] = &desk.rows("out/worst.csv")[..] else { panic!("there are two settings") };
    assert_eq!((&*apas["verdict"], &*hedge["confirmed"]), ("over-bound", "false"));
    assert!(number(apas, "period") <= 8.0 && number(apas, "exponent") > 0.9);

    let flags = "--force --set learner.0.threshold=gradient --set learner.0.gradient_bound=0.5";
    let printed = desk.expect(0, &format!("{FALSIFY} {flags}")).stdout;
    assert!(printed.contains("no counter-examples") && !printed.contains("Found"), "{printed}");
    assert_eq!(desk.rows("out/worst.csv")[0]["verdict"], "assumption-broken");
    assert_eq!(desk.list("out/worst"), ["0.csv", "0.toml"]);
}

#[test]
fn the_search_breaks_a_false_bound_that_a_rule_states_on_gpu() {
    let desk = on_the_box("algorithm = 'mine'");
    let rule =
        "[rule.mine]\nupdate = 'w -= g / sqrt(t)'\nbound = '0.5 * largest_gradient * sqrt(t)'";
    desk.write("sweep.toml", &format!("{}\n{rule}", desk.read("sweep.toml").unwrap()));
    desk.expect(0, "falsify sweep.toml --out out --cycles 64 --rounds 10000 --engine gpu");
    assert_eq!(desk.rows("out/worst.csv")[0]["verdict"], "over-bound");
}

#[test]
fn a_slow_start_under_a_textbook_bound_and_a_divergence_are_no_findings() {
    let desk = on_the_box("algorithm = 'ogd', rate = 1e-5");
    desk.expect(0, "falsify sweep.toml --out out --cycles 100 --rounds 10000");
    let slow = &desk.rows("out/worst.csv")[0];
    assert!(number(slow, "exponent") > 0.99 && slow["verdict"] == "inconclusive");

    let desk = Desk::new(
        "task = 'regression'\ndata = { source = 'cycle', x = 9, y = [1, 2] }\nlearner = [{ algorithm = 'ogd', rate = 1e6 }]",
    );
    let printed = desk.expect(0, "falsify sweep.toml --out out --cycles 100 --rounds 10000").stdout;
    assert!(printed.contains("diverged on every cycle"), "{printed}");
}

#[test]
fn bad_cycles_searches_and_drifts_are_refused_with_their_cause() {
    let cases = [
        ("run", "data = { source = 'cycle', x = [1, -1] }", "a range [low, high]"),
        (
            "run",
            "data = { source = 'cycle', rows = [[1, 2], [1, 2, 3]] }",
            "not as long as the first",
        ),
        ("run", "data = { source = 'cycle', rows = [1, 2] }", "a row is a list"),
        ("run", "data = { source = 'cycle', rows = [[1, 2]], longest = 4 }", "longest"),
        ("run", "data = { source = 'cycle', switch_every = 4 }", "switch_every"),
        ("run", "data = { switch_every = 1, rounds = 1e9 }", "switch less often"),
        ("run", "data = {}\nevaluate.rolling = true", "need curve_points"),
        ("run", "data = {}\nevaluate = { regret = 'weight', warmup = 5 }", "needs warmup = 0"),
        ("run", "data = {}\nevaluate.regret = 'threshold'", "only pas and apas"),
        ("falsify", "data.source = 'linear'", "source = \"cycle\""),
        ("falsify", "data = { source = 'cycle', passes = 2 }", "one pass"),
    ];
    for (command, sections, cause) in cases {
        let desk = Desk::new(&format!(
            "task = 'regression'\n{sections}\nlearner = [{{ algorithm = 'pa' }}]"
        ));
        let run = desk.expect(2, &format!("{command} sweep.toml"));
        assert!(run.stderr.contains(cause), "{}", run.stderr);
    }
}

#[test]
fn every_family_has_a_weight_regret_against_least_squares() {
    let desk = Desk::new(
        "task = 'regression'
         data = { source = 'cycle', rounds = 700, seeds = [4] }
         evaluate.regret = 'weight'
         learner = [{ algorithm = ['pa', 'pas', 'ogd', 'rls'] }, { algorithm = 'apas', threshold = 'hedge' }]",
    );
    desk.expect(0, "run sweep.toml --out out");
    let sum = |term: fn(&[f64; 2]) -> f64| data(&desk, "").iter().map(term).sum::<f64>();
    let least = sum(|[_, y]| y * y) - sum(|[x, y]| x * y).powi(2) / sum(|[x, _]| x * x);
    let (results, regrets) = (desk.rows("out/results.csv"), desk.rows("out/regret.csv"));
    assert_eq!(regrets.len(), 5);
    for (result, regret) in results.iter().zip(&regrets) {
        assert_eq!(regret["kind"], "weight");
        assert_near(number(regret, "regret") + least, 700.0 * number(result, "rmse").powi(2), 1e-6);
    }
}

#[test]
fn regret_under_logistic_loss_is_against_the_log_odds() {
    // Three labels in four are 1, so the best weight is ln 3, and a round costs their entropy.
    let entropy = -(0.75 * 0.75_f64.ln() + 0.25 * 0.25_f64.ln());
    let desk = Desk::new("");
    desk.write("a.csv", &format!("x0,y\n{}", "1,1\n1,1\n1,-1\n1,1\n".repeat(300)));
    for data in [
        "source = 'cycle', rounds = 1200, rows = [[1, 1], [1, 1], [1, -1], [1, 1]]",
        "path = 'a.csv', target = 'y'",
    ] {
        let learner = "algorithm = 'ogd', loss = 'logistic', set = 'l2-ball', radius = 2, rate = 1";
        let spec = format!(
            "task = 'classification'\ndata = {{ {data} }}\nevaluate.regret = true\nlearner = [{{ {learner} }}]"
        );
        desk.write("sweep.toml", &spec);
        desk.expect(0, "run sweep.toml --out out --force --no-report");
        let result = &desk.rows("out/results.csv")[0];
        assert_near(
            number(result, "regret"),
            1200.0 * (number(result, "mean_loss") - entropy),
            1e-6,
        );
        assert!(number(result, "bound_ratio") < 1.0 && number(result, "hindsight_gap") < 1e-6);
        assert_eq!(desk.rows("out/regret.csv")[0]["verdict"], "within-sqrt");
    }
}

const DRIFT: &str = "
    task = 'regression'
    data = { source = 'linear', features = 1, noise = 0, rounds = 120, seeds = 2, switch_every = 10 }
    evaluate = { warmup = 20, curve_points = 4, rolling = true }
    learner = [{ algorithm = 'pa', epsilon = 0.1 }, { algorithm = 'ogd', loss = 'absolute' }]";

#[test]
fn drift_keeps_the_features_and_the_first_truth_and_then_switches() {
    let desk = Desk::new(DRIFT);
    let drifting = data(&desk, "");
    desk.write("sweep.toml", &DRIFT.replace(", switch_every = 10", ""));
    let still = data(&desk, "");
    assert!(
        drifting[..10] == still[..10] && drifting.iter().zip(&still).all(|(a, b)| a[0] == b[0])
    );
    // With one feature and no noise, each truth is 1 or −1.
    let signs: String = drifting
        .chunks(10)
        .map(|regime| {
            assert!(regime.iter().all(|[x, y]| y / x == regime[0][1] / regime[0][0]));
            if regime[0][1] == regime[0][0] { '+' } else { '-' }
        })
        .collect();
    assert_eq!(signs, "+++-----++-+");
}

fn dynamic_regrets(engine: &str, data: &str) -> Vec<f64> {
    let desk = Desk::new(&DRIFT.replace("source = 'linear', features = 1, noise = 0", data));
    desk.expect(0, &format!("run sweep.toml --out out --no-report --engine {engine}"));
    desk.rows("out/results.csv").iter().map(|row| number(row, "dynamic_regret")).collect()
}

#[test]
fn the_engines_agree_on_dynamic_regret_on_gpu() {
    for data in
        ["assets = 13", "source = 'linear', features = 6", "source = 'separable', features = 5"]
    {
        let expected = dynamic_regrets("reference", data);
        for engine in ["cpu", "gpu"] {
            let found = dynamic_regrets(engine, data);
            found
                .iter()
                .zip(&expected)
                .for_each(|(&found, &expected)| assert_near(found, expected, 1e-4));
        }
    }
}

#[test]
fn dynamic_regret_leaves_out_the_noise_that_the_truth_has_too() {
    let desk = Desk::new(DRIFT);
    let noisy = "--set data.noise=0.5";
    let noise: Vec<f64> =
        data(&desk, noisy).iter().zip(data(&desk, "")).map(|(a, b)| a[1] - b[1]).collect();
    desk.expect(0, &format!("run sweep.toml --out out --no-report {noisy}"));
    let [squared, _, absolute, _] = &desk.rows("out/results.csv")[..] else {
        panic!("there are four")
    };
    let total = |loss: fn(&f64) -> f64| noise[20..].iter().map(loss).sum::<f64>();
    assert_near(
        number(squared, "dynamic_regret"),
        100.0 * number(squared, "rmse").powi(2) - total(|it| it * it),
        1e-5,
    );
    assert_near(
        number(absolute, "dynamic_regret"),
        100.0 * number(absolute, "mean_loss") - total(|it| it.abs()),
        1e-5,
    );
}

#[test]
fn a_rolling_point_is_the_result_of_a_run_that_scores_only_its_rounds() {
    let desk = Desk::new(
        "data = { assets = 5, rounds = 120, seeds = 3, switch_every = 30 }
         evaluate = { warmup = 20, curve_points = 4, rolling = true }
         backtest.cost = 0.001
         learner = [{ algorithm = 'ogd' }]",
    );
    desk.expect(0, "run sweep.toml --out rolling");
    desk.expect(0, "run sweep.toml --out whole --no-report --set evaluate.rolling=false");
    assert_eq!(desk.read("rolling/summary.csv"), desk.read("whole/summary.csv"));
    desk.expect(
        0,
        "run sweep.toml --out part --no-report --set evaluate.warmup=70 --set data.rounds=95",
    );
    let (point, part) = (&desk.rows("rolling/curves.csv")[2], &desk.rows("part/summary.csv")[0]);
    for metric in [
        "rmse",
        "tracking_error",
        "excess_return",
        "mean_loss",
        "turnover",
        "holdings",
        "dynamic_regret",
    ] {
        for column in [format!("{metric}_mean"), format!("{metric}_high")] {
            assert_near(number(point, &column), number(part, &column), 1e-4);
        }
    }
    assert_eq!(point["max_drawdown_mean"], "");
}

#[test]
fn the_guide_runs() {
    let printed = Desk::new("").follow("docs/reference/falsify.md");
    assert!(printed[0].contains("Found: setting 0"), "{}", printed[0]);
}
