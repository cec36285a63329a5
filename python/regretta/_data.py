"""Reads the user's arrays or frame into rounds."""

import os
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
# Frames have no type in common, and none of their libraries needs to be installed.
Data = Any
Target = ArrayLike | str


@dataclass(frozen=True)
class Rounds:
    """A row of features for each round, with its target and its date if it has them."""

    features: Floats
    targets: Floats | None
    names: list[str] | None = None
    dates: list[str] | None = None


def read_rounds(data: Data | None, target: Target | None) -> Rounds | None:
    if data is None:
        if target is not None:
            raise ValueError("data and target are given together")
        return None
    if isinstance(data, str | os.PathLike):
        raise ValueError("data is an array or a frame; name a file by `path` in the spec's `data`")
    if hasattr(type(data), "columns"):
        # narwhals takes longer to import than the command takes to start.
        from ._frames import read_frame

        return read_frame(data, target)
    if isinstance(target, str):
        raise ValueError("only a frame has a column by name")
    return Rounds(to_floats(data, "data", dimensions=2), read_target(target))


def read_target(target: Target | None) -> Floats | None:
    return None if target is None else to_floats(target, "target", dimensions=1)


def to_floats(values: ArrayLike, what: str, dimensions: int) -> Floats:
    """Convert `values`, which errors call `what`, and refuse any that are missing."""
    array = np.asanyarray(values)
    if array.ndim != dimensions:
        wanted = "two dimensions" if dimensions == 2 else "one dimension"
        raise ValueError(
            f"{what} must be a dense array of {wanted}, "
            f"but this {type(values).__name__} has {array.ndim}"
        )
    # NumPy would turn dates, durations and complex numbers into floats without complaint.
    if array.dtype.kind in "mMcV":
        raise ValueError(f"{what} must hold real numbers, not {array.dtype}")
    try:
        floats: Floats = np.asarray(np.ma.filled(array.astype(np.float64, copy=False), np.nan))
    except (TypeError, ValueError) as cause:
        advice = 'drop it, or turn it into numbers or booleans, as in `column == "yes"`'
        raise ValueError(f"{what} must hold numbers ({cause}); {advice}") from None
    if (is_missing := np.isnan(floats)).any():
        row = is_missing.nonzero()[0][0]
        raise ValueError(f"{what} has a null or NaN in row {row}; drop or fill the missing values")
    return np.require(floats, requirements="A")
