"""Successes out of n trials, where the function is the log-odds of the chance p:  y ~ Binomial(n, p).

Overdispersed, it is beta-binomial: each row has a chance of its own from Beta(p·c, (1 − p)·c), and the
concentration c is inferred.
"""

from collections.abc import Mapping
from types import ModuleType
from typing import Any

import numpy as np
from scipy.special import betaln, expit, log_expit, rel_entr

from ..arrays import Floats
from ..scene import Rows, Scaling, Scene
from ..space import Units
from .base import STAN_COUNTS, Fit, LogitLikelihood, Sites, StanCode, observed
from .counts import (
    FARTHEST,
    STAN_CONCENTRATION,
    CountLikelihood,
    concentration,
    concentration_code,
    log_ratio,
    stirling_remainder,
)


class Binomial(CountLikelihood, LogitLikelihood):
    name = "proportion"
    keys = frozenset({"trials"})
    counted = "shares"

    @property
    def words(self) -> str:
        return "beta-binomial counts" if self.overdispersed else "binomial counts"

    def targets(self, rows: Rows, scene: Scene, output: Scaling) -> Floats:
        """The rarer outcome's count, as a small chance keeps its digits; the trials; and which it is."""
        failures = rows.size - rows.y
        return np.column_stack([np.minimum(rows.y, failures), rows.size, np.where(rows.y > failures, -1, 1)])

    def misfit(self, xp: ModuleType, f: Any, targets: Any, own: Any, constants: Mapping[str, Any]) -> Any:
        """As divergences between chances, which stay small however many the trials."""
        y, trials, sign = targets
        trials = xp.maximum(trials, 1)
        offset, factor = constants["to_linear"]
        log_odds = xp.clip(sign * (offset + factor * f), -FARTHEST, FARTHEST)
        chances = xp.exp(-xp.logaddexp(0, xp.stack([-log_odds, log_odds])))
        shares = xp.stack([y, trials - y]) / trials
        gap = chances[0] - shares[0]
        if not self.overdispersed:
            return trials * _kl_divergence(xp, shares, chances, gap)
        c = concentration(xp, own)
        pooled = (trials * shares + c * chances) / (trials + c)
        counts = trials * shares
        priors = c * chances
        return (
            trials * _kl_divergence(xp, shares, pooled, gap * c / (trials + c))
            + c * _kl_divergence(xp, chances, pooled, -gap * trials / (trials + c))
            + _log_rising_remainder(xp, priors, counts).sum(axis=0)
            - _log_rising_remainder(xp, c, trials)
        )

    def log_density(self, values: Floats, rows: Rows, fit: Fit) -> Floats:
        y = rows.y
        failures = rows.size - y
        ways = -betaln(y + 1, failures + 1) - np.log1p(rows.size)
        if not self.overdispersed:
            return np.asarray(ways + y * log_expit(values) + failures * log_expit(-values))
        a, b = _beta_shapes(values, fit)
        return np.asarray(ways + betaln(y + a, failures + b) - betaln(a, b))

    def simulate(self, values: Floats, at: Sites, fit: Fit, rng: np.random.Generator) -> Floats:
        chance = rng.beta(*_beta_shapes(values, fit)) if self.overdispersed else expit(values)
        return np.asarray(rng.binomial(np.round(at.size).astype(np.int64), chance), dtype=float)

    def precisions(self, values: Floats, rows: Rows, fit: Fit, rng: np.random.Generator) -> Floats:
        plain = rows.size * expit(values) * expit(-values)
        if not self.overdispersed:
            return np.asarray(plain)
        return np.asarray(plain / (1 + (rows.size - 1) / (concentration(np, fit.own[0]) + 1)))

    def dispersions(self, means: Floats, at: Sites, fit: Fit, rng: np.random.Generator) -> Floats:
        return 1 + (at.size - 1) / (concentration(np, fit.own) + 1) if self.overdispersed else np.ones(1)

    def losses(self, predicted: Floats, rows: Rows) -> Floats:
        chance = np.clip(predicted, 1e-12, 1 - 1e-12)
        shares = rows.observed
        return np.asarray(rows.size * (rel_entr(shares, chance) + rel_entr(1 - shares, 1 - chance)))

    def exported(self, library: str, scene: Scene, units: Units) -> str:
        if not self.overdispersed:
            return observed(library, numpyro="Binomial(size, logits=f)", pymc="Binomial(size, logit_p=f)")
        shapes = "concentration / (1 + xp.exp(-f)), concentration / (1 + xp.exp(f))"
        family = f"BetaBinomial({shapes}, size)"
        return f"{concentration_code(library)}\n{observed(library, numpyro=family, pymc=family)}"

    def stan_code(self, scene: Scene) -> StanCode:
        data = [*STAN_COUNTS, "array[observed * N] int<lower=0> sizes;  // the trials"]
        if not self.overdispersed:
            return StanCode(data, ["y ~ binomial_logit(sizes, f);"])
        counts = "y ~ beta_binomial(sizes, concentration * inv_logit(f), concentration * inv_logit(-f));"
        return StanCode(data, [STAN_CONCENTRATION, counts])


def _beta_shapes(values: Floats, fit: Fit) -> tuple[Floats, Floats]:
    log_odds = np.clip(values, -FARTHEST, FARTHEST)
    c = concentration(np, fit.own.astype(float))
    return c * expit(log_odds), c * expit(-log_odds)


def _kl_divergence(xp: ModuleType, first: Any, second: Any, gap: Any) -> Any:
    """Kullback–Leibler's, between coins (2, rows) whose first chances differ by `gap` = second − first."""
    possible = first > 0
    ratios = log_ratio(xp, second, xp.where(possible, first, 1), xp.stack([gap, -gap]))
    return -(first * ratios).sum(axis=0)


def _log_rising_remainder(xp: ModuleType, start: Any, steps: Any) -> Any:
    """What the divergences leave out of  log Γ(start) − log Γ(start + steps)."""
    return xp.log1p(steps / start) / 2 + stirling_remainder(xp, start) - stirling_remainder(xp, start + steps)


LIKELIHOODS = [Binomial(), Binomial(overdispersed=True)]
