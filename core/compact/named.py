"""A formula's prior as ordinary distributions: the simplest form of `copula` that stands in for it."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Any, TypeVar

import numpy as np
from scipy.special import ndtri

from .. import thresholds
from ..arrays import Floats
from ..errors import listed
from ..fitting.draws import Draws, once_for_each
from ..wording import number, plural, rounded
from .copula import Copula, Mixture, NormalMixture
from .marginals import Marginal, declared_marginal, fitted_marginal
from .matching import Closeness, Targets, matched, with_enough_draws

_Joint = TypeVar("_Joint", Copula, Mixture)

_GOOD = 0.75  # of what may be missed, which leaves room for the full prior's own Monte Carlo error
_CORRELATION_ERRORS = 3.5  # standard errors, within which all correlations together are taken as none
_DRAWS = 4_000
_COMPONENTS = (2, 4, 8, 16, 32)
_DRAWS_EACH = 8  # for each component and parameter
_MOST_SCORE = 4.0
_ATTAINED = 0.1  # the full prior's own miss, beyond which the statements do not hold together
_MEANINGS = {
    "normal": "Normal takes a mean and a standard deviation.",
    "lognormal": "LogNormal takes the mean and the standard deviation of the natural logarithm.",
}


@dataclass(frozen=True, eq=False)
class NamedPriors:
    joint: Copula | Mixture
    closeness: Closeness
    independent: Closeness  # of the same marginals without their dependence
    exact: bool = False  # whether they are the parameters' own priors

    @property
    def names(self) -> list[str]:
        """A parameter with `by` has one for each label."""
        return [each.name for each in self.joint.model.scene.parameters]

    @property
    def text(self) -> str:
        """To paste into a paper."""
        return "\n".join([*self.definition, *self.fidelity])

    @property
    def fidelity(self) -> Iterator[str]:
        """How close they are to the full prior, and what is lost without their dependence."""
        if self.exact:
            yield "No belief is imposed, so these are exactly the parameters' own priors."
            return
        yield from self.closeness.lines(thresholds.NAMED_ODDS_MISS)
        pairs = zip(self.names, self.closeness.widths, strict=True)
        widths = [f"{width:.0%} ({name})" for name, width in pairs]
        yield f"The parameters' 90% intervals are {listed(widths, len(widths))} as wide as in the full prior."
        yield from self._loss()

    @property
    def definition(self) -> Iterator[str]:
        scene = self.joint.model.scene
        yield f"{scene.function_label} = {self.joint.model.kind.words}"
        sign = "≈" if isinstance(self.joint, Mixture) else "~"
        for parameter, marginal, points in zip(
            scene.parameters, self.joint.marginals, self._quantiles.T, strict=True
        ):
            low, median, high = (rounded(value, spread=np.ptp(points)) for value in points)
            spread = f"median {median}, 90% between {low} and {high} {parameter.unit or ''}".rstrip()
            yield f"{parameter.name} {sign} {marginal.text}; {spread}"
        families = {each.family for each in self.joint.marginals}
        yield from (text for family, text in _MEANINGS.items() if family in families)
        yield from self._mixture(self.joint.normals) if isinstance(self.joint, Mixture) else self._copula()

    @property
    def summary(self) -> dict[str, Any]:
        beliefs = zip(self.closeness.beliefs, self.independent.achieved.tolist(), strict=True)
        return {
            "parameters": {
                name: each.summary | {"median": median, "interval_90": [low, high]}
                for name, each, (low, median, high) in zip(
                    self.names, self.joint.marginals, self._quantiles.T.tolist(), strict=True
                )
            },
            "correlation": self.joint.correlation.tolist(),
            "mixture": self.joint.normals.summary if isinstance(self.joint, Mixture) else None,
            "beliefs": [each | {"if_independent": share} for each, share in beliefs],
            "meets_odds": not self.closeness.missed(thresholds.NAMED_ODDS_MISS),
            "band_error": self.closeness.band_error,
            "band_width_ratio": self.closeness.width_ratio,
            "band_width_ratio_if_independent": self.independent.width_ratio,
            "text": self.text,
        }

    @property
    def _quantiles(self) -> Floats:
        """The 5%, 50% and 95% points of each parameter. A copula's need not be counted."""
        if isinstance(self.joint, Mixture):
            return self.closeness.quantiles
        return np.column_stack([each.from_scores(ndtri([0.05, 0.5, 0.95])) for each in self.joint.marginals])

    def _copula(self) -> Iterator[str]:
        names = self.names
        pairs = [
            f"{number(value)} ({names[first]}, {names[second]})"
            for first, second in combinations(range(len(names)), 2)
            if (value := self.joint.correlation[first, second])
        ]
        if pairs:
            named = f"{plural('correlation', len(pairs))} {listed(pairs, len(pairs))}"
            yield f"They are joined by a Gaussian copula with the {named}."
        elif len(names) > 1:
            yield "They are independent."

    def _mixture(self, normals: NormalMixture) -> Iterator[str]:
        yield (
            "Those give only each parameter's spread. Exactly, each is that distribution's quantile at Φ(u), "
            f"and u, in the order above, is a mixture of {len(normals.weights)} normal distributions:"
        )
        for weight, mean, factor in zip(normals.weights, normals.means, normals.factors, strict=True):
            rows = "; ".join(" ".join(map(number, row[: index + 1])) for index, row in enumerate(factor))
            yield f"Weight {number(weight)}: mean ({' '.join(map(number, mean))}), Cholesky factor ({rows})"

    def _loss(self) -> Iterator[str]:
        if isinstance(self.joint, Copula) and np.array_equal(self.joint.correlation, np.eye(self.joint.size)):
            return
        shares = [f"belief {b['belief']} in {b['achieved']:.0%}" for b in self.independent.beliefs]
        meeting = f", and meet {listed(shares, 16)} of draws" if shares else ""
        yield (
            f"Taken as independent, they make the band {self.independent.width_ratio:.0%} as wide as the "
            f"full prior's{meeting}."
        )


