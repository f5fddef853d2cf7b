"""Do the bands hold a known truth, and is the check quiet? `python -m benchmarks.smoothness`."""

import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

import priorpad
from benchmarks.report import Row, report
from priorpad.core.arrays import Floats

SETS = 20
ROWS = 64
NOISE = 5.0
GRID = np.linspace(0, 400, 101)
DOSES = np.repeat([0, 5, 10, 25, 50, 100, 200, 400.0], ROWS // 8)
SHAPES: dict[str, Callable[[Floats], Floats]] = {
    "steep Emax": lambda x: 10 + 60 * x / (8 + x),
    "steep Emax, random inputs": lambda x: 10 + 60 * x / (8 + x),
    "step": lambda x: np.where(x < 170, 10.0, 70.0),
    "line": lambda x: 10 + 0.15 * x,
    "sine": lambda x: 40 + 30 * np.sin(x * np.pi / 100),
}


def fitted(columns: dict[str, Any], seed: int, wiggle: float | None = None, **output: Any) -> Any:
    scene = {"inputs": [{"name": "x", "range": [0, 400]}], "output": {"name": "y", **output}, "seed": seed}
    return priorpad.run(scene | {"data": {"rows": pd.DataFrame(columns)}, "network": {"wiggle": wiggle}})


def curviness(result: Any) -> float:
    """The root mean square distance of a draw from its own straight line, over the noise."""
    draws = result.posterior.predict(GRID)
    straight = np.polynomial.polynomial.polyval(GRID, np.polynomial.polynomial.polyfit(GRID, draws.T, 1))
    return float(np.sqrt(np.mean((draws - straight) ** 2))) / NOISE


def shape_rows(name: str) -> Iterator[Row]:
    """Emax has a trial's doses, and is judged at them too. The others have uniform random inputs."""
    truth = SHAPES[name]
    results = []
    at_one = []
    for seed in range(SETS):
        rng = np.random.default_rng(seed)
        x = DOSES if name == "steep Emax" else rng.uniform(0, 400, ROWS)
        columns = {"x": x, "y": truth(x) + rng.normal(0, NOISE, ROWS)}
        results.append(fitted(columns, seed))
        at_one += [fitted(columns, seed, wiggle=1)] if name == "line" else []
    for where, places in {
        "an even grid": GRID,
        **({"the doses": DOSES} if name == "steep Emax" else {}),
    }.items():
        bands = np.array(
            [np.quantile(each.posterior.predict(places), [0.05, 0.95], axis=0) for each in results]
        )
        held = np.mean((bands[:, 0] <= truth(places)) & (truth(places) <= bands[:, 1]))
        yield Row(f"{name}: share of {where} in the 90% band", [held], 0.97, 0.8)
    yield Row(f"{name}: wiggle", [each.summary["wiggle"]["median"] for each in results])
    yield Row(f"{name}: seconds", [each.summary["timing"]["total"] for each in results])
    yield Row(f"{name}: runs that converged", [sum(each.converged for each in results)])
    yield Row(
        f"{name}: runs with no suggestion", [quiet(results)], least=None if name == "step" else SETS - 1
    )
    if at_one:
        usual = [curviness(each) for each in at_one]
        yield Row("line: curviness at wiggle 1", usual)
        yield Row("line: curviness", [curviness(each) for each in results], float(np.median(usual)))


def quiet(results: list[Any]) -> int:
    return sum(not each.summary["fit"]["suggested"] for each in results)


def count_rows() -> Iterator[Row]:
    counts = []
    shares = []
    for seed in range(SETS):
        rng = np.random.default_rng(seed)
        x = rng.uniform(0, 400, ROWS)
        size = rng.integers(5, 40, ROWS)
        y = rng.poisson(size * np.exp(np.sin(x / 100) - 1))
        counts.append(fitted({"x": x, "y": y, "n": size}, seed, type="count", exposure="n"))
        y = rng.binomial(size, expit(x / 70 - 3))
        shares.append(fitted({"x": x, "y": y, "n": size}, seed, type="proportion", trials="n"))
    yield Row("Poisson: runs with no suggestion", [quiet(counts)], least=SETS - 1)
    yield Row("binomial: runs with no suggestion", [quiet(shares)], least=SETS - 1)


def all_rows() -> Iterator[Row]:
    for name in SHAPES:
        yield from shape_rows(name)
    yield from count_rows()


if __name__ == "__main__":
    sys.exit(not report(all_rows()))
