"""Chains on an easier density than the true one, and the two corrections that make their draws exact.

Surrogate transition (Liu 2001). Chains move on a surrogate q, and Metropolis's rule judges each move again:

    accept x → x′ with the chance  min(1, p(x′) q(x) / (p(x) q(x′)))

Rejection correction. A firm belief is a steep wall, which forces short steps on chains that mostly stay well
inside it. Made wider it costs no more anywhere, so q ≥ p, and by rejection sampling

    keep x with the chance  p(x) / q(x) = exp(−excess)
"""

from collections import deque
from collections.abc import Generator, Iterator

import numpy as np

from ..arrays import Floats, Mask
from .diagnostics import Draw
from .hmc import Iterations, Moving, Pace, iterate
from .target import BATCH, Target, most_at_once

# Iterations are made ahead of their corrections, so about this many refusals may be expected among them.
_REFUSALS_AHEAD = 0.3
_MOST_POSITIONS = 64
_WIDENINGS = (128, 64, 32, 16, 8, 4, 2)
# Steps grow about as widening^0.7. It pays while the share that is kept stays above widening^−0.4.
_BREAK_EVEN = -0.4
_FEWEST_JUDGED = 6
_MOST_JUDGED = 40  # iterations; a chain that has had nothing kept for so many is lost
_ROUNDING = 1e-3  # nats


