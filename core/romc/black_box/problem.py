"""A simulator that can only be called, in workers: NumPy code, or JAX code with parts of the user's own."""

import hashlib
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from importlib.util import find_spec
from time import monotonic
from typing import Any

import jax
import numpy as np

from ...arrays import Floats
from ...errors import InputError, at
from ...labels import Labels
from ...resources import Resources
from ...scene import SimulatorScene
from ...scene.code import imported, name_of
from ...steps import Steps
from ..calls import OutOfCalls, Simulations
from ..checkpoint import Checkpoint
from ..distance import Distance
from ..problem import Problem, Runs
from ..simulators import FunctionSimulator, Simulator
from . import tasks
from .objective import LABELS_CHANGE, SimulatorCode
from .parts import OPTIMISERS, SURROGATES
from .tasks import Outcome, Payload, Proposed, Terms
from .workers import WorkerPool

_TIMEOUT = 60.0
_MOST_IN_A_JOB = 32  # simulations
_REPORT_SECONDS = 0.5
_RECHECKED = 32  # one stored job in so many is run again, as the code may have changed
_ALL_FAILED = 8  # so many first simulations show that none will work
_EXTRA_MODULES = {"bayesian": "bayes_opt", "neural": "sklearn"}
_Job = tuple[Any, ...]


