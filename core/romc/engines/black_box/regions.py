"""Boxes and ellipsoids without gradients, along the axes of a distance's curvature."""

from dataclasses import dataclass
from math import lgamma, log, pi

import numpy as np

from ....arrays import Floats
from .objective import Objective
from .parts import RegionBuilder


@dataclass(frozen=True)
class AffineRegion:
    """Uniform on centre + z · sides, for z in the unit ball if it is `round`, or else in [−1, 1]ᴰ."""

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
        if self.round:
            log_unit_volume = size / 2 * log(pi) - lgamma(size / 2 + 1)
            reach = np.linalg.norm(z, axis=0)
        else:
            log_unit_volume = size * log(2)
            reach = np.abs(z).max(axis=0)
        log_volume = log_unit_volume + np.linalg.slogdet(self.sides).logabsdet
        return np.asarray((reach <= 1 + 1e-9) * np.exp(-log_volume))


def box(objective: Objective, optimum: Floats, epsilon: float) -> AffineRegion:
    """Sized by a line search each way along each axis."""
    axes, guesses = _axes(objective, optimum, epsilon)

    def reaches(directions: Floats) -> Floats:
        pairs = zip(directions, guesses, strict=True)
        return np.array([_line_search(objective, optimum, axis, guess, epsilon) for axis, guess in pairs])

    back = reaches(-axes)
    forth = reaches(axes)
    centre = optimum + (forth - back) / 2 @ axes
    return AffineRegion(centre, (forth + back)[:, None] / 2 * axes, round=False)


def ellipsoid(objective: Objective, optimum: Floats, epsilon: float) -> AffineRegion:
    """Where the linearised simulator is within ε. It takes no search."""
    axes, lengths = _axes(objective, optimum, epsilon)
    return AffineRegion(optimum, lengths[:, None] * axes, round=True)


def _axes(objective: Objective, optimum: Floats, epsilon: float) -> tuple[Floats, Floats]:
    """Directions as rows, and how far along each the distance should reach ε."""
    scale = objective.scale
    value = objective.residuals(optimum)
    if objective.has_residuals:
        jacobian = objective.jacobian(optimum, value) * scale
        curvature = jacobian.T @ jacobian
    else:
        curvature = _curvature(objective, optimum, float(value @ value))
    eigenvalues, eigenvectors = np.linalg.eigh(curvature)
    room = max(epsilon**2 - float(value @ value), 1e-6 * epsilon**2)
    lengths = np.sqrt(room / np.maximum(eigenvalues, 1e-200))
    return eigenvectors.T * scale, np.minimum(lengths, 2 * np.sqrt(len(scale)))


def _curvature(objective: Objective, optimum: Floats, least: float) -> Floats:
    """Half the Hessian of the squared distance."""
    steps = np.diag(0.01 * objective.scale)

    def second_difference(step: Floats) -> float:
        ahead = min(objective(optimum + step), 1e100)
        behind = min(objective(optimum - step), 1e100)
        return ahead**2 + behind**2 - 2 * least

    diagonal = np.array([second_difference(step) for step in steps])
    differences = np.diag(diagonal)
    for i, j in zip(*np.tril_indices(len(steps), -1), strict=True):
        differences[i, j] = (second_difference(steps[i] + steps[j]) - diagonal[i] - diagonal[j]) / 2
        differences[j, i] = differences[i, j]
    return np.asarray(differences / (2 * 0.01**2))


def _line_search(objective: Objective, optimum: Floats, axis: Floats, guess: float, epsilon: float) -> float:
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
        # The guess is usually about right, so the first try after it is just short of it.
        just_past_guess = not inner and outer == 1.15 * guess
        middle = 0.75 * outer if just_past_guess else (inner + outer) / 2
        if objective(optimum + middle * axis) <= epsilon:
            inner = middle
        else:
            outer = middle
    return float(outer)


REGIONS: dict[str, RegionBuilder] = {"box": box, "ellipsoid": ellipsoid}
