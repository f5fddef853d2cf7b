"""A count at the rate f over an exposure e:  y ~ Poisson(μ),  μ = f · e.

Overdispersed, it is negative binomial with the variance μ + μ² / c, and the concentration c is inferred.
"""

from collections.abc import Mapping
from types import ModuleType
from typing import Any

import numpy as np
from scipy.special import betaln, gammaln, kl_div, xlogy

from ..arrays import Floats
from ..errors import InputError
from ..scene import Rows, Scaling, Scene
from ..space import Units
from .base import STAN_COUNTS, Fit, Sites, StanCode, observed
from .counts import (
    FARTHEST,
    STAN_CONCENTRATION,
    CountLikelihood,
    concentration,
    concentration_code,
    log_ratio,
    stirling_remainder,
)

_MOST_MEAN = 1e15  # NumPy draws no Poisson count much beyond it


class Poisson(CountLikelihood):
    name = "count"
    keys = frozenset({"exposure"})
    counted = "counts"

    @property
    def words(self) -> str:
        return "negative binomial counts" if self.overdispersed else "Poisson counts"

    def usual_range(self, scene: Scene, rows: Rows) -> tuple[float, float]:
        if scene.output.range is not None and scene.output.range[0] < 0:
            raise InputError("output.range: a count's range is that of its rate, which cannot be negative.")
        if not len(rows):
            return 1.0, 100.0
        rates = (rows.y + 0.5) / rows.size
        # A count of 0 may come from a rate far below that of any other row.
        overall = (rows.y.sum() + 0.5) / rows.size.sum()
        low = rates.min() / 1.5 if rows.y.all() else min(rates.min(), overall) / 4
        high = 1.3 * max(rows.observed.max(), (rows.y.sum() + 4) / rows.size.sum())
        return float(f"{low:.1g}"), float(f"{high:.2g}")

    def targets(self, rows: Rows, scene: Scene, output: Scaling) -> Floats:
        """The count, and the logarithm of the rate at which its mean would be max(y, 1)."""
        return np.column_stack([rows.y, np.log(np.maximum(rows.y, 1) / rows.size)])

    def misfit(self, xp: ModuleType, f: Any, targets: Any, own: Any, constants: Mapping[str, Any]) -> Any:
        """Measured from the row's own rate, so that it stays small however large the count."""
        y, own_rate = targets
        offset, factor = constants["to_linear"]
        excess = xp.clip(offset + factor * f - own_rate, -FARTHEST, FARTHEST)
        anchor = xp.maximum(y, 1)
        gap = anchor * xp.expm1(excess) + (anchor - y)  # μ − y
        if not self.overdispersed:
            return gap - y * excess
        c = concentration(xp, own)
        return (
            c * log_ratio(xp, anchor * xp.exp(excess) + c, y + c, gap)
            + y * log_ratio(xp, y + c * xp.exp(-excess), y + c, c * xp.expm1(-excess))
            + xp.log1p(y / c) / 2
            + stirling_remainder(xp, c)
            - stirling_remainder(xp, y + c)
        )

    def log_density(self, values: Floats, rows: Rows, fit: Fit) -> Floats:
        y = rows.y
        mean = np.clip(values * rows.size, 1e-100, 1e100)
        if not self.overdispersed:
            return np.asarray(xlogy(y, mean) - mean - gammaln(y + 1))
        c = concentration(np, fit.own.astype(float))
        ways = -betaln(c, y + 1) - np.log(y + c)
        return np.asarray(ways - c * np.log1p(mean / c) - y * np.log1p(c / mean))

    def simulate(self, values: Floats, at: Sites, fit: Fit, rng: np.random.Generator) -> Floats:
        mean = np.minimum(values * at.size, _MOST_MEAN)
        if self.overdispersed:
            c = concentration(np, fit.own)
            mean = np.minimum(rng.gamma(c, mean / c), _MOST_MEAN)
        return np.asarray(rng.poisson(mean), dtype=float)

    def precisions(self, values: Floats, rows: Rows, fit: Fit, rng: np.random.Generator) -> Floats:
        mean = values * rows.size
        return np.asarray(mean / (1 + mean / concentration(np, fit.own[0])) if self.overdispersed else mean)

    def dispersions(self, means: Floats, at: Sites, fit: Fit, rng: np.random.Generator) -> Floats:
        return 1 + means * at.size / concentration(np, fit.own) if self.overdispersed else np.ones(1)

    def losses(self, predicted: Floats, rows: Rows) -> Floats:
        return np.asarray(kl_div(rows.y, np.maximum(predicted * rows.size, 1e-12)))

    def exported(self, library: str, scene: Scene, units: Units) -> str:
        if not self.overdispersed:
            return observed(library, numpyro="Poisson(f * size)", pymc="Poisson(f * size)")
        counts = observed(
            library,
            numpyro="NegativeBinomial2(f * size, concentration)",
            pymc="NegativeBinomial(mu=f * size, alpha=concentration)",
        )
        return f"{concentration_code(library)}\n{counts}"

    def stan_code(self, scene: Scene) -> StanCode:
        data = [*STAN_COUNTS, "vector<lower=0>[observed * N] sizes;  // the exposure, or ones"]
        if not self.overdispersed:
            return StanCode(data, ["y ~ poisson(f .* sizes);"])
        return StanCode(data, [STAN_CONCENTRATION, "y ~ neg_binomial_2(f .* sizes + 1e-100, concentration);"])


LIKELIHOODS = [Poisson(), Poisson(overdispersed=True)]