def is_black_box(scene: SimulatorScene, simulator: Simulator) -> bool:
    """Whether it runs in workers: NumPy code does, and so does any with a part or distance chosen."""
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
    """A `Problem` whose every simulation runs in a worker, where `resources` say.

    Attributes:
        has_optimiser: Whether seeds are solved one by one in the workers.
    """

    pilot_simulations = 64
    drawable = False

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
            self.own_distance = imported(scene.simulator.distance)
        in_jax = simulator.program is not None
        model = SimulatorCode(
            function=_WithKey(simulator) if in_jax else simulator.function,
            takes_generator=not in_jax,
            summaries=None if in_jax else simulator.summaries,  # JAX compiles them into the function
            distance=self.own_distance,
            order=simulator.order,
            observed=self.observed,
            informative=np.ones(self.observed.shape[1], dtype=bool),
            divisors=np.ones_like(self.observed),
            discrete=scaling.discrete,
            bounds=scaling.to_user(np.outer([-1, 1], np.ones(self.prior.size))).T,
            scale=self.prior.interquartile_range,
        )
        self.resources = resources
        optimiser = _part(OPTIMISERS, inference.optimiser) or (
            self.own_distance and OPTIMISERS["nelder-mead"]
        )
        self.has_optimiser = optimiser is not None
        region = inference.region if callable(inference.region) else None
        work = tasks.Work(model, optimiser, region, _part(SURROGATES, inference.surrogate))
        self._pool = WorkerPool(resources, Payload.of(work), inference.timeout or _TIMEOUT)
        self._labels: Labels | None = None
        self._has_worked = False
        self._reported = 0.0
        self.allow(self.seconds_allowed)

    def allow(self, seconds: float) -> None:
        self._pool.max_wait = seconds

    def for_scene(self, scene: SimulatorScene) -> Problem:
        return BlackBox(scene, self.simulator, replace(self.resources, checkpoint=None, keeps_seeds=False))

    def checkpoint(self) -> Checkpoint:
        scene = self.scene
        optimiser = scene.inference.optimiser
        parts = scene.model_dump_json(include={"seed", "parameters", "simulator", "observed"})
        identity = f"{parts} {optimiser and name_of(optimiser)}"
        return Checkpoint(self.resources.checkpoint, identity, lasting=self.resources.keeps_seeds)

    def gives_labels(self) -> bool:
        is_traced = isinstance(self.simulator, FunctionSimulator) and self.simulator.program
        return super().gives_labels() if is_traced else self._labels is not None

    def runs(
        self,
        thetas: Floats,
        noise: Floats,
        inputs: Floats,
        checkpoint: Checkpoint | None = None,
        spare: float = math.inf,
    ) -> Steps[Runs]:
        seeds = noise[:, 0]
        found = np.full((len(seeds), self.observed.shape[1]), np.nan)
        failures: dict[float, str] = {}
        lost = 0
        size = int(np.clip(len(seeds) // _MOST_IN_A_JOB, 1, _MOST_IN_A_JOB))
        parts = [slice(first, min(first + size, len(seeds))) for first in range(0, len(seeds), size)]
        while parts:
            jobs = [(seeds[part], thetas[part]) for part in parts]
            outcomes = yield from self._remembered(None, tasks.simulate, jobs, checkpoint, found.shape[1])
            again = []
            for part, outcome in zip(parts, outcomes, strict=True):
                failures |= outcome.failures or {}
                count = part.stop - part.start
                if outcome.value is not None:
                    found[part] = outcome.value
                elif count > 1 and lost + count <= spare:  # so that only the one at fault is lost
                    lost += count
                    again += [slice(place, place + 1) for place in range(part.start, part.stop)]
                else:
                    failures |= dict.fromkeys(seeds[part].tolist(), outcome.loss or "")
            parts = again
        self._has_worked |= len(failures) < len(set(seeds.tolist()))
        if not self._has_worked and len(seeds) >= _ALL_FAILED:
            raise InputError(f"none of {len(seeds)} simulations worked: {next(iter(failures.values()))}")
        return Runs(found, failures, lost)

    def solve(
        self,
        simulations: Simulations,
        distance: Distance,
        noise: Floats,
        starts: Floats,
        rng: np.random.Generator,
    ) -> Steps[tuple[Floats, Floats]]:
        """By the scene's optimiser.

        Args:
            starts: Scaled, (seeds, starts, parameters).

        Returns:
            As many of each seed's best optima, in that shape, and their distances (seeds, starts).
        """
        scaling = self.prior.scaling
        jobs = list(zip(noise, scaling.to_user(starts), rng.spawn(len(noise)), strict=True))
        width = self.prior.size + 1
        outcomes = yield from self._counted(simulations, distance, tasks.solve, jobs, width)
        table = np.tile([*scaling.to_user(np.zeros(self.prior.size)), np.inf], (*starts.shape[:2], 1))
        for rows, outcome in zip(table, outcomes, strict=True):
            if (found := outcome.value) is not None:
                # One for each start keeps its place, by which the guides are told apart.
                rows[:] = (
                    found if len(found) == len(rows) else np.resize(found[found[:, -1].argsort()], rows.shape)
                )
        return np.clip(scaling.to_scaled(table[..., :-1]), -1, 1), table[..., -1]

    def propose(
        self,
        simulations: Simulations,
        distance: Distance,
        noise: Floats,
        optima: Sequence[Floats],
        epsilon: float,
        count: int,
        rng: np.random.Generator,
    ) -> Steps[Proposed]:
        """About `count` points for each seed, from the user's regions around its optima, in scaled units."""
        prior = self.prior
        scaling = prior.scaling
        # A surrogate knows nothing far from its region.
        of_prior = 0 if self.scene.inference.surrogate else int(tasks.PRIOR_SHARE * count)
        jobs = [
            (each, scaling.to_user(own), epsilon, count, scaling.to_user(prior.draw(rng, of_prior)), stream)
            for each, own, stream in zip(noise, optima, rng.spawn(len(noise)), strict=True)
        ]
        outcomes = yield from self._counted(simulations, distance, tasks.propose, jobs)
        none = np.zeros(0, dtype=int)
        parts = [
            Proposed(np.zeros((0, prior.size)), none, none, none > 0, none, np.zeros((0, 1, prior.size)))
        ]
        regions = 0
        for owner, outcome in enumerate(outcomes):
            if (found := outcome.value) is not None:
                parts.append(found._replace(region=found.region + regions, owner=found.owner + owner))
                regions += len(found.owner)
        found = Proposed(*map(np.concatenate, zip(*(parts[1:] or parts), strict=True)))
        points = scaling.to_scaled(found.points)
        inside = np.clip(points, -1, 1)
        log_density = found.log_density + np.log(scaling.rate(inside)).sum(axis=1)
        if of_prior:
            log_density = np.logaddexp(log_density, np.log(of_prior) + prior.log_unrestricted(inside))
        return found._replace(
            points=points, log_density=log_density, designs=scaling.to_scaled(found.designs)
        )

    def predict(self, designs: Floats, known: Floats, regions: Floats, points: Floats) -> Steps[Floats]:
        """The surrogate's distance at each scaled point, from the `known` ones at its region's design."""
        to_user = self.prior.scaling.to_user
        order = np.argsort(regions, kind="stable")
        used, firsts = np.unique(regions[order], return_index=True)
        parts = np.split(order, firsts[1:])[: len(used)]
        jobs = [
            (to_user(designs[region]), known[region], to_user(points[part]), self.rng("samples", 0, region))
            for region, part in zip(used.tolist(), parts, strict=True)
        ]
        found = np.full(len(points), np.inf)
        for part, outcome in zip(parts, (yield from self._outcomes(None, tasks.predict, jobs)), strict=True):
            found[part] = np.inf if outcome.value is None else outcome.value
        return found

    def _counted(
        self,
        simulations: Simulations,
        distance: Distance,
        task: Callable[..., Any],
        jobs: list[_Job],
        width: int = 0,
    ) -> Steps[list[Outcome]]:
        """Jobs that choose their own calls, each within an equal share of those that are left.

        Args:
            jobs: Each begins with its seed's noise.
            width: Of the table that each gives, if it is to be remembered.
        """
        share = simulations.left / max(len(jobs), 1)
        terms = Terms(distance.informative, distance.scales, np.floor(share))
        outcomes = yield from self._remembered(
            terms, task, jobs, simulations.checkpoint if width else None, width
        )
        simulations.count += sum(outcome.calls for outcome in outcomes)
        for (noise, *_), outcome in zip(jobs, outcomes, strict=True):
            simulations.failures |= {noise[0, 0]: outcome.loss} if outcome.loss else outcome.failures or {}
        # To keep only the seeds that were quick would bias the sample.
        if any(outcome.value is None and not outcome.loss for outcome in outcomes):
            raise OutOfCalls
        return outcomes

    def _remembered(
        self,
        terms: Terms | None,
        task: Callable[..., Any],
        jobs: list[_Job],
        checkpoint: Checkpoint | None,
        width: int,
    ) -> Steps[list[Outcome]]:
        """The jobs' outcomes, from the checkpoint where it has them. Each job gives a table so wide."""
        if checkpoint is None:
            return (yield from self._outcomes(terms, task, jobs))
        scales = b"" if terms is None else terms.divisors.tobytes()
        keys = [hashlib.sha1(job[0].tobytes() + job[1].tobytes() + scales).digest() for job in jobs]
        found: dict[int, Outcome] = {}
        for index, key in enumerate(keys):
            calls, value = checkpoint.stored.get(key, (0, b""))
            if value and (terms is None or calls <= terms.most_calls):
                found[index] = Outcome(np.frombuffer(value).reshape(-1, width), calls)
        doubted = list(found)[-checkpoint.reused % _RECHECKED :: _RECHECKED]
        checkpoint.reused += len(found)
        again = dict(
            zip(
                doubted,
                (yield from self._outcomes(terms, task, [jobs[each] for each in doubted])),
                strict=True,
            )
        )
        if not all(_are_alike(outcome.value, found[index].value) for index, outcome in again.items()):
            checkpoint.forget()
            found = again
        missing = [index for index in range(len(jobs)) if index not in found]

        def remember(place: int, outcome: Outcome) -> None:
            if outcome.value is not None and not outcome.failures:
                checkpoint.add(keys[missing[place]], outcome.calls, outcome.value.tobytes())

        fresh = yield from self._outcomes(terms, task, [jobs[index] for index in missing], remember)
        found |= dict(zip(missing, fresh, strict=True))
        return [found[index] for index in range(len(jobs))]

    def _outcomes(
        self,
        terms: Terms | None,
        task: Callable[..., Any],
        jobs: list[_Job],
        note: Callable[[int, Outcome], None] = lambda index, outcome: None,
    ) -> Steps[list[Outcome]]:
        """Run one of `tasks` on each job's arguments, and `note` each outcome as it comes."""
        found = {}
        for index, outcome in self._pool.outcomes(terms, task, jobs):
            found[index] = outcome
            note(index, outcome)
            if outcome.labels is not None and outcome.labels != (self._labels or outcome.labels):
                raise InputError(LABELS_CHANGE)
            self._labels = self._labels or outcome.labels
            if monotonic() - self._reported > _REPORT_SECONDS:
                yield
                self._reported = monotonic()
        return [found[index] for index in range(len(jobs))]


def _are_alike(one: Floats | None, other: Floats) -> bool:
    return one is not None and one.shape == other.shape and np.allclose(one, other, 1e-6, 0, equal_nan=True)


def _part(known: dict[str, Any], chosen: Any) -> Any:
    return known.get(chosen) if isinstance(chosen, str) else chosen
