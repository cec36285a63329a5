//! Tests overrides, and that written specs read back.

use super::*;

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
