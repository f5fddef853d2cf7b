"""The prior on the parameters, in scaled units: its support is [−1, 1] on each axis.

A heavy-tailed prior spans so much that its bulk would be lost to rounding. Its axis is bent:

    θ = origin + knee · sinh(centre + half_width · scaled)

That is linear within `knee` of `origin`, and logarithmic beyond.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from ..arrays import Floats, Mask
from ..errors import InputError, at
from ..loading.resolve_simulator import formula_names
from ..regions import Area, area_of
from ..scene import RegionPart, Scaling, Shape, SimulatorScene, region_parts
from ..scene.parameters import NORMAL_REACH, Parameter
from ..scene.simulator import builtin_simulators
from ..space import Space

# A support of more interquartile ranges than this is bent.
_LONGEST = 500


class ScalingArrays(NamedTuple):
    """What compiled code takes. A straight axis has a knee of 0, and None says that all are straight."""

    centre: Floats
    half_width: Floats
    origin: Floats | None
    knee: Floats | None
    discrete: Mask | None  # the axes that are rounded, if there are any

    def to_user(self, points: Any, xp: ModuleType) -> Any:
        """Points (…, parameters) from scaled units to the user's. `xp` is NumPy or JAX's."""
        straight = self.centre + self.half_width * points
        if self.discrete is not None:
            straight = xp.where(self.discrete, xp.round(straight), straight)
        if self.knee is None:
            return straight
        bent = self.knee > 0
        return xp.where(bent, self.origin + self.knee * xp.sinh(xp.where(bent, straight, 0)), straight)


@dataclass(frozen=True)
class ParameterScaling(Scaling):
    """A `Scaling` whose axes may be bent. Each field is (parameters,)."""

    origin: Floats | None = None
    knee: Floats | None = None
    discrete: Mask | None = None

    @classmethod
    def for_priors(cls, parameters: Sequence[Parameter]) -> "ParameterScaling":
        """The one that puts each prior's support on [−1, 1]."""
        origin, knee = np.array([_bend(parameter) for parameter in parameters]).T
        bend = {"origin": origin, "knee": knee} if knee.any() else {}
        spans = np.array([parameter.span() for parameter in parameters])
        # Unbending needs neither a centre nor a width, so any will do here.
        low, high = cls(origin, knee, **bend).log_transformed(spans.T)
        discrete = np.array([parameter.is_discrete for parameter in parameters])
        return cls((low + high) / 2, (high - low) / 2, **bend, discrete=discrete if discrete.any() else None)

    @property
    def arrays(self) -> ScalingArrays:
        return ScalingArrays(self.centre, self.half_width, self.origin, self.knee, self.discrete)

    def to_user(self, values: ArrayLike) -> Floats:
        with np.errstate(over="ignore"):  # far outside the support
            return np.asarray(self.arrays.to_user(np.asarray(values, dtype=float), np))

    def log_transformed(self, values: ArrayLike) -> Floats:
        """asinh((θ − origin) / knee) on the bent axes, and θ itself on the others."""
        values = np.asarray(values, dtype=float)
        if self.knee is None or self.origin is None:
            return values
        bent = self.knee > 0
        return np.where(bent, np.arcsinh((values - self.origin) / np.where(bent, self.knee, 1)), values)

    def axis(self, index: int) -> "ParameterScaling":
        """The scaling of one parameter alone."""
        parts: list[Any] = [None if part is None else part[[index]] for part in self.arrays]
        centre, half_width, origin, knee, discrete = parts
        return ParameterScaling(centre, half_width, origin=origin, knee=knee, discrete=discrete)

    def rate(self, scaled: Floats) -> Floats:
        """dθ / d scaled on each axis, as (…, parameters). Their product turns one density into the other."""
        if self.knee is None or self.origin is None:
            return np.broadcast_to(self.half_width, np.broadcast_shapes(np.shape(scaled), self.centre.shape))
        stretch = np.hypot(self.knee, self.to_user(scaled) - self.origin)
        return np.asarray(self.half_width * np.where(self.knee > 0, stretch, 1))


