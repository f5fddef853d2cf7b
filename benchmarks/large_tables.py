"""Whether the draws of a large table are honest, and what they cost: `python -m benchmarks.large_tables`."""

import sys
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

import priorpad
from priorpad.core.arrays import Floats

from .report import Row, report


class Case(NamedTuple):
    truth: Callable[[Floats], Floats]  # on the unit cube
    inputs: int
    rows: int
    noise: float | None  # None for two classes
    model: dict[str, Any]


def friedman(x: Floats) -> Floats:
    return 10 * np.sin(np.pi * x[:, 0] * x[:, 1]) + 20 * (x[:, 2] - 0.5) ** 2 + 10 * x[:, 3] + 5 * x[:, 4]


def ridge(x: Floats) -> Floats:
    return np.asarray(np.sin(3 * x.sum(axis=1)))


def rings(x: Floats) -> Floats:
    return np.asarray(np.cos(7 * np.linalg.norm(x - 0.5, axis=1)))


def log_odds(x: Floats) -> Floats:
    return 3 * np.sin(4 * x[:, 0]) + 4 * x[:, 1] * x[:, 2] - 2


NETWORK: dict[str, Any] = {"network": {}}
RANGES = {"base": [-5, 5], "top": [0, 20], "half": [0.01, 1]}
EMAX = {
    "formula": "base + top * x0 / (half + x0)",
    "parameters": [{"name": name, "range": span} for name, span in RANGES.items()],
}
CASES = {
    "Network, Friedman's function": Case(friedman, 10, 1_000, 1, NETWORK),
    "Network, a sine of the sum": Case(ridge, 5, 2_000, 0.2, NETWORK),
    "Network, pure noise": Case(lambda x: 0 * x[:, 0], 10, 600, 1, NETWORK),
    "Network, two classes": Case(log_odds, 4, 5_000, None, NETWORK),
    "Network, a chirp": Case(lambda x: np.sin(12 * x[:, 0] ** 2), 1, 20_000, 0.3, NETWORK),
    "Network, rings": Case(rings, 5, 2_000, 0.1, NETWORK),
    "Default, Friedman's function": Case(friedman, 10, 1_000, 1, {}),
    "Default, a sine of the sum": Case(ridge, 5, 2_000, 0.2, {}),
    "Default, rings": Case(rings, 5, 2_000, 0.1, {}),
    "Formula, Emax": Case(lambda x: 1 + 8 * x[:, 0] / (0.2 + x[:, 0]), 1, 100_000, 0.5, {"model": EMAX}),
}


def measured(name: str, case: Case) -> Iterator[Row]:
    rng = np.random.default_rng(1)
    x = rng.random((case.rows, case.inputs))
    f = case.truth(x)
    y = 1 * (rng.random(len(f)) < expit(f)) if case.noise is None else rng.normal(f, case.noise)
    new = rng.random((500, case.inputs))
    names = [f"x{index}" for index in range(case.inputs)]
    output = {"name": "y"} | ({"type": "classification"} if case.noise is None else {})
    rows = pd.DataFrame(x, columns=names).assign(y=y)
    started = time.perf_counter()
    result: Any = priorpad.run({"inputs": names, "output": output, "data": {"rows": rows}} | case.model)
    seconds = time.perf_counter() - started
    low, high = np.quantile(result.posterior.predict(new), [0.05, 0.95], axis=0)
    covered = np.mean((low < case.truth(new)) & (case.truth(new) < high))
    taken = f"{result.scene.model.name} by {result.posterior.method}"
    yield Row(f"{name} ({taken}): the 90% band holds the truth", [covered], least=0.8)
    yield Row(f"{name} (s)", [seconds])


if __name__ == "__main__":
    wanted = [name for name in CASES if name.startswith(tuple(sys.argv[1:]) or "")]
    sys.exit(not report(row for name in wanted for row in measured(name, CASES[name])))
