"""The arguments that several functions share, in the form that the native module reads."""

import datetime
import json
import operator
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, SupportsIndex

import numpy as np

EngineKind = Literal["auto", "gpu", "cpu", "reference"]
FilePath = str | os.PathLike[str]
Spec = Mapping[str, object] | FilePath


@dataclass(frozen=True)
class Engine:
    kind: EngineKind
    threads: int | None
    device: str | None

    def __post_init__(self) -> None:
        if self.threads is not None:
            whole_number("threads", self.threads, least=1)


@dataclass(frozen=True)
class RunOptions:
    engine: Engine
    out: FilePath | None
    force: bool
    resume: bool
    check: bool


def whole_number(name: str, value: SupportsIndex, least: int = 0) -> int:
    """Check an argument that the native module holds in 32 bits."""
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be a whole number, not {value!r}") from None
    if not least <= number < 2**32:
        raise ValueError(f"{name} must be at least {least} and below 2**32, not {number}")
    return number


def spec_argument(spec: Spec) -> str | Path:
    """A dict's JSON text, or a file's path."""
    if isinstance(spec, Mapping):
        return to_json(spec)
    if isinstance(spec, str | os.PathLike):
        return Path(spec)
    raise TypeError(f"a spec is a dict or the path of a TOML file, not a {type(spec).__name__}")


def to_json(keys: Mapping[str, object]) -> str:
    try:
        return json.dumps(keys, default=_plain, allow_nan=False)
    except ValueError as cause:
        raise ValueError("every number in a spec or an option must be finite") from cause


def _plain(value: object) -> object:
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, np.ndarray | np.generic | range):
        return np.asarray(value).tolist()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, datetime.date):
        return value.isoformat()
    raise TypeError(f"a spec cannot hold a {type(value).__name__}")
