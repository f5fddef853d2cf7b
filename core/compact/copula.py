"""A formula's parameters as ordinary distributions Fᵢ of normal scores u:  θᵢ = Fᵢ⁻¹(Φ(uᵢ)).

In a Gaussian copula u ~ N(0, R). Where that cannot follow a bent ridge or separate modes, u is a mixture of
normals.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import scipy
from scipy.special import ndtr, softmax

from ..arrays import Floats
from ..fitting.functions import Functions
from ..fitting.model import Model
from ..inference import mixture
from .marginals import Marginal

_ITERATIONS = 80
_LEAST_VARIANCE = 1e-10
_LEAST_DRAWS = 4  # for each dimension, below which a component is dropped

_DELTA = 1e-5
_NONLINEARITY = 0.5


@dataclass(frozen=True, eq=False)
class NormalMixture(mixture.NormalMixture):
    """A draw is made of standard normal numbers, of which the first picks the component."""

    @classmethod
    def fitted(cls, points: Floats, components: int) -> "NormalMixture":
        """Fits one by k-means and then EM.

        Args:
            points: Shape (draws, size).
            components: How many to start with. Those with too few draws are dropped.

        Returns:
            A mixture whose factors' columns are the components' principal axes.
        """
        size = points.shape[1]
        centres = scipy.cluster.vq.kmeans(points, components, iter=2, rng=0)[0]
        labels = scipy.cluster.vq.vq(points, centres)[0]
        ridge = _LEAST_VARIANCE * np.eye(size)
        found = cls.by_em(points, labels, _ITERATIONS, lambda each, _: each + ridge, _LEAST_DRAWS * size)
        variances, axes = np.linalg.eigh(found.factors @ found.factors.mT)
        order = np.argsort(-found.weights)
        return cls(found.weights[order], found.means[order], (axes * np.sqrt(variances)[:, None])[order])

    def bic(self, points: Floats) -> float:
        """The Bayesian information criterion for points (draws, size), up to a constant. Lower is better."""
        count, size = points.shape
        densities = np.logaddexp.reduce(self.log_joint(points)[0])
        return float(len(self.weights) * (size + 1) * (size + 2) / 2 * np.log(count) - 2 * densities.sum())

    @property
    def correlation(self) -> Floats:
        centred = self.means - self.weights @ self.means
        each = self.factors @ self.factors.mT + centred[:, :, None] * centred[:, None]
        covariance = np.tensordot(self.weights, each, 1)
        deviations = np.sqrt(np.diag(covariance))
        return np.asarray(covariance / np.outer(deviations, deviations))

    @property
    def summary(self) -> list[dict[str, Any]]:
        """As JSON values, once it is `rounded_off`."""
        parts = zip(self.weights.tolist(), self.means.tolist(), self.factors.tolist(), strict=True)
        return [{"weight": weight, "mean": mean, "cholesky": factor} for weight, mean, factor in parts]

    def draws(self, standard: Floats) -> Floats:
        """Draws (draws, size) from standard normal numbers (draws, 1 + size)."""
        chosen = self._chosen(standard)
        return np.asarray(self.means[chosen] + np.einsum("nij,nj->ni", self.factors[chosen], standard[:, 1:]))

    def scores(self, standard: Floats) -> Floats:
        """The score function (draws, settings) of the component and z, by the settings of `moved`."""
        member = np.eye(len(self.weights))[self._chosen(standard)]
        z = standard[:, 1:]
        own = member[:, :, None] * np.column_stack([z, z**2 - 1])[:, None]
        return np.column_stack([member - self.weights, own.reshape(len(z), -1)])

    def moved(self, step: Floats) -> "NormalMixture":
        """`step` changes the log weights, and then for each component shifts and stretches z."""
        gains, own = np.split(step, [len(self.weights)])
        shifts, stretches = np.split(own.reshape(len(gains), -1), 2, axis=1)
        return NormalMixture(
            softmax(np.log(self.weights) + gains),
            self.means + np.einsum("kij,kj->ki", self.factors, shifts),
            self.factors * np.exp(stretches)[:, None],
        )

    def rounded_off(self) -> "NormalMixture":
        """With Cholesky factors, and the digits that each component's thinnest direction needs."""
        factors = np.linalg.cholesky(self.factors @ self.factors.mT)
        thinnest = np.linalg.svd(factors, compute_uv=False)[:, -1]
        decimals = np.ceil(1.3 - np.log10(thinnest)).astype(int)
        weights = np.maximum(self.weights.round(3), 0.001)
        weights[weights.argmax()] += 1 - weights.sum()
        return NormalMixture(
            weights.round(3),
            np.array(list(map(np.round, self.means, decimals))) + 0.0,
            np.array(list(map(np.round, factors, decimals))) + 0.0,
        )

    def _chosen(self, standard: Floats) -> Any:
        return np.searchsorted(np.cumsum(self.weights)[:-1], ndtr(standard[:, 0]))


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
    """A Gaussian copula as a `Compact` prior, whose latents are the parameters themselves."""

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
        """A marginal's by finite differences. A pair's is that of a shear, less the rescaling after it."""
        u = standard @ self.factor.T
        pulls = u @ np.linalg.inv(self.correlation)
        own = []
        for each, values, excess in zip(self.marginals, self._parameters(u).T, (pulls - u).T, strict=True):
            nudged = [each.moved(*step) for step in _DELTA * np.eye(3, 2, -1)]
            with np.errstate(all="ignore"):
                here, *there = (one.log_density(values) - excess * one.to_scores(values) for one in nudged)
                own += [np.nan_to_num((height - here) / _DELTA, posinf=0, neginf=0) for height in there]
        root = np.linalg.cholesky(self.correlation)
        white = pulls @ root
        first, second = np.tril_indices(self.size, -1)
        pairs = white[:, first] * white[:, second] - (u * pulls - 1) @ (root[:, first] * root[:, second])
        return np.column_stack([*own, pairs])

    def is_nonlinear(self, step: Floats, standard: Floats) -> bool:
        start, whole = self._gains(np.outer([_DELTA, 1], step), self.latents(standard))
        foretold = start / _DELTA
        return bool(
            np.abs(step).max() > 1 or np.std(whole - foretold) > _NONLINEARITY * np.std(foretold) + 0.05
        )

    def moved(self, step: Floats) -> "Copula":
        """`step` has two settings for each marginal, and then one for each pair."""
        own, pairs = np.split(step, [2 * self.size])
        marginals = [each.moved(*two) for each, two in zip(self.marginals, own.reshape(-1, 2), strict=True)]
        shear = np.eye(self.size)
        shear[np.tril_indices(self.size, -1)] = pairs
        root = np.linalg.cholesky(self.correlation) @ shear
        root /= np.linalg.norm(root, axis=1, keepdims=True)
        return Copula(self.model, tuple(marginals), root @ root.T)

    def rounded_off(self) -> "Copula":
        """With the digits that its text shows. A near-perfect correlation needs more of them."""
        decimals = 2 + max(0, int(np.ceil(-np.log10(np.linalg.eigvalsh(self.correlation)[0]) - 0.7)))
        return Copula(
            self.model, tuple(m.rounded_off() for m in self.marginals), self.correlation.round(decimals)
        )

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
    """A mixture copula as a `Compact` prior, whose latents are the parameters themselves."""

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

    def is_nonlinear(self, step: Floats, standard: Floats) -> bool:
        """A light component can be moved far at little cost to the whole."""
        return bool(np.abs(step).max() > 1)

    def moved(self, step: Floats) -> "Mixture":
        return replace(self, normals=self.normals.moved(step))

    def rounded_off(self) -> "Mixture":
        return replace(self, normals=self.normals.rounded_off())
