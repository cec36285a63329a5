"""`regretta.falsify`, which searches for sequences that break a regret bound."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import _native
from ._options import Engine, EngineKind, FilePath, Spec, spec_argument, whole_number
from ._tables import Table, to_table
from ._watcher import Watcher


@dataclass(frozen=True, repr=False, eq=False)
class Falsification:
    """What a search found. It prints as the command's findings."""

    worst: Table
    """The columns of `worst.csv`, with a row for each setting."""
    replays: dict[int, dict[str, Any]]
    """By setting, the spec that runs it alone on its worst cycle, whose rows are under `data`."""
    text: str

    def __repr__(self) -> str:
        return self.text


def falsify(
    spec: Spec,
    *,
    cycles: int = 32_000,
    rounds: int = 1_000_000,
    seed: int = 0,
    engine: EngineKind = "auto",
    threads: int | None = None,
    device: str | None = None,
    out: FilePath | None = None,
    force: bool = False,
    progress: bool | None = None,
) -> Falsification:
    """Search, for each setting, for repeating rows on which its regret outgrows √T or its bound.

    It tries so many `cycles`, which `seed` chooses, and judges the worst after so many `rounds`.
    With `out`, that folder gets the files of `regretta falsify`. Raises as `run` does.
    """
    if force and out is None:
        raise ValueError("force needs out")
    budget = (
        whole_number("cycles", cycles),
        whole_number("rounds", rounds),
        whole_number("seed", seed),
    )
    folder = None if out is None else Path(out)
    with Watcher(progress) as watcher:
        columns, replays, text = _native.falsify(
            spec_argument(spec), budget, Engine(engine, threads, device), folder, force, watcher
        )
    worst = to_table(columns)
    worst["confirmed"] = worst["confirmed"] == "true"
    return Falsification(worst, {setting: tomllib.loads(it) for setting, it in replays}, text)
