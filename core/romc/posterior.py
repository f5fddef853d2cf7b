"""Weighted samples, and what can be read from them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..arrays import Floats


def effective_size(weights: Floats) -> float:
    """Kish's effective sample size, (Σw)² / Σw². It is 0 where nothing has weight."""
    largest = weights.max(initial=0)
    if not largest > 0:
        return 0.0
    relative = weights / largest  # their squares could overflow
    return float(relative.sum() ** 2 / np.sum(relative**2))


@dataclass(frozen=True, eq=False)
class Weighted:
    """Samples (n, parameters) in the user's units, with weights that sum to 1. There may be none."""

    samples: Floats
    weights: Floats

    @classmethod
    def of(cls, samples: Floats, weights: Floats | None = None) -> "Weighted":
        """Normalise the weights, which are equal if left out, and drop the samples that have none."""
        weights = np.ones(len(samples)) if weights is None else weights
        kept = weights > 0
        return cls(samples[kept], weights[kept] / weights[kept].sum())

    def __len__(self) -> int:
        return len(self.weights)

    @cached_property
    def mean(self) -> Floats:
        """(parameters,)."""
        return np.asarray(self.weights @ self.samples)

    @cached_property
    def covariance(self) -> Floats:
        """Σ w (θ − mean)(θ − mean)ᵀ: (parameters, parameters)."""
        centred = self.samples - self.mean
        return np.asarray(centred.T @ (centred * self.weights[:, None]))

    def quantiles(self, levels: list[float]) -> Floats:
        """Of each parameter, at levels between 0 and 1: (levels, parameters)."""
        return np.asarray(
            np.quantile(self.samples, levels, axis=0, weights=self.weights, method="inverted_cdf")
        )

    def resample(self, count: int, rng: np.random.Generator) -> Floats:
        """Unweighted draws in random order, by systematic resampling: (count, parameters)."""
        chosen = np.searchsorted(np.cumsum(self.weights), (np.arange(count) + rng.random()) / count)
        return np.asarray(self.samples[rng.permutation(np.minimum(chosen, len(self) - 1))])

    def describe(self, names: tuple[str, ...]) -> dict[str, Any] | None:
        """By name, each parameter's `mean`, `sd`, `median` and `interval_90`. None without samples."""
        if not len(self):
            return None
        low, median, high = self.quantiles([0.05, 0.5, 0.95]).tolist()
        mean = self.mean.tolist()
        deviation = np.sqrt(np.diag(self.covariance)).tolist()
        return {
            name: {"mean": mean[i], "sd": deviation[i], "median": median[i], "interval_90": [low[i], high[i]]}
            for i, name in enumerate(names)
        }
