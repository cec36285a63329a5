"""What a result offers beside its tables."""

from html.parser import HTMLParser

import numpy as np
import pytest

import regretta


class Tags(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.found = []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.found.append((tag, dict(attributes)))


def test_weights_are_those_worked_by_hand():
    learners = [
        {"algorithm": "pa", "epsilon": [0, 1]},
        {"algorithm": "pa", "epsilon": 0, "intercept": True},
    ]
    results = regretta.run({"task": "regression", "learner": learners}, [[1], [2]], [3, 6])
    assert results.winner == 0
    assert (results.weights().tolist(), results.weights(1).tolist()) == ([3], [2.5])
    # The first step reaches (1.5, 1.5), and the second adds 0.3 × (2, 1).
    assert results.weights(2) == pytest.approx([2.1, 1.8])
    assert results.spec(1)["learner"][0]["epsilon"] == 1
    with pytest.raises(ValueError, match="no setting 3; the sweep has settings 0 to 2"):
        results.weights(3)
    with pytest.raises(ValueError, match="no seed 1"):
        results.weights(seed=1)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("engine", ["cpu", "reference"])
def test_each_learners_weights_give_the_objective_in_its_row(engine):
    rng = np.random.default_rng(0)
    rows, targets = rng.normal(size=(30, 4)).astype(np.float32), rng.integers(-3, 3, 30)
    spec = {
        "task": "regression",
        "data": {"source": "table", "seeds": [5, 9], "shuffle": True, "passes": 2},
        "learner": [
            {"algorithm": "sgd", "rate": [0.01, 0.05], "average": [False, True]},
            {"algorithm": "dual-coordinate-descent", "l2": 1e-12},
        ],
    }
    results = regretta.run(spec, rows, targets, engine=engine)
    table = results["results"]
    assert len(set(table["objective"])) == 10
    for setting, seed, objective in zip(
        table["setting"], table["seed"], table["objective"], strict=True
    ):
        errors = rows @ results.weights(setting, seed=seed) - targets
        assert np.mean(errors**2) == pytest.approx(objective, rel=1e-10)


def test_a_learner_that_diverged_has_no_weights():
    spec = {
        "task": "regression",
        "data": {"source": "linear", "rounds": 100},
        "learner": [{"algorithm": "ogd", "rate": 1e6}],
    }
    with pytest.warns(UserWarning, match="diverged"):
        results = regretta.run(spec)
    assert results.winner is None
    for setting in (0, None):
        with pytest.raises(regretta.DivergedError):
            results.weights(setting)


def test_a_notebook_gets_the_report_in_a_sandbox_and_names_stay_text():
    name = '"></iframe><img src=x>&lt;'
    learner = {"name": name, "algorithm": "pa", "epsilon": [1e-4, 2e-4, 1e-3]}
    results = regretta.run({"data": {"assets": 3}, "learner": [learner]})
    [(tag, attributes)] = Tags(results._repr_html_()).found
    assert (tag, attributes["sandbox"]) == ("iframe", "allow-scripts")
    assert attributes["srcdoc"] == results.report()
    inner = {tag for tag, _ in Tags(results.report()).found}
    assert {"svg", "table"} <= inner and "img" not in inner
