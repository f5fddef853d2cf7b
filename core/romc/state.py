"""How far a ROMC run has got: its solved seeds, its weighted groups, and what they add up to."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, Self, TypeAlias

import numpy as np

from ..arrays import Floats
from ..scene import SimulatorScene
from . import exact_posterior
from .baselines import Baseline
from .boxes import Boxes
from .posterior import Weighted, effective_size
from .problem import Problem
from .seeds import Seeds, paths_of
from .weighting import Group

EngineName: TypeAlias = Literal["pooled", "ellipsoids", "black box", "apart"]
StopReason: TypeAlias = Literal["enough", "hopeless", "budget"]


@dataclass(frozen=True, eq=False, repr=False)
class State:
    """Nothing is computed until it is asked for. `done` is about ROMC itself; baselines may follow."""

    problem: Problem
    batches: tuple[Seeds, ...]
    groups: tuple[Group, ...] = ()
    epsilon: float | None = None
    noise_spread: float = 0.0
    done: bool = False
    engine: EngineName = "pooled"
    solver_calls: int = 0
    later: tuple[Floats, ...] = ()  # the distances of seeds that are too many to keep
    notes: tuple[str, ...] = ()  # the engine's own warnings
    doubts: tuple[str, ...] = ()  # why it is not to be trusted, whatever its ESS
    failed: dict[int, str] = field(default_factory=dict)  # what went wrong, by seed
    stop_reason: StopReason | None = None
    doing: str | None = None
    shape: Literal["box", "ellipsoid"] = "box"  # of the regions
    baselines: dict[str, Baseline] = field(default_factory=dict)
    timing: dict[str, float] = field(default_factory=dict)

    @property
    def scene(self) -> SimulatorScene:
        return self.problem.scene

    @cached_property
    def posterior(self) -> Weighted:
        return self._weighted("weights")

    @cached_property
    def posterior_without_beliefs(self) -> Weighted:
        return self._weighted("free_weights")

    @cached_property
    def exact(self) -> Weighted | None:
        """The posterior from the likelihood, where a built-in has one."""
        return exact_posterior.exact_posterior(self.problem)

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
        return float(self._joined("weights").sum())

    @property
    def sample_ess(self) -> float:
        return effective_size(self._joined("weights"))

    @property
    def seed_ess(self) -> float:
        return effective_size(self._joined("seed_weights"))

    @cached_property
    def ess(self) -> float:
        """The samples of one seed are near-duplicates, so the seeds' own ESS counts too."""
        return min(self.sample_ess, self.seed_ess)

    @property
    def accepted(self) -> int:
        return len(self.distances) if self.engine == "apart" else sum(len(g.numbers) for g in self.groups)

    @property
    def simulator_calls(self) -> int:
        return self.solver_calls + sum(group.calls for group in self.groups)

    @property
    def undefined(self) -> int:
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

    def seeds(self, numbers: Floats) -> Seeds:
        firsts = np.cumsum([0, *map(len, self.batches)])
        places = zip(np.searchsorted(firsts, numbers, "right") - 1, numbers, strict=True)
        return Seeds.join([self.batches[0][:0], *(self.batches[b][[n - firsts[b]]] for b, n in places)])

    def paths(self, seed: int) -> Floats:
        """The optimiser's way from each start, (starts, steps, parameters), or else only its end."""
        return (
            paths_of(self.problem, seed)
            if self.engine == "pooled"
            else self.seeds(np.array([seed])).optima[0, :, None]
        )

    def _weighted(self, weights: str) -> Weighted:
        points = self._joined("points").reshape(-1, self.problem.prior.size)
        return Weighted.of(self.problem.prior.scaling.to_user(points), self._joined(weights))

    def _joined(self, name: str) -> Floats:
        return np.concatenate([getattr(group, name) for group in self.groups] or [np.zeros(0)])
