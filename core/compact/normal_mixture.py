"""A mixture of normals as a compact prior's normal scores: fitted, moved towards its aims, and tidied."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy
from scipy.special import ndtr, softmax

from ..arrays import Floats
from ..inference import mixture

_ITERATIONS = 80
_LEAST_VARIANCE = 1e-10
_LEAST_DRAWS = 4  # for each dimension, below which a component is dropped


@dataclass(frozen=True, eq=False)
class NormalMixture(mixture.NormalMixture):
    """A draw is made of standard normal numbers, of which the first picks the component."""

    @classmethod
    def fitted(cls, points: Floats, components: int) -> "NormalMixture":
        """To points (draws, size). Its factors' columns are the components' principal axes."""
        size = points.shape[1]
        centres = scipy.cluster.vq.kmeans(points, components, iter=2, rng=0)[0]
        labels = scipy.cluster.vq.vq(points, centres)[0]
        ridge = _LEAST_VARIANCE * np.eye(size)
        found = cls.by_em(points, labels, _ITERATIONS, lambda each, _: each + ridge, _LEAST_DRAWS * size)
        variances, axes = np.linalg.eigh(found.factors @ found.factors.mT)
        order = np.argsort(-found.weights)
        return cls(found.weights[order], found.means[order], (axes * np.sqrt(variances)[:, None])[order])

    def bic(self, points: Floats) -> float:
        """Schwarz's criterion for those points, up to a constant. The lower the better."""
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
        """Once it is tidied."""
        parts = zip(self.weights.tolist(), self.means.tolist(), self.factors.tolist(), strict=True)
        return [{"weight": weight, "mean": mean, "cholesky": factor} for weight, mean, factor in parts]

    def draws(self, standard: Floats) -> Floats:
        """From (draws, 1 + size) to (draws, size)."""
        chosen = self._chosen(standard)
        return np.asarray(self.means[chosen] + np.einsum("nij,nj->ni", self.factors[chosen], standard[:, 1:]))

    def scores(self, standard: Floats) -> Floats:
        """The slope of the log density of k and z by each setting that `moved` takes."""
        member = np.eye(len(self.weights))[self._chosen(standard)]
        z = standard[:, 1:]
        own = member[:, :, None] * np.column_stack([z, z**2 - 1])[:, None]
        return np.column_stack([member - self.weights, own.reshape(len(z), -1)])

    def moved(self, step: Floats) -> "NormalMixture":
        """The weights' logarithms, and then for each component a shift and a stretch of z."""
        gains, own = np.split(step, [len(self.weights)])
        shifts, stretches = np.split(own.reshape(len(gains), -1), 2, axis=1)
        return NormalMixture(
            softmax(np.log(self.weights) + gains),
            self.means + np.einsum("kij,kj->ki", self.factors, shifts),
            self.factors * np.exp(stretches)[:, None],
        )

    def tidied(self) -> "NormalMixture":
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