class Chains:
    """Where they are, on which target, and in which coordinates they move."""

    def __init__(self, target: Target, starts: Floats, rng: np.random.Generator) -> None:
        self._rng = rng
        self._pace = Pace()
        self.place(target, starts)

    def __len__(self) -> int:
        return len(self.positions)

    def place(self, target: Target, positions: Floats | None = None) -> None:
        """Go on with this target, and from these positions (chains, size) if any are given."""
        self.target = target
        self.positions: Floats = self.positions if positions is None else positions
        self._change = target.reparameterise(target) if target.reparameterise else None
        self._coordinates = self._to_coordinates(self.positions)
        self._corrections: Floats | None = None  # at the positions
        self._refusals = 0.0  # the expected number, of so many moves
        self._judged = 0

    @property
    def refused(self) -> float:
        """The share of the moves on this surrogate that the true density has turned down."""
        return self._refusals / max(self._judged, 1)

    @property
    def most_iterations(self) -> int:
        """How many it pays to make at once."""
        if self.target.jump is not None:  # there is one before each
            return 1
        by_refusals = int(_REFUSALS_AHEAD / max(self.refused, 1e-3))
        fitting = min(most_at_once(self._coordinates.shape[1]), _MOST_POSITIONS // len(self))
        return max(1, min(by_refusals, fitting))

    def advance_on_surrogate(self, step_sizes: Floats, steps: int, relaxation: float = 0.0) -> Moving:
        """As `advance`, without the target's correction."""
        moved = yield from self._in_coordinates(step_sizes, steps, relaxation)
        positions = self._to_positions(moved.positions)
        self._coordinates = moved.positions[-1]
        self._corrections = None
        self.positions = positions[-1]
        return moved._replace(positions=positions)

    def advance(self, step_sizes: Floats, steps: int, relaxation: float = 0.0) -> Moving:
        """Iterations of HMC, each a surrogate transition if the target has a correction.

        That needs a reversible move, so such a target has no reflection. A chain's iterations end with its
        first refusal, as the later ones started from where it did not go.

        Args:
            step_sizes: (iterations, chains), for up to `most_iterations`.
            steps: Leapfrog steps in each.
        """
        if (correction := self.target.correction) is None:
            return (yield from self.advance_on_surrogate(step_sizes, steps, relaxation))
        before = correction(self.positions) if self._corrections is None else self._corrections
        moved = yield from self._in_coordinates(step_sizes, steps, relaxation)
        proposed = self._to_positions(moved.positions)
        if self.target.jump is not None:  # one on either side of the trajectory makes the whole reversible
            proposed = self.target.jump(proposed[0])[None]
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
        self._coordinates = np.concatenate([self._coordinates[None], moved.positions])[made[-1], chains]
        self._corrections = corrections[made[-1], chains]
        self.positions = positions[-1]
        return moved._replace(positions=positions, counted=counted)

    def _in_coordinates(self, step_sizes: Floats, steps: int, relaxation: float) -> Moving:
        if self.target.jump is not None:
            self._coordinates = self._to_coordinates(self.target.jump(self.positions))
        target = self._change.target if self._change else self.target
        return iterate(target, self._rng, self._coordinates, step_sizes, steps, relaxation, self._pace)

    def _to_coordinates(self, positions: Floats) -> Floats:
        return self._change.to_coordinates(positions, self._rng) if self._change else positions

    def _to_positions(self, coordinates: Floats) -> Floats:
        return self._change.to_positions(coordinates) if self._change else coordinates


class RejectionCorrection:
    """Lines up the draws of the true density among the chains' positions. Until `relax`, that is all."""

    def __init__(self, chains: Chains, rng: np.random.Generator) -> None:
        self._chains = chains
        self._rng = rng
        self._widenings: list[int] = []  # the present one, and those to fall back on
        self._kept = chains.positions
        self._chances: deque[float] = deque(maxlen=_MOST_JUDGED)  # each iteration's mean
        self._rejected_in_a_row = np.zeros(len(chains), dtype=int)
        self._waiting: list[deque[tuple[Floats, float, bool]]] = [deque() for _ in range(len(chains))]
        self._diverged = np.zeros(len(chains), dtype=bool)
        self._invalid = False

    @property
    def relaxation(self) -> float:
        """For the chains to move at."""
        return float(np.log(self._widenings[0])) if self._widenings else 0.0

    @property
    def kept(self) -> Floats:
        """Each chain's latest position that passed."""
        return self._kept if self._widenings else self._chains.positions

    @property
    def has_draw(self) -> bool:
        """Whether `take` has one to give."""
        return all(self._waiting)

    def relax(self) -> None:
        """Takes the widest walls, if the target has any."""
        walls = self._chains.target.walls
        self._kept = self._chains.positions
        self._widenings = [each for each in _WIDENINGS if walls and each <= walls.widest]

    def is_too_relaxed(self, margin: float = 1.0) -> bool:
        """Whether narrower walls would be quicker, by more than this factor."""
        if not self._widenings:
            return False
        if self._invalid or self._rejected_in_a_row.max() >= _MOST_JUDGED:
            return True
        judged = len(self._chances) >= _FEWEST_JUDGED
        walls = self._chains.target.walls
        least = (walls and walls.least_kept) or self._widenings[0] ** _BREAK_EVEN
        return judged and bool(margin * np.mean(self._chances) < least)

    def tighten(self) -> None:
        """Takes the next walls, and at last the true ones. Chains go back to where they last passed."""
        self._chains.place(self._chains.target, self._kept)
        self._widenings = self._widenings[1:]
        self._chances.clear()
        self._rejected_in_a_row[:] = 0

    def add(self, moved: Iterations) -> Iterator[None]:
        """Lines up what passes for `take`. No divergence is lost: it goes with the chain's next draw."""
        all_passed = (yield from self._passing(moved)) if self._widenings else moved.counted
        for positions, acceptance, divergent, counted, passed in zip(*moved, all_passed, strict=True):
            self._kept = np.where(passed[:, None], positions, self._kept)
            self._rejected_in_a_row = np.where(passed, 0, self._rejected_in_a_row + counted)
            self._diverged |= divergent & counted
            for chain in np.flatnonzero(passed):
                draw = positions[chain].copy(), acceptance[chain], self._diverged[chain]
                self._waiting[chain].append(draw)
            self._diverged[passed] = False

    def take(self) -> Draw | None:
        """The next draw of every chain, once each has one."""
        if not self.has_draw:
            return None
        return Draw(*map(np.array, zip(*(queue.popleft() for queue in self._waiting), strict=True)))

    def clear(self) -> None:
        """Drops what is waiting."""
        self._diverged[:] = False
        for queue in self._waiting:
            queue.clear()

    def _passing(self, moved: Iterations) -> Generator[None, None, Mask]:
        walls = self._chains.target.walls
        assert walls is not None
        counted = moved.counted
        positions = moved.positions[counted]
        at_once = BATCH * most_at_once(positions.shape[1])
        excess = np.zeros(len(positions))
        for first in range(0, len(positions), at_once):
            if first:
                yield
            some = slice(first, first + at_once)
            excess[some] = walls.excess(positions[some], self.relaxation)
        # As with a negative tilt. Rejection cannot add what the relaxed density lacks.
        self._invalid |= bool((excess < -_ROUNDING).any())
        chances = np.zeros(counted.shape)
        chances[counted] = np.exp(-np.nan_to_num(excess, nan=np.inf).clip(0)) * (not self._invalid)
        self._chances.extend(
            row[some].mean() for row, some in zip(chances, counted, strict=True) if some.any()
        )
        return self._rng.random(chances.shape) < chances
