"""The log density of a model with subjects, in coordinates that leave HMC neither a funnel nor a ridge.

Each inner subject's effects u = C v move as their standard score under a Gaussian stand-in for its rows,
given all else. With H and b as in `absorption.py`, where b is of the residuals that the other weights leave:

    L Lᵀ = I + Cᵀ H C,     v = L⁻ᵀ (L⁻¹ Cᵀ b + z)

The Jacobian is 1 / det L, so the density is exact whatever the stand-in. Where that is close, z is standard
normal, and the other weights see their marginal posterior. They move as a linear model's do, by a `Centring`,
with the outer subjects' effects among the coefficients. A network's weights are left as they are.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ...likelihoods import Likelihood
from ...models.family import FunctionFamily
from ...subjects.pooling import Pooling, linked
from ..density import FAR, LogDensity
from ..linear.density import Centring


class Table(NamedTuple):
    """The rows, which run along the last axis of each array. Those that only pad it are not `present`.

    They are laid out as (width, strips), with one subject's in each strip. So a sum by subject is mostly one
    along an axis, which is many times quicker than scattering the rows.
    """

    x: Any  # the features, or for a linear model its design
    targets: Any
    present: Any
    covariates: Any  # (effects, rows)
    inner: Any  # (strips,): each one's subject
    outer: Any  # (outer effects, rows): the index of its coefficient


class Anchor(NamedTuple):
    """The stand-in: each row as a Gaussian factor of f, which is linear in the shifts about these."""

    precisions: Any  # (rows,)
    pulls: Any
    slopes: Any  # (effects, rows): of f, by each shift
    shifts: Any  # (effects, rows)
    information: Any  # H, as (inner effects, inner effects, subjects)
    own: Any
    by_own: Any  # (own, subjects): the derivatives of the logarithm of each subject's precision
    parameters: Any  # the typical subject's
    by_parameters: Any  # (parameters, rows): the slopes of f, by a shift of each


class Terms(NamedTuple):
    centring: Centring
    table: Table
    anchor: Anchor
    likelihood: dict[str, Any]  # its constants
    beliefs: Any  # a linear model's `Penalty`, or any other's terms without rows


class _Given(NamedTuple):
    """All but the inner subjects' effects, and the stand-in's posterior of those."""

    cost: Array
    weights: Array  # the model's position, or a linear model's coefficients
    own: Array
    outer: Array  # (effects, rows): the outer subjects' shifts
    typical: Array  # (rows,): f, with any parameters as they are at the anchor
    factor: Array  # C
    root: list[Array]  # the columns of L, each (effects, subjects)
    solved: Array  # L⁻¹ Cᵀ b


@dataclass(frozen=True)
class MixedDensity:
    """Its coordinates are the `Centring`'s, then the weights that are not `centred`, and then z."""

    likelihood: Likelihood
    pooling: Pooling
    inputs: int
    architecture: FunctionFamily | None  # None for a linear model, all of which share their compiled code
    centred: int  # of that family's weights

    @property
    def dtype(self) -> Any:
        return np.float64 if self.architecture is None else self.architecture.dtype

    @property
    def own_count(self) -> int:
        return self.likelihood.own_count(self.inputs)

    @property
    def loose(self) -> int:
        return 0 if self.architecture is None else self.architecture.size - self.own_count - self.centred

    def __call__(self, coordinates: Array, terms: Terms, relaxation: Array) -> tuple[Array, Array]:
        """The log density and its gradient, with the walls so relaxed."""
        (cost, weights), pull_back = jax.vjp(lambda given: self._without_beliefs(given, terms), coordinates)
        if self.architecture is None:
            penalty, slope = terms.beliefs(weights, self.inputs, relaxation)
        else:
            penalty, slope = LogDensity(self.architecture, self.likelihood).beliefs(
                weights, terms.beliefs, relaxation
            )
        [gradient] = pull_back((jnp.ones_like(cost), slope))
        return -cost - penalty, -gradient

    def conditional(self, coordinates: Array, terms: Terms) -> Array:
        """Lᵀ and then L⁻¹ Cᵀ b, as (effects + 1, effects, subjects). No z has a say in them."""
        given = self._given(coordinates, terms)
        return jnp.stack([*given.root, given.solved])

    def _without_beliefs(self, coordinates: Array, terms: Terms) -> tuple[Array, Array]:
        given = self._given(coordinates, terms)
        table = terms.table
        z = coordinates[len(coordinates) - given.solved.size :].reshape(given.solved.shape)
        scores = _solved_back(given.root, given.solved + z)
        of_subjects = self._placed(self.pooling.places(self.pooling.inner)) @ given.factor @ scores
        shifts = given.outer + jnp.tile(of_subjects[:, table.inner], len(table.present) // len(table.inner))
        f = given.typical
        if self.pooling.moves_parameters:
            f = self._pointwise(self._parameters(given.weights, terms), shifts, terms)
        f += _combined(table.covariates, shifts)
        misfit = table.present @ self.likelihood.misfit(jnp, f, table.targets, given.own, terms.likelihood)
        log_determinant = sum(jnp.log(column[index]).sum() for index, column in enumerate(given.root))
        return given.cost + jnp.sum(scores**2) / 2 + log_determinant + misfit, given.weights

    def _given(self, coordinates: Array, terms: Terms) -> _Given:
        pooling = self.pooling
        centring, table, anchor = terms[:3]
        first = len(centring.least) + len(centring.loadings)
        cost, coefficients, hyper = centring.transported(coordinates[:first])
        loose = coordinates[first : first + self.loose]
        own, spreads = jnp.split(hyper[-self.own_count - pooling.inner.hyper_count :], [self.own_count])
        weights = coefficients
        if self.architecture is not None:
            weights = jnp.concatenate([coefficients[: self.centred], loose, own])
        places = [place for grouping in pooling.outer for place in pooling.places(grouping)]
        outer = self._placed(places) @ coefficients[table.outer] if places else jnp.zeros(())
        typical, drift = self._typical(weights, terms)
        rough = typical + drift + _combined(anchor.slopes, outer - anchor.shifts)
        by_row = anchor.slopes[np.array(pooling.places(pooling.inner))] * (
            anchor.pulls - anchor.precisions * rough
        )
        by_strip = by_row.reshape(len(by_row), -1, len(table.inner)).sum(axis=1)
        pulls = jax.ops.segment_sum(by_strip.T, table.inner, anchor.information.shape[-1]).T
        gains = jnp.exp((own - anchor.own) @ anchor.by_own)
        factor = pooling.inner.factor(jnp, spreads)
        precision = gains * jnp.tensordot(
            factor[:, None, :, None] * factor[None, :, None], anchor.information, ((0, 1), (0, 1))
        )
        root, solved = _factorised(
            precision + np.eye(len(factor), dtype=self.dtype)[..., None], gains * (factor.T @ pulls)
        )
        return _Given(
            cost + (hyper @ hyper + loose @ loose) / 2, weights, own, outer, typical, factor, root, solved
        )

    def _typical(self, weights: Array, terms: Terms) -> tuple[Array, Array | float]:
        """f at the rows. Parameters that vary stay at each subject's anchor, with their move beside it."""
        table, anchor = terms.table, terms.anchor
        if self.architecture is None:
            return weights[: len(table.x)] @ table.x, 0.0
        if not self.pooling.moves_parameters:
            family = self.architecture.using(terms.beliefs.family)
            return _finite(family.value(terms.beliefs.scales * weights, table.x)), 0.0
        parameters = self._parameters(weights, terms)
        links = {index: each.link for each in self.pooling.effects for index in each.parameters}
        held = jnp.where(np.isin(np.arange(len(parameters)), list(links)), anchor.parameters, parameters)
        moves = [
            linked(jnp, link, parameters[i]) - linked(jnp, link, anchor.parameters[i])
            for i, link in links.items()
        ]
        return self._pointwise(held, anchor.shifts, terms), jnp.stack(moves) @ anchor.by_parameters[
            np.array(list(links))
        ]

    def _parameters(self, weights: Array, terms: Terms) -> Array:
        assert self.architecture is not None
        return self.architecture.using(terms.beliefs.family).converted(weights)[1][: self.centred]

    def _pointwise(self, parameters: Array, shifts: Array, terms: Terms) -> Array:
        assert self.architecture is not None
        own = self.pooling.parameters(jnp, parameters, shifts)
        return _finite(self.architecture.using(terms.beliefs.family).pointwise(own, terms.table.x))

    def _placed(self, places: list[int]) -> Any:
        """The matrix that puts some effects at their places among all."""
        return np.eye(len(self.pooling.effects), dtype=self.dtype)[:, places]


def _combined(slopes: Array, shifts: Array) -> Array:
    """Their products' sum over the effects, term by term, as XLA is slow along so short an axis."""
    return jnp.asarray(sum(slope * shift for slope, shift in zip(slopes, shifts, strict=True)))


def _finite(values: Array) -> Array:
    return jnp.clip(jnp.where(jnp.isnan(values), FAR, values), -FAR, FAR)


def _factorised(matrices: Array, vectors: Array) -> tuple[list[Array], Array]:
    """The columns of Cholesky's factor L, and L⁻¹ times the vectors, with the subjects along the last axis.

    LAPACK would be called once for each subject, which takes many times as long as these few steps for all.
    """
    columns = []
    solved = []
    for index in range(len(vectors)):
        pivot = jnp.sqrt(jnp.maximum(matrices[index, index], 0.5))  # at least 1, but for rounding
        rows = np.arange(len(vectors))[:, None]
        columns.append(jnp.where(rows == index, pivot, (rows > index) * matrices[index] / pivot))
        solved.append(vectors[index] / pivot)
        matrices = matrices - columns[-1][:, None] * columns[-1]
        vectors = vectors - columns[-1] * solved[-1]
    return columns, jnp.stack(solved)


def _solved_back(columns: list[Array], vectors: Array) -> Array:
    """L⁻ᵀ times them."""
    found: list[Array] = []
    for index in reversed(range(len(columns))):
        later = sum(columns[index][place] * each for place, each in enumerate(found, index + 1))
        found.insert(0, (vectors[index] - later) / columns[index][index])
    return jnp.stack(found)
