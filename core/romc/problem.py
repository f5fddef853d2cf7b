"""A resolved simulator scene as arrays and functions: the ABC distance, and the prior with its beliefs."""

import math
from functools import cached_property, partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from .. import limits
from ..arrays import Floats, Mask
from ..beliefs.conflicts import conflicts
from ..beliefs.direction_costs import penalty
from ..beliefs.field import Field
from ..beliefs.kinds import field_of
from ..beliefs.kinds.direction import penalty_table
from ..beliefs.slopes import holds
from ..errors import InputError
from ..findings import Finding
from ..loading.resolve_simulator import observed_table
from ..scene import Scaling, SimulatorScene
from ..space import Space
from . import kernels
from .importance import Weighted
from .kernels import Setting, compiled, in_tiles
from .outputs import Screening, automatic_scales, robust_sd, screen_outputs, without_collapse
from .prior import Prior
from .simulators import FormulaSimulator, FunctionSimulator, Simulator

# Seeds are compared with points in tiles of this many of each.
SEED_TILE = 32
_CANDIDATES = 4_096
_NARROWED_RUNS = 512
_POINT_TILE = 800
ROW_POINTS = 32  # where rows are matched apart, these many share their noise
_STREAMS = ("seeds", "samples", "pilot", "rejection", "hmc", "predict", "response", "adapt", "calibration")
SMOOTHING = 0.05
_NOISE_DRAWS = 16
_THETA_TILE = 256
_INPUT_TILE = 8


