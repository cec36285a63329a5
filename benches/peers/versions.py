#!/usr/bin/env python3
"""Compare two regretta binaries in paired runs on the CPU engine. Needs Linux, and no packages."""

import argparse
import os
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median

from paired import Speedup, Timer, take_turns
from program import ONE_THREAD, Regretta

# What the newer binary is asked to write, where the older one writes CSV.
OUTPUTS = {
    "CSV": (),
    "Parquet": ("--set", "output.format=parquet"),
    "keep = 1000": ("--set", "output.keep=1000"),
}


# The classic gradient learners, each by the keys that choose its code.
CLASSICS = {
    "perceptron": "algorithm = 'perceptron'",
    "ogd": "algorithm = 'ogd'",
    "ogd, l2": "algorithm = 'ogd', l2 = 0.1",
    "ogd, l2 ball": "algorithm = 'ogd', set = 'l2-ball'",
    "ogd, simplex": "algorithm = 'ogd', set = 'simplex'",
    "truncated-gradient": "algorithm = 'truncated-gradient', l1 = 1e-4",
    "dual-averaging": "algorithm = 'dual-averaging', l1 = 1e-4",
    "adagrad": "algorithm = 'adagrad'",
    "adagrad, l1": "algorithm = 'adagrad', l1 = 1e-4",
    "sgd, average": "algorithm = 'sgd', average = true",
    "sgd, momentum": "algorithm = 'sgd', momentum = 0.9",
}


def spec(settings: int, assets: int = 100, rounds: int = 200) -> str:
    """The standard job, or one like it at another size."""
    lambdas = f"{{ log = [1e-3, 0.2], count = {settings} }}"
    data = f"data = {{ assets = {assets}, rounds = {rounds} }}"
    return f"{data}\nlearner = [{{ algorithm = 'apas', lambda = {lambdas} }}]"


def compare(old: Timer, new: dict[str, Timer], learners: int, pairs: int) -> None:
    """Print a row for each of `new`, with the median costs in nanoseconds for each learner."""
    old_costs, *new_costs = take_turns([old, *new.values()], pairs)
    for title, costs in zip(new, new_costs, strict=True):
        before, after = (median(seconds) / learners * 1e9 for seconds in (old_costs, costs))
        speedup = Speedup.of(costs, over=old_costs)
        print(f"{title:<40}{learners:>11,}{before:>9.0f}{after:>9.0f}  {speedup}", flush=True)


def on_one_core(old: Regretta, new: Regretta, settings: int, pairs: int) -> None:
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    for title, timer, learners in [
        ("standard job, one core: engine", Regretta.engine_seconds, settings),
        ("standard job, one core: whole process", Regretta.process_seconds, 2 * settings),
    ]:
        job = spec(learners)
        compare(partial(timer, old, job), {title: partial(timer, new, job)}, learners, pairs)
    os.sched_setaffinity(0, cores)


def on_classics(old: Regretta, new: Regretta, settings: int, pairs: int) -> None:
    for title, keys in CLASSICS.items():
        task, seeds, rates = (
            "regression",
            1,
            f", rate = {{ log = [1e-4, 1e-2], count = {settings} }}",
        )
        if title == "perceptron":  # It has no parameter to sweep.
            task, seeds, rates = "classification", settings // 8, ""
        data = f"data = {{ source = 'linear', features = 100, rounds = 200, seeds = {seeds} }}"
        job = f"task = '{task}'\n{data}\nlearner = [{{ {keys}{rates} }}]"
        timer: dict[str, Timer] = {f"{title}: engine": partial(new.engine_seconds, job)}
        compare(partial(old.engine_seconds, job), timer, settings if rates else seeds, pairs)


def on_tiny_learners(old: Regretta, new: Regretta, settings: int, pairs: int) -> None:
    """With two assets and one round, nearly all the time is spent outside the engine."""
    old, new = (replace(each, engine=("--engine", "cpu")) for each in (old, new))
    job = spec(settings, assets=2, rounds=1)
    timers: dict[str, Timer] = {
        f"N = 2, T = 1, CPU time: {output}": partial(new.cpu_seconds, job, *options)
        for output, options in OUTPUTS.items()
    }
    compare(partial(old.cpu_seconds, job), timers, settings, pairs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("old", type=Path, help="the older binary")
    parser.add_argument("new", type=Path, help="the newer binary, which must know [output]")
    parser.add_argument("--pairs", type=int, default=9, help="paired runs for each row")
    parser.add_argument("--shrink", type=int, default=1, help="divide the settings by this")
    arguments = parser.parse_args()
    print(f"{'':<40}{'learners':>11}{'old, ns':>9}{'new, ns':>9}  old/new: median (range)")
    with tempfile.TemporaryDirectory() as folder:
        old, new = (
            Regretta(program.resolve(), ONE_THREAD, Path(folder))
            for program in (arguments.old, arguments.new)
        )
        on_one_core(old, new, 65_536 // arguments.shrink, arguments.pairs)
        on_classics(old, new, 16_384 // arguments.shrink, arguments.pairs)
        on_tiny_learners(old, new, 2_000_000 // arguments.shrink, arguments.pairs)


if __name__ == "__main__":
    main()
