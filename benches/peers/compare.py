"""Time regretta against Numba, JAX and scikit-learn in paired runs, and compare the results.

`benches/peers/run` starts this on one core. With a GPU that JAX can use, pass `--gpu`.
"""

import argparse
import io
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median

import jax
import numpy as np

import jax_peer
import numba_peer
import other_peers
from job import ASSETS, EPSILON, ROUNDS, Floats
from paired import Speedup, take_turns
from program import ONE_THREAD, Regretta

# As `regretta verify` asks of the median learner.
TOLERANCE = 1e-5
# For a peer that draws a market of its own, and so can agree only on average.
STATISTICAL_TOLERANCE = 0.15

USERS_ADAM = '''
[rule.my-adam]
parameters = { rate = 0.01, beta1 = 0.9, beta2 = 0.999 }
vectors = { m = 0, v = 0 }
update = """
m = beta1 * m + (1 - beta1) * g
v = beta2 * v + (1 - beta2) * g**2
w = w - rate * m / (1 - beta1**t) / (sqrt(v / (1 - beta2**t)) + 1e-8)
"""
'''


@dataclass(frozen=True)
class Peer:
    name: str
    # Returns the rmse of every `stride`-th learner; slow peers run only those.
    run: Callable[[], Floats]
    stride: int = 1
    has_own_data: bool = False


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


def seconds_of(peer: Peer) -> float:
    """The time that the peer would take for all the learners."""
    started = time.perf_counter()
    peer.run()
    return (time.perf_counter() - started) * peer.stride


@dataclass(frozen=True)
class Contest:
    regretta: Regretta
    pairs: int

    def market(self) -> tuple[Floats, Floats]:
        text = io.StringIO(self.regretta.call("data", spec("algorithm = 'pa'")))
        rows = np.loadtxt(text, delimiter=",", skiprows=1, dtype=np.float32)
        return rows[:, :-1].copy(), rows[:, -1].copy()

    def race(self, title: str, job: str, peers: list[Peer], whole_process: bool = False) -> bool:
        """Print the median rates and ratios, and return whether all the results agree."""
        ours = np.array(self.regretta.results(job, "rmse"), dtype=np.float32)
        theirs = [peer.run() for peer in peers]  # This also compiles them.
        timer = self.regretta.process_seconds if whole_process else self.regretta.engine_seconds
        timers = [partial(timer, job), *(partial(seconds_of, peer) for peer in peers)]
        our_times, *their_times = take_turns(timers, self.pairs)

        steps = len(ours) * ROUNDS
        print(f"\n{title:<36}{'steps/s':>9}{'ours/theirs: median (range)':>34}{'rmse differs':>14}")
        print(f"  {'regretta':<34}{steps / median(our_times):>9.2e}")
        all_agree = True
        for peer, result, times in zip(peers, theirs, their_times, strict=True):
            if peer.has_own_data:
                gap, tolerance = abs(result.mean() / ours.mean() - 1), STATISTICAL_TOLERANCE
            else:
                gap, tolerance = np.median(np.abs(result / ours[:: peer.stride] - 1)), TOLERANCE
            agrees = bool(gap <= tolerance)
            verdict = "" if agrees else "  MISMATCH"
            rate, speedup = steps / median(times), Speedup.of(our_times, over=times)
            print(f"  {peer.name:<34}{rate:>9.2e}{speedup!s:>34}{gap:>14.1e}{verdict}")
            all_agree &= agrees
        return all_agree


def on_one_core(contest: Contest, settings: int) -> list[bool]:
    x, y = contest.market()
    sizes = [512, 2048]

    text, lambdas = log_range(1e-3, 0.2, settings)
    peers = [Peer("Numba", partial(numba_peer.apas, x, y, lambdas))]
    peers += jax_peers(partial(jax_peer.apas, x, y), lambdas, sizes)
    agree = [contest.race("Standard job", spec(f"algorithm = 'apas', lambda = {text}"), peers)]

    # Numba is still timed on its loop alone, with no start-up, compilation or output.
    text, lambdas = log_range(1e-3, 0.2, 2 * settings)
    peers = [Peer("Numba", partial(numba_peer.apas, x, y, lambdas))]
    job = spec(f"algorithm = 'apas', lambda = {text}")
    title = f"Whole process, {len(lambdas):,} settings"
    agree.append(contest.race(title, job, peers, whole_process=True))

    text, cs = log_range(1, 1e3, settings)
    peers = [Peer("Numba", partial(numba_peer.pa2, x, y, cs))]
    peers += jax_peers(partial(jax_peer.pa2, x, y), cs, sizes)
    stride = settings // 4
    peers.append(Peer("scikit-learn", partial(other_peers.scikit_pa2, x, y, cs[::stride]), stride))
    job = spec(f"algorithm = 'pa', variant = 'pa2', epsilon = {EPSILON}, c = {text}", "regression")
    agree.append(contest.race("PA-II on the free set", job, peers))

    for name, last, with_numba, with_jax in [
        ("ogd", 10, numba_peer.ogd, jax_peer.ogd),
        ("adagrad", 1e-2, numba_peer.adagrad, jax_peer.adagrad),
        ("my-adam", 1e-2, numba_peer.adam, jax_peer.adam),
    ]:
        text, rates = log_range(last / 100, last, settings)
        peers = [Peer("Numba", partial(with_numba, x, y, rates))]
        peers += jax_peers(partial(with_jax, x, y), rates, sizes)
        job = spec(f"algorithm = '{name}', rate = {text}", "regression") + USERS_ADAM
        agree.append(contest.race(f"{name} on the free set", job, peers))

    seeds = settings // 16
    draw_and_run = partial(other_peers.numpy_and_numba, 0.01, seeds)
    peers = [Peer("NumPy and Numba", draw_and_run, has_own_data=True)]
    job = spec("algorithm = 'apas', lambda = 0.01", seeds=seeds)
    return [*agree, contest.race("One seed for each learner", job, peers)]


def on_gpu(contest: Contest, settings: int) -> list[bool]:
    if jax.default_backend() == "cpu":
        sys.exit("JAX sees no GPU; install its build for yours, such as jax[cuda12]")
    x, y = contest.market()
    text, lambdas = log_range(1e-3, 0.2, settings)
    peers = jax_peers(partial(jax_peer.apas, x, y), lambdas, [2**16, 2**18, 2**20])
    job = spec(f"algorithm = 'apas', lambda = {text}")
    return [contest.race(f"Standard job, {jax.devices()[0].device_kind}", job, peers)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the regretta binary")
    parser.add_argument("--gpu", action="store_true", help="compare with JAX on the GPU")
    parser.add_argument("--pairs", type=int, default=7, help="paired runs for each row")
    parser.add_argument("--shrink", type=int, default=1, help="divide the settings by this")
    arguments = parser.parse_args()
    compare, engine, settings = (
        (on_gpu, ("--engine", "gpu"), 2**20) if arguments.gpu else (on_one_core, ONE_THREAD, 2**16)
    )
    with tempfile.TemporaryDirectory() as folder:
        contest = Contest(Regretta(arguments.program, engine, Path(folder)), arguments.pairs)
        return 0 if all(compare(contest, settings // arguments.shrink)) else 1


if __name__ == "__main__":
    sys.exit(main())
