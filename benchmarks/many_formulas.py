"""A process's memory over 300 different formulas: `python -m benchmarks.many_formulas [COUNT]`.

As on a server whose visitors keep typing: each has its prior drawn, and every fifth is also fitted to rows.
Linux only.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

import priorpad
from benchmarks.report import Row, report

FORMULAS = 300
FITTED_EVERY = 5
# So that no program comes from the cache on disk.
OFFSET = round(np.random.default_rng().uniform(0, 1e-3), 9)


def scene(index: int) -> dict[str, object]:
    x = np.linspace(1, 10, 12)
    y = 8 * x / (2 + x) + np.random.default_rng(0).normal(0, 0.3, len(x))
    parameters = [{"name": "top", "range": [0, 20]}, {"name": "half", "range": [0.1, 10]}]
    return {
        "inputs": [{"name": "x", "range": [0, 10]}],
        "output": {"name": "y", "range": [0, 10]},
        "model": {"formula": f"top * x / (half + x) + {index / 1_000 + OFFSET}", "parameters": parameters},
        "data": None if index % FITTED_EVERY else {"rows": pd.DataFrame({"x": x, "y": y})},
        "inference": {"compare": False},
    }


def main() -> bool:
    count = int(sys.argv[1]) if sys.argv[1:] else FORMULAS
    readings = []
    for index in range(1, count + 1):
        result = priorpad.run(scene(index))
        assert result.converged and np.isfinite(result.prior.predict([5])).all()
        maps = len(Path("/proc/self/maps").read_text().splitlines())
        readings.append((psutil.Process().memory_info().rss / 1e6, maps))
        print(index, *map(round, readings[-1]), file=sys.stderr)
    megabytes, maps = np.array(readings).T
    # By then the store of programs is full.
    later = np.arange(count // 6, count)
    return report(
        [
            Row(f"Most memory over {count} formulas, MB", [megabytes.max()], 1_000),
            Row("Growth for each formula, MB", [np.polyfit(later, megabytes[later], 1)[0]], 0.3),
            Row("Most memory maps", [maps.max()], 15_000),
            Row("Growth for each formula, maps", [np.polyfit(later, maps[later], 1)[0]], 1),
        ]
    )


if __name__ == "__main__":
    sys.exit(not main())
