"""Rules against NumPy's own `exec` of the same text, on the engines that need no GPU."""

import random
import re
import tomllib
from pathlib import Path

import numpy as np
import pytest

import regretta

FUNCTIONS = {
    name: getattr(np, name)
    for name in ["abs", "sign", "sqrt", "exp", "log", "log1p", "tanh", "minimum", "maximum", "clip"]
    + ["where", "sum", "mean", "max", "min", "dot"]
} | {"norm": np.linalg.norm, "soft": lambda u, c: np.sign(u) * np.maximum(np.abs(u) - c, 0)}

# N and V are a number and a vector, and A is of the kind being made. Few of these have brackets,
# so that Python's precedence is tested too.
OF_EITHER = [
    *["A + A", "A - N", "N * A", "A * A", "-A", "A / 3", "A / (1 + (A)**2)", "-abs(A)**1.5"],
    *["abs(A)", "sqrt(1 + abs(A))", "exp(clip(A, -2, 1))", "log(2 + tanh(A))", "log1p(abs(A))"],
    *["tanh(A)", "minimum(A, N)", "maximum(A, A)", "soft(A, N)", "2**-abs(A)", "sign(y) * A"],
    *["where((y < 0.1) | ~(t >= 4) & (t != 2), A, A)", "where(abs(A) < 0, sqrt(-1 - abs(A)), A)"],
]
OF_NUMBERS = ["(V) @ x / n", "dot(V, V)", "sum(V)", "mean(V)", "max(V)", "min(V)", "norm(V)"]
LEAVES = {"N": ["a", "y", "p", "slope", "s", ".7", "a**t", "t**-a"], "V": ["w", "x", "g", "m"]}


def expression(rng, kind, depth):
    if depth == 0:
        return rng.choice(LEAVES[kind])
    way = rng.choice(OF_NUMBERS if kind == "N" and rng.random() < 0.4 else OF_EITHER)
    return re.sub(
        "[ANV]", lambda it: expression(rng, it[0].replace("A", kind), rng.randrange(depth)), way
    )


def random_rule(seed):
    rng = random.Random(seed)
    lines = [
        f"m *= a; m += tanh({expression(rng, 'V', 3)}) / 4",
        f"s = tanh({expression(rng, 'N', 3)})",
        f"w -= 0.1 * tanh({expression(rng, 'V', 4)})",
    ]
    rng.shuffle(lines)
    state = {"vectors": {"m": "a / n"}, "scalars": {"s": 1}}
    return {"parameters": {"a": 0.6}, "update": "\n".join(lines)} | state


def rmse_by_numpy(rule, rows, targets, l2):
    n = rows.shape[1]
    names = FUNCTIONS | rule.get("parameters", {}) | {"n": n, "w": np.zeros(n), "l1": 0, "l2": l2}
    for key, shape in [("vectors", n), ("scalars", ())]:
        for name, start in rule.get(key, {}).items():
            names[name] = np.full(shape, eval(str(start), names), dtype=float)
    errors = []
    for t, (x, y) in enumerate(zip(rows, targets, strict=True), 1):
        p = names["w"] @ x
        errors.append(p - y)
        slope = 2 * (p - y)
        names |= {"x": x, "y": y, "p": p, "t": np.float64(t), "slope": slope}
        names["g"] = slope * x + l2 * names["w"]
        with np.errstate(all="ignore"):
            exec(rule["update"], names)
    return np.sqrt(np.mean(np.square(errors)))


def assert_agrees(rule, engine, tolerance):
    rng = np.random.default_rng(1)
    rows, targets = rng.normal(0, 0.3, (12, 23)), rng.normal(0, 1, 12)
    spec = {"task": "regression", "rule": {"r": rule}, "learner": [{"algorithm": "r", "l2": 0.1}]}
    found = regretta.run(spec, rows, targets, engine=engine)["results"]["rmse"][0]
    assert found == pytest.approx(rmse_by_numpy(rule, rows, targets, 0.1), rel=tolerance), rule


@pytest.mark.parametrize("seed", range(60))
def test_a_random_rule_means_what_numpy_makes_of_it(seed):
    assert_agrees(random_rule(seed), "reference", 1e-10)
    assert_agrees(random_rule(seed), "cpu", 1e-4)


def test_each_shipped_rule_that_suits_regression_is_valid_numpy():
    for path in (Path(__file__).parents[2] / "rules").rglob("*.toml"):
        rule = tomllib.loads(path.read_text())["rule"][path.stem]
        if rule.get("needs", {"loss": "squared"}) == {"loss": "squared"}:
            assert_agrees(rule, "reference", 1e-10)
