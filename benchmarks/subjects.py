"""Fits with subjects: `python -m benchmarks.subjects [scaling] [sleep] [nuts] [trials] [finding]`."""

import json
import resource
import subprocess
import sys
import time
from collections.abc import Iterator
from statistics import median

import numpy as np

import priorpad
from benchmarks.against_nuts import nuts_chains
from benchmarks.report import Row, report
from benchmarks.samplers import ours
from priorpad.core.inference.diagnostics import diagnose
from priorpad.core.results.result import Result
from tests.studies import ORANGE, SLEEP, study, trial, visits

SEEDS = range(3)
QUICK = {"inference": {"compare": False}}
BY_SUBJECT = {
    "orange": ORANGE,
    "counts": study(visits(30, 6, kind="count"), {"type": "count"}),
    "yes or no": study(visits(30, 8, kind="classification"), {"type": "classification"}),
}


def sleep() -> Iterator[Row]:
    days = np.arange(10)
    curves = [priorpad.run(SLEEP | {"seed": seed}).posterior.predict(days) for seed in range(5)]
    ends = np.array([np.quantile(np.polyfit(days, each.T, 1)[0], [0.05, 0.95]) for each in curves])
    misses = np.abs(ends - [7.8, 13.2]).max(axis=1) / 5.4
    yield Row(f"sleep: {np.median(ends, axis=0).round(2)}, the larger miss over the width", misses, 0.1)


def nuts_rate(result: Result, seed: int) -> float:
    """Over the typical subject's curve and the spread, as ours is over those and more."""
    exec(priorpad.export(result, "numpyro"), code := {"__name__": "exported"})
    rows = result.model.data
    observed = {"y": rows.y, "subject": rows.subjects[:, 0]}
    chains, seconds = nuts_chains(code["model"], rows.x, observed, seed, ["f", "subject_spreads"])
    return diagnose(chains, 1, 0).ess / seconds


def nuts() -> Iterator[Row]:
    for name, scene in BY_SUBJECT.items():
        result = priorpad.run(scene | QUICK)
        runs = [ours(result.posterior.model.varied(seed=seed), "posterior") for seed in SEEDS]
        rate = median(draws.diagnostics.ess / seconds for draws, seconds in runs)
        theirs = median(nuts_rate(result, seed) for seed in SEEDS)
        yield Row(f"{name}: {rate:,.0f} ESS a second against {theirs:,.0f}", [rate / theirs], least=5)


def trials() -> Iterator[Row]:
    effects = [priorpad.run(trial(seed) | QUICK).posterior.parameters["d"] for seed in range(100)]
    excluded = sum(np.prod(np.quantile(each, [0.05, 0.95])) > 0 for each in effects)
    yield Row("Of 100 trials with no effect, those whose 90% interval excludes 0", [excluded], 17, 4)


def finding() -> Iterator[Row]:
    for kind in ("regression", "count", "classification"):
        tables = (visits(6 + n % 15, 4 + n % 7, level=0, kind=kind, seed=1_000 + n) for n in range(400))
        found = [bool(priorpad.load(study(rows, {"type": kind})).subjects) for rows in tables]
        yield Row(
            f"Of 400 tables of independent rows ({kind}), the share given subjects", [np.mean(found)], 0.05
        )


def one_size(count: int) -> dict[str, float]:
    """The second run of a process, on another table, and that process's peak memory."""
    for seed in range(2):
        started = time.perf_counter()
        assert priorpad.run(study(visits(count, 10, slope=0.5, seed=seed))).summary["converged"]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1_024
    return {"seconds": time.perf_counter() - started, "MB": peak}


def scaling() -> Iterator[Row]:
    code = "import json; from benchmarks.subjects import one_size; print(json.dumps(one_size({})))"
    few, many = (
        json.loads(subprocess.check_output([sys.executable, "-c", code.format(n)])) for n in (200, 2_000)
    )
    for unit in few:
        yield Row(
            f"2,000 subjects against 200: {many[unit]:.4g} and {few[unit]:.4g} {unit}",
            [many[unit] / few[unit]],
            12,
        )


if __name__ == "__main__":
    # Scaling comes first, as a child inherits the peak memory of its parent.
    parts = {each.__name__: each for each in (scaling, sleep, nuts, trials, finding)}
    sys.exit(not report(row for name in sys.argv[1:] or parts for row in parts[name]()))
