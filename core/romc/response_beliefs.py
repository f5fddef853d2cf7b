"""Beliefs about a simulator's mean response to its inputs, as a factor on the prior."""

from collections.abc import Callable
from functools import cached_property, partial

import jax
import numpy as np
from jax import Array

from ..arrays import Floats, Mask
from ..beliefs.conflicts import conflicts
from ..beliefs.direction_costs import penalty
from ..beliefs.field import Field
from ..beliefs.kinds import field_of
from ..beliefs.kinds.direction import penalty_table
from ..beliefs.slopes import holds
from ..findings import Finding
from ..loading.resolve_simulator import observed_table
from ..scene import Scaling, SimulatorScene
from ..space import Space
from .kernels import compiled, in_tiles
from .simulators import Simulator

SMOOTHING = 0.05
_NOISE_DRAWS = 16
_PLACES = 64  # at which a belief is seen to hold
_THETA_TILE = 256
_PLACE_TILE = 8
# It is told the simulator calls before they are made.
Charge = Callable[[int], None]


class ResponseBeliefs:
    """The mean is taken over common random numbers, and scaled by the observed outputs' span.

    Parameters that obey at every place, each under a noise of its own, are spared the mean.
    """

    def __init__(self, scene: SimulatorScene, simulator: Simulator, rng: np.random.Generator) -> None:
        self._simulator = simulator
        self._noise = simulator.draw_noise(rng, (_NOISE_DRAWS,))
        self.fields: list[Field] = []
        self.conflicts: list[Finding] = []
        if scene.beliefs:
            inputs, observed = observed_table(scene)
            self._half_span = np.ptp(observed) / 2 or np.abs(observed).max() or 1.0
            self._scaling = Scaling.of(scene.ranges)
            space = Space(scene.names, self._scaling, self._scaling.to_scaled(inputs))
            self.fields = [field_of(belief, space, f"beliefs[{i}]") for i, belief in enumerate(scene.beliefs)]
            self.conflicts = conflicts(self.fields, space)

    @property
    def imposed(self) -> bool:
        return any(field.belief.imposed for field in self.fields)

    @property
    def holding_calls(self) -> int:
        """The most that `holding` takes for each point, a derivative counting as one."""
        places = sum(len(field.demand(_PLACES).points) * len(self._scaling.centre) for field in self.fields)
        return places * (1 + _NOISE_DRAWS)

    @property
    def factor_calls(self) -> int:
        """The same for `factor`."""
        return len(self._table) * len(self._scaling.centre) * (1 + _NOISE_DRAWS)

    def factor(self, thetas: Floats, charge: Charge = lambda calls: None) -> Floats:
        """exp(−Σ λ · mean Err), from (points, parameters) in the user's units to (points,)."""
        if not self.imposed:
            return np.ones(len(thetas))
        inputs = len(self._scaling.centre)
        directions = self._table[:, inputs:-2].T[:, None]
        rising, level = self._table[:, -2:].T

        def factors(gradients: Floats) -> Floats:
            costs: Floats = penalty(gradients.transpose(2, 0, 1), directions, rising, level, SMOOTHING)
            return np.exp(-costs)

        return self._judged(factors, thetas, self._table[:, :inputs], charge)

    def holding(self, thetas: Floats, charge: Charge) -> list[Mask]:
        """For each belief, whether it visibly holds at each of the parameters."""
        demands = [(field.demand(_PLACES), field.area.share) for field in self.fields]
        return [
            self._judged(partial(holds, demand, share), thetas, demand.points, charge)
            for demand, share in demands
        ]

    @cached_property
    def _table(self) -> Floats:
        return penalty_table(self.fields, np.ones(len(self._scaling.centre)), most=32)

    def _judged(
        self, judge: Callable[[Floats], Floats], thetas: Floats, places: Floats, charge: Charge
    ) -> Floats:
        """What `judge` makes of the mean's gradients, which is 1 where they obey."""
        charge(len(thetas) * places.size)
        own_noise = self._noise[np.arange(len(places)) % _NOISE_DRAWS]
        found = np.array(judge(self._gradients(thetas, places, own_noise)))
        doubtful = thetas[found < 1]
        if len(doubtful):
            charge(len(doubtful) * places.size * _NOISE_DRAWS)
            each = (self._gradients(doubtful, places, np.tile(one, (len(places), 1))) for one in self._noise)
            found[found < 1] = judge(np.asarray(sum(each)) / _NOISE_DRAWS)
        return found

    def _gradients(self, thetas: Floats, places: Floats, noise: Floats) -> Floats:
        """(points, places, inputs), in scaled units."""

        def over_places(theta_tile: Floats) -> Floats:
            kernel = partial(_gradients, self._simulator, theta_tile)
            return in_tiles(kernel, _PLACE_TILE, self._scaling.to_user(places), noise, axis=1)

        found = np.nan_to_num(in_tiles(over_places, _THETA_TILE, thetas))
        return np.asarray(found * self._scaling.half_width / self._half_span)


@compiled
def _gradients(simulator: Simulator, thetas: Array, inputs: Array, noise: Array) -> Array:
    def response(x: Array, own_noise: Array, theta: Array) -> Array:
        return simulator(theta, own_noise, x)[0]

    over_places = jax.vmap(jax.jacfwd(response), (0, 0, None))
    gradients: Array = jax.vmap(over_places, (None, None, 0))(inputs, noise, thetas)
    return gradients