def _bend(parameter: Parameter) -> tuple[float, float]:
    """The origin and the knee: at an end of the support that the bulk lies against, or else at the median."""
    if parameter.distribution is None or parameter.is_discrete:
        return 0.0, 0.0
    frozen = parameter.distribution.frozen
    low, high = parameter.span()
    least, lower, median, upper, most = frozen.ppf([0.01, 0.25, 0.5, 0.75, 0.99])
    iqr = upper - lower
    if high - low <= _LONGEST * iqr:
        return 0.0, 0.0
    for end, near in [(low, least), (high, most)]:
        if abs(median - end) < 2 * iqr:
            return end, max(abs(near - end), 1e-6 * iqr, 1e-12 * abs(end), 1e-100)
    return median, max(iqr / 2, 1e-100)


class Prior:
    """The parameters' distributions, times the indicator of a region, which is not renormalised.

    Points are (points, parameters) in scaled units, and densities are per unit of scaled volume.

    Attributes:
        scaling: Between the user's units and scaled ones.
        size: The number of parameters.
        normal: (parameters,): which of them have a normal prior.
        areas: The region is their intersection: the scene's `prior_region`, and a built-in's support.
    """

    def __init__(self, scene: SimulatorScene) -> None:
        self.scaling = ParameterScaling.for_priors(scene.parameters)
        self.normal = np.array([parameter.normal is not None for parameter in scene.parameters])
        self.size = len(self.normal)
        self._scipy = {
            index: parameter.distribution.frozen
            for index, parameter in enumerate(scene.parameters)
            if parameter.distribution
        }
        correlation = scene.prior_correlation
        self._correlated = (
            [scene.parameter_names.index(n) for n in correlation.parameters] if correlation else []
        )
        self._root = np.linalg.cholesky(np.array(correlation.matrix)) if correlation else np.eye(0)
        no_data = np.zeros((0, self.size))
        self.space = Space(scene.parameter_names, self.scaling, no_data)
        self.areas: list[Area] = []
        with at("prior_region"):
            parts = region_parts(scene.prior_region)
            if "data" in parts:
                raise InputError('"data" is no region of the parameters.')
            if parts:
                self.areas.append(area_of([self._as_drawn(part) for part in parts], self.space))
        support = builtin_simulators().get(scene.simulator.builtin or "", {}).get("support")
        if support:
            builtin_space = Space(formula_names(scene), self.scaling, no_data)
            with at("parameters"):
                self.areas.append(area_of([Shape(where=support)], builtin_space))

    def _as_drawn(self, part: RegionPart) -> RegionPart:
        """A polygon's edges are straight in the user's units, so on a bent axis they need more corners."""
        if self.scaling.knee is None or not isinstance(part, Shape) or part.polygon is None:
            return part
        corners = np.array(part.polygon)
        near_ends = np.geomspace(1e-6, 0.05, 12)
        shares = np.unique([*near_ends, *np.linspace(0, 1, 20, endpoint=False), *(1 - near_ends)])
        edges = corners[:, None] + shares[:, None] * (np.roll(corners, -1, axis=0) - corners)[:, None]
        return part.model_copy(update={"polygon": edges.reshape(-1, 2).tolist()})

    def from_uniform(self, levels: Floats) -> Floats:
        """From uniform `levels` (…, parameters) to points that have the unrestricted prior."""
        points = self.quantiles(levels)
        points[..., self._correlated] = np.clip(points[..., self._correlated] @ self._root.T, -1, 1)
        return points

    def quantiles(self, levels: Floats) -> Floats:
        """Each parameter's own at `levels`, which are (…, parameters) in the unit cube."""
        points = 2 * levels - 1
        points[..., self.normal] = ndtri(levels[..., self.normal]) / NORMAL_REACH
        for index, frozen in self._scipy.items():
            points[..., index] = self.scaling.axis(index).to_scaled(frozen.ppf(levels[..., index]))
        return np.asarray(np.clip(points, -1, 1))

    def draw(self, rng: np.random.Generator, count: int) -> Floats:
        """Scaled points (count, parameters) from the unrestricted prior, which ignores the region."""
        return self.from_uniform(rng.random((count, self.size)))

    def draw_some(self, rng: np.random.Generator, count: int, which: Floats) -> Floats:
        """Those parameters alone, (count, which). Unless they are all, each is from its own prior."""
        levels = rng.random((count, self.size))
        return self.from_uniform(levels) if len(which) == self.size else self.quantiles(levels)[:, which]

    def log_some(self, values: Floats, which: Floats) -> Floats:
        """The log density that `draw_some` draws from."""
        if len(which) == self.size:
            return self.log_unrestricted(values)
        points = np.zeros((len(values), self.size))
        points[:, which] = values
        return np.asarray(self.log_factors(points)[:, which].sum(axis=1))

    @cached_property
    def scaled_iqr(self) -> Floats:
        """Each parameter's interquartile range, which is 1 for a uniform."""
        return np.asarray(np.ptp(self._quartiles, axis=0))

    @property
    def interquartile_range(self) -> Floats:
        """`scaled_iqr` in the user's units: (parameters,)."""
        return np.asarray(np.ptp(replace(self.scaling, discrete=None).to_user(self._quartiles), axis=0))

    @property
    def _quartiles(self) -> Floats:
        return self.quantiles(np.outer([0.25, 0.75], np.ones(self.size)))

    def log_factors(self, points: Floats) -> Floats:
        """Each parameter's log density, as if its support had no ends."""
        log_normal = np.log(NORMAL_REACH / np.sqrt(2 * np.pi)) - (NORMAL_REACH * points) ** 2 / 2
        factors = np.where(self.normal, log_normal, np.log(0.5))
        for index, frozen in self._scipy.items():
            axis = self.scaling.axis(index)
            inside = np.clip(points[..., index], -1 + 1e-15, 1 - 1e-15)
            density = frozen.logpdf(axis.to_user(inside)) + np.log(axis.rate(inside))
            factors[..., index] = np.clip(density, -700, 700)
        return np.asarray(factors)

    def log_dependence(self, points: Floats) -> Floats:
        """What the correlation adds to the sum of the `log_factors`."""
        scores = NORMAL_REACH * points[..., self._correlated]
        independent = scores @ np.linalg.inv(self._root).T
        return np.asarray(np.sum(scores**2 - independent**2, axis=-1) / 2 - np.log(np.diag(self._root)).sum())

    def log_unrestricted(self, points: Floats) -> Floats:
        """The log density that `draw` draws from, at scaled points within the support."""
        return np.asarray(self.log_factors(points).sum(axis=-1) + self.log_dependence(points))

    def unrestricted(self, points: Floats) -> Floats:
        """The density that `draw` draws from."""
        return np.asarray(np.exp(self.log_unrestricted(points)) * np.all(np.abs(points) <= 1, axis=-1))

    def allows(self, points: Floats) -> Mask:
        """Whether each point is in the support and in the region: (points,)."""
        inside: Mask = np.all(np.abs(points) <= 1, axis=1)
        for area in self.areas:
            inside &= area.contains(self.rounded(points))
        return inside

    def rounded(self, points: Floats) -> Floats:
        """With each discrete parameter at its whole number."""
        if (discrete := self.scaling.discrete) is None:
            return points
        return np.where(discrete, self.scaling.to_scaled(self.scaling.to_user(points)), points)

    def density(self, points: Floats) -> Floats:
        """The unrestricted density inside the region, and 0 outside: (points,)."""
        return np.asarray(self.unrestricted(points) * self.allows(points))
