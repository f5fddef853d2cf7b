"""Does the band hold a known truth at default settings, with a true belief and without?
`python -m benchmarks.smoothness [TRUTH…]`.
"""

import sys
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

import priorpad
from benchmarks.report import Row, report
from priorpad.core.arrays import Floats
from priorpad.core.fitting.draws import Draws

SETS = 20
DOSES = np.repeat([0, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000], 3)[:, None]
RISES = {"type": "monotone", "guide": "x0"}


class Problem(NamedTuple):
    truth: Callable[[Floats], Floats]  # of (points, inputs)
    x: Floats
    noise: float
    judged: Floats  # the points at which the band is
    belief: dict[str, object]


def friedman(x: Floats) -> Floats:
    return 10 * np.sin(np.pi * x[:, 0] * x[:, 1]) + 20 * (x[:, 2] - 0.5) ** 2 + 10 * x[:, 3] + 5 * x[:, 4]


def problem(name: str, seed: int, rng: np.random.Generator) -> Problem:
    even = np.linspace(0.01, 0.99, 197)[:, None]
    if name == "Hill":
        ed50, slope = 100 ** (seed / (SETS - 1)), 1 + seed % 2
        judged = np.geomspace([0.01], [1_000], 101)
        return Problem(lambda x: 100 - 100 / (1 + (x[:, 0] / ed50) ** slope), DOSES, 4, judged, RISES)
    if name == "step":
        place = rng.uniform(0.3, 0.7)
        return Problem(lambda x: 10.0 * (x[:, 0] > place), rng.random((100, 1)), 1, even, RISES)
    if name == "line":
        return Problem(lambda x: 10 * x[:, 0], rng.random((60, 1)), 1, even, RISES)
    if name == "sine":
        within = {"type": "range", "low": -1.5, "high": 1.5}
        return Problem(lambda x: np.sin(40 * np.pi * x[:, 0]), rng.random((300, 1)), 0.3, even, within)
    return Problem(friedman, rng.random((1_000, 10)), 1, rng.random((300, 10)), RISES | {"guide": "x3"})


def held(draws: Draws, case: Problem) -> float:
    low, high = np.quantile(draws.predict(case.judged), [0.05, 0.95], axis=0)
    truth = case.truth(case.judged)
    return float(np.mean((low <= truth) & (truth <= high)))


def rows(name: str) -> Iterator[Row]:
    found = []
    for seed in range(SETS):
        rng = np.random.default_rng(seed)
        case = problem(name, seed, rng)
        inputs = pd.DataFrame(case.x).add_prefix("x")
        table = inputs.assign(y=case.truth(case.x) + rng.normal(0, case.noise, len(inputs)))
        scene = {"inputs": list(inputs), "data": {"rows": table}, "beliefs": [case.belief], "seed": seed}
        result = priorpad.run(scene)
        shares = [held(draws, case) for draws in (result.data_alone, result.posterior)]
        adopted = result.summary["fit"]["adopted"]
        found.append([*shares, result.verdicts[0].name == "contradicted", bool(adopted), result.converged])
    alone, believed, contradicted, adopting, converged = np.sum(found, axis=0)
    yield Row(f"{name}: points in the 90% band", [alone / SETS], 0.97, 0.8)
    yield Row(f"{name}: the same with the belief", [believed / SETS], 0.97, 0.8)
    yield Row(f"{name}: runs that call it contradicted", [contradicted], 1)
    yield Row(f"{name}: runs that adopt another noise", [adopting], 1)
    yield Row(f"{name}: runs that converged", [converged], least=SETS)


if __name__ == "__main__":
    names = sys.argv[1:] or ["Hill", "step", "line", "sine", "Friedman"]
    sys.exit(not report(row for name in names for row in rows(name)))
