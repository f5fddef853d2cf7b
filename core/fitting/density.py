"""The log density of a model's weights, written so that no edit needs a new compilation.

    log p(w) = −‖w‖²/2 − penalty + log likelihood,     with weights = scales · w

Rows and the beliefs' points lie in blocks within arrays of fixed size, and the number of blocks in use is an
argument. A loop of unknown length has no reverse-mode derivative, so each block's gradient is taken inside.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ..arrays import Floats
from ..beliefs.kind import BLOCK, ODDS_SCALE, Subject
from ..beliefs.kinds import COSTS
from ..inference.target import OUTSIDE, Walls, in_batches
from ..likelihoods import Likelihood
from ..models.family import FunctionFamily
from ..programs import on_device

_MOST_WIDENING = 8
# The widest δ, at which a cosine's cost hardly saturates any more.
WIDE_SMOOTHING = 3.0
# In a minibatch.
DATA_BLOCKS = 8
BELIEF_BLOCKS = 4
# In the model's units. It stands for a value that is undefined, as on a padding row.
FAR = 1e4


class Blocks(NamedTuple):
    table: Array  # (blocks, columns, BLOCK)
    used: Array

    @classmethod
    def of(
        cls, chunks: Iterable[Floats], shape: tuple[int, ...], least: int, dtype: Any = np.float32
    ) -> "Blocks":
        """Packs rows into blocks on the device. The padding has zero weight.

        Args:
            chunks: Each (rows, columns), and all but the last a whole number of blocks.
            shape: That of all chunks together.
            least: The number of rows to make room for, so that other tables share the compiled code.
            dtype: The precision.
        """
        used = -(-shape[0] // BLOCK)
        columns = shape[1]
        table = np.zeros((max(used, least // BLOCK, 1), columns, BLOCK), dtype=dtype)
        first = 0
        for rows in chunks:
            blocks = np.pad(rows, ((0, -len(rows) % BLOCK), (0, 0))).reshape(-1, BLOCK, columns)
            table[first : (first := first + len(blocks))] = blocks.transpose(0, 2, 1)
        return cls(*on_device((table, np.int32(used)), dtype))

    def total(
        self, term: Callable[[Array, Array], Array], weights: Array, span: Any = None
    ) -> tuple[Array, Array]:
        """Sums a term over blocks.

        Args:
            term: From the weights and one block (columns, BLOCK) to a scalar.
            weights: Shape (size,).
            span: The first block and the one after the last. By default, all that are in use.

        Returns:
            The sum, and its gradient (size,).
        """

        def add(index: Array, so_far: tuple[Array, Array]) -> tuple[Array, Array]:
            value, gradient = jax.value_and_grad(term)(weights, self.table[index])
            return so_far[0] + value, so_far[1] + gradient

        start = jnp.zeros((), weights.dtype), jnp.zeros_like(weights)
        first, end = (0, self.used) if span is None else span
        total: tuple[Array, Array] = jax.lax.fori_loop(first, end, add, start)
        return total

    def value(self, term: Callable[[Array], Array]) -> Array:
        """The sum of term(block) over the blocks in use."""
        zero = jnp.zeros((), self.table.dtype)
        total: Array = jax.lax.fori_loop(0, self.used, lambda at, so_far: so_far + term(self.table[at]), zero)
        return total

    def minibatch(self, turn: Array, count: int, weight_columns: int) -> Array:
        """Some blocks as one, (columns, count · BLOCK), reweighted to stand for all the rows.

        Args:
            turn: The optimiser's step, which picks them.
            count: How many blocks.
            weight_columns: How many of the last columns are weights.
        """
        places = jnp.arange(count, dtype=turn.dtype)
        blocks = self.table[(turn * count + places) % jnp.maximum(self.used, 1)]
        factors = jnp.maximum(self.used / count, 1) * (places < self.used)
        blocks = blocks.at[:, -weight_columns:].multiply(factors[:, None, None].astype(blocks.dtype))
        return blocks.transpose(1, 0, 2).reshape(blocks.shape[1], -1)


class Odds(NamedTuple):
    """Slot 0 holds the beliefs that have a strength or tilt their own row. Each other has its own."""

    spans: dict[str, Any]  # (slots, 2): the slot's first block, and the one after its last
    slots: Any  # how many have blocks
    tilts: Any


class Terms(NamedTuple):
    """Everything about a scene that is not its architecture."""

    scales: Array
    smoothing: Array
    beliefs: dict[str, Blocks]
    odds: Odds | None
    data: Blocks  # columns: place, the likelihood's targets, 1
    rows: Array
    likelihood: dict[str, Array]  # its constants
    family: Any = None  # and those of the family
    firmness: Any = np.float32(1)  # multiplies the penalty; below 1 in tempering


@dataclass(frozen=True)
class MinibatchCost:
    """A bound method would key the compiled code by identity; this does by value."""

    density: "LogDensity"

    @property
    def dtype(self) -> Any:
        return self.density.dtype

    def __call__(self, weights: Array, terms: Terms, turn: Array, firmness: Array) -> Array:
        converted, own = self.density.converted(weights, terms)
        return converted.minibatch_cost(own, terms, turn, firmness)


@dataclass(frozen=True)
class LogDensity:
    architecture: FunctionFamily
    likelihood: Likelihood

    @property
    def dtype(self) -> Any:
        return self.architecture.dtype

    def __call__(self, position: Array, terms: Terms, relaxation: Array) -> tuple[Array, Array]:
        """The log density and its gradient.

        Args:
            position: Standard normal coordinates, (size,).
            terms: The scene's beliefs and rows.
            relaxation: The logarithm of the factor by which every penalty is widened. 0 gives the true
                density.

        Returns:
            A scalar, and shape (size,).
        """
        family = self.architecture.using(terms.family)
        weights = terms.scales * position
        converted = LogDensity(family.converted(weights)[0], self.likelihood)
        own, pull_back = jax.vjp(lambda given: family.converted(given)[1], weights)
        penalty, penalty_gradient = converted._penalty(own, terms, jnp.exp(relaxation))
        misfit, misfit_gradient = terms.data.total(lambda w, block: converted._misfit(w, block, terms), own)
        loss, loss_slope = jax.value_and_grad(self._loss)(misfit, terms)
        value = -0.5 * position @ position - penalty - loss
        if family.restricted:
            value = jnp.where(converted.architecture.is_defined(own), value, OUTSIDE)
        return value, -position - terms.scales * pull_back(penalty_gradient + loss_slope * misfit_gradient)[0]

    def converted(self, weights: Array, terms: Terms) -> tuple["LogDensity", Array]:
        """The density of the plain family that these weights stand for, and its own weights."""
        family, own = self.architecture.using(terms.family).converted(weights)
        return LogDensity(family, self.likelihood), own

    @property
    def linear(self) -> slice:
        return self.architecture.linear

    def linear_terms(self, position: Array, terms: Terms, x: Array, mixing: Array) -> Array:
        """The derivative of f(x) · mixing by each linear coordinate, as (linear, columns of `mixing`)."""
        return self.architecture.terms(terms.scales * position.at[self.linear].set(1), x, mixing)

    def walls(self, terms: Terms) -> Walls:
        """The beliefs, as a sampler can relax them."""

        def excess(positions: Floats, relaxation: float) -> Floats:
            return in_batches(LogDensity.excess, self, positions, terms, self.dtype(relaxation))

        return Walls(min(WIDE_SMOOTHING / float(terms.smoothing), _MOST_WIDENING), excess)

    def penalty(self, position: Array, terms: Terms) -> Array:
        """The beliefs' part of −log density."""
        converted, own = self.converted(terms.scales * position, terms)
        return converted._penalty(own, terms, jnp.ones((), position.dtype))[0]

    def beliefs(self, position: Array, terms: Terms, relaxation: Array) -> tuple[Array, Array]:
        """The same with its gradient, and −OUTSIDE where the position gives no function."""
        family = self.architecture.using(terms.family)
        own, pull_back = jax.vjp(lambda given: family.converted(terms.scales * given)[1], position)
        converted = self.converted(terms.scales * position, terms)[0]
        penalty, gradient = converted._penalty(own, terms, jnp.exp(relaxation))
        if family.restricted:
            penalty = jnp.where(converted.architecture.is_defined(own), penalty, -OUTSIDE)
        return penalty, pull_back(gradient)[0]

    def excess(self, position: Array, terms: Terms, relaxation: Array) -> Array:
        """How much lower the true log density is than that at this relaxation."""
        converted, own = self.converted(terms.scales * position, terms)
        widenings = jnp.exp(jnp.array([0, relaxation]))
        true, soft = jax.vmap(lambda widening: converted._penalty(own, terms, widening)[0])(widenings)
        return jnp.asarray(true - soft)

    def total_misfit(self, position: Array, terms: Terms) -> Array:
        """The sum over the rows, from which the likelihood's `loss` follows."""
        converted, own = self.converted(terms.scales * position, terms)
        return terms.data.value(lambda block: converted._misfit(own, block, terms))

    def misfits(self, position: Array, terms: Terms, rows: Array) -> Array:
        """Each one's part of `total_misfit`, for rows (columns, count) as a block has them."""
        converted, own = self.converted(terms.scales * position, terms)
        return converted._misfits(own, rows, terms)

    def minibatch_cost(self, weights: Array, terms: Terms, turn: Array, firmness: Array) -> Array:
        """An estimate of penalty − log likelihood, from some of the rows and of the beliefs' points.

        Args:
            weights: Shape (size,).
            terms: Shuffled, as `Model.shuffled_terms` gives them.
            turn: The optimiser's step, which picks the minibatch.
            firmness: Multiplies the penalty.
        """
        misfit = self._misfit(weights, terms.data.minibatch(turn, DATA_BLOCKS, 1), terms)
        unwidened = jnp.ones_like(firmness)
        if terms.odds is None:
            batches = {
                name: blocks.minibatch(turn, BELIEF_BLOCKS, 2) for name, blocks in terms.beliefs.items()
            }
            penalty = sum(
                self._cost(name, terms, unwidened, weights, batch) for name, batch in batches.items()
            )
        else:  # odds are no sum over points, so all are taken, with the gradient that comes with them
            fixed = jax.lax.stop_gradient(weights)
            value, gradient = self._penalty(fixed, terms, unwidened)
            penalty = value + gradient @ (weights - fixed)
        return self._loss(misfit, terms) + firmness * penalty

    def _penalty(self, weights: Array, terms: Terms, widening: Array) -> tuple[Array, Array]:
        nothing = (jnp.zeros((), weights.dtype), jnp.zeros_like(weights))
        odds = terms.odds

        def of_slot(slot: Array | int) -> tuple[Array, Array]:
            value, gradient = nothing
            for name, blocks in terms.beliefs.items():
                term = partial(self._cost, name, terms, widening)
                more = blocks.total(term, weights, odds.spans[name][slot] if odds else None)
                value = value + more[0]
                gradient = gradient + more[1]
            return value, gradient

        def add(slot: Array, so_far: tuple[Array, Array]) -> tuple[Array, Array]:
            assert odds is not None
            value, gradient = of_slot(slot)
            tilt = odds.tilts[slot]
            tilted = jnp.where(slot == 0, value, tilt * jnp.log1p(jnp.abs(value) / ODDS_SCALE))
            return so_far[0] + tilted, so_far[1] + jnp.where(
                slot == 0, 1, tilt / (ODDS_SCALE + value)
            ) * gradient

        value, gradient = of_slot(0) if odds is None else jax.lax.fori_loop(0, odds.slots, add, nothing)
        return terms.firmness * value, terms.firmness * gradient

    def _cost(self, name: str, terms: Terms, widening: Array, weights: Array, block: Array) -> Array:
        family = self.architecture
        f = Subject(
            jnp,
            lambda x: self._finite(family.value(weights, x), FAR),
            lambda x: self._finite(family.gradient(weights, x), 0),
            family.inputs,
            terms.smoothing,
            terms.odds and terms.odds.tilts,
            widening,
        )
        found: Array = COSTS[name](block[: family.inputs], block[family.inputs :], f)
        return found

    def _misfit(self, weights: Array, block: Array, terms: Terms) -> Array:
        return jnp.sum(self._misfits(weights, block, terms))

    def _misfits(self, weights: Array, block: Array, terms: Terms) -> Array:
        inputs = self.architecture.inputs
        f = self._finite(self.architecture.value(weights, block[:inputs]), FAR)
        own = weights[len(weights) - self.likelihood.own_count(inputs) :]
        present = block[-1]
        return jnp.asarray(present * self.likelihood.misfit(jnp, f, block[inputs:-1], own, terms.likelihood))

    def _finite(self, values: Array, otherwise: float) -> Array:
        if not self.architecture.restricted:
            return values
        return jnp.clip(jnp.where(jnp.isnan(values), otherwise, values), -FAR, FAR)

    def _loss(self, misfit: Array, terms: Terms) -> Array:
        loss: Array = self.likelihood.loss(jnp, misfit, terms.likelihood)
        return loss
