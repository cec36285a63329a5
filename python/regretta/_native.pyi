from pathlib import Path
from typing import Any, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

from ._data import Rounds
from ._options import Engine, RunOptions
from ._watcher import Watcher

# A column of texts is the distinct ones, and each row's position among them.
Column: TypeAlias = NDArray[Any] | tuple[list[str], NDArray[np.uint32]]
Columns: TypeAlias = list[tuple[str, Column]]
Tables: TypeAlias = list[tuple[str, Columns]]

__version__: str

@final
class Run:
    @property
    def winner(self) -> int | None: ...
    def html(self) -> str: ...
    def feature_names(self) -> list[str]: ...
    def spec_of(self, setting: int) -> str: ...
    def weights(
        self, setting: int, seed: int | None, watcher: Watcher
    ) -> NDArray[np.float64] | None: ...

def run(
    spec: str | Path, table: Rounds | None, options: RunOptions, watcher: Watcher
) -> tuple[Tables, Run]: ...
def track(
    data: str | Rounds, tracker: str, options: RunOptions, watcher: Watcher
) -> tuple[Tables, Run]: ...
def falsify(
    spec: str | Path,
    budget: tuple[int, int, int],
    engine: Engine,
    out: Path | None,
    force: bool,
    watcher: Watcher,
) -> tuple[Columns, list[tuple[int, str]], str]: ...
def verify(
    spec: str | Path, table: Rounds | None, engine: Engine, watcher: Watcher
) -> dict[str, Any]: ...
def shipped_rules() -> list[tuple[str, str]]: ...
def execute(words: list[str]) -> int: ...
