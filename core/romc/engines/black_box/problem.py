"""A simulator that can only be called, in workers, and the checkpoint that lets its run resume.

That is NumPy code, or JAX code with parts of the user's own.
"""

import hashlib
import json
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal

import jax
import numpy as np

from ....arrays import Floats
from ....errors import InputError, at
from ....resources import Resources, cache_folder
from ....scene import SimulatorScene
from ....scene.code import imported, name_of
from ...driver import seconds_allowed
from ...outputs import Screening
from ...problem import Problem
from ...simulators import OWN_RANDOMNESS, FunctionSimulator, Simulator
from . import tasks
from .objective import SimulatorCode
from .parts import OPTIMISERS, SURROGATES
from .tasks import Outcome, Payload
from .workers import WorkerPool

_TIMEOUT = 60.0
_MOST_IN_A_JOB = 64  # simulations, all of which are lost if one hangs
_EXTRA_MODULES = {"bayesian": "bayes_opt", "neural": "sklearn"}
_TABLE = (
    "CREATE TABLE IF NOT EXISTS solved (problem, seed, starts, outcome, PRIMARY KEY (problem, seed, starts))"
)


def is_black_box(scene: SimulatorScene, simulator: Simulator) -> bool:
    """Whether it runs without gradients: NumPy code does, and so does any with a part or distance chosen."""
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
    """A JAX simulator as a function of the parameters and a seed's number, compiled in the worker."""

    simulator: FunctionSimulator

    def __call__(self, theta: Floats, seed: int) -> Any:
        with jax.enable_x64(True):
            return self._compiled(theta, np.array([float(seed)]), np.zeros(0))

    @cached_property
    def _compiled(self) -> Any:
        return jax.jit(self.simulator)


