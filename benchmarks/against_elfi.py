"""ROMC beside ELFI 0.8.8: `python -m benchmarks.against_elfi [SEEDS]`, with its Python in PRIORPAD_ELFI."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from scipy.stats import wasserstein_distance

import priorpad
from benchmarks.report import Row, report
from priorpad.core.arrays import Floats
from priorpad.core.romc.distance import Distance
from priorpad.core.romc.problem import Problem
from priorpad.core.run import prepare
from tests.scenes import builtin

EPSILON = {"flat_1d": 0.3, "gaussian_2d": 0.3, "ma2": 0.1}
_COLD = "import json, sys, priorpad; assert priorpad.run(json.loads(sys.argv[1])).weights.size"


def scene_of(name: str, seed: int) -> dict[str, Any]:
    return builtin(name, seeds=500, samples_per_region=50, epsilon=EPSILON[name]) | {"seed": seed}


def exact_abc(name: str) -> Floats:
    """By rejection, to at least 50,000 draws."""
    problem = prepare(scene_of(name, 0))
    rng = np.random.default_rng(0)
    kept = []
    assert isinstance(problem, Problem)
    while sum(map(len, kept)) < 50_000:
        points = problem.prior.draw(rng, 100_000)
        points = points[problem.prior.allows(points)]
        distances = Distance.plain(problem)(problem.outputs(problem.draw_noise(rng, len(points)), points))
        kept.append(points[distances <= EPSILON[name]])
    return problem.prior.scaling.to_user(np.concatenate(kept))


def error(exact: Floats, samples: Floats, weights: Floats) -> float:
    """The marginals' mean Wasserstein distance, in standard deviations."""
    pairs = zip(exact.T, samples.T, strict=True)
    return float(np.mean([wasserstein_distance(a, b, v_weights=weights) / a.std() for a, b in pairs]))


def cold_seconds(scene: dict[str, Any], cache: str) -> float:
    started = time.perf_counter()
    subprocess.run(
        [sys.executable, "-c", _COLD, json.dumps(scene)],
        check=True,
        env=os.environ | {"PRIORPAD_CACHE_DIR": cache},
    )
    return time.perf_counter() - started


def compare(name: str, python: str, seeds: int) -> list[Row]:
    exact = exact_abc(name)
    found = []
    priorpad.run(scene_of(name, 99))
    for seed in range(seeds):
        with tempfile.TemporaryDirectory() as folder:
            script = Path(__file__).with_name("elfi_side.py")
            file = Path(folder) / "found.npz"
            subprocess.run(
                [python, script, name, str(EPSILON[name]), str(seed), file], check=True, capture_output=True
            )
            theirs = dict(np.load(file))
            first, cold = (cold_seconds(scene_of(name, seed), folder) for _ in range(2))
        started = time.perf_counter()
        ours: Any = priorpad.run(scene_of(name, seed))
        warm = time.perf_counter() - started
        errors = error(exact, ours.samples, ours.weights), error(exact, theirs["samples"], theirs["weights"])
        found.append((theirs["seconds"], warm, cold, first, *errors))
    elfi, warm, cold, first, our_error, their_error = np.transpose(found)
    return [
        Row(f"{name}: ELFI (s)", elfi),
        Row(f"{name}: ours, warm (s)", warm),
        Row(f"{name}: times as fast, warm", elfi / warm, least=500),
        Row(f"{name}: from a cold process", elfi / cold, least=15),
        Row(f"{name}: the same with an empty compile cache", elfi / first),
        Row(f"{name}: ELFI's error", their_error),
        Row(f"{name}: our error", our_error, float(np.median(their_error))),
    ]


def main() -> None:
    if not (python := os.environ.get("PRIORPAD_ELFI")):
        print("Left out: PRIORPAD_ELFI names no Python with ELFI. See docs/benchmarks.md.")
        return
    seeds = int((sys.argv[1:] or [3])[0])
    sys.exit(not report(row for name in EPSILON for row in compare(name, python, seeds)))


if __name__ == "__main__":
    main()
