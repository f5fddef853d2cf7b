"""The score that a budget of calls buys: `python -m benchmarks.budgets [formulas | numpy]`.

The built-in formulas are scored on three observations. The same simulators in NumPy are scored on the first,
beside pyABC where PRIORPAD_PEERS names a Python that has it.
"""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy import stats

import priorpad
from benchmarks.c2st import c2st, sbibm_case
from benchmarks.data import DATA
from benchmarks.report import Row, report
from benchmarks.sbibm_numpy import TASKS
from priorpad.core.arrays import Floats

DRAWS = 2_000
BUDGETS = (1_000, 10_000, 100_000)
TARGETS = {
    "two_moons": {10_000: 0.55, 100_000: 0.52},
    "gaussian_mixture": {10_000: 0.58, 100_000: 0.53},
    "gaussian_linear": {10_000: 0.54, 100_000: 0.52},
    "gaussian_linear_uniform": {10_000: 0.54, 100_000: 0.52},
    "slcp": {100_000: 0.58},
}
PLOT = Path(__file__).parents[1] / "docs" / "images" / "budgets.png"


def score(reference: Floats, result: priorpad.SimulatorResult, calls: int) -> float:
    assert result.simulator_calls <= calls
    return c2st(reference, result.posterior.resample(DRAWS, np.random.default_rng(0)))


def formulas() -> Iterator[Row]:
    for name, targets in TARGETS.items():
        for calls, target in targets.items():
            scores = []
            for number in (1, 2, 3):
                observed, reference = sbibm_case(name, number)
                scene = {"simulator": {"builtin": name}, "observed": observed.tolist()}
                result = priorpad.run(scene | {"inference": {"max_calls": calls}})
                assert isinstance(result, priorpad.SimulatorResult)
                scores.append(score(reference, result, calls))
            yield Row(f"{name}, {calls:,} calls, by {result.engine}: mean C2ST", [np.mean(scores)], target)


def in_numpy() -> Iterator[Row]:
    peers = os.environ.get("PRIORPAD_PEERS")
    scores: dict[tuple[str, str], list[float]] = {}
    for name, task in TASKS.items():
        observed, reference = sbibm_case(name, 1)
        kind, loc, scale = task.prior
        prior = (loc, loc + scale) if kind == "uniform" else stats.norm(loc, scale)
        rows = observed.reshape(task.rows, -1)
        for calls in BUDGETS:
            result = priorpad.romc(
                task.simulator,
                prior=prior,
                observations=rows,
                parameters=task.parameters,
                max_calls=calls,
                progress=False,
            )
            found = {"priorpad": score(reference, result, calls)}
            if peers:
                given = json.dumps([name, observed.tolist(), calls, DRAWS])
                ran = subprocess.run(
                    [peers, "-m", "benchmarks.pyabc_budget_side", given], check=True, capture_output=True
                )
                found["pyABC"] = c2st(reference, np.array(json.loads(ran.stdout)))
            for who, value in found.items():
                scores.setdefault((name, who), []).append(value)
                by = f" by {result.engine}" if who == "priorpad" else ""
                yield Row(f"{name} in NumPy, {calls:,} calls, {who}{by}: C2ST", [value])
    plot(scores)


def plot(scores: dict[tuple[str, str], list[float]]) -> None:
    figure = Figure((10, 2.6), layout="constrained")
    panels = dict(zip(TASKS, figure.subplots(1, len(TASKS), sharey=True), strict=True))
    for (name, who), values in scores.items():
        panels[name].plot(BUDGETS, values, "o-" if who == "priorpad" else "s--", label=who)
        panels[name].set(xscale="log", xlabel="simulator calls", ylim=(0.45, 1.02))
        panels[name].set_title(name.replace("_", " "), size="medium")
    panels["two_moons"].set_ylabel("C2ST (0.5 is perfect)")
    panels["two_moons"].legend(frameon=False)
    figure.savefig(PLOT, dpi=110)


if __name__ == "__main__":
    if not (DATA / "sbibm").is_dir():
        print("Left out: the reference posteriors are not here. See docs/benchmarks.md.")
        sys.exit()
    parts = {"formulas": formulas, "numpy": in_numpy}
    sys.exit(not report(row for name in sys.argv[1:] or parts for row in parts[name]()))
