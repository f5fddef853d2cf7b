"""Whether each of many studies succeeds, by importance sampling and without a chain for any.

A small study weighs draws of the free prior itself, which miss no tail and no mode. One that tells too much
for those gets its own: Gauss–Newton steps find its best fit in each part of the prior, and Student's
distribution is laid about those fits. A study that is too close to call gets more draws.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import scipy
from scipy.special import ndtri, stdtrit

from ..arrays import Floats, Mask
from .free_prior import FreePrior
from .studies import Studies

_MOST_STEPS = 40
_LONGEST_STEP = 2.0
_GAIN = 0.05  # nats, below which a search ends
_UNIFORM_PRECISION = 2.0  # a little under that of a uniform distribution on ±1
_WALL = 1 - 1e-9
# For the first scores, and then for all others.
_FREEDOMS = (2.0, 3.0, 8.0)
_WIDENINGS = (1.6, 1.25, 1.0)
_SHARED_DRAWS = (2_048, 16_384)
_OWN_DRAWS = (32, 256, 1_024)
_ENOUGH = 48  # effective draws, from which a call in the second round is final however close
_SCRAMBLES = 32
_ERRORS = 2.3  # standard ones, within which a probability is too close to call
_CLEAR = 5.0  # posterior deviations within the bounds, from which no more draws are needed
_FEWEST_EFFECTIVE = 6
_OWN_AT_ONCE = 32_768  # draws
_SHARED_AT_ONCE = 262_144  # weights


class _Calls(NamedTuple):
    """An entry for each study."""

    succeeds: Mask
    is_close: Mask  # whether more draws could change that
    effective: Floats


def succeed(
    prior: FreePrior, studies: Studies, starts: Floats, certainty: float, rng: np.random.Generator
) -> Mask:
    """Which studies give the prior's question at least that `certainty`, as (studies,)."""
    with np.errstate(all="ignore"):  # a formula need not be defined everywhere
        few, many = _SHARED_DRAWS
        found, is_open, effective = _by_shared_draws(prior, studies, few, certainty, rng)
        if (some := is_open & (effective * many > _ENOUGH * few)).any():
            found[some], _, effective = _by_shared_draws(prior, studies[some], many, certainty, rng)
            is_open[some] = effective < _ENOUGH
        if is_open.any():
            found[is_open] = _by_own_draws(prior, studies[is_open], starts[is_open], certainty, rng)
    return found


