"""Least squares on one seed's residuals from one start, by SciPy.

MINPACK has a tenth of the overhead of SciPy's bounded solver, so that one takes over only at a bound.
"""

import math
from contextlib import suppress
from typing import Any

import numpy as np
import scipy

from ....arrays import Floats
from .objective import Objective

_SOLVED = 1e-7  # of the distance at the start
_FAR = 1e50
_MOST_TIMES_OUTSIDE = 3
_TOLERANCES: dict[str, Any] = {"ftol": 1e-4, "xtol": 1e-5}
_MOST_STEPS = 30


class _EndedError(Exception):
    """It leaves the solver, which has no other way out."""


class SeedDescent:
    """It moves from 1 on each axis in units of the prior's breadth, so a first step may be that long.

    Attributes:
        has_slope: Whether the last Jacobian had any.
    """

    def __init__(self, objective: Objective, start: Floats) -> None:
        self._objective = objective
        self._origin = start - objective.scale
        self._bounds = (objective.bounds.T - start) / objective.scale + 1
        self._limits = self._bounds.T.tolist()
        self._times_outside = 0
        self._best = np.ones(len(start))
        self._at_best = objective.residuals(start)
        self._least = self._first = math.sqrt(self._at_best.dot(self._at_best))
        self._slopes: Floats | None = None  # at the best point
        self.has_slope = True

    def optimum(self) -> Floats:
        """In the user's units."""
        if 0 < self._first < math.inf:
            with suppress(_EndedError):
                self._without_bounds()
        if self._times_outside >= _MOST_TIMES_OUTSIDE:
            self._times_outside = -_MOST_STEPS
            with suppress(_EndedError):
                self._within_bounds()
        return self._theta(self._best)

    def _without_bounds(self) -> None:
        # MINPACK needs as many values as parameters.
        size = len(self._best)
        lacking = np.zeros((max(size - len(self._at_best), 0), size))
        solve: Any = scipy.optimize.leastsq
        solve(
            lambda z: np.concatenate([self._residuals(z), lacking[:, 0]]),
            self._best.copy(),
            Dfun=lambda z: np.concatenate([self._jacobian(z), lacking]),
            full_output=True,  # else it warns
            maxfev=_MOST_STEPS,
            factor=1,
            diag=np.ones(size),
            **_TOLERANCES,
        )

    def _within_bounds(self) -> None:
        solve: Any = scipy.optimize.least_squares
        start = np.clip(self._best, *self._bounds)
        options = {"gtol": None, "max_nfev": _MOST_STEPS, **_TOLERANCES}
        solve(self._residuals, start, self._jacobian, tuple(self._bounds), "dogbox", **options)

    def _theta(self, z: Floats) -> Floats:
        theta: Floats = self._origin + self._objective.scale * z
        return theta

    def _residuals(self, z: Floats) -> Floats:
        place = z.tolist()
        if place == self._best.tolist():
            return self._at_best
        if not all(low <= each <= high for each, (low, high) in zip(place, self._limits, strict=True)):
            self._times_outside += 1
            if self._times_outside >= _MOST_TIMES_OUTSIDE:
                raise _EndedError
            return np.full_like(self._at_best, _FAR)
        residuals = self._objective.residuals(self._theta(z))
        distance = math.sqrt(residuals.dot(residuals))
        if distance < self._least:
            self._best = z.copy()
            self._at_best = residuals
            self._least = distance
            self._slopes = None
        if distance < _SOLVED * self._first:
            raise _EndedError
        return residuals if distance < _FAR else np.full_like(residuals, _FAR)

    def _jacobian(self, z: Floats) -> Floats:
        """Both solvers ask for it at their best point alone."""
        if self._slopes is None:
            objective = self._objective
            self._slopes = objective.jacobian(self._theta(self._best), self._at_best) * objective.scale
            self.has_slope = bool(self._slopes.any())
        return self._slopes
