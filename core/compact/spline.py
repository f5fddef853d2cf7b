"""A network's prior as a quadratic B-spline on one or two inputs, with ordered Gaussian coefficients.

    v = mean + loadings · z,   z ~ N(0, I)
    cⱼ = (soft maximum of the vᵢ that belong at or below j + soft minimum of those at or above it) / 2

The slope at knot i has the sign of cᵢ₊₁ − cᵢ, and is straight between knots. So a spline rises wherever its
coefficients do: the ordering makes every draw monotone, and leaves a v that is in order nearly as it is.
All is in scaled units.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from itertools import product

import numpy as np
import scipy

from ..arrays import Floats, Mask
from ..fitting.draws import Draws, once_for_each
from ..regions import regular_grid
from ..scene import Scene
from .matching import Closeness, Targets, matched, with_enough_draws

SOFTNESS = 0.01  # of the maximum, in scaled units

# For one input and for two. The first count that follows the draws closely enough is taken.
_KNOT_COUNTS = ((7, 9, 13, 17, 25), (4, 6, 8))
_GRID = (129, 25)
_MOST_COMPONENTS = (16, 30)
# Root mean squares in scaled units: what the knots, and then the components, may leave out.
_KNOT_ERROR = 0.01
_COMPONENT_ERROR = 0.008
_DRAWS = 2_000
_TOUCHES = 0.01


def padded(knots: Floats) -> Floats:
    """The knots with one more at each end, beyond which the spline is level."""
    return np.pad(knots, 1, mode="reflect", reflect_type="odd")


def hats(knots: Floats, x: Floats) -> Floats:
    """The linear B-splines at x (points,), as (points, knots): 1 at a knot, and 0 at its neighbours."""
    return np.column_stack(
        [np.interp(x, padded(knots), unit) for unit in np.eye(len(knots), len(knots) + 2, 1)]
    )


def basis(knots: Floats, x: Floats) -> Floats:
    """The quadratic B-splines at x (points,), as (points, knots + 1): differences of the hats' integrals."""
    left, middle, right = np.lib.stride_tricks.sliding_window_view(padded(knots), 3).T
    rise = (np.clip(x[:, None], left, middle) - left) ** 2 / (middle - left)
    rest = right - middle - (right - np.clip(x[:, None], middle, right)) ** 2 / (right - middle)
    return np.asarray(-np.diff((rise + rest) / (right - left), prepend=1, append=0))


def design(knots: Sequence[Floats], points: Floats, slope_along: int | None = None) -> Floats:
    """The design matrix of a tensor-product spline.

    Args:
        knots: For each input.
        points: Scaled, (points, inputs).
        slope_along: An input, to get the slopes along it in place of the values.

    Returns:
        Shape (points, coefficients).
    """
    factors = [
        (_slopes if axis == slope_along else basis)(own, points[:, axis]) for axis, own in enumerate(knots)
    ]
    return products(factors)


def products(factors: Sequence[Floats]) -> Floats:
    """The row-wise Kronecker product of factors (points, columns). The last runs fastest."""
    return reduce(
        lambda first, second: (first[:, :, None] * second[:, None]).reshape(len(first), -1), factors
    )


def _slopes(knots: Floats, x: Floats) -> Floats:
    around = padded(knots)
    return np.asarray(-np.diff(2 * hats(knots, x) / (around[2:] - around[:-2]), prepend=0, append=0))


@dataclass(frozen=True)
class Splines:
    """`Curves`, one for each row of `coefficients`."""

    scene: Scene
    knots: Sequence[Floats]
    coefficients: Floats

    def __len__(self) -> int:
        return len(self.coefficients)

    def values(self, features: Floats) -> Floats:
        points = self.scene.input_scaling.to_scaled(features)
        return self.scene.output_scaling.to_user(self.coefficients @ design(self.knots, points).T)

    def gradient(self, features: Floats) -> Floats:
        scene = self.scene
        points = scene.input_scaling.to_scaled(features)
        factors = scene.output_scaling.half_width / scene.input_scaling.half_width
        coefficients = self.coefficients.astype(np.float32)
        slopes = [
            coefficients @ (factor * design(self.knots, points, axis)).T.astype(np.float32)
            for axis, factor in enumerate(factors)
        ]
        return np.stack(slopes, axis=2)


