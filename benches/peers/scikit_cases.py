"""Print tests/cases/scikit-learn.json: the weights that scikit-learn finds on a small table."""

import json

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.linear_model import Perceptron, Ridge, SGDClassifier, SGDRegressor
from sklearn.svm import LinearSVC

ROWS, RATE, L2 = 40, 0.03125, 0.25
ONE_PASS = {"fit_intercept": False, "shuffle": False}

# Sixteenths are exact in float32, and so put some predictions exactly on a kink.
rng = np.random.default_rng(0)
x = np.round(16 * rng.standard_normal((ROWS, 5))) / 16
y = np.round(16 * (x @ [1, -0.5, 0, 0.25, 0.5] + 0.5 * rng.standard_normal(ROWS))) / 16 + 1 / 32


def case(model: BaseEstimator, task: str, **learner: object) -> dict[str, object]:
    targets = y if task == "regression" else np.sign(y)
    rows = np.column_stack([x, np.ones(ROWS)]) if learner.get("intercept") else x
    if not hasattr(model, "partial_fit"):
        model.fit(rows, targets)
    elif task == "regression":
        model.partial_fit(rows, targets)
    else:
        model.partial_fit(rows, targets, classes=[-1, 1])
    return {"task": task, "learner": learner, "weights": model.coef_.ravel().tolist()}


def passive_aggressive(variant: str, c: float) -> dict[str, object]:
    rule = "pa2" if variant == "pa2" else "pa1"
    model = SGDClassifier(penalty=None, learning_rate=rule, eta0=c, **ONE_PASS)
    bound = {} if variant == "pa" else {"c": c}
    return case(model, "classification", algorithm="pa", variant=variant, **bound)


def sgd(loss: str, l2: float, average: bool) -> dict[str, object]:
    # scikit-learn's squared loss is half of ours.
    half = 0.5 if loss == "squared" else 1
    shared = {"learning_rate": "constant", "eta0": RATE / half, "alpha": l2 * half, **ONE_PASS}
    if loss in ("hinge", "logistic"):
        name = "hinge" if loss == "hinge" else "log_loss"
        task, model = "classification", SGDClassifier(name, average=average, **shared)
    else:
        name = "squared_error" if loss == "squared" else "epsilon_insensitive"
        task, model = "regression", SGDRegressor(name, epsilon=0, average=average, **shared)
    fixed = {"algorithm": "sgd", "order": "given", "schedule": "constant", "rate": RATE}
    return case(model, task, **fixed, loss=loss, l2=l2, average=average)


def main() -> None:
    online = [
        case(Perceptron(**ONE_PASS), "classification", algorithm="perceptron", intercept=intercept)
        for intercept in (False, True)
    ]
    online += [passive_aggressive(*each) for each in [("pa", 1e9), ("pa1", 0.1), ("pa2", 0.1)]]
    for loss in ("squared", "absolute", "hinge", "logistic"):
        online += [sgd(loss, 0, average=False), sgd(loss, L2, average=False)]
        online += [sgd(loss, 0, average=True)]

    dual = {"algorithm": "dual-coordinate-descent", "l2": L2}
    exactly = {"tol": 1e-10, "max_iter": 10**6, "random_state": 0}
    svm = LinearSVC(loss="hinge", C=1 / (L2 * ROWS), fit_intercept=False, **exactly)
    ridge = Ridge(alpha=L2 * ROWS / 2, fit_intercept=False)
    batch = [case(svm, "classification", **dual), case(ridge, "regression", **dual)]
    print(json.dumps({"rows": x.tolist(), "targets": y.tolist(), "online": online, "batch": batch}))


if __name__ == "__main__":
    main()
