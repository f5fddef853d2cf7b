"""The log density of a network's weights, written so that no edit needs a new compilation.

log p(w) = −‖w‖²/2 − penalty + log likelihood,     with weights = scales · w
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from ..beliefs.penalty import effect_penalty, penalty
from .blocks import Blocks
from .network import Architecture

# An inferred noise variance has an inverse-gamma prior, in scaled units, and is integrated out.
NOISE_SHAPE = 1.0
NOISE_SCALE = 0.0025
# Warm-up starts from this δ, where a wrong chain still feels which way is right.
_SOFT_SMOOTHING = 3.0
# In a minibatch.
DATA_BLOCKS, BELIEF_BLOCKS = 8, 4


class Terms(NamedTuple):
    """Everything about a scene that is not its architecture."""

    scales: Array
    smoothing: Array
    beliefs: Blocks | None  # columns: place, direction, rising, level
    pushes: Blocks | None  # columns: place, pushed place, rising, level
    data: Blocks  # columns: place, output, 1
    rows: Array
    log_odds: Array  # offset and factor that turn the network's output into log-odds
    noise: Array  # its standard deviation, or 0 where it is inferred
    noise_scale: Array  # NOISE_SCALE in the network's units


@dataclass(frozen=True)
class MinibatchCost:
    """A bound method would key the compiled code by identity; this does by value."""

    density: "LogDensity"

    def __call__(self, weights: Array, terms: Terms, turn: Array, firmness: Array) -> Array:
        return self.density.minibatch_cost(weights, terms, turn, firmness)


@dataclass(frozen=True)
class LogDensity:
    architecture: Architecture
    classifies: bool

    def __call__(self, position: Array, terms: Terms, softness: Array) -> tuple[Array, Array]:
        """The log density and its gradient. `softness` runs from 1 to 0 in warm-up; 0 is the true density."""
        weights = terms.scales * position
        widening = jnp.maximum(_SOFT_SMOOTHING / terms.smoothing, 1) ** softness
        costs = [
            blocks.total(partial(term, terms=terms, widening=widening), weights)
            for blocks, term in self._penalties(terms)
        ]
        cost, cost_gradient = sum(value for value, _ in costs), sum(gradient for _, gradient in costs)
        misfit, misfit_gradient = terms.data.total(lambda w, block: self._misfit(w, block, terms), weights)
        loss, loss_slope = jax.value_and_grad(self._loss)(misfit, terms)
        value = -0.5 * position @ position - cost - loss
        return value, -position - terms.scales * (cost_gradient + loss_slope * misfit_gradient)

    def minibatch_cost(self, weights: Array, terms: Terms, turn: Array, firmness: Array) -> Array:
        """An estimate of penalty − log likelihood, from some of the rows and of the beliefs' points."""
        misfit = self._misfit(weights, terms.data.minibatch(turn, DATA_BLOCKS, 1), terms)
        return self._loss(misfit, terms) + firmness * sum(
            term(weights, blocks.minibatch(turn, BELIEF_BLOCKS, 2), terms, jnp.ones_like(firmness))
            for blocks, term in self._penalties(terms)
        )

    def _penalties(self, terms: Terms) -> list[tuple[Blocks, Callable[..., Array]]]:
        kinds = [(terms.beliefs, self._by_cosine), (terms.pushes, self._by_effect)]
        return [(blocks, term) for blocks, term in kinds if blocks is not None]

    def _by_effect(self, weights: Array, block: Array, terms: Terms, widening: Array) -> Array:
        inputs, points = self.architecture.inputs, block.shape[1]
        f = self.architecture.value(weights, jnp.concatenate([block[:inputs], block[inputs:-2]], axis=1))
        cost: Array = effect_penalty(f[points:] - f[:points], block[-2], block[-1])
        return cost / widening**2

    def _by_cosine(self, weights: Array, block: Array, terms: Terms, widening: Array) -> Array:
        inputs = self.architecture.inputs
        x, directions, rising, level = block[:inputs], block[inputs:-2], block[-2], block[-1]
        if inputs == 1:  # the squared slope has no δ to widen, so soften it to match
            level = level / widening**2
        cost: Array = penalty(
            self.architecture.gradient(weights, x), directions, rising, level, terms.smoothing * widening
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
