"""Importance sampling: weighted samples, their effective size, resampling, tempering and a fitted proposal.

It is NumPy alone: the counts vary from call to call, so JAX would compile for each, and workers import it.
"""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Self

import numpy as np
import scipy

from ..arrays import Floats
from ..errors import InputError

_TAIL = [0.0, 0.001, 0.005, 0.02, 0.06, 0.13, 0.23, 0.35]
_LEVELS = np.array([*_TAIL, 0.5, *(1 - level for level in reversed(_TAIL))])
_KEPT_SHARE = 0.3
_THINNED_SHARE = 0.7  # of an effective owner's weight
_LEAST_LOG_BETA = -60


@dataclass(frozen=True)
class Records:
    """Arrays with a row for each item. `len` counts the items, and an index applies to every field."""

    def __len__(self) -> int:
        return len(getattr(self, fields(self)[0].name))

    def __getitem__(self, index: object) -> Self:
        return type(self)(*(value[index] for value in vars(self).values()))

    @classmethod
    def join(cls, parts: list[Self]) -> Self:
        """The items of all the parts, of which there must be at least one."""
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))


def effective_sample_size(weights: Floats) -> float:
    """Kish's effective sample size, (Σw)² / Σw². It is 0 where nothing has weight."""
    largest = weights.max(initial=0)
    if not largest > 0:
        return 0.0
    relative = weights / largest  # their squares could overflow
    return float(relative.sum() ** 2 / np.sum(relative**2))


