"""Race regretta's GPU engine against JAX on the standard job, in turns, for scripts/gpu-report.

Each pair of timings is a row of a CSV file, written at once. Needs only NumPy and JAX.
"""

import argparse
import csv
import io
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

# JAX would otherwise take most of the GPU's memory at its start, and leave regretta too little.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

try:
    import jax
    import numpy as np
except ImportError as error:
    sys.exit(f"error: {error}; install JAX for your GPU, as by pip install 'jax[cuda12]'")

import jax_peer
from job import ROUNDS, Floats

SPEC = Path(__file__).parents[2] / "experiments/standard.toml"
LEARNERS = 2**20
# Unless both are on one GPU there is no ratio to give, so a small job only tries the steps.
LEARNERS_OFF_GPU = 2**10
PAIRS = 5
# As `regretta verify` asks of the median learner.
TOLERANCE = 1e-5


@dataclass(frozen=True)
class Regretta:
    program: str
    folder: Path

    def call(self, command: str, learners: int, *options: str) -> str:
        size = f"--set=learner.0.lambda.count={learners}"
        arguments = [self.program, command, str(SPEC), size, *options]
        result = subprocess.run(arguments, text=True, stdout=subprocess.PIPE)
        if result.returncode != 0:
            sys.exit(f"`regretta {command}` failed with exit code {result.returncode}")
        return result.stdout

    def data(self) -> tuple[Floats, Floats]:
        text = io.StringIO(self.call("data", 2))
        rows = np.loadtxt(text, delimiter=",", skiprows=1, dtype=np.float32)
        return rows[:, :-1].copy(), rows[:, -1].copy()

    def rmse(self, learners: int) -> Floats:
        self.call("run", learners, "--engine=gpu", "--no-report", f"--out={self.folder}")
        with (self.folder / "results.csv").open(newline="") as table:
            return np.array([row["rmse"] for row in csv.DictReader(table)], dtype=np.float32)

    def timing(self, learners: int, patience: int) -> dict[str, str]:
        path = self.folder / "timing.csv"
        path.unlink(missing_ok=True)
        self.call("bench", learners, "--engine=gpu", f"--patience={patience}", f"--out={path}")
        with path.open(newline="") as table:
            return next(csv.DictReader(table))


def jax_rmse(x: jax.Array, y: jax.Array, lambdas: Floats, batch: int) -> Floats:
    starts = range(0, len(lambdas), batch)
    return np.concatenate([jax_peer.apas(x, y, lambdas[at : at + batch]) for at in starts])


def best_rate(run: Callable[[], Floats], patience: int) -> float:
    """The best rate of runs that take `patience` ms together, as in `regretta bench`."""
    best, deadline = 0.0, time.perf_counter() + patience / 1000
    while best == 0 or time.perf_counter() < deadline:
        started = time.perf_counter()
        best = max(best, len(run()) * ROUNDS / (time.perf_counter() - started))
    return best


def race(regretta: Regretta, out: Path, patience: int) -> None:
    adapter, peer_device = regretta.timing(2, 0), jax.devices()[0]
    is_same_gpu = (
        adapter["software"] == "false"
        and peer_device.platform != "cpu"
        and peer_device.device_kind in adapter["device"]
    )
    learners = LEARNERS if is_same_gpu else LEARNERS_OFF_GPU
    x, y = (jax.device_put(array) for array in regretta.data())
    run = partial(jax_rmse, x, y, np.geomspace(1e-3, 0.2, learners, dtype=np.float32))

    # JAX's speed depends on how many learners it maps at once, so it gets its best of three sizes.
    ours, rates = regretta.rmse(learners), {}
    for size in (learners // 16, learners // 4, learners):
        try:
            gap = np.median(np.abs(run(size) / ours - 1))  # This also compiles it.
        except jax.errors.JaxRuntimeError as error:
            print(f"warning: JAX cannot map {size} learners at once: {error}", flush=True)
            continue
        if not gap <= TOLERANCE:
            sys.exit(f"error: JAX's rmse differs from regretta's by {gap:.1e}")
        rates[size] = best_rate(partial(run, size), patience)
        print(f"{size} at once: {rates[size]:.2e} steps/s, rmse within {gap:.1e}", flush=True)
    if not rates:
        sys.exit("error: JAX could not run the standard job")
    batch = max(rates, key=lambda size: rates[size])

    with out.open("w", newline="", buffering=1) as file:
        table = csv.writer(file, lineterminator="\n")
        for pair in range(PAIRS):
            timing = regretta.timing(learners, patience)
            row = {
                **{key: timing[key] for key in ("learners", "device", "steps_per_second")},
                "jax_version": jax.__version__,
                "jax_device": peer_device.device_kind,
                "jax_batch": batch,
                "jax_steps_per_second": best_rate(partial(run, batch), patience),
                "same_gpu": str(is_same_gpu).lower(),
            }
            table.writerows([row.keys(), row.values()] if pair == 0 else [row.values()])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the regretta binary")
    parser.add_argument("out", type=Path, help="the CSV file to write")
    parser.add_argument("--patience", type=int, default=500, metavar="MS")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        race(Regretta(arguments.program, Path(folder)), arguments.out, arguments.patience)


if __name__ == "__main__":
    main()
