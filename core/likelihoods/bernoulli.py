"""One of two classes, where the function is the log-odds of the second:

−log p(y | f) = log(1 + exp((1 − 2y) · f))
"""

from collections.abc import Mapping
from types import ModuleType
from typing import Any

import numpy as np
from scipy.special import expit, logit

from ..arrays import Floats
from ..errors import InputError
from ..scene import Scaling, Scene
from .base import WORSE_FIT, Fit, Likelihood, typical_miss

_LOG_ODDS_RANGE = (-6.0, 6.0)
_VISIBLE = 0.05
_MORE_ERRORS = 0.02
_OBSERVED = {
    "numpyro": 'numpyro.sample("y", dist.Bernoulli(logits=f), obs=y)',
    "pymc": 'pm.Bernoulli("y", logit_p=f, observed=y)',
}


class Bernoulli(Likelihood):
    name = "classification"

    def usual_range(self, scene: Scene, y: Floats) -> tuple[float, float]:
        if scene.output.noise is not None:
            raise InputError("output.noise: classification has no noise level; leave it out.")
        classes = scene.output.classes
        if classes is not None and (None in classes or classes[0] == classes[1]):
            raise InputError("output.classes: give two different labels.")
        return _LOG_ODDS_RANGE

    def expected(self, values: Floats) -> Floats:
        return np.asarray(expit(values))

    def link(self, stated: Any) -> Any:
        return logit(np.asarray(stated, dtype=float))

    def linked_tolerance(self, stated: Floats, tolerance: float, scene: Scene) -> tuple[Floats, Floats]:
        margin = min(tolerance / 2, 0.02)
        reachable = np.clip(stated, margin, 1 - margin)
        return reachable, tolerance / (reachable * (1 - reachable))

    def constants(self, scene: Scene, output: Scaling, rows: int) -> dict[str, Any]:
        return {"to_log_odds": [output.centre[0], output.half_width[0]]}

    def targets(self, y: Floats, output: Scaling) -> Floats:
        return y

    def misfit(self, xp: ModuleType, f: Any, targets: Any, constants: Mapping[str, Any]) -> Any:
        offset, factor = constants["to_log_odds"]
        return xp.logaddexp((1 - 2 * targets) * (offset + factor * f), 0)

    def simulate(self, values: Floats, fit: Fit, rng: np.random.Generator) -> Floats:
        return np.asarray(rng.logistic(size=values.shape) < values, dtype=float)

    def precisions(self, values: Floats, fit: Fit, rng: np.random.Generator) -> Floats:
        chance = self.expected(values)
        return np.asarray(chance * (1 - chance))

    def losses(self, predicted: Floats, y: Floats) -> Floats:
        return np.asarray(-np.log(np.clip(np.where(y == 1, predicted, 1 - predicted), 1e-12, 1)))

    def loss_scale(self, y: Floats) -> float:
        return 1.0

    def metrics(self, predicted: Floats, y: Floats) -> dict[str, float | None]:
        return {
            "accuracy": float(np.mean((predicted > 0.5) == y)),
            "log_loss": float(self.losses(predicted, y).mean()),
        }

    def clearly_worse(self, one: Floats, other: Floats, y: Floats, scene: Scene) -> bool:
        usual = typical_miss(other, y, scene)
        misses = typical_miss(one, y, scene) >= max(WORSE_FIT * usual, usual + _VISIBLE)
        # A classifier that is only less sure of the right classes has not been contradicted.
        return misses and _wrongly_classed(one, y) > _wrongly_classed(other, y) + _MORE_ERRORS

    def exported(self, library: str, scene: Scene) -> str:
        return _OBSERVED[library]


def _wrongly_classed(chances: Floats, y: Floats) -> float:
    return float(np.mean((chances.mean(axis=0) > 0.5) != y))


LIKELIHOOD = Bernoulli()
