"""Steer the prior's chains until every belief with odds holds as often as it says."""

import numpy as np

from ..arrays import Floats
from ..inference.diagnostics import LEAST_ESS
from ..inference.particle_tilting import ParticleTilting
from ..inference.target import Target
from ..inference.tilting import Tilting
from .model import Model

_CHECK_ERROR = 0.015


class Calibration:
    """Finds the tilt of each belief with odds. `tilts` is None until they are final."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._clauses = [clause for clause in model.clauses if clause.odds]
        tilting = ParticleTilting if model.low_dimensional else Tilting
        self._tilting = tilting(np.array([clause.odds for clause in self._clauses]), self._measure)
        self._target = model.target(beliefs=True, data=False)
        # Chasing odds that cannot be had would only tear the prior apart.
        self.tilts: dict[int, float] | None = model.first_tilts if model.impossible else None

    @property
    def wanted_ess(self) -> float:
        """Even odds take the most draws to check."""
        return max(
            LEAST_ESS,
            *((odds := clause.odds or 0) * (1 - odds) / _CHECK_ERROR**2 for clause in self._clauses),
        )

    def steer(self, positions: Floats) -> tuple[Target, bool]:
        """From the chains' or particles' positions: the density to go on with, and whether it is final."""
        if self.tilts is not None:
            return self._target, True
        if self._tilting.add(positions):
            tilts = dict(
                zip([clause.index for clause in self._clauses], self._tilting.tilts.tolist(), strict=True)
            )
            self._target = self._model.target(beliefs=True, data=False, tilts=tilts)
            self.tilts = tilts if self._tilting.finished else None
        return self._target, self._tilting.finished

    def _measure(self, positions: Floats) -> tuple[Floats, Floats]:
        model = self._model
        functions = self._model.functions(positions)
        costs = [clause.tilted_part(functions, model.scene.smoothing) for clause in self._clauses]
        events = [model.gauges[clause.index].holds(functions) for clause in self._clauses]
        return np.column_stack(costs).astype(float), np.column_stack(events)