def systematic(weights: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Systematic resampling: each index is drawn its expected number of times, give or take one.

    Args:
        weights: (n,). What their sum lacks of 1 goes to the index n.

    Returns:
        (count,), ascending.
    """
    return np.searchsorted(np.cumsum(weights), (np.arange(count) + rng.random()) / count)


def thinned(weights: Floats, owners: Floats, rng: np.random.Generator) -> Floats:
    """Weights with the same expectation, of which about one is left for each effective owner."""
    by_seed = np.bincount(owners, weights)
    if not by_seed.any():
        return weights
    least = _THINNED_SHARE * by_seed.sum() / effective_sample_size(by_seed)
    chances = np.minimum(weights / least, 1)
    is_kept = np.diff(np.floor(np.cumsum(chances) + rng.random()), prepend=0) > 0
    return np.asarray(is_kept * np.maximum(weights, least))


def draw_in_unit_ball(rng: np.random.Generator, shape: tuple[int, ...], size: int) -> Floats:
    """Uniform points in `size` dimensions: (*shape, size)."""
    directions = rng.standard_normal((*shape, size))
    radii = rng.random(shape) ** (1 / size)
    return np.asarray(directions * (radii / np.linalg.norm(directions, axis=-1))[..., None])


@dataclass(frozen=True, eq=False)
class Weighted:
    """Samples (n, parameters) in the user's units, with weights that sum to 1. There may be none."""

    samples: Floats
    weights: Floats

    @classmethod
    def of(cls, samples: Floats, weights: Floats | None = None) -> "Weighted":
        """Normalises the weights, and drops the samples that have none.

        Args:
            samples: Shape (samples, parameters).
            weights: Shape (samples,). Left out, they are equal.
        """
        weights = np.ones(len(samples)) if weights is None else weights
        kept = weights > 0
        return cls(samples[kept], weights[kept] / weights[kept].sum())

    def __len__(self) -> int:
        return len(self.weights)

    @cached_property
    def mean(self) -> Floats:
        """(parameters,)."""
        self._require_some()
        return np.asarray(self.weights @ self.samples)

    @cached_property
    def covariance(self) -> Floats:
        """Σ w (θ − mean)(θ − mean)ᵀ: (parameters, parameters)."""
        centred = self.samples - self.mean
        return np.asarray(centred.T @ (centred * self.weights[:, None]))

    def quantiles(self, levels: list[float]) -> Floats:
        """Each parameter's weighted quantiles.

        Args:
            levels: Between 0 and 1.

        Returns:
            (levels, parameters).
        """
        self._require_some()
        return np.asarray(
            np.quantile(self.samples, levels, axis=0, weights=self.weights, method="inverted_cdf")
        )

    def resample(self, count: int, rng: np.random.Generator) -> Floats:
        """Unweighted draws in random order, by systematic resampling.

        Args:
            count: How many.
            rng: Such as `np.random.default_rng(0)`.

        Returns:
            (count, parameters).
        """
        self._require_some()
        chosen = systematic(self.weights, count, rng)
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

    def _require_some(self) -> None:
        if not len(self):
            raise InputError("the run ended with no samples. Its `warnings` say why.")


@dataclass(frozen=True)
class ImportanceTilt:
    """A proposal on the unit cube with independent coordinates, as in Lepage's VEGAS.

    Each density is constant between its quantiles. It is known exactly, so weights undo it exactly: a poor
    fit costs precision, and adds no bias.
    """

    knots: Floats  # (coordinates, levels)

    @classmethod
    def none(cls, coordinates: int) -> "ImportanceTilt":
        """The uniform distribution."""
        return cls(np.tile(_LEVELS, (coordinates, 1)))

    @classmethod
    def fitted(cls, uniforms: Floats, weights: Floats) -> "ImportanceTilt":
        """The tilt that has the weighted quantiles of some points.

        Args:
            uniforms: In the unit cube, (points, coordinates).
            weights: Their importance weights, (points,).
        """
        knots = np.quantile(uniforms, _LEVELS, axis=0, weights=weights, method="inverted_cdf").T
        knots[:, :3] = _lower_tail(knots)
        mirrored = 1 - knots[:, ::-1]
        knots[:, :-4:-1] = 1 - _lower_tail(mirrored)
        # Mixing in a little of the identity keeps the knots apart.
        knots = (1 - 1e-6) * knots + 1e-6 * _LEVELS
        # Within Monte Carlo error of no tilt, a fit would only add noise.
        errors = np.sqrt((_LEVELS * (1 - _LEVELS) + 1e-3) / effective_sample_size(weights))
        within_error = np.abs(knots - _LEVELS) < 3.5 * errors
        uniform = np.all(within_error[:, 3:-3], axis=1, keepdims=True)
        return cls(np.where(uniform, _LEVELS, knots))

    def draw(self, rng: np.random.Generator, count: int) -> tuple[Floats, Floats]:
        """Points (count, coordinates), and the log of the uniform's density over this one's (count,).

        They are a Latin hypercube: each is a fair draw, but together they leave fewer gaps and clumps.
        """
        strata = rng.permuted(np.tile(np.arange(count), (len(self.knots), 1)), axis=1).T
        levels = (strata + rng.random(strata.shape)) / count
        cell = np.searchsorted(_LEVELS, levels, "right") - 1
        columns = np.arange(len(self.knots))
        slopes = (np.diff(self.knots) / np.diff(_LEVELS))[columns, cell]
        points = self.knots[columns, cell] + slopes * (levels - _LEVELS[cell])
        return np.clip(points, 1e-15, 1 - 1e-15), np.log(slopes).sum(axis=1)


def _lower_tail(knots: Floats) -> Floats:
    """The outermost knots reach past the points. At a sharp edge, a point beyond them would weigh a lot."""
    inner = knots[:, 3:4]
    step = knots[:, 4:5] - inner
    return np.asarray(np.maximum(inner - step * [1e300, 2.5, 0.7], inner * _LEVELS[:3] / _LEVELS[3]))


def tempered(log_weights: Floats, share: float = _KEPT_SHARE) -> tuple[Floats, float]:
    """Adaptive tempering: w^β, with the largest β ≤ 1 at which the ESS is `share` of their number.

    Args:
        log_weights: (n,).

    Returns:
        The weights (n,), relative to the largest and 0 where the log is not finite; and β.
    """
    finite = np.isfinite(log_weights)
    relative = np.where(finite, log_weights - log_weights.max(where=finite, initial=-1e300), 0)

    def surplus_ess(log_beta: float) -> float:
        return effective_sample_size(finite * np.exp(np.exp(log_beta) * relative)) - share * int(finite.sum())

    if surplus_ess(0) >= 0:
        beta = 1.0
    elif surplus_ess(_LEAST_LOG_BETA) <= 0:
        beta = 0.0
    else:
        beta = float(np.exp(scipy.optimize.brentq(surplus_ess, _LEAST_LOG_BETA, 0, xtol=0.01)))
    return finite * np.exp(beta * relative), beta
