"""A formula's prior as ordinary distributions, joined by a Gaussian copula:

θᵢ = Fᵢ⁻¹(Φ(uᵢ)),   u ~ N(0, R)
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
from scipy.special import ndtri

from ...arrays import Floats
from ...errors import listed
from ...wording import number
from ..draws import Draws, once_for_each
from ..functions import Functions
from ..model import Model
from .closeness import Closeness
from .marginals import Marginal, declared_marginal, fitted_marginal
from .matching import Aims, enough_of, matched

TOLERANCE = 0.03  # of stated odds
_NUDGE = 1e-5
_CHANCE = 3.5  # standard errors, within which all correlations together are taken as none
_STRAIGHT = 0.5
_DRAWS = 4_000
_SHARES_OF_DRAWS = (1, 0.75, 0.5, 0.12)
_GOOD_ODDS = 0.018
_GOOD_BAND = 0.08
_ATTAINED = 0.1  # the full prior's own miss, beyond which the statements do not hold together


@dataclass(frozen=True, eq=False)
class Copula:
    """A `Compact` prior, whose latents are the parameters themselves."""

    model: Model = field(repr=False)
    marginals: tuple[Marginal, ...]
    correlation: Floats

    @property
    def size(self) -> int:
        return len(self.marginals)

    @cached_property
    def factor(self) -> Floats:
        """u = factor · z. Its columns are the principal axes, along which a posterior tends to lie too."""
        variances, axes = np.linalg.eigh(self.correlation)
        independent = np.array_equal(self.correlation, np.eye(self.size))
        factor: Floats = np.eye(self.size) if independent else np.fliplr(axes * np.sqrt(variances))
        return factor

    def latents(self, standard: Floats) -> Floats:
        scores = self.factor @ standard.T
        return np.column_stack([each.from_scores(u) for each, u in zip(self.marginals, scores, strict=True)])

    def curves(self, latents: Floats) -> Functions:
        model = self.model
        assert model.formula is not None
        return Functions(
            replace(model.formula, takes_scores=False), model.data.encoding, model.units, latents
        )

    def scores(self, standard: Floats) -> Floats:
        latents = self.latents(standard)
        nudges = _NUDGE * np.eye(2 * self.size + self.size * (self.size - 1) // 2)
        return np.column_stack([gain / _NUDGE for gain in self._gains(nudges, latents)])

    def bends(self, step: Floats, standard: Floats) -> bool:
        start, whole = self._gains(np.outer([_NUDGE, 1], step), self.latents(standard))
        foretold = start / _NUDGE
        return bool(np.abs(step).max() > 1 or np.std(whole - foretold) > _STRAIGHT * np.std(foretold) + 0.05)

    def moved(self, step: Floats) -> "Copula":
        """Two settings for each marginal, and then one for each pair."""
        own, pairs = np.split(step, [2 * self.size])
        marginals = [each.moved(*two) for each, two in zip(self.marginals, own.reshape(-1, 2), strict=True)]
        shear = np.eye(self.size)
        shear[np.tril_indices(self.size, -1)] = pairs
        root = np.linalg.cholesky(self.correlation) @ shear
        root /= np.linalg.norm(root, axis=1, keepdims=True)
        return Copula(self.model, tuple(marginals), root @ root.T)

    def tidied(self) -> "Copula":
        """With the digits that its text shows. A near-perfect correlation needs more of them."""
        decimals = 2 + max(0, int(np.ceil(-np.log10(np.linalg.eigvalsh(self.correlation)[0]) - 0.7)))
        return Copula(self.model, tuple(m.tidied() for m in self.marginals), self.correlation.round(decimals))

    def _gains(self, steps: Floats, latents: Floats) -> list[Floats]:
        """In log density, for each step. A draw that rounding has put on an end of its range has none."""
        with np.errstate(all="ignore"):
            here = self._log_density(latents)
            gains = [self.moved(step)._log_density(latents) - here for step in steps]
        return [np.where(np.isfinite(gain), gain, 0) for gain in gains]

    def _log_density(self, latents: Floats) -> Floats:
        pairs = list(zip(self.marginals, latents.T, strict=True))
        scores = np.column_stack([each.to_scores(column) for each, column in pairs])
        excess = np.linalg.inv(self.correlation) - np.eye(self.size)
        dependence = np.sum(scores @ excess * scores, axis=1) + np.linalg.slogdet(self.correlation)[1]
        return np.asarray(sum(each.log_density(column) for each, column in pairs) - dependence / 2)


@dataclass(frozen=True, eq=False)
class NamedPriors:
    copula: Copula
    closeness: Closeness
    independent: Closeness  # of the same marginals without their dependence
    widths: (
        Floats | None
    )  # of each parameter's middle 90%, as a share of the full prior's; None if they are it

    @property
    def names(self) -> list[str]:
        """A parameter with `by` has one for each label."""
        return [each.name for each in self.copula.model.scene.parameters]

    @property
    def text(self) -> str:
        """To paste into a paper."""
        return "\n".join([*self.definition, *self.fidelity])

    @property
    def fidelity(self) -> Iterator[str]:
        """How close they are to the full prior, and what is lost without their dependence."""
        if self.widths is None:
            yield "No belief is imposed, so these are exactly the parameters' own priors."
            return
        yield from self.closeness.lines(TOLERANCE)
        widths = [f"{width:.0%} ({name})" for name, width in zip(self.names, self.widths, strict=True)]
        yield f"The parameters' 90% intervals are {listed(widths, len(widths))} as wide as in the full prior."
        yield from self._loss()

    @property
    def definition(self) -> Iterator[str]:
        scene = self.copula.model.scene
        assert scene.model is not None
        names = self.names
        quantity = f"log-odds of {scene.event}" if scene.predicts_chance else scene.quantity
        yield f"{quantity} = {scene.model.words}"
        for parameter, marginal in zip(scene.parameters, self.copula.marginals, strict=True):
            unit = f" {parameter.unit}" if parameter.unit else ""
            yield f"{parameter.name} ~ {marginal.text}; {marginal.spread_in_words}{unit}"
        meanings = {
            "normal": "Normal takes a mean and a standard deviation.",
            "lognormal": "LogNormal takes the mean and the standard deviation of the natural logarithm.",
        }
        yield from (
            text for key, text in meanings.items() if any(m.family == key for m in self.copula.marginals)
        )
        pairs = [
            f"{number(value)} ({names[first]}, {names[second]})"
            for first, second in combinations(range(len(names)), 2)
            if (value := self.copula.correlation[first, second])
        ]
        if pairs:
            yield f"They are joined by a Gaussian copula with the correlation(s) {listed(pairs, len(pairs))}."
        elif len(names) > 1:
            yield "They are independent."

    @property
    def summary(self) -> dict[str, Any]:
        beliefs = zip(self.closeness.beliefs, self.independent.achieved.tolist(), strict=True)
        return {
            "parameters": {
                name: each.summary for name, each in zip(self.names, self.copula.marginals, strict=True)
            },
            "correlation": self.copula.correlation.tolist(),
            "beliefs": [each | {"if_independent": share} for each, share in beliefs],
            "meets_odds": not self.closeness.missed(TOLERANCE),
            "band_error": self.closeness.band_error,
            "band_width_ratio": self.closeness.width_ratio,
            "band_width_ratio_if_independent": self.independent.width_ratio,
            "text": self.text,
        }

    def _loss(self) -> Iterator[str]:
        if np.array_equal(self.copula.correlation, np.eye(self.copula.size)):
            return
        shares = [f"belief {b['belief']} in {b['achieved']:.0%}" for b in self.independent.beliefs]
        meeting = f", and meet {listed(shares, 16)} of draws" if shares else ""
        yield (
            f"Taken as independent, they make the band {self.independent.width_ratio:.0%} as wide as the "
            f"full prior's{meeting}."
        )


@once_for_each
def named_priors(prior: Draws) -> NamedPriors:
    """For a formula's finished prior."""
    prior = enough_of(prior)
    aims = Aims.of(prior)
    start = _start(prior, 1, may_be_plain=True)
    if _widths(start, prior) is None:
        closeness = Closeness.of(start, prior, aims)
        return NamedPriors(start, closeness, closeness, None)
    copula, closeness = min(_attempts(start, prior, aims), key=lambda attempt: _faults(attempt[1]))
    apart = replace(copula, correlation=np.eye(copula.size))
    return NamedPriors(copula, closeness, Closeness.of(apart, prior, aims), _widths(copula, prior))


