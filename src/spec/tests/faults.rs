//! Tests what a spec is refused for, and what it is warned of.

use super::*;

#[test]
fn what_does_not_suit_the_data_is_refused_with_the_cause() {
    let on_data = |keys| {
        block(keys)
            .unwrap()
            .check_against(&Source::Market(Market::new(3, 0, 0.0)), HoldoutSplit::plain(100))
            .map_err(|error| error.to_string())
    };
    assert!(
        on_data("algorithm = 'pa'; cap = [0.5, 0.33]").unwrap_err().contains("the set is empty")
    );
    assert!(on_data("algorithm = 'slait'").unwrap_err().contains("window of 100 leaves none"));
    assert!(
        on_data("algorithm = 'pa'; [evaluate]; warmup = 0.999")
            .unwrap_err()
            .contains("warm-up of 100")
    );
    assert_eq!(on_data("algorithm = 'slait'; window = 0.5; cap = 0.333333333333"), Ok(()));
}

#[test]
fn selecting_on_held_out_rows_is_warned_of() {
    let warnings = |select: &str| {
        let spec = "task = 'classification'\ndata.holdout = 0.2\nlearner = [{ algorithm = 'ogd', rate = [1, 2] }]";
        Spec::parse(&format!("{spec}\nselect = {{ {select} }}")).unwrap().warnings.concat()
    };
    assert!(warnings("").contains("no longer held out"));
    assert_eq!(warnings("minimise = 'mistakes'"), "");
}

#[test]
fn too_many_blocks_are_refused() {
    let blocks = "[[learner]]\nalgorithm = 'pa'\nvariant = ['pa', 'pa1', 'pa2']\n".repeat(33_334);
    assert!(
        Spec::parse(&blocks).unwrap_err().to_string().contains("at most 100000 [[learner]] blocks")
    );
}

#[test]
fn settings_that_would_surprise_are_warned_of() {
    let cases = [
        ("algorithm = 'pas'; side = 'none'", Some("plain pa")),
        ("algorithm = 'apas'; set = 'free'; side = 'none'", Some("nothing to learn")),
        ("algorithm = 'apas'; epsilon = [1e-3, 0.5]", Some("starts at the nearer end")),
        (
            "algorithm = 'pas'; epsilon_max = 1e-4; [evaluate]; regret = true",
            Some("regret is taken against"),
        ),
        ("algorithm = 'apas'; epsilon_max = 1e-4; side = 'none'", None),
        ("algorithm = ['pa', 'pas']; epsilon = 0.5", None),
    ];
    for (keys, doubt) in cases {
        let warnings = block(keys).unwrap().warnings.concat();
        assert!(
            doubt.map_or(warnings.is_empty(), |doubt| warnings.contains(doubt)),
            "{keys}: {warnings}"
        );
    }
}

