"""A resolved simulator scene as arrays and functions: the simulator, its prior and its observation."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import jax
import numpy as np

from ..arrays import Floats
from ..errors import InputError
from ..loading.resolve_simulator import observed_table
from ..scene import SimulatorScene
from ..steps import Steps, finished
from . import kernels
from .checkpoint import Checkpoint
from .importance import Weighted
from .prior import Prior
from .response_beliefs import ResponseBeliefs
from .simulators import FunctionSimulator, Simulator

_CANDIDATES = 4_096
_LANES = 32
_USUAL_SECONDS = 3_600.0
_STREAMS = ("seeds", "samples", "pilot", "rejection", "hmc", "predict", "response", "adapt", "calibration")


class Runs(NamedTuple):
    """What came of some simulations."""

    outputs: Floats  # (runs, outputs), NaN where one failed
    failures: dict[float, str]  # by the number that its noise is made from
    lost: int = 0  # further calls, which hung or died with their worker


class Problem:
    """Building one checks all that a scene's text alone cannot show, and compiles and simulates nothing.

    Points are (points, parameters) in scaled units, and noise is (seeds, rows, noise size). Its simulations
    are for figures and predictions. A run makes its own through `Simulations`, which counts them.

    Attributes:
        inputs: Of the observed rows, (rows, inputs).
        observed: (rows, outputs).
        beliefs: About the mean response, as a factor on the prior.
        own_distance: The user's, from a simulated and an observed row.
        pilot_simulations: How many simulations a rough look may take.
        drawable: Whether the simulator is cheap enough for figures to run it.
        enough_ess: Where a rough posterior will do, it ends a run early.
    """

    pilot_simulations = 512
    drawable = True
    enough_ess = math.inf
    own_distance: Callable[[Floats, Floats], float] | None = None

    def __init__(self, scene: SimulatorScene, simulator: Simulator) -> None:
        self.scene = scene
        self.prior = Prior(scene)
        self.simulator = simulator
        self.inputs, self.observed = observed_table(scene)
        self.beliefs = ResponseBeliefs(scene, simulator, self.rng("response"))

    def for_scene(self, scene: SimulatorScene) -> "Problem":
        """The problem of another scene with the same simulator."""
        return Problem(scene, self.simulator)

    @property
    def calls_a_seed(self) -> int:
        """To simulate the whole observation. Rows at inputs are one data set, and other rows each are one."""
        return 1 if self.scene.inputs else len(self.observed)

    @property
    def distinct_rows(self) -> int:
        """Rows without inputs are all alike."""
        return len(self.observed) if self.scene.inputs else 1

    @property
    def seconds_allowed(self) -> float:
        """For a run. A scene that gives its seeds has said how much work it wants."""
        inference = self.scene.inference
        return inference.max_seconds or (math.inf if inference.seeds else _USUAL_SECONDS)

    def allow(self, seconds: float) -> None:
        """From now on, a wait for others to simulate ends in `OutOfTime` after so long."""

    def checkpoint(self) -> Checkpoint | None:
        """Where a run keeps its simulations, if they are worth keeping."""
        return None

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
    def value_names(self) -> list[str]:
        """The names of all the observed values, row after row."""
        names = self.scene.output_names
        rows = range(1, len(self.observed) + 1)
        return [f"{name} in row {row}" if len(rows) > 1 else name for row in rows for name in names]

    def rng(self, purpose: str, *index: int) -> np.random.Generator:
        """A stream of its own for each purpose and batch, so that no result depends on another's size."""
        return np.random.default_rng([self.scene.seed, _STREAMS.index(purpose), *index])

    def draw_noise(self, rng: np.random.Generator, seeds: int, rows: int | None = None) -> Floats:
        """(seeds, rows, noise size): each observed row, or each of the first `rows`, has noise of its own."""
        return self.simulator.draw_noise(rng, (seeds, rows or len(self.observed)))

    def runs(
        self,
        thetas: Floats,
        noise: Floats,
        inputs: Floats,
        checkpoint: Checkpoint | None = None,
        spare: float = math.inf,
    ) -> Steps[Runs]:
        """One call of the simulator for each row of the arguments, with `thetas` in the user's units.

        Args:
            spare: How many more calls may be made, to repeat those that were lost.
        """
        is_counted = isinstance(self.simulator, FunctionSimulator) and self.scene.inference.max_calls
        lanes = 1 if is_counted else _LANES
        found = kernels.runs(self.simulator, lanes, self.observed.shape[1], thetas, noise, inputs)
        yield from ()
        return Runs(found, {})

    def by_row(self, noise: Floats, points: Floats, inputs: Floats | None) -> tuple[Floats, Floats, Floats]:
        """The arguments of `runs` for pairs of a noise and a point.

        Args:
            inputs: (rows, inputs), or (pairs, rows, inputs). None for those of the first observed rows.
        """
        pairs, rows, size = noise.shape
        inputs = self.inputs[:rows] if inputs is None else inputs
        each = np.broadcast_to(inputs, (pairs, rows, inputs.shape[-1]))
        thetas = np.repeat(self.prior.scaling.to_user(points), rows, axis=0)
        return thetas, noise.reshape(pairs * rows, size), each.reshape(pairs * rows, inputs.shape[-1])

    def outputs(self, noise: Floats, points: Floats, inputs: Floats | None = None) -> Floats:
        """All outputs, row after row, for pairs of a noise and a point: (pairs, values)."""
        found = finished(self.runs(*self.by_row(noise, points, inputs))).outputs
        return found.reshape(len(points), noise.shape[1] * self.observed.shape[1])

    def replicates(self, thetas: Floats, rng: np.random.Generator, inputs: Floats | None = None) -> Floats:
        """A fresh observation for each of (thetas, parameters) in the user's units: (thetas, values).

        Args:
            inputs: (rows, inputs), in place of the observed ones.
        """
        noise = self.simulator.draw_noise(rng, (len(thetas), len(self.inputs if inputs is None else inputs)))
        return self.outputs(noise, self.prior.scaling.to_scaled(thetas), inputs)

    def prior_density(self, points: Floats) -> Floats:
        """The prior times the beliefs' factor: (points,)."""
        density = self.prior.density(points)
        density[density > 0] *= self.beliefs.factor(self.prior.scaling.to_user(points[density > 0]))
        return density

    @property
    def has_plain_prior(self) -> bool:
        """Whether neither a region nor a belief narrows it."""
        return not (self.prior.areas or self.beliefs.imposed)

    def from_prior(self, rng: np.random.Generator, count: int) -> Floats:
        """Draws from the prior with its region and beliefs, as (count, parameters) in the user's units."""
        prior = self.prior
        points = prior.draw(rng, count if self.has_plain_prior else max(_CANDIDATES, 16 * count))
        thetas = prior.scaling.to_user(points[prior.allows(points)])
        allowed = Weighted.of(thetas, self.beliefs.factor(thetas))
        if not len(allowed):
            raise InputError("the prior's region and the beliefs leave too little of the prior to draw from.")
        return thetas if self.has_plain_prior else allowed.resample(count, rng)

    @cached_property
    def prior_predictive(self) -> Floats:
        """Outputs simulated from the prior with its region and beliefs: (runs, values). There may be none."""
        if self.has_plain_prior:
            return self.unrestricted_predictive
        rng = self.rng("pilot", 0)
        try:
            return self.replicates(self.from_prior(rng, self.pilot_simulations), rng)
        except InputError:
            return self.unrestricted_predictive[:0]

    @cached_property
    def unrestricted_predictive(self) -> Floats:
        """The same from the parameters' own priors."""
        rng = self.rng("pilot", 0)
        count = self.pilot_simulations
        return self.outputs(self.draw_noise(rng, count), self.prior.draw(rng, count))
