from collections.abc import Sequence
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
# A column of texts is the distinct ones, and each row's position among them.
Column = NDArray[Any] | tuple[list[str], NDArray[np.uint32]]

def run(
    spec_json: str | None,
    spec_path: str | PathLike[str] | None,
    table: tuple[Floats, Floats, Sequence[str] | None, Sequence[str] | None] | None,
    engine: tuple[str, int | None, str | None],
    folder: str | PathLike[str],
    keeping: tuple[bool, bool, bool],
) -> tuple[list[tuple[str, list[tuple[str, Column]]]], list[str]]: ...