def _by_shared_draws(
    prior: FreePrior, studies: Studies, count: int, certainty: float, rng: np.random.Generator
) -> _Calls:
    shares = scipy.stats.qmc.Sobol(len(prior.bounded), rng=rng).random(count) + 2.0**-31
    u = np.where(prior.bounded, 2 * shares - 1, ndtri(shares))
    linear, margins = prior.outcomes(u.reshape(1, prior.parts, -1, u.shape[1]), rng)
    is_defined = np.isfinite(linear).all(axis=-1)
    of_studies, of_draws = studies.factors(linear[is_defined])
    terms = _terms(margins[is_defined]).astype(np.float32)
    calls = []
    for some in np.array_split(of_studies, -(-len(studies) * count // _SHARED_AT_ONCE)):
        logs = some @ of_draws
        logs -= logs.max(axis=1, keepdims=True)
        weights = np.exp(np.maximum(logs, -40, out=logs), out=logs)
        calls.append(np.column_stack([np.vecdot(weights, weights), weights @ terms]))
    return _called(np.concatenate(calls), certainty)


def _by_own_draws(
    prior: FreePrior, studies: Studies, starts: Floats, certainty: float, rng: np.random.Generator
) -> Mask:
    if not prior.is_curved and studies.link != "identity":
        starts = _best_fits(prior, studies.as_normal, starts)[0]
    proposal = _Proposal.of(prior, *_best_fits(prior, studies, starts))
    found = np.zeros(len(studies), dtype=bool)
    undecided = np.arange(len(studies))
    for count in _OWN_DRAWS:
        chunks = np.array_split(undecided, -(-len(undecided) * count // _OWN_AT_ONCE))
        sums = [_own_sums(prior, studies[some], proposal[some], count, rng) for some in chunks]
        found[undecided], is_close, effective = _called(np.concatenate(sums), certainty)
        if not len(undecided := undecided[is_close & (effective < _ENOUGH)]):
            break
    return found


def _best_fits(prior: FreePrior, studies: Studies, starts: Floats) -> tuple[Floats, Floats]:
    """For each study and part: u, and the precision (coordinates, coordinates) about it."""
    eye = np.eye(starts.shape[2])
    own = np.where(prior.bounded, _UNIFORM_PRECISION, 1.0)
    walls = np.where(prior.bounded, _WALL, np.inf)
    best = np.clip(starts, -walls, walls)
    tried = best.copy()
    costs = np.full(starts.shape[:2], np.inf)
    precisions = np.tile(eye * own, (*costs.shape, 1, 1))
    going = np.arange(len(studies))
    for _ in range(_MOST_STEPS):
        u = tried[going]
        linear, slopes = prior.linearised(u)
        cost = studies[going].cost(linear) + u**2 @ own / 2
        first, second = map(np.nan_to_num, studies[going].slopes(linear))
        slopes = np.nan_to_num(slopes)
        gradient = (first[..., None, :] @ slopes)[..., 0, :] + own * u
        curvature = (slopes.mT * second[..., None, :]) @ slopes
        curvature = curvature * (1 + 1e-10 * eye) + eye * own
        # Against a wall the posterior falls off exponentially, and no step leads further.
        pressed = np.where((np.abs(u) >= walls) & (gradient * u < 0), gradient, 0)[..., None] * eye
        step = -np.linalg.solve(curvature + 1e9 * np.abs(pressed), gradient[..., None])[..., 0]
        gain = -np.vecdot(step, gradient) / 2
        if prior.is_curved or studies.link != "identity":
            step /= np.maximum(np.abs(step).max(axis=2, keepdims=True) / _LONGEST_STEP, 1)
        else:  # one step is exact
            return u + step, curvature
        is_better = cost <= costs[going]
        better = is_better[..., None]
        costs[going] = np.where(is_better, cost, costs[going])
        best[going] = np.where(better, u, best[going])
        precisions[going] = np.where(better[..., None], curvature + pressed**2, precisions[going])
        tried[going] = np.where(better, np.clip(u + step, -walls, walls), (u + best[going]) / 2)
        if not len(going := going[(~is_better | (gain > _GAIN)).any(axis=1)]):
            break
    return best, precisions


@dataclass(frozen=True)
class _Proposal:
    """u = best + scores · turns, with independent Student's scores, for each study and part."""

    best: Floats
    turns: Floats  # (studies, parts, scores, coordinates)
    log_volumes: Floats

    @classmethod
    def of(cls, prior: FreePrior, best: Floats, precisions: Floats) -> "_Proposal":
        if not prior.is_curved:
            roots = np.linalg.cholesky(precisions)
            return cls(best, np.linalg.inv(roots), -np.log(np.linalg.diagonal(roots)).sum(axis=2))
        # A formula's posterior has its long tails along the ridges, which come first.
        stiffness, axes = np.linalg.eigh(precisions)
        widths = np.maximum(stiffness, 1) ** -0.5 * _for_each_score(_WIDENINGS, best.shape[2])
        return cls(best, widths[..., None] * axes.mT, np.log(widths).sum(axis=2))

    def __getitem__(self, chosen: Floats) -> "_Proposal":
        return _Proposal(self.best[chosen], self.turns[chosen], self.log_volumes[chosen])


def _for_each_score(values: tuple[float, ...], size: int) -> Floats:
    return np.array(values)[np.minimum(np.arange(size), len(values) - 1)]


@lru_cache(256)
def _students(count: int, size: int, seed: int) -> tuple[Floats, Floats]:
    """Evenly spread scores (count, size), and their log density up to a constant."""
    freedoms = _for_each_score(_FREEDOMS, size)
    scores = stdtrit(freedoms, scipy.stats.qmc.Sobol(size, rng=seed).random(count) + 2.0**-31)
    return scores, -np.log1p(scores**2 / freedoms) @ (freedoms + 1) / 2


def _own_sums(
    prior: FreePrior, studies: Studies, proposal: _Proposal, count: int, rng: np.random.Generator
) -> Floats:
    """What `_called` takes, from `count` draws for each study."""
    _, parts, size = proposal.best.shape
    scores, densities = _students(count, size, int(rng.integers(_SCRAMBLES)))
    signs = rng.choice([-1.0, 1.0], (*proposal.best.shape, 1))
    u = proposal.best[:, :, None] + scores.reshape(parts, -1, size) @ (signs * proposal.turns)
    linear, margins = prior.outcomes(u, rng)
    logs = proposal.log_volumes[..., None] - densities.reshape(parts, -1) - studies.cost(linear)
    logs -= u**2 @ ~prior.bounded / 2
    is_possible = np.isfinite(logs) & ~((np.abs(u) > 1) @ prior.bounded)
    logs = np.where(is_possible, logs, -1e300).reshape(len(studies), -1)
    weights = np.exp(logs - logs.max(axis=1, keepdims=True)) * is_possible.reshape(logs.shape)
    sums = weights[:, None] @ _terms(margins.reshape(logs.shape))
    return np.column_stack([np.vecdot(weights, weights), sums[:, 0]])


def _terms(margins: Floats) -> Floats:
    """Along a new last axis: 1, whether the claim holds, the margin, and its square."""
    kept = np.where(np.isfinite(margins), margins, 0)
    return np.stack([np.ones_like(kept), margins > 0, kept, kept**2], axis=-1)


def _called(sums: Floats, certainty: float) -> _Calls:
    """From each study's sum of squared weights, and its weighted sums of the `_terms`: (studies, 5)."""
    squares, total = sums.T[:2]
    probability, mean, second = (sums[:, 2:] / total[:, None]).T
    effective = np.nan_to_num(total**2 / squares)
    # On this scale a share's standard error is the same wherever it lies.
    distance = 2 * np.abs(np.arcsin(np.minimum(probability, 1) ** 0.5) - np.arcsin(certainty**0.5))
    is_clear = (mean > _CLEAR * np.sqrt(second - mean**2)) & (probability >= certainty)
    is_close = (distance * np.sqrt(effective) < _ERRORS) & ~is_clear
    return _Calls(probability >= certainty, is_close | (effective < _FEWEST_EFFECTIVE), effective)
