"""How a run's time grows with its rows, beliefs and draws: `python -m benchmarks.scaling`."""

import sys
import time
from collections.abc import Iterator
from statistics import median
from typing import Any

import numpy as np
import pandas as pd

import priorpad
from benchmarks.report import Row, report
from priorpad.core import limits
from priorpad.core.fitting.draws import forget_fits

SEEDS = range(3)
RISES = {"type": "monotone", "guide": "x"}


def scene_of(x: Any, y: Any, *beliefs: dict[str, Any], **more: Any) -> dict[str, Any]:
    rows = pd.DataFrame({"x": x, "y": y})
    return {"inputs": ["x"], "output": {"name": "y"}, "beliefs": beliefs, "data": {"rows": rows}, **more}


def wavy(count: int, *beliefs: dict[str, Any], **more: Any) -> dict[str, Any]:
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 10, count)
    return scene_of(
        x, x + 0.8 * np.sin(x) + rng.normal(0, 0.5, count), *beliefs, network={"wiggle": 1}, **more
    )


def hopeless() -> dict[str, Any]:
    """A very firm belief that a sine rises, with next to no noise allowed."""
    x = np.linspace(-2, 2, 40)
    return scene_of(x, np.sin(9 * x), RISES | {"strength": 1e6}, output={"name": "y", "noise": 1e-4})


def seconds(scene: dict[str, Any], *, settles: bool = True) -> list[float]:
    """For each seed, of a whole run."""
    forget_fits()
    priorpad.run(scene | {"seed": 99, "inference": {"draws": 104, "max_iterations": 13}})
    found = []
    for seed in SEEDS:
        started = time.perf_counter()
        result: Any = priorpad.run(scene | {"seed": seed})
        found.append(time.perf_counter() - started)
        assert result.converged == settles, result.warnings
    return found


def rows() -> Iterator[Row]:
    by_rows = {count: seconds(wavy(count, RISES)) for count in (100, 1_000, 10_000)}
    yield from (Row(f"{count:,} rows (s)", found) for count, found in by_rows.items())
    usual = median(by_rows[100])
    yield Row("10,000 rows, times 100", [median(by_rows[10_000]) / usual], 3)
    edges = np.linspace(0, 10, limits.BELIEFS + 1)
    parts = [RISES | {"region": {"box": {"x": [low, low + 3]}}} for low in 0.7 * edges[:-1]]
    many = seconds(wavy(100, *parts))
    yield Row(f"{len(parts)} beliefs, times one", [each / usual for each in many], len(parts))
    more = seconds(wavy(100, RISES, inference={"draws": 8_000}))
    yield Row("8,000 draws, times 800", [each / usual for each in more], 10)
    yield Row("A run that cannot converge (s)", seconds(hopeless(), settles=False), 20)


if __name__ == "__main__":
    sys.exit(not report(rows()))
