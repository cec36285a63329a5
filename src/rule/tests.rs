//! Tests of the rule language by itself, and the random rules with which the engines are tested.

use itertools::Itertools;
use proptest::prelude::*;
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::*;
use crate::testing::seeded;

/// Ways to make a number or a vector. `N`, `V` and `C` are a number, a vector and a condition, and
/// `A` is of the kind being made. Every function stays within its domain.
const OF_EITHER: &[&str] = &[
    "(A + A)",
    "(A - N)",
    "(N - A)",
    "(N * A)",
    "(A * A)",
    "(A / (abs(A) + 0.3))",
    "(A / 3)",
    "(N / (1 + A**2))",
    "-A",
    "abs(A)",
    "sign(A)",
    "sqrt(abs(A) + 0.1)",
    "exp(clip(A, -2, 1))",
    "log(0.5 + abs(A))",
    "log1p(A**2)",
    "tanh(A)",
    "minimum(A, N)",
    "maximum(A, A)",
    "soft(A, N)",
    "soft(A, abs(A))",
    "where(C, A, N)",
    "where(A < A, N, A)",
    "tanh(A)**3",
    "(1 + abs(A))**-2",
    "(0.2 + abs(A))**tanh(N)",
    "where(abs(A) < 0, log(-1 - abs(A)), A)",
    "(A + N * A)",
    "(A - A * A)",
    "A**0",
];
const OF_NUMBERS: &[&str] = &[
    "(V @ V)",
    "dot(x, V)",
    "sum(V) / n",
    "mean(V)",
    "max(V)",
    "min(V)",
    "norm(V)",
    "(x @ x)",
    "(w @ x)",
    "(1 - a**t)",
    "(-a)**t",
    "0**t",
    "t**-0.5",
    "t**-a",
];
const OF_CONDITIONS: &[&str] =
    &["(N < N)", "(N >= N)", "(t == 3)", "(N != N)", "(C & C)", "(C | ~C)"];

struct RuleWriter {
    rng: ChaCha8Rng,
    numbers: Vec<&'static str>,
    vectors: Vec<&'static str>,
}

impl RuleWriter {
    fn write(&mut self, kind: char, depth: u32) -> String {
        let ways = match kind {
            'C' if depth == 0 => &OF_CONDITIONS[..4],
            'C' => OF_CONDITIONS,
            'N' if depth == 0 => &self.numbers,
            'V' if depth == 0 => &self.vectors,
            'N' if self.rng.random_bool(0.4) => OF_NUMBERS,
            _ => OF_EITHER,
        };
        let way = *ways.choose(&mut self.rng).unwrap();
        let fill = |letter: char| match letter {
            'N' | 'V' | 'C' | 'A' => {
                let depth = self.rng.random_range(0..depth.max(1));
                self.write(if letter == 'A' { kind } else { letter }, depth)
            }
            other => other.into(),
        };
        way.chars().map(fill).collect()
    }
}

/// The section `[rule.random]`, with a well-typed update whose state stays small.
pub fn random_rule(seed: u64) -> String {
    let mut writer = RuleWriter {
        rng: ChaCha8Rng::seed_from_u64(seed),
        numbers: vec!["a", "y", "p", "slope", "s", "count / 9", "0.7", "2"],
        vectors: vec!["w", "x", "g", "m", "v"],
    };
    let mut lines =
        vec![format!("u = {}", writer.write('V', 3)), format!("k = {}", writer.write('N', 3))];
    writer.numbers.push("k");
    writer.vectors.push("u");
    let mut others = vec![
        format!("m = a * m + tanh({}) / 4", writer.write('V', 3)),
        format!("s = clip({}, -1, 1)", writer.write('N', 3)),
        format!("w = w - 0.05 * tanh({})", writer.write('V', 4)),
        format!(
            "v = {}",
            ["m", "x", "w", "v + tanh(u) / 9", "tanh(k * v)"].choose(&mut writer.rng).unwrap()
        ),
        "count += 1".into(),
    ];
    rand::seq::SliceRandom::shuffle(&mut others[..], &mut writer.rng);
    lines.extend(others);
    format!(
        "[rule.random]\nparameters.a = 0.5\nvectors = {{ m = 0, v = 'a / n' }}\n\
         scalars = {{ s = 1, count = 0 }}\nupdate = '''\n{}'''\n",
        lines.join("\n")
    )
}

fn rule(update: &str) -> Result<&'static Rule, RuleFault> {
    Rule::new("test", RuleDefinition { update: Some(update.into()), ..RuleDefinition::default() })
}

