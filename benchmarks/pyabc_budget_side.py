"""One of the benchmark's tasks by pyABC within a budget, in a Python that has it: JSON in, and draws out."""

import json
import logging
import sys
import tempfile
from typing import Any

import numpy as np
import pyabc

from benchmarks.sbibm_numpy import TASKS


def fit(name: str, observed: list[float], calls: int, draws: int) -> list[list[float]]:
    """From the last population within the calls, smoothed by pyABC's own kernel. A call gives all rows."""
    task = TASKS[name]
    names = [f"theta{index}" for index in range(task.parameters)]
    rng = np.random.default_rng(0)

    def model(parameters: dict[str, float]) -> dict[str, Any]:
        theta = np.array([parameters[each] for each in names])
        return {"y": np.concatenate([task.simulator(theta, rng) for _ in range(task.rows)])}

    def distance(simulated: dict[str, Any], given: dict[str, Any]) -> float:
        return float(np.linalg.norm(simulated["y"] - given["y"]))

    prior = pyabc.Distribution(**{each: pyabc.RV(*task.prior) for each in names})
    population = max(100, calls // 200)
    run = pyabc.ABCSMC(
        model, prior, distance, population, sampler=pyabc.SingleCoreSampler(check_max_eval=True)
    )
    with tempfile.TemporaryDirectory() as folder:
        run.new(f"sqlite:///{folder}/history.db", {"y": np.array(observed)})
        history = run.run(max_total_nr_simulations=calls, min_acceptance_rate=population / calls)
        rounds = history.get_all_populations()
        last = int(rounds["t"][rounds["samples"].cumsum() <= calls].max())
        kernel = pyabc.MultivariateNormalTransition()
        kernel.fit(*history.get_distribution(t=last))
    found = kernel.rvs(50 * draws)[names].to_numpy()
    allowed = np.all(pyabc.RV(*task.prior).pdf(found) > 0, axis=1)
    return [list(each) for each in found[allowed][:draws]]


if __name__ == "__main__":
    logging.disable(logging.INFO)
    print(json.dumps(fit(*json.loads(sys.argv[1]))))
