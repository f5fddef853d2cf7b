"""The ABC distance: which values count, what each is divided by, and how small an ε is worth having.

A scale is the value's standard deviation under the noise alone, near the posterior (Prangle 2017). Under the
whole prior, the values that say most about the parameters would spread most, and so count least.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .. import thresholds
from ..arrays import Floats, Mask
from ..errors import users_code
from ..steps import Steps
from .calls import Simulations
from .problem import Problem

_PLACES = 16
_REPEATS = 16
_NOISELESS_SHARE = 0.02  # of a value's spread under the prior, which stands in for noise that it lacks
_FLOOR_SHARE = 0.1  # of the noise
_NEGLIGIBLE = 0.4  # of the ε that widens the posterior noticeably
_OF_DIFFERENCES = 0.92 * np.sqrt(2)  # what `robust_sd` makes of so many differences of normal noise
_LOG_ERROR = 0.5  # at most, of the noise at one place
_LEAST_POOLED = 5
_OVER_LEAST = 4  # an even noise is less than so many times the least that is measured
_ALIKE = 1.4  # two measurements of the noise within this factor differ by chance


@dataclass(frozen=True, eq=False)
class Distance:
    """Euclidean over the informative values, each divided by its scale, or the user's own.

    Attributes:
        informative: (outputs,): those that count.
        prior_spread: Each value's under the prior, as (rows, outputs) in the outputs' units.
        noise: Each value's spread under the noise, the median over some places, in the same form.
        least_noise: The least that is not zero at any of those places.
        own_noise: The usual size of the user's own distance between two simulations.
        is_steady: Whether the noise was the same when last measured, at other places.
        is_fine: Whether the noise is that of a funnel's quiet end. Solved seeds can resolve it at no cost,
            where simulations alone would never match at the other end.
    """

    problem: Problem
    informative: Mask
    prior_spread: Floats
    noise: Floats
    least_noise: Floats
    own_noise: float = 0.0
    is_steady: bool = False
    is_fine: bool = False

    @classmethod
    def plain(cls, problem: Problem) -> "Distance":
        """Before anything is known of the simulator."""
        nothing = np.zeros_like(problem.observed)
        return cls(problem, np.ones(nothing.shape[1], dtype=bool), nothing, nothing, nothing)

    @cached_property
    def units(self) -> Floats:
        """The noise, or what stands in for it: (rows, outputs), all positive."""
        stand_in = np.where(self.prior_spread > 0, self.prior_spread, np.abs(self.problem.observed))
        return np.where(self.noise > 0, self.noise, np.where(stand_in > 0, _NOISELESS_SHARE * stand_in, 1.0))

    @cached_property
    def scales(self) -> Floats:
        """What each value is divided by: (rows, outputs)."""
        asked = self.problem.scene.inference.scale
        if asked == "auto":
            return self.units
        return np.resize(asked if isinstance(asked, tuple) else 1.0, self.problem.observed.shape)

    @property
    def distinct_scales(self) -> list[float]:
        """The scales to show: one for each output, unless they differ from row to row."""
        alike = np.all(self.scales == self.scales[0])
        return list(self.scales[0] if alike else self.scales.flat)

    @cached_property
    def counted(self) -> Mask:
        """Which of all the observed values, row after row, the distance is over."""
        return np.tile(self.informative, len(self.problem.observed))

    @property
    def values(self) -> int:
        """How many those are."""
        return int(self.counted.sum())

    @cached_property
    def noise_sd(self) -> float:
        """The typical standard deviation of a value under the noise, in the distance's units."""
        return self.own_noise if self.problem.own_distance else self._typical(self.noise)

    @cached_property
    def floor(self) -> float:
        """The least automatic ε. Where the noise is a parameter, it has to resolve the quiet end."""
        quietest = (self.least_noise / self.scales).ravel()[self.counted]
        noise = self.noise_sd
        if not self.problem.own_distance:
            noise = min(noise, _OVER_LEAST * quietest.min(initial=np.inf, where=quietest > 0))
        floor = _FLOOR_SHARE * (noise or _NOISELESS_SHARE * self._typical(self.prior_spread))
        return max(floor, 1e-9 * float(np.abs(self.problem.observed / self.scales).max())) or 1e-9

    @property
    def noticeable(self) -> float:
        """The ε that widens the posterior. A ball of radius ε adds ε²/(values + 2) to each variance."""
        return float(self.noise_sd * np.sqrt((self.values + 2) / thresholds.NOISE_OVER_EPSILON_VARIANCE))

    @property
    def negligible(self) -> float:
        """The ε that is not worth lowering at any cost."""
        return _NEGLIGIBLE * self.noticeable

    def residuals(self, outputs: Floats) -> Floats:
        """Output minus observation over the scale: from (…, all values) to (…, values)."""
        with np.errstate(all="ignore"):
            gaps = (outputs - self.problem.observed.ravel()) / self.scales.ravel()
        return np.asarray(gaps if self.informative.all() else gaps[..., self.counted])

    def __call__(self, outputs: Floats) -> Floats:
        """From (runs, all values) to (runs,). It is infinite where the simulator is undefined."""
        parts = self.by_row(outputs) if self.problem.own_distance else self.residuals(outputs)
        return norms(parts)

    def by_row(self, outputs: Floats, observed: Floats | None = None) -> Floats:
        """The user's own distance of each row from the observed one, or from those given: (runs, rows)."""
        own = self.problem.own_distance
        assert own is not None
        width = self.scales.shape[1]
        shape = (len(outputs), outputs.shape[1] // width, width)
        runs = outputs.reshape(shape) / self.scales[: shape[1]]
        others = self.problem.observed if observed is None else observed.reshape(shape)
        others = np.broadcast_to(others / self.scales[: runs.shape[1]], runs.shape)
        found = np.full(runs.shape[:2], np.inf)
        with users_code("simulator.distance: it gave no single number, but"):
            for place in zip(*np.nonzero(np.isfinite(runs + others).all(axis=2)), strict=True):
                found[place] = float(own(runs[place].copy(), others[place].copy()))
        return found

    def everywhere(self, noise: Floats, points: Floats) -> Floats:
        """Every seed's distance at every point, (seeds, points), by calls that no run counts."""
        found = np.zeros((len(noise), len(points)))
        step = max(1, 2**18 // max(len(points) * noise.shape[1], 1))
        for first in range(0, len(noise) if len(points) else 0, step):
            some = noise[first : first + step]
            outputs = self.problem.outputs(
                np.repeat(some, len(points), axis=0), np.tile(points, (len(some), 1))
            )
            found[first : first + step] = self(outputs).reshape(len(some), -1)
        return found

    def measured(
        self, simulations: Simulations, places: Floats, rng: np.random.Generator
    ) -> Steps["Distance"]:
        """The same with the noise at the first few of the scaled `places`, as far as the budget allows."""
        problem = self.problem
        shape = problem.observed.shape
        rows = problem.distinct_rows
        count = simulations.affordable(min(_PLACES, len(places)), 0.04, _REPEATS)
        if not count:
            return self
        noise = problem.draw_noise(rng, _REPEATS * count, rows)
        outputs = yield from simulations.outputs(noise, np.tile(places[:count], (_REPEATS, 1)))
        runs = outputs.reshape(_REPEATS, count, -1)
        with np.errstate(all="ignore"):
            by_place = robust_sd(runs - runs[np.arange(_REPEATS) - 1]) / _OF_DIFFERENCES
            by_place[by_place <= 1e-12 * np.abs(problem.observed[:rows].ravel())] = 0  # only rounding
            usable = by_place[np.isfinite(runs).any(axis=(0, 2))]
            if not len(usable):
                return self
            median = np.median(usable, axis=0)
            usual = np.resize(_pooled(np.where(median > 0, median, usable.mean(axis=0)), len(usable)), shape)
            least = np.resize(usable.min(axis=0, initial=np.inf, where=usable > 0), shape)
        if self.is_fine:
            usual = np.where(usual > _OVER_LEAST * least, least, usual)
        is_steady = bool(np.all((usual <= _ALIKE * self.noise) & (self.noise <= _ALIKE * usual)))
        usual = (usual + self.noise) / 2 if is_steady else usual
        found = replace(self, noise=usual, least_noise=least, is_steady=is_steady)
        if problem.own_distance is None:
            return found
        between = norms(found.by_row(outputs, np.roll(outputs, count, axis=0)))
        return replace(found, own_noise=float(quantiles(between, 0.5)))

    def _typical(self, spreads: Floats) -> float:
        return float(norms((spreads / self.scales).ravel()[self.counted]) / np.sqrt(self.values))


def _pooled(noise: Floats, places: int) -> Floats:
    """Many values whose noise differs only by chance get the same, so that none counts more for nothing."""
    if len(noise) < _LEAST_POOLED or not noise.all() or np.log(noise).std() > _LOG_ERROR / np.sqrt(places):
        return noise
    return np.full_like(noise, np.median(noise))


def norms(vectors: Floats) -> Floats:
    """Euclidean, along the last axis, and infinite for what is undefined."""
    with np.errstate(all="ignore"):
        found = np.sqrt(np.einsum("...v,...v->...", vectors, vectors))
    return np.where(np.isnan(found), np.inf, found)


def robust_sd(deviations: Floats) -> Floats:
    """Along the first axis, and robust to outliers. A count that is mostly 0 has one too."""
    sizes = np.abs(deviations)
    robust = quantiles(sizes, 0.6827)
    plain = np.sqrt(np.mean(np.where(np.isfinite(sizes), np.minimum(sizes, 1e150), 0) ** 2, axis=0))
    return np.where(robust > 0, robust, plain)


def quantiles(runs: Floats, level: float) -> Floats:
    """Along the first axis, of what is finite, and 0 where nothing is."""
    if not len(runs):
        return np.zeros(runs.shape[1:])
    finite = np.isfinite(runs)
    ordered = np.sort(np.where(finite, runs, np.inf), axis=0)
    places = np.round(level * np.maximum(finite.sum(axis=0) - 1, 0)).astype(int)
    found = np.take_along_axis(ordered, np.asarray(places)[None], axis=0)[0]
    return np.where(np.isfinite(found), found, 0)
