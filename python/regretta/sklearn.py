"""scikit-learn estimators that race many online learners, and keep the best.

They choose by progressive validation: each row is scored before it is learned, so one pass over the
training rows both fits every setting and judges it on rows that it had not seen.
"""

from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

try:
    from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
    from sklearn.utils import Tags, check_random_state
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as cause:
    raise ImportError(
        "regretta.sklearn needs scikit-learn 1.6 or later: pip install 'regretta[sklearn]'"
    ) from cause

from ._data import Data, Floats
from ._options import EngineKind
from ._results import DivergedError, Results
from ._run import run

__all__ = ["SweepClassifier", "SweepRegressor"]

Block = Mapping[str, object]

_ROWS: dict[str, Any] = {"accept_sparse": "csr", "dtype": np.float64}


class _SweepEstimator(BaseEstimator):
    def __init__(
        self,
        learners: Sequence[Block],
        *,
        rules: Mapping[str, Mapping[str, object]] | None = None,
        warmup: float = 0,
        shuffle: bool = False,
        random_state: int | np.random.RandomState | None = 0,
        engine: EngineKind = "auto",
        threads: int | None = None,
        device: str | None = None,
        check: bool = True,
        progress: bool | None = None,
    ) -> None:
        self.learners = learners
        self.rules = rules
        self.warmup = warmup
        self.shuffle = shuffle
        self.random_state = random_state
        self.engine = engine
        self.threads = threads
        self.device = device
        self.check = check
        self.progress = progress

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "coef_")

    def _sweep(
        self, task: Literal["regression", "classification"], X: Data, targets: Sequence[ArrayLike]
    ) -> list[Results]:
        """Race all settings on each of `targets`."""
        if isinstance(self.learners, Mapping | str):
            raise ValueError('learners is a list of dicts, such as [{"algorithm": "pa"}]')
        spec = {
            "task": task,
            "data": {"source": "table", "shuffle": self.shuffle, "seeds": [self._seed()]},
            "evaluate": {"warmup": self.warmup},
            "rule": self.rules or {},
            "learner": [_with_each_row_once(block) for block in self.learners],
        }
        rows = X if isinstance(X, np.ndarray) else X.toarray()
        return [
            run(
                spec,
                rows,
                target,
                engine=self.engine,
                threads=self.threads,
                device=self.device,
                check=self.check,
                progress=self.progress,
            )
            for target in targets
        ]

    def _seed(self) -> int:
        if isinstance(self.random_state, Integral):
            return int(self.random_state)
        return int(check_random_state(self.random_state).randint(2**31 - 1))

    def _choose(self, sweeps: Sequence[Results], metric: str) -> tuple[Floats, Floats]:
        """Keep the setting with the least sum of `metric`. Returns its weights and intercepts."""
        scores = np.sum([sweep["results"][metric] for sweep in sweeps], axis=0)
        # A setting that diverged has a score of NaN, which sorts last.
        for setting in np.argsort(scores, kind="stable")[: np.isfinite(scores).sum()].tolist():
            try:
                weights = np.array([sweep.weights(setting) for sweep in sweeps])
            except DivergedError:
                # It overflowed in its very last step, after which no row was scored.
                continue
            self.best_index_ = setting
            self.best_loss_ = float(scores[setting])
            self.best_params_ = sweeps[0].spec(setting)["learner"][0]
            coef, intercept = np.hsplit(weights, [self.n_features_in_])
            return coef, intercept.sum(axis=1)
        raise DivergedError("every setting diverged; scale the features, or try smaller rates")

    def _linear(self, X: Data) -> Floats:
        check_is_fitted(self)
        scores: Floats = validate_data(self, X, reset=False, **_ROWS) @ self.coef_.T
        return np.asarray(scores + self.intercept_)


