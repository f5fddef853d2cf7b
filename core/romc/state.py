"""How far a ROMC run has got: its solved seeds, its weighted groups, and what they add up to."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, Self, TypeAlias

import numpy as np

from ..arrays import Floats
from ..findings import Finding
from ..scene import SimulatorScene
from .baselines import Baseline, exact_posterior
from .boxes import Boxes
from .importance import Weighted, effective_sample_size
from .problem import Problem
from .seeds import Seeds, paths_of

EngineName: TypeAlias = Literal["pooled", "ellipsoids", "black box", "apart", "smc"]
StopReason: TypeAlias = Literal["enough", "hopeless", "budget", "interrupted"]
MISSES_KEPT = 200


@dataclass(frozen=True)
class Group:
    """Some accepted seeds and their importance sample, in scaled units. Weights are not normalised.

    Each aims at prior(θ) · Σ_i 1[d_i(θ) ≤ ε] over its own seeds, so groups simply add up.
    """

    numbers: Floats  # (seeds,): their places among all solved seeds
    boxes: Boxes
    points: Floats  # (samples, parameters): those with weight
    weights: Floats  # (samples,)
    free_weights: Floats  # the same, without the beliefs
    seed_weights: Floats  # (seeds,): the total that each has contributed
    missed: Floats  # a few of the points that got no weight
    hits: int  # points within ε, wherever the prior's region lies
    calls: int  # of the simulator
    undefined: int  # simulations that were not finite
    weight_outside: float = 0.0  # found beyond a seed's own regions, where only few points go

    @classmethod
    def of(
        cls,
        problem: Problem,
        numbers: Floats,
        boxes: Boxes,
        points: Floats,
        weights: Floats,
        owners: Floats,
        calls: int,
    ) -> "Group":
        """Where each point stands for one seed. This applies the prior's region and the beliefs.

        Args:
            numbers: (seeds,): their places among all solved seeds.
            points: (points, parameters).
            weights: (points,): the unrestricted prior over the proposal, or 0 where a point is not within ε.
            owners: (points,): each point's seed, by its place in `numbers`.
            calls: Of the simulator, so far.
        """
        hit = weights > 0
        kept = hit & problem.prior.allows(points)
        weighted = weights[kept] * problem.beliefs.factor(points[kept])
        return cls(
            numbers,
            boxes,
            points=points[kept],
            weights=weighted,
            free_weights=weights[kept],
            seed_weights=np.bincount(owners[kept], weighted, len(numbers)),
            missed=points[~kept][:MISSES_KEPT],
            hits=int(hit.sum()),
            calls=calls + problem.beliefs.calls(int(kept.sum())),
            undefined=0,
        )


@dataclass(frozen=True, eq=False, repr=False)
class State:
    """A snapshot of a run. Nothing is computed from it until it is asked for.

    Attributes:
        batches: The solved seeds that are kept, in order.
        groups: The weighted samples so far.
        epsilon: None until it is chosen.
        noise_sd: The typical standard deviation of an output under the noise.
        done: Whether ROMC itself has ended. Baselines may follow.
        solver_calls: The simulator calls that no group has counted.
        later: The distances of seeds that are too many to keep.
        recorded: The findings that cannot be read off a snapshot: the engine's, and those that simulate.
        failed: What went wrong, by seed.
        stop_reason: Why it stopped growing, once it is done.
        doing: What is under way, in words for a status line.
        shape: Of the regions.
        share_done: Of the run, when its present round began. 0 where that cannot be told.
        seconds_left: About how long it will go on, if that can be told.
        check: Posterior predictive p-values: for each observed value, the share of simulations below it.
    """

    problem: Problem
    batches: tuple[Seeds, ...]
    groups: tuple[Group, ...] = ()
    epsilon: float | None = None
    noise_sd: float = 0.0
    done: bool = False
    engine: EngineName = "pooled"
    solver_calls: int = 0
    later: tuple[Floats, ...] = ()
    recorded: tuple[Finding, ...] = ()
    failed: dict[int, str] = field(default_factory=dict)
    stop_reason: StopReason | None = None
    doing: str | None = None
    shape: Literal["box", "ellipsoid"] = "box"
    share_done: float = 0.0
    seconds_left: float | None = None
    check: Floats | None = None
    baselines: dict[str, Baseline] = field(default_factory=dict)
    timing: dict[str, float] = field(default_factory=dict)

    @property
    def scene(self) -> SimulatorScene:
        return self.problem.scene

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
    def kept(self) -> int:
        """How many of the first seeds can be looked at."""
        return sum(map(len, self.batches))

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
        """Before normalising. With boxes it estimates ∫ prior(θ) · Σ_i 1[d_i(θ) ≤ ε] dθ."""
        return float(self._joined("weights").sum())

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
        return min(self.sample_ess, self.seed_ess)

    @property
    def accepted(self) -> int:
        """How many seeds within ε have been sampled. With rows matched apart, all that were solved."""
        if self.engine == "apart":
            return len(self.distances)
        return sum(len(group.numbers) for group in self.groups)

    @property
    def simulator_calls(self) -> int:
        """The calls made in solving and sampling. A derivative counts as one for each parameter."""
        return self.solver_calls + sum(group.calls for group in self.groups)

    @property
    def undefined(self) -> int:
        """How many simulations gave NaN or infinity."""
        while_solving = sum(int(batch.undefined.sum()) for batch in self.batches)
        return while_solving + sum(group.undefined for group in self.groups)

    @cached_property
    def boxes(self) -> Boxes:
        """All so far, each with its seed's number among the solved as `owner`."""
        parts = [group.boxes.owned_by(group.numbers) for group in self.groups]
        return Boxes.join(parts or [Boxes.none(self.problem.prior.size)])

    def with_solved(self, seeds: Seeds, calls: int) -> Self:
        """The first batch is kept to look at, and of later ones only the distances."""
        if self.batches:
            return replace(self, later=(*self.later, seeds.distance), solver_calls=self.solver_calls + calls)
        return replace(self, batches=(seeds,), solver_calls=self.solver_calls + calls)

    def with_group(self, group: Group) -> Self:
        """The run, with one more group of weighted samples."""
        return replace(self, groups=(*self.groups, group))

    def with_findings(self, *findings: Finding) -> Self:
        """The run, with these recorded too."""
        return replace(self, recorded=(*self.recorded, *findings))

    def seeds(self, numbers: Floats) -> Seeds:
        """The seeds with these numbers, which must be among the `kept`."""
        firsts = np.cumsum([0, *map(len, self.batches)])
        in_batch = np.searchsorted(firsts, numbers, "right") - 1
        places = zip(in_batch, numbers - firsts[in_batch], strict=True)
        no_seeds = self.batches[0][:0]
        return Seeds.join([no_seeds, *(self.batches[batch][[place]] for batch, place in places)])

    def paths(self, seed: int) -> Floats:
        """The optimiser's way from each start, (starts, steps, parameters), or else only its end."""
        if self.engine == "pooled":
            return paths_of(self.problem, seed)
        return self.seeds(np.array([seed])).optima[0, :, None]

    def _weighted(self, weights: str) -> Weighted:
        points = self._joined("points").reshape(-1, self.problem.prior.size)
        return Weighted.of(self.problem.prior.scaling.to_user(points), self._joined(weights))

    def _joined(self, name: str) -> Floats:
        return np.concatenate([getattr(group, name) for group in self.groups] or [np.zeros(0)])
