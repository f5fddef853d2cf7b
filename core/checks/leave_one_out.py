"""How well each row is predicted by all the others: Pareto-smoothed importance sampling (PSIS-LOO).

The posterior without row i is the whole one, reweighted by 1 / p(yᵢ | draw). Pareto's k says whether that can
be trusted: above its limit a row has so much say in the fit that its score comes out too good.
"""

from collections.abc import Generator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import log_softmax, logsumexp

from .. import thresholds
from ..arrays import Floats, Mask
from ..fitting.draws import Draws
from ..likelihoods.base import Fit, Likelihood, Sites
from ..scene import Rows

_MOST_DRAWS = 2_000
_ROWS_AT_ONCE = 256
_REPLICATES = 8_000  # new observations for each row
_MOST_REPLICATES = 2_000_000  # for all rows together
# Weights within this many nats of each other have no tail to smooth.
_EVEN = 0.1


@dataclass(frozen=True, eq=False)
class LeaveOneOut:
    """Each array has an entry for each fitted row."""

    elpd: Floats  # the log of its predictive density
    pareto_k: Floats
    below: Floats  # the chance that a new observation there is smaller
    at_most: Floats  # or no larger, which differs for counts
    centre: Floats  # the mean of the function there, on a log axis of its logarithm
    k_limit: float

    @property
    def doubtful(self) -> Mask:
        return np.asarray(~(self.pareto_k <= self.k_limit))

    @property
    def coverage(self) -> float:
        return float(within_middle_90(self.below, self.at_most).mean())

    @property
    def summary(self) -> dict[str, Any]:
        return {
            "elpd_loo": float(self.elpd.sum()),
            "elpd_se": float(np.sqrt(len(self.elpd) * self.elpd.var())),
            "coverage_90": self.coverage,
            "largest_pareto_k": float(np.nan_to_num(self.pareto_k, nan=99, posinf=99).max()),
            "doubtful_rows": int(self.doubtful.sum()),
        }


def within_middle_90(below: Floats, at_most: Floats) -> Floats:
    """Whether each row lies in its central 90% predictive interval.

    Args:
        below: The chance that a new observation is smaller, (rows,).
        at_most: The chance that it is no larger.

    Returns:
        Shape (rows,). A count on the interval's edge is inside in part, so the ideal mean is 0.9 there too.
    """
    inside = np.minimum(at_most, 0.95) - np.maximum(below, 0.05)
    width = at_most - below
    return np.where(width > 1e-9, np.maximum(inside, 0) / np.maximum(width, 1e-9), inside > -1e-9)


def can_leave_out(posterior: Draws) -> bool:
    return posterior.method == "hmc" and len(posterior.functions) >= thresholds.LOO_DRAWS


def leave_one_out(posterior: Draws) -> Generator[None, None, LeaveOneOut]:
    """PSIS-LOO for a finished posterior that `can_leave_out`. It yields between steps."""
    model = posterior.model
    functions = posterior.functions.subset(_MOST_DRAWS)
    fit = model.fit_of(functions)
    repeats = max(1, min(_REPLICATES, _MOST_REPLICATES // len(model.data)) // len(functions))
    parts = []
    for first in range(0, len(model.data), _ROWS_AT_ONCE):
        rows = model.data[first : first + _ROWS_AT_ONCE]
        parts.append(_of_rows(model.likelihood, functions.values(rows.x), rows, fit, repeats))
        yield
    elpd, pareto_k, below, at_most, centre = np.concatenate(parts, axis=1)
    k_limit = min(thresholds.PARETO_K, 1 - 1 / np.log10(len(functions)))
    return LeaveOneOut(elpd, pareto_k, below, at_most, centre, float(k_limit))


def _of_rows(likelihood: Likelihood, values: Floats, rows: Rows, fit: Fit, repeats: int) -> Floats:
    """The arrays of `LeaveOneOut`, in its order."""
    log_density = likelihood.log_density(values, rows, fit)
    log_weights, pareto_k = _smoothed(log_density)
    # The estimate alone passes a row that decides the fit four times in ten.
    pareto_k = np.maximum(pareto_k, likelihood.leverages(values, rows, fit))
    weights = np.exp(log_weights)
    rng = np.random.default_rng([fit.scene.seed, int(rows.index[0])])
    below = np.zeros(len(rows))
    at_most = np.zeros(len(rows))
    for _ in range(repeats):
        new = likelihood.simulate(values, Sites(rows.x, rows.size), fit, rng)
        below += np.sum(weights * (new < rows.y), axis=0) / repeats
        at_most += np.sum(weights * (new <= rows.y), axis=0) / repeats
    straight = fit.scene.output_scaling.log_transformed(values)
    centre = np.sum(weights * straight, axis=0)
    return np.array([logsumexp(log_weights + log_density, axis=0), pareto_k, below, at_most, centre])


def _smoothed(log_density: Floats) -> tuple[Floats, Floats]:
    """The normalised log weights (draws, rows), and each row's k."""
    from arviz_stats.base import array_stats  # slow to load, so the first samples do not wait for it

    log_weights = log_softmax(-log_density, axis=0)
    pareto_k = np.zeros(log_density.shape[1])
    if (uneven := np.ptp(log_density, axis=0) > _EVEN).any():
        # It refuses a tail of equal values, which a stuck chain can leave.
        parted = log_density[:, uneven] + np.linspace(0, 1e-6, len(log_density))[:, None]
        with np.errstate(all="ignore"):
            smoothed, pareto_k[uneven] = array_stats.psislw(parted.T)  # it negates them itself
        log_weights[:, uneven] = np.where(
            np.isfinite(smoothed).all(axis=1), smoothed.T, log_weights[:, uneven]
        )
    return log_weights, pareto_k
