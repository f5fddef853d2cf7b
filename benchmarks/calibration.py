"""Simulation-based calibration of the small simulators: `python -m benchmarks.calibration [NAME…]`."""

import sys
from collections.abc import Iterator
from typing import Any

from scipy import stats

import priorpad
from benchmarks.report import Row, report
from tests.scenes import FUNNEL

# A learned likelihood takes seconds for each observation, so it gets fewer.
RUNS = {
    **dict.fromkeys(
        ["flat-1d", "gaussian-2d", "ma2", "ring", "two-moons", "gaussian-mixture", "epidemic"], 100
    ),
    "funnel": 100,
    "exam-grade": 50,
    "slcp": 50,
}


def calibrated(name: str) -> Iterator[Row]:
    result: Any = priorpad.run(FUNNEL if name == "funnel" else name)
    found = result.calibrate(RUNS[name])
    distances = [stats.kstest(ranks, "uniform").statistic for ranks in found.all_ranks.T]
    yield Row(f"{name}: simulator calls of its own scene", [result.simulator_calls])
    yield Row(f"{name}: the largest KS distance of {RUNS[name]} ranks from uniform", [max(distances)])
    yield Row(f"{name}: passed", [float(found.passed)], least=1)


if __name__ == "__main__":
    sys.exit(not report(row for name in sys.argv[1:] or RUNS for row in calibrated(name)))
