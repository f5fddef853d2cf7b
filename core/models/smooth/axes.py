"""The functions of one input, of which the smooth model's terms are products. All is in the model's units.

An axis has a ladder of resolutions, counted in intervals. Each rung keeps the functions of those below it.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ...arrays import Floats
from ..lazy_jax import Array, jnp
from .wavelets import Splines, ramps, wavelets


class Spectrum(NamedTuple):
    """What the prior knows of each function of an axis, as (functions,)."""

    frequencies: Floats
    levels: Floats
    places: Floats | None = None  # in [−1, 1], where they are local


@dataclass(frozen=True)
class Axis(ABC):
    feature: int  # the first that it reads
    finest: int  # the most intervals that it may have

    @property
    def features(self) -> range:
        return range(self.feature, self.feature + 1)

    @abstractmethod
    def spectrum(self, intervals: int) -> Spectrum: ...

    def count(self, intervals: int) -> int:
        """The number of its functions."""
        return len(self.spectrum(intervals).levels)

    @abstractmethod
    def columns(self, points: Floats, intervals: int, along: int | None = None) -> Floats:
        """Its functions, or their slopes along one of its features.

        Args:
            points: Shape (points, features).
            intervals: The resolution.
            along: That feature.

        Returns:
            Shape (points, functions).
        """

    @abstractmethod
    def traced(self, points: Array, intervals: int) -> Array:
        """As `columns`, for JAX to differentiate."""


@dataclass(frozen=True)
class Interval(Axis):
    """Wavelets from `centre` − `reach` to `centre` + `reach`, which hold the range and every row."""

    centre: float = 0.0
    reach: float = 1.0

    def splines(self, intervals: int) -> Splines:
        return wavelets(intervals)

    def spectrum(self, intervals: int) -> Spectrum:
        _, frequencies, places, levels = self.splines(intervals)
        return Spectrum(frequencies, levels, places)

    def columns(self, points: Floats, intervals: int, along: int | None = None) -> Floats:
        u = (points[:, self.feature] - self.centre) / self.reach
        if along is None:
            return self.splines(intervals).at(u)
        return self.splines(intervals).at(u, slopes=True) / self.reach

    def traced(self, points: Array, intervals: int) -> Array:
        cells = max(intervals, 1)
        place = ((points[:, self.feature] - self.centre) / self.reach + 1) * cells / 2
        cell = jnp.clip(jnp.floor(place), 0, cells - 1).astype(int)
        # A clip would halve the slope at the ends themselves.
        t = jnp.where(place < 0, 0, jnp.where(place > cells, 1, place - cell))[:, None]
        values = jnp.hstack([(1 - t) ** 3, 4 - 6 * t**2 + 3 * t**3, 1 + 3 * t * (1 + t - t**2), t**3]) / 6
        slopes = jnp.hstack([-((1 - t) ** 2), 3 * t**2 - 4 * t, 1 + 2 * t - 3 * t**2, t**2]) / 2
        splines = values + ((place - cell)[:, None] - t) * slopes
        own = jnp.asarray(self.splines(intervals).coefficients)
        return jnp.einsum("ps,psf->pf", splines, own[cell[:, None] + np.arange(4)])


@dataclass(frozen=True)
class Ramps(Interval):
    """The same interval with ramps, whose scales differ from place to place. They serve a first fit."""

    def splines(self, intervals: int) -> Splines:
        return ramps(intervals)


@dataclass(frozen=True, kw_only=True)
class Tailored(Interval):
    """What that fit makes of them: the line, and the principal components of their prior at its scales."""

    table: Splines = field(compare=False, repr=False)
    digest: int  # of the table, by which equal ones are known

    def splines(self, intervals: int) -> Splines:
        return self.table


@dataclass(frozen=True)
class Cycle(Axis):
    """Fourier's cosines and sines of an input that repeats after `period`."""

    period: float

    def spectrum(self, intervals: int) -> Spectrum:
        harmonics = np.repeat(np.arange(1, max(intervals // 2, 1) + 1), 2)
        return Spectrum(np.pi * harmonics, np.where(harmonics > 1, 2 ** np.ceil(np.log2(2 * harmonics)), 0))

    def waves(self, intervals: int) -> tuple[Floats, Floats]:
        """Each function is  √2 · cos(rate · x − phase)."""
        rates = 2 * self.spectrum(intervals).frequencies / self.period
        return rates, np.resize([0, np.pi / 2], len(rates))

    def columns(self, points: Floats, intervals: int, along: int | None = None) -> Floats:
        rates, phases = self.waves(intervals)
        angles = points[:, [self.feature]] * rates - phases
        return np.asarray(np.sqrt(2) * (np.cos(angles) if along is None else -rates * np.sin(angles)))

    def traced(self, points: Array, intervals: int) -> Array:
        rates, phases = self.waves(intervals)
        return 2**0.5 * jnp.cos(points[:, self.feature, None] * rates - phases)


@dataclass(frozen=True)
class Labels(Axis):
    """A centred indicator for each label of a category. Two labels need only their difference."""

    labels: int

    @property
    def features(self) -> range:
        return range(self.feature, self.feature + self.labels)

    @property
    def contrasts(self) -> tuple[Floats, float]:
        """The functions are  features @ matrix + shift,  as a feature is −1 or 1."""
        return (
            (np.array([[-0.5], [0.5]]), 0.0)
            if self.labels == 2
            else (np.eye(self.labels) / 2, 0.5 - 1 / self.labels)
        )

    def spectrum(self, intervals: int) -> Spectrum:
        return Spectrum(*np.zeros((2, self.contrasts[0].shape[1])))

    def columns(self, points: Floats, intervals: int, along: int | None = None) -> Floats:
        matrix, shift = self.contrasts
        if along is not None:
            return np.tile(matrix[along - self.feature], (len(points), 1))
        return np.asarray(points[:, self.feature : self.feature + self.labels] @ matrix + shift)

    def traced(self, points: Array, intervals: int) -> Array:
        matrix, shift = self.contrasts
        return points[:, self.feature : self.feature + self.labels] @ jnp.asarray(matrix) + shift


@dataclass(frozen=True)
class Unwarped(Axis):
    """The straight line on the screen, which is no line on a warped axis:

    s = centre + width · sinh(offset + gain · u)
    """

    centre: float
    width: float
    offset: float
    gain: float

    def spectrum(self, intervals: int) -> Spectrum:
        return Spectrum(*np.zeros((2, 1)))

    def columns(self, points: Floats, intervals: int, along: int | None = None) -> Floats:
        angles = self.offset + self.gain * points[:, [self.feature]]
        if along is None:
            return np.asarray(self.centre + self.width * np.sinh(angles))
        return np.asarray(self.width * self.gain * np.cosh(angles))

    def traced(self, points: Array, intervals: int) -> Array:
        return self.centre + self.width * jnp.sinh(self.offset + self.gain * points[:, self.feature, None])
