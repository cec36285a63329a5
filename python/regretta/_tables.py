"""Tables as dicts of NumPy arrays, from the native module's columns."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from ._native import Column, Columns

Table = dict[str, NDArray[Any]]
"""Columns by name, as `pandas.DataFrame` takes them."""


def to_table(columns: Columns) -> Table:
    return {name: _to_array(cells) for name, cells in columns}


def _to_array(cells: Column) -> NDArray[Any]:
    if not isinstance(cells, tuple):
        return cells
    texts, codes = cells
    distinct = np.array([text or None for text in texts], dtype=object)
    # Most columns of texts are constant, and repeating is faster than indexing.
    return distinct.repeat(len(codes)) if len(texts) == 1 else distinct[codes]
