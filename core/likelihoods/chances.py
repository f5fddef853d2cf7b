"""What the likelihoods share whose function is log-odds."""

from typing import Any

import numpy as np
from scipy.special import expit, logit

from ..arrays import Floats
from ..scene import Rows, Scene
from .base import Likelihood


class OfChance(Likelihood):
    def usual_range(self, scene: Scene, rows: Rows) -> tuple[float, float]:
        return -6.0, 6.0

    def expected(self, values: Floats) -> Floats:
        return np.asarray(expit(values))

    def link(self, stated: Any) -> Any:
        return logit(np.asarray(stated, dtype=float))

    def linked_tolerance(self, stated: Floats, tolerance: float, scene: Scene) -> tuple[Floats, Floats]:
        margin = min(tolerance / 2, 0.02)
        reachable = np.clip(stated, margin, 1 - margin)
        return reachable, tolerance / (reachable * (1 - reachable))
