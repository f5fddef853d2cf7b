"""A resolved simulator scene as arrays and functions."""

from functools import cached_property, partial
from typing import Any

import numpy as np

from ..arrays import Floats
from ..scene import SimulatorScene
from ..scene.resolve_simulator import observed_table
from . import kernels
from .prior import Prior
from .response import ResponseBeliefs
from .simulators import simulator_of

# Seeds are compared with points in tiles of this many of each.
SEED_TILE, _POINT_TILE = 32, 800
_STREAMS = {"seeds": 0, "samples": 1, "pilot": 2, "rejection": 3, "hmc": 4, "predict": 5, "response": 6}


class Problem:
    """Building one checks all that a scene's text alone cannot show, and compiles nothing."""

    def __init__(self, scene: SimulatorScene) -> None:
        self.scene = scene
        self.prior = Prior(scene)
        self.simulator = simulator_of(scene)
        self.setting = kernels.Setting(
            self.prior.scaling.centre, self.prior.scaling.half_width, *observed_table(scene)
        )
        self.beliefs = ResponseBeliefs(scene, self.simulator, self.setting, self.rng("response"))

    def rng(self, purpose: str, *index: int) -> np.random.Generator:
        """A stream of its own for each purpose and batch, so that no result depends on another's size."""
        return np.random.default_rng([self.scene.seed, _STREAMS[purpose], *index])

    def draw_noise(self, rng: np.random.Generator, seeds: int) -> Floats:
        """Each observed row has noise of its own."""
        return self.simulator.draw_noise(rng, (seeds, len(self.setting.observed)))

    def call(self, kernel: Any, *arguments: Any) -> Any:
        return kernel(self.simulator, self.setting, *arguments)

    def residuals(self, noise: Floats, points: Floats) -> Floats:
        return np.asarray(kernels.in_tiles(partial(self.call, kernels.residuals), 4_096, noise, points))

    def distances(self, noise: Floats, points: Floats) -> Floats:
        """(seeds, points). NaN where the simulator is undefined."""

        def over_points(seed_tile: Floats) -> Any:
            return kernels.in_tiles(
                partial(self.call, kernels.distances, seed_tile), _POINT_TILE, points, axis=1
            )

        return np.asarray(kernels.in_tiles(over_points, SEED_TILE, noise))

    def simulate(self, thetas: Floats, inputs: Floats, rng: np.random.Generator) -> Floats:
        """Fresh runs at each of the parameters and each row of inputs: (thetas, rows, outputs)."""
        points, runs = self.prior.scaling.to_scaled(thetas), []
        for row in inputs:
            alone = self.setting._replace(inputs=row[None], observed=np.zeros_like(self.setting.observed[:1]))
            noise = self.simulator.draw_noise(rng, (len(points), 1))
            runs.append(
                kernels.in_tiles(partial(kernels.residuals, self.simulator, alone), 4_096, noise, points)
            )
        return np.stack(runs, axis=1) if runs else np.zeros((len(points), 0, self.setting.observed.shape[1]))

    def prior_density(self, points: Floats) -> Floats:
        """The prior times the beliefs' factor."""
        density = self.prior.density(points)
        density[density > 0] *= self.beliefs.factor(points[density > 0])
        return density

    @cached_property
    def prior_predictive(self) -> Floats:
        """Outputs simulated from the prior: (runs, values)."""
        rng = self.rng("pilot", 0)
        simulated = self.residuals(self.draw_noise(rng, 512), self.prior.draw(rng, 512))
        return np.asarray(simulated + self.setting.observed.ravel())
