"""How far a ROMC run has got: its solved seeds, its weighted groups, and what they add up to."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Self, TypeAlias

import numpy as np

from ..arrays import Floats
from ..findings import Finding
from ..scene import SimulatorScene
from .adjust import adjusted, depends_on_distance
from .baselines import Baseline, exact_posterior
from .distance import Distance
from .importance import Weighted, effective_sample_size
from .problem import Problem
from .regions import Boxes
from .seeds import Seeds

EngineName: TypeAlias = Literal["romc", "smc", "apart", "learned"]
StopReason: TypeAlias = Literal["enough", "hopeless", "budget", "interrupted"]
_KEPT_SEEDS = 8_192
_KEPT_NUMBERS = 2_000_000
_SAMPLES_A_FEATURE = 10


@dataclass(frozen=True)
class Group:
    """One round's accepted seeds and their importance sample, in scaled units. Weights are not normalised."""

    numbers: Floats  # (seeds,): their places among all solved seeds
    boxes: Boxes  # those that can be drawn, each with such a number as its owner
    points: Floats  # (samples, parameters): those with weight
    weights: Floats  # (samples,)
    free_weights: Floats  # the same, without the beliefs
    seed_weights: Floats  # the total of each seed that has any
    distances: Floats  # (samples,)
    features: Floats  # (samples, features): how each misses the observation, where that is regressed on
    missed: Floats  # a few of the points that got no weight
    hits: int  # points within ε, wherever the prior's region lies
    weight_outside: float = 0.0  # found beyond a seed's own regions, where only few points go


