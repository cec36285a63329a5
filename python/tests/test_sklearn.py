import pickle

import numpy as np
import pytest
from sklearn.datasets import make_blobs, make_classification, make_regression
from sklearn.linear_model import SGDClassifier, SGDRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import regretta
from regretta.sklearn import SweepClassifier, SweepRegressor

STEPS = [0.001, 0.01, 0.1, 1]
PA = [{"algorithm": "pa", "variant": "pa1", "c": STEPS}]
PA_WITH_INTERCEPT = [PA[0] | {"intercept": True}]


def peer(model, c, **more):
    return model(penalty=None, learning_rate="pa1", eta0=c, fit_intercept=False, **more)


def progressive_predictions(model, rows, targets, **more):
    """What scikit-learn predicts for each row just before it learns it."""
    weights, predictions = np.zeros(rows.shape[1]), []
    for row, target in zip(rows, targets, strict=True):
        predictions.append(weights @ row)
        weights = model.partial_fit([row], [target], **more).coef_.ravel()
    return np.array(predictions)


# These are the checks of `check_estimator`, and none is expected to fail.
@pytest.mark.filterwarnings("ignore::UserWarning")
@parametrize_with_checks([SweepRegressor(PA_WITH_INTERCEPT), SweepClassifier(PA_WITH_INTERCEPT)])
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def test_the_classifier_chooses_and_learns_as_scikit_learn_would():
    rows, labels = make_classification(150, 8, flip_y=0.1, random_state=1)
    peers = [peer(SGDClassifier, c) for c in STEPS]
    margins = [progressive_predictions(it, rows, labels, classes=[0, 1]) for it in peers]
    mistakes = [np.sum((2 * labels - 1) * margin <= 0) for margin in margins]

    model = SweepClassifier(PA).fit(rows, np.array(["ham", "spam"])[labels])
    best = np.argmin(mistakes)
    assert model.results_["mistakes"].tolist() == mistakes
    assert (model.best_params_["c"], model.best_loss_) == (STEPS[best], mistakes[best])
    np.testing.assert_allclose(model.coef_, peers[best].coef_, atol=1e-6)
    assert model.intercept_.tolist() == [0]
    np.testing.assert_array_equal(model.predict(rows) == "spam", peers[best].predict(rows))


def test_the_regressor_chooses_and_learns_as_scikit_learn_would():
    rows, targets = make_regression(150, 5, noise=40, random_state=0)
    targets /= 100
    peers = [peer(SGDRegressor, c, loss="epsilon_insensitive", epsilon=1e-3) for c in STEPS]
    errors = [progressive_predictions(it, rows, targets) - targets for it in peers]
    rmse = np.sqrt(np.mean(np.square(errors)[:, 20:], axis=1))

    model = SweepRegressor(PA, warmup=20).fit(rows, targets)
    assert model.results_["rmse"] == pytest.approx(rmse, rel=1e-5)
    assert 0 < model.best_index_ == np.argmin(rmse) < 3
    np.testing.assert_allclose(model.coef_, peers[model.best_index_].coef_, atol=1e-6)
    again = SweepRegressor([model.best_params_]).fit(rows, targets)
    np.testing.assert_array_equal(again.coef_, model.coef_)


def test_more_classes_share_the_setting_with_the_fewest_mistakes_in_all():
    rows, labels = make_blobs(120, 4, cluster_std=4, random_state=0)
    model = SweepClassifier(PA).fit(rows, labels)
    alone = [SweepClassifier(PA).fit(rows, labels == it).results_["mistakes"] for it in range(3)]
    assert model.best_index_ == np.argmin(np.sum(alone, axis=0))
    assert model.results_["mistakes"][model.results_["class"] == 2].tolist() == alone[2].tolist()
    expected = peer(SGDClassifier, STEPS[model.best_index_], shuffle=False)
    expected.partial_fit(rows, labels, classes=range(3))
    np.testing.assert_allclose(model.coef_, expected.coef_, atol=1e-6)


def test_a_pipeline_learns_an_intercept_and_pickles():
    rows = np.random.default_rng(0).normal(3, 2, (200, 2))
    learners = [{"algorithm": "rls", "intercept": [False, True]}]
    model = make_pipeline(StandardScaler(), SweepRegressor(learners)).fit(rows, rows @ [1, 2] + 5)
    assert model[-1].best_params_["intercept"] is True
    assert pickle.loads(pickle.dumps(model)).predict([[1, 1]]) == pytest.approx([8], abs=1e-3)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_setting_that_diverged_is_never_chosen():
    rows, targets = make_regression(100, 3, random_state=0)
    model = SweepRegressor([{"algorithm": "ogd", "rate": [1e6, 0.01]}]).fit(rows, targets)
    assert model.results_["status"].tolist() == ["diverged", "ok"] and model.best_index_ == 1
    with pytest.raises(regretta.DivergedError, match="every setting diverged"):
        SweepRegressor([{"algorithm": "ogd", "rate": 1e6}]).fit(rows, targets)

    # Both have the same score, as no row follows the step in which the first overflows.
    rules = {"late": {"parameters": {"k": 0}, "update": "w = w + where(t == 100, exp(k), 0) * x"}}
    model = SweepRegressor([{"algorithm": "late", "k": [1000, 0]}], rules=rules, check=False)
    assert model.fit(rows, targets).best_index_ == 1


def test_no_learner_is_scored_on_a_row_that_it_has_learned():
    rows, targets = make_regression(20, 3, random_state=0)
    model = SweepRegressor([{"algorithm": "sgd"}]).fit(rows, targets)
    assert model.best_params_["order"] == "given"
    with pytest.raises(ValueError, match="repeats rows"):
        SweepRegressor([{"algorithm": "sgd", "order": ["given", "random"]}]).fit(rows, targets)


def test_the_random_state_orders_the_rows():
    rows, targets = make_regression(20, 3, random_state=0)
    first, again, other = (
        SweepRegressor(PA, shuffle=True, random_state=seed).fit(rows, targets).coef_.tolist()
        for seed in (1, 1, 2)
    )
    assert first == again != other
