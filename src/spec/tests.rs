//! Tests how specs are parsed, expanded into settings, overridden and refused.

use super::*;
use crate::data::{HoldoutSplit, Market, Source};
use crate::learner::{Algorithm, Parameter, SideLoss, Variant};

fn block(keys: &str) -> Result<Spec> {
    Spec::parse(&format!("[[learner]]\n{}", keys.replace("; ", "\n")))
}

fn column(spec: &Spec, parameter: Parameter) -> Vec<f64> {
    (0..spec.settings.len()).map(|setting| spec.settings.parameters(setting)[parameter]).collect()
}

fn with_overrides(overrides: &[&str]) -> Result<Spec> {
    let text = "[[learner]]\nalgorithm = 'apas'\nlambda = { log = [1e-3, 1], count = 4 }";
    let overrides: Vec<String> = overrides.iter().map(|&assignment| assignment.into()).collect();
    Spec::with_overrides("spec", text, &overrides, Path::new(""))
}

#[test]
fn axes_multiply_in_the_order_written() {
    let spec =
        block("algorithm = 'pas'; lambda = { log = [1e-3, 1e-1], count = 3 }; epsilon = [0, 1]")
            .unwrap();
    assert_eq!(column(&spec, Parameter::Lambda), [1e-3, 1e-3, 1e-2, 1e-2, 1e-1, 1e-1]);
    assert_eq!(column(&spec, Parameter::Epsilon), [0.0, 1.0, 0.0, 1.0, 0.0, 1.0]);
}

