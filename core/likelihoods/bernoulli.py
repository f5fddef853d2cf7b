"""One of two classes, where the function is the log-odds of the second:

−log p(y | f) = log(1 + exp((1 − 2y) · f))
"""

from collections.abc import Mapping
from types import ModuleType
from typing import Any

import numpy as np

from ..arrays import Floats
from ..errors import InputError
from ..scene import Rows, Scaling, Scene
from ..space import Units
from .base import STAN_COUNTS, Fit, LogitLikelihood, Pool, Sites, StanCode, observed


class Bernoulli(LogitLikelihood):
    name = "classification"
    keys = frozenset({"classes"})
    words = "two classes"

    def usual_range(self, scene: Scene, rows: Rows) -> tuple[float, float]:
        classes = scene.output.classes
        if classes is not None and (None in classes or classes[0] == classes[1]):
            raise InputError("output.classes: give two different labels.")
        return super().usual_range(scene, rows)

    def targets(self, rows: Rows, scene: Scene, output: Scaling) -> Floats:
        return rows.y[:, None]

    def misfit(self, xp: ModuleType, f: Any, targets: Any, own: Any, constants: Mapping[str, Any]) -> Any:
        offset, factor = constants["to_linear"]
        log_odds = offset + factor * f
        # Linear in the target, which may then be a share of pooled rows.
        return xp.logaddexp(log_odds, 0) - targets[0] * log_odds

    @property
    def condenses(self) -> bool:
        return True

    def condensed(self, pool: Pool, rows: Rows, scene: Scene, units: Units) -> Floats:
        places, sizes, sums = pool(np.ones(len(rows)), rows.y[:, None])
        return np.column_stack([places, sums[:, 0] / sizes, sizes])

    def log_density(self, values: Floats, rows: Rows, fit: Fit) -> Floats:
        return np.asarray(-np.logaddexp((1 - 2 * rows.y) * values, 0))

    def simulate(self, values: Floats, at: Sites, fit: Fit, rng: np.random.Generator) -> Floats:
        return np.asarray(rng.logistic(size=values.shape) < values, dtype=float)

    def chances_below(self, values: Floats, rows: Rows, fit: Fit, repeats: int) -> tuple[Floats, Floats]:
        of_zero = self.expected(-values)
        return rows.y * of_zero, np.maximum(rows.y, of_zero)

    def precisions(self, values: Floats, rows: Rows, fit: Fit, rng: np.random.Generator) -> Floats:
        chance = self.expected(values)
        return np.asarray(chance * (1 - chance))

    def losses(self, predicted: Floats, rows: Rows) -> Floats:
        return np.asarray(-np.log(np.clip(np.where(rows.y == 1, predicted, 1 - predicted), 1e-12, 1)))

    def metrics(self, predicted: Floats, rows: Rows) -> dict[str, float | None]:
        return {
            "accuracy": float(np.mean((predicted > 0.5) == rows.y)),
            "log_loss": float(self.losses(predicted, rows).mean()),
        }

    def exported(self, library: str, scene: Scene, units: Units) -> str:
        return observed(library, numpyro="Bernoulli(logits=f)", pymc="Bernoulli(logit_p=f)")

    def stan_code(self, scene: Scene) -> StanCode:
        return StanCode(STAN_COUNTS, ["y ~ bernoulli_logit(f);"])


LIKELIHOODS = [Bernoulli()]
