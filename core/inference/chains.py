"""A set of chains on a density: where they are, and the kind of move that suits it."""

import numpy as np

from ..arrays import Floats
from .frame import framed_move
from .kernel import Moving, Pace, move
from .population import Population
from .target import Target
from .whitening import Whitened


class Chains:
    def __init__(
        self, target: Target, starts: Floats, rng: np.random.Generator, population: Population | None
    ) -> None:
        self._rng = rng
        self._population = population
        self._pace = Pace()
        self.place(target, starts)

    def __len__(self) -> int:
        return len(self.positions)

    def place(self, target: Target, positions: Floats | None = None) -> None:
        """Go on with this target, and from these positions if any are given."""
        self.target = target
        self.positions: Floats = self.positions if positions is None else positions
        self._whitened = None if target.whitening is None else Whitened(target)
        self._coordinates = (
            self._whitened.to_coordinates(self.positions, self._rng) if self._whitened else self.positions
        )
        self._corrections: Floats | None = None  # at the positions
        self._refusals: list[float] = []

    @property
    def refused(self) -> float:
        """The share of this target's moves that the true density has turned down."""
        return float(np.mean(self._refusals or [0]))

    def rough_move(self, step_sizes: Floats, steps: int, softness: float = 0.0) -> Moving:
        """On the target's density, without its correction."""
        rng = self._rng
        whitened = self._whitened
        if (population := self._population) is not None:
            landed = population.jump(self.positions)
            step = yield from framed_move(
                self.target, population.frame, rng, landed, step_sizes, steps, self._pace
            )
        else:
            target = whitened.target if whitened else self.target
            step = yield from move(target, rng, self._coordinates, step_sizes, steps, softness, self._pace)
        self._coordinates = step.positions
        self._corrections = None
        self.positions = whitened.to_positions(step.positions) if whitened else step.positions
        return step._replace(positions=self.positions)

    def exact_move(self, step_sizes: Floats, steps: int, softness: float) -> Moving:
        """With the correction: Metropolis's rule judges the rough move again (Liu's surrogate transition).

        That needs a reversible move, so a target with a correction has no reflection.
        """
        if (correction := self.target.correction) is None:
            return (yield from self.rough_move(step_sizes, steps, softness))
        positions = self.positions
        coordinates = self._coordinates
        before = correction(positions) if self._corrections is None else self._corrections
        step = yield from self.rough_move(step_sizes, steps, softness)
        after = correction(step.positions)
        chance = np.exp(np.minimum(np.nan_to_num(after - before, nan=-np.inf), 0))
        kept = self._rng.random(len(chance)) < chance
        self._refusals.append(1 - float(chance.mean()))
        self._corrections = np.where(kept, after, before)
        self._coordinates = np.where(kept[:, None], self._coordinates, coordinates)
        self.positions = np.where(kept[:, None], step.positions, positions)
        return step._replace(positions=self.positions)
