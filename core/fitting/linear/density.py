"""A linear model's log density in partially non-centred coordinates, which leave HMC no funnel.

A coefficient that the rows determine should move as it is, and one that they do not in units of its prior's
scale (Papaspiliopoulos and others 2007). With p its prior's precision and g what rows and beliefs add:

    ρ = g / (p + g),     a = ρ · t + z / √(p + g),     β = (I − C) (a − (ρ / ρ₀ − 1) · C a)

p and g follow the hyperparameters. C is strictly triangular, so the Jacobian is Π (p + g)^−½, and the density
is exact whatever g, t and C are. `centring.py` chooses them so that z is about standard normal.

Sizes are rounded up, and rows and hinges lie in blocks of which only some are in use, so few shapes compile.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from types import ModuleType
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ... import limits
from ...arrays import Floats
from ...beliefs.kind import ODDS_SCALE
from ...likelihoods import Likelihood
from ...programs import on_device

BLOCK = 128
SLOTS = 1 + limits.BELIEFS
_SIZES = (40, 72, 112, 144, 208, 288, 400)
_LEAST_BLOCKS = 32
_FEW_COORDINATES = 256
_STIFFEST = 512_000.0  # which the most widening brings down to about 30


def rounded_up(size: int) -> int:
    return next((each for each in _SIZES if each >= size), -(-size // 128) * 128)


class Centring(NamedTuple):
    """With K coefficients and H hyperparameters, both padded. The last H are: θ, own, and the auxiliary."""

    offsets: Any  # (2 K + H,): the logarithms of the moving variances and of g, and the hyperparameters, at 0
    loadings: Any  # (H, 2 K + H)
    floors: Any  # (K,)
    least: Any  # (K,)
    estimates: Any  # t, (K,)
    mixing: Any  # Cᵀ, (K, K)
    shares: Any  # ρ₀, (K,)
    order: Any  # (K,): that in which C is triangular

    def at(self, xp: ModuleType, coordinates: Any) -> tuple[Any, Any, Any]:
        """p, g and the hyperparameters, from coordinates (..., K + H)."""
        size = len(self.least)
        found = self.offsets + coordinates[..., size:] @ self.loadings
        exponentials = xp.exp(found[..., : 2 * size])
        p = 1 / (exponentials[..., :size] + self.floors) + self.least
        return p, exponentials[..., size:], found[..., 2 * size :]

    def coefficients(self, xp: ModuleType, coordinates: Any, p: Any, g: Any) -> Any:
        """β, as (..., K)."""
        shares = g / (p + g)
        return self.mixed(
            shares * self.estimates + coordinates[..., : len(self.least)] / xp.sqrt(p + g), shares
        )

    def transported(self, coordinates: Array) -> tuple[Array, Array, Array]:
        """Minus the log prior of β with the Jacobian; β; and the hyperparameters."""
        p, g, hyper = self.at(jnp, coordinates)
        coefficients = self.coefficients(jnp, coordinates, p, g)
        narrowing = jnp.log((1 + g / p).astype(np.float32))  # which is many times quicker than in double
        return jnp.sum(p * coefficients**2 + narrowing) / 2, coefficients, hyper

    def coordinates(
        self, coefficients: Floats, hyper: Floats, nuisance: Floats, rng: np.random.Generator
    ) -> Floats:
        """Those of draws of β, θ and the last hyperparameters. The padding is drawn afresh."""
        room = len(self.least)
        found = rng.standard_normal((len(coefficients), room + len(self.loadings)))
        found[:, : coefficients.shape[1]] = coefficients
        found[:, room : room + hyper.shape[1]] = hyper
        found[:, found.shape[1] - nuisance.shape[1] :] = nuisance
        steps = found[:, room:] - self.offsets[2 * room :]
        found[:, room:] = np.linalg.solve(self.loadings[:, 2 * room :].T, steps.T).T
        p, g, _ = self.at(np, found)
        shares = g / (p + g)
        a = np.linalg.solve(np.eye(room) - self.mixing.T, found[:, :room].T).T
        for index in self.order[::-1]:  # by back substitution
            a[:, index] += (shares[:, index] / self.shares[index] - 1) * (a @ self.mixing[:, index])
        found[:, :room] = (a - shares * self.estimates) * np.sqrt(p + g)
        return found

    def scores(self, coordinates: Floats) -> tuple[Floats, Floats]:
        """β √p and the hyperparameters, with their padding."""
        p, g, hyper = self.at(np, coordinates)
        return self.coefficients(np, coordinates, p, g) * np.sqrt(p), hyper

    def mixed(self, a: Any, shares: Any) -> Any:
        """β from a and ρ. A coefficient makes up for later ones only as far as the rows determine it."""
        a = a - (shares / self.shares - 1) * (a @ self.mixing)
        return a - a @ self.mixing


class Quadratic(NamedTuple):
    """A sum of misfits, to second order in β and the likelihood's own parameters."""

    centre: Any
    value: Any
    gradient: Any
    hessian: Any

    def __call__(self, vectors: Any) -> Any:
        return self.with_gradient(vectors)[0]

    def with_gradient(self, vectors: Any) -> tuple[Any, Any]:
        steps = vectors - self.centre
        gradient = self.gradient + steps @ self.hessian
        return self.value + (steps * (self.gradient + gradient)).sum(axis=-1) / 2, gradient


