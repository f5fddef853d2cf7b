"""A linear model's prior by adaptive importance sampling: several times as quick as HMC, where it works.

Given its scales θ the free prior of the coefficients β is Gaussian, and so is the pull of a drawn curve.
A belief with odds is a mixture of such pulls:

    (1 + E / 3)^−a = ∫ exp(−τ E / 3) Gamma(τ | a, 1) dτ

So only θ and τ need a proposal, which is fitted to the weighted draws round by round (population Monte
Carlo). β is drawn from its Gaussian, and the weights answer for the walls. One
weighted sample gives the odds at any tilts, so that calibration takes no rounds of its own.
"""

from collections.abc import Generator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import gammainccinv, logsumexp, ndtr, softmax

from .. import thresholds
from ..arrays import Floats
from ..beliefs.kind import ODDS_SCALE
from ..inference.mixture import MixtureProposal, NormalMixture
from .calibration import best_tilts, ess_for_odds
from .draws import Draws
from .linear.of_a_model import distribution_of
from .model import Model

_MOST_COEFFICIENTS = 64  # each proposal factors a matrix of that size
_PROPOSALS = 256  # in a round
_FIRST_REPEATS = 5  # draws of β for each
_MOST_REPEATS = 20
_MOST_ROUNDS = 28
_FITTING_ROUNDS = 6  # at most. Their draws are not kept
_GOOD_SHARE = 0.25  # of effective proposals, at which a proposal is taken as fitted
_FEWEST_EFFECTIVE = 32  # that a proposal is fitted to. With fewer the weights are flattened
_DEFENCE = 0.05  # the share of proposals from the prior, which bounds the weights
_LEAST_SHAPE = 0.5
_TILT_RADIUS = 2.0
_HOPELESS = 3  # effective draws for each round so far
_ODDS_MISS = 0.02
_SHOWN = 128


class _Sample(NamedTuple):
    """Its first two axes are the proposals, and the draws of β for each."""

    hyper: Floats  # (proposals, hyperparameters + pulls): θ, and then the normal scores of τ
    scores: Floats  # (…, coefficients): β over its scales
    log_weights: Floats  # at tilts of 0
    costs: Floats  # (…, beliefs with odds): what their tilts multiply
    events: Floats  # in that shape: whether they hold

    def tilted(self, tilts: Floats) -> Floats:
        return np.asarray(self.log_weights - self.costs @ tilts)

    def effective(self, tilts: Floats) -> tuple[float, float]:
        """The effective numbers of proposals and of draws."""
        weights = softmax(self.tilted(tilts))
        return float(1 / np.sum(weights.sum(axis=1) ** 2)), float(1 / np.sum(weights**2))


@dataclass(frozen=True)
class _Pulls:
    """The beliefs' Gaussian parts,  ½ βᵀΛβ − bᵀβ,  by slot: one that is firm, and those with odds."""

    precisions: Floats  # Λ, (pulls, coefficients, coefficients)
    shifts: Floats  # b
    tilted: Floats  # for each but the first, its place among the beliefs with odds


