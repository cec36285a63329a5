"""Sweeps of online learners on a GPU or the CPU, on arrays and data frames."""

import os

from ._falsify import Falsification, falsify
from ._native import __version__
from ._results import DivergedError, Results
from ._rules import Catalogue, Rule, rules
from ._run import run
from ._tables import Table
from ._track import track
from ._verify import Verification, verify

__all__ = [
    "Catalogue",
    "DivergedError",
    "Falsification",
    "Results",
    "Rule",
    "Table",
    "Verification",
    "__version__",
    "falsify",
    "rules",
    "run",
    "track",
    "verify",
]

# Without a desktop, Mesa's device-select layer prints an "error" that is none.
if not os.environ.keys() & {"XDG_RUNTIME_DIR", "MESA_VK_DEVICE_SELECT"}:
    os.environ.setdefault("NODEVICE_SELECT", "1")
