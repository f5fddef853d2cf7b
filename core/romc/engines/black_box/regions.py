"""Boxes and ellipsoids along the axes of a distance's curvature."""

from dataclasses import dataclass
from math import lgamma, log, pi

import numpy as np

from ....arrays import Floats
from .objective import Objective
from .parts import RegionBuilder


@dataclass(frozen=True)
class AffineRegion:
    """The image of a cube, or of a ball, under centre + z · sides."""

    centre: Floats
    sides: Floats  # (parameters, parameters): half a side in each row
    round: bool

    def draw(self, rng: np.random.Generator, count: int) -> Floats:
        size = len(self.centre)
        if not self.round:
            return np.asarray(self.centre + rng.uniform(-1, 1, (count, size)) @ self.sides)
        z = rng.standard_normal((count, size))
        z *= rng.random((count, 1)) ** (1 / size) / np.linalg.norm(z, axis=1, keepdims=True)
        return np.asarray(self.centre + z @ self.sides)

    def density(self, points: Floats) -> Floats:
        size = len(self.centre)
        z = np.linalg.solve(self.sides.T, (points - self.centre).T)
        unit = size / 2 * log(pi) - lgamma(size / 2 + 1) if self.round else size * log(2)
        inside = np.linalg.norm(z, 2 if self.round else np.inf, axis=0) <= 1 + 1e-9
        return np.asarray(inside * np.exp(-unit - np.linalg.slogdet(self.sides)[1]))


def box(objective: Objective, optimum: Floats, epsilon: float) -> AffineRegion:
    """Sized by a line search each way along each axis."""
    axes, guesses = _axes(objective, optimum, epsilon)
    back, forth = (
        np.array(
            [
                _reach(objective, optimum, sign * axis, guess, epsilon)
                for axis, guess in zip(axes, guesses, strict=True)
            ]
        )
        for sign in (-1, 1)
    )
    return AffineRegion(optimum + (forth - back) / 2 @ axes, (forth + back)[:, None] / 2 * axes, False)


def ellipsoid(objective: Objective, optimum: Floats, epsilon: float) -> AffineRegion:
    """Where the linearised simulator is within ε. It takes no search."""
    axes, lengths = _axes(objective, optimum, epsilon)
    return AffineRegion(optimum, lengths[:, None] * axes, True)


def _axes(objective: Objective, optimum: Floats, epsilon: float) -> tuple[Floats, Floats]:
    """Directions as rows, and how far along each the distance should reach ε."""
    scale = objective.scale
    value = objective.residuals(optimum)
    if objective.has_residuals:
        jacobian = objective.jacobian(optimum, value) * scale
        curvature = jacobian.T @ jacobian
    else:
        curvature = _curvature(objective, optimum, float(value @ value))
    squares, vectors = np.linalg.eigh(curvature)
    room = max(epsilon**2 - float(value @ value), 1e-6 * epsilon**2)
    return vectors.T * scale, np.minimum(np.sqrt(room / np.maximum(squares, 1e-200)), 2 * np.sqrt(len(scale)))


def _curvature(objective: Objective, optimum: Floats, least: float) -> Floats:
    """Half the Hessian of the squared distance."""
    steps = np.diag(0.01 * objective.scale)

    def bend(step: Floats) -> float:
        return (
            min(objective(optimum + step), 1e100) ** 2
            + min(objective(optimum - step), 1e100) ** 2
            - 2 * least
        )

    alone = np.array([bend(step) for step in steps])
    found = np.diag(alone)
    for i, j in zip(*np.tril_indices(len(steps), -1), strict=True):
        found[i, j] = found[j, i] = (bend(steps[i] + steps[j]) - alone[i] - alone[j]) / 2
    return np.asarray(found / (2 * 0.01**2))


def _reach(objective: Objective, optimum: Floats, axis: Floats, guess: float, epsilon: float) -> float:
    """A little beyond where the distance passes ε, or else where the bounds end."""
    weights = axis / objective.scale**2
    furthest = max(np.sum(np.max(weights[:, None] * (objective.bounds - optimum[:, None]), axis=1)), 1e-9)
    inner = 0.0
    outer = min(1.15 * guess, furthest / 4)
    while objective(optimum + outer * axis) <= epsilon:
        if outer >= furthest:
            return float(furthest)
        inner = outer
        outer = min(2 * outer, furthest)
    for _ in range(12):
        if inner > 0.7 * outer:
            break
        middle = 0.75 * outer if not inner and outer == 1.15 * guess else (inner + outer) / 2
        inner, outer = (middle, outer) if objective(optimum + middle * axis) <= epsilon else (inner, middle)
    return float(outer)


REGIONS: dict[str, RegionBuilder] = {"box": box, "ellipsoid": ellipsoid}