#[test]
fn zipped_axes_move_together_in_the_place_of_the_first() {
    let keys =
        "algorithm = ['pas', 'pa']; lambda = [1, 2]; c = [5, 6]; variant = 'pa2'; epsilon = [3, 4]";
    let spec = block(&format!("{keys}; zip = ['epsilon', 'lambda']")).unwrap();
    assert_eq!(column(&spec, Parameter::Lambda)[..4], [1.0, 1.0, 2.0, 2.0]);
    assert_eq!(column(&spec, Parameter::Epsilon), [3.0, 3.0, 4.0, 4.0, 3.0, 4.0, 3.0, 4.0]);

    let faults = [
        (
            "algorithm = 'pas'; lambda = [1, 2]; zip = ['lambda', 'epsilon']",
            "lambda has 2, epsilon has 1",
        ),
        (
            "algorithm = 'pa'; set = 'box'; lower = [1, 3]; upper = [2, 2]; zip = ['lower', 'upper']",
            "never be above",
        ),
        ("algorithm = 'pa'; samples = 5", "needs a range without a count"),
        ("algorithm = 'pa'; search_seed = 5", "`search_seed` is not used"),
    ];
    for (keys, cause) in faults {
        let message = block(keys).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn a_random_search_is_uniform_seeded_and_extended_by_more_samples() {
    let search = |keys: &str| {
        let ranges =
            "algorithm = 'pas'; lambda = { log = [1e-4, 1] }; epsilon = { linear = [0, 1] }";
        let spec = block(&format!("{ranges}; {keys}")).unwrap();
        let again = Spec::from_json(&spec.resolved().to_string()).unwrap();
        assert_eq!(column(&spec, Parameter::Lambda), column(&again, Parameter::Lambda));
        [Parameter::Lambda, Parameter::Epsilon].map(|parameter| column(&spec, parameter))
    };
    let [lambdas, epsilons] = search("samples = 4000");
    let quadrants = lambdas
        .iter()
        .zip(&epsilons)
        .map(|(&lambda, &epsilon)| (lambda < 0.01, epsilon < 0.5))
        .counts();
    assert!(quadrants.len() == 4 && quadrants.values().all(|count| (900..1100).contains(count)));
    assert_eq!(search("samples = 2")[0], lambdas[..2]);
    assert_ne!(search("samples = 2; search_seed = 1")[0], lambdas[..2]);
    assert_eq!(lambdas[0], 3.151_638_746_94e-4, "a seed names the same settings in every version");
}

#[test]
fn a_linear_range_gives_the_decimals_that_one_would_type() {
    let spec = block("algorithm = 'pa'; epsilon = { linear = [0.5, 0], count = 6 }").unwrap();
    assert_eq!(column(&spec, Parameter::Epsilon), [0.5, 0.4, 0.3, 0.2, 0.1, 0.0]);
}

#[test]
fn a_range_hits_zero_and_counts_whole_rounds() {
    let spec = block("algorithm = 'pa'; set = 'box'; lower = { linear = [-0.3, 0.1], count = 5 }");
    assert_eq!(column(&spec.unwrap(), Parameter::Lower), [-0.3, -0.2, -0.1, 0.0, 0.1]);
    let spec = block("algorithm = 'slait'; window = { log = [10, 100], count = 3 }");
    assert_eq!(column(&spec.unwrap(), Parameter::Window), [10.0, 32.0, 100.0]);
}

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
fn an_axis_multiplies_only_the_learners_that_use_it() {
    let spec =
        block("algorithm = ['pa', 'pas']; variant = ['pa', 'pa2']; c = [1, 2]; lambda = [1, 2, 3]")
            .unwrap();
    let grids: Vec<_> = spec
        .settings
        .grids()
        .iter()
        .map(|grid| {
            (grid.structure.algorithm, grid.structure.variant, grid.structure.side, grid.len())
        })
        .collect();
    let expected = [
        (Algorithm::Pa, Variant::Pa, SideLoss::None, 1),
        (Algorithm::Pa, Variant::Pa2, SideLoss::None, 2),
        (Algorithm::Pas, Variant::Pa, SideLoss::LogReturn, 3),
        (Algorithm::Pas, Variant::Pa2, SideLoss::LogReturn, 6),
    ];
    assert_eq!(grids, expected);
}

#[test]
fn invalid_crossings_are_left_out_and_counted() {
    let spec =
        block("algorithm = 'apas'; epsilon_max = [2, 4]; epsilon_min = [1, 3, 5]; lambda = [1, 2]")
            .unwrap();
    assert_eq!(column(&spec, Parameter::EpsilonMax), [2.0, 2.0, 4.0, 4.0, 4.0, 4.0]);
    assert_eq!(column(&spec, Parameter::EpsilonMin), [1.0, 1.0, 1.0, 1.0, 3.0, 3.0]);
    assert_eq!(
        spec.warnings,
        ["learner.0: left out 6 invalid settings: epsilon_min is above epsilon_max"]
    );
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
fn a_billion_settings_are_not_stored() {
    let spec = block(
        "algorithm = 'pas'; lambda = { log = [1, 2], count = 1e5 }; epsilon = { linear = [0, 1], count = 1e4 }",
    );
    let last = spec.unwrap().settings.parameters(999_999_999);
    assert_eq!((last[Parameter::Lambda], last[Parameter::Epsilon]), (2.0, 1.0));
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
fn each_algorithm_keeps_its_own_defaults_and_runs_on_every_margin() {
    let text = "task = 'classification'
                data.margin = [0.1, 0.2]
                learner = [{ algorithm = ['sgd', 'dual-coordinate-descent'], l2 = [1, 2], intercept = true }]";
    let spec = Spec::parse(text).unwrap();
    let again = Spec::parse(&to_toml(&serde_json::from_value(spec.resolved()).unwrap())).unwrap();
    for spec in [spec, again] {
        let runs = spec.settings.runs().map(|(structure, run)| (structure.order.to_string(), run));
        let orders = ["random", "random", "shuffled", "shuffled"].map(String::from);
        assert!(runs.eq(orders.into_iter().zip([0..2, 2..4, 4..6, 6..8])));
        assert_eq!(column(&spec, Parameter::Margin), [0.1, 0.1, 0.2, 0.2].repeat(2));
        assert_eq!(spec.settings.grid(0).label, "sgd intercept");
    }
}

#[test]
fn overrides_replace_add_and_reach_inside() {
    let overrides = [
        "learner.0.lambda.count=2",
        "learner.0.set=free",
        "data.seeds = [4, 9]",
        "task=regression",
        "data.noise=.05",
    ];
    let resolved = with_overrides(&overrides).unwrap().resolved();
    assert_eq!(resolved["learner"][0]["lambda"], json!({ "log": [1e-3, 1.0], "count": 2 }));
    assert_eq!([&resolved["learner"][0]["set"], &resolved["learner"][0]["side"]], ["free", "none"]);
    assert_eq!(resolved["data"]["noise"], 0.05);
    assert_eq!(resolved["data"]["seeds"], json!([4, 9]));
}

#[test]
fn a_faulty_override_is_named() {
    let cases = [
        ("rounds", "expected KEY=VALUE"),
        ("data.round=5", "did you mean `rounds`?"),
        ("learner.1.lambda=1", "not a position in a list of 1"),
        ("learner.lambda=1", "as in learner.0.lambda"),
        ("learner.0.lambda=-1", "positive"),
        ("learner.0.lambda=[1, 2", "]"),
        ("learner.0.algorithm.x=1", "has no keys"),
    ];
    for (assignment, cause) in cases {
        let message = with_overrides(&[assignment]).unwrap_err().to_string();
        assert!(message.contains(cause) && message.contains("--set"), "{assignment}\n{message}");
    }
}

#[test]
fn the_resolved_spec_reads_back_with_its_settings_in_the_same_order() {
    let overrides = [
        "data.seeds=3",
        r#"learner.0.name="two \"words\" [data]""#,
        "learner.0.epsilon_max=[0.01, 0.02]",
        "evaluate.regret=true",
        "evaluate.warmup=0.5",
        "data.noise_df=4",
        "learner.0.penalty=group",
        "learner.0.groups={ 'oil, gas' = ['x0', 1] }",
        "learner.0.rho=[0.5]",
        "figure=[{ kind = 'profile', value = 'exponent', x = 'lambda' }]",
    ];
    let spec = with_overrides(&overrides).unwrap();
    let again = Spec::parse(&to_toml(&serde_json::from_value(spec.resolved()).unwrap())).unwrap();
    assert_eq!(again.resolved(), spec.resolved());
    assert_eq!(column(&again, Parameter::Lambda), column(&spec, Parameter::Lambda));
}

#[test]
fn a_setting_is_found_again_by_its_coordinates_and_an_invalid_one_is_not() {
    let spec =
        block("algorithm = 'apas'; lambda = [1, 2, 3]; epsilon_min = [1, 3]; epsilon_max = [2, 4]")
            .unwrap();
    let grid = spec.settings.grid(0);
    assert!(grid.settings().all(|setting| grid.find(&grid.coordinates(setting)) == Some(setting)));
    let mut coordinates = grid.coordinates(0);
    coordinates[Parameter::EpsilonMin as usize] = 1;
    assert_eq!(grid.find(&coordinates), None);
}

#[test]
fn every_experiment_is_a_valid_spec() {
    let folder =
        std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("experiments")).unwrap();
    let specs: Vec<_> = folder
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension() == Some("toml".as_ref()))
        // This file has only rules, and is read with the specs that include it.
        .filter(|path| !path.ends_with("threshold-rules.toml"))
        .collect();
    assert!(!specs.is_empty());
    for path in specs {
        assert_eq!(Spec::load(&path, &[]).map(|_| ()).map_err(|error| error.to_string()), Ok(()));
    }
}
