"""How well each row is predicted by all the others: Pareto-smoothed importance sampling (PSIS-LOO).

The posterior without row i is the whole one, reweighted by 1 / p(yᵢ | draw). Pareto's k says whether that can
be trusted: above its limit a row has so much say in the fit that its score comes out too good.

With subjects, a whole one is left out, of the column that has most. Its effects are integrated out, so that
its rows are predicted as a new subject's would be. They share its score evenly.
"""

from collections.abc import Generator
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import thresholds
from ..arrays import Floats, Mask
from ..fitting.draws import Draws
from ..fitting.mixed.marginal import subject_scores
from ..fitting.residuals import fit_of
from ..inference.pareto import pareto_smoothed
from ..likelihoods.base import Fit, Likelihood
from ..scene import Rows
from ..scene.subjects import NEW

_MOST_DRAWS = 2_000
_MOST_ROWS = 5_000
_FEWEST_SUBJECTS = 20
_DRAWS_OF_SUBJECTS = 800
_ROWS_AT_ONCE = 128
_REPLICATES = 8_000  # new observations for each row, where a likelihood has to simulate them
_MOST_REPLICATES = 2_000_000  # for all rows together
# Weights within this many nats of each other have no tail to smooth.
_EVEN = 0.1


@dataclass(frozen=True, eq=False)
class LeaveOneOut:
    """Each array has an entry for each of `rows`."""

    rows: Rows  # all that are fitted, or of a large table a sample
    share: float  # of the fitted rows, that they are
    elpd: Floats  # the log of its predictive density
    pareto_k: Floats
    below: Floats  # the chance that a new observation there is smaller
    at_most: Floats  # or no larger, which differs for counts
    centre: Floats  # the mean of the function there, on a log axis of its logarithm
    k_limit: float
    subjects: Floats | None = None  # each row's, where whole ones were left out

    @property
    def shares(self) -> Floats:
        """Each row's part of what was left out with it."""
        return 1 / np.bincount(self._units)[self._units]

    @property
    def _units(self) -> Floats:
        own = np.arange(len(self.elpd)) if self.subjects is None else self.subjects
        return np.unique(own, return_inverse=True)[1]

    @property
    def doubtful(self) -> Mask:
        return np.asarray(~(self.pareto_k <= self.k_limit))

    @property
    def coverage(self) -> float:
        return float(within_middle_90(self.below, self.at_most).mean())

    @property
    def summary(self) -> dict[str, Any]:
        scores = np.bincount(self._units, self.elpd)
        by_subject = {"subjects": len(scores), "doubtful_subjects": round(self.shares[self.doubtful].sum())}
        return ({} if self.subjects is None else by_subject) | {
            "elpd_loo": float(self.elpd.sum() / self.share),
            "elpd_se": float(np.sqrt(len(scores) * scores.var()) / self.share),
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
    return posterior.method in ("hmc", "laplace") and len(posterior.functions) >= thresholds.LOO_DRAWS


def leave_one_out(posterior: Draws) -> Generator[None, None, LeaveOneOut]:
    """PSIS-LOO for a finished posterior that `can_leave_out`. It yields between steps."""
    model = posterior.model
    if model.pooling is not None:
        return (yield from _leave_subjects_out(posterior))
    functions = posterior.functions.subset(_MOST_DRAWS)
    fit = fit_of(model, functions)
    sample = model.data.sample(_MOST_ROWS)
    distinct, places = sample.distinct()
    repeats = _repeats(len(distinct), len(functions))
    parts = []
    for first in range(0, len(distinct), _ROWS_AT_ONCE):
        rows = distinct[first : first + _ROWS_AT_ONCE]
        values = functions.values(rows.x)
        weights, *scores = _reweighted(model.likelihood.log_density(values, rows, fit))
        # The estimate alone passes a row that decides the fit four times in ten.
        scores[1] = np.maximum(scores[1], model.likelihood.leverages(values, rows, fit))
        parts.append([*scores, *_predicted(model.likelihood, weights, values, rows, fit, repeats)])
        yield
    elpd, pareto_k, below, at_most, centre = np.concatenate(parts, axis=1)[:, places]
    share = len(sample) / len(model.data)
    return LeaveOneOut(sample, share, elpd, pareto_k, below, at_most, centre, _k_limit(len(functions)))


def _leave_subjects_out(posterior: Draws) -> Generator[None, None, LeaveOneOut]:
    model = posterior.model
    data = model.data
    assert model.pooling is not None and data.subjects is not None
    column = model.pooling.inner.index
    functions = posterior.functions.subset(_DRAWS_OF_SUBJECTS)
    fit = fit_of(model, functions)
    sizes = np.bincount(data.subjects[:, column])
    order = np.random.default_rng(0).permutation(len(sizes))
    chosen = np.sort(
        order[: max(np.searchsorted(np.cumsum(sizes[order]), _MOST_ROWS, "right"), _FEWEST_SUBJECTS)]
    )
    weights, elpd, pareto_k = _reweighted((yield from subject_scores(model, functions, chosen)))
    sample = data[np.isin(data.subjects[:, column], chosen)].sample(_MOST_ROWS)
    assert sample.subjects is not None
    places = np.searchsorted(chosen, sample.subjects[:, column])
    strangers = np.where(np.arange(sample.subjects.shape[1]) == column, NEW, sample.subjects)
    repeats = _repeats(len(sample), len(functions))
    parts = []
    for first in range(0, len(sample), _ROWS_AT_ONCE):
        yield
        rows = sample[some := slice(first, first + _ROWS_AT_ONCE)]
        values = functions.values(rows.x, strangers[some])
        values = np.where(np.isfinite(values), values, functions.values(rows.x))
        parts.append(_predicted(model.likelihood, weights[places[some]], values, rows, fit, repeats))
    below, at_most, centre = np.concatenate(parts, axis=1)
    scores = elpd[places] / np.bincount(places)[places]
    share = float(sizes[chosen].sum() / len(data))
    return LeaveOneOut(
        sample, share, scores, pareto_k[places], below, at_most, centre, _k_limit(len(functions)), places
    )


def _repeats(rows: int, draws: int) -> int:
    return max(1, min(_REPLICATES, _MOST_REPLICATES // rows) // draws)


def _k_limit(draws: int) -> float:
    return float(min(thresholds.PARETO_K, 1 - 1 / np.log10(draws)))


def _reweighted(log_density: Floats) -> tuple[Floats, Floats, Floats]:
    """From the log likelihoods (draws, count) of what is left out: its weights (count, draws), elpd and k."""
    log_ratios = np.ascontiguousarray(-log_density.T)
    pareto_k = np.zeros(len(log_ratios))
    if (uneven := np.ptp(log_ratios, axis=1) > _EVEN).any():
        log_ratios[uneven], pareto_k[uneven] = pareto_smoothed(log_ratios[uneven])
    weights, log_total = _normalised(log_ratios)
    return weights, _normalised(log_ratios + log_density.T)[1] - log_total, pareto_k


def _predicted(
    likelihood: Likelihood, weights: Floats, values: Floats, rows: Rows, fit: Fit, repeats: int
) -> list[Floats]:
    """`below`, `at_most` and `centre`."""
    below, at_most = likelihood.chances_below(values, rows, fit, repeats)
    straight = fit.scene.output_scaling.log_transformed(values)
    return [np.einsum("rd,dr->r", weights, each) for each in (below, at_most, straight)]


def _normalised(logarithms: Floats) -> tuple[Floats, Floats]:
    """Weights (rows, draws) that sum to 1, and the logarithm of each row's sum before."""
    largest = logarithms.max(axis=1, keepdims=True)
    weights = np.exp(logarithms - largest)
    totals = weights.sum(axis=1, keepdims=True)
    return weights / totals, np.ravel(largest + np.log(totals))
