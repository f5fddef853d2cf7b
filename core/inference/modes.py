"""A density's modes, by BFGS from many starts at once, each with its Laplace approximation.

SciPy's optimisers take one start at a time, and a call of compiled code costs as much as dozens of points.
"""

from collections.abc import Generator
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from ..arrays import Floats
from .batches import in_batches
from .frame import Frame
from .target import OUTSIDE, Target, ValueAndGradient

_MOST_STEPS = 200
_STEPS_AT_ONCE = 10
_LONGEST_STEP = 1.0  # in deviations of the prior
_ARMIJO = 1e-4
_ARRIVED = 1e-3  # nats that are still to be gained
_MOST_MODES = 8
_NEGLIGIBLE = 30.0  # nats below the highest
_SAME_MODE = 3.0  # deviations
_NUDGE = 1e-3  # deviations


class LocalMode(NamedTuple):
    frame: Frame  # its Gaussian
    log_height: float

    @property
    def log_mass(self) -> float:
        return float(self.log_height + np.linalg.slogdet(np.sqrt(2 * np.pi) * self.frame.basis)[1])


def modes_from(target: Target, starts: Floats) -> Generator[None, None, list[LocalMode]]:
    """The highest distinct ones that starts (count, size) lead to. It yields between steps."""
    positions, heights, covariances = yield from _climbed(target, starts)
    found: list[LocalMode] = []
    for index in np.argsort(-heights):
        if len(found) == _MOST_MODES or not heights[index] > heights.max() - _NEGLIGIBLE:
            break
        if all(np.linalg.norm(mode.frame.to_coordinates(positions[index])) > _SAME_MODE for mode in found):
            found.append(LocalMode(_laplace(target, positions[index], covariances[index]), heights[index]))
    return found


def _climbed(target: Target, starts: Floats) -> Generator[None, None, tuple[Floats, Floats, Floats]]:
    """Where each ends, the log density there, and BFGS's inverse Hessian, which begins as the prior's."""
    positions = starts.copy()
    count, size = positions.shape
    heights, gradients = _evaluated(target, positions)
    covariances = np.tile(np.eye(size), (count, 1, 1))
    lengths = np.ones(count)
    for step in range(1, _MOST_STEPS):
        directions = np.matvec(covariances, gradients)
        gains = np.vecdot(directions, gradients)
        going = np.flatnonzero((lengths * gains > _ARRIVED) & np.isfinite(heights))
        if not len(going):
            break
        length = np.minimum(lengths[going], _LONGEST_STEP / np.linalg.norm(directions[going], axis=1))
        moves = length[:, None] * directions[going]
        new_heights, new_gradients = _evaluated(target, positions[going] + moves)
        rises = new_heights > heights[going] + _ARMIJO * length * gains[going]
        changes = gradients[going] - new_gradients
        concave = rises & (np.vecdot(moves, changes) > 0)
        covariances[going[concave]] = _updated(covariances[going[concave]], moves[concave], changes[concave])
        lengths[going] = np.select([concave, rises], [np.minimum(10 * length, 1), 3 * length], length / 5)
        positions[going[rises]] += moves[rises]
        heights[going[rises]] = new_heights[rises]
        gradients[going[rises]] = new_gradients[rises]
        if step % _STEPS_AT_ONCE == 0:
            yield
    return positions, heights, covariances


def _updated(covariances: Floats, moves: Floats, changes: Floats) -> Floats:
    """BFGS's update, from each move s and the change y in the gradient."""
    scaled = moves[:, :, None] / np.vecdot(moves, changes)[:, None, None]
    projection = np.eye(moves.shape[1]) - scaled * changes[:, None]
    return np.asarray(projection @ covariances @ projection.mT + scaled * moves[:, None])


def _laplace(target: Target, position: Floats, guess: Floats) -> Frame:
    """By differences of the gradient along a guessed covariance's axes. It is no wider than the prior."""
    variances, axes = np.linalg.eigh(guess)
    nudges = _NUDGE * np.sqrt(np.clip(variances, 1e-20, 1))[:, None]
    steps = nudges * axes.T
    behind, ahead = np.split(_evaluated(target, position + np.concatenate([-steps, steps]))[1], 2)
    hessian = axes @ ((behind - ahead) / (2 * nudges))
    precisions, axes = np.linalg.eigh((hessian + hessian.T) / 2)
    return Frame.straight(position, axes / np.sqrt(np.maximum(precisions, 1)))


def _evaluated(target: Target, positions: Floats) -> tuple[Floats, Floats]:
    """The log density and its gradient, or −∞ and 0 where there is none."""
    found = in_batches(_value_and_gradient, target.density, positions, target.arguments)
    usable = (found[:, 0] > OUTSIDE / 2) & np.isfinite(found).all(axis=1)
    return np.where(usable, found[:, 0], -np.inf), np.where(usable[:, None], found[:, 1:], 0)


def _value_and_gradient(density: ValueAndGradient, position: Array, arguments: Any) -> Array:
    return jnp.append(*density(position, arguments, jnp.zeros((), position.dtype)))
