"""Shows the progress and the warnings of long work, for the native module."""

from __future__ import annotations

import inspect
import sys
import time
import warnings
from typing import TYPE_CHECKING, NoReturn, Self

if TYPE_CHECKING:
    from tqdm import tqdm

# Work that ends sooner than this shows no bar, unless one was asked for.
PATIENCE_SECONDS = 1.0


class Watcher:
    """With `progress=None`, a bar appears once work has gone on for a while before a person."""

    def __init__(self, progress: bool | None) -> None:
        self._is_shown = _is_interactive() if progress is None else progress
        self._shown_from = time.monotonic() + (PATIENCE_SECONDS if progress is None else 0)
        self._bar: tqdm[NoReturn] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()

    def update(self, done: int, total: int) -> None:
        if not self._is_shown or total == 0 or time.monotonic() < self._shown_from:
            return
        done = min(done, total)
        if self._bar is None:
            # Importing it takes longer than a small run. Its plain text needs no notebook widgets.
            from tqdm import tqdm

            layout = "{percentage:3.0f}%|{bar}| {remaining} left"
            self._bar = tqdm(total=total, initial=done, leave=False, bar_format=layout)
        self._bar.update(done - self._bar.n)

    def warn(self, warning: str) -> None:
        if self._bar is not None:
            self._bar.clear()
        warnings.warn(warning, stacklevel=_level_of_caller())


def _is_interactive() -> bool:
    """Whether this is a notebook's kernel, or stderr is a terminal."""
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


def _level_of_caller() -> int:
    """The `stacklevel` at which a warning names the nearest line outside this package."""
    frame, level = inspect.currentframe(), 0
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    return level
