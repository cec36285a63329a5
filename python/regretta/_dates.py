"""Finds the dates in a frame's index or column, as texts that the native module reads."""

import re
from collections.abc import Sequence
from typing import Any

from ._data import Data

_STAMP = "%Y-%m-%dT%H:%M:%S"
# Text or a number that is plainly meant as a date, and perhaps a time.
_DATE = re.compile(
    r"(\d{1,4}[-/. ]\w{1,9}[-/. ]\d{1,4}|[A-Za-z]{3,9} \d\d?, \d{4})([ T].*:.*)?"
    r"|(19|20)\d\d(-(0[1-9]|1[0-2])|(0[1-9]|1[0-2])[0-3]\d)"
)


def dates_of_index(index: Data) -> list[str] | None:
    """The dates in the first level of a pandas index that has any."""
    levels = (index.get_level_values(level) for level in range(index.nlevels))
    return next(filter(None, (read_dates(level, "index") for level in levels)), None)


def read_dates(labels: Sequence[Any], what: str) -> list[str] | None:
    """The labels' texts if all are dates, and None if they are something else."""
    texts: list[str | None] = []
    for label in labels:
        if _is_missing(label):
            texts.append(None)
        elif (text := _text_of_date(label)) is not None:
            texts.append(text)
        else:
            return None
    if any(texts) and None in texts:
        raise ValueError(f"the {what} lacks the date of row {texts.index(None)}")
    return [text for text in texts if text] or None


def _is_missing(label: object) -> bool:
    # NaN and NaT are unequal to themselves, and pandas's NA is neither equal nor unequal.
    return label is None or str(label == label) != "True"


def _text_of_date(label: Data) -> str | None:
    # A time of day has `strftime` too, but no year.
    if hasattr(label, "strftime") and hasattr(label, "year"):
        # In a pandas period, %f would be the fiscal year.
        return f"{label.strftime(_STAMP)}.{getattr(label, 'microsecond', 0):06}"
    return str(label) if _DATE.fullmatch(str(label)) else None
