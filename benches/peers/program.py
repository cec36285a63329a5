"""A regretta binary, and ways to time it. This needs only Python's standard library."""

import csv
import resource
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

ONE_THREAD = ("--engine", "cpu", "--threads", "1")


@dataclass(frozen=True)
class Regretta:
    program: Path
    engine: tuple[str, ...]
    # A scratch folder, for specs and results.
    folder: Path

    def call(self, command: str, spec: str, *options: str) -> str:
        path = self.folder / "spec.toml"
        path.write_text(spec)
        arguments = [str(self.program), command, str(path), *options]
        process = subprocess.run(arguments, text=True, capture_output=True)
        if process.returncode != 0:
            sys.exit(f"{' '.join(arguments)} failed:\n{process.stderr}")
        return process.stdout

    def results(self, spec: str, column: str) -> list[str]:
        self.process_seconds(spec)
        return self.column("run/results.csv", column)

    def engine_seconds(self, spec: str) -> float:
        """The time of one sweep, from settings to outcomes, with no file written."""
        table = self.folder / "bench.csv"
        table.unlink(missing_ok=True)
        self.call("bench", spec, *self.engine, "--patience=0", "--out", str(table))
        if self.column(table.name, "software") == ["true"]:
            sys.exit("regretta found only a software adapter, whose time is not a GPU's")
        return float(self.column(table.name, "seconds")[0])

    def process_seconds(self, spec: str, *options: str) -> float:
        """The time of `regretta run` from start to exit, with its tables and its report."""
        out = self.folder / "run"
        shutil.rmtree(out, ignore_errors=True)
        started = time.perf_counter()
        self.call("run", spec, *self.engine, *options, "--out", str(out))
        return time.perf_counter() - started

    def cpu_seconds(self, spec: str, *options: str) -> float:
        """The user and system time of `regretta run`, over all its threads."""
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        self.process_seconds(spec, *options)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return (after.ru_utime - before.ru_utime) + (after.ru_stime - before.ru_stime)

    def column(self, file: str, name: str) -> list[str]:
        with (self.folder / file).open(newline="") as table:
            return [row[name] for row in csv.DictReader(table)]