#[test]
fn faults_are_shown_with_their_line_and_cause() {
    let cases = [
        ("algorithm = 'apas'; lamda = 1", 3, "unknown key `lamda`; did you mean `lambda`?"),
        ("algorithm = 'pa'; lambda = 1", 3, "`lambda` is not used by any learner"),
        ("algorithm = 'pa'; side = 'none'", 3, "`side` is not used by any learner"),
        ("algorithm = 'pas'; c = 1", 3, "`c` is not used by any learner"),
        ("algorithm = 'APAS'", 2, "did you mean `apas`?"),
        ("algorithm = ['pa', 'pa']", 2, "repeated"),
        ("algorithm = 'pa'; name = \"a\\nb\"", 3, "one line of text"),
        ("name = 'x'", 1, "`algorithm` is missing"),
        ("algorithm = 'pas'; lambda = 0", 3, "lambda must be a positive number"),
        ("algorithm = 'pas'; lambda = [1,; -1]", 4, "lambda must be a positive number"),
        ("algorithm = 'pas'; lambda = nan", 3, "lambda must be a positive number"),
        ("algorithm = 'pas'; lambda = '1'", 3, "lambda must be a positive number"),
        ("algorithm = 'pas'; lambda = []", 3, "the list is empty"),
        (
            "algorithm = 'pas'; lambda = { log = [1, 2], count = 0 }",
            3,
            "count must be a whole number from 2",
        ),
        ("algorithm = 'pas'; lambda = { log = [1, 1], count = 3 }", 3, "the range is empty"),
        ("algorithm = 'pas'; lambda = { log = [1, 2] }", 3, "`count` is missing"),
        ("algorithm = 'pas'; epsilon = { log = [0, 1], count = 3 }", 3, "cannot reach 0"),
        ("algorithm = 'apas'; epsilon_min = 0.1", 1, "no valid setting: epsilon_min is above"),
        ("algorithm = 'apas'; variant = 'pa1'", 1, "no valid setting: apas needs variant"),
        (
            "algorithm = 'pa'; epsilon = { log = [1, 2], count = 1e9 }; [data]; seeds = 2",
            1,
            "limit of 1000000000",
        ),
        ("algorithm = 'pa'; [data]; assets = 8193", 4, "from 1 to 8192"),
        ("algorithm = 'pa'; [data]; rounds = 2.5", 4, "whole number"),
        ("algorithm = 'pa'; [data]; seeds = [1, 1]", 4, "repeated"),
        (
            "algorithm = 'pa'; [data]; target = 'A'",
            4,
            "`target` is not used with source = \"market\"",
        ),
        ("algorithm = 'pa'; [data]; path = 'a.csv'; target = 'A'", 3, "\"prices\" or \"returns\""),
        ("algorithm = 'pa'; [evalute]", 3, "did you mean `evaluate`?"),
        ("algorithm = 'pas'; epsilon_max = 1", 3, "`epsilon_max` is not used"),
        ("algorithm = 'pas'; threshold = 'hedge'", 3, "`threshold` is not used"),
        ("algorithm = 'apas'; threshold = 'fixed'", 3, "expected one of gradient, hedge"),
        ("algorithm = 'apas'; threshold = 'hedge'; gradient_bound = 1", 4, "is not used"),
        ("algorithm = 'pa'; [evaluate]; regret = 'threshold'", 4, "only pas and apas"),
        ("algorithm = 'apas'; [evaluate]; regret_grid = 8", 4, "`regret_grid` is not used"),
        ("algorithm = 'pa'; [[figure]]; kind = 'curves'; value = 'rmse'", 3, "needs curve_points"),
        ("algorithm = 'pa'; [[figure]]; kind = 'trade-off'; x = 'regret'", 5, "not a choice here"),
        (
            "algorithm = 'pa'; [[figure]]; kind = 'profile'; value = 'rmse'; x = 'c'",
            3,
            "no learner has",
        ),
        ("algorithm = 'pa'; [[figure]]; kind = 'regret'; name = '../x'", 5, "letters, digits"),
        ("algorithm = pa", 2, "quoted"),
        ("algorithm = 'pa'; penalty = 'l1'", 3, "`penalty` is not used"),
        ("algorithm = 'pa'; set = 'budget'; cap = 0.5", 4, "`cap` is not used"),
        ("algorithm = 'pa'; cap = 5", 3, "cap must be a positive number, from 1e-12 to 1e0"),
        ("algorithm = 'pa'; set = 'box'; lower = 2", 1, "lower is above upper"),
        (
            "algorithm = 'pa'; set = 'box'; lower = { log = [-1, 1], count = 3 }",
            4,
            "cannot reach 0",
        ),
        (
            "algorithm = 'pas'; set = 'l2-ball'; penalty = 'l1'",
            1,
            "\"l1\" is not available on set \"l2-ball\"",
        ),
        ("algorithm = 'pas'; cap = 0.5; penalty = 'group'; groups = [0]", 1, "under a cap"),
        ("algorithm = 'slait'; lambda = 1", 3, "`lambda` is not used"),
        ("algorithm = 'slait'; window = 2.5", 3, "whole number"),
        ("algorithm = 'equal-weight'; set = 'free'", 3, "`set` is not used"),
        ("algorithm = 'pa'; [data]; returns_df = 2", 4, "from 3 to 100"),
        (
            "algorithm = 'pa'; [compare]; value = 'rmse'; baseline = 'x'",
            5,
            "no learner has this name",
        ),
        ("algorithm = 'pa'; [compare]; value = 'rmse'; baseline = 'pa'", 3, "no other learner"),
        (
            "algorithm = 'pa'; epsilon = [0, 1]; [compare]; value = 'rmse'; baseline = 'pa'",
            4,
            "name in `at`",
        ),
    ];
    for (keys, line, cause) in cases {
        let message = block(keys).unwrap_err().to_string();
        assert!(
            message.contains(cause) && message.contains(&format!("spec:{line}:")),
            "{keys}\n{message}"
        );
    }
}

#[test]
fn what_a_task_or_a_classic_learner_cannot_do_is_refused_by_name() {
    let cases = [
        ("tracking", "", "algorithm = 'perceptron'", "needs task = \"classification\""),
        ("regression", "", "algorithm = 'ogd', loss = 'hinge'", "needs task = \"classification\""),
        ("classification", "", "algorithm = 'apas'", "apas does not classify"),
        ("classification", "", "algorithm = 'pa', epsilon = 1", "`epsilon` is not used"),
        ("classification", "", "algorithm = 'perceptron', rate = 1", "`rate` is not used"),
        ("classification", "", "algorithm = 'ogd', l1 = 1", "`l1` is not used"),
        ("classification", "", "algorithm = 'ogd', intercept = 'yes'", "true or false"),
        (
            "classification",
            "",
            "algorithm = 'dual-averaging', schedule = 'inverse'",
            "linear regret",
        ),
        ("classification", "", "algorithm = 'adagrad', set = 'l2-ball'", "a norm of its own"),
        ("classification", "", "algorithm = 'dual-coordinate-descent'", "needs l2 > 0"),
        ("classification", "source = 'market'", "algorithm = 'pa'", "no labels"),
        ("classification", "margin = 1", "algorithm = 'pa'", "margin must be"),
        (
            "classification",
            "path = 'a', format = 'libsvm', target = 'y'",
            "algorithm = 'pa'",
            "`target` is not used",
        ),
        (
            "classification",
            "path = 'a', format = 'libsvm', test = 'b', holdout = 5",
            "algorithm = 'pa'",
            "give only one",
        ),
        ("tracking", "", "algorithm = 'sgd', order = 'random'", "would look ahead"),
        ("tracking", "", "algorithm = 'pa', intercept = true", "no intercept"),
        ("tracking", "passes = 2", "algorithm = 'pa'", "`passes` is not used"),
        ("tracking", "source = 'linear'", "algorithm = 'pa'", "these are no returns"),
    ];
    for (task, data, learner, cause) in cases {
        let spec = format!("task = '{task}'\ndata = {{ {data} }}\nlearner = [{{ {learner} }}]");
        let message = Spec::parse(&spec).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn the_name_of_a_classic_text_leads_to_its_algorithm() {
    let error = block("algorithm = 'nesterov'").unwrap_err().to_string();
    assert!(error.contains("algorithm = \"sgd\" with a `momentum`"), "{error}");
}

#[test]
fn a_data_file_in_the_place_of_a_spec_is_named_as_such() {
    let error = Spec::load(crate::testing::case_file("small-returns.csv"), &[]).unwrap_err();
    assert!(error.to_string().contains("is data, and no spec"), "{error}");
}
