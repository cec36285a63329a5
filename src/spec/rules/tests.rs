//! Tests of how a spec reads rules: their errors, their keys and their stored form.

use std::path::Path;

use crate::learner::{Parameter, ParameterKey, Set};
use crate::rule::catalogue;
use crate::{Spec, Sweep, Table};

fn error_of(spec: &str) -> String {
    Spec::parse(spec).unwrap_err().to_string()
}

#[test]
fn an_error_in_the_text_points_at_its_line_and_column_and_says_what_to_write() {
    let cases = [
        ("w = w - rtae * g", 9, "did you mean `rate`?"),
        ("s = rate * g", 5, "`s` is a number, but this is a vector; reduce it"),
        ("w = max(w, rate)", 5, "write maximum(a, b)"),
        ("w = w if rate else g", 7, "write where(condition, a, b)"),
        ("if y > 0: w = x", 1, "write where(condition, a, b)"),
        ("c = (y > 0) and (p > 0)", 13, "write (a < b) & (c < d)"),
        ("c = y > 0 & p > 0", 15, "each comparison in brackets"),
        ("w = w - rate^2 * g", 13, "a**b"),
        ("w = np.sqrt(w)", 7, "write sqrt(a) for np.sqrt(a)"),
        ("w = w[0] * x", 6, "no indices"),
        ("w = sqr(w)", 5, "did you mean `sqrt`?"),
        ("w = (w - g", 5, "not closed"),
        ("w = w * (g > 0)", 9, "where(condition, 1, 0)"),
        ("w = w * sum(y)", 13, "a vector is needed"),
        ("rate = rate / t", 1, "is a parameter"),
        ("w = w / (g + 1e-300)", 14, "float32"),
        ("old = w; w -= rate * g; w = w + old", 10, "would change `old` too"),
        ("η = 1; w = w - η * ζ", 20, "unknown name `ζ`"),
    ];
    for (line, column, advice) in cases {
        for newline in ["\n", "\r\n"] {
            let rule = format!(
                "[rule.r]\nparameters.rate = 1\nscalars.s = 0\nupdate = \"\"\"\n# first\n{line}\n\"\"\""
            );
            let message = error_of(&rule.replace('\n', newline));
            assert!(
                message.contains(&format!("spec:6:{column}\n")) && message.contains(advice),
                "{message}"
            );
        }
    }
}

#[test]
fn escapes_do_not_shift_the_column() {
    let message = error_of(r#"rule.r.update = "u = \u0067\nw = w - typo""#);
    assert!(message.contains("spec:1:38\n"), "{message}");
}

#[test]
fn a_faulty_definition_is_refused_at_its_place() {
    let many = (0..17).map(|at| format!("v{at} = 0")).collect::<Vec<_>>().join(",");
    let cases = [
        ("parameters.rate = 1\nupdate = 'w -= g'", "2:12", "`rate` is never read"),
        ("update = 'u = w - g'", "2:11", "never assigns `w`"),
        ("parameters.t = 1\nupdate = 'w -= t * g'", "2:12", "is an input"),
        ("parameters.rmse = 1\nupdate = 'w -= g'", "2:12", "already a key or a column"),
        ("parameters.loss = 1\nupdate = 'w -= g'", "2:12", "already a key or a column"),
        ("parameters.lambda = 1\nupdate = 'w -= g'", "2:12", "Python's `lambda`"),
        ("vectors.m = '1 / t'\nupdate = 'w -= m'", "2:18", "unknown name `t`"),
        ("update = 'w -= g'\nbound = 'sqrt(T)'", "3:15", "did you mean `t`?"),
        ("vectors.m = 0\nthreshold = 'epsilon -= g'", "2:9", "only scalars"),
        ("update = 'w -= g'\nthreshold = 'epsilon -= g'", "3:1", "not used beside `update`"),
        ("about = 'nothing'", "1:1", "needs an `update`"),
        (&format!("update = 'w -= g'\nvectors = {{ {many} }}"), "3:131", "at most 16 vectors"),
    ];
    for (keys, place, cause) in cases {
        let message = error_of(&format!("[rule.r]\n{keys}"));
        assert!(
            message.contains(&format!("spec:{place}\n")) && message.contains(cause),
            "{message}"
        );
    }
}

#[test]
fn a_block_takes_only_the_keys_and_parts_that_suit_its_rules() {
    let cases = [
        ("algorithm = 'adam', l1 = 0.1", "`l1` is not used"),
        ("algorithm = 'adam', beta3 = 0.1", "did you mean `beta1`?"),
        ("algorithm = 'adam', schedule = 'constant'", "`schedule` is not used"),
        ("algorithm = 'adan'", "did you mean `adam`?"),
        ("algorithm = 'follow-the-leader', set = 'simplex'", "needs set \"box\""),
        ("algorithm = 'arow'", "needs task = \"classification\""),
        ("algorithm = 'ftrl'", "reads l1 is not available on set \"simplex\""),
        ("algorithm = 'still'", "name it as the `threshold`"),
        ("algorithm = 'apas', threshold = 'stil'", "did you mean `still`?"),
    ];
    for (keys, cause) in cases {
        let message =
            error_of(&format!("rule.still.threshold = 'epsilon += 0'\nlearner = [{{ {keys} }}]"));
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn rules_in_one_block_share_their_axes_and_keep_their_own_defaults() {
    let spec = Spec::parse(
        "task = 'regression'
         rule.ogd = { parameters = { rate = 5, 'β' = -2 }, update = 'w -= rate * β * g' }
         [[learner]]
         algorithm = ['adam', 'nlms', 'ogd']
         decay = { linear = [0, 1] }
         'β' = [1, 2]
         samples = 3",
    )
    .unwrap();
    let again = Spec::from_value("again", spec.resolved(), Path::new("")).unwrap();
    for spec in [spec, again] {
        let grids = spec.settings.grids();
        let rates =
            grids.iter().map(|it| (it.len(), it.parameters(it.settings().start)[Parameter::Rate]));
        assert_eq!(rates.collect::<Vec<_>>(), [(3, 0.01), (3, 0.1), (2, 5.0)]);
        let decay = |setting| spec.settings.parameters(setting)[ParameterKey::Own("decay")];
        assert!(decay(1) == decay(4) && decay(0) != decay(1));
        assert_eq!((grids[2].structure.is_classic(), grids[2].structure.set), (false, Set::Free));
    }
}

#[test]
fn every_shipped_file_runs_when_it_is_pasted_into_a_spec() {
    for shipped in catalogue::ALL.iter() {
        let (task, metric, expected) = match shipped.text.contains("log-wealth") {
            true => ("portfolio", crate::Metric::MaxDrawdown, 0.0),
            false => ("classification", crate::Metric::Mistakes, 1.0),
        };
        let spec = format!(
            "task = '{task}'\nlearner = [{{ algorithm = '{}' }}]\n{}",
            shipped.name, shipped.text
        );
        let table =
            Table::new(ndarray::array![[1.0, 2.0], [2.0, 1.0]], ndarray::array![1.0, 1.0]).unwrap();
        let sweep = Sweep::with_table(Spec::parse(&spec).unwrap(), table).unwrap();
        let outcomes = sweep.run(&sweep.engine(crate::EngineKind::Reference).unwrap()).unwrap();
        assert_eq!(outcomes[0].metric(metric), Some(expected), "{}", shipped.name);
    }
}
