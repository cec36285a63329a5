//! The classic learners, from files and from the textbook streams to the tables.

#[allow(dead_code, reason = "each test program uses a part of it")]
mod desk;

use desk::{Desk, number};

fn perceptron_on(data: &str) -> Desk {
    Desk::new(&format!(
        "task = 'classification'\ndata = {{ {data} }}\nlearner = [{{ algorithm = 'perceptron' }}]"
    ))
}

/// Two mistakes leave the weights at (1, −1), which then get one of the test rows wrong.
#[test]
fn every_spelling_of_a_labelled_file_gives_the_same_figures() {
    let csv = "target = 'class'";
    let spellings = [
        ("format = 'libsvm'", "+1 1:1\n-1 2:1\n1 2:1 1:2 # seen", "-1 2:3\n1 2:1 3:9"),
        (csv, "a,b,class\n1,0,1\n0,1,0\n2,1,1", "class,b,a\n0,3,0\n1,1,0"),
        (csv, "a;b;Class\n1;0;yes\n0;1;No\n2,0;1;Yes", "a;b;class\n0;3;no\n0;1;yes"),
    ];
    for (keys, training, test) in spellings {
        let desk = perceptron_on(&format!("path = 'training', test = 'test', {keys}"));
        desk.write("training", training);
        desk.write("test", test);
        desk.expect(0, "run sweep.toml --out out");
        let row = &desk.rows("out/results.csv")[0];
        assert_eq!([number(row, "mistakes"), number(row, "test_error")], [2.0, 0.5], "{training}");
    }
}

#[test]
fn a_test_file_with_other_columns_or_labels_is_refused() {
    let desk = perceptron_on("path = 'training', test = 'test', target = 'y'");
    desk.write("training", "a,y\n1,cat\n2,dog");
    for (test, cause) in [
        ("b,y\n1,cat", "the column \"b\""),
        ("a,y\n1,cat\n1,cow", "test:3: column \"y\": \"cow\" is a third label"),
    ] {
        desk.write("test", test);
        let message = desk.expect(2, "run sweep.toml").stderr;
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn seeds_differ_on_a_file_only_if_they_shuffle_it() {
    let desk = perceptron_on("path = 'rows', format = 'libsvm', seeds = 8");
    desk.write("rows", &["1 1:1\n".repeat(20), "-1 1:1\n".repeat(20)].concat());
    let mistakes = |options: &str| {
        let run = desk.expect(0, &format!("run sweep.toml --out out --force --no-report{options}"));
        let rows = desk.rows("out/results.csv");
        (rows.iter().map(|row| number(row, "mistakes")).collect::<Vec<_>>(), run.stderr)
    };
    let (in_order, warning) = mistakes("");
    assert!(in_order == [3.0; 8] && warning.contains("every seed gives the same results"));
    let (shuffled, warning) = mistakes(" --set data.shuffle=true");
    assert!(shuffled.iter().all(|&each| each > 10.0) && !warning.contains("warning"));
    assert!(shuffled.iter().any(|&each| each != shuffled[0]));
}

#[test]
fn no_seed_passes_the_perceptrons_bound() {
    let desk = Desk::new("");
    desk.expect(0, "reproduce perceptron --out out");
    let rows = desk.rows("out/perceptron/results.csv");
    let perceptrons: Vec<_> = rows.iter().filter(|row| row["algorithm"] == "perceptron").collect();
    assert_eq!(perceptrons.len(), 9 * 64);
    for row in perceptrons {
        let bound = number(row, "margin").powi(-2);
        assert!((number(row, "mistake_bound") / bound - 1.0).abs() < 1e-12);
        assert!((0.05 * bound..=bound).contains(&number(row, "mistakes")), "{row:?}");
    }
}

#[test]
fn regret_on_coin_flips_grows_as_the_root_or_under_strong_convexity_as_the_logarithm() {
    let desk = Desk::new("");
    desk.expect(0, "reproduce descent-regret --out out");
    let rows = desk.rows("out/descent-regret/regret.csv");
    assert!((number(&rows[0], "exponent") - 0.5).abs() < 0.05);
    assert_eq!([&rows[0]["growth"], &rows[1]["growth"]], ["power", "logarithmic"]);
    assert!(rows.iter().all(|row| row["kind"] == "weight" && row["verdict"] == "within-sqrt"));
}

#[test]
fn the_other_experiments_say_what_they_found() {
    let run = Desk::new("").expect(0, "reproduce sparsity adagrad acceleration dual-descent");
    for finding in
        ["zero_share is clearly better", "for adagrad rate=", "momentum=0.9 rate=", "from pass"]
    {
        assert!(run.stdout.contains(finding), "{}", run.stdout);
    }
}
