"""A set of chains on a density: where they are, and the kind of move that suits it."""

import numpy as np

from ..arrays import Floats
from .batches import most_at_once
from .frame import framed_move
from .kernel import Moving, Pace, move
from .population import Population
from .target import Target
from .whitening import Whitened

# A stretch is worked out ahead of its corrections, so about this many of them may be expected to end it.
_REFUSALS_AHEAD = 0.3
_MOST_POSITIONS = 64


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
        self._refusals = 0.0  # the expected number, of so many moves
        self._judged = 0

    @property
    def refused(self) -> float:
        """The share of this target's moves that the true density has turned down."""
        return self._refusals / max(self._judged, 1)

    @property
    def longest_stretch(self) -> int:
        """How many iterations it pays to make at once."""
        if self._population is not None:  # there is a jump before each
            return 1
        by_refusals = int(_REFUSALS_AHEAD / max(self.refused, 1e-3))
        fitting = min(most_at_once(self._coordinates.shape[1]), _MOST_POSITIONS // len(self))
        return max(1, min(by_refusals, fitting))

    def rough_move(self, step_sizes: Floats, steps: int, softness: float = 0.0) -> Moving:
        """On the target's density, without its correction. `step_sizes` is (iterations, chains)."""
        stretch = yield from self._in_coordinates(step_sizes, steps, softness)
        positions = self._to_positions(stretch.positions)
        self._coordinates = stretch.positions[-1]
        self._corrections = None
        self.positions = positions[-1]
        return stretch._replace(positions=positions)

    def exact_move(self, step_sizes: Floats, steps: int, softness: float) -> Moving:
        """With the correction: Metropolis's rule judges each rough move again (Liu's surrogate transition).

        That needs a reversible move, so a target with a correction has no reflection. A chain's stretch ends
        with its first refusal, as the later moves started from where it did not go.
        """
        if (correction := self.target.correction) is None:
            return (yield from self.rough_move(step_sizes, steps, softness))
        before = correction(self.positions) if self._corrections is None else self._corrections
        stretch = yield from self._in_coordinates(step_sizes, steps, softness)
        proposed = self._to_positions(stretch.positions)
        after = correction(np.concatenate(proposed)).reshape(step_sizes.shape)
        corrections = np.vstack([before, after])
        chance = np.exp(np.minimum(np.nan_to_num(np.diff(corrections, axis=0), nan=-np.inf), 0))
        # For each iteration, how many of the chain's moves stand.
        made = np.cumsum(np.cumprod(self._rng.random(chance.shape) < chance, axis=0), axis=0)
        counted = np.arange(len(made))[:, None] <= made
        self._refusals += float(np.sum(1 - chance[counted]))
        self._judged += int(counted.sum())
        chains = np.arange(len(self))
        positions = np.concatenate([self.positions[None], proposed])[made, chains]
        self._coordinates = np.concatenate([self._coordinates[None], stretch.positions])[made[-1], chains]
        self._corrections = corrections[made[-1], chains]
        self.positions = positions[-1]
        return stretch._replace(positions=positions, counted=counted)

    def _in_coordinates(self, step_sizes: Floats, steps: int, softness: float) -> Moving:
        rng = self._rng
        if (population := self._population) is not None:
            landed = population.jump(self.positions)
            return framed_move(self.target, population.frame, rng, landed, step_sizes, steps, self._pace)
        target = self._whitened.target if self._whitened else self.target
        return move(target, rng, self._coordinates, step_sizes, steps, softness, self._pace)

    def _to_positions(self, coordinates: Floats) -> Floats:
        return self._whitened.to_positions(coordinates) if self._whitened else coordinates
