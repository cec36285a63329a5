//! Tests how a block's axes are crossed into settings.

use super::*;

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
fn a_billion_settings_are_not_stored() {
    let spec = block(
        "algorithm = 'pas'; lambda = { log = [1, 2], count = 1e5 }; epsilon = { linear = [0, 1], count = 1e4 }",
    );
    let last = spec.unwrap().settings.parameters(999_999_999);
    assert_eq!((last[Parameter::Lambda], last[Parameter::Epsilon]), (2.0, 1.0));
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
