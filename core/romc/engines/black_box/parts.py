"""The three parts of ROMC that a user can replace. All work in the user's units, within one seed."""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from ....arrays import Floats
from .objective import Objective


class Optimiser(Protocol):
    """Finds where one seed's distance is least."""

    def __call__(self, objective: Objective, starts: Floats, rng: np.random.Generator) -> Floats:
        """One local minimum or several, as (minima, parameters).

        Args:
            objective: The seed's distance.
            starts: (starts, parameters), spread over the prior.
            rng: The seed's own stream, for any randomness.
        """


class Region(Protocol):
    """A distribution from which parameters are proposed."""

    def draw(self, rng: np.random.Generator, count: int) -> Floats:
        """(count, parameters)."""

    def density(self, points: Floats) -> Floats:
        """The normalised density that `draw` draws from, at (points, parameters): (points,)."""


class RegionBuilder(Protocol):
    """Makes a `Region` for each separate optimum of an accepted seed."""

    def __call__(self, objective: Objective, optimum: Floats, epsilon: float) -> Region:
        """A proposal that covers the parameters around `optimum` (parameters,) that are within ε."""


class Surrogate(Protocol):
    """Stands in for one seed's distance within one region, so that sampling takes no simulations."""

    def __call__(
        self, points: Floats, distances: Floats, rng: np.random.Generator
    ) -> Callable[[Floats], Floats]:
        """Fit a function that predicts distances, from (n, parameters) to (n,).

        Args:
            points: (points, parameters), in and around the region.
            distances: (points,), all finite.
            rng: The seed's own stream, for any randomness.
        """
