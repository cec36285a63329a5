"""Time regretta against Numba, JAX and scikit-learn on the same data, and compare the results.

`benches/peers/run` starts this on one core. With a GPU that JAX can use, pass `--gpu`.
"""

import argparse
import csv
import io
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import jax
import numpy as np

import jax_peer
import numba_peer
import other_peers
from job import ASSETS, EPSILON, ROUNDS, Floats

# Contestants take turns this often, so that a slow spell of the machine hits all of them.
TURNS = 5
# Seconds for which a contestant repeats the job in each turn.
PATIENCE = 1.0
# As `regretta verify` asks of the median learner.
TOLERANCE = 1e-5
# For a peer that draws a market of its own, and so can agree only on average.
STATISTICAL_TOLERANCE = 0.15


@dataclass(frozen=True)
class Peer:
    name: str
    # Returns the rmse of every `stride`-th learner; slow peers run only those.
    run: Callable[[], Floats]
    stride: int = 1
    has_own_data: bool = False


@dataclass(frozen=True)
class Regretta:
    program: Path
    engine: list[str]
    folder: Path

    def call(self, command: str, spec: str, *options: str) -> str:
        path = self.folder / "spec.toml"
        path.write_text(spec)
        arguments = [str(self.program), command, str(path), *options]
        return subprocess.run(arguments, check=True, text=True, stdout=subprocess.PIPE).stdout

    def data(self, spec: str) -> tuple[Floats, Floats]:
        text = io.StringIO(self.call("data", spec))
        rows = np.loadtxt(text, delimiter=",", skiprows=1, dtype=np.float32)
        return rows[:, :-1].copy(), rows[:, -1].copy()

    def rmse(self, spec: str) -> Floats:
        self.call("run", spec, *self.engine, "--out", str(self.folder), "--force")
        return np.array(self.column("results.csv", "rmse"), dtype=np.float32)

    def rate(self, spec: str) -> float:
        table = self.folder / "bench.csv"
        table.unlink(missing_ok=True)
        patience = f"--patience={PATIENCE * 1000:.0f}"
        self.call("bench", spec, *self.engine, patience, "--out", str(table))
        if self.column(table.name, "software") == ["true"]:
            sys.exit("regretta found only a software adapter, whose time is not a GPU's")
        return float(self.column(table.name, "steps_per_second")[0])

    def column(self, file: str, name: str) -> list[str]:
        with (self.folder / file).open(newline="") as table:
            return [row[name] for row in csv.DictReader(table)]


def spec(learner: str, task: str = "tracking", seeds: int = 1) -> str:
    data = f"assets = {ASSETS}, rounds = {ROUNDS}, seeds = {seeds}"
    return f"task = '{task}'\ndata = {{ {data} }}\nlearner = [{{ {learner} }}]"


def log_range(first: float, last: float, count: int) -> tuple[str, Floats]:
    text = f"{{ log = [{first}, {last}], count = {count} }}"
    return text, np.geomspace(first, last, count, dtype=np.float32)


def in_batches(run: Callable[[Floats], jax.Array], values: Floats, size: int) -> Floats:
    results = [run(values[start : start + size]) for start in range(0, len(values), size)]
    return np.concatenate(results)


def jax_peers(run: Callable[[Floats], jax.Array], values: Floats, sizes: list[int]) -> list[Peer]:
    """JAX's speed depends on how many learners it maps at once, so it gets several tries."""
    return [Peer(f"JAX, {size} at once", partial(in_batches, run, values, size)) for size in sizes]


def rate_of(peer: Peer) -> float:
    """The best rate over runs that take PATIENCE together, as `regretta bench` measures."""
    best, deadline = 0.0, time.perf_counter() + PATIENCE
    while (started := time.perf_counter()) < deadline:
        steps = len(peer.run()) * ROUNDS
        best = max(best, steps / (time.perf_counter() - started))
    return best


