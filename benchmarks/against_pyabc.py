"""Simulators with no slope, beside pyABC: `python -m benchmarks.against_pyabc`.

PRIORPAD_PEERS names a Python that has it. Its cost grows in step with its population, so its calls and
seconds are scaled to our effective sample size.
"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from typing import Any

import numpy as np

import priorpad
from benchmarks.report import Row, report
from tests.hard_simulators import CASES, errors, rejection

SEEDS = range(3)
# ε, and the scales that it is measured in.
TOLERANCES = {"epidemic": (1.5, [8, 22, 25, 19, 19, 14]), "ricker": (1.0, [0.5, 6, 0.05])}


def ours(name: str, seed: int) -> Any:
    case = CASES[name]
    epsilon, scales = TOLERANCES[name]
    settings = {"epsilon": epsilon, "scale": scales, "seed": seed, "progress": False, "library": "numpy"}
    return priorpad.romc(case.simulator, case.observed, case.prior, adjust=False, **settings)


def compare(name: str, python: str) -> Iterator[Row]:
    truth = rejection(CASES[name], *TOLERANCES[name])
    found = []
    for seed in SEEDS:
        command = [python, "-m", "benchmarks.pyabc_side", json.dumps([name, *TOLERANCES[name]])]
        theirs = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
        started = time.perf_counter()
        result = ours(name, seed)
        seconds = time.perf_counter() - started
        growth = result.ess / theirs["ess"]
        own = result.ess, result.simulator_calls, seconds, max(errors(result, truth))
        found.append((*own, growth * theirs["calls"], growth * theirs["seconds"]))
    ess, calls, seconds, error, their_calls, their_seconds = np.transpose(found)
    yield Row(f"{name}: ESS", ess)
    yield Row(f"{name}: our calls", calls, float(np.median(their_calls)))
    yield Row(f"{name}: our seconds", seconds)
    yield Row(f"{name}: pyABC's seconds", their_seconds)
    yield Row(f"{name}: times as fast", their_seconds / seconds, least=3)
    yield Row(f"{name}: our largest error against rejection", error, 0.1)


if __name__ == "__main__":
    if not (peers := os.environ.get("PRIORPAD_PEERS")):
        print("Left out: PRIORPAD_PEERS names no Python with pyABC. See docs/benchmarks.md.")
        sys.exit()
    sys.exit(not report(row for name in TOLERANCES for row in compare(name, peers)))
