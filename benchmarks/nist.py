"""NIST's nonlinear regressions, with plain noise and otherwise default settings: `python -m benchmarks.nist`.

Each is compared with a posterior that shares no code with priorpad's, in that posterior's deviations.
"""

import json
import sys
from collections.abc import Iterator
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd

import priorpad
from benchmarks.data import DATA
from benchmarks.report import Row, report
from tests.separable import separable_posterior

SEEDS = 3
# Each function, and the parameters that it is linear in.
SETS: dict[str, tuple[Any, list[int]]] = {
    "Misra1a": (lambda x, a, b: a * (1 - np.exp(-b * x)), [0]),
    "Eckerle4": (lambda x, a, b, c: a / b * np.exp(-(((x - c) / b) ** 2) / 2), [0]),
    "Gauss1": (
        lambda x, a, b, c, d, e, f, g, h: (
            a * np.exp(-b * x) + c * np.exp(-(((x - d) / e) ** 2)) + f * np.exp(-(((x - g) / h) ** 2))
        ),
        [0, 2, 5],
    ),
    "Thurber": (
        lambda x, a, b, c, d, e, f, g: (a + b * x + c * x**2 + d * x**3) / (1 + e * x + f * x**2 + g * x**3),
        [0, 1, 2, 3],
    ),
    "Bennett5": (lambda x, a, b, c: a * (b + x) ** (-1 / c), [0]),
}


def rows(name: str, certified: dict[str, Any]) -> Iterator[Row]:
    table = pd.read_csv(DATA / "nist" / f"{name}.csv")
    parameters = [{key: each[key] for key in ("name", "range")} for each in certified["parameters"]]
    function, linear = SETS[name]
    start = [each["certified"] for each in certified["parameters"]]
    ranges = [each["range"] for each in parameters]
    draws, weights = separable_posterior(
        function, table.x.to_numpy(), table.y.to_numpy(), ranges, linear, start
    )
    mean = weights @ draws
    deviation = np.sqrt(weights @ (draws - mean) ** 2)
    model = {"formula": certified["formula"], "parameters": parameters}
    output = {"name": "y", "noise_varies": False, "heavy_tails": False}  # as the certified values assume
    runs = []
    for seed in range(SEEDS):
        began = perf_counter()
        scene = {"inputs": ["x"], "output": output, "model": model, "data": {"rows": table}}
        result = priorpad.run(scene | {"seed": seed})
        scores = (result.posterior.parameters.to_numpy() - mean) / deviation
        errors = np.abs(scores.mean(axis=0)).max(), np.abs(scores.std(axis=0) - 1).max()
        runs.append((result.converged, *errors, perf_counter() - began))
    settled, of_means, of_deviations, seconds = np.array(runs).T
    yield Row(f"{name}: settled", settled, least=1)
    yield Row(f"{name}: worst mean", of_means, 0.15)
    yield Row(f"{name}: worst deviation", of_deviations, 0.15)
    yield Row(f"{name}: seconds", seconds)


def main() -> bool:
    if not (path := DATA / "nist" / "certified.json").is_file():
        print("NIST's tables are not here: see docs/benchmarks.md.")
        return True
    certified = json.loads(path.read_text())
    return report(row for name in sys.argv[1:] or SETS for row in rows(name, certified[name]))


if __name__ == "__main__":
    sys.exit(not main())