class Problem:
    """A simulator, its prior and its observation.

    Building one checks all that a scene's text alone cannot show, and compiles and simulates nothing.
    Points are (points, parameters) in scaled units, and noise is (seeds, rows, noise size).

    Attributes:
        observed: (rows, outputs).
        beliefs: About the mean response, as a factor on the prior.
        pilot_simulations: How many simulations a rough look may take.
        drawable: Whether the simulator is cheap enough for figures to run it.
        enough_ess: Where a rough posterior will do, it ends a run before its engine would.
    """

    pilot_simulations = 512
    drawable = True
    enough_ess = math.inf

    def __init__(self, scene: SimulatorScene, simulator: Simulator) -> None:
        self.scene = scene
        self.prior = Prior(scene)
        self.simulator = simulator
        inputs, self.observed = observed_table(scene)
        all_outputs = np.ones(self.observed.shape[1], dtype=bool)
        self._full_setting = kernels.Setting(
            self.prior.scaling.arrays, inputs, self.observed, all_outputs, np.ones_like(self.observed)
        )
        self.beliefs = ResponseBeliefs(scene, self.simulator, self._full_setting, self.rng("response"))

    def for_scene(self, scene: SimulatorScene) -> "Problem":
        """The problem of another scene with the same simulator."""
        return Problem(scene, self.simulator)

    def allow(self, seconds: float) -> None:
        """From now on, a wait for others to simulate ends in `OutOfTime` after so long."""

    @cached_property
    def screening(self) -> Screening:
        """Which outputs count, and where rare ones move. The first use runs the simulator."""
        return self._screen()

    @property
    def informative(self) -> Mask:
        """Which outputs count in the distance: (outputs,)."""
        return self.screening.informative

    @cached_property
    def scales(self) -> Floats:
        """What the distance divides each value by: (rows, outputs). The first use may run the simulator."""
        asked = self.scene.inference.scale
        shape = self.observed.shape
        if asked != "auto":
            return np.resize(asked if isinstance(asked, tuple) else 1.0, shape)
        # Rows without inputs are all alike.
        observed = self.observed if self.scene.inputs else np.median(self.observed, axis=0, keepdims=True)
        rng = self.rng("pilot", 7)

        def draw_noise(count: int) -> Floats:
            return self.simulator.draw_noise(rng, (count, len(observed)))

        with np.errstate(all="ignore"):
            found = automatic_scales(
                self.outputs, draw_noise, self.prior, observed.ravel(), self.pilot_simulations, rng
            )
            if len(observed) == len(self.observed):
                found = without_collapse(found, self.outputs, draw_noise, self.prior, observed.ravel(), rng)
            else:
                # Next to no noise matches the median best, but the rows show how much there is.
                found = np.maximum(found, robust_sd(self.observed - observed))
        return np.resize(found, shape)

    @property
    def distinct_scales(self) -> list[float]:
        """The scales to show: one for each output, unless they differ from row to row."""
        alike = np.all(self.scales == self.scales[0])
        return list(self.scales[0] if alike else self.scales.flat)

    def _screen(self) -> Screening:
        rng = self.rng("pilot", 2)
        noise = self.simulator.draw_noise(rng, (self.pilot_simulations, 1))
        found = screen_outputs(self.outputs, noise, self.prior, self.observed[0], rng)
        if isinstance(self.simulator, FunctionSimulator):
            return found
        # Formulas show what they depend on.
        if isinstance(self.simulator, FormulaSimulator) and any(self.simulator.informative):
            return found._replace(informative=np.array(self.simulator.informative))
        return found._replace(informative=self._full_setting.informative)

    def gives_labels(self) -> bool:
        """Whether the outputs come with names of their own."""
        simulator = self.simulator
        if not isinstance(simulator, FunctionSimulator):
            return True
        labels = []

        def note_labels(theta: jax.Array, key: jax.Array) -> None:
            labels.append(simulator.labelled(theta, key).labels)

        with jax.enable_x64(True):
            jax.eval_shape(note_labels, np.zeros(self.prior.size), jax.random.key(0))
        return labels[0] is not None

    @property
    def values(self) -> int:
        """How many observed values the distance is over."""
        return len(self.observed) * int(self.informative.sum())

    @property
    def value_names(self) -> list[str]:
        """The names of all the observed values, row after row."""
        names = self.scene.output_names
        rows = range(1, len(self.observed) + 1)
        return [f"{name} in row {row}" if len(rows) > 1 else name for row in rows for name in names]

    @property
    def row_tile(self) -> int:
        """How many seeds for each row are simulated side by side."""
        return int(np.clip(16_384 // self.observed.size, 32, 2_048))

    @property
    def setting(self) -> kernels.Setting:
        """What the kernels take beside the simulator."""
        return self._full_setting._replace(informative=self.informative, scales=self.scales)

    def suits_boxes(self, most_parameters: int) -> bool:
        """Whether it is small enough for pooled boxes."""
        return self.prior.size <= most_parameters and self.observed.size <= limits.BOXED_VALUES

    def rng(self, purpose: str, *index: int) -> np.random.Generator:
        """A stream of its own for each purpose and batch, so that no result depends on another's size."""
        return np.random.default_rng([self.scene.seed, _STREAMS.index(purpose), *index])

    def draw_noise(self, rng: np.random.Generator, seeds: int) -> Floats:
        """(seeds, rows, noise size): each observed row has noise of its own."""
        return self.simulator.draw_noise(rng, (seeds, len(self.observed)))

    def call(self, kernel: Any, *arguments: Any) -> Any:
        """Run a compiled kernel on this simulator and setting."""
        return kernel(self.simulator, self.setting, *arguments)

    def outputs(self, noise: Floats, points: Floats, inputs: Floats | None = None) -> Floats:
        """All outputs, row after row, for pairs of a noise and a point: (pairs, values).

        Args:
            inputs: (rows, inputs). Left out, those of as many observed rows as the noise has.
        """
        rows = noise.shape[1]
        inputs = self._full_setting.inputs[:rows] if inputs is None else inputs
        against_zero = self._full_setting._replace(
            inputs=inputs,
            observed=np.zeros_like(self.observed[:rows]),
            scales=np.ones_like(self.observed[:rows]),
        )
        kernel = partial(kernels.residuals, self.simulator, against_zero)
        tile = max(64, 4_096 // math.ceil(self.observed.size / 64))
        return np.asarray(kernels.in_tiles(kernel, tile, noise, points))

    def residuals(self, noise: Floats, points: Floats) -> Floats:
        """Output minus observation over the scale, for the informative outputs.

        Args:
            noise: Shape (pairs, rows, noise size).
            points: Scaled, (pairs, parameters).

        Returns:
            Shape (pairs, values).
        """
        gaps = (self.outputs(noise, points) - self.observed.ravel()) / self.scales.ravel()
        return np.asarray(gaps[:, np.tile(self.informative, len(self.observed))])

    def distances(self, noise: Floats, points: Floats) -> Floats:
        """The distance d_i(θ) for every seed at every point.

        Args:
            noise: Shape (seeds, rows, noise size).
            points: Scaled, (points, parameters).

        Returns:
            Shape (seeds, points). NaN where the simulator is undefined.
        """

        def over_points(seed_tile: Floats) -> Any:
            return kernels.in_tiles(
                partial(self.call, kernels.distances, seed_tile), _POINT_TILE, points, axis=1
            )

        return np.asarray(kernels.in_tiles(over_points, SEED_TILE, noise))

    def row_distances(self, rng: np.random.Generator, points: Floats, seeds: int) -> Floats:
        """Each observed row's distance from fresh simulations.

        Args:
            rng: For their noise.
            points: Scaled, (points, parameters).
            seeds: How many are made at each point.

        Returns:
            Shape (points, rows, seeds).
        """
        found = []
        for _ in range(0, seeds, self.row_tile):
            kernel = partial(self.call, kernels.row_distances, self.draw_noise(rng, self.row_tile))
            found.append(kernels.in_tiles(kernel, ROW_POINTS, points))
        return np.concatenate(found, axis=-1)[..., :seeds]

    def row_matches(self, rng: np.random.Generator, points: Floats, seeds: int, epsilon: float) -> Floats:
        """How many of `seeds` fresh simulations are within ε of each observed row: (points, rows)."""

        def count(tile: Floats) -> Any:
            full_tiles, rest = divmod(seeds, self.row_tile)
            matches = 0
            for _ in range(full_tiles):
                matches += self.call(kernels.row_matches, self.draw_noise(rng, self.row_tile), tile, epsilon)
            if rest:
                matches += np.sum(self.row_distances(rng, tile, rest) <= epsilon, axis=-1)
            return matches

        return np.asarray(kernels.in_tiles(count, ROW_POINTS, points))

    def row_calls(self, points: int, seeds: int) -> int:
        """The simulator calls that `row_distances` or `row_matches` takes."""
        return points * seeds * len(self.observed)

    def simulate(self, thetas: Floats, inputs: Floats, rng: np.random.Generator) -> Floats:
        """Fresh runs at each of the parameters and each row of inputs: (thetas, rows, outputs).

        Args:
            thetas: (thetas, parameters), in the user's units.
            inputs: (rows, inputs).
        """
        points = self.prior.scaling.to_scaled(thetas)
        runs = [
            self.outputs(self.simulator.draw_noise(rng, (len(points), 1)), points, row[None])
            for row in inputs
        ]
        return np.stack(runs, axis=1) if runs else np.zeros((len(points), 0, self.observed.shape[1]))

    def replicates(self, thetas: Floats, rng: np.random.Generator) -> Floats:
        """A fresh observation for each of (thetas, parameters) in the user's units: (thetas, all values)."""
        return self.outputs(self.draw_noise(rng, len(thetas)), self.prior.scaling.to_scaled(thetas))

    def prior_density(self, points: Floats) -> Floats:
        """The prior times the beliefs' factor: (points,)."""
        density = self.prior.density(points)
        density[density > 0] *= self.beliefs.factor(points[density > 0])
        return density

    @property
    def has_plain_prior(self) -> bool:
        """Whether neither a region nor a belief narrows it."""
        return not (self.prior.areas or self.beliefs.imposed)

    def from_prior(self, rng: np.random.Generator, count: int) -> Floats:
        """Draws from the prior with its region and beliefs, as (count, parameters) in the user's units."""
        prior = self.prior
        points = prior.draw(rng, count if self.has_plain_prior else max(_CANDIDATES, 16 * count))
        points = points[prior.allows(points)]
        allowed = Weighted.of(points, self.beliefs.factor(points))
        if not len(allowed):
            raise InputError("the prior's region and the beliefs leave too little of the prior to draw from.")
        return prior.scaling.to_user(points if self.has_plain_prior else allowed.resample(count, rng))

    @cached_property
    def prior_predictive(self) -> Floats:
        """Outputs simulated from the prior with its region and beliefs: (runs, values). There may be none."""
        if self.has_plain_prior:
            return self.unrestricted_predictive
        rng = self.rng("pilot", 0)
        try:
            return self.replicates(self.from_prior(rng, min(self.pilot_simulations, _NARROWED_RUNS)), rng)
        except InputError:
            return self.unrestricted_predictive[:0]

    @cached_property
    def unrestricted_predictive(self) -> Floats:
        """The same from the parameters' own priors."""
        rng = self.rng("pilot", 0)
        return self.outputs(
            self.draw_noise(rng, self.pilot_simulations), self.prior.draw(rng, self.pilot_simulations)
        )


class ResponseBeliefs:
    """Beliefs about the mean response to the inputs, as a factor on the prior.

    The mean is taken over common random numbers, and scaled by the observed outputs' span.
    """

    def __init__(
        self, scene: SimulatorScene, simulator: Simulator, setting: Setting, rng: np.random.Generator
    ) -> None:
        self._simulator = simulator
        self._setting = setting
        self._noise = simulator.draw_noise(rng, (_NOISE_DRAWS,))
        self.fields: list[Field] = []
        self.conflicts: list[Finding] = []
        if scene.beliefs:
            self._scaling = Scaling.of(scene.ranges)
            space = Space(scene.names, self._scaling, self._scaling.to_scaled(setting.inputs))
            self.fields = [field_of(belief, space, f"beliefs[{i}]") for i, belief in enumerate(scene.beliefs)]
            self.conflicts = conflicts(self.fields, space)

    @property
    def imposed(self) -> bool:
        return any(field.belief.imposed for field in self.fields)

    def factor(self, points: Floats) -> Floats:
        """exp(−Σ λ · mean Err), from scaled (points, parameters) to (points,)."""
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
