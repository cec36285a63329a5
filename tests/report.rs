//! Regret tables, curves, figures and the page, as a user gets them.

#[allow(dead_code, reason = "each test program uses a part of it")]
mod desk;

use desk::{Desk, number};

const HOSTILE: &str = "</text><script>alert(1)</script> & $x^2$";

fn figures(desk: &Desk) -> Vec<String> {
    let mut names = desk.list("runs/sweep/figures");
    names.retain(|name| name.ends_with(".svg"));
    names
}

#[test]
fn the_counterexample_is_over_the_bound() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/experiments/regret-counterexample.toml");
    let desk = Desk::new(&std::fs::read_to_string(path).unwrap());
    desk.write(
        "regret-counterexample.csv",
        include_str!("../experiments/regret-counterexample.csv"),
    );
    assert!(desk.expect(0, "run sweep.toml").stdout.contains("over-bound"));
    let row = &desk.rows("runs/sweep/regret.csv")[0];
    assert_eq!([&row["kind"], &row["verdict"]], ["threshold", "over-bound"]);
    for (column, expected) in [("regret", 460.08), ("bound", 252.98), ("observed_gradient", 1.0)] {
        assert!((number(row, column) - expected).abs() < 0.1, "{column}");
    }

    desk.expect(0, "run sweep.toml --force --set learner.0.gradient_bound=0.5");
    assert_eq!(desk.rows("runs/sweep/regret.csv")[0]["verdict"], "assumption-broken");
}

#[test]
fn regret_grows_as_the_root_only_where_the_residuals_exceed_the_range() {
    let desk = Desk::new(
        "data = { assets = 20, rounds = 10_000, seeds = 8 }
         evaluate = { regret = true, regret_grid = 8, curve_points = 5 }
         learner = [
             { algorithm = 'apas', lambda = 0.1, epsilon = 1e-5, epsilon_min = 1e-5, epsilon_max = 1e-4 },
             { algorithm = 'apas', lambda = 0.1 },
             { algorithm = 'apas', lambda = 0.1, threshold = 'hedge' },
             { algorithm = 'pa' },
         ]",
    );
    desk.expect(0, "run sweep.toml");
    let regrets = desk.rows("runs/sweep/regret.csv");
    let verdicts: Vec<&str> = regrets.iter().map(|row| &*row["verdict"]).collect();
    assert_eq!(verdicts, ["within-sqrt", "faster-than-sqrt", "within-sqrt"]);
    assert!(number(&regrets[1], "crossing_round") > 1e4 && regrets[2]["bound"].is_empty());

    let (curves, summary) =
        (desk.rows("runs/sweep/curves.csv"), desk.rows("runs/sweep/summary.csv"));
    let rounds: Vec<&str> = curves[..5].iter().map(|row| &*row["round"]).collect();
    assert_eq!((curves.len(), rounds), (20, vec!["1", "10", "100", "1000", "10000"]));
    assert_eq!(curves[9]["regret_high"], summary[1]["regret_high"]);
    assert_eq!(curves[9]["epsilon_mean"], summary[1]["final_epsilon_mean"]);
    assert_eq!(figures(&desk).len(), 5);
}

#[test]
fn names_stay_text_in_the_figures_and_the_page() {
    let desk = Desk::new(&format!(
        "[data]\n[[learner]]\nname = '{HOSTILE}'\nalgorithm = 'apas'\nlambda = [0.01, 0.1]"
    ));
    desk.expect(0, "run sweep.toml");
    let (page, svg) = (
        desk.read("runs/sweep/report.html").unwrap(),
        desk.read("runs/sweep/figures/rmse-by-lambda.svg").unwrap(),
    );
    for text in [&page, &svg] {
        assert!(
            !text.contains("<script>alert") && text.contains("alert(1)") && text.contains("$x^2$"),
            "{text}"
        );
    }
    assert!(page.contains("<svg") && page.contains("cpu on"));
}