class BlackBox(Problem):
    """A `Problem` whose every simulation runs in a worker, where `resources` say."""

    pilot_simulations = 64
    drawable = False
    row_tile = 8

    def __init__(self, scene: SimulatorScene, simulator: Simulator, resources: Resources) -> None:
        super().__init__(scene, simulator)
        inference = scene.inference
        scaling = self.prior.scaling
        assert isinstance(simulator, FunctionSimulator)
        for part in (inference.optimiser, inference.surrogate):
            if isinstance(part, str) and part in _EXTRA_MODULES and find_spec(_EXTRA_MODULES[part]) is None:
                raise InputError(
                    f"{part} needs an extra. In a clone of priorpad: pip install '.[surrogates]'"
                )
        with at("simulator.distance"):
            distance = imported(scene.simulator.distance)
        in_jax = simulator.program is not None
        self._model = SimulatorCode(
            function=_WithKey(simulator) if in_jax else simulator.function,
            takes_generator=not in_jax,
            summaries=None if in_jax else simulator.summaries,  # JAX compiles them into the function
            distance=distance,
            order=simulator.order,
            observed=self.observed,
            informative=self._full_setting.informative,
            divisors=self._full_setting.scales,
            discrete=scaling.discrete,
            bounds=scaling.to_user(np.outer([-1, 1], np.ones(self.prior.size))).T,
            scale=self.prior.interquartile_range,
        )
        self.resources = resources
        self.failure: str | None = None  # the first that `outputs` has met
        optimiser = _part(OPTIMISERS, inference.optimiser or "least-squares")
        region = inference.region if callable(inference.region) else None
        work = tasks.Work(self._model, optimiser, region, _part(SURROGATES, inference.surrogate))
        self._pool = WorkerPool(resources, Payload.of(work), inference.timeout or _TIMEOUT)
        self.allow(seconds_allowed(scene))

    def allow(self, seconds: float) -> None:
        self._pool.max_wait = seconds

    def for_scene(self, scene: SimulatorScene) -> Problem:
        return BlackBox(scene, self.simulator, replace(self.resources, checkpoint=None, keeps_seeds=False))

    def _screen(self) -> Screening:
        """A distance of the user's own gets all outputs. These are a run's first simulations."""
        rng = self.rng("pilot", 5)
        noise = self.simulator.draw_noise(rng, (3, 1))
        points = self.prior.draw(rng, 3)
        first = self.outputs(noise, points)
        second = self.outputs(noise, points)
        if np.any(np.isfinite(first + second) & ~np.isclose(first, second, rtol=1e-6, atol=0)):
            raise InputError(OWN_RANDOMNESS)
        found = super()._screen()
        return found._replace(informative=self._full_setting.informative) if self._model.distance else found

    def gives_labels(self) -> bool:
        if isinstance(self.simulator, FunctionSimulator) and self.simulator.program:
            return super().gives_labels()
        theta = self.prior.scaling.to_user(self.prior.draw(self.rng("pilot", 5), 1))[0]
        [(_, outcome)] = self.outcomes(tasks.has_labels, [(theta,)])
        return outcome.value is not False

    @property
    def shape(self) -> Literal["box", "ellipsoid"]:
        """The regions' shape: as asked, or ellipsoids for over four parameters that the values pin down."""
        asked = self.scene.inference.region
        rounded = asked == "ellipsoid" if asked else 4 < self.prior.size <= self.values
        return "ellipsoid" if rounded else "box"

    @property
    def keeps_its_work(self) -> bool:
        """Whether its checkpoint outlasts the run."""
        return bool(self.resources.keeps_seeds or self.resources.checkpoint)

    @property
    def identity(self) -> str:
        """All that the solved seeds depend on, but for the code's own text."""
        scene = self.scene
        optimiser = scene.inference.optimiser
        parts = scene.model_dump_json(include={"seed", "parameters", "simulator", "observed"})
        return f"{parts} {optimiser and name_of(optimiser)} {scene.prior_correlation} {scene.inference.scale}"

    def outcomes(
        self, task: Callable[..., Any], jobs: Sequence[tuple[Any, ...]]
    ) -> Iterator[tuple[int, Outcome]]:
        """Run one of `tasks` on each job's arguments, and give the job's index and outcome as they come."""
        # The screening simulates in order to learn which outputs count, so simulating cannot wait for it.
        pilot = None if task is tasks.simulate else tasks.Pilot(self.informative, self.scales, self.shape)
        return self._pool.outcomes(pilot, task, jobs)

    def outputs(self, noise: Floats, points: Floats, inputs: Floats | None = None) -> Floats:
        seeds = noise.ravel()
        thetas = np.repeat(self.prior.scaling.to_user(points), noise.shape[1], axis=0)
        size = int(np.clip(len(seeds) // 64, 1, _MOST_IN_A_JOB))
        parts = [slice(first, first + size) for first in range(0, len(seeds), size)]
        found = np.full((len(seeds), self.observed.shape[1]), np.nan)
        failure = None
        for index, outcome in self.outcomes(tasks.simulate, [(seeds[part], thetas[part]) for part in parts]):
            found[parts[index]] = np.nan if outcome.value is None else outcome.value
            failure = failure or outcome.failure
        self.failure = self.failure or failure
        if failure and np.isnan(found).all() and len(seeds) >= self.pilot_simulations:
            raise InputError(f"none of {len(seeds)} simulations worked: {failure}")
        return found.reshape(len(points), noise.shape[1] * self.observed.shape[1])

    def residuals(self, noise: Floats, points: Floats) -> Floats:
        if self._model.distance is None:
            return super().residuals(noise, points)
        runs = self.outputs(noise, points).reshape(len(points), *self.observed.shape)
        code = self._scaled_model
        return np.array([[code.residuals(values, row)[0] for row, values in enumerate(run)] for run in runs])

    def distances(self, noise: Floats, points: Floats) -> Floats:
        gaps = self.residuals(np.repeat(noise, len(points), axis=0), np.tile(points, (len(noise), 1)))
        return np.asarray(np.linalg.norm(gaps, axis=-1).reshape(len(noise), len(points)))

    def row_distances(self, rng: np.random.Generator, points: Floats, seeds: int) -> Floats:
        """The rows share their simulations, which would otherwise cost as many times more."""
        noise = self.simulator.draw_noise(rng, (len(points) * seeds, 1))
        runs = self.outputs(noise, np.repeat(points, seeds, axis=0))
        if self._model.distance is None:
            gaps = ((runs - row) / scales for row, scales in zip(self.observed, self.scales, strict=True))
            found = np.array([np.linalg.norm(each[:, self.informative], axis=1) for each in gaps])
        else:
            rows = range(len(self.observed))
            found = np.array([[self._scaled_model.residuals(run, row)[0] for run in runs] for row in rows])
        return found.reshape(len(self.observed), len(points), seeds).swapaxes(0, 1)

    def row_matches(self, rng: np.random.Generator, points: Floats, seeds: int, epsilon: float) -> Floats:
        return np.asarray(np.sum(self.row_distances(rng, points, seeds) <= epsilon, axis=-1))

    def row_calls(self, points: int, seeds: int) -> int:
        return points * seeds

    @cached_property
    def _scaled_model(self) -> SimulatorCode:
        return replace(self._model, informative=self.informative, divisors=self.scales)


def _part(known: dict[str, Any], chosen: Any) -> Any:
    return known[chosen] if isinstance(chosen, str) else chosen


class Checkpoint:
    """One problem's solved seeds, in an SQLite file that may hold those of several.

    Args:
        path: The user's file. Left out, one in the cache folder, whose failures are passed over.
        identity: All that the seeds depend on.
    """

    def __init__(self, path: Path | None, identity: str) -> None:
        self._named_by_user = path is not None
        self._path = path or cache_folder("seeds") / "solved.sqlite"
        self._key = hashlib.sha256(identity.encode()).hexdigest()

    def read(self) -> dict[tuple[int, int], Outcome]:
        """All that are stored, by seed and number of starts."""
        rows = self._execute("SELECT seed, starts, outcome FROM solved WHERE problem = ?", [self._key])
        found = {(seed, starts): Outcome(*json.loads(text)) for seed, starts, text in rows}
        return {key: outcome._replace(value=np.array(outcome.value)) for key, outcome in found.items()}

    def write(self, solved: dict[tuple[int, int], Outcome]) -> None:
        """Store outcomes by seed and number of starts."""
        rows = []
        for (seed, starts), outcome in solved.items():
            text = json.dumps([outcome.value.tolist(), outcome.calls, outcome.undefined, outcome.failure])
            rows.append((self._key, seed, starts, text))
        self._execute("INSERT OR REPLACE INTO solved VALUES (?, ?, ?, ?)", *rows)

    def forget(self) -> None:
        """Drop this problem's seeds."""
        self._execute("DELETE FROM solved WHERE problem = ?", [self._key])

    def _execute(self, statement: str, *rows: Sequence[Any]) -> list[Any]:
        """Where the cache's own file is full or damaged, the run goes on with no seeds kept."""
        if not self._named_by_user:
            with suppress(OSError):
                self._path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with closing(sqlite3.connect(self._path, timeout=30)) as file, file:
                file.execute(_TABLE)
                if len(rows) == 1:
                    return file.execute(statement, rows[0]).fetchall()
                file.executemany(statement, rows)
        except sqlite3.Error as error:
            if self._named_by_user:
                raise InputError(f"checkpoint: cannot use {str(self._path)!r}: {error}.") from None
            if error.sqlite_errorcode in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                with suppress(OSError):
                    self._path.unlink()
        return []
