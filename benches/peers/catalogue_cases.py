"""Write tests/cases/catalogue.json: outside programs' weights for the rules in the catalogue.

It needs the packages in benches/peers/oracles.txt, which the tests themselves do not.
"""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

os.environ |= {"KERAS_BACKEND": "jax", "KERAS_X64_MODE": "explicit_x64", "JAX_ENABLE_X64": "1"}

import keras
import numpy as np
import optax
import padasip
import vowpalwabbit
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Case = dict[str, Any]

ROUNDS, FEATURES = 40, 5
RNG = np.random.default_rng(15)
ROWS = RNG.normal(0, 0.5, (ROUNDS, FEATURES)).round(3)
TARGETS = (ROWS @ [1, -0.5, 0.3, 0, 0] + RNG.normal(0, 0.2, ROUNDS)).round(3)


def case(oracle: str, weights: Floats, **learner: object) -> Case:
    task = learner.pop("task", "regression")
    return {"oracle": oracle, "task": task, "learner": learner, "weights": weights.tolist()}


def with_optax(optimiser: optax.GradientTransformation, l2: float = 0.0) -> Floats:
    """The weights after one pass under squared loss."""
    w = np.zeros(FEATURES)
    state = optimiser.init(w)
    for x, y in zip(ROWS, TARGETS, strict=True):
        step, state = optimiser.update(2 * (w @ x - y) * x + l2 * w, state, w)
        w = w + np.asarray(step)
    return w


def falling(rate: float) -> Callable[[Any], Any]:
    return lambda count: rate / np.sqrt(float(count) + 1)


def of_optax() -> list[Case]:
    betas: dict[str, Any] = {"beta1": 0.8, "beta2": 0.95}
    uncorrected = {"bias_correction_mu": False, "bias_correction_nu": False}
    amsgrad = optax.amsgrad(0.05, 0.8, 0.95, **uncorrected)
    cases = [
        (with_optax(optax.adam(0.05)), {"algorithm": "adam", "rate": 0.05}),
        (
            with_optax(optax.adam(falling(0.2), 0.0, 0.5, 1e-3), l2=0.1),
            {"algorithm": "adam", "rate": 0.2, "decay": 0.5, "l2": 0.1}
            | {"beta1": 0, "beta2": 0.5, "delta": 1e-3},
        ),
        (with_optax(amsgrad), {"algorithm": "amsgrad", "rate": 0.05} | betas),
        (with_optax(optax.rmsprop(0.02)), {"algorithm": "rmsprop", "rate": 0.02}),
        (
            with_optax(optax.optimistic_gradient_descent(0.05)),
            {"algorithm": "optimistic-ogd", "rate": 0.05},
        ),
        (with_optax(optax.contrib.cocob(alpha=10)), {"algorithm": "cocob", "alpha": 10}),
    ]
    return [case("optax", weights, **learner) for weights, learner in cases]


def of_ftrl() -> list[Case]:
    """Vowpal Wabbit computes in float32. Keras, in float64, counts the l2 term twice."""
    alpha, beta, l1, l2 = 0.3, 1.0, 2.0, 0.5
    keys: dict[str, Any] = {"algorithm": "ftrl", "alpha": alpha, "beta": beta, "l1": l1, "l2": l2}
    options = f"--ftrl --ftrl_alpha {alpha} --ftrl_beta {beta} --l1 {l1} --l2 {l2}"
    bounds = "--min_prediction -99 --max_prediction 99"
    model = vowpalwabbit.Workspace(f"{options} {bounds} --noconstant --quiet")
    for x, y in zip(ROWS, TARGETS, strict=True):
        model.learn(f"{y} | " + " ".join(f"{at}:{value}" for at, value in enumerate(x)))
    of_wabbit = np.array([model.get_weight(at) for at in range(FEATURES)])

    keras.config.set_floatx("float64")
    w = keras.Variable(np.zeros(FEATURES), dtype="float64")
    optimiser = keras.optimizers.Ftrl(alpha, -0.5, 0.0, l1, l2 / 2, beta=beta)
    for x, y in zip(ROWS, TARGETS, strict=True):
        optimiser.apply([2 * (w.numpy() @ x - y) * x], [w])
    return [
        case("Vowpal Wabbit", of_wabbit, **keys) | {"is_float32": True},
        case("Keras", w.numpy(), **keys),
    ]


def of_filters() -> list[Case]:
    nlms = padasip.filters.FilterNLMS(FEATURES, mu=0.4, eps=0.01, w="zeros")
    rls = padasip.filters.FilterRLS(FEATURES, mu=0.95, eps=0.1, w="zeros")
    for x, y in zip(ROWS, TARGETS, strict=True):
        nlms.adapt(y, x)
        rls.adapt(y, x)
    ridge = np.linalg.solve(ROWS.T @ ROWS + 2 * np.eye(FEATURES), ROWS.T @ TARGETS)
    return [
        case("padasip", nlms.w, algorithm="nlms", rate=0.4, delta=0.01),
        case("padasip", rls.w, algorithm="rls", forgetting=0.95, delta=0.1),
        case("ridge regression", np.asarray(ridge, np.float64), algorithm="rls", delta=2),
    ]


def of_formulas() -> list[Case]:
    """On rows with one feature each, AROW's full covariance stays diagonal."""
    rows = ROWS * np.eye(FEATURES)[RNG.integers(FEATURES, size=ROUNDS)] * 4
    w, covariance = np.zeros(FEATURES), np.eye(FEATURES)
    for x, y in zip(rows, np.sign(TARGETS), strict=True):
        if y * (w @ x) < 1:
            beta = 1 / (x @ covariance @ x + 0.5)
            w = w + (1 - y * (w @ x)) * beta * y * covariance @ x
            covariance = covariance - beta * covariance @ np.outer(x, x) @ covariance
    arow = case("the full form", w, task="classification", algorithm="arow", r=0.5)
    corner = np.where(TARGETS @ ROWS > 0, 2.0, -0.5)
    leader = case("the best corner", corner, algorithm="follow-the-leader", lower=-0.5, upper=2)
    return [arow | {"rows": rows.tolist()}, leader]


def main() -> None:
    cases = of_optax() + of_ftrl() + of_filters() + of_formulas()
    stored = {"rows": ROWS.tolist(), "targets": TARGETS.tolist(), "online": cases}
    path = Path(__file__).parents[2] / "tests/cases/catalogue.json"
    path.write_text(json.dumps(stored) + "\n")


if __name__ == "__main__":
    main()