@dataclass(frozen=True, eq=False)
class SplinePrior:
    """A `Compact` prior, whose latents are v."""

    scene: Scene = field(repr=False)
    knots: tuple[Floats, ...]
    order: tuple[tuple[int, int], ...]  # pairs of coefficients, the lower first
    mean: Floats
    loadings: Floats  # (coefficients, components)

    @property
    def size(self) -> int:
        return int(self.loadings.shape[1])

    def latents(self, standard: Floats) -> Floats:
        return np.asarray(self.mean + standard @ self.loadings.T)

    def curves(self, latents: Floats) -> Splines:
        columns = np.ascontiguousarray(latents.T / SOFTNESS)
        ordered = [
            _soft_maximum(columns[lower]) - _soft_maximum(-columns[upper])
            for lower, upper in zip(self._below, self._below.T, strict=True)
        ]
        return Splines(self.scene, self.knots, SOFTNESS / 2 * np.column_stack(ordered))

    def scores(self, standard: Floats) -> Floats:
        first, second = np.triu_indices(self.size)
        return np.column_stack([standard, standard[:, first] * standard[:, second] - (first == second)])

    def is_nonlinear(self, step: Floats, standard: Floats) -> bool:
        """Its settings are in its own deviations, so no short step does."""
        return False

    def moved(self, step: Floats) -> "SplinePrior":
        """A shift of z, and then the upper triangle of a stretch."""
        shift, triangle = np.split(step, [self.size])
        stretch = np.zeros((self.size, self.size))
        stretch[np.triu_indices(self.size)] = triangle
        loadings = self.loadings @ scipy.linalg.expm((stretch + stretch.T) / 2)
        return replace(self, mean=self.mean + self.loadings @ shift, loadings=loadings)

    def rounded_off(self) -> "SplinePrior":
        """With few digits, and along its principal axes, along which a posterior tends to lie too."""
        values = design(self.knots, _grid(self.scene)) @ self.loadings
        turned = self.loadings @ np.linalg.svd(values, full_matrices=False)[2].T
        return replace(self, mean=self.mean.round(5), loadings=turned.round(5))

    @cached_property
    def _below(self) -> Mask:
        """[j, i]: whether the order, through any chain of pairs, puts i at or below j."""
        below = np.eye(len(self.mean), dtype=bool)
        for lower, upper in self.order:
            below[upper, lower] = True
        for via in range(len(below)):
            below |= np.outer(below[:, via], below[via])
        return below


@once_for_each
def spline_prior(prior: Draws) -> tuple[SplinePrior, Closeness]:
    """The spline that matches a finished prior on one or two numeric inputs, and how close it is."""
    prior = with_enough_draws(prior)
    targets = Targets.of(prior)
    scene = prior.model.scene
    inputs = len(scene.inputs)
    grid = _grid(scene)
    values = prior.functions.subset(_DRAWS).values(scene.input_scaling.to_user(grid))
    values = scene.output_scaling.to_scaled(values)
    rises = list(_rises(targets))
    for count in _KNOT_COUNTS[inputs - 1]:
        knots = tuple(_knots(count, [points[:, axis] for _, _, points in rises]) for axis in range(inputs))
        to_values = design(knots, grid)
        coefficients = values @ np.linalg.pinv(to_values).T
        if np.sqrt(np.mean((coefficients @ to_values.T - values) ** 2)) < _KNOT_ERROR:
            break
    mean = coefficients.mean(axis=0)
    centred = (coefficients - mean) / np.sqrt(len(values))
    mixtures, sizes, _ = np.linalg.svd(centred @ np.linalg.qr(to_values)[1].T, full_matrices=False)
    left_out = np.sqrt(np.cumsum(sizes[::-1] ** 2)[::-1] / len(grid))
    kept = np.clip(np.sum(left_out > _COMPONENT_ERROR), 2, _MOST_COMPONENTS[inputs - 1])
    start = SplinePrior(scene, knots, _order(knots, rises), mean, centred.T @ mixtures[:, :kept])
    found = (matched(start, targets) if targets.beliefs else start).rounded_off()
    return found, Closeness.of(found, prior, targets)


def _soft_maximum(rows: Floats) -> Floats:
    top = rows.max(axis=0)
    return np.asarray(top + np.log(np.exp(rows - top).sum(axis=0)))


def _grid(scene: Scene) -> Floats:
    inputs = len(scene.inputs)
    return regular_grid(_GRID[inputs - 1], inputs)


def _rises(targets: Targets) -> Iterator[tuple[int, int, Floats]]:
    """What firm beliefs ask along an input: the input, 1 for a rise or −1 for a fall, and the points."""
    for index in np.array(targets.beliefs, dtype=int)[targets.firm]:
        demand = targets.model.fields[index].demand(1_024)
        for axis, sign in product(range(demand.points.shape[1]), (1, -1)):
            aligned = (sign * demand.directions[:, axis] > 0.999) & ~demand.level
            if aligned.mean() > 0.02:
                yield axis, sign, demand.points[aligned]


def _knots(count: int, regions: Sequence[Floats]) -> Floats:
    """Even ones, of which the nearest are moved onto the regions' ends."""
    even = np.linspace(-1, 1, count)
    knots = even.copy()
    for end in [end for each in regions for end in (each.min(), each.max())]:
        nearest = int(np.abs(even - end).argmin())
        if 0 < nearest < count - 1 and np.abs(np.delete(knots, nearest) - end).min() > 1 / count:
            knots[nearest] = end
    return knots.round(4)


def _order(knots: Sequence[Floats], rises: Sequence[tuple[int, int, Floats]]) -> tuple[tuple[int, int], ...]:
    """The neighbouring coefficients whose difference bears on the slope at any of those points."""
    shape = [len(own) + 1 for own in knots]
    pairs = set()
    for axis, sign, points in rises:
        factors = [(hats if each == axis else basis)(own, points[:, each]) for each, own in enumerate(knots)]
        touched = (products(factors).max(axis=0) > _TOUCHES).reshape([factor.shape[1] for factor in factors])
        for place in np.argwhere(touched):
            ends = (place, place + np.eye(len(knots), dtype=int)[axis])[::sign]
            lower, upper = (int(np.ravel_multi_index(tuple(end), shape)) for end in ends)
            pairs.add((lower, upper))
    return tuple(sorted(pairs))
