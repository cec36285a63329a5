"""A run's tables, with its report and its learners' weights."""

from __future__ import annotations

import html
import tomllib
from typing import TYPE_CHECKING, Any

from ._data import Floats
from ._options import whole_number
from ._tables import Table, to_table
from ._watcher import Watcher

if TYPE_CHECKING:
    from ._native import Run, Tables


class Results(dict[str, Table]):
    """A run's tables by name. A notebook shows it as the run's report.

    Pickling or copying it gives a plain dict of the tables.
    """

    def __init__(self, tables: Tables, run: Run) -> None:
        super().__init__((name, to_table(columns)) for name, columns in tables)
        self._run = run

    @property
    def winner(self) -> int | None:
        """The setting that `select` chose, or else the best by the first ranked metric.

        It is None if every setting diverged.
        """
        return self._run.winner

    @property
    def feature_names(self) -> list[str]:
        """The frame's or the file's names of the features, or else `x0`, `x1` and so on."""
        return self._run.feature_names()

    def weights(self, setting: int | None = None, *, seed: int | None = None) -> Floats:
        """The weights with which a setting, by default the winner, predicts after the last round.

        They follow `feature_names`, and any intercept comes last. `seed` is by default the spec's
        first. A sweep keeps no weights, so this runs the one learner again on the same engine.
        Raises DivergedError if it diverged.
        """
        setting = self._setting(setting)
        seed = None if seed is None else whole_number("seed", seed)
        with Watcher(progress=False) as watcher:
            weights = self._run.weights(setting, seed, watcher)
        if weights is None:
            raise DivergedError(f"setting {setting} diverged, so it has no weights")
        return weights

    def spec(self, setting: int | None = None) -> dict[str, Any]:
        """A spec that runs a setting alone, by default the winner, on the same data and seeds."""
        return tomllib.loads(self._run.spec_of(self._setting(setting)))

    def report(self) -> str:
        """The report as an HTML page that needs no other file."""
        return self._run.html()

    def _setting(self, setting: int | None) -> int:
        if setting is not None:
            return whole_number("setting", setting)
        if self.winner is None:
            raise DivergedError("there is no winner, as no setting has the metrics to be ranked by")
        return self.winner

    def _repr_html_(self) -> str:
        # The sandbox keeps the page's styles and its script apart from the notebook's.
        return (
            '<iframe title="regretta report" sandbox="allow-scripts" '
            'style="width: 100%; height: 40rem; border: 0; resize: vertical" '
            f'srcdoc="{html.escape(self.report())}"></iframe>'
        )

    def __reduce__(self) -> tuple[type, tuple[dict[str, Table]]]:
        return dict, (dict(self),)


class DivergedError(ValueError):
    """A learner's numbers overflowed, so it has no weights."""
