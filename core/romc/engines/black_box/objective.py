"""One seed's distance from the observation, as a function of the parameters in the user's units."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ....arrays import Floats, Mask
from ....errors import InputError, raised, users_code
from ....labels import Labels, OutputOrder


@dataclass(frozen=True)
class SimulatorCode:
    """What a worker needs in order to simulate. `function` takes the parameters and a seed's number."""

    function: Callable[[Floats, int], Any]
    summaries: Callable[[Any], Any] | None
    distance: Callable[[Floats, Floats], float] | None
    order: OutputOrder
    observed: Floats  # (rows, outputs)
    heeded: Mask  # (outputs,): those that count in the distance
    bounds: Floats  # (parameters, 2)
    scale: Floats  # (parameters,): the prior's interquartile ranges

    def residuals(self, outputs: Floats, observed: Floats) -> Floats:
        """For one observed row, the vector whose norm is its distance."""
        if self.distance is None:
            return np.asarray((outputs - observed)[self.heeded])
        if not np.isfinite(outputs).all():
            return np.array([np.nan])
        with users_code("simulator.distance: it gave no single number, but"):
            return np.array([float(self.distance(outputs, observed))])


@dataclass(frozen=True)
class WithGenerator:
    """A NumPy simulator as a function of the parameters and a seed's number."""

    function: Callable[[Floats, np.random.Generator], Any]

    def __call__(self, theta: Floats, seed: int) -> Any:
        return self.function(theta, np.random.default_rng(seed))


class CountedSimulator:
    """Runs the simulator, and keeps count of what came of it."""

    def __init__(self, model: SimulatorCode) -> None:
        self.model = model
        self.calls = 0
        self.undefined = 0
        self.failure: str | None = None
        self.simulating = False
        self.labels: Labels | None = None  # of the last outputs

    def outputs(self, theta: Floats, seed: float) -> Floats:
        """One run's summaries in the observation's order: (outputs,). NaN if the user's code raises."""
        model = self.model
        size = model.observed.shape[1]
        self.calls += 1
        self.simulating = True
        try:
            data = model.function(np.array(theta, dtype=float), int(seed))
            found, labels = model.order.arranged(data if model.summaries is None else model.summaries(data))
        except InputError:
            raise
        except (Exception, SystemExit) as error:  # whatever the user's code raises
            self.failure = self.failure or f"the simulator {raised(error)}"
            return np.full(size, np.nan)
        finally:
            self.simulating = False
        if len(found) != size:
            raise InputError(f"the simulator gives {len(found)} value(s), but the observation has {size}.")
        if self.labels is not None and labels != self.labels:
            raise InputError(
                "the simulator's labels change from call to call, and the observation has none to match "
                "them with. Give it with labels, or give the simulator's values in one order."
            )
        self.labels = labels
        if not np.isfinite(found).all():
            self.undefined += 1
        return np.asarray(found)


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
        self._noise = noise.ravel()
        self.bounds = simulator.model.bounds
        self.scale = simulator.model.scale
        self.has_residuals = simulator.model.distance is None

    def __call__(self, theta: Floats) -> float:
        distance = float(np.linalg.norm(self.residuals(theta)))
        return distance if np.isfinite(distance) else np.inf

    def residuals(self, theta: Floats) -> Floats:
        """The vector whose norm is the distance. Outside the bounds, that of the nearest point within."""
        model = self._simulator.model
        theta = np.clip(theta, *self.bounds.T)
        rows = zip(self._noise, model.observed, strict=True)
        by_row = [model.residuals(self._simulator.outputs(theta, seed), row) for seed, row in rows]
        return np.concatenate(by_row)

    def jacobian(self, theta: Floats, value: Floats | None = None) -> Floats:
        """Of the residuals, by forward differences that turn back at a bound: (values, parameters).

        Args:
            value: The residuals at `theta`, if they are known, which saves a simulation.
        """
        value = self.residuals(theta) if value is None else value
        steps = 1e-5 * self.scale * np.where(theta + 1e-5 * self.scale > self.bounds[:, 1], -1, 1)
        moved = np.array([self.residuals(theta + step) for step in np.diag(steps)])
        return np.asarray(np.nan_to_num((moved - value).T / steps, posinf=0, neginf=0))
