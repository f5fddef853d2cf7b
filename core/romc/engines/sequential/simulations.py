"""The distances of a run's simulations, in order. Without gradients they are kept on disk, for resuming."""

from collections.abc import Generator
from time import monotonic

import numpy as np

from ....arrays import Floats
from ...problem import Problem
from ..black_box.checkpoint import Checkpoint
from ..black_box.guard import Outcome
from ..black_box.problem import BlackBox

_PIECE_SECONDS = 0.5
_FIRST_PIECE = 64
_RECHECKED = 4  # of each stored round


class Simulations:
    """How a round is cut into pieces follows the clock, and changes no number."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._piece = _FIRST_PIECE if isinstance(problem, BlackBox) else 16_384
        self._checkpoint = None
        self._stored = np.zeros(0)
        self.count = 0
        if isinstance(problem, BlackBox):
            scene = problem.scene
            identity = f"smc {problem.identity} {scene.inference.epsilon} {scene.prior_region}"
            self._checkpoint = Checkpoint(problem.resources.checkpoint, identity)
            for (first, _), piece in sorted(self._checkpoint.read().items()):
                if first == len(self._stored):
                    self._stored = np.concatenate([self._stored, piece.value])

    def distances(self, noise: Floats, points: Floats) -> Generator[int, None, Floats]:
        """Infinite where undefined. Between the pieces it yields how many of the run's have been made."""
        found = self._restored(noise, points)
        while (first := len(found)) < len(points):
            began = monotonic()
            piece = slice(first, first + self._piece)
            fresh = self._simulated(noise[piece], points[piece])
            if self._checkpoint is not None:
                self._checkpoint.write({(self.count + first, 0): Outcome(fresh)})
                affordable = int(_PIECE_SECONDS * len(fresh) / (monotonic() - began))
                self._piece = max(affordable, _FIRST_PIECE)
            found = np.concatenate([found, fresh])
            if len(found) < len(points):
                yield self.count + len(found)
        self.count += len(found)
        return found

    def close(self) -> None:
        """At the end of a run."""
        problem = self._problem
        if self._checkpoint and isinstance(problem, BlackBox) and not problem.keeps_its_work:
            self._checkpoint.forget()

    def _restored(self, noise: Floats, points: Floats) -> Floats:
        """The code may have changed since, so a few are simulated again."""
        stored = self._stored[self.count : self.count + len(points)]
        if not len(stored) or self._checkpoint is None:
            return stored
        some = np.argsort(stored)[np.linspace(0, len(stored) - 1, _RECHECKED).astype(int)]
        if np.allclose(self._simulated(noise[some], points[some]), stored[some], rtol=1e-6, atol=0):
            return stored
        self._checkpoint.forget()
        self._stored = stored[:0]
        return self._stored

    def _simulated(self, noise: Floats, points: Floats) -> Floats:
        distances = np.hypot.reduce(np.abs(self._problem.residuals(noise, points)), axis=1)
        return np.asarray(np.nan_to_num(distances, nan=np.inf, posinf=np.inf))
