"""Add CVXPY to the proxes that `cargo bench --bench prox` has timed, and draw the paper's Fig. 6.

`benches/peers/run --prox` starts this. The solver is Clarabel, an interior-point method for cones.
"""

import argparse
import json
import sys
import warnings
from pathlib import Path
from typing import Any

import cvxpy as cp
import numpy as np
from matplotlib.figure import Figure

# One problem, with each solver's time and gaps.
Record = dict[str, Any]

GAP_SIZE = 1000
# Float64 resolves no less of these objectives.
LEAST_GAP = 1e-17
# Of the objective, at Clarabel's default tolerances.
TOLERANCE = 1e-6
COLOURS = {"Algorithm 2": "#0072b2", "exact": "#d55e00", "CVXPY": "#009e73"}


def formulate(record: Record) -> cp.Problem:
    x, v, held, rho, groups = (np.array(record[key]) for key in ("x", "v", "held", "rho", "groups"))
    u = cp.Variable(len(v))
    match record["function"]:
        case "log-return":
            side = -cp.log(1 + x @ u)
        case "group":
            norms = [cp.norm2(u[groups == group]) for group in range(len(rho))]
            side = record["weight"] * rho @ cp.hstack(norms)
        case function:
            side = record["weight"] * rho @ cp.abs(u - held if function == "switching" else u)
    distance = cp.sum_squares(u - v) / (2 * record["lambda"])
    return cp.Problem(cp.Minimize(side + distance), [u >= 0, cp.sum(u) == 1])


def gap(record: Record, problem: cp.Problem, iterations: int = 200) -> float:
    with warnings.catch_warnings(action="ignore"):  # That a solve was cut short.
        problem.solve(solver=cp.CLARABEL, max_iter=iterations, warm_start=False)
    return float(abs(problem.objective.value - record["optimum"]))


def measure(record: Record) -> bool:
    """Add the solver's own time, without CVXPY's modelling, and return whether it agrees."""
    problem = formulate(record)
    trials = [(gap(record, problem), problem.solver_stats.solve_time) for _ in range(3)]
    record["milliseconds"]["CVXPY"] = 1e3 * min(seconds for _, seconds in trials)
    if len(record["v"]) == GAP_SIZE:
        limits = range(1, 1 + len(record["gaps"]["exact"]))
        record["gaps"]["CVXPY"] = [gap(record, problem, limit) for limit in limits]
    return trials[0][0] < TOLERANCE


def draw(records: list[Record], path: Path) -> None:
    functions = list(dict.fromkeys(record["function"] for record in records))
    figure = Figure(figsize=(3 * len(functions), 5.5), layout="constrained")
    panels = figure.subplots(2, len(functions), sharey="row")
    for function, (by_iteration, by_size) in zip(functions, panels.T, strict=True):
        own = {len(record["v"]): record for record in records if record["function"] == function}
        for solver, colour in COLOURS.items():
            gaps = np.maximum(own[GAP_SIZE]["gaps"][solver], LEAST_GAP)
            by_iteration.semilogy(range(1, 1 + len(gaps)), gaps, ".-", color=colour, label=solver)
            times = [record["milliseconds"][solver] for record in own.values()]
            by_size.loglog(list(own), times, ".-", color=colour)
        by_iteration.set(title=function, xlabel=f"iteration, at N = {GAP_SIZE}")
        by_size.set(xlabel="N")
    panels[0, 0].set(ylabel="gap in the objective")
    panels[1, 0].set(ylabel="ms for one prox")
    panels[0, 0].legend()
    figure.savefig(path, metadata={"Date": None})


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("records", type=Path)
    parser.add_argument("figure", type=Path)
    arguments = parser.parse_args()
    records = json.loads(arguments.records.read_text())

    print(f"\n{'ms':<12}{'N':>6}" + "".join(f"{solver:>14}" for solver in COLOURS))
    all_agree = True
    for record in records:
        agrees = measure(record)
        times = "".join(f"{record['milliseconds'][solver]:>14.4f}" for solver in COLOURS)
        print(
            f"{record['function']:<12}{len(record['v']):>6}{times}{'' if agrees else '  MISMATCH'}"
        )
        all_agree &= agrees
    draw(records, arguments.figure)
    print(f"\nFig. 6: {arguments.figure}")
    return 0 if all_agree else 1


if __name__ == "__main__":
    sys.exit(main())
