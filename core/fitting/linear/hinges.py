"""The beliefs of a linear model: each hinge is one row of a matrix that multiplies the coefficients."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ...arrays import Floats
from ...beliefs.kind import ODDS_SCALE, Subject
from ...models.family import LinearBasis
from ..terms import Clause
from .density import SLOTS, Blocks, hinge_costs, rounded_up

_AT_ONCE = 50_000  # draws times hinges, which the processor's cache can hold


@dataclass(frozen=True, eq=False)
class HingeTable:
    """Its methods take draws of the coefficients (draws, coefficients), and the tilts by slot."""

    matrices: Floats  # (hinges, components, coefficients), as `hinge_costs` orders them
    numbers: Floats  # (hinges, 5), as it takes them
    slots: Floats  # (hinges,): 0, or the place of its belief among those with odds
    tilted_beliefs: list[int]  # their indices
    inputs: int
    smoothing: float

    @classmethod
    def of(cls, clauses: Sequence[Clause], basis: LinearBasis, inputs: int, smoothing: float) -> "HingeTable":
        def gradient(x: Floats) -> Floats:
            return np.array([basis.design(x.T, feature).T for feature in range(inputs)])

        functions = Subject(np, lambda x: basis.design(x.T).T, gradient, inputs, None, None)
        places = [clause.rows.T[:inputs] for clause in clauses]
        each = [c.cost.hinges(x, c.rows.T[inputs:], functions) for c, x in zip(clauses, places, strict=True)]
        with_gradient = inputs > 1 and any(np.any(own.saturating) for own in each)
        components = 1 + with_gradient * inputs
        tilted_beliefs = [clause.index for clause in clauses if clause.odds]
        parts = [(np.zeros((0, components, basis.size)), np.zeros((0, 5)), np.zeros(0, dtype=int))]
        for clause, x, own in zip(clauses, places, each, strict=True):
            if clause.tilts_its_row:  # its cost is the squared distance from the middle, in half widths
                middle = (own.low + own.high) / 2
                own = own._replace(low=middle, high=middle, weight=ODDS_SCALE / (own.high - middle) ** 2)
            matrix = np.zeros((components, *own.values.shape))
            matrix[0] = own.values
            if with_gradient and np.any(own.saturating):
                matrix[1:] = gradient(x)
            count = own.values.shape[1]
            numbers = np.column_stack([np.broadcast_to(column, count) for column in (*own[1:], 0)])
            slot = 1 + tilted_beliefs.index(clause.index) if clause.odds else 0
            parts.append((matrix.transpose(2, 0, 1), numbers, np.full(count, slot)))
        matrices, numbers, slots = map(np.concatenate, zip(*parts, strict=True))
        return cls(matrices, numbers, slots, tilted_beliefs, inputs, smoothing)

    @cached_property
    def blocks(self) -> Blocks:
        return Blocks.of(self.matrices, self.numbers, self.slots, rounded_up(self.matrices.shape[2]))

    @property
    def has_walls(self) -> bool:
        return bool(self._walls.any())

    @property
    def has_two_modes(self) -> bool:
        """Whether a cosine has to be 0, which it is for both f and −f, and is not in between."""
        return bool(np.any(self._holds_a_level & (self.numbers[:, 3] > 0)))

    def by_slot(self, tilts: dict[int, float]) -> Floats:
        """The tilts (SLOTS,), from those by the index of each belief."""
        own = [tilts[index] for index in self.tilted_beliefs]
        return np.pad(own, (1, SLOTS - 1 - len(own)))

    def thinned(self, stride: int) -> "HingeTable":
        """With only some of the hinges. Without odds, its penalty is a lower bound."""
        return self.only(slice(stride // 2, None, stride))

    def only(self, some: Any) -> "HingeTable":
        """With the hinges that a mask or a slice picks."""
        return replace(self, matrices=self.matrices[some], numbers=self.numbers[some], slots=self.slots[some])

    def penalties(self, coefficients: Floats, tilts: Floats, relaxation: float = 0.0) -> Floats:
        """U for each draw, as (draws,)."""
        sums = self.sums(coefficients, relaxation)
        return np.asarray(sums[:, 0] + np.log1p(sums[:, 1:] / ODDS_SCALE) @ tilts[1 : sums.shape[1]])

    def sums(self, coefficients: Floats, relaxation: float = 0.0) -> Floats:
        """The hinges' costs in each slot that is in use, as (draws, slots)."""
        found = [np.zeros((0, 1 + len(self.tilted_beliefs)))]
        at_once = _AT_ONCE // (len(self.slots) + 1) + 1
        for first in range(0, len(coefficients), at_once):
            _, excess, factors = self._at(coefficients[first : first + at_once], relaxation)
            found.append(self._by_slot(factors * excess**2))
        return np.concatenate(found)

    def measured(self, coefficients: Floats) -> "HingeTable":
        """With each wall's stiffness: the curvature of all, were they hit, as it moves by one deviation."""
        if not self.has_walls:
            return self
        values = coefficients @ self._by_component
        values[0] -= (centred := values[0] - values[0].mean(axis=0)) + values[0].mean(axis=0)  # at a wall
        factors = hinge_costs(np, values, self.numbers.T, self.inputs, self.smoothing, 0.0)[1]
        weighted = centred * np.sqrt(2 * factors.mean(axis=0) * self._walls)
        covariances = np.sum((weighted @ weighted.T @ centred) * centred, axis=0) / len(centred)
        stiffness = self._walls * covariances / (np.sum(centred**2, axis=0) + 1e-300)
        return replace(self, numbers=np.column_stack([self.numbers[:, :-1], stiffness]))

    def as_gaussian(self, coefficients: Floats, tilts: Floats, relaxation: float) -> tuple[Floats, Floats]:
        """The penalty as a Gaussian factor, by its mean slope and curvature over the draws.

        Returns:
            The precision (coefficients, coefficients), and that times the factor's mean.
        """
        values, excess, factors = self._at(coefficients, relaxation)
        rates = np.maximum(tilts[: 1 + len(self.tilted_beliefs)], 0) / (
            ODDS_SCALE + self._by_slot(factors * excess**2)
        )
        rates[:, 0] = 1
        curvatures = 2 * factors * rates[:, self.slots] * (excess != 0)
        precisions = curvatures.mean(axis=0)
        pulls = precisions * values.mean(axis=0) - np.mean(curvatures * excess, axis=0)
        pulls = np.where(self._holds_a_level, precisions * self.numbers[:, 0], pulls)
        matrix = self.matrices[:, 0]
        return (matrix.T * precisions) @ matrix, pulls @ matrix

    def _at(self, coefficients: Floats, relaxation: float) -> tuple[Floats, Floats, Floats]:
        """The hinges' values, excesses and factors, each (draws, hinges)."""
        values = coefficients @ self._by_component
        return values[0], *hinge_costs(np, values, self.numbers.T, self.inputs, self.smoothing, relaxation)

    def _by_slot(self, costs: Floats) -> Floats:
        return np.asarray(costs @ np.eye(1 + len(self.tilted_beliefs))[self.slots])

    @property
    def _holds_a_level(self) -> Floats:
        return np.asarray(self.numbers[:, 0] == self.numbers[:, 1])

    @property
    def _walls(self) -> Floats:
        """The hinges that may be softened. Those that pull from both sides are Gaussian already."""
        return np.asarray((self.numbers[:, 0] < self.numbers[:, 1]) & (self.slots == 0))

    @cached_property
    def _by_component(self) -> Floats:
        return np.ascontiguousarray(self.matrices.transpose(1, 2, 0))
