"""A simulator that can only be called, in workers: NumPy code, or JAX code with parts of the user's own."""

import sys
import sysconfig
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from importlib.util import find_spec
from typing import Any, Literal

import cloudpickle
import jax
import numpy as np

from ....arrays import Floats
from ....errors import InputError, at
from ....resources import Resources
from ....scene import SimulatorScene
from ....scene.code import imported, name_of
from ...output_survey import Survey
from ...problem import Problem
from ...simulators import FunctionSimulator, Simulator
from ...tracing import OWN_RANDOMNESS
from . import tasks
from .guard import Outcome
from .objective import SimulatorCode, WithGenerator
from .optimisers import OPTIMISERS
from .regions import REGIONS
from .surrogates import SURROGATES
from .workers import WorkerPool

_TIMEOUT = 60.0
_NEEDS = {"bayesian": "bayes_opt", "neural": "sklearn"}


def is_black_box(scene: SimulatorScene, simulator: Simulator) -> bool:
    inference = scene.inference
    replaced = inference.optimiser or inference.surrogate or callable(inference.region)
    if isinstance(simulator, FunctionSimulator):
        return bool(replaced or scene.simulator.distance or simulator.program is None)
    if replaced:
        raise InputError(
            "inference: an optimiser, a surrogate or a region builder needs a simulator.function."
        )
    return False


@dataclass(frozen=True)
class _WithKey:
    simulator: FunctionSimulator

    def __call__(self, theta: Floats, seed: int) -> Any:
        with jax.enable_x64(True):
            return self._compiled(theta, np.array([float(seed)]), np.zeros(0))

    @cached_property
    def _compiled(self) -> Any:
        return jax.jit(self.simulator)


