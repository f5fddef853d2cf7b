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
    heeded: Mask
    bounds: Floats  # (parameters, 2)
    scale: Floats

    def gaps(self, outputs: Floats, observed: Floats) -> Floats:
        """For one row: those whose norm is its distance."""
        if self.distance is None:
            return np.asarray((outputs - observed)[self.heeded])
        if not np.isfinite(outputs).all():
            return np.array([np.nan])
        with users_code("simulator.distance: it gave no single number, but"):
            return np.array([float(self.distance(outputs, observed))])


@dataclass(frozen=True)
class WithGenerator:
    function: Callable[[Floats, np.random.Generator], Any]

    def __call__(self, theta: Floats, seed: int) -> Any:
        return self.function(theta, np.random.default_rng(seed))


class CountedSimulator:
    """Runs the simulator, and keeps count of what came of it."""

    def __init__(self, model: SimulatorCode) -> None:
        self.model = model
        self.calls = self.undefined = 0
        self.failure: str | None = None
        self.simulating = False
        self.labels: Labels | None = None  # of the last outputs

    def outputs(self, theta: Floats, seed: float) -> Floats:
        model = self.model
        size = self.model.observed.shape[1]
        self.calls = self.calls + 1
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
        self.undefined += not np.isfinite(found).all()
        return np.asarray(found)


class Objective:
    """Call it with the parameters for the distance, which is infinite where the simulator fails.

    `bounds` is (parameters, 2), and `scale` is the prior's interquartile range for each.
    """

    def __init__(self, tally: CountedSimulator, noise: Floats) -> None:
        self._tally = tally
        self._noise = noise.ravel()
        self.bounds = tally.model.bounds
        self.scale = tally.model.scale
        # With a distance of the user's own, the residuals are only that distance for each row.
        self.has_residuals = tally.model.distance is None

    def __call__(self, theta: Floats) -> float:
        distance = float(np.linalg.norm(self.residuals(theta)))
        return distance if np.isfinite(distance) else np.inf

    def residuals(self, theta: Floats) -> Floats:
        """The vector whose norm is the distance. Outside the bounds, that of the nearest point within."""
        model = self._tally.model
        theta = np.clip(theta, *self.bounds.T)
        rows = zip(self._noise, model.observed, strict=True)
        return np.concatenate([model.gaps(self._tally.outputs(theta, seed), row) for seed, row in rows])

    def jacobian(self, theta: Floats, value: Floats | None = None) -> Floats:
        """By forward differences, which turn back at a bound."""
        value = self.residuals(theta) if value is None else value
        steps = 1e-5 * self.scale * np.where(theta + 1e-5 * self.scale > self.bounds[:, 1], -1, 1)
        moved = np.array([self.residuals(theta + step) for step in np.diag(steps)])
        return np.asarray(np.nan_to_num((moved - value).T / steps, posinf=0, neginf=0))
