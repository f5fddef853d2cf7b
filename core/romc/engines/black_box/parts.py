"""The three parts of ROMC that a user can replace. All work in the user's units, within one seed."""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from ....arrays import Floats
from .objective import Objective


class Optimiser(Protocol):
    def __call__(self, objective: Objective, starts: Floats, rng: np.random.Generator) -> Floats:
        """One local minimum or several, as (minima, parameters). `starts` are spread over the prior."""


class Region(Protocol):
    def draw(self, rng: np.random.Generator, count: int) -> Floats:
        """(count, parameters)."""

    def density(self, points: Floats) -> Floats:
        """The normalised density that `draw` draws from, as (points,)."""


class RegionBuilder(Protocol):
    def __call__(self, objective: Objective, optimum: Floats, epsilon: float) -> Region:
        """A proposal that covers the parameters around `optimum` that are within ε."""


class Surrogate(Protocol):
    def __call__(
        self, points: Floats, distances: Floats, rng: np.random.Generator
    ) -> Callable[[Floats], Floats]:
        """From distances at points in and around a region, a function that predicts them at others."""