class Blocks(NamedTuple):
    """Linear functionals of β, with some numbers for each. In single precision, which is far quicker."""

    matrices: Any  # (blocks, K, components · BLOCK)
    numbers: Any  # (blocks, columns, BLOCK)
    starts: Any  # (SLOTS + 1,): the first block of each sum
    slots: Any  # how many of those are in use

    @classmethod
    def of(cls, matrices: Floats, numbers: Floats, slots: Floats, size: int) -> "Blocks":
        """Packs them on the device. The padding is zeros.

        Args:
            matrices: Shape (rows, components, coefficients).
            numbers: Shape (rows, columns).
            slots: Shape (rows,).
            size: K.
        """
        groups = [np.flatnonzero(slots == slot) for slot in np.unique(slots)]
        blocks = [group[first : first + BLOCK] for group in groups for first in range(0, len(group), BLOCK)]
        _, components, coefficients = matrices.shape
        room = _LEAST_BLOCKS * -(-max(len(blocks), 1) // _LEAST_BLOCKS) if components <= 3 else len(blocks)
        packed = np.zeros((room, size, components, BLOCK), np.float32)
        beside = np.zeros((room, numbers.shape[1], BLOCK), np.float32)
        for index, rows in enumerate(blocks):
            packed[index, :coefficients, :, : len(rows)] = matrices[rows].T
            beside[index, :, : len(rows)] = numbers[rows].T
        starts = np.searchsorted([slots[rows[0]] for rows in blocks], np.arange(SLOTS + 1)).astype(np.int32)
        return cls(
            *on_device(
                (packed.reshape(room, size, -1), beside, starts, np.int32(slots.max(initial=-1) + 1)),
                np.float32,
            )
        )

    def total(
        self, term: Callable[[Array, Array, Array], Array], vector: Array, slot: Any = 0
    ) -> tuple[Array, Array]:
        """The sum of term(vector, matrix, numbers) over one slot's blocks, and its gradient.

        A loop of unknown length has no reverse mode, so each block's gradient is taken inside.
        """
        single = vector.astype(np.float32)

        def add(index: Array, so_far: tuple[Array, Array]) -> tuple[Array, Array]:
            value, gradient = jax.value_and_grad(term)(single, self.matrices[index], self.numbers[index])
            return so_far[0] + value, so_far[1] + gradient

        nothing = jnp.zeros(()), jnp.zeros_like(vector)
        total: tuple[Array, Array] = jax.lax.fori_loop(self.starts[slot], self.starts[slot + 1], add, nothing)
        return total


class Penalty(NamedTuple):
    hinges: Blocks  # numbers: as `hinge_costs` takes them
    tilts: Any  # (SLOTS,)
    smoothing: Any
    firmness: Any

    def __call__(self, coefficients: Array, inputs: int, relaxation: Array) -> tuple[Array, Array]:
        """Its value, and its gradient by the padded coefficients."""
        widths = self.smoothing.astype(np.float32), relaxation.astype(np.float32)

        def cost(own: Array, matrix: Array, numbers: Array) -> Array:
            values = (own[: len(matrix)] @ matrix).reshape(-1, BLOCK)
            excess, factor = hinge_costs(jnp, values, numbers, inputs, *widths)
            return jnp.sum(factor * excess**2)

        def add(slot: Array, so_far: tuple[Array, Array]) -> tuple[Array, Array]:
            value, gradient = self.hinges.total(cost, coefficients, slot)
            tilt = self.tilts[slot]
            tilted = jnp.where(slot == 0, value, tilt * jnp.log1p(value / ODDS_SCALE))
            rate = jnp.where(slot == 0, 1, tilt / (ODDS_SCALE + value))
            return so_far[0] + tilted, so_far[1] + rate * gradient

        nothing = jnp.zeros(()), jnp.zeros_like(coefficients)
        value, gradient = jax.lax.fori_loop(0, self.hinges.slots, add, nothing)
        return self.firmness * value, self.firmness * gradient


class Terms(NamedTuple):
    """Everything about a distribution that may change without compiling."""

    centring: Centring
    quadratic: Quadratic
    rows: Blocks | None  # numbers: the likelihood's targets, and a count. Least squares needs none
    likelihood: dict[str, Any]  # its constants
    penalty: Penalty


def hinge_costs(
    xp: ModuleType, values: Any, numbers: Any, inputs: int, smoothing: Any, relaxation: Any
) -> tuple[Any, Any]:
    """Each hinge's excess, and the factor of its square.

    Args:
        xp: NumPy or JAX's.
        values: (components, ..., hinges). The first is the hinge's own, and the last `inputs` are ∇f.
        numbers: (5, hinges): low, high, weight, whether it saturates, and its stiffness.
        inputs: The number of features.
        smoothing: δ.
        relaxation: Above 0, each wall is widened until its stiffness is at most _STIFFEST / exp(2 · that).
            A wall that is seldom hit would otherwise throw a chain far off when it is.
    """
    low, high, weight, saturating, stiffness = numbers
    squares = sum(each**2 for each in values[-inputs:]) if len(values) <= 3 else (values[1:] ** 2).sum(axis=0)
    excess = xp.minimum(values[0] - low, 0) + xp.maximum(values[0] - high, 0)
    softness = xp.maximum(stiffness * (relaxation > 0) * xp.exp(2 * relaxation) / _STIFFEST, 1)
    return excess, weight / xp.where(saturating > 0, squares + smoothing**2 * softness, softness)


@dataclass(frozen=True)
class LinearDensity:
    likelihood: Likelihood
    inputs: int
    own_count: int
    dtype: Any = np.float64

    @staticmethod
    def chains_together(size: int) -> int:
        """With few coordinates a step's time is that of its calls, however many chains share them."""
        return 8 if size <= _FEW_COORDINATES else 4

    def __call__(self, coordinates: Array, terms: Terms, relaxation: Array) -> tuple[Array, Array]:
        """The log density and its gradient, with the walls so relaxed."""
        (prior, vector, auxiliary), pull_back = jax.vjp(
            partial(self._transported, terms.centring), coordinates
        )
        misfit, by_vector = terms.quadratic.with_gradient(vector)
        if terms.rows is not None:
            more = terms.rows.total(partial(self.misfit, constants=terms.likelihood), vector)
            misfit, by_vector = misfit + more[0], by_vector + more[1]
        loss_of = partial(self.likelihood.augmented_loss, jnp, constants=terms.likelihood)
        loss, (by_misfit, by_auxiliary) = jax.value_and_grad(loss_of, (0, 1))(misfit, auxiliary)
        penalty, by_coefficients = terms.penalty(vector[: len(terms.centring.least)], self.inputs, relaxation)
        by_vector = by_misfit * by_vector + jnp.pad(by_coefficients, (0, self.own_count))
        [gradient] = pull_back((jnp.ones(()), by_vector, by_auxiliary))
        return -prior - loss - penalty, -gradient

    def misfit(self, vector: Array, matrix: Array, numbers: Array, constants: dict[str, Any]) -> Array:
        """That of some rows, in single precision. `vector` has β, and then the own parameters."""
        single = jax.tree.map(lambda each: each.astype(np.float32), constants)
        f = vector[: len(matrix)] @ matrix
        return jnp.sum(
            numbers[-1] * self.likelihood.misfit(jnp, f, numbers[:-1], vector[len(matrix) :], single)
        )

    def _transported(self, centring: Centring, coordinates: Array) -> tuple[Array, Array, Array]:
        """Minus the log prior with the Jacobian; β and the own parameters; and the auxiliary variable."""
        prior, coefficients, hyper = centring.transported(coordinates)
        prior += jnp.sum(hyper[:-1] ** 2) / 2
        return prior, jnp.concatenate([coefficients, hyper[-1 - self.own_count : -1]]), hyper[-1]