@once_for_each
def named_priors(prior: Draws) -> NamedPriors:
    """Ordinary distributions that match the finished prior of a model with declared parameters."""
    prior = with_enough_draws(prior)
    targets = Targets.of(prior)
    model = prior.model
    declared = model.family.priors
    identity = np.eye(len(declared))
    values = prior.parameters.to_numpy()[:: -(-len(prior.functions) // _DRAWS)]
    untouched = not model.has_beliefs and not model.undefined
    marginals = tuple(
        (untouched and declared_marginal(each)) or fitted_marginal(each, own, may_be_plain=True)
        for each, own in zip(declared, values.T, strict=True)
    )
    if untouched and all(map(declared_marginal, declared)):
        closeness = Closeness.of(own := Copula(model, marginals, identity), prior, targets)
        return NamedPriors(own, closeness, closeness, exact=True)
    start = Copula(model, marginals, identity if untouched else _correlation(_scores(marginals, values)))
    found: tuple[Copula | Mixture, Closeness] = _matched(start, prior, targets)
    own_miss = np.abs(targets.misses(np.take(prior.holding, np.array(targets.beliefs, int)))).max(initial=0)
    if _miss(found[1]) > _GOOD and own_miss < _ATTAINED:
        found = min(found, _best_mixture(values, prior, targets), key=lambda each: _miss(each[1]))
    joint, closeness = found
    return NamedPriors(
        joint, closeness, Closeness.of(Copula(model, joint.marginals, identity), prior, targets)
    )


def _matched(start: _Joint, prior: Draws, targets: Targets) -> tuple[_Joint, Closeness]:
    joint = start.rounded_off()
    closeness = Closeness.of(joint, prior, targets)
    if not closeness.largest_miss and targets.firm.all():
        return joint, closeness
    joint = matched(start, targets).rounded_off()
    return joint, Closeness.of(joint, prior, targets)


def _best_mixture(values: Floats, prior: Draws, targets: Targets) -> tuple[Mixture, Closeness]:
    """A piece of a bent ridge is straight, so enough normals follow it.

    Too few can be squeezed into meeting every aim, but leave gaps in the ridge. So of the good ones this is
    the one that explains the draws best.
    """
    marginals = tuple(
        fitted_marginal(each, own, may_be_plain=False).spanning(ends).rounded_off()
        for each, own, ends in zip(
            targets.model.scene.parameters, values.T, targets.quantiles[[0, -1]].T, strict=True
        )
    )
    scores = _scores(marginals, values)

    def rank(fitted: tuple[Mixture, Closeness]) -> tuple[float, float]:
        return max(_miss(fitted[1]), _GOOD), fitted[0].normals.bic(scores)

    most = max(len(scores) / (_DRAWS_EACH * len(marginals)), _COMPONENTS[0])
    fits = (NormalMixture.fitted(scores, count) for count in _COMPONENTS if count <= most)
    starts = (Mixture(targets.model, marginals, normals) for normals in fits)
    best = _matched(next(starts), prior, targets)
    for start in starts:
        if rank(richer := _matched(start, prior, targets)) < rank(best):
            best = richer
        elif _miss(best[1]) <= _GOOD:
            break
    return best


def _miss(closeness: Closeness) -> float:
    """The largest, as a share of what may be missed."""
    return max(
        closeness.largest_miss / thresholds.NAMED_ODDS_MISS,
        closeness.interval_miss / thresholds.NAMED_INTERVAL_MISS,
        closeness.band_miss / thresholds.NAMED_BAND_MISS,
    )


def _scores(marginals: tuple[Marginal, ...], values: Floats) -> Floats:
    scores = [each.to_scores(own) for each, own in zip(marginals, values.T, strict=True)]
    return np.column_stack(scores).clip(-_MOST_SCORE, _MOST_SCORE)


def _correlation(scores: Floats) -> Floats:
    identity = np.eye(scores.shape[1])
    correlation = (1 - 1e-6) * np.atleast_2d(np.corrcoef(scores.T)) + 1e-6 * identity
    by_chance = np.abs(correlation - identity).max() < _CORRELATION_ERRORS / np.sqrt(len(scores))
    return identity if by_chance else correlation
