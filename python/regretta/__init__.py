"""Sweeps of online learners on a GPU or the CPU, from NumPy and pandas."""

from __future__ import annotations

import json
import os
import re
import tempfile
import warnings
from collections.abc import Mapping
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native

if TYPE_CHECKING:
    from pandas import DataFrame

__all__ = ["Table", "run"]

# Without a desktop, Mesa's device-select layer prints an "error" that is none.
if not os.environ.keys() & {"XDG_RUNTIME_DIR", "MESA_VK_DEVICE_SELECT"}:
    os.environ.setdefault("NODEVICE_SELECT", "1")

Table = dict[str, NDArray[Any]]
"""Columns by name, as `pandas.DataFrame` takes them."""

_STAMP = "%Y-%m-%dT%H:%M:%S.%f"
# Text or a number that is plainly meant as a date, and perhaps a time.
_DATE = re.compile(
    r"(\d{1,4}[-/. ]\w{1,9}[-/. ]\d{1,4}|[A-Za-z]{3,9} \d\d?, \d{4})([ T].*:.*)?"
    r"|(19|20)\d\d(-(0[1-9]|1[0-2])|(0[1-9]|1[0-2])[0-3]\d)"
)

_Floats = NDArray[np.float64]
_Path = str | os.PathLike[str]


def run(
    spec: Mapping[str, object] | _Path,
    data: ArrayLike | DataFrame | None = None,
    target: ArrayLike | str | None = None,
    *,
    engine: Literal["auto", "gpu", "cpu", "reference"] = "auto",
    threads: int | None = None,
    device: str | None = None,
    out: _Path | None = None,
    force: bool = False,
    resume: bool = False,
) -> dict[str, Table]:
    """Run a sweep, and return the tables that `regretta run` would write, by name.

    `spec` is a dict with a spec's sections and keys, or the path of a TOML file. Unless it names
    its own data, `data` has a row for each round, oldest first, and `target` is an array or the
    name of a frame's column. For tracking they are simple returns.

    With `out`, that folder gets the command's files and checkpoints, and `force` and `resume` are
    as its flags. Raises ValueError for wrong input, OSError if a file cannot be written,
    MemoryError or RuntimeError if the engine fails, and KeyboardInterrupt on Ctrl-C.
    """
    if (force or resume) and out is None:
        raise ValueError("force and resume need out")
    if (data is None) != (target is None):
        raise ValueError("data and target are given together")
    table = None if data is None or target is None else _table(data, target)
    text, path = (_to_json(spec), None) if isinstance(spec, Mapping) else (None, spec)
    with tempfile.TemporaryDirectory() if out is None else nullcontext(out) as folder:
        keeping = (out is not None, force, resume)
        frames, doubts = _native.run(text, path, table, (engine, threads, device), folder, keeping)
    for doubt in doubts:
        warnings.warn(doubt, stacklevel=2)
    return {name: {key: _array(cells) for key, cells in columns} for name, columns in frames}


def _to_json(spec: Mapping[str, object]) -> str:
    def plain(value: object) -> object:
        if isinstance(value, np.ndarray | np.generic | range):
            return np.asarray(value).tolist()
        if isinstance(value, os.PathLike):
            return os.fspath(value)
        raise TypeError(f"a spec cannot hold a {type(value).__name__}")

    return json.dumps(dict(spec), default=plain, allow_nan=False)


def _table(
    data: ArrayLike | DataFrame, target: ArrayLike | str
) -> tuple[_Floats, _Floats, list[str] | None, list[str] | None]:
    # pandas is known by its attributes, so that it need not be installed.
    frame: Any = data
    names = dates = None
    if hasattr(frame, "columns"):
        if isinstance(target, str):
            if target not in frame.columns:
                raise ValueError(f"no column is named {target!r}")
            frame, target = frame.drop(columns=target), frame[target]
        elif hasattr(target, "iloc") and not frame.index.equals(getattr(target, "index", None)):
            raise ValueError("data and target have different indexes")
        names = [str(name) for name in frame.columns]
        dates = _dates(frame)
    elif isinstance(target, str):
        raise ValueError("only a frame has a column by name")

    features, targets = np.asarray(frame, dtype=np.float64), np.asarray(target, dtype=np.float64)
    if (features.ndim, targets.ndim) != (2, 1):
        raise ValueError("data must have two dimensions, and target one")
    return features, targets, names, dates


def _dates(frame: DataFrame) -> list[str] | None:
    """The texts of a frame's dates, if its index holds dates of any type."""
    index: Any = getattr(frame, "index", [])
    if hasattr(index, "strftime"):
        return list(index.strftime(_STAMP))
    for level in range(getattr(index, "nlevels", 0)):
        labels = list(index.get_level_values(level))
        if all(hasattr(label, "strftime") for label in labels):
            return [label.strftime(_STAMP) for label in labels]
        if all(_DATE.fullmatch(str(label)) for label in labels):
            return [str(label) for label in labels]
    return None


def _array(cells: NDArray[Any] | tuple[list[str], NDArray[np.uint32]]) -> NDArray[Any]:
    if isinstance(cells, tuple):
        texts, codes = cells
        return np.array([text or None for text in texts], dtype=object)[codes]
    return cells