@dataclass(frozen=True, eq=False, repr=False)
class State:
    """A snapshot of a run. Nothing is computed from it until it is asked for.

    Attributes:
        distance: With the scales and the noise as they are known so far.
        batches: The first solved seeds, in order.
        later: The distances of seeds that are too many to keep.
        groups: The weighted samples so far.
        log_unit: The log of what their weights are relative to.
        epsilon: None until it is chosen.
        narrowed: What was sampled within, in place of an ε that was stated too wide.
        regresses: Whether the samples are to be adjusted by regression.
        solved: How many parameters are solved for. The others are drawn with the seeds.
        most_ess: What the error of a learned likelihood amounts to.
        done: Whether ROMC itself has ended. Baselines may follow.
        simulator_calls: All that the run has made, its pilot's and its checks' too.
        undefined: How many of those gave NaN or infinity.
        recorded: The findings that cannot be read off a snapshot: the engine's, and those that simulate.
        failed: What went wrong, by seed.
        stop_reason: Why it stopped growing.
        doing: What is under way, in words for a status line.
        shape: Of the regions.
        share_done: Of the run. 0 where that cannot be told.
        seconds_left: About how long it will go on, if that can be told.
        check: Posterior predictive p-values: for each observed value, the share of simulations below it.
        predictions: At the scene's new inputs. Simulations that are not finite are counted and left out.
        holds: For each belief, the posterior probability that it visibly holds, with the beliefs and without.
    """

    problem: Problem
    distance: Distance
    batches: tuple[Seeds, ...] = ()
    later: tuple[Floats, ...] = ()
    groups: tuple[Group, ...] = ()
    log_unit: float | None = None
    epsilon: float | None = None
    narrowed: float | None = None
    regresses: bool = False
    solved: int = 0
    most_ess: float = math.inf
    done: bool = False
    engine: EngineName = "romc"
    simulator_calls: int = 0
    undefined: int = 0
    recorded: tuple[Finding, ...] = ()
    failed: dict[int, str] = field(default_factory=dict)
    stop_reason: StopReason | None = None
    doing: str | None = None
    shape: Literal["box", "ellipsoid"] = "box"
    share_done: float = 0.0
    seconds_left: float | None = None
    check: Floats | None = None
    predictions: list[dict[str, Any]] = field(default_factory=list)
    holds: tuple[tuple[float, float], ...] = ()
    baselines: dict[str, Baseline] = field(default_factory=dict)
    timing: dict[str, float] = field(default_factory=dict)

    @property
    def scene(self) -> SimulatorScene:
        return self.problem.scene

    @property
    def noise_sd(self) -> float:
        """The typical standard deviation of an output under the noise."""
        return self.distance.noise_sd

    @property
    def sampled_epsilon(self) -> float:
        """The distance that every sample is within."""
        return self.narrowed or self.epsilon or 0.0

    @property
    def is_learned(self) -> bool:
        """Whether the samples are from a learned likelihood, and not from seeds."""
        return self.engine in ("apart", "learned")

    @property
    def can_regress(self) -> bool:
        """Samples that move would not keep to a region or a belief, and a user's distance has its reasons."""
        inference = self.scene.inference
        problem = self.problem
        return (
            inference.adjust and inference.is_sound and problem.has_plain_prior and not problem.own_distance
        )

    @property
    def is_adjusted(self) -> bool:
        """Whether the samples have been moved by regression."""
        return self._adjusted is not None

    @cached_property
    def is_blurred(self) -> bool:
        """Whether ε still widens the posterior noticeably, after any correction."""
        if self.is_learned or not 0 < self.distance.noticeable <= self.sampled_epsilon:
            return False
        if self._adjusted is None:
            return True
        weights, distances = self._joined("weights"), self._joined("distances")
        return depends_on_distance(self.problem.prior, self._adjusted, weights, distances)

    @cached_property
    def posterior(self) -> Weighted:
        """All the groups' samples, in the user's units."""
        return self._weighted("weights")

    @cached_property
    def posterior_without_beliefs(self) -> Weighted:
        """The same samples, weighted as if no belief were imposed."""
        return self._weighted("free_weights")

    @cached_property
    def exact(self) -> Weighted | None:
        """The posterior from the likelihood, where a built-in has one."""
        return exact_posterior(self.problem)

    @cached_property
    def distances(self) -> Floats:
        """The smallest distance that each seed reached."""
        return np.concatenate([np.zeros(0), *(batch.distance for batch in self.batches), *self.later])

    @property
    def seed_count(self) -> int:
        """How many have been solved for the sample."""
        return self.kept + sum(map(len, self.later))

    @property
    def kept(self) -> int:
        """How many of the first seeds can be looked at."""
        return sum(map(len, self.batches))

    @property
    def keeps_more(self) -> bool:
        """Whether the next batch will be among those."""
        numbers = sum(batch.paths.size + batch.noise.size for batch in self.batches)
        numbers += sum(group.boxes.axes.size for group in self.groups)
        return not self.later and self.kept < _KEPT_SEEDS and numbers < _KEPT_NUMBERS

    @property
    def showable(self) -> bool:
        """Whether there is anything to draw yet."""
        return bool(self.groups)

    @property
    def stage(self) -> object:
        """It changes whenever there is news that a viewer should not wait for."""
        return self.showable, self.done

    @property
    def nbytes(self) -> int:
        """Roughly the memory that it holds."""
        parts: list[object] = [*self.batches, *self.groups, *(group.boxes for group in self.groups)]
        return 2 * sum(getattr(value, "nbytes", 0) for part in parts for value in vars(part).values())

    @property
    def total_weight(self) -> float:
        """Before normalising."""
        return float(sum(group.weights.sum() for group in self.groups))

    @property
    def weight_outside(self) -> float:
        """The share of it that was found beyond the seeds' own regions."""
        return sum(group.weight_outside for group in self.groups) / (self.total_weight or 1)

    @property
    def sample_ess(self) -> float:
        """The effective size of the samples' weights."""
        return effective_sample_size(self._joined("weights"))

    @property
    def seed_ess(self) -> float:
        """The effective size of the seeds' total weights."""
        return effective_sample_size(self._joined("seed_weights"))

    @cached_property
    def ess(self) -> float:
        """The samples of one seed are near-duplicates, so the seeds' own ESS counts too."""
        return min(self.sample_ess, self.seed_ess, self.most_ess)

    @property
    def accepted(self) -> int:
        """How many seeds have been sampled."""
        return sum(len(group.numbers) for group in self.groups)

    @cached_property
    def boxes(self) -> Boxes:
        """Those of the kept seeds, each with its seed's number as `owner`."""
        parts = [group.boxes for group in self.groups if len(group.boxes)]
        return Boxes.join(parts or [Boxes.none(self.problem.prior.size)])

    def with_solved(self, seeds: Seeds, failures: Mapping[float, str]) -> Self:
        """The run with one more batch. `failures` are by the number that a seed's noise is made from."""
        places = np.argwhere(np.isin(seeds.noise[..., 0], list(failures))).tolist() if failures else []
        failed = {self.seed_count + seed: failures[seeds.noise[seed, row, 0]] for seed, row in places}
        if self.keeps_more:
            return replace(self, batches=(*self.batches, seeds), failed=self.failed | failed)
        return replace(self, later=(*self.later, seeds.distance), failed=self.failed | failed)

    def with_group(self, group: Group) -> Self:
        """The run, with one more group of weighted samples."""
        return replace(self, groups=(*self.groups, group))

    def with_findings(self, *findings: Finding) -> Self:
        """The run, with these recorded too."""
        return replace(self, recorded=(*self.recorded, *findings))

    def seeds(self, numbers: Floats) -> Seeds:
        """The seeds with these numbers, which must be among the `kept`."""
        return self._kept_seeds[numbers]

    def paths(self, seed: int) -> Floats:
        """The optimiser's way from each start: (starts, steps, parameters)."""
        return np.asarray(self._kept_seeds.paths[seed])

    @cached_property
    def _kept_seeds(self) -> Seeds:
        return Seeds.join(list(self.batches))

    @cached_property
    def _adjusted(self) -> Floats | None:
        if not self.regresses or not self.groups:
            return None
        features = self._joined("features")
        # The solved parameters' own misses come first, and sum up values that are too many.
        is_summed = features.shape[1] == self.solved or self.distance.values * _SAMPLES_A_FEATURE > self.ess
        is_summed &= self.engine == "romc"
        features = features[:, : self.solved] if is_summed else features[:, self.solved :]
        # Within a small ε, more than a line would add more error than it removes.
        is_linear = is_summed or self.sampled_epsilon < self.distance.noticeable
        return adjusted(self._joined("points"), self._joined("weights"), features, is_linear=is_linear)

    def _weighted(self, weights: str) -> Weighted:
        points = self._joined("points") if self._adjusted is None else self._adjusted
        thetas = self.problem.prior.scaling.to_user(points.reshape(-1, self.problem.prior.size))
        return Weighted.of(thetas, self._joined(weights))

    def _joined(self, name: str) -> Floats:
        return np.concatenate([getattr(group, name) for group in self.groups] or [np.zeros(0)])
