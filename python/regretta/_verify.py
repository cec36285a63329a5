"""`regretta.verify`, which checks an engine against the float64 reference."""

from dataclasses import dataclass

import numpy as np

from . import _native
from ._data import Data, Target, read_rounds
from ._options import Engine, EngineKind, Spec, spec_argument
from ._tables import Table
from ._watcher import Watcher

_COLUMNS_OF_CHECKS = {
    "check": object,
    "comparisons": np.int64,
    "error": np.float64,
    "tolerance": np.float64,
    "worst_at": object,
}


@dataclass(frozen=True, repr=False, eq=False)
class Verification:
    """How an engine compares with the reference. It is true if every check holds."""

    holds: bool
    engine: str
    learners: int
    """The number of learners that were sampled."""
    chaotic: int
    """How many of those amplify any rounding, and so were checked by single steps alone."""
    checks: Table
    """The worst case of each kind of comparison."""
    doubts: dict[str, str]
    """What could not be checked, and where."""
    text: str

    def __bool__(self) -> bool:
        return self.holds

    def __repr__(self) -> str:
        return self.text


def verify(
    spec: Spec,
    data: Data | None = None,
    target: Target | None = None,
    *,
    engine: EngineKind = "auto",
    threads: int | None = None,
    device: str | None = None,
    progress: bool | None = None,
) -> Verification:
    """Run a sweep on a float32 engine, and a sample of its learners on the float64 reference.

    The arguments and the exceptions are those of `run`. A mismatch raises nothing, and makes the
    result false.
    """
    options, rounds = Engine(engine, threads, device), read_rounds(data, target)
    with Watcher(progress) as watcher:
        found = _native.verify(spec_argument(spec), rounds, options, watcher)
    found["checks"] = {
        name: np.array([check[at] for check in found["checks"]], dtype)
        for at, (name, dtype) in enumerate(_COLUMNS_OF_CHECKS.items())
    }
    return Verification(**found)
