"""The tasks of Lueckmann and others (2021) in NumPy. It needs no priorpad, so that a peer can import it."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

_ROOT_TENTH = 0.1**0.5


class Task(NamedTuple):
    simulator: Callable[[Any, np.random.Generator], Any]
    prior: tuple[str, float, float]  # for each parameter: SciPy's name, loc and scale
    parameters: int
    rows: int = 1


def two_moons(theta: Any, rng: np.random.Generator) -> Any:
    angle, radius = rng.uniform(-np.pi / 2, np.pi / 2), rng.normal(0.1, 0.01)
    moved = np.array([-abs(theta[0] + theta[1]), theta[1] - theta[0]]) / np.sqrt(2)
    return moved + np.array([radius * np.cos(angle) + 0.25, radius * np.sin(angle)])


def gaussian_mixture(theta: Any, rng: np.random.Generator) -> Any:
    return theta + (1 if rng.random() < 0.5 else 0.1) * rng.standard_normal(2)


def gaussian_linear(theta: Any, rng: np.random.Generator) -> Any:
    return theta + _ROOT_TENTH * rng.standard_normal(10)


def slcp(theta: Any, rng: np.random.Generator) -> Any:
    """One of its four rows."""
    u, w = rng.standard_normal(2)
    rho = np.tanh(theta[4])
    return theta[:2] + theta[2:4] ** 2 * np.array([u, rho * u + np.sqrt(1 - rho**2) * w])


TASKS = {
    "two_moons": Task(two_moons, ("uniform", -1, 2), 2),
    "gaussian_mixture": Task(gaussian_mixture, ("uniform", -10, 20), 2),
    "gaussian_linear": Task(gaussian_linear, ("norm", 0, _ROOT_TENTH), 10),
    "gaussian_linear_uniform": Task(gaussian_linear, ("uniform", -1, 2), 10),
    "slcp": Task(slcp, ("uniform", -3, 6), 5, rows=4),
}
