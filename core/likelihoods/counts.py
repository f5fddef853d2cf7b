"""What the likelihoods of counts share: overdispersion, deviance, and sums for single precision."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from types import ModuleType
from typing import Any, ClassVar

import numpy as np

from ..arrays import Floats
from ..scene import Rows, Scene
from ..space import Units
from .base import Fit, Likelihood, Pool, Rival, spread_of, standard_normal

# The concentration c has  log c ~ N(log 20, 2²). As it grows, the extra scatter vanishes.
_USUAL_CONCENTRATION = 20.0
_CONCENTRATION_SD = 2.0
STAN_CONCENTRATION = f"real concentration = {_USUAL_CONCENTRATION} * exp({_CONCENTRATION_SD} * own[1]);"
# A linear predictor is kept within this of a row's own value, so that nothing overflows.
FARTHEST = 30.0


@dataclass(frozen=True)
class CountLikelihood(Likelihood):
    overdispersed: bool = False
    counted: ClassVar[str]  # what the rows are, in the plural

    @property
    def switches(self) -> frozenset[str]:
        return frozenset({"overdispersed"} if self.overdispersed else ())

    @property
    def columns(self) -> dict[str, tuple[str, str]]:
        return {"size": ("1", "each row's trials or exposure")}

    def own_count(self, features: int) -> int:
        return int(self.overdispersed)

    def rivals(self, scene: Scene, rows: Rows) -> list[Rival]:
        finding = f"the {self.counted} scatter more than chance alone would make them"
        return [] if self.overdispersed else [Rival({"overdispersed": True}, lambda fit: finding)]

    @property
    def condenses(self) -> bool:
        return not self.overdispersed

    def condensed(self, pool: Pool, rows: Rows, scene: Scene, units: Units) -> Floats:
        places, sizes, sums = pool(rows.size, rows.y[:, None])
        targets = self.targets(replace(rows[:0], y=sums[:, 0], size=sizes), scene, units.output)
        return np.column_stack([places, targets, np.ones(len(sizes))])

    def noise_summary(self, fit: Fit) -> dict[str, Any] | None:
        return {"concentration": spread_of(concentration(np, fit.own))} if self.overdispersed else None

    @abstractmethod
    def losses(self, predicted: Floats, rows: Rows) -> Floats:
        """Half of each row's deviance, with no overdispersion."""

    def metrics(self, predicted: Floats, rows: Rows) -> dict[str, float | None]:
        misses = predicted - rows.observed
        return {
            "rmse": float(np.sqrt(np.average(misses**2, weights=rows.size))),
            "deviance": 2 * float(self.losses(predicted, rows).mean()),
        }


def concentration(xp: ModuleType, own: Any) -> Any:
    """From own parameters (..., 1), in the same shape."""
    return _USUAL_CONCENTRATION * xp.exp(_CONCENTRATION_SD * xp.clip(own, -7, 7))


def concentration_code(library: str) -> str:
    drawn = standard_normal(library, "dispersion")
    return f"concentration = {_USUAL_CONCENTRATION} * xp.exp({_CONCENTRATION_SD} * {drawn})"


def stirling_remainder(xp: ModuleType, x: Any) -> Any:
    """log Γ(x) − (x − ½) log x + x − ½ log 2π, to within 3·10⁻⁶.

    Differences of log Γ itself lose all their digits at large counts. The series is taken at x + 3.
    """
    shifts = sum((x + step + 0.5) * xp.log1p(1 / (x + step)) - 1 for step in range(3))
    inverse = 1 / (x + 3)
    return shifts + inverse / 12 - inverse**3 / 360


def log_ratio(xp: ModuleType, top: Any, bottom: Any, gap: Any) -> Any:
    """log(top / bottom), with all its digits whether that is near 1 or not. `gap` is top − bottom."""
    near = xp.abs(gap) < bottom / 2
    return xp.where(near, xp.log1p(xp.where(near, gap / bottom, 0)), xp.log(top) - xp.log(bottom))
