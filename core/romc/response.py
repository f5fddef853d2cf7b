"""Beliefs about a simulator's mean response to its inputs, as a factor on the prior."""

from functools import cached_property, partial

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ..arrays import Floats
from ..beliefs.conflicts import conflicts
from ..beliefs.direction_costs import penalty
from ..beliefs.direction_tests import holds
from ..beliefs.field import Field
from ..beliefs.kinds import field_of
from ..beliefs.kinds.direction import penalty_table
from ..scene import Scaling, SimulatorScene
from ..space import Space
from .kernels import Setting, compiled, in_tiles
from .simulators import Simulator

SMOOTHING = 0.05
_NOISE_DRAWS = 16
_THETA_TILE = 256
_INPUT_TILE = 8


class ResponseBeliefs:
    """The mean response is taken over fixed draws of the noise, and scaled by the observed outputs' span."""

    def __init__(
        self, scene: SimulatorScene, simulator: Simulator, setting: Setting, rng: np.random.Generator
    ) -> None:
        self._simulator = simulator
        self._setting = setting
        self._noise = simulator.draw_noise(rng, (_NOISE_DRAWS,))
        self.fields: list[Field] = []
        self.conflicts: list[str] = []
        if scene.beliefs:
            self._scaling = Scaling.of(scene.ranges)
            space = Space(scene.names, self._scaling, self._scaling.to_scaled(setting.inputs))
            self.fields = [field_of(belief, space, f"beliefs[{i}]") for i, belief in enumerate(scene.beliefs)]
            self.conflicts = conflicts(self.fields, space)

    @property
    def imposed(self) -> bool:
        return any(field.belief.imposed for field in self.fields)

    def factor(self, points: Floats) -> Floats:
        """exp(−Σ λ · mean Err) at scaled parameters."""
        if not self.imposed:
            return np.ones(len(points))
        inputs = len(self._scaling.centre)
        places = self._table[:, :inputs]
        directions = self._table[:, inputs:-2]
        rising, level = self._table[:, -2:].T
        gradients = self._gradients(points, places).transpose(2, 0, 1)
        return np.asarray(np.exp(-penalty(gradients, directions.T[:, None], rising, level, SMOOTHING)))

    def holding(self, points: Floats) -> list[Floats]:
        """For each belief, whether it visibly holds at each of the scaled parameters."""
        demands = [(field.demand(64), field.area.share) for field in self.fields]
        return [holds(demand, share, self._gradients(points, demand.points)) for demand, share in demands]

    def calls(self, points: int) -> int:
        """The simulator calls that `factor` takes, a derivative counting as one."""
        return points * len(self._table) * _NOISE_DRAWS * len(self._scaling.centre) if self.imposed else 0

    @cached_property
    def _table(self) -> Floats:
        return penalty_table(self.fields, np.ones(len(self._scaling.centre)), most=32)

    def _gradients(self, points: Floats, places: Floats) -> Floats:
        """(points, places, inputs), in scaled units."""
        thetas = self._setting.scaling.to_user(points, np)
        observed = self._setting.observed

        def over_places(theta_tile: Floats) -> Floats:
            kernel = partial(_mean_gradients, self._simulator, self._noise, theta_tile)
            return np.asarray(in_tiles(kernel, _INPUT_TILE, self._scaling.to_user(places), axis=1))

        half_span = np.ptp(observed) / 2 or np.abs(observed).max() or 1.0
        return np.asarray(
            np.nan_to_num(in_tiles(over_places, _THETA_TILE, thetas)) * self._scaling.half_width / half_span
        )


@compiled
def _mean_gradients(simulator: Simulator, noise: Array, thetas: Array, inputs: Array) -> Array:
    def mean_response(x: Array, theta: Array) -> Array:
        return jnp.mean(jax.vmap(simulator, (None, 0, None))(theta, noise, x))

    gradients: Array = jax.vmap(jax.vmap(jax.jacfwd(mean_response), (0, None)), (None, 0))(inputs, thetas)
    return gradients
