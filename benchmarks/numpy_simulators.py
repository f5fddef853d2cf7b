"""Curved regions, and what we add to each call: `python -m benchmarks.numpy_simulators`."""

import sys
import time
from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np

import priorpad
from benchmarks.report import Row, report
from priorpad.core.arrays import Floats
from tests.hard_simulators import CASES, errors, rejection

SEEDS = range(3)
CALL_SECONDS = 30e-6
# Rejection ABC could not reach the automatic ε of the g-and-k, so that is compared at a larger one.
CURVED = [
    ("ridge", None, True),
    ("banana", None, True),
    ("ring", None, True),
    ("octile summaries", 0.25, True),
    ("octiles", 0.3, True),
    ("octile summaries", None, False),
    ("octiles", None, False),
]


def timed(*arguments: Any, **options: Any) -> tuple[Any, float]:
    started = time.perf_counter()
    result = priorpad.romc(*arguments, progress=False, library="numpy", **options)
    return result, time.perf_counter() - started


def curved() -> Iterator[Row]:
    for name, epsilon, compared in CURVED:
        case = CASES[name]
        seeds = SEEDS if compared else SEEDS[:1]
        runs = [
            timed(case.simulator, case.observed, case.prior, epsilon=epsilon, adjust=not epsilon, seed=s)
            for s in seeds
        ]
        engines = "/".join(sorted({result.engine for result, _ in runs}))
        label = f"{name}, ε {epsilon or 'automatic'}, by {engines}"
        yield Row(f"{label}: calls", [result.simulator_calls for result, _ in runs])
        yield Row(f"{label}: seconds", [seconds for _, seconds in runs], 60)
        yield Row(
            f"{label}: ESS if settled", [result.ess * result.converged for result, _ in runs], least=200
        )
        if compared:
            misses = [errors(r, rejection(case, epsilon or 0.3, r.summary["scales"], 5_000)) for r, _ in runs]
            for measure, values in zip(("mean", "deviation"), np.transpose(misses), strict=True):
                yield Row(f"{label}: error of a {measure}", values, 0.1)


def thirty_microseconds(theta: Floats, rng: np.random.Generator) -> Floats:
    end = time.perf_counter() + CALL_SECONDS
    outputs = theta + 0.3 * rng.standard_normal(2)
    while time.perf_counter() < end:
        pass
    return outputs


def overhead() -> Iterator[Row]:
    """The whole run on one worker, less the simulator's own time, over all its calls."""
    for method in ("romc", "smc"):
        given = {"observed": [0.5, 1], "prior": [(-3, 3)] * 2, "method": method}
        runs = [timed(thirty_microseconds, **given, workers=1) for _ in range(6)][1:]
        added = [1e6 * (seconds / result.simulator_calls - CALL_SECONDS) for result, seconds in runs]
        yield Row(f"{method}: µs added to a call", added, 50)


if __name__ == "__main__":
    sys.exit(not report(chain(overhead(), curved())))
