"""A typed formula for many values of its parameters at once, in NumPy, and least squares on it.

That is Levenberg–Marquardt for hundreds of small problems at once, which SciPy would take one by one.
"""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from ... import formula
from ...arrays import Floats, Mask
from ...formula import Node
from ...regions import even_points
from ...scene import Scene
from ...scene.parameters import Parameter

_PLACES = 33
_LARGEST = 1e30


class FormulaCurves:
    """Parameters are arrays (..., parameters). One that has a prior keeps to it."""

    def __init__(self, scene: Scene, tree: Node, parameters: Sequence[Parameter]) -> None:
        self.scene = scene
        self.names = [each.name for each in parameters]
        self.open = np.array([not each.has_prior for each in parameters])
        self.bounds = np.array([p.span(3) if p.has_prior else (-_LARGEST, _LARGEST) for p in parameters]).T
        self._tree = tree
        self.used = [i for i, name in enumerate(scene.features) if name in formula.variables(tree)]

    @cached_property
    def linear(self) -> Mask:
        """Open parameters in which the formula is linear, all at once."""
        found: list[str] = []
        for name, is_open in zip(self.names, self.open, strict=True):
            if is_open and formula.is_linear(self._tree, [*found, name]):
                found.append(name)
        return np.isin(self.names, found)

    @cached_property
    def grid(self) -> Floats:
        """Scaled places (places, features) that reach the ends of each axis, with one label each."""
        numeric = len(self.scene.numeric_names)
        count = _PLACES if numeric == 1 else 2 * _PLACES
        ranks = even_points(count, len(self.scene.inputs)).argsort(axis=0).argsort(axis=0)
        columns = []
        for axis, rank in zip(self.scene.inputs, ranks.T, strict=True):
            labels = len(axis.categories or ())
            columns.append(np.eye(labels)[rank * labels // count] if labels else rank[:, None] / (count - 1))
        return np.asarray(2 * np.hstack(columns) - 1)

    @cached_property
    def places(self) -> Floats:
        """The `grid` in the user's units."""
        return self.scene.input_scaling.to_user(self.grid)

    def values(self, parameters: Floats, places: Floats) -> Floats:
        """What `predict` would give.

        Args:
            parameters: Shape (..., parameters).
            places: In the user's units, (places, features).

        Returns:
            Shape (..., places).
        """
        return self._evaluated(self._tree, parameters, places)

    def heights(self, parameters: Floats, places: Floats) -> Floats:
        """The `values` in scaled units, where the output's range is [−1, 1]."""
        values = self.values(parameters, places)
        if self.scene.models_logarithm:
            values = np.where(values < 0, np.nan, np.maximum(values, 1e-6 * self.scene.output_range[0]))
        return self.scene.output_scaling.to_scaled(values)

    def defined(self, parameters: Floats) -> Mask:
        """Whether it has a value all over the axes, and no pole between two places."""
        found: Mask = np.all(np.abs(self.heights(parameters, self.places)) < _LARGEST, axis=-1)
        for quotient in self._quotients:
            top, bottom = (np.sign(self._evaluated(each, parameters, self.places)) for each in quotient)
            crosses = [signs[..., 1:] * signs[..., :-1] < 0 for signs in (top, bottom)]
            found &= ~np.any(crosses[1] & ~crosses[0], axis=-1)
        return found

    def candidates(self, count: int, rng: np.random.Generator) -> Floats:
        """Parameters (count, parameters) of the sizes that the axes' units suggest, mostly positive."""
        shape = (count, len(self.names))
        numeric = [i for i in self.used if self.scene.features[i] in self.scene.numeric_names] or [0]
        axes = rng.choice(numeric, shape)
        width = np.ptp(self.places, axis=0)[axes]
        place = self.places[rng.integers(len(self.places), size=shape), axes]
        place = np.where(place == 0, width / 50, place)
        height = self.scene.output_scaling.to_user(rng.uniform(-1, 1, shape))

        def between(low: float, high: float) -> Floats:
            return np.asarray(np.exp(rng.uniform(np.log(low), np.log(high), shape)))

        sizes = [
            between(0.3, 4),
            between(0.05, 20),
            place,
            place,
            1 / np.abs(place),
            width * between(0.02, 1),
            between(0.5, 60) / width,
            between(0.5, 60) / width,
            (width * between(0.02, 1)) ** rng.choice([-2, 2], shape),
            np.log10(np.abs(place)) * rng.choice([1, np.log(10)], shape),
            height,
            height / width,
        ]
        drawn = np.choose(rng.integers(len(sizes), size=shape), sizes)
        flipped = (rng.random(shape) < 0.4) & (rng.random((count, 1)) < 0.5)
        return np.where(
            self.open, np.where(flipped, -drawn, drawn), rng.uniform(self.bounds[0], self.bounds[1], shape)
        )

    def projected(
        self, candidates: Floats, places: Floats, targets: Floats, weights: Floats | float
    ) -> Floats:
        """Variable projection: solves for the linear parameters by weighted least squares.

        Args:
            candidates: They give the other parameters, (candidates, parameters).
            places: In the user's units, (places, features).
            targets: The values to come close to, (targets, places).
            weights: For the places.

        Returns:
            Shape (targets, candidates, parameters).
        """
        rest = np.where(self.linear, 0, candidates)
        found = np.tile(rest, (len(targets), 1, 1))
        if not self.linear.any():
            return found
        offset = self.values(rest, places)
        # Large, so that rounding against the offset loses nothing.
        terms = (
            self.values(rest + 1e20 * np.eye(len(self.names))[self.linear, None], places) - offset
        ) / 1e20
        terms = np.where(np.abs(terms) < 1e100, terms, 0).transpose(1, 0, 2) * weights
        sizes = np.linalg.norm(terms, axis=2, keepdims=True) + 1e-150
        terms = terms / sizes
        inverse = np.linalg.solve(terms @ terms.transpose(0, 2, 1) + 1e-12 * np.eye(terms.shape[1]), terms)
        inverse = inverse * weights / sizes
        solved = inverse @ targets.T - inverse @ np.nan_to_num(offset)[:, :, None]
        found[:, :, self.linear] = solved.transpose(2, 0, 1)
        return found

    @cached_property
    def _quotients(self) -> list[tuple[Node, Node]]:
        features = set(self.scene.features)
        return [pair for pair in formula.quotients(self._tree) if formula.variables(pair[1]) & features]

    def _evaluated(self, node: Node, parameters: Floats, places: Floats) -> Floats:
        known = {self.scene.features[index]: places[:, index] for index in self.used}
        known |= {name: parameters[..., index, None] for index, name in enumerate(self.names)}
        return np.broadcast_to(formula.evaluate(node, known), (*parameters.shape[:-1], len(places)))


# Parameters (..., problems, parameters) -> (..., problems, residuals)
Residuals = Callable[[Floats], Floats]

_NUDGE = 2e-8
_SETTLED = 1e-3  # a fall in the sum of squares that no longer counts


def solve(
    residuals: Residuals, allowed: Callable[[Floats], Mask], starts: Floats, bounds: Floats, steps: int
) -> tuple[Floats, Floats]:
    """Levenberg–Marquardt for many problems at once.

    Args:
        residuals: From points (problems, parameters) to (problems, residuals).
        allowed: From such points to whether each may be stepped to.
        starts: Shape (problems, parameters).
        bounds: The low and the high ends, (2, parameters).
        steps: The most to take.

    Returns:
        The solutions, and their sums of squares, which are infinite where nothing was allowed.
    """

    def judged(points: Floats) -> tuple[Floats, Floats]:
        found = residuals(points)
        squares = np.sum(found**2, axis=1)
        return found, np.where(allowed(points) & np.isfinite(squares), squares, np.inf)

    points = starts
    found, squares = judged(points)
    damping = np.full(len(points), 1e-2)
    for _ in range(steps):
        slopes = jacobian(residuals, points)
        gradient = np.einsum("npr,nr->np", slopes, np.nan_to_num(found))
        free = np.where(gradient > 0, points > bounds[0], points < bounds[1])
        sizes = np.linalg.norm(slopes, axis=2) + 1e-150
        units = slopes * (free / sizes)[:, :, None]
        curvature = units @ units.transpose(0, 2, 1) + damping[:, None, None] * np.eye(points.shape[1])
        step = np.linalg.solve(curvature, (free * gradient / sizes)[:, :, None])[:, :, 0] / sizes
        trial = np.clip(points - step, *bounds)
        tried, tried_squares = judged(trial)
        better = tried_squares < squares
        moving = np.where(better, squares - tried_squares > _SETTLED, damping < 1e2) & np.isfinite(squares)
        points = np.where(better[:, None], trial, points)
        found = np.where(better[:, None], tried, found)
        squares = np.where(better, tried_squares, squares)
        damping = np.clip(damping * np.where(better, 0.1, 8), 1e-12, 1e8)
        if not moving.any():
            break
    return points, squares


def jacobian(residuals: Residuals, points: Floats) -> Floats:
    """By forward differences, as (problems, parameters, residuals). What is not finite counts as 0."""
    nudges = _NUDGE * np.where(points == 0, 1, np.abs(points))
    moves = np.eye(points.shape[1] + 1, points.shape[1])[:, None] * nudges
    found = residuals(points + moves)
    slopes = (found[:-1] - found[-1]).transpose(1, 0, 2) / nudges[:, :, None]
    return np.where(np.abs(slopes) < 1e100, slopes, 0)
