"""`regretta.run`, which runs a sweep."""

from . import _native
from ._data import Data, Target, read_rounds
from ._options import Engine, EngineKind, FilePath, RunOptions, Spec, spec_argument
from ._results import Results
from ._watcher import Watcher


def run(
    spec: Spec,
    data: Data | None = None,
    target: Target | None = None,
    *,
    engine: EngineKind = "auto",
    threads: int | None = None,
    device: str | None = None,
    out: FilePath | None = None,
    force: bool = False,
    resume: bool = False,
    check: bool = True,
    progress: bool | None = None,
) -> Results:
    """Run a sweep, and return the tables that `regretta run` would write, by name.

    `spec` is a dict with a spec's sections and keys, or the path of a TOML file. Unless it names
    its own data, `data` is an array or a frame with a row for each round, oldest first, and
    `target` is an array or the name of a frame's column. For tracking they are simple returns, and
    a portfolio has no target.

    With `out`, that folder gets the command's files and checkpoints, and `force` and `resume` are
    as its flags. Without it, no file is touched. `check=False` skips the short checks against
    float64. By default a long run shows its `progress` in a terminal or a notebook.

    Raises ValueError for wrong input, OSError if a file cannot be written, MemoryError or
    RuntimeError if the engine fails, and KeyboardInterrupt on Ctrl-C.
    """
    options = RunOptions(Engine(engine, threads, device), out, force, resume, check)
    rounds = read_rounds(data, target)
    with Watcher(progress) as watcher:
        return Results(*_native.run(spec_argument(spec), rounds, options, watcher))
