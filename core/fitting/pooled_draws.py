"""Draws of a mixture of the experts' distributions, as chains in which each draw is some expert's."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from jax import Array

from ..arrays import Floats
from ..inference.diagnostics import Diagnostics, can_be_judged, with_kept
from ..models.family import FunctionFamily
from .draws import Draws
from .functions import Functions
from .model import Model

_PHASES = ("starting", "tuning", "sampling", "done")
_FEW = 128
_GOLDEN = (5**0.5 - 1) / 2
_ASSIGNMENTS = 16


def progress(draws: Draws) -> int:
    return _PHASES.index(draws.phase)


def assign_components(shares: Sequence[float], count: int, shift: float = 0.0) -> Floats:
    """Assigns draws to the parts of a mixture, so that any run of them has about the right shares.

    Args:
        shares: The parts' weights.
        count: The number of draws.
        shift: From 0 to 1. Another gives another assignment.

    Returns:
        Each draw's part, (count,).
    """
    ranks = np.argsort(np.argsort((shift + _GOLDEN * np.arange(count)) % 1))
    return np.searchsorted(np.cumsum(shares) / np.sum(shares), (ranks + 0.5) / count)


class _Assignment(NamedTuple):
    owners: Floats  # each draw's expert
    offset: int = 0  # by which each expert's draws are turned against the one's before: some whole chains
    diagnostics: Diagnostics | None = None


@dataclass(frozen=True, kw_only=True)
class _PooledFunctions(Functions):
    owners: Floats
    architectures: tuple[FunctionFamily, ...]  # by owner. Laplace's approximation gives each its own anchors

    def chosen(self, draws: Any) -> "_PooledFunctions":
        return replace(self, weights=self.weights[draws], owners=self.owners[draws])

    def subset(self, count: int) -> Functions:
        """Expert after expert, as an even stride through the draws could favour one."""
        return Functions.subset(self.chosen(np.argsort(self.owners, kind="stable")), count)

    def _tiled(self, function: Callable[..., Array], points: Floats, *trailing: int) -> Floats:
        found = np.empty((len(self), len(points), *trailing), dtype=self.architecture.dtype)
        for architecture in {id(each): each for each in self.architectures}.values():
            some = np.array([each is architecture for each in self.architectures])[self.owners]
            own = replace(self.chosen(some), architecture=architecture)
            found[some] = Functions._tiled(own, function, points, *trailing)
        return found


@dataclass(frozen=True, eq=False)
class PooledDraws(Draws):
    """Its phase and its traces are those of the expert whose chains are worst off, of those who count."""

    @classmethod
    def of(cls, model: Model, parts: dict[str, tuple[float, Draws]], *, final: bool = True) -> "PooledDraws":
        """The mixture of the experts' draws.

        Args:
            model: That of the whole scene.
            parts: By name, each expert's share and draws.
            final: Whether the shares are. If not, the mixture is not done.
        """
        counted = [draws for share, draws in parts.values() if share]
        worst = min(counted, key=lambda d: (d.method != "map", progress(d), d.converged, d.history is None))
        kept = {each.name: getattr(worst, each.name) for each in fields(worst)}
        ready = {name: part for name, part in parts.items() if part[1].ready}
        phase = "sampling" if worst.done and not final else worst.phase
        pooled = ready if any(draws.ready for draws in counted) else {}
        stiffened = {index: each for _, draws in parts.values() for index, each in draws.stiffened.items()}
        kept |= {"model": model, "phase": phase, "tilts": None, "pooled": pooled, "stiffened": stiffened}
        return cls(**kept)

    @property
    def ready(self) -> bool:
        return bool(self.pooled)

    @property
    def converged(self) -> bool:
        if not (self.done and all(draws.converged for _, draws in self._counted)):
            return False
        return self.mixed is None or self.mixed.converged

    @property
    def usable(self) -> bool:
        return self.ready and all(draws.usable for _, draws in self._counted)

    @property
    def nbytes(self) -> int:
        """The experts' own draws are counted with their runs."""
        return 4 * self.model.scene.inference.draws * self.model.architecture.size

    @cached_property
    def functions(self) -> Functions:
        if self.method == "map":  # the best fit of a mixture is that of its heaviest part
            return max(self._counted, key=lambda part: part[0])[1].functions
        return self._functions(self._assignment)

    @property
    def mixed(self) -> Diagnostics | None:
        """Where the experts' chains have converged: their diagnostics, or these draws' own if those fail."""
        return self._assignment.diagnostics

    @property
    def sampler_statistics(self) -> dict[str, Floats]:
        """An exact draw is always accepted."""
        each = [draws.sampler_statistics for _, draws in self._counted]
        if not self.done or not any(each):
            return {}
        exact = {"acceptance_rate": np.ones(1), "diverging": np.zeros(1, dtype=bool)}
        return {name: _gathered([(own or exact)[name] for own in each], self._assignment) for name in exact}

    @property
    def _counted(self) -> list[tuple[float, Draws]]:
        return [part for part in self.pooled.values() if part[0]]

    @cached_property
    def _assignment(self) -> _Assignment:
        """Any is valid, so one that fails a check by chance is redone."""
        inference = self.model.scene.inference
        shares = [share for share, _ in self._counted]
        count = self.count if self.done else min(self.count, _FEW)
        length, rest = divmod(count, inference.chains)
        settled = self.done and all(draws.converged for _, draws in self._counted)
        if self.diagnostics is None or not settled:
            return _Assignment(assign_components(shares, count))
        if len(shares) == 1 or rest or not can_be_judged(inference.chains, length):
            return _Assignment(assign_components(shares, count), 0, self.diagnostics)
        for attempt in range(_ASSIGNMENTS):
            tried = _Assignment(assign_components(shares, count, attempt / _ASSIGNMENTS), attempt * length)
            functions = self._functions(tried)
            named = self.model.family.named(functions.weights)
            values = np.column_stack([functions.values(self.model.grid), *named.values()])
            found = with_kept(self.diagnostics, values.reshape(inference.chains, length, -1))
            if found.converged:
                break
        return tried._replace(diagnostics=found)

    def _functions(self, assignment: _Assignment) -> Functions:
        parts = [draws.functions for _, draws in self._counted]
        return _PooledFunctions(
            **vars(replace(parts[0], weights=_gathered([each.weights for each in parts], assignment))),
            owners=assignment.owners,
            architectures=tuple(each.architecture for each in parts),
        )


def _gathered(parts: list[Floats], assignment: _Assignment) -> Floats:
    """Each draw from its owner's part, at the same place in one of its chains."""
    owners = assignment.owners
    found = np.empty((len(owners), *parts[0].shape[1:]), np.result_type(*{part.dtype for part in parts}))
    for owner, part in enumerate(parts):
        own = owners == owner
        places = np.linspace(0, len(part) - 1, len(owners)).round().astype(int)
        found[own] = part[np.roll(places, owner * assignment.offset)[own]]
    return found
