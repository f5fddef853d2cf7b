"""A formula's parameters as ordinary distributions Fᵢ of normal scores u:  θᵢ = Fᵢ⁻¹(Φ(uᵢ)).

In a Gaussian copula u ~ N(0, R). Where that cannot follow a bent ridge or separate modes, u is a mixture.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ..arrays import Floats
from ..fitting.functions import Functions
from ..fitting.model import Model
from .marginals import Marginal
from .normal_mixture import NormalMixture

_NUDGE = 1e-5
_STRAIGHT = 0.5


@dataclass(frozen=True, eq=False)
class _OfScores:
    model: Model = field(repr=False)
    marginals: tuple[Marginal, ...]

    def curves(self, latents: Floats) -> Functions:
        model = self.model
        return Functions(model.family.taking_parameters(), model.data.encoding, model.units, latents)

    def _parameters(self, scores: Floats) -> Floats:
        """Both are (draws, parameters)."""
        pairs = zip(self.marginals, scores.T, strict=True)
        return np.column_stack([each.from_scores(u) for each, u in pairs])


@dataclass(frozen=True, eq=False)
class Copula(_OfScores):
    """A `Compact` prior, whose latents are the parameters themselves."""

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
        return self._parameters(standard @ self.factor.T)

    def scores(self, standard: Floats) -> Floats:
        """A marginal's by a nudge, and a pair's exactly: that of a shear, less the rescaling that follows."""
        u = standard @ self.factor.T
        pulls = u @ np.linalg.inv(self.correlation)
        own = []
        for each, values, excess in zip(self.marginals, self._parameters(u).T, (pulls - u).T, strict=True):
            nudged = [each.moved(*step) for step in _NUDGE * np.eye(3, 2, -1)]
            with np.errstate(all="ignore"):
                here, *there = (one.log_density(values) - excess * one.to_scores(values) for one in nudged)
                own += [np.nan_to_num((height - here) / _NUDGE, posinf=0, neginf=0) for height in there]
        root = np.linalg.cholesky(self.correlation)
        white = pulls @ root
        first, second = np.tril_indices(self.size, -1)
        pairs = white[:, first] * white[:, second] - (u * pulls - 1) @ (root[:, first] * root[:, second])
        return np.column_stack([*own, pairs])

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
class Mixture(_OfScores):
    """A `Compact` prior, whose latents are the parameters themselves."""

    normals: NormalMixture

    @property
    def size(self) -> int:
        return 1 + len(self.marginals)

    @property
    def correlation(self) -> Floats:
        return self.normals.correlation

    def latents(self, standard: Floats) -> Floats:
        return self._parameters(self.normals.draws(standard))

    def scores(self, standard: Floats) -> Floats:
        return self.normals.scores(standard)

    def bends(self, step: Floats, standard: Floats) -> bool:
        """A light component can be moved far at little cost to the whole."""
        return bool(np.abs(step).max() > 1)

    def moved(self, step: Floats) -> "Mixture":
        return replace(self, normals=self.normals.moved(step))

    def tidied(self) -> "Mixture":
        return replace(self, normals=self.normals.tidied())