class _Proposer:
    def __init__(self, model: Model, rng: np.random.Generator) -> None:
        distribution = distribution_of(model, beliefs=True, data=False)
        self._model = model
        self._rng = rng
        self._prior = distribution.prior
        self._hinges = hinges = distribution.hinges
        low, high, weight, saturating, _ = hinges.numbers.T
        in_slot = hinges.slots == np.arange(1 + len(hinges.tilted_beliefs))[:, None]
        # A cosine's cost has a ceiling, which only a firm one's draws never come near.
        is_capped = (saturating > 0) & (hinges.slots > 0)
        curvatures = 2 * weight / np.where(saturating > 0, hinges.smoothing**2, 1)
        by_slot = in_slot * curvatures * ((low == high) & ~is_capped)
        by_slot[1:] /= ODDS_SCALE
        tilted = np.flatnonzero(by_slot[1:].any(axis=1))
        by_slot = by_slot[[0, *(1 + tilted)]]
        matrix = hinges.matrices[:, 0]
        level = np.where(low == high, low, 0)
        self._pulls = _Pulls((matrix.T * by_slot[:, None]) @ matrix, (by_slot * level) @ matrix, tilted)

    @property
    def size(self) -> int:
        """How many numbers a proposal has."""
        return len(self._prior.loadings) + len(self._pulls.tilted)

    def sample(self, proposal: MixtureProposal, tilts: Floats, repeats: int) -> _Sample:
        """Weighted draws that suit tilts near these."""
        pulls = self._pulls
        count, size = self._prior.loadings.shape
        hyper = proposal.draw(self._rng, _PROPOSALS)
        theta, normal_scores = np.split(hyper, [count], axis=1)
        shapes = np.maximum(tilts[pulls.tilted], _LEAST_SHAPE)
        rates = np.column_stack([np.ones(_PROPOSALS), gammainccinv(shapes, ndtr(-normal_scores))])
        scales = self._prior.precisions(np, theta) ** -0.5
        precisions = np.tensordot(rates, pulls.precisions, 1) * scales[:, None] * scales[..., None]
        precisions += np.eye(size)
        roots = np.linalg.cholesky(precisions)
        noise = self._rng.standard_normal((_PROPOSALS, size, repeats))
        scores = np.linalg.solve(precisions, (rates @ pulls.shifts * scales)[..., None] + roots @ noise).mT
        coefficients = (scores * scales[:, None]).reshape(-1, size)
        sums = self._hinges.sums(coefficients).reshape(_PROPOSALS, repeats, -1)
        costs = np.log1p(sums[..., 1:] / ODDS_SCALE)
        # τ is no part of the prior, so it gets the density Gamma(a, 1 + E / 3), here over Gamma(a, 1).
        pulled = costs[..., pulls.tilted]
        of_rates = np.sum(shapes * pulled - rates[:, None, 1:] * np.expm1(pulled), axis=2)
        log_prior = of_rates - np.sum(scores**2, axis=2) / 2 - sums[..., 0]
        log_prior -= (np.sum(hyper**2, axis=1, keepdims=True) + self.size * np.log(2 * np.pi)) / 2
        log_proposal = proposal.log_density(hyper) + np.log(np.diagonal(roots, 0, 1, 2)).sum(axis=1)
        log_weights = log_prior - log_proposal[:, None] + np.sum(noise**2, axis=1) / 2
        return _Sample(hyper, scores, log_weights, costs, self._events(theta, scores))

    def _events(self, theta: Floats, scores: Floats) -> Floats:
        events = np.zeros((*scores.shape[:2], len(self._hinges.tilted_beliefs)))
        if events.size:
            weights = np.hstack([np.concatenate(scores), np.repeat(theta, scores.shape[1], axis=0)])
            functions = self._model.with_weights(weights)
            for slot, index in enumerate(self._hinges.tilted_beliefs):
                events[..., slot] = self._model.gauges[index].holds(functions).reshape(scores.shape[:2])
        return events


def suits(model: Model) -> bool:
    """Whether its prior is worth a try. That of statements which cannot hold is for HMC to report."""
    basis = model.family.basis
    small = basis is not None and basis.size <= _MOST_COEFFICIENTS and model.family.inputs == 1
    gentle = any(b.imposed and b.guided and not (b.firm or b.probability) for b in model.scene.beliefs)
    return small and model.scene.inference.method == "auto" and not (gentle or model.conflicts)


