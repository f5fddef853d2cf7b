"""One seed's distance from the observation, and the three parts of ROMC that a user can replace.

All work within one seed, and in the user's units.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from ...arrays import Floats, Mask
from ...errors import InputError, raised, users_code
from ...labels import Labels, OutputOrder
from ...wording import counted

LABELS_CHANGE = (
    "the simulator's labels change from call to call, and the observation has none to match "
    "them with. Give it with labels, or give the simulator's values in one order."
)


@dataclass(frozen=True)
class SimulatorCode:
    """What a worker needs in order to simulate."""

    function: Callable[[Floats, Any], Any]
    takes_generator: bool  # as its second argument, or else a seed's number
    summaries: Callable[[Any], Any] | None
    distance: Callable[[Floats, Floats], float] | None
    order: OutputOrder
    observed: Floats  # (rows, outputs)
    informative: Mask  # (outputs,): those that count in the distance
    divisors: Floats  # (rows, outputs): the values' scales
    bounds: Floats  # (parameters, 2)
    discrete: Mask | None  # (parameters,): those that are whole numbers, if any are
    scale: Floats  # (parameters,): the prior's interquartile ranges

    def residuals(self, outputs: Floats, row: int) -> Floats:
        """For one observed row, the vector whose norm is its distance."""
        observed = self.observed[row]
        divisors = self.divisors[row]
        if self.distance is None:
            gaps: Floats = (outputs - observed) / divisors
            return gaps if self._all_informative else gaps[self.informative]
        if not np.isfinite(outputs).all():
            return np.array([np.nan])
        with users_code("simulator.distance: it gave no single number, but"):
            return np.array([float(self.distance(outputs / divisors, observed / divisors))])

    @cached_property
    def _all_informative(self) -> bool:
        return bool(self.informative.all())


class CallsSpent(BaseException):
    """A task has had its share of the budget. No `except Exception` of the user's can catch it."""


class CountedSimulator:
    """Runs the simulator up to `most_calls` times, and keeps count of what came of it."""

    def __init__(self, model: SimulatorCode, most_calls: float) -> None:
        self.model = model
        self._most_calls = most_calls
        self.calls = 0
        self.failures: dict[float, str] = {}  # by seed
        self.simulating = False
        self.labels: Labels | None = None  # of the last outputs

    def outputs(self, theta: Floats, seed: float) -> Floats:
        """One run's summaries in the observation's order: (outputs,). NaN if the user's code raises."""
        model = self.model
        size = model.observed.shape[1]
        if self.calls >= self._most_calls:
            raise CallsSpent
        self.calls += 1
        self.simulating = True
        try:
            source = np.random.default_rng(int(seed)) if model.takes_generator else int(seed)
            data = model.function(np.array(theta, dtype=float), source)
            data = data if model.summaries is None else model.summaries(data)
            plain = type(data) in (np.ndarray, list)  # which have no labels to look for
            found, labels = (np.array(data, float).ravel(), None) if plain else model.order.arranged(data)
        except InputError:
            raise
        except (Exception, SystemExit) as error:  # whatever the user's code raises
            self.failures.setdefault(float(seed), f"the simulator {raised(error)}")
            return np.full(size, np.nan)
        finally:
            self.simulating = False
        if len(found) != size:
            raise InputError(
                f"the simulator gives {counted(len(found), 'value')}, but the observation has {size}."
            )
        if self.labels is not None and labels != self.labels:
            raise InputError(LABELS_CHANGE)
        self.labels = labels
        values: Floats = found
        return values


class Objective:
    """One seed's distance d_i(θ). Call it with θ, as (parameters,) in the user's units.

    The distance is infinite where the simulator fails.

    Attributes:
        bounds: (parameters, 2): the ends of the prior's support.
        scale: (parameters,): the prior's interquartile ranges.
        has_residuals: False with a distance of the user's own. The residuals are then only that distance
            for each observed row.
    """

    def __init__(self, simulator: CountedSimulator, noise: Floats) -> None:
        self._simulator = simulator
        self._seeds: list[float] = noise.ravel().tolist()
        self._low, self._high = simulator.model.bounds.T
        self.bounds = simulator.model.bounds
        self.scale = simulator.model.scale
        self.has_residuals = simulator.model.distance is None

    def __call__(self, theta: Floats) -> float:
        residuals = self.residuals(theta)
        distance = math.sqrt(residuals.dot(residuals))
        return distance if math.isfinite(distance) else math.inf

    def residuals(self, theta: Floats) -> Floats:
        """The vector whose norm is the distance.

        Args:
            theta: (parameters,). Outside the bounds, the nearest point within them is taken.

        Returns:
            (values,).
        """
        model = self._simulator.model
        theta = np.minimum(np.maximum(theta, self._low), self._high)
        if model.discrete is not None:
            theta = np.where(model.discrete, theta.round(), theta)
        outputs = self._simulator.outputs
        by_row = [model.residuals(outputs(theta, seed), row) for row, seed in enumerate(self._seeds)]
        return by_row[0] if len(by_row) == 1 else np.concatenate(by_row)

    def jacobian(self, theta: Floats, value: Floats | None = None) -> Floats:
        """The residuals' Jacobian, by forward differences that turn back at a bound.

        Args:
            theta: (parameters,).
            value: The residuals at `theta`, if they are known, which saves a simulation.

        Returns:
            (values, parameters).
        """
        value = self.residuals(theta) if value is None else value
        steps = 1e-5 * self.scale
        steps = np.where(theta + steps > self._high, -steps, steps)
        moved = np.array([self.residuals(nearby) for nearby in theta + np.diag(steps)])
        slopes = (moved - value).T / steps
        return np.where(np.isfinite(slopes), slopes, 0)


class Optimiser(Protocol):
    """Finds where one seed's distance is least."""

    def __call__(self, objective: Objective, starts: Floats, rng: np.random.Generator) -> Floats:
        """Minimise the distance.

        Args:
            objective: The seed's distance.
            starts: (starts, parameters), spread over the prior.
            rng: The seed's own stream, for any randomness.

        Returns:
            One local minimum or several, as (minima, parameters).
        """


class Region(Protocol):
    """A distribution from which parameters are proposed."""

    def draw(self, rng: np.random.Generator, count: int) -> Floats:
        """`count` proposals, as (count, parameters), with `rng` for all randomness."""

    def density(self, points: Floats) -> Floats:
        """The normalised density that `draw` draws from, at (points, parameters): (points,)."""


class RegionBuilder(Protocol):
    """Makes a `Region` for each separate optimum of an accepted seed."""

    def __call__(self, objective: Objective, optimum: Floats, epsilon: float) -> Region:
        """Bound one piece of a seed's acceptance region.

        Args:
            objective: The seed's distance.
            optimum: (parameters,), a local minimum within ε.
            epsilon: The largest distance that is accepted.

        Returns:
            A proposal that covers the parameters around `optimum` that are within ε.
        """


class Surrogate(Protocol):
    """Stands in for one seed's distance within one region, so that sampling takes no simulations."""

    def __call__(
        self, points: Floats, distances: Floats, rng: np.random.Generator
    ) -> Callable[[Floats], Floats]:
        """Fit a function that predicts distances.

        Args:
            points: (points, parameters), in and around the region.
            distances: (points,), all finite.
            rng: The seed's own stream, for any randomness.

        Returns:
            A function from (n, parameters) to (n,).
        """
