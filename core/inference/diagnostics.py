"""Have the chains converged? Judged on function values, as weights have symmetries."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats

RHAT_LIMIT = 1.05
LEAST_ESS = 400
DIVERGENT_LIMIT = 0.01


@dataclass(frozen=True)
class Diagnostics:
    rhat: float  # the worst over the probes of the rank-normalised and the folded split R-hat
    ess: float  # the smallest bulk effective sample size
    acceptance: float
    divergent: float  # as a fraction of the transitions
    worst_probe: int

    @property
    def converged(self) -> bool:
        return self.rhat < RHAT_LIMIT and self.ess >= LEAST_ESS and self.divergent < DIVERGENT_LIMIT


def diagnose(values: Floats, acceptance: float, divergent: float) -> Diagnostics:
    """From `values` (chains, iterations, probes), before any thinning."""
    from arviz_stats.base import array_stats  # over a second to load, and first frames do not need it

    with np.errstate(all="ignore"):
        rhat = array_stats.rhat(values, chain_axis=0, draw_axis=1, method="rank")
        ess = array_stats.ess(values, chain_axis=0, draw_axis=1, method="bulk")
    # Chains that never moved have no R-hat. That is a failure, and has to be a number that JSON can hold.
    rhat = np.clip(np.nan_to_num(rhat, nan=np.inf), None, 99.0)
    ess = np.where(rhat < 99, np.nan_to_num(ess), 0)
    return Diagnostics(float(rhat.max()), float(ess.min()), acceptance, divergent, int(rhat.argmax()))
