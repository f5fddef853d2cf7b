"""Score ROMC against references and by dimension: `python -m benchmarks.accuracy`."""

import resource
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from typing import Any

import jax
import numpy as np
from scipy import stats

import priorpad
from benchmarks.c2st import c2st, sbibm_case
from benchmarks.data import DATA
from benchmarks.report import Row, report
from priorpad.core.arrays import Floats
from tests.scenes import builtin

TASKS = {
    "two_moons": (0.53, 20),
    "gaussian_mixture": (0.53, 20),
    "gaussian_linear": (0.55, 20),
    "gaussian_linear_uniform": (0.55, 20),
    "slcp": (0.70, 120),
}
DIMENSIONS = (2, 5, 10, 20, 50, 100)
DRAWS = 2_000
NOISE = 0.1**0.5


def afresh(task: Any, *arguments: Any) -> Any:
    """In a process of its own, so that seconds include compiling and the memory is the run's."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(_measured, task, *arguments).result()


def _measured(task: Any, *arguments: Any) -> tuple[Floats, float, int, float]:
    jax.config.update("jax_enable_compilation_cache", False)
    priorpad.romc, priorpad.run  # noqa: B018 (imported before the clock starts)
    started = time.perf_counter()
    result = task(*arguments)
    seconds = time.perf_counter() - started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    draws = result.posterior.resample(DRAWS, np.random.default_rng(0))
    return draws, seconds, result.simulator_calls, peak / (1e6 if sys.platform == "darwin" else 976.6)


def sbibm(task: str) -> list[Row]:
    found = []
    for number in (1, 2, 3):
        observed, reference = sbibm_case(task, number)
        draws, seconds, calls, _ = afresh(priorpad.run, builtin(task) | {"observed": observed.tolist()})
        found.append((c2st(reference, draws), seconds, calls))
    scores, seconds, calls = np.transpose(found)
    score, limit = TASKS[task]
    return [
        Row(f"{task}, mean C2ST", [scores.mean()], score),
        Row(f"{task}, the slowest (s)", [seconds.max()], limit),
        Row(f"{task}, simulator calls", calls),
    ]


def gaussian(observed: Floats) -> Any:
    def shifted(theta: Any, key: Any) -> Any:
        return theta + NOISE * jax.random.normal(key, theta.shape)

    return priorpad.romc(shifted, observed, (-3, 3), parameters=len(observed), progress=False)


def dimensions() -> Iterator[Row]:
    for size in DIMENSIONS:
        rng = np.random.default_rng(size)
        observed = rng.uniform(-3, 3, size) + NOISE * rng.standard_normal(size)
        exact = stats.truncnorm((-3 - observed) / NOISE, (3 - observed) / NOISE, observed, NOISE)
        draws, seconds, calls, megabytes = afresh(gaussian, observed)
        score = c2st(exact.rvs((DRAWS, size), random_state=rng), draws)
        yield from [
            Row(f"{size} parameters, C2ST", [score], 0.55 if size == 20 else None),
            Row(f"{size} parameters (s)", [seconds]),
            Row(f"{size} parameters, simulator calls", [calls]),
            Row(f"{size} parameters, peak memory (MB)", [megabytes], 2_000),
        ]


def slow(theta: Floats, rng: np.random.Generator) -> Floats:
    until = time.process_time() + 0.01
    while time.process_time() < until:
        pass
    return theta + rng.standard_normal(1)


def workers() -> list[Row]:
    seconds = []
    for count in (1, 2):
        started = time.perf_counter()
        result = priorpad.romc(slow, [0], (-5, 5), library="numpy", seeds=100, workers=count, progress=False)
        seconds.append(time.perf_counter() - started)
    return [
        Row("10 ms a call, simulator calls", [result.simulator_calls]),
        Row("10 ms a call, one worker (s)", seconds[:1]),
        Row("10 ms a call, times as fast with two", [seconds[0] / seconds[1]], least=1.7),
    ]


def main() -> None:
    tasks = [partial(sbibm, task) for task in TASKS if (DATA / "sbibm").is_dir()]
    sys.exit(not report(row for part in [*tasks, dimensions, workers] for row in part()))


if __name__ == "__main__":
    main()
