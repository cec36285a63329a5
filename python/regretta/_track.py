"""`regretta.track`, which chooses an index tracker."""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Literal

import numpy as np

from . import _native
from ._data import Data, Floats, Rounds, Target, read_rounds
from ._options import Engine, EngineKind, FilePath, RunOptions, to_json
from ._results import Results
from ._watcher import Watcher

ValueKind = Literal["prices", "returns", "percent", "relatives"]


def track(
    data: Data,
    index: Target,
    *,
    values: ValueKind = "prices",
    cost: float = 0.001,
    max_tracking_error: float = 0.02,
    cap: float | None = None,
    max_holdings: int | None = None,
    rebalance: int | None = None,
    folds: int = 8,
    periods: float | None = None,
    current: FilePath | None = None,
    history: bool = False,
    reading: Mapping[str, object] | None = None,
    engine: EngineKind = "auto",
    threads: int | None = None,
    device: str | None = None,
    out: FilePath | None = None,
    force: bool = False,
    progress: bool | None = None,
) -> Results:
    """Choose a portfolio that follows an index, and test that choice, as `regretta track` does.

    `data` is a frame, an array, or the path of a CSV file or a list of such paths. `index` names
    the index's column, or is an array of its values. The other arguments are the command's flags.
    `reading` has any more keys of a spec's `[data]` that the files need, such as `missing`.

    The table `weights` of the result has the portfolio to hold. Raises as `run` does.
    """
    tracker = {
        "cost": cost,
        "max_tracking_error": max_tracking_error,
        "cap": cap,
        "max_holdings": max_holdings,
        "rebalance": rebalance,
        "folds": folds,
        "periods": periods,
        "current": current,
        "history": history,
    }
    given = to_json({key: value for key, value in tracker.items() if value is not None})
    options = RunOptions(Engine(engine, threads, device), out, force, resume=False, check=True)
    with Watcher(progress) as watcher:
        source = _source(data, index, values, reading or {})
        return Results(*_native.track(source, given, options, watcher))


def _source(
    data: Data, index: Target, values: ValueKind, reading: Mapping[str, object]
) -> str | Rounds:
    """The `[data]` section for files, or else the returns."""
    paths = data if isinstance(data, list | tuple) else [data]
    if all(isinstance(path, str | os.PathLike) for path in paths):
        # A spec with absolute paths can be run from any folder.
        keys = {"path": [os.path.abspath(path) for path in paths], "target": index, **reading}
        if isinstance(own_file := keys.get("target_path"), str | os.PathLike):
            keys["target_path"] = os.path.abspath(own_file)
        return to_json(keys | {"values": values})
    if reading:
        raise ValueError("reading is for files; select and clean a frame's columns yourself")
    rounds = read_rounds(data, index)
    if rounds is None or rounds.targets is None:
        raise ValueError("track needs data and an index")
    return replace(
        rounds,
        features=_to_returns(rounds.features, values),
        targets=_to_returns(rounds.targets, values),
        dates=_dates_of_returns(rounds.dates, values),
    )


def _to_returns(cells: Floats, values: ValueKind) -> Floats:
    match values:
        case "prices":
            if (cells <= 0).any():
                row = np.nonzero(cells <= 0)[0][0]
                raise ValueError(
                    f"row {row} has a price that is not positive; "
                    'if these are returns, pass values="returns"'
                )
            return cells[1:] / cells[:-1] - 1
        case "returns":
            return cells
        case "percent":
            return cells / 100
        case "relatives":
            return cells - 1
    raise ValueError(f"values must be prices, returns, percent or relatives, not {values!r}")


def _dates_of_returns(dates: list[str] | None, values: ValueKind) -> list[str] | None:
    # A return bears the date of the later of its two prices.
    return dates[1:] if dates and values == "prices" else dates
