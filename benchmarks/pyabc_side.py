"""One fit by pyABC, in a Python that has it: a task as JSON in, and its figures out."""

import json
import logging
import sys
import tempfile
import time
from typing import Any

import numpy as np
import pyabc

from tests.hard_simulators import CASES

POPULATION = 500


class MedianDownTo(pyabc.MedianEpsilon):
    """Its usual schedule, which would otherwise end below the ε that was asked for."""

    def __init__(self, least: float) -> None:
        super().__init__()
        self._least = least

    def __call__(self, t: int) -> float:
        return max(super().__call__(t), self._least)


def fit(name: str, epsilon: float, scales: list[float]) -> dict[str, Any]:
    case = CASES[name]
    names = [f"theta{index}" for index in range(len(case.prior))]
    priors = [pyabc.RV("uniform", low, high - low) for low, high in case.prior]

    def model(parameters: dict[str, float]) -> dict[str, Any]:
        return {"y": case.simulator(np.array([parameters[each] for each in names]), np.random.default_rng())}

    def distance(simulated: dict[str, Any], observed: dict[str, Any]) -> float:
        return float(np.linalg.norm((simulated["y"] - observed["y"]) / scales))

    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        prior = pyabc.Distribution(**dict(zip(names, priors, strict=True)))
        run = pyabc.ABCSMC(model, prior, distance, POPULATION, eps=MedianDownTo(epsilon))
        run.new(f"sqlite:///{folder}/history.db", {"y": case.observed})
        history = run.run(minimum_epsilon=epsilon)
        _, weights = history.get_distribution()
        seconds = time.perf_counter() - started
        return {
            "seconds": seconds,
            "calls": int(history.total_nr_simulations),
            "ess": 1 / (weights @ weights),
        }


if __name__ == "__main__":
    logging.disable(logging.INFO)
    print(json.dumps(fit(*json.loads(sys.argv[1]))))