def _attempts(start: Copula, prior: Draws, aims: Aims) -> Iterator[tuple[Copula, Closeness]]:
    """Until one is good. No copula follows a thin, bent ridge, but a piece of it is straight."""
    attainable = (
        np.abs(aims.misses(np.take(prior.holding, np.array(aims.beliefs, int)))).max(initial=0) < _ATTAINED
    )
    for share in _SHARES_OF_DRAWS:
        start = start if share == 1 else _start(prior, share, may_be_plain=False)
        copula = start.tidied()
        closeness = Closeness.of(copula, prior, aims)
        if closeness.largest_miss or not aims.firm.all():
            copula = matched(start, aims).tidied()
            closeness = Closeness.of(copula, prior, aims)
        yield copula, closeness
        if _faults(closeness) == (0, 0) or not attainable:
            return


def _faults(closeness: Closeness) -> tuple[float, float]:
    """How far it is from good: first in the odds, and then in the band."""
    return max(closeness.largest_miss - _GOOD_ODDS, 0), max(closeness.band_miss - _GOOD_BAND, 0)


def _widths(copula: Copula, prior: Draws) -> Floats | None:
    assert prior.model.formula is not None
    if (
        copula.marginals == tuple(map(declared_marginal, prior.model.formula.declared))
        and not prior.model.has_beliefs
    ):
        return None
    own = [np.ptp(each.from_scores(ndtri([0.05, 0.95]))) for each in copula.marginals]
    full = np.ptp(np.quantile(prior.parameters, [0.05, 0.95], axis=0), axis=0)
    return np.asarray(own / np.maximum(full, 1e-300))


def _start(prior: Draws, share: float, *, may_be_plain: bool) -> Copula:
    """Fitted to this share of the draws, which lie around their middle."""
    model = prior.model
    assert model.formula is not None
    declared = model.formula.declared
    weights = prior.functions.subset(_DRAWS).weights[:, : len(declared)]
    distances = np.linalg.norm((weights - np.median(weights, axis=0)) / (weights.std(axis=0) + 1e-12), axis=1)
    values = model.formula.parameters(weights[distances <= np.quantile(distances, share)]).T
    untouched = not model.has_beliefs and not model.undefined
    marginals = tuple(
        (untouched and declared_marginal(each)) or fitted_marginal(each, own, may_be_plain=may_be_plain)
        for each, own in zip(declared, values, strict=True)
    )
    identity = np.eye(len(declared))
    if untouched:
        return Copula(model, marginals, identity)
    scores = [np.clip(each.to_scores(own), -4, 4) for each, own in zip(marginals, values, strict=True)]
    correlation = (1 - 1e-6) * np.atleast_2d(np.corrcoef(scores)) + 1e-6 * identity
    by_chance = np.abs(correlation - identity).max() < _CHANCE / np.sqrt(values.shape[1])
    return Copula(model, marginals, identity if by_chance else correlation)