/// The expected values are Python's.
#[test]
fn operators_bind_as_in_python() {
    let cases = [
        ("-2**2", -4.0),
        ("2**-1", 0.5),
        ("2**3**2", 512.0),
        ("8 / 4 / 2 - 1 - 1", -1.0),
        ("1 + 2 * -3 ** 2", -17.0),
        ("1_0.5e-1 + .25 + 2.", 3.3),
        ("where((1 < 2) | (2 < 1) & (2 < 1), 1, 0)", 1.0),
        ("where(~(1 + 1 != 2), 3, 4,)", 3.0),
        ("clip(5, 3, 1) + soft(-3, 1) + sign(0) + 0**0", 0.0),
        ("(1 +  # a comment\r\n 2) \\\n * 2", 6.0),
    ];
    for (text, expected) in cases {
        let bound = RuleDefinition {
            bound: Some(text.into()),
            ..rule("w += x").unwrap().definition.clone()
        };
        let found =
            Rule::new("test", bound).unwrap().bound.as_ref().unwrap().evaluate(|_| f64::NAN);
        assert!((found - expected).abs() < 1e-12, "{text} is {found}");
    }
}

#[test]
fn plain_descent_is_recognised_however_it_is_written() {
    let cases = [
        ("w -= 0.1 * g / sqrt(t)", true),
        ("r = y - p\nw = r * x / (1 + x @ x) + w", true),
        ("w = soft(w - (2 * w + g) / t, l1)", true),
        ("w = 0.5 * w - g", false),
        ("w -= g / norm(g)", false),
        ("w -= sign(g)", false),
    ];
    for (update, is_descent) in cases {
        assert_eq!(rule(update).unwrap().program(false).descent.is_some(), is_descent, "{update}");
    }
}

#[test]
fn common_operations_are_merged_and_sums_share_a_pass() {
    let program =
        rule("w = w - g * sum(abs(g)) / (max(abs(g)) + mean(abs(g)))").unwrap().program(false);
    let count = |is_counted: fn(&Node) -> bool| {
        program.graph.nodes.iter().filter(|it| is_counted(it)).count()
    };
    assert_eq!(count(|it| matches!(it, Node::Apply(Operation::Abs, _))), 1);
    assert_eq!((count(|it| matches!(it, Node::Reduce(..))), program.passes.len()), (2, 2));
}

#[test]
fn text_at_each_limit_is_taken_and_one_past_it_is_refused() {
    let nested = |depth| format!("w = {}w{}", "abs(".repeat(depth), ")".repeat(depth));
    let lines = |count| "w = w - 0.001 * g\n".repeat(count);
    let cases = [
        (nested(64), nested(65), "nests at most 64"),
        (lines(200), lines(201), "at most 200 assignments"),
        (
            format!("w = w{}", " + x".repeat(1900)),
            format!("w = w{}", "+x".repeat(9000)),
            "operations",
        ),
        ("w = -w".into(), format!("w = {}w", "-".repeat(30_000)), "nests"),
        ("w = +w".into(), "#".repeat(40_000), "bytes"),
    ];
    for (within, past, cause) in cases {
        rule(&within).unwrap().program(true);
        let fault = rule(&past).unwrap_err();
        assert!(fault.cause.contains(cause), "{fault:?}");
    }
}

#[test]
fn every_shipped_rule_is_valid_and_says_where_it_is_from_and_where_it_fails() {
    for shipped in catalogue::ALL.iter() {
        let RuleDefinition { about, source, weakness, .. } = &shipped.rule().definition;
        assert!(about.is_some() && source.is_some() && weakness.is_some(), "{}", shipped.name);
    }
}

/// Checks a text, which may be anything. A fault must lie within it.
fn assert_is_judged(text: &str) {
    let section: toml::Table = random_rule(0).parse().unwrap();
    let definition: RuleDefinition = section["rule"]["random"].clone().try_into().unwrap();
    match Rule::new("fuzzed", RuleDefinition { update: Some(text.into()), ..definition }) {
        Ok(rule) => assert!(!rule.program(true).passes.is_empty()),
        Err(RuleFault { place: FaultPlace::Text(span), .. }) => assert!(text.get(span).is_some()),
        Err(RuleFault { cause, .. }) => assert!(cause.contains("never read"), "{cause}"),
    }
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn random_text_never_panics(text in "(w ?= ?)?([-+*/@<>=!&|~(),.#;^wxgt01e_ \\n\\r\\\\]|abs|max\\(|\\PC){0,30}") {
        assert_is_judged(&text);
    }

    #[test]
    fn mutated_text_never_panics(seed: u64, edits in prop::collection::vec(any::<[prop::sample::Index; 2]>(), 0..4)) {
        let mut letters = random_rule(seed).split("'''").nth(1).unwrap().chars().collect_vec();
        for [place, from] in edits {
            let (at, letter) = (place.index(letters.len()), *from.get(&letters));
            if letter == ' ' { letters.remove(at); } else { letters[at] = letter; }
        }
        assert_is_judged(&String::from_iter(letters));
    }
}