def by_importance(model: Model, rng: np.random.Generator) -> Generator[Draws, None, Draws | None]:
    """Yields the draws so far. It returns the final ones, or None if too few would be effective."""
    proposer = _Proposer(model, rng)
    indices = list(model.first_tilts)
    odds = np.array([model.scene.beliefs[index].probability for index in indices], dtype=float)
    tilts = np.array(list(model.first_tilts.values()))
    proposal = MixtureProposal(
        NormalMixture(np.ones(1), np.zeros((1, proposer.size)), np.eye(proposer.size)[None])
    )
    wanted = np.array([thresholds.ESS, max(2 * model.scene.inference.draws, ess_for_odds(odds))])
    repeats = _FIRST_REPEATS
    kept: list[_Sample] = []
    for done in range(1, _MOST_ROUNDS + 1):
        kept.append(proposer.sample(proposal, tilts, repeats))
        sample = _Sample(*map(np.concatenate, zip(*kept, strict=True)))
        before = tilts
        tilts = _calibrated(sample, odds, tilts)
        effective = np.array(sample.effective(tilts))
        has_settled = np.abs(tilts - before).max(initial=0) < _TILT_RADIUS / 2
        if has_settled and np.all(effective >= wanted):
            achieved = np.tensordot(softmax(sample.tilted(tilts)), sample.events, 2)
            found = _resampled(model, sample, tilts, model.scene.inference.draws, rng)
            calibrated = dict(zip(indices, tilts.tolist(), strict=True)) or None
            log_mean = float(logsumexp(sample.tilted(tilts), b=1 / sample.log_weights.size))
            found = replace(found, tilts=calibrated, log_normaliser=log_mean)
            return found if np.all(np.abs(achieved - odds) < _ODDS_MISS) else None
        yield replace(_resampled(model, sample, tilts, _SHOWN, rng), phase="tuning")
        is_in_time = np.all(effective * (1 + (_MOST_ROUNDS - done) / len(kept)) >= wanted)
        is_good = effective[0] >= _GOOD_SHARE * _PROPOSALS
        if done < _FITTING_ROUNDS and not (has_settled and is_in_time and is_good):
            if done > 2 and effective[1] < _HOPELESS * done:
                break
            proposal = _refitted(sample, tilts)
            if effective[1] / effective[0] < wanted[1] / wanted[0]:  # the walls turn most draws down
                repeats = min(2 * repeats, _MOST_REPEATS)
            kept = []
        elif done > _FITTING_ROUNDS and not is_in_time:
            break
    return None


def _calibrated(sample: _Sample, odds: Floats, tilts: Floats) -> Floats:
    if not len(odds):
        return tilts
    costs, events = np.concatenate(sample.costs), np.concatenate(sample.events)
    return best_tilts(sample.log_weights.ravel(), costs, events, odds, tilts, _TILT_RADIUS)


def _refitted(sample: _Sample, tilts: Floats) -> MixtureProposal:
    """By weighted moments, which are drawn towards the free ones as far as they rest on few proposals."""
    log_weights = logsumexp(sample.tilted(tilts), axis=1)
    weights = softmax(log_weights)
    while np.sum(weights**2) * _FEWEST_EFFECTIVE > 1 and np.isfinite(log_weights).all():
        log_weights = 0.7 * log_weights
        weights = softmax(log_weights)
    free = np.eye(sample.hyper.shape[1])
    trust = 1 / (1 + 4 * len(free) * np.sum(weights**2))
    mean = weights @ sample.hyper
    covariance = trust * np.cov(sample.hyper.T, aweights=weights) + (1 - trust) * free
    shares = np.array([1 - _DEFENCE, _DEFENCE])
    factors = np.array([np.linalg.cholesky(covariance), free])
    return MixtureProposal(NormalMixture(shares, np.vstack([mean, 0 * mean]), factors))


def _resampled(model: Model, sample: _Sample, tilts: Floats, count: int, rng: np.random.Generator) -> Draws:
    """So many equally weighted draws, by systematic resampling."""
    chains = model.scene.inference.chains
    shape = -(-count // chains), chains
    log_weights = sample.tilted(tilts)
    marks = (rng.random() + rng.permutation(np.prod(shape))) / np.prod(shape)
    chosen = np.searchsorted(np.cumsum(softmax(log_weights))[:-1], marks)
    proposals, repeats = np.unravel_index(chosen, log_weights.shape)
    positions = rng.standard_normal((len(chosen), model.architecture.size))
    size = sample.scores.shape[2]
    positions[:, :size] = sample.scores[proposals, repeats]
    positions[:, size : model.family.size] = sample.hyper[proposals, : model.family.size - size]
    return Draws(model, "importance", list(positions.reshape(*shape, -1)))
