"""How far a ROMC run has got: its solved seeds, its weighted groups, and what they add up to."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..arrays import Floats
from ..scene import SimulatorScene
from . import truth
from .baselines import Baseline
from .boxes import Boxes
from .posterior import Weighted, effective_size
from .problem import Problem
from .seeds import BATCH, Seeds, solver_calls
from .weighting import Group


@dataclass(frozen=True, eq=False, repr=False)
class State:
    """Nothing is computed until it is asked for. `done` is about ROMC itself; baselines may follow."""

    problem: Problem
    batches: tuple[Seeds, ...]
    groups: tuple[Group, ...] = ()
    epsilon: float | None = None
    noise_spread: float = 0.0
    done: bool = False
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
        return truth.exact_posterior(self.problem)

    @cached_property
    def distances(self) -> Floats:
        """The smallest distance that each seed reached."""
        return np.concatenate([batch.distance for batch in self.batches])

    @property
    def showable(self) -> bool:
        return bool(self.groups)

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
        return sum(len(group.numbers) for group in self.groups)

    @property
    def simulator_calls(self) -> int:
        return solver_calls(self.problem, len(self.distances)) + sum(group.calls for group in self.groups)

    @property
    def undefined(self) -> int:
        while_solving = sum(int(batch.undefined.sum()) for batch in self.batches)
        return while_solving + sum(group.undefined for group in self.groups)

    @cached_property
    def boxes(self) -> Boxes:
        """All so far, each with its seed's number among the solved as `owner`."""
        parts = [group.boxes.owned_by(group.numbers) for group in self.groups]
        return Boxes.join(parts or [Boxes.none(self.problem.prior.size)])

    def seeds(self, numbers: Floats) -> Seeds:
        return Seeds.join([self.batches[0][:0], *(self.batches[n // BATCH][[n % BATCH]] for n in numbers)])

    def _weighted(self, weights: str) -> Weighted:
        points = self._joined("points").reshape(-1, self.problem.prior.size)
        return Weighted.of(self.problem.prior.scaling.to_user(points), self._joined(weights))

    def _joined(self, name: str) -> Floats:
        return np.concatenate([getattr(group, name) for group in self.groups] or [np.zeros(0)])
