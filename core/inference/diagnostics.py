"""Have the chains converged? Judged on function values, as weights have symmetries.

ArviZ gives the same numbers, as a test shows, but importing it takes a third as long as a whole run.
"""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import scipy
from scipy.special import ndtri

from ..arrays import Floats

RHAT_LIMIT = 1.01
LEAST_ESS = 400
# Good enough to look at, though not to quote.
_USABLE_RHAT = 1.05
_USABLE_ESS = 100
_USABLE_DIVERGENT = 0.01
# R-hat comes under its limit at an ESS of about 1,000, so this leaves a wide margin for a slow start.
_LEAST_PROSPECT = 200
_TAILS = (0.05, 0.95)
# In fewer or shorter chains, even independent draws fail these limits by chance.
_JUDGED_DRAWS = 800
_JUDGED_LENGTH = 100
_ESS_MARGIN = 0.98  # ArviZ ends its sum of correlations a little differently


@dataclass(frozen=True)
class Diagnostics:
    rhat: float  # the worst over the probes of the rank-normalised and the folded split R-hat
    ess: float  # the smallest bulk effective sample size
    acceptance: float
    divergent: float  # as a fraction of the transitions
    worst_probe: int
    tail_ess: float = 0.0  # the smallest, of the 5% and 95% quantiles
    # The mean squared move of the slowest probe's normal scores in one iteration: 2 for independent draws.
    jump: float = 0.0
    # Before its budget was spent: as that could not have been enough, or as the rest of the run had failed.
    stopped: Literal["hopeless", "hurried"] | None = None

    @property
    def converged(self) -> bool:
        """Stan's standard: Vehtari and others (2021), and no divergence."""
        enough = min(self.ess, self.tail_ess) >= LEAST_ESS
        return self.rhat < RHAT_LIMIT and enough and not self.divergent

    @property
    def usable(self) -> bool:
        return self.rhat < _USABLE_RHAT and self.ess >= _USABLE_ESS and self.divergent < _USABLE_DIVERGENT

    def shortfall(self, wanted_ess: float) -> float:
        """About how many times as long the chains have to be."""
        by_ess = max(wanted_ess / max(self.ess, 1), LEAST_ESS / max(self.tail_ess, 1))
        return max(by_ess, (self.rhat - 1) / (RHAT_LIMIT - 1))

    def is_hopeless(self, iterations: int, budget: int, chains: int) -> bool:
        """Whether the whole budget would leave the ESS far too small.

        Chains that hardly move have an ESS of about their number however short they are, which flatters
        them. But no reversible chain gains more than jump / (4 − jump) from an iteration.
        """
        rate = min(self.ess / iterations, chains * self.jump / max(4 - self.jump, 1))
        return rate * budget < _LEAST_PROSPECT


def diagnose(values: Floats, acceptance: float, divergent: float) -> Diagnostics:
    """From `values` (chains, iterations, probes), before any thinning."""
    half = values.shape[1] // 2
    if half < 2:
        return Diagnostics(99.0, 0.0, acceptance, divergent, 0)
    halves = np.concatenate([values[:, :half], values[:, -half:]]).transpose(2, 0, 1).astype(float)
    bulk = _normal_scores(halves)
    folded = _normal_scores(np.abs(halves - np.median(halves, (1, 2), keepdims=True)))
    with np.errstate(all="ignore"):
        rhat = np.maximum(_rhat(bulk), _rhat(folded))
        ess = _ess(bulk)
        below = halves <= np.quantile(values.astype(float), _TAILS, axis=(0, 1))[:, :, None, None]
        tail_ess = _ess(below.reshape(-1, *halves.shape[1:]).astype(float)).reshape(2, -1)
        # Where a formula is level at its highest, all draws lie below the upper quantile.
        tail_ess = np.fmin(*tail_ess)
    rhat[~np.isfinite(halves).all(axis=(1, 2))] = np.nan
    # Chains that never moved have no R-hat. That is a failure, and has to be a number that JSON can hold.
    rhat = np.clip(np.nan_to_num(rhat, nan=np.inf), None, 99.0)
    least, least_tail = (float(np.where(rhat < 99, np.nan_to_num(each), 0).min()) for each in (ess, tail_ess))
    jump = float(np.nan_to_num(np.mean(np.diff(bulk) ** 2, axis=(1, 2))).min())
    return Diagnostics(float(rhat.max()), least, acceptance, divergent, int(rhat.argmax()), least_tail, jump)


def can_be_judged(chains: int, length: int) -> bool:
    """Whether so many thinned draws can be held to the standard themselves."""
    return length >= _JUDGED_LENGTH and chains * length >= _JUDGED_DRAWS


def with_kept(whole: Diagnostics, values: Floats) -> Diagnostics:
    """Those of whole chains, made worse if the draws that are handed on (chains, draws, quantities) fail."""
    varying = np.isfinite(values).all(axis=(0, 1)) & (values != values[0, 0]).any(axis=(0, 1))
    if not varying.any():
        return whole
    kept = diagnose(values[..., varying], whole.acceptance, whole.divergent)
    judged = replace(whole, rhat=kept.rhat, ess=_ESS_MARGIN * kept.ess, tail_ess=_ESS_MARGIN * kept.tail_ess)
    return whole if judged.converged else judged


def _normal_scores(values: Floats) -> Floats:
    """Of the ranks within each probe, for (probes, chains, iterations). Ties share their mean rank."""
    ranks = scipy.stats.rankdata(values.reshape(len(values), -1), axis=1)
    return np.asarray(ndtri((ranks - 3 / 8) / (values[0].size + 1 / 4))).reshape(values.shape)


def _variances(values: Floats) -> tuple[Floats, Floats]:
    """Within the chains, and over all."""
    within = values.var(axis=2, ddof=1).mean(axis=1)
    between = values.mean(axis=2).var(axis=1, ddof=1)
    return within, values.var(axis=2).mean(axis=1) + between


def _rhat(values: Floats) -> Floats:
    within, overall = _variances(values)
    return np.asarray(np.sqrt(overall / within))


def _ess(values: Floats) -> Floats:
    """By Geyer's initial monotone sequence."""
    within, overall = _variances(values)
    length = values.shape[2]
    count = values[0].size
    spectrum = np.abs(np.fft.rfft(values - values.mean(axis=2, keepdims=True), 2 * length)) ** 2
    covariance = np.fft.irfft(spectrum.mean(axis=1))[:, : 2 * max(1, (length - 1) // 2)] / length
    correlation = 1 - (within[:, None] - covariance) / overall[:, None]
    correlation[:, 0] = 1
    pairs = correlation[:, ::2] + correlation[:, 1::2]
    counted = np.cumprod(pairs > 0, axis=1)[:, :-1]
    beyond = np.maximum(correlation[np.arange(len(pairs)), 2 * counted.sum(axis=1)], 0)
    time = 2 * np.sum(np.minimum.accumulate(pairs, axis=1)[:, :-1] * counted, axis=1) - 1 + beyond
    return np.asarray(count / np.maximum(time, 1 / np.log10(count)))
