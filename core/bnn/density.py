"""The log density of a network's weights, written so that no edit needs a new compilation.

    log p(w) = −‖w‖²/2 − penalty + log likelihood,     with weights = scales · w

Belief points and data rows lie in blocks within arrays of one fixed size. The number of blocks in use is
itself an argument, so the cost follows the scene while the shapes never change. A loop of unknown length
has no reverse-mode derivative, so each block's gradient is taken inside the loop.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from .. import limits
from ..arrays import Floats
from ..beliefs.penalty import penalty
from .network import Architecture

BLOCK = 64
# A union of the data and shapes has points for both.
BELIEF_CAPACITY = 2 * limits.BELIEFS * limits.POINTS_PER_BELIEF
# An inferred noise variance has an inverse-gamma prior, in scaled units, and is integrated out.
NOISE_SHAPE = 1.0
NOISE_SCALE = 0.0025
# Warm-up starts from this δ, where a wrong chain still feels which way is right.
_SOFT_SMOOTHING = 3.0


class Blocks(NamedTuple):
    table: Array  # (blocks, columns, BLOCK)
    used: Array

    @classmethod
    def of(cls, rows: Floats, capacity: int) -> "Blocks":
        """Pad with zeros, which have zero weight."""
        padded = np.zeros((-(-capacity // BLOCK) * BLOCK, rows.shape[1]), dtype=np.float32)
        padded[: len(rows)] = rows
        table = padded.reshape(-1, BLOCK, rows.shape[1]).transpose(0, 2, 1)
        return cls(jax.device_put(table), jax.device_put(np.int32(-(-len(rows) // BLOCK))))

    def total(self, term: Callable[[Array, Array], Array], weights: Array) -> tuple[Array, Array]:
        """The sum of term(weights, block) over the blocks in use, and its gradient."""

        def add(index: Array, so_far: tuple[Array, Array]) -> tuple[Array, Array]:
            value, gradient = jax.value_and_grad(term)(weights, self.table[index])
            return so_far[0] + value, so_far[1] + gradient

        start = jnp.zeros((), weights.dtype), jnp.zeros_like(weights)
        total: tuple[Array, Array] = jax.lax.fori_loop(0, self.used, add, start)
        return total


class Terms(NamedTuple):
    """Everything about a scene that is not its architecture."""

    scales: Array
    smoothing: Array
    beliefs: Blocks  # columns: place, direction, rising, level
    data: Blocks  # columns: place, output, 1
    rows: Array
    log_odds: Array  # offset and factor that turn the network's output into log-odds
    noise: Array  # its standard deviation, or 0 where it is inferred
    noise_scale: Array  # NOISE_SCALE in the network's units


@dataclass(frozen=True)
class LogDensity:
    architecture: Architecture
    classifies: bool

    def __call__(self, position: Array, terms: Terms, softness: Array) -> tuple[Array, Array]:
        """The log density and its gradient. `softness` runs from 1 to 0 in warm-up; 0 is the true density."""
        weights = terms.scales * position
        widening = jnp.maximum(_SOFT_SMOOTHING / terms.smoothing, 1) ** softness
        cost, cost_gradient = terms.beliefs.total(
            lambda w, block: self._penalty(w, block, terms.smoothing, widening), weights
        )
        misfit, misfit_gradient = terms.data.total(lambda w, block: self._misfit(w, block, terms), weights)
        loss, loss_slope = jax.value_and_grad(self._loss)(misfit, terms)
        value = -0.5 * position @ position - cost - loss
        return value, -position - terms.scales * (cost_gradient + loss_slope * misfit_gradient)

    def _penalty(self, weights: Array, block: Array, smoothing: Array, widening: Array) -> Array:
        inputs = self.architecture.inputs
        x, directions, rising, level = block[:inputs], block[inputs:-2], block[-2], block[-1]
        if inputs == 1:  # the squared slope has no δ to widen, so soften it to match
            level = level / widening**2
        cost: Array = penalty(
            self.architecture.gradient(weights, x), directions, rising, level, smoothing * widening
        )
        return cost

    def _misfit(self, weights: Array, block: Array, terms: Terms) -> Array:
        f, y, present = self.architecture.value(weights, block[:-2]), block[-2], block[-1]
        if not self.classifies:
            return jnp.sum(present * (f - y) ** 2)
        log_odds = terms.log_odds[0] + terms.log_odds[1] * f
        return jnp.sum(present * jax.nn.softplus((1 - 2 * y) * log_odds))

    def _loss(self, misfit: Array, terms: Terms) -> Array:
        """The negative log likelihood, up to a constant."""
        if self.classifies:
            return misfit
        inferred = (NOISE_SHAPE + terms.rows / 2) * jnp.log1p(misfit / (2 * terms.noise_scale))
        given = terms.noise > 0
        return jnp.where(given, misfit / (2 * jnp.where(given, terms.noise, 1) ** 2), inferred)
