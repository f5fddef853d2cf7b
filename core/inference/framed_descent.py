"""MAP and VI in a scouted frame, from the best particle. VI then has the frame's correlations."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from jax import Array

from ..arrays import Floats
from ..programs import precision_of
from .descent import Approximation, Descent, DescentProblem, DescentSettings, MinibatchObjective
from .frame import Frame
from .population import Population

# The prior is part of the cost, so that of the coordinates has to be flat.
_FLAT = 1e6


@dataclass(frozen=True)
class _FramedCost:
    cost: MinibatchObjective

    @property
    def dtype(self) -> Any:
        return precision_of(self.cost)

    def __call__(self, coordinates: Array, arguments: Any, turn: Array, firmness: Array) -> Array:
        own, frame, precisions = arguments
        position = frame.to_positions(coordinates)
        prior: Array = precisions @ position**2 / 2
        return prior + self.cost(position, own, turn, firmness)


class FramedDescent(Descent):
    def __init__(
        self,
        cost: MinibatchObjective,
        arguments: Any,
        precisions: Floats,
        scouted: Population,
        settings: DescentSettings,
        rng: np.random.Generator,
    ) -> None:
        """`precisions` are those of the Gaussian prior on the positions."""
        self._frame = Frame.of(scouted.particles)._replace(centre=scouted.best())
        framed = arguments, self._frame, precisions
        problem = DescentProblem(framed, np.full(len(precisions), _FLAT))
        super().__init__(_FramedCost(cost), problem, np.zeros(len(precisions)), settings, rng)

    def _published(self, found: Approximation) -> Approximation:
        return replace(found, mean=self._frame.to_positions(found.mean), basis=self._frame.basis)
