"""The one comparison of two models: by their log scores on the same rows.

    lead = Σ dᵢ,    se = √n · sd(d),    dᵢ = log p(yᵢ | first) − log p(yᵢ | second)

It serves for beliefs, for likelihoods, for a formula beside the smooth model, and for that
beside the network.
"""

from collections.abc import Callable, Generator
from typing import Any, NamedTuple

import numpy as np
from scipy.special import logsumexp

from .. import thresholds
from ..arrays import Floats
from ..fitting.draws import Draws
from ..fitting.laplace import linearised
from ..fitting.residuals import fit_of
from ..scene import Rows
from .leave_one_out import can_leave_out, leave_one_out

_ROWS = 20_000
_ROWS_AT_ONCE = 1_024
_DRAWS = 64
_WORST_SCORE = -1e6  # of a row that a model cannot give


class Comparison(NamedTuple):
    """Each model's pointwise log score, as (rows,)."""

    first: Floats
    second: Floats
    subjects: Floats | None = None  # each row's, where whole ones were left out. They count once each

    @property
    def lead(self) -> float:
        """The first's, in nats."""
        return float(self._differences.sum())

    @property
    def se(self) -> float:
        each = self._differences
        if self.subjects is not None:
            each = np.bincount(np.unique(self.subjects, return_inverse=True)[1], each)
        return float(each.std() * np.sqrt(len(each)))

    @property
    def is_clear(self) -> bool:
        """Whether the lead, of either model, is neither slight nor chance.

        A lead that rests on one or two rows is about its own standard error however large it is, so a
        decisive one counts whatever that error.
        """
        material = thresholds.LEAD_PER_ROW * len(self.first)
        chance = min(thresholds.LEAD_ERRORS * self.se, thresholds.DECISIVE_LEAD + material)
        return abs(self.lead) >= max(thresholds.LEAD, material, chance)

    @property
    def favours_first(self) -> bool:
        return self.is_clear and self.lead > 0

    @property
    def evidence(self) -> dict[str, Any]:
        return {"difference": self.lead, "se": self.se, "rows": len(self.first)}

    @property
    def text(self) -> str:
        return f"{abs(self.lead):,.1f} ± {self.se:,.1f} in log score on {len(self.first):,} rows"

    @property
    def _differences(self) -> Floats:
        return np.asarray(np.fmax(self.first, _WORST_SCORE) - np.fmax(self.second, _WORST_SCORE))


def compare_fits(free: Draws, constrained: Draws) -> Generator[None, None, Comparison]:
    """How much better new rows are predicted without some beliefs than with them. It yields between steps.

    The freer fit is flattered by the rows that it has seen, so a lead there is only a suspicion. It is tested
    by leaving each row out. Under MAP and VI the freer fit is instead charged each row's leverage, as in
    Akaike's criterion, and the other nothing, which errs towards the beliefs.
    """
    rows = free.model.data.sample(_ROWS)
    in_sample = Comparison((yield from log_scores(free, rows)), (yield from log_scores(constrained, rows)))
    leaves_out = can_leave_out(free) and can_leave_out(constrained)
    # The subjects' own effects can hide what a belief costs among the rows that they have seen.
    if not in_sample.favours_first and not (leaves_out and free.model.pooling):
        return in_sample
    if leaves_out:
        first = yield from leave_one_out(free)
        second = yield from leave_one_out(constrained)
        # Past its limit, Pareto's k is about the nats by which a row's score comes out too good.
        optimism = np.fmin(np.maximum(first.pareto_k - first.k_limit, 0), 1)
        return Comparison(first.elpd - optimism * first.shares, second.elpd, first.subjects)
    return Comparison(in_sample.first - (yield from _leverages(free, rows)), in_sample.second)


def posterior_sd(draws: Draws) -> Callable[[Floats], Floats]:
    """The posterior standard deviation of f, or on a log axis of log f.

    Args:
        draws: For MAP and VI, Laplace's approximation without the beliefs is taken.

    Returns:
        A function from (points, features) in the user's units to (points,).
    """
    model = draws.model
    values: Callable[[Floats], Floats] = draws.functions.subset(2 * _DRAWS).values
    if draws.approximation is not None and draws.laplace is None:
        values = linearised(model, model.with_weights(draws.approximation.mean[None]), 2 * _DRAWS)
    return lambda x: np.asarray(model.scene.output_scaling.log_transformed(values(x)).std(axis=0))


def _in_steps(function: Callable[[Rows], Floats], rows: Rows) -> Generator[None, None, Floats]:
    """A number for each row, with a pause before each batch of them."""
    parts = []
    for first in range(0, len(rows), _ROWS_AT_ONCE):
        yield
        parts.append(function(rows[first : first + _ROWS_AT_ONCE]))
    return np.concatenate(parts)


def log_scores(draws: Draws, rows: Rows) -> Generator[None, None, Floats]:
    """The log of each row's predictive density, as (rows,). It yields between steps."""
    functions = draws.functions.subset(_DRAWS)
    model = draws.model
    fit = fit_of(model, functions)

    def scores(some: Rows) -> Floats:
        log_density = model.likelihood.log_density(functions.at_rows(some), some, fit)
        return np.asarray(logsumexp(log_density, axis=0) - np.log(len(functions)))

    return _in_steps(scores, rows)


def _leverages(draws: Draws, rows: Rows) -> Generator[None, None, Floats]:
    """hᵢ = Var f(xᵢ) × the row's Fisher information. Their sum is the effective number of parameters."""
    model = draws.model
    one = draws.functions.subset(1)
    rng = np.random.default_rng(0)
    information = model.likelihood.precisions(one.values(rows.x)[0], rows, fit_of(model, one), rng)
    yield
    sd_at = posterior_sd(draws)
    deviations = yield from _in_steps(lambda some: sd_at(some.x), rows)
    return np.asarray(np.fmin(information * deviations**2, 1))