def race(title: str, regretta: Regretta, job: str, peers: list[Peer]) -> bool:
    """Print each contestant's best rate, and return whether all the results agree."""
    ours = regretta.rmse(job)
    theirs = [peer.run() for peer in peers]  # This also compiles them.
    our_rate, rates = 0.0, [0.0] * len(peers)
    for _ in range(TURNS):
        our_rate = max(our_rate, regretta.rate(job))
        rates = [max(best, rate_of(peer)) for best, peer in zip(rates, peers, strict=True)]

    print(f"\n{title:<36}{'steps/s':>9}{'ours/theirs':>13}{'rmse differs by':>17}")
    print(f"  {'regretta':<34}{our_rate:>9.2e}")
    all_agree = True
    for peer, result, rate in zip(peers, theirs, rates, strict=True):
        if peer.has_own_data:
            gap, tolerance = abs(result.mean() / ours.mean() - 1), STATISTICAL_TOLERANCE
        else:
            gap, tolerance = np.median(np.abs(result / ours[:: peer.stride] - 1)), TOLERANCE
        agrees = bool(gap <= tolerance)
        verdict = "" if agrees else "  MISMATCH"
        print(f"  {peer.name:<34}{rate:>9.2e}{our_rate / rate:>13.2f}{gap:>17.1e}{verdict}")
        all_agree &= agrees
    return all_agree


def on_one_core(regretta: Regretta) -> list[bool]:
    x, y = regretta.data(spec("algorithm = 'pa'"))
    sizes = [512, 2048]

    text, lambdas = log_range(1e-3, 0.2, 65536)
    peers = [Peer("Numba", partial(numba_peer.apas, x, y, lambdas))]
    peers += jax_peers(partial(jax_peer.apas, x, y), lambdas, sizes)
    standard = race("Standard job", regretta, spec(f"algorithm = 'apas', lambda = {text}"), peers)

    text, cs = log_range(1, 1e3, 65536)
    peers = [Peer("Numba", partial(numba_peer.pa2, x, y, cs))]
    peers += jax_peers(partial(jax_peer.pa2, x, y), cs, sizes)
    job = spec(f"algorithm = 'pa', variant = 'pa2', epsilon = {EPSILON}, c = {text}", "regression")
    peers.append(Peer("scikit-learn", partial(other_peers.scikit_pa2, x, y, cs[::16384]), 16384))
    pa2 = race("PA-II on the free set", regretta, job, peers)

    gradient = []
    for name, last, with_numba, with_jax in [
        ("ogd", 10, numba_peer.ogd, jax_peer.ogd),
        ("adagrad", 1e-2, numba_peer.adagrad, jax_peer.adagrad),
    ]:
        text, rates = log_range(last / 100, last, 65536)
        peers = [Peer("Numba", partial(with_numba, x, y, rates))]
        peers += jax_peers(partial(with_jax, x, y), rates, sizes)
        job = spec(f"algorithm = '{name}', rate = {text}", "regression")
        gradient.append(race(f"{name} on the free set", regretta, job, peers))

    draw_and_run = partial(other_peers.numpy_and_numba, 0.01, 4096)
    peers = [Peer("NumPy and Numba", draw_and_run, has_own_data=True)]
    job = spec("algorithm = 'apas', lambda = 0.01", seeds=4096)
    return [standard, pa2, *gradient, race("One seed for each learner", regretta, job, peers)]


def on_gpu(regretta: Regretta) -> list[bool]:
    if jax.default_backend() == "cpu":
        sys.exit("JAX sees no GPU; install its build for yours, such as jax[cuda12]")
    x, y = regretta.data(spec("algorithm = 'pa'"))
    text, lambdas = log_range(1e-3, 0.2, 2**20)
    peers = jax_peers(partial(jax_peer.apas, x, y), lambdas, [2**16, 2**18, 2**20])
    job = spec(f"algorithm = 'apas', lambda = {text}")
    return [race(f"Standard job, {jax.devices()[0].device_kind}", regretta, job, peers)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the regretta binary")
    parser.add_argument("--gpu", action="store_true", help="compare with JAX on the GPU")
    arguments = parser.parse_args()
    engine = ["--engine", "gpu"] if arguments.gpu else ["--engine", "cpu", "--threads", "1"]
    with tempfile.TemporaryDirectory() as folder:
        regretta = Regretta(arguments.program, engine, Path(folder))
        return 0 if all(on_gpu(regretta) if arguments.gpu else on_one_core(regretta)) else 1


if __name__ == "__main__":
    sys.exit(main())