class BlackBox(Problem):
    glance = 64
    drawable = False
    row_tile = 8

    def __init__(self, scene: SimulatorScene, simulator: Simulator, resources: Resources) -> None:
        super().__init__(scene, simulator)
        inference = scene.inference
        keyed = self.simulator
        scaling = self.prior.scaling
        assert isinstance(keyed, FunctionSimulator)
        for part in (inference.optimiser, inference.surrogate):
            if isinstance(part, str) and part in _NEEDS and find_spec(_NEEDS[part]) is None:
                raise InputError(
                    f"{part} needs an extra. In a clone of priorpad: pip install '.[surrogates]'"
                )
        with at("simulator.distance"):
            distance = imported(scene.simulator.distance)
        code: tuple[Any, Any] = (
            (_WithKey(keyed), None) if keyed.program else (WithGenerator(keyed.function), keyed.summaries)
        )
        bounds = scaling.to_user(np.outer([-1, 1], np.ones(self.prior.size))).T
        self._model = SimulatorCode(
            *code,
            distance,
            keyed.order,
            self.observed,
            self._whole.heeded,
            bounds,
            self.prior.interquartile_range,
        )
        self.resources = resources
        self._pool = WorkerPool(resources, inference.timeout or _TIMEOUT)
        self._sent = [
            keyed.function,
            keyed.summaries,
            distance,
            inference.optimiser,
            inference.region,
            inference.surrogate,
        ]
        self._plain = self._pack(self._model, "box")

    def _survey(self) -> Survey:
        """A distance of the user's own gets all outputs. These are a run's first simulations."""
        rng = self.rng("pilot", 5)
        noise = self.simulator.draw_noise(rng, (3, 1))
        points = self.prior.draw(rng, 3)
        first, second = (self.outputs(noise, points) for _ in range(2))
        if np.any(np.isfinite(first + second) & ~np.isclose(first, second, 1e-6, 0)):
            raise InputError(OWN_RANDOMNESS)
        found = super()._survey()
        return found._replace(heeded=self._whole.heeded) if self._model.distance else found

    def gives_labels(self) -> bool:
        if isinstance(self.simulator, FunctionSimulator) and self.simulator.program:
            return super().gives_labels()
        theta = self.prior.scaling.to_user(self.prior.draw(self.rng("pilot", 5), 1))[0]
        [(_, outcome)] = self.outcomes(tasks.has_labels, [(theta,)])
        return outcome.value is not False

    @property
    def shape(self) -> Literal["box", "ellipsoid"]:
        asked = self.scene.inference.region
        rounded = asked == "ellipsoid" if asked else 4 < self.prior.size <= self.values
        return "ellipsoid" if rounded else "box"

    @property
    def identity(self) -> str:
        """All that the solved seeds depend on, but for the code's own text."""
        scene = self.scene
        optimiser = self.scene.inference.optimiser
        parts = scene.model_dump_json(include={"seed", "parameters", "simulator", "observed"})
        return f"{parts} {optimiser and name_of(optimiser)}"

    def outcomes(
        self, task: Callable[..., Any], jobs: Sequence[tuple[Any, ...]]
    ) -> Iterator[tuple[int, Outcome]]:
        return self._pool.outcomes(self._plain if task is tasks.simulate else self._packed, task, jobs)

    def outputs(self, noise: Floats, points: Floats, inputs: Floats | None = None) -> Floats:
        seeds = noise.ravel()
        thetas = np.repeat(self.prior.scaling.to_user(points), noise.shape[1], axis=0)
        size = int(np.clip(len(seeds) // 64, 1, 1_000))
        parts = [slice(first, first + size) for first in range(0, len(seeds), size)]
        found = np.full((len(seeds), self.observed.shape[1]), np.nan)
        failure = None
        for index, outcome in self.outcomes(tasks.simulate, [(seeds[part], thetas[part]) for part in parts]):
            found[parts[index]] = np.nan if outcome.value is None else outcome.value
            failure = failure or outcome.failure
        if failure and np.isnan(found).all() and len(seeds) >= self.glance:
            raise InputError(f"none of {len(seeds)} simulations worked: {failure}")
        return found.reshape(len(points), noise.shape[1] * self.observed.shape[1])

    def residuals(self, noise: Floats, points: Floats) -> Floats:
        if self._model.distance is None:
            return super().residuals(noise, points)
        runs = self.outputs(noise, points).reshape(len(points), *self.observed.shape)
        return np.array(
            [[self._model.gaps(*pair)[0] for pair in zip(run, self.observed, strict=True)] for run in runs]
        )

    def distances(self, noise: Floats, points: Floats) -> Floats:
        gaps = self.residuals(np.repeat(noise, len(points), axis=0), np.tile(points, (len(noise), 1)))
        return np.asarray(np.linalg.norm(gaps, axis=-1).reshape(len(noise), len(points)))

    def row_distances(self, rng: np.random.Generator, points: Floats, seeds: int) -> Floats:
        """The rows share their simulations, which would otherwise cost as many times more."""
        noise = self.simulator.draw_noise(rng, (len(points) * seeds, 1))
        runs = self.outputs(noise, np.repeat(points, seeds, axis=0))
        if self._model.distance is None:
            found = np.array([np.linalg.norm((runs - row)[:, self.heeded], axis=1) for row in self.observed])
        else:
            found = np.array([[self._model.gaps(run, row)[0] for run in runs] for row in self.observed])
        return found.reshape(len(self.observed), len(points), seeds).swapaxes(0, 1)

    def row_matches(self, rng: np.random.Generator, points: Floats, seeds: int, epsilon: float) -> Floats:
        return np.asarray(np.sum(self.row_distances(rng, points, seeds) <= epsilon, axis=-1))

    def row_calls(self, points: int, seeds: int) -> int:
        return points * seeds

    @cached_property
    def _packed(self) -> bytes:
        region = self.scene.inference.region or self.shape
        return self._pack(replace(self._model, heeded=self.heeded), region)

    def _pack(self, model: SimulatorCode, region: Any) -> bytes:
        """The user's own modules travel whole, as a worker elsewhere does not have them."""
        inference = self.scene.inference
        optimiser = _part(OPTIMISERS, inference.optimiser or "least-squares")
        work = tasks.Work(model, optimiser, _part(REGIONS, region), _part(SURROGATES, inference.surrogate))
        for code in filter(callable, self._sent):
            _send_whole(getattr(code, "__module__", None) or "")
        try:
            return bytes(cloudpickle.dumps(work))
        except Exception as error:  # whatever the user's objects raise
            raise InputError(f"the simulator cannot be sent to a worker: {error}") from None


def _part(known: dict[str, Any], chosen: Any) -> Any:
    return known[chosen] if isinstance(chosen, str) else chosen


@lru_cache
def _send_whole(name: str) -> None:
    file = getattr(sys.modules.get(name), "__file__", None) or ""
    installed = file.startswith((sysconfig.get_path("purelib"), sysconfig.get_path("stdlib")))
    if file.endswith(".py") and not installed and not name.startswith(("priorpad", "__main__")):
        cloudpickle.register_pickle_by_value(sys.modules[name])