class SweepRegressor(RegressorMixin, _SweepEstimator):
    """A linear model from the setting with the least progressive root mean squared error.

    Parameters
    ----------
    learners : list of dict
        A spec's `[[learner]]` blocks. One with `"intercept": True` also learns an intercept.
    rules : dict, optional
        Rules of your own by name, as in a spec's `rule` section.
    warmup : float, default=0
        How many rows are learned from but not scored. Below 1, it is their share of all rows.
    shuffle : bool, default=False
        Whether to shuffle the rows first, as rows that are sorted need.
    random_state : int, RandomState or None, default=0
        The seed of that shuffle, and of any learner's own draws.
    engine, threads, device, check, progress
        As for `regretta.run`.

    Attributes
    ----------
    coef_ : ndarray of shape (n_features,)
    intercept_ : float
    best_params_ : dict
        The chosen setting, as a block that `learners` takes.
    best_index_ : int
        The chosen setting's number, which is its row in `results_`.
    best_loss_ : float
        Its progressive root mean squared error.
    results_ : dict of ndarray
        The table `results`, with a row for each setting.
    """

    def fit(self, X: Data, y: ArrayLike) -> Self:
        """Race all settings in one pass over the rows, and keep the best one's last weights."""
        X, y = validate_data(self, X, y, y_numeric=True, **_ROWS)
        sweeps = self._sweep("regression", X, [y])
        coef, intercept = self._choose(sweeps, "rmse")
        self.coef_, self.intercept_ = coef[0], float(intercept[0])
        self.results_ = sweeps[0]["results"]
        return self

    def predict(self, X: Data) -> Floats:
        """The prediction for each row."""
        return self._linear(X)


class SweepClassifier(ClassifierMixin, _SweepEstimator):
    """A linear classifier from the setting with the fewest progressive mistakes.

    With more than two classes, every setting learns each class against the rest. The one with the
    fewest mistakes over all those problems is kept for all of them. The parameters are those of
    `SweepRegressor`.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    coef_ : ndarray of shape (1, n_features) for two classes, and else (n_classes, n_features)
    intercept_ : ndarray of shape (1,) or (n_classes,)
    best_params_, best_index_
        As in `SweepRegressor`.
    best_loss_ : float
        The chosen setting's number of mistakes.
    results_ : dict of ndarray
        The table `results`. With more than two classes it has every setting's row for each class
        in turn, and a column `class`.
    """

    def fit(self, X: Data, y: ArrayLike) -> Self:
        """Race all settings in one pass over the rows, and keep the best one's last weights."""
        X, y = validate_data(self, X, y, **_ROWS)
        check_classification_targets(y)
        classes, codes = np.unique(y, return_inverse=True)
        if len(classes) < 2:
            raise ValueError("y has one class, and a classifier needs at least two")
        positives = range(len(classes)) if len(classes) > 2 else [1]
        sweeps = self._sweep("classification", X, [codes == code for code in positives])
        self.coef_, self.intercept_ = self._choose(sweeps, "mistakes")
        self.classes_, tables = classes, [sweep["results"] for sweep in sweeps]
        self.results_ = {key: np.concatenate([it[key] for it in tables]) for key in tables[0]}
        if len(classes) > 2:
            self.results_["class"] = classes.repeat(len(tables[0]["setting"]))
        return self

    def decision_function(self, X: Data) -> Floats:
        """Each row's score for each class. With two classes, only that for `classes_[1]`."""
        scores = self._linear(X)
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict(self, X: Data) -> NDArray[Any]:
        """The class with the highest score for each row."""
        scores = self.decision_function(X)
        codes = (scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)
        return np.asarray(self.classes_[codes])


def _with_each_row_once(block: Block) -> Block:
    """A block whose learners meet no row twice, as a score on a row already learned flatters."""
    if not isinstance(block, Mapping):
        raise ValueError(f"each of learners is a dict of a learner's keys, not {block!r}")
    if "random" in np.ravel(np.array(block.get("order", ()), dtype=object)):
        raise ValueError('order "random" repeats rows, which would flatter it; use "shuffled"')
    draws_by_default = "sgd" in np.ravel(np.array(block.get("algorithm", ()), dtype=object))
    return {"order": "given", **block} if draws_by_default else block
