"""ELFI's side of `benchmarks.against_elfi`. It runs in ELFI's own Python, and imports nothing of priorpad.

Arguments: the problem, ε, the seed, and the .npz file to write.
"""

import sys
import time
from typing import Any

import elfi
import numpy as np


def flat_1d(theta: Any, batch_size: int = 1, random_state: Any = None) -> Any:
    theta = np.abs(np.reshape(theta, (-1, 1)))
    return np.where(theta <= 0.5, theta**4, theta - 0.4375) + random_state.randn(batch_size, 1)


def gaussian_2d(first: Any, second: Any, batch_size: int = 1, random_state: Any = None) -> Any:
    return np.column_stack([first, second]) + random_state.randn(batch_size, 2)


def ma2(first: Any, second: Any, batch_size: int = 1, random_state: Any = None) -> Any:
    w = random_state.randn(batch_size, 102)
    y = w[:, 2:] + np.reshape(first, (-1, 1)) * w[:, 1:-1] + np.reshape(second, (-1, 1)) * w[:, :-2]
    return np.column_stack([np.mean(y[:, lag:] * y[:, :-lag], axis=1) for lag in (1, 2)])


PROBLEMS = {
    "flat_1d": (flat_1d, [(-2.5, 2.5)], [0]),
    "gaussian_2d": (gaussian_2d, [(-2.5, 2.5)] * 2, [-0.5, 0.5]),
    # The corners that MA2's triangle leaves out hold no posterior mass, so a box serves as its prior.
    "ma2": (ma2, [(-2, 2), (-1, 1)], [0.48872, 0.05251]),
}

if __name__ == "__main__":
    simulator, bounds, observed = PROBLEMS[sys.argv[1]]
    epsilon = float(sys.argv[2])
    seed = int(sys.argv[3])
    priors = [elfi.Prior("uniform", low, high - low, name=f"t{n}") for n, (low, high) in enumerate(bounds)]
    outputs = elfi.Simulator(simulator, *priors, observed=np.array([observed], dtype=float), name="outputs")
    np.random.seed(seed)
    started = time.perf_counter()
    romc = elfi.ROMC(elfi.Distance("euclidean", outputs, name="distance"), bounds)
    romc.fit_posterior(n1=500, eps_filter=epsilon**2, seed=seed + 1)
    romc.sample(n2=50)
    seconds = time.perf_counter() - started
    np.savez(
        sys.argv[4],
        seconds=seconds,
        samples=romc.samples.reshape(-1, len(bounds)),
        weights=romc.weights.ravel(),
    )
