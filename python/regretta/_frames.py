"""Reads a frame of pandas, Polars or Arrow into rounds. narwhals makes the three alike."""

from collections import Counter
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from ._data import Data, Floats, Rounds, Target, read_target, to_floats
from ._dates import dates_of_index, read_dates


def read_frame(data: Data, target: Target | None) -> Rounds:
    frame = _with_text_names(data)
    index = nw.maybe_get_index(frame)
    dates = None if index is None else dates_of_index(index)

    columns: dict[str, Floats] = {}
    for column in map(frame.get_column, frame.columns):
        own_dates = None if _is_number(column) else read_dates(column.to_list(), _title(column))
        if own_dates is None:
            columns[column.name] = _read_numbers(column)
        elif dates in (None, own_dates):
            dates = own_dates
        else:
            raise ValueError(f"the frame has dates already, so drop the {_title(column)}")

    if isinstance(target, str | int | np.integer):
        if str(target) not in columns:
            raise ValueError(f"no column is named {target!r} among those of numbers")
        targets: Floats | None = columns.pop(str(target))
    else:
        own_index = getattr(target, "index", None) if hasattr(target, "iloc") else None
        if index is not None and own_index is not None and not index.equals(own_index):
            raise ValueError("data and target have different indexes")
        targets = read_target(target)
    if not columns:
        raise ValueError("the frame has no column of features")
    return Rounds(np.column_stack(list(columns.values())), targets, list(columns), dates)


def _with_text_names(data: Data) -> nw.DataFrame[Any]:
    # The class is asked, as a pandas frame has an attribute for each of its columns.
    if hasattr(type(data), "collect"):
        raise ValueError("the frame is lazy; call its collect() first")
    labels = data.column_names if hasattr(type(data), "column_names") else data.columns
    names = [str(label) for label in labels]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(f"several columns are named {repeated[0]!r}")
    if hasattr(data, "set_axis"):
        data = data.set_axis(names, axis="columns")
    frame = nw.from_native(data, eager_only=True, pass_through=True)
    if isinstance(frame, nw.DataFrame):
        return frame
    if hasattr(data, "__arrow_c_stream__"):
        return nw.from_arrow(data, backend="pyarrow")
    raise TypeError(f"a {type(data).__name__} is no frame of pandas, Polars or Arrow")


def _title(column: nw.Series[Any]) -> str:
    return f"column {column.name!r}"


def _is_number(column: nw.Series[Any]) -> bool:
    return column.dtype.is_numeric() or column.dtype == nw.Boolean


def _read_numbers(column: nw.Series[Any]) -> Floats:
    if _is_number(column) and column.dtype != nw.Decimal:
        column = column.cast(nw.Float64)
    return to_floats(column.to_numpy(), f"the {_title(column)}", dimensions=1)
