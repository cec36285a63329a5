"""Time the Python package beside the command, and its classifier beside scikit-learn's.

Run it where the wheel is installed with its `sklearn` extra. Each figure is a ratio of paired runs.
"""

import argparse
import subprocess
import sys
import sysconfig
import tempfile
import time
import tomllib
from collections.abc import Callable
from pathlib import Path
from statistics import median

import numpy as np
import regretta
from regretta.sklearn import SweepClassifier
from sklearn.datasets import load_svmlight_file
from sklearn.linear_model import SGDClassifier

from paired import Speedup, Timer, take_turns
from program import Regretta

STANDARD_JOB = Path(__file__).parents[2] / "experiments" / "standard.toml"
SETTINGS = 1000
# This much of the greatest weight is far more than float32 rounding, and far less than a step.
TOLERANCE = 1e-4


def timer(work: Callable[[], object]) -> Timer:
    def seconds() -> float:
        started = time.perf_counter()
        work()
        return time.perf_counter() - started

    return seconds


def race(peer: tuple[str, Timer], contestants: dict[str, Timer], turns: int) -> None:
    of_peer, *costs = take_turns([peer[1], *contestants.values()], turns)
    print(f"  {peer[0]}: {median(of_peer):.3g} s")
    for name, own in zip(contestants, costs, strict=True):
        print(f"  {name}: {median(own):.3g} s, a speed-up of {Speedup.of(own, over=of_peer)}")


def beside_the_command(program: Path, learners: int, turns: int) -> None:
    text = STANDARD_JOB.read_text()
    count = tomllib.loads(text)["learner"][0]["lambda"]["count"]
    text = text.replace(f"count = {count}", f"count = {learners}")
    spec = tomllib.loads(text)
    in_process = f"import regretta; regretta.run({spec}, engine='cpu')"

    print(f"{learners:,} learners of the standard job on the CPU")
    with tempfile.TemporaryDirectory() as folder:
        command = Regretta(program, ("--engine", "cpu"), Path(folder))
        race(
            (
                "the command, with Parquet",
                lambda: command.process_seconds(text, "--set", "output.format=parquet"),
            ),
            {
                "regretta.run": timer(lambda: regretta.run(spec, engine="cpu", progress=False)),
                "the same in a new process": timer(
                    lambda: subprocess.check_output(
                        [sys.executable, "-c", in_process], stderr=subprocess.STDOUT
                    )
                ),
            },
            turns,
        )


def beside_scikit_learn(path: Path, turns: int) -> None:
    sparse, labels = load_svmlight_file(path)
    rows, steps = sparse.toarray(), np.geomspace(1e-4, 10, SETTINGS)
    sparse = type(sparse)(rows)  # scikit-learn's solver refuses the file reader's 64-bit indices.
    learners = [{"algorithm": "pa", "variant": "pa1", "c": steps}]
    one_pass = {"max_iter": 1, "tol": None, "shuffle": False, "fit_intercept": False}

    def peer(c: float, data: object) -> SGDClassifier:
        model = SGDClassifier(penalty=None, learning_rate="pa1", eta0=c, **one_pass)
        return model.fit(data, labels)

    def ours(check: bool) -> SweepClassifier:
        return SweepClassifier(learners, check=check, progress=False).fit(rows, labels)

    # scikit-learn gets the layout that suits it best.
    sample = steps[:: SETTINGS // 50]
    layout = min(rows, sparse, key=lambda it: timer(lambda: [peer(c, it) for c in sample])())
    print(f"{SETTINGS:,} settings of pa on {path.name}, {rows.shape[0]} × {rows.shape[1]}")
    race(
        (
            f"scikit-learn, one at a time on {'dense' if layout is rows else 'sparse'} rows",
            timer(lambda: [peer(c, layout) for c in steps]),
        ),
        {
            "SweepClassifier": timer(lambda: ours(check=True)),
            "the same with check=False": timer(lambda: ours(check=False)),
        },
        turns,
    )

    model = ours(check=True)
    expected = peer(model.best_params_["c"], rows).coef_
    error = np.abs(model.coef_ - expected).max() / np.abs(expected).max()
    print(f"  at c = {model.best_params_['c']:.4g}, weights differ by {error:.1e} of the greatest")
    if not error <= TOLERANCE:
        sys.exit("the chosen weights are not scikit-learn's")


def main() -> None:
    script = Path(sysconfig.get_path("scripts")) / "regretta"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a LIBSVM file with two classes, such as a1a")
    parser.add_argument("--program", type=Path, default=script, help="by default the wheel's")
    parser.add_argument("--learners", type=int, default=1_000_000, help="of the standard job")
    parser.add_argument("--turns", type=int, default=5)
    arguments = parser.parse_args()
    beside_scikit_learn(arguments.data, arguments.turns)
    beside_the_command(arguments.program, arguments.learners, arguments.turns)


if __name__ == "__main__":
    main()