#[test]
fn report_draws_the_same_again_or_what_it_is_asked_for() {
    let desk = Desk::new(
        "[data]\n[[learner]]\nalgorithm = 'pas'\nlambda = { log = [0.01, 1], count = 3 }\nepsilon = [0, 1e-3]",
    );
    desk.expect(0, "run sweep.toml");
    let page = desk.read("runs/sweep/report.html");
    desk.write("runs/sweep/report.html", "");
    desk.write("runs/sweep/figures/mine.svg", "");
    desk.expect(0, "report runs/sweep");
    assert_eq!(desk.read("runs/sweep/report.html"), page);

    desk.expect(
        0,
        "report runs/sweep --set figure=[{kind='heat-map',value='updates',x='epsilon',y='lambda'}]",
    );
    assert_eq!(figures(&desk), ["mine.svg", "updates-by-epsilon-and-lambda.svg"]);
    desk.expect(0, "run sweep.toml --force --no-report");
    assert_eq!(
        (figures(&desk), desk.read("runs/sweep/report.html")),
        (vec!["mine.svg".into()], None)
    );

    assert!(
        desk.expect(2, "report runs/sweep --set data.seeds=2").stderr.contains("only its figures")
    );
    assert!(desk.expect(2, "report runs").stderr.contains("run.json"));
    let results = desk.read("runs/sweep/results.csv").unwrap();
    let damage = [
        (",0.01,", ",small,", "\"small\" for lambda"),
        ("\n1,", "\n77,", "no row that starts with setting 1"),
        ("excess_return", "Excess Return", "no column excess_return"),
    ];
    for (good, bad, cause) in damage {
        desk.write("runs/sweep/results.csv", &results.replace(good, bad));
        assert!(desk.expect(2, "report runs/sweep").stderr.contains(cause), "{cause}");
    }
    desk.write("runs/sweep/run.json", "{\"format_version\": 2}");
    assert!(desk.expect(2, "report runs/sweep").stderr.contains("newer regretta"));
}

#[test]
fn figures_of_a_large_sweep_stay_small() {
    let desk = Desk::new(
        "data = { assets = 3, rounds = 10 }
         evaluate.curve_points = 3
         learner = [{ algorithm = 'apas', lambda = { log = [0.01, 1], count = 300 }, epsilon_min = { log = [1e-4, 0.1], count = 90 } }]",
    );
    desk.expect(0, "run sweep.toml");
    let page = desk.read("runs/sweep/report.html").unwrap();
    assert!(page.len() < 3_000_000 && page.contains("Shows 8 of 18000 settings"), "{}", page.len());
}

#[test]
fn a_figures_keys_set_its_labels_ranges_and_size() {
    let desk = Desk::new(
        "data = { assets = 3, rounds = 10 }
         learner = [{ name = '指数', algorithm = 'pas', lambda = [0.01, 0.1, 1] }]
         [[figure]]
         kind = 'profile'
         value = 'rmse'
         x = 'lambda'
         x_label = 'step'
         x_scale = 'linear'
         y_range = [0, 50]
         size = [3.25, 2.5]",
    );
    assert!(
        desk.expect(0, "run sweep.toml --out out")
            .stderr
            .contains("lacks letters such as \"指数\"")
    );
    let svg = desk.read("out/figures/rmse-by-lambda.svg").unwrap();
    for part in [r#"width="234pt" height="180pt""#, ">step<", ">0.6<", ">40<"] {
        assert!(svg.contains(part), "{part}: {svg}");
    }
    let pdf = std::fs::read(desk.path("out/figures/rmse-by-lambda.pdf")).unwrap();
    assert!(String::from_utf8_lossy(&pdf).contains("/MediaBox [0 0 234 180]"));

    let faults = [
        ("y_range=[2,1]", "a lower end and a higher one"),
        ("y_scale=log", "cannot reach 0"),
        ("size=[3]", "a width and a height"),
        ("colour_label=a", "not used by this kind"),
    ];
    for (change, cause) in faults {
        let refusal = desk.expect(2, &format!("report out --set figure.0.{change}")).stderr;
        assert!(refusal.contains(cause), "{refusal}");
    }
}

#[test]
fn the_two_kinds_of_regret_get_a_figure_each() {
    let desk = Desk::new(
        "task = 'regression'
         data = { source = 'linear', features = 3, rounds = 200 }
         evaluate = { regret = true, curve_points = 5 }
         learner = [{ algorithm = 'apas', side = 'linear-return' }, { algorithm = 'ogd', loss = 'squared' }]
         figure = [{ kind = 'regret' }]",
    );
    desk.expect(0, "run sweep.toml");
    let kinds =
        [("regret", "threshold regret", ">ogd"), ("regret-of-weights", "weight regret", ">apas")];
    for (name, own, other) in kinds {
        let svg = desk.read(&format!("runs/sweep/figures/{name}.svg")).unwrap();
        assert!(svg.contains(own) && !svg.contains(other), "{svg}");
    }
}

#[test]
fn bench_prints_and_exports_its_timings() {
    let desk = Desk::new("data.assets = 5\nlearner = [{ algorithm = 'apas' }]");
    let run = desk
        .expect(0, "bench sweep.toml --engine reference --engine cpu --patience 0 --out times.csv");
    assert!(run.stdout.contains("end-to-end ms"), "{}", run.stdout);
    let rows = desk.rows("times.csv");
    assert_eq!([&rows[0]["engine"], &rows[1]["engine"]], ["reference", "cpu"]);
    assert!(
        (number(&rows[1], "steps_per_second") * number(&rows[1], "seconds") - 200.0).abs() < 1e-6
    );
    desk.expect(2, "bench sweep.toml --out times.csv");
}
